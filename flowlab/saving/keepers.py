"""The things that have state of their own, each with the one value that a checkpoint keeps for it."""

import json
import random
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from flowlab.data import ops, places
from flowlab.data.datasets import Dataset
from flowlab.data.iterators import Iterator
from flowlab.eager.trackable import Unneeded
from flowlab.engine.errors import InvalidArgumentError
from flowlab.engine.state import eager_state
from flowlab.engine.tensors import EagerTensor, Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.variables.variable import Variable
from flowlab.saving.archive import reading
from flowlab.saving.checkpoints import check_fit

Delivery = Callable[[], None]


class Keeper(NamedTuple):
    attribute: str  # The last part of its value's key.
    value: Callable[[Any, str], Array]  # From the thing and its path.
    # From the thing, the key, the saved value and its file. Only the change that it returns alters anything.
    prepare: Callable[[Any, str, Array, Path], Delivery]


def keeper_of(thing: Any) -> Keeper | None:
    if isinstance(thing, Variable):
        return _VARIABLE
    if isinstance(thing, Unneeded):
        return _VARIABLE._replace(prepare=lambda *_: lambda: None)
    if isinstance(thing, Iterator):
        return _ITERATOR
    if isinstance(thing, Dataset):
        is_random = isinstance(thing._stage, EagerTensor) and places.is_random(thing._stage.value)
        return _DATASET if is_random else None
    is_generator = isinstance(thing, random.Random) and not isinstance(thing, random.SystemRandom)
    return RANDOM if is_generator or isinstance(thing, np.random.Generator | np.random.RandomState) else None


def _carried(edge: Tensor) -> Any:
    if not isinstance(edge, EagerTensor):
        raise fail(NotImplementedError, "saving.checkpoint_in_graph")
    return edge.value


def _prepare_variable(variable: Variable, key: str, value: Array, file: Path) -> Delivery:
    check_fit(variable, key, value, ValueError, InvalidArgumentError)
    cell = _carried(variable.handle)
    return lambda: setattr(cell, "value", value)


def _stage_and_progress(thing: Iterator | Dataset) -> tuple[Any, Any]:
    if isinstance(thing, Dataset):
        return _carried(thing._stage), None
    stage, *progress = ops.standing(eager_state, ops.place_of(_carried(thing._handle)))
    return stage, progress


def _place(thing: Iterator | Dataset, path: str) -> Array:
    try:
        return places.written(*_stage_and_progress(thing), eager_state)
    except places.CannotSave:
        raise fail(ValueError, "saving.unsavable_pipeline", name=path) from None


def _prepare_place(thing: Iterator | Dataset, key: str, value: Array, file: Path) -> Delivery:
    stage, _ = _stage_and_progress(thing)
    with reading(file):
        try:
            progress, finish = places.read(stage, value, eager_state)
        except places.OtherPipeline:
            finish = None
    if finish is None:
        raise fail(ValueError, "saving.other_pipeline", name=key)

    def change() -> None:
        finish()
        if isinstance(thing, Iterator):
            eager_state.positions[ops.place_of(_carried(thing._handle))] = stage, *progress

    return change


def _random_state(generator: Any, path: str) -> Array:
    if isinstance(generator, random.Random):
        state: Any = generator.getstate()
    elif isinstance(generator, np.random.RandomState):
        state = generator.get_state(legacy=False)
    else:
        state = generator.bit_generator.state
    return np.array(json.dumps(state, default=np.ndarray.tolist).encode(), object)


def may_have_drawn(generator: Any) -> bool:
    """Only NumPy's newer kind remembers its seed."""
    if not isinstance(generator, np.random.Generator):
        return True
    bits: Any = generator.bit_generator
    unused = np.random.Generator(type(bits)(bits.seed_seq))
    return bool(_random_state(generator, "") != _random_state(unused, ""))


def _set_random_state(generator: Any, state: Any) -> None:
    if isinstance(generator, random.Random):
        version, words, gauss = state
        generator.setstate((version, tuple(words), gauss))
    elif isinstance(generator, np.random.RandomState):
        generator.set_state(state)
    else:
        generator.bit_generator.state = state


def _prepare_random(generator: Any, key: str, value: Array, file: Path) -> Delivery:
    with reading(file):
        state = json.loads(value.item())
    try:
        _set_random_state(deepcopy(generator), state)
    except (TypeError, ValueError, LookupError, OverflowError):
        raise fail(ValueError, "saving.other_generator", name=key) from None
    return lambda: _set_random_state(generator, state)


_VARIABLE = Keeper(
    "VARIABLE_VALUE", lambda variable, path: _carried(variable.handle).read(), _prepare_variable
)
_ITERATOR = Keeper("ITERATOR_STATE", _place, _prepare_place)
_DATASET = Keeper("DATASET_STATE", _place, _prepare_place)
RANDOM = Keeper("RANDOM_STATE", _random_state, _prepare_random)
