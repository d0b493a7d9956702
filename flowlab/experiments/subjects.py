"""What in a run an experiment is about: the tensor that was named, and the result that is watched."""

import operator
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeGuard

import numpy as np

from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.explain.places import PlacedTensor
from flowlab.explain.runs.recorded import RecordedRun
from flowlab.messages import fail


def element_of(recorded: RecordedRun, thing: Any) -> Tensor | Node:
    """A name may be the one in the picture, since a learner holds none of the tensors inside a function."""
    outlined = recorded.as_written
    drawn = (x for unit in reversed(outlined.units) if unit not in outlined.leftovers for x in unit.outputs)
    if isinstance(thing, str) and (named := [each for each in drawn if outlined.name(each) == thing]):
        return named[0]
    return recorded.resolve(thing)


def is_inside(tensor: Tensor) -> TypeGuard[PlacedTensor]:
    """Whether it is a copy for one place inside a loop, a branch or a call."""
    return isinstance(tensor, PlacedTensor) and bool(tensor.place)


def is_of_a_session(recorded: RecordedRun) -> bool:
    return recorded.run is not None and not recorded.results.function


def checked_index(tensor: Tensor, shape: tuple[int, ...], index: Any) -> tuple[int, ...]:
    """An element of a tensor's value. A negative number counts from the end."""
    if 0 in shape:
        raise fail(ValueError, "experiments.empty", tensor=tensor, shape=shape)
    with suppress(TypeError, ValueError, IndexError):
        given = map(operator.index, index if isinstance(index, tuple | list) or np.ndim(index) else [index])
        return tuple(range(size)[each] for each, size in zip(given, shape, strict=True))
    raise fail(IndexError, "experiments.bad_index", tensor=tensor, shape=shape, index=repr(index))


def default_targets(recorded: RecordedRun) -> Sequence[Tensor]:
    """What the run differentiated; or else what it fetched, preferring a single computed float."""
    results = recorded.results
    if results.passes and all(results.value(each) is not None for each in results.passes[-1].targets):
        return results.passes[-1].targets
    ends = results.fetched if recorded.run else [x for node in recorded.nodes[-1:] for x in node.outputs[:1]]
    fetched = ((each, results.value(each)) for each in ends if isinstance(each, Tensor))
    numbers = [(each, value) for each, value in fetched if value is not None and value.dtype.kind in "biuf"]
    numbers.sort(key=lambda pair: (pair[0].variable is not None, pair[1].dtype.kind != "f", pair[1].size > 1))
    return [each for each, _ in numbers[:1]]
