"""`flowlab.record()`: traces of unchanged code, thinned so that a long loop takes bounded memory."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import overload

from flowlab.eager.updates import Updates
from flowlab.engine.backward import Backward
from flowlab.engine.blocks import block, undone_by
from flowlab.engine.context import context
from flowlab.engine.hooks import Saveable
from flowlab.engine.origins.calls import current_call
from flowlab.engine.origins.stacks import Site
from flowlab.engine.run.recording import Run
from flowlab.engine.tensors import SymbolicTensor
from flowlab.explain.runs.bytes_held import bytes_held
from flowlab.scene.scene import Scene
from flowlab.traces.history import History
from flowlab.traces.trace import Trace, recorded_run_of

MOST_TRACES = 200
MOST_BYTES = 200_000_000


@dataclass
class _KeptTrace:
    number: int  # Among all that were recorded, from 1.
    turn: int  # Among those from the same line, from 0.
    size: int
    trace: Trace


@dataclass
class _Line:
    """The runs from one line of the learner's. Each line is thinned apart, so a rare run is not lost."""

    count: int = 0
    stride: int = 1
    kept: list[_KeptTrace] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(each.size for each in self.kept)

    def add(self, number: int, size: int, trace: Trace) -> None:
        if self.kept and self.kept[-1].turn % self.stride:
            self.kept.pop()  # It was kept only for being the latest.
        self.kept.append(_KeptTrace(number, self.count, size, trace))
        self.count += 1

    def thin(self) -> None:
        self.stride *= 2
        self.kept = [each for each in self.kept[:-1] if each.turn % self.stride == 0] + self.kept[-1:]


class _Keeper:
    """Hears of each run, and lets some go when it holds too much."""

    def __init__(self) -> None:
        self.count = 0
        self._lines: dict[tuple[Site | bool, ...], _Line] = defaultdict(_Line)
        # By a variable's key, the number of the pass that gave its gradient since its last update. None if several did.
        self._unapplied: dict[int, int | None] = {}

    def add(self, happening: Run | Backward | Updates) -> None:
        if isinstance(happening, Updates):
            self._complete(happening)
        # A tape in a function that is being traced has no values. The function's run will.
        elif isinstance(happening, Run) or not isinstance(happening.targets[0], SymbolicTensor):
            self.count += 1
            call = happening.call if isinstance(happening, Run) else current_call()
            occasion = happening.occasion if isinstance(happening, Run) else None
            line = self._lines[*call.sites, occasion is not None and occasion.is_validation]
            line.add(self.count, bytes_held(happening), Trace(happening))
            if isinstance(happening, Backward):
                self._note_gradients(happening)
        while self._drop_some():
            pass

    def kept(self) -> list[_KeptTrace]:
        return sorted((x for line in self._lines.values() for x in line.kept), key=lambda each: each.number)

    def _note_gradients(self, backward: Backward) -> None:
        for source, gradient in zip(backward.sources, backward.gradients, strict=True):
            if source.variable is not None and gradient is not None:
                is_only = self._unapplied.get(source.key, self.count) == self.count
                self._unapplied[source.key] = self.count if is_only else None

    def _complete(self, updates: Updates) -> None:
        """Add each variable's update to the trace whose gradient it applies.

        A gradient that was worked on since, say clipped, no longer says where it is from. Then it goes to the
        only pass that could have given it, or else to none.
        """
        kept = {each.number: each for each in reversed(self.kept())}
        variables: dict[int, set[int]] = defaultdict(set)
        for key, gradient in updates.gradients.items():
            givers = (number for number, each in kept.items() if recorded_run_of(each.trace).gave(gradient))
            if (number := next(givers, self._unapplied.pop(key, None))) is not None:
                variables[number].add(key)
        for number in variables.keys() & kept.keys():
            writes = updates.writes_of(variables[number])
            recorded_run_of(kept[number].trace).complete(writes)
            kept[number].size += bytes_held(list(writes), writes)

    def _drop_some(self) -> bool:
        """If there is too much, thin the line that holds most, or failing that drop the oldest trace."""
        lines = [line for line in self._lines.values() if line.kept]
        count = sum(len(line.kept) for line in lines)
        if count <= 1 or (count <= MOST_TRACES and sum(line.size for line in lines) <= MOST_BYTES):
            return False
        if thick := [line for line in lines if len(line.kept) > 2]:
            max(thick, key=lambda line: len(line.kept) if count > MOST_TRACES else line.size).thin()
        else:
            min(lines, key=lambda line: line.kept[0].number).kept.pop(0)
        return True


class Traces(Sequence[Trace], Saveable):
    """The traces that `record()` kept, in order. It displays as the explorer, with a way to pick a run."""

    def __init__(self, keeper: _Keeper) -> None:
        self._keeper = keeper

    @property
    def numbers(self) -> list[int]:
        """Which run each kept trace was, counting from 1."""
        return [each.number for each in self._keeper.kept()]

    @property
    def dropped(self) -> int:
        """How many traces were let go to keep memory bounded."""
        return self._keeper.count - len(self)

    @overload
    def __getitem__(self, index: int) -> Trace: ...
    @overload
    def __getitem__(self, index: slice) -> list[Trace]: ...
    def __getitem__(self, index: int | slice) -> Trace | list[Trace]:
        return list(self)[index]

    def __iter__(self) -> Iterator[Trace]:
        return (each.trace for each in self._keeper.kept())

    def __len__(self) -> int:
        return len(self._keeper.kept())

    def __repr__(self) -> str:
        return traces_scene(self).text


def traces_scene(traces: Traces) -> Scene:
    recorded_runs = dict(zip(traces.numbers, map(recorded_run_of, traces), strict=True))
    return History(recorded_runs, len(traces) + traces.dropped).scene()


@block
def record() -> Iterator[Traces]:
    """Trace each `Session.run`, `tape.gradient` and `tf.function` call that this thread makes in the block."""
    keeper = _Keeper()

    def stop() -> None:
        context.recorders = tuple(each for each in context.recorders if each is not keeper)

    with undone_by(stop):
        context.recorders = (*context.recorders, keeper)
        yield Traces(keeper)
