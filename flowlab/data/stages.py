"""The stages of an input pipeline, as they travel along a dataset's edge.

A stage never changes. How far a reader has got is a separate `Position`, which never changes either: `step`
returns a new one. So a trace keeps an iterator's place by keeping a reference, and a what-if reads the same
batch again without moving the learner's iterator.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from rpds import HashTrieMap

from flowlab.engine.state import State
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.values import Array, Value, settled
from flowlab.ops.random.seeds import Seeds

Element = Sequence[Value]  # One value for each component.
Position = Any
Next = tuple[Element, Position] | None  # The next element and the position after it, or None at the end.

INFINITE, UNKNOWN = -1, -2  # TensorFlow's cardinalities.
_DRAWS_AT_ONCE = 512


class Stage(Protocol):
    def start(self, state: State) -> Position: ...
    def step(self, position: Position, state: State) -> Next: ...
    def length(self) -> int: ...


class Applied(NamedTuple):
    """The function given to `map` or the like, with the values that it captured."""

    graph: Subgraph
    captured: Sequence[Value]

    def __call__(self, state: State, element: Element) -> Sequence[Value]:
        return self.graph.program(state, [*element, *self.captured])


class Slices(NamedTuple):
    arrays: Sequence[Array]

    def start(self, state: State) -> Position:
        return 0

    def step(self, row: Position, state: State) -> Next:
        if row == len(self.arrays[0]):
            return None
        return [settled(array[row, ...]) for array in self.arrays], row + 1

    def length(self) -> int:
        return len(self.arrays[0])


class Numbers(NamedTuple):
    numbers: range

    def start(self, state: State) -> Position:
        return self.numbers

    def step(self, left: Position, state: State) -> Next:
        return ([np.int64(left[0])], left[1:]) if left else None

    def length(self) -> int:
        return len(self.numbers)


class _Rest:
    """What a Python iterator has yet to yield. It is asked once, however many readers pass this place."""

    def __init__(self, elements: Iterator[Element]) -> None:
        self._elements = elements

    @cached_property
    def first(self) -> Next:
        element = next(self._elements, None)
        return None if element is None else (element, _Rest(self._elements))


class Generated(NamedTuple):
    generate: Callable[[], Iterator[Element]]

    def start(self, state: State) -> Position:
        return _Rest(self.generate())

    def step(self, rest: _Rest, state: State) -> Next:
        return rest.first

    def length(self) -> int:
        return UNKNOWN


class Zip(NamedTuple):
    sources: Sequence[Stage]

    def start(self, state: State) -> Position:
        return tuple(source.start(state) for source in self.sources)

    def step(self, positions: Position, state: State) -> Next:
        values: list[Value] = []
        after = []
        for source, position in zip(self.sources, positions, strict=True):
            if (found := source.step(position, state)) is None:
                return None
            values += found[0]
            after.append(found[1])
        return values, tuple(after)

    def length(self) -> int:
        lengths = [source.length() for source in self.sources]
        return UNKNOWN if UNKNOWN in lengths else min((n for n in lengths if n >= 0), default=INFINITE)


class Chain(NamedTuple):
    """Several stages one after another, `laps` times over. A negative number of laps is for ever."""

    sources: Sequence[Stage]
    laps: int

    def start(self, state: State) -> Position:
        return 0, self.sources[0].start(state)

    def step(self, position: Position, state: State) -> Next:
        leg, inner = position
        legs = len(self.sources)
        for _ in range(legs + 1):  # A whole lap with nothing in it ends even an endless chain.
            if leg == self.laps * legs:
                break
            if found := self.sources[leg % legs].step(inner, state):
                return found[0], (leg, found[1])
            leg += 1
            if leg != self.laps * legs:
                inner = self.sources[leg % legs].start(state)
        return None

    def length(self) -> int:
        lengths = [source.length() for source in self.sources]
        if self.laps == 0 or not any(lengths):
            return 0
        if self.laps < 0 or INFINITE in lengths:
            return INFINITE
        return UNKNOWN if UNKNOWN in lengths else sum(lengths) * self.laps


class Span(NamedTuple):
    """Every `stride`-th element from number `first` up to `stop`, or to the end if that is None."""

    source: Stage
    first: int
    stop: int | None
    stride: int = 1

    def start(self, state: State) -> Position:
        return 0, self.source.start(state)

    def step(self, position: Position, state: State) -> Next:
        number, inner = position
        while number != self.stop and (found := self.source.step(inner, state)):
            number, inner = number + 1, found[1]
            if number > self.first and (number - 1 - self.first) % self.stride == 0:
                return found[0], (number, inner)
        return None

    def length(self) -> int:
        whole = self.source.length()
        if whole >= 0:
            return len(range(whole)[self.first : self.stop : self.stride])
        return self.stop if self.stop is not None and (whole == INFINITE or not self.stop) else whole


class Batch(NamedTuple):
    source: Stage
    size: int
    drop_remainder: bool
    join: Callable[[int, Sequence[Array]], Array]  # From a component's number and its values to its batch.

    def start(self, state: State) -> Position:
        return self.source.start(state)

    def step(self, position: Position, state: State) -> Next:
        rows: list[Element] = []
        while len(rows) < self.size and (found := self.source.step(position, state)):
            rows.append(found[0])
            position = found[1]
        if not rows or (self.drop_remainder and len(rows) < self.size):
            return None
        return [self.join(*column) for column in enumerate(zip(*rows, strict=True))], position

    def length(self) -> int:
        whole = self.source.length()
        return whole if whole < 0 else (whole + (0 if self.drop_remainder else self.size - 1)) // self.size


def shuffle_keys(stream: int) -> tuple[Hashable, Hashable]:
    """Where a state keeps a shuffle's count of passes, and its one order if it has only one."""
    return ("shuffle", stream), ("order", stream)


