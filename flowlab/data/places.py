"""How far an iterator has got, as bytes for a checkpoint, and back.

That is its position, and what its stages keep outside positions: the seeds and counts of each shuffle and
random op, and a cache of elements that could not be made again.
"""

import json
import math
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np
from rpds import HashTrieMap

from flowlab.data import stages
from flowlab.data.interleaving import Interleave
from flowlab.data.stages import Applied, Cache, Opened, Stage
from flowlab.data.text_files import Lines
from flowlab.data.windows import Listed, Windows
from flowlab.engine import dtypes
from flowlab.engine.graph import Graph
from flowlab.engine.nodes import Operation
from flowlab.engine.state import State, seeds_key
from flowlab.engine.values import Array, settled
from flowlab.ops.random.seeds import Seeds, stream_of

_STAGES = (
    *(stages.Slices, stages.Numbers, stages.Generated, stages.Zip, stages.Chain, stages.Span),
    *(stages.Batch, stages.Shuffle, stages.Map, Cache, Interleave, Listed, Windows, Lines),
)


class CannotSave(Exception):
    """The place is partly in Python's hands, as a generator's is."""


class OtherPipeline(Exception):
    """The place was saved from a pipeline with other stages or another length."""


def is_random(stage: Stage) -> bool:
    """Whether one pass through the dataset can differ from the last."""
    return any(_streams(each) for each in _pipeline(stage))


def written(stage: Stage, progress: Any, state: State) -> Array:
    """Two strings: JSON, and the bytes of the arrays that it refers to. `progress` is None for a dataset."""
    if progress is not None and any(isinstance(each, stages.Generated) for each in _pipeline(stage)):
        raise CannotSave
    writer = _Writer(state)
    text = json.dumps([writer.pipeline(stage), writer.data(progress)])
    return np.array([text.encode(), bytes(writer.blob)], object)


def read(stage: Stage, saved: Array, state: State) -> tuple[Any, Callable[[], None]]:
    """The progress, and a function that gives the stages their own state back. Until then nothing changes."""
    text, blob = saved
    pipeline, progress = json.loads(text)
    reader = _Reader(blob, state)
    reader.pipeline(stage, pipeline)
    return reader.data(progress), reader.finish


def _pipeline(stage: Stage) -> list[Stage]:
    """The stage and all that it reads, sources first."""
    parts = [stage.source] if isinstance(stage, Cache) else stage
    found = []
    for part in parts if isinstance(parts, list | tuple) else ():
        group: Any = part.captured if isinstance(part, Applied) else part
        is_group = type(group) in (list, tuple)
        for source in group if is_group else [group]:
            found += _pipeline(source) if isinstance(source, _STAGES) else []
    return [*found, stage]


def _operations(graph: Graph) -> Iterator[Operation]:
    for op in graph.operations:
        yield op
        for value in op.attrs.values():
            yield from _operations(value) if isinstance(value, Graph) else ()


def _seeded_operations(stage: Stage) -> list[Operation]:
    """The shuffles and random ops inside a stage's function."""
    inside = _operations(stage.function.graph) if isinstance(stage, stages.Map | Interleave) else ()
    return [op for op in inside if "seeds" in op.attrs]


def _shuffles(stage: Stage) -> dict[int, Seeds]:
    if isinstance(stage, stages.Shuffle):
        return {stage.stream: stage.seeds}
    return {op.attrs["stream"]: op.attrs["seeds"] for op in _seeded_operations(stage) if "stream" in op.attrs}


def _streams(stage: Stage) -> dict[Hashable, Seeds]:
    """The streams of this stage's random choices, each with the seeds that the program gave it."""
    draws = {
        stream_of(op): op.attrs["seeds"] for op in _seeded_operations(stage) if op.definition.takes_state
    }
    return draws | {stages.shuffle_keys(number)[0]: seeds for number, seeds in _shuffles(stage).items()}


def _keys(stage: Stage) -> list[Hashable]:
    """Where a state keeps each stream's count, each shuffle's one order, and each stream's seeds."""
    streams, orders = _streams(stage), [stages.shuffle_keys(number)[1] for number in _shuffles(stage)]
    return [*streams, *orders, *map(seeds_key, streams)]


def _outline(stage: Stage) -> list[Any]:
    is_source = isinstance(stage, stages.Slices | stages.Numbers)
    return [type(stage).__name__, stage.length() if is_source else None]


