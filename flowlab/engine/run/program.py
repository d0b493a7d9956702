"""A plan that can be run many times: by the executor at first, and compiled once that is worth it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from flowlab.engine import dtypes, shapes
from flowlab.engine.blocks import stacked
from flowlab.engine.compile.compiler import CompiledPlan
from flowlab.engine.compile.listing import Instruction, Listing
from flowlab.engine.compile.passes import Pass, Rewrite, optimize
from flowlab.engine.compile.placement import HOST
from flowlab.engine.context import context, overriding
from flowlab.engine.executor import execute
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.planner import Plan
from flowlab.engine.run.recording import Recording
from flowlab.engine.shapes import Dims
from flowlab.engine.state import State
from flowlab.engine.tensors import SymbolicTensor
from flowlab.engine.values import Value

RUNS_BEFORE_COMPILING = 8  # Compiling costs a few dozen runs of the executor's loop, and most plans run once.
_MOST_SHAPES = 4  # After this many sets of fed shapes, one more compilation serves all the rest.


Shapes = tuple[Dims, ...]


class Program:
    def __init__(self, plan: Plan, own_passes: Sequence[Rewrite] = ()) -> None:
        self.plan = plan
        self.own_passes = own_passes
        self._runs = 0
        # By the passes that are switched off, and then by the shapes of the feeds that may vary.
        self._compiled: dict[frozenset[str], dict[Shapes | None, CompiledPlan]] = defaultdict(dict)
        self._doubted: frozenset[SymbolicTensor] = frozenset()  # Their declared shapes have proved false.
        self._open_shapes = [
            index
            for index, feed in enumerate(plan.feeds)
            if not shapes.is_known(feed.dims) and feed.variable is None and feed.dtype is not dtypes.variant
        ]

    def __call__(self, state: State, fed: Sequence[Value]) -> list[Value]:
        """The fetches' values. A subgraph that runs inside a recorded run is recorded with it."""
        if context.recording is not None:
            return self.record(state, fed, context.recording.open_inner(self.plan, fed))
        fed_shapes = tuple([fed[index].shape for index in self._open_shapes]) if self._open_shapes else ()
        ready = self._compiled[state.switches.skipped]
        compiled = ready.get(fed_shapes) or ready.get(None)
        if compiled is None:
            self._runs += 1
            if self._runs <= RUNS_BEFORE_COMPILING:
                return self.record(state, fed, None)
            skipped = state.switches.skipped
            key = self.compiled_for(skipped, [getattr(value, "shape", None) for value in fed])
            compiled = ready[key] = CompiledPlan(self._passes(skipped, key)[-1].result, self.doubt)
        under_way = context.under_way
        try:
            under_way.append((compiled, fed, state))
            return compiled.run(state, *fed)
        finally:
            under_way.pop()

    def doubt(self, tensor: SymbolicTensor) -> None:
        """Compile again, assuming nothing of this tensor's shape."""
        self._doubted, self._compiled = self._doubted | {tensor}, defaultdict(dict)

    def compiled_at_once(self) -> "Program":
        """This program, which from now on does not wait for its runs to repeat."""
        self._runs = RUNS_BEFORE_COMPILING
        return self

    def passes(
        self, skipped: frozenset[str], fed_dims: Sequence[Dims], host: str, nodes: Sequence[Operation] = ()
    ) -> list[Pass]:
        """How the graph becomes what a repeated run executes, for feeds of these shapes.

        Give all its `nodes`, to hear of those that are pruned.
        """
        return self._passes(skipped, self.compiled_for(skipped, fed_dims), host, nodes)

    def compiled_for(self, skipped: frozenset[str], fed_dims: Sequence[Dims]) -> Shapes | None:
        """The open shapes that a run with these feeds is compiled for. None stands for any."""
        ready, fed_shapes = self._compiled[skipped], tuple(fed_dims[index] for index in self._open_shapes)
        return fed_shapes if fed_shapes in ready or len(ready) < _MOST_SHAPES else None

    def _passes(
        self, skipped: frozenset[str], key: Shapes | None, host: str = HOST, nodes: Sequence[Operation] = ()
    ) -> list[Pass]:
        fed_dims = [feed.dims for feed in self.plan.feeds]
        for index, dims in zip(self._open_shapes, key or (), strict=False):
            fed_dims[index] = fed_dims[index] if dims is None else dims
        # Pruning finds the ops that run by itself, and needs to be given only the placeholders.
        written = map(Instruction.of, nodes or dict.fromkeys(feed.op for feed in self.plan.feeds))
        listing = Listing(self.plan, tuple(fed_dims), self._doubted, skipped, host, tuple(written))
        return optimize(listing, self.own_passes)

    def record(self, state: State, fed: Sequence[Value], recording: Recording | None) -> list[Value]:
        """Run in the executor's loop, where `recording` can watch."""
        with overriding(recording=recording), stacked(context.under_way, (self.plan, fed, state)):
            return execute(self.plan, state, fed, recording)


class RunningPlan(NamedTuple):
    plan: Plan
    fed: Sequence[Value]
    state: State


def running_plans() -> list[RunningPlan]:
    """The plans that this thread is running now, innermost first."""
    return [
        RunningPlan(work if isinstance(work, Plan) else work.plan, fed, state)
        for work, fed, state in reversed(context.under_way)
        if not isinstance(work, Node)
    ]


def node_at_work() -> Node | None:
    """The innermost node whose kernel is running."""
    for work, _, _ in reversed(context.under_way):
        if not isinstance(work, Plan):
            return work if isinstance(work, Node) else work.at_work().node
    return None


def inputs_at_work() -> Sequence[Value] | None:
    """That kernel's inputs. Compiled code has no note of them, so it stops for the executor to call the kernel."""
    work, inputs, _ = context.under_way[-1]
    if isinstance(work, CompiledPlan):
        work.leave_to_executor()
    return inputs if isinstance(work, Node) else None