class Shuffle(NamedTuple):
    """Keeps a buffer of `size` elements, and each time gives one of them at random."""

    source: Stage
    size: int
    stream: int
    seeds: Seeds
    reshuffle: bool

    def start(self, state: State) -> Position:
        passes, order = shuffle_keys(self.stream)
        seed = int(state.generator(passes, self.seeds).integers(2**63))
        if not self.reshuffle:
            seed = state.positions.setdefault(order, seed)
        return (self.source.start(state),), HashTrieMap(), seed, 0, ()

    def step(self, position: Position, state: State) -> Next:
        unread, buffer, seed, given, draws = position  # `unread` holds the source's position, until it ends.
        while unread and len(buffer) < self.size:
            found = self.source.step(unread[0], state)
            unread, buffer = ((found[1],), buffer.insert(len(buffer), found[0])) if found else ((), buffer)
        if not buffer:
            return None
        if given % _DRAWS_AT_ONCE == 0:
            draws = np.random.default_rng([seed, given]).random(_DRAWS_AT_ONCE).tolist()
        chosen, last = int(draws[given % _DRAWS_AT_ONCE] * len(buffer)), len(buffer) - 1
        return buffer[chosen], (
            unread,
            buffer.insert(chosen, buffer[last]).remove(last),
            seed,
            given + 1,
            draws,
        )

    def length(self) -> int:
        return self.source.length()


class Map(NamedTuple):
    source: Stage
    function: Applied

    def start(self, state: State) -> Position:
        return self.source.start(state)

    def step(self, position: Position, state: State) -> Next:
        found = self.source.step(position, state)
        return found and (self.function(state, found[0]), found[1])

    def length(self) -> int:
        return self.source.length()


class Filter(Map):
    def step(self, position: Position, state: State) -> Next:
        while (found := self.source.step(position, state)) and not self.function(state, found[0])[0]:
            position = found[1]
        return found

    def length(self) -> int:
        return UNKNOWN


class Opened(NamedTuple):
    """The stage that a function made of an element. A checkpoint keeps the element, and makes it again."""

    opener: Any  # The stage whose function it is.
    element: Element
    stage: Stage


def opened(opener: Any, element: Element, state: State) -> Opened:
    (stage,) = opener.function(state, element)
    return Opened(opener, element, stage)


class FlatMap(Map):
    """The function turns each element into a stage, whose elements are all given before the next is made."""

    def start(self, state: State) -> Position:
        return self.source.start(state), None, None

    def step(self, position: Position, state: State) -> Next:
        outer, current, inner = position
        while (found := current and current.stage.step(inner, state)) is None:
            if (following := self.source.step(outer, state)) is None:
                return None
            outer, current = following[1], opened(self, following[0], state)
            inner = current.stage.start(state)
        return found[0], (outer, current, found[1])

    def length(self) -> int:
        return UNKNOWN


@dataclass(eq=False)
class Memo:
    """What a cache has read so far."""

    cache: "Cache"
    state: State  # The one that began the reading, which a what-if's must not replace.
    elements: list[Element]
    unread: tuple[Position, ...] | None  # The source's position, until it ends. None before it starts.

    def element(self, number: int) -> Element | None:
        if self.unread is None:
            self.unread = (self.cache.source.start(self.state),)
        while self.unread and len(self.elements) <= number:
            found = self.cache.source.step(self.unread[0], self.state)
            self.unread = (found[1],) if found else ()
            self.elements += [found[0]] if found else []
        return self.elements[number] if number < len(self.elements) else None


class Cache:
    """Reads its source only once, and gives the same elements on every pass."""

    def __init__(self, source: Stage) -> None:
        self.source = source
        self.memo: Memo | None = None

    def start(self, state: State) -> Position:
        memo = self.memo or Memo(self, state, [], None)
        if not state.hypothetical:  # A what-if must leave nothing behind.
            self.memo = memo
        return memo, 0

    def step(self, position: Position, state: State) -> Next:
        memo, number = position
        element = memo.element(number)
        return None if element is None else (element, (memo, number + 1))

    def length(self) -> int:
        return self.source.length()