def _is_repeatable(function: Applied) -> bool:
    """Whether calling it again makes the same dataset, and does nothing else."""
    return not any(
        op.effect == "writes" or ("seeds" in op.attrs and op.definition.takes_state)
        for op in _operations(function.graph)
    )


class _Writer:
    def __init__(self, state: State) -> None:
        self.blob = bytearray()
        self._state = state
        self._stages: list[Stage] = []  # A position refers to one by its number here.

    def pipeline(self, stage: Stage) -> list[Any]:
        described = []
        for each in _pipeline(stage):
            self._stages.append(each)
            seeds = {
                seeds_key(stream): self._state.seeds_of(stream, given)
                for stream, given in _streams(each).items()
            }
            counts = [seeds.get(key) or self._state.positions.get(key) for key in _keys(each)]
            memo = each.memo if isinstance(each, Cache) and is_random(each) else None
            described.append([_outline(each), self.data([counts, memo and (memo.elements, memo.unread)])])
        return described

    def data(self, value: Any) -> Any:
        match value:
            case np.ndarray() | np.generic():
                return self._array(np.asarray(value))
            case None | int() | float():
                return value
            case range():
                return {"range": [value.start, value.stop, value.step]}
            case HashTrieMap():
                return {"buffer": [self.data(value[number]) for number in range(len(value))]}
            case Listed():
                return {"window": self.data(value.values)}
            case stages.Memo():
                return {"cache": self._number(value.cache)}
            case Opened() if _is_repeatable(value.opener.function):
                opener, element = self._number(value.opener), self.data(value.element)
                return {"opened": [opener, element, self.pipeline(value.stage)]}
            case _ if type(value) in (list, tuple):
                return [self.data(part) for part in value]
        raise CannotSave

    def _number(self, stage: object) -> int:
        return next(number for number, each in enumerate(self._stages) if each is stage)

    def _array(self, array: Array) -> Any:
        if array.dtype == object:
            return {"strings": [array.shape, [text.hex() for text in array.flat]]}
        start = len(self.blob)
        self.blob += array.astype(array.dtype.newbyteorder("<")).tobytes()
        return {"array": [dtypes.as_dtype(array.dtype).name, array.shape, start]}


class _Reader:
    def __init__(self, blob: bytes, state: State) -> None:
        self._blob, self._state = blob, state
        self._stages: list[Any] = []
        self._counts: dict[Hashable, Any] = {}
        self._memos: dict[Cache, stages.Memo] = {}

    def pipeline(self, stage: Stage, described: list[Any]) -> None:
        pipeline = _pipeline(stage)
        if list(map(_outline, pipeline)) != [outline for outline, _ in described]:
            raise OtherPipeline
        for each, (_, own) in zip(pipeline, described, strict=True):
            self._stages.append(each)
            counts, memo = self.data(own)
            if len(counts) != len(keys := _keys(each)):
                raise OtherPipeline
            self._counts.update(zip(keys, counts, strict=True))
            if isinstance(each, Cache) and memo is not None:
                self._memos[each] = stages.Memo(each, self._state, list(memo[0]), memo[1])

    def data(self, data: Any) -> Any:
        match data:
            case None | int() | float():
                return data
            case list():
                return tuple(map(self.data, data))
            case {"array": [name, shape, start]}:
                storage = dtypes.as_dtype(name).storage
                flat = np.frombuffer(self._blob, storage.newbyteorder("<"), math.prod(shape), start)
                return settled(flat.astype(storage).reshape(shape))
            case {"strings": [shape, texts]}:
                return np.fromiter(map(bytes.fromhex, texts), object, len(texts)).reshape(shape)
            case {"range": bounds}:
                return range(*bounds)
            case {"buffer": elements}:
                return HashTrieMap(dict(enumerate(map(self.data, elements))))
            case {"window": values}:
                return Listed(self.data(values))
            case {"cache": number}:
                cache = self._stages[number]
                return self._memos.get(cache) or cache.start(self._state)[0]
            case {"opened": [number, element, described]}:
                opened = stages.opened(self._stages[number], self.data(element), self._state.fork())
                self.pipeline(opened.stage, described)
                return opened
        raise ValueError

    def finish(self) -> None:
        for key, count in self._counts.items():
            self._state.positions.pop(key, None)
            if count is not None:
                self._state.positions[key] = count
        for cache, memo in self._memos.items():
            cache.memo = memo
