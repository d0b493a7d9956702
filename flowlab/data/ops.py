"""The ops of `tf.data`. A dataset's edge carries a stage, and an iterator's carries its name in the state."""

import os
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from flowlab.data import stages
from flowlab.data.interleaving import Interleave
from flowlab.data.stages import Stage
from flowlab.data.text_files import Lines
from flowlab.data.windows import Windows
from flowlab.engine import dtypes, shapes
from flowlab.engine.context import overriding
from flowlab.engine.definition import INDEX, STRING, UNREAD, UNTIED, Constraint, OpDef, Spec
from flowlab.engine.errors import FailedPreconditionError, InvalidArgumentError, OutOfRangeError
from flowlab.engine.gradient_rules import Blocked
from flowlab.engine.nodes import Node
from flowlab.engine.state import State
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arguments import check_positive, check_within
from flowlab.ops.variables import late_values

_NO_GRADIENT = Blocked("data.no_gradient")
_advancing = threading.RLock()  # Threads that share a session must not read the same element.


def _stage_op(kind: str, word: str, inputs: Mapping[str, Constraint], kernel: Callable[..., Stage]) -> OpDef:
    return OpDef(
        f"{kind}Dataset",
        inputs,
        kernel,
        infer=lambda *tensors, **attrs: (dtypes.variant, ()),
        gradient=_NO_GRADIENT,
        formula=f"{word}({', '.join('{' + name.lstrip('*') + '}' for name in inputs)})",
    ).having("makes_dataset", "watched")


def _slices(*components: Array, constant: bool) -> Stage:
    lengths = [len(component) for component in components]
    if len(set(lengths)) > 1:
        raise fail(ValueError, "data.lengths", lengths=lengths)
    # A fed array is still the learner's, and the iterator outlives the run.
    return stages.Slices(components if constant else [component.copy() for component in components])


def _lines(filenames: Array, *, is_compressed: bool) -> Stage:
    return Lines([os.fsdecode(name) for name in filenames.flat], is_compressed)


def _positive(value: Array, argument: str) -> int:
    check_positive(**{argument: value})
    return int(value)


def _shard(dataset: Stage, num_shards: Array, index: Array) -> Stage:
    stride = _positive(num_shards, "num_shards")
    check_within(0, stride - 1, index=int(index))
    return stages.Span(dataset, int(index), None, stride)


def _window(dataset: Stage, size: Array, shift: Array, stride: Array, *, drop_remainder: bool) -> Stage:
    check_positive(size=size, shift=shift, stride=stride)
    return Windows(dataset, int(size), int(shift), int(stride), drop_remainder)


def _stacked(component: int, values: Sequence[Array]) -> Array:
    sizes = {value.shape for value in values}
    if len(sizes) > 1:
        raise fail(ValueError, "data.ragged_batch", shapes=", ".join(map(str, sorted(sizes)[:2])))
    return np.stack(values) if values[0].dtype == object else np.array(values)


def _batch(dataset: Stage, batch_size: Array, *, drop_remainder: bool) -> Stage:
    return stages.Batch(dataset, _positive(batch_size, "batch_size"), drop_remainder, _stacked)


def _padded_batch(
    dataset: Stage, batch_size: Array, *fills: Array, drop_remainder: bool, padded_shapes: Sequence[Any]
) -> Stage:
    def padded(component: int, values: Sequence[Array]) -> Array:
        longest, wanted = np.max([value.shape for value in values], axis=0), padded_shapes[component]
        sizes = [int(most) if size is None else size for most, size in zip(longest, wanted, strict=True)]
        if (longest > sizes).any():
            raise fail(InvalidArgumentError, "data.too_long", shape=tuple(longest.tolist()), padded=wanted)
        batch = np.full((len(values), *sizes), fills[component], values[0].dtype)
        for row, value in enumerate(values):
            batch[row, ...][tuple(map(slice, value.shape)) or ...] = value
        return batch

    return stages.Batch(dataset, _positive(batch_size, "batch_size"), drop_remainder, padded)


def _applying(stage: Callable[..., Stage]) -> Callable[..., Stage]:
    def kernel(dataset: Stage, *captured: Array, function: Subgraph, **sizes: int) -> Stage:
        return stage(dataset, stages.Applied(function, captured), **sizes)

    return kernel


_SOURCE = {"dataset": UNTIED}
_COUNTED = {**_SOURCE, "count": INDEX}
_CAPTURING = {**_SOURCE, "*captured": UNREAD}

