"""What the executor leaves behind when somebody is watching: plain data for `explain` to read."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from flowlab.engine.nodes import Operation
from flowlab.engine.origins.calls import Call
from flowlab.engine.planner import Plan
from flowlab.engine.state import Cell, State
from flowlab.engine.tensors import SymbolicTensor, Tensor
from flowlab.engine.values import Value

if TYPE_CHECKING:
    from flowlab.engine.graph import Graph
    from flowlab.engine.run.program import Program

MOST_INNER_RUNS = 64  # For each operation. A loop's later iterations are counted, not kept.


class Write(NamedTuple):
    """One change to a variable. `old` is None if it had no value."""

    handle: Tensor
    old: Value
    new: Value


class Recording:
    """Everything that one plan computed. A handle's value is kept as a Cell that nothing will write to."""

    def __init__(self, plan: Plan, fed: Sequence[Value]) -> None:
        self.plan = plan
        self.fed = fed
        self.values: dict[SymbolicTensor, Value] = dict(zip(plan.feeds, map(_frozen, fed), strict=True))
        self.ran: list[Operation] = []
        self.clock: list[float] = []  # When each operation in `ran` began and ended, in turn.
        self.writes: dict[Operation, list[Write]] = {}
        self.inner: dict[Operation, list[Recording]] = {}  # The runs of an operation's subgraphs.
        self.dropped: dict[Operation, int] = {}  # How many more such runs there were.
        self.running: Operation | None = None  # After a failed run, the operation that failed.
        self._cells: list[tuple[Cell, Value]] = []

    def before(self, op: Operation, inputs: Sequence[Value]) -> None:
        self.running = op
        self.clock.append(time.time())
        self._cells = [(cell, cell.value) for cell in inputs if isinstance(cell, Cell)]

    def after(self, op: Operation, outputs: Sequence[Value]) -> None:
        self.clock.append(time.time())
        self.running = None
        self.ran.append(op)
        for tensor, value in zip(op.outputs, outputs, strict=True):
            self.values.setdefault(tensor, _frozen(value))
        if op.effect == "writes":
            changed = [(cell, old) for cell, old in self._cells if cell.value is not old]
            self.writes[op] = [Write(cell.handle, old, cell.value) for cell, old in changed]

    def open_inner(self, plan: Plan, fed: Sequence[Value]) -> "Recording | None":
        """A recording for a subgraph that the running operation is about to run, unless it has had its share."""
        assert self.running is not None
        runs = self.inner.setdefault(self.running, [])
        if len(runs) >= MOST_INNER_RUNS:
            self.dropped[self.running] = self.dropped.get(self.running, 0) + 1
            return None
        runs.append(Recording(plan, fed))
        return runs[-1]


def _frozen(value: Value) -> Value:
    return Cell(value.handle, value.value) if isinstance(value, Cell) else value


class Occasion(NamedTuple):
    """What a library ran a function for. Epochs and batches count from 1, and are 0 where there are none."""

    method: str  # "fit"
    epoch: int = 0
    batch: int = 0
    is_validation: bool = False


@dataclass(eq=False)
class Run:
    """One recorded `Session.run` or call of a `tf.function`."""

    graph: "Graph"
    fetches: Any  # As they were asked for: perhaps nested, perhaps names.
    recording: Recording
    state_before: State  # A fork. Fork it again to run on it.
    call: Call
    result: Any = None
    error: Exception | None = None
    occasion: Occasion | None = None
    program: "Program | None" = None  # A session's, which knows what a repeated run has been compiled for.


class Recorder(Protocol):
    """Collects what happens while it is among `context.recorders`."""

    def add(self, happening: Any) -> None:
        """Hear of a finished Run, of a tape that has given gradients, or of an eager optimizer's updates."""