SLICES = _stage_op("TensorSlice", "slices", {"*components": UNTIED}, _slices)
RANGE = _stage_op(
    "Range",
    "range",
    dict.fromkeys(("start", "stop", "step"), INDEX),
    lambda *bounds: stages.Numbers(range(*bounds)),
)
GENERATOR = replace(
    _stage_op(
        "Generator",
        "generator",
        {"*args": UNTIED},
        lambda *args, generate: stages.Generated(lambda: generate(*args)),
    ),
    opaque=True,
)
TEXT_LINES = _stage_op("TextLine", "lines", {"filenames": STRING}, _lines)
ZIP = _stage_op("Zip", "zip", {"*datasets": UNTIED}, lambda *datasets: stages.Zip(datasets))
CONCATENATE = _stage_op(
    "Concatenate", "concatenate", {"*datasets": UNTIED}, lambda *datasets: stages.Chain(datasets, 1)
)
REPEAT = _stage_op("Repeat", "repeat", _COUNTED, lambda dataset, count: stages.Chain([dataset], int(count)))
TAKE = _stage_op(
    "Take",
    "take",
    _COUNTED,
    lambda dataset, count: stages.Span(dataset, 0, None if count < 0 else int(count)),
)
SKIP = _stage_op(
    "Skip",
    "skip",
    _COUNTED,
    lambda dataset, count: stages.Span(dataset, *((0, 0) if count < 0 else (int(count), None))),
)
SHARD = _stage_op("Shard", "shard", {**_SOURCE, "num_shards": INDEX, "index": INDEX}, _shard)
WINDOW = _stage_op(
    "Window", "window", {**_SOURCE, **dict.fromkeys(("size", "shift", "stride"), INDEX)}, _window
)
BATCH = _stage_op("Batch", "batch", {**_SOURCE, "batch_size": INDEX}, _batch).having("batches")
PADDED_BATCH = _stage_op("PaddedBatch", "batch", {**BATCH.inputs, "*fills": UNTIED}, _padded_batch).having(
    "batches"
)
SHUFFLE = _stage_op(
    "Shuffle",
    "shuffle",
    {**_SOURCE, "buffer_size": INDEX},
    lambda dataset, buffer_size, **attrs: stages.Shuffle(
        dataset, _positive(buffer_size, "buffer_size"), **attrs
    ),
)
CACHE = _stage_op("Cache", "cache", _SOURCE, stages.Cache)
PREFETCH = _stage_op("Prefetch", "prefetch", _SOURCE, lambda dataset: dataset)
MAP = _stage_op("Map", "map", _CAPTURING, _applying(stages.Map))
FILTER = _stage_op("Filter", "filter", _CAPTURING, _applying(stages.Filter))
FLAT_MAP = _stage_op("FlatMap", "flat_map", _CAPTURING, _applying(stages.FlatMap))
INTERLEAVE = _stage_op("Interleave", "interleave", _CAPTURING, _applying(Interleave))

CARDINALITY = OpDef(
    "DatasetCardinality",
    _SOURCE,
    kernel=lambda dataset: np.int64(dataset.length()),
    infer=lambda dataset: (dtypes.int64, ()),
    gradient=_NO_GRADIENT,
    formula="len({dataset})",
)


def place_of(handle: Array) -> tuple[str, bytes]:
    """The key under which a state keeps an iterator's stage, position and next step."""
    return "iterator", handle.item()


def _begin(state: State, node: Node, dataset: Stage, iterator: Array) -> tuple[()]:
    if late_values.watches:  # A shuffle chooses its order as it starts.
        late_values.deliver()
    state.positions[place_of(iterator)] = dataset, dataset.start(state), None
    return ()


def _begin_once(state: State, node: Node, dataset: Stage, iterator: Array) -> Array:
    with _advancing:
        if place_of(iterator) not in state.positions:
            _begin(state, node, dataset, iterator)
    return iterator


def standing(state: State, place: Hashable) -> tuple[Stage, stages.Position, stages.Next]:
    """An iterator's stage, its position, and its next step if that has been looked at."""
    if place not in state.positions:
        raise fail(FailedPreconditionError, "data.not_initialized")
    stage, position, ahead = state.positions[place]
    return stage, position, ahead


def _look_ahead(state: State, place: Hashable) -> stages.Next:
    """The next step. It is kept beside the position, so that asking twice reads the source once."""
    if late_values.watches:
        late_values.deliver()
    stage, position, ahead = standing(state, place)
    if ahead is None:
        with overriding(recording=None):  # A trace shows the batch, not each call of a mapped function.
            ahead = stage.step(position, state)
        state.positions[place] = stage, position, ahead
    return ahead


def _has_next(state: State, node: Node, iterator: Array) -> np.bool_:
    with _advancing:
        return np.bool_(_look_ahead(state, place_of(iterator)) is not None)


def _get_next(state: State, node: Node, iterator: Array, *, specs: Sequence[Spec]) -> stages.Element:
    place = place_of(iterator)
    with _advancing:
        if (found := _look_ahead(state, place)) is None:
            raise fail(OutOfRangeError, "data.end")
        element, position = found
        state.positions[place] = state.positions[place][0], position, None
    fits = (
        dtype is dtypes.variant or (value.dtype == dtype.storage and shapes.compatible(value.shape, dims))
        for value, (dtype, dims) in zip(element, specs, strict=True)
    )
    if len(element) != len(specs) or not all(fits):
        given = [(dtypes.as_dtype(value.dtype), value.shape) for value in element]
        raise fail(
            InvalidArgumentError, "data.other_elements", has=spell_specs(given), wanted=spell_specs(specs)
        )
    return element


def spell_specs(specs: Sequence[Spec]) -> str:
    return ", ".join(f"{dtype.name} {shapes.spell(dims)}" for dtype, dims in specs)


MAKE_ITERATOR = OpDef(
    "MakeIterator",
    {**_SOURCE, "iterator": STRING},
    kernel=_begin,
    infer=lambda dataset, iterator: (),
    gradient=_NO_GRADIENT,
    formula="iter({dataset})",
    symbol="rewind",
    many_outputs=True,
    effect="writes",
    takes_state=True,
).having("starts_iterator", "watched")

ONE_SHOT_ITERATOR = replace(
    MAKE_ITERATOR,
    type="OneShotIterator",
    kernel=_begin_once,
    infer=lambda dataset, iterator: (dtypes.string, ()),
    symbol="iter",
    many_outputs=False,
    effect="reads",
)

GET_NEXT = OpDef(
    "IteratorGetNext",
    {"iterator": STRING},
    kernel=_get_next,
    infer=lambda iterator, *, specs: specs,
    gradient=_NO_GRADIENT,
    formula="next({iterator})",
    many_outputs=True,
    effect="reads",
    takes_state=True,
)

HAS_NEXT = replace(
    GET_NEXT,
    type="IteratorHasNext",
    kernel=_has_next,
    infer=lambda iterator: (dtypes.boolean, ()),
    formula="has_next({iterator})",
    symbol="more?",
    many_outputs=False,
)
