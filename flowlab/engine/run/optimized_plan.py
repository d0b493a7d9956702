"""What `sess.plan` and a `tf.function`'s `plan` give: the passes that a repeated run goes through, and their result."""

import copy
import tracemalloc
from collections.abc import Callable, Sequence
from functools import cached_property, update_wrapper
from typing import Any, NoReturn

import numpy as np

from flowlab.engine.compile.bodies import bodies
from flowlab.engine.compile.compiler import CompiledPlan
from flowlab.engine.compile.listing import Instruction, Listing
from flowlab.engine.compile.memory import Buffer, array_sizes, unsized
from flowlab.engine.compile.passes import Rewrite
from flowlab.engine.compile.placement import HOST, Placement, Transfer, waves
from flowlab.engine.compile.switches import Switches
from flowlab.engine.graph import Graph
from flowlab.engine.hooks import Saveable
from flowlab.engine.kernels import reporting_float_errors
from flowlab.engine.nodes import Operation
from flowlab.engine.run.program import Program
from flowlab.engine.shapes import Dims
from flowlab.engine.state import Cell, State
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import SymbolicTensor, Tensor
from flowlab.engine.values import Value
from flowlab.messages import fail


class OptimizedPlan(Saveable):
    """A plan after its passes. Making it runs nothing."""

    def __init__(
        self,
        graph: Graph,
        program: Program,
        state: State,
        fed_dims: Sequence[Dims],
        fed: Sequence[Value] | None = None,  # None for a body, or for arguments that are only specs.
        runner: Callable[..., Any] | None = None,  # (program, state, *what `run` is given)
        host: str = HOST,
    ) -> None:
        self.graph = graph
        self._program, self._runner = program, runner
        self._fed_dims, self._fed = fed_dims, fed
        self._live_state, self._skipped = state, state.switches.skipped
        self.passes = program.passes(self._skipped, fed_dims, host, tuple(graph.operations))
        self.listing = self.passes[-1].result
        self.has_values = fed is not None
        self.is_for_any_shape = program.compiled_for(self._skipped, fed_dims) is None
        self.measured_peak_bytes: int | None = None  # What `measure_peak_bytes` last gave.

    @property
    def _state(self) -> State:
        """The same variables and random streams, under the switches that this plan was made with."""
        if self._live_state.switches.skipped == self._skipped:
            return self._live_state
        state = copy.copy(self._live_state)
        state.switches = Switches(self._skipped)
        return state

    @property
    def operations(self) -> list[Instruction]:
        """What is left, in the order in which it runs."""
        return list(self.listing.operations)

    @cached_property
    def source(self) -> str:
        return Source(CompiledPlan(self.listing, self._program.doubt).source)

    @cached_property
    def inner(self) -> dict[Operation, dict[str, "OptimizedPlan"]]:
        """For each loop, branch and call: the plans of the graphs that it holds, by their attributes' names."""
        return {op.node: self._inside(op) for op in self.listing.operations if op.definition.saves}

    def _inside(self, op: Instruction) -> dict[str, "OptimizedPlan"]:
        host = self._placement.devices[op.node]
        return {
            name: OptimizedPlan(body.graph, body.program, self._state, body.fed_dims, host=host)
            for name, body in bodies(self.listing, op).items()
        }

    def _compiled(self) -> Program:
        """The program, which like those of its bodies no longer waits for its runs to repeat."""
        for held in self.inner.values():
            for body in held.values():
                body._compiled()
        return self._program.compiled_at_once()

    # Memory

    @property
    def buffers(self) -> list[Buffer]:
        return list(self.listing.memory.buffers) if self.listing.memory else []

    @property
    def total_bytes(self) -> int:
        """What the run's arrays would take if each had memory of its own until the end."""
        return sum(array_sizes(self.listing).values())

    @property
    def peak_bytes(self) -> int:
        """The most that they take at one time. Feeds, constants, scalars and variables' old values are left out."""
        return self.listing.memory.peak_bytes if self.listing.memory else self.total_bytes

    @property
    def unsized(self) -> list[SymbolicTensor]:
        """The arrays that those two leave out, because only the run can tell their sizes."""
        return unsized(self.listing)

    def measure_peak_bytes(self) -> int:
        """Run once on a copy of the state, and give the most memory that this took, kernels' own scratch included."""
        if self._fed is None:
            raise fail(ValueError, "passes.no_values")
        run = reporting_float_errors(self._compiled())
        run(self._state.fork(), _with_own_variables(self._fed))  # Compiling takes memory too.
        state, was_tracing = self._state.fork(), tracemalloc.is_tracing()
        fed = _with_own_variables(self._fed)
        tracemalloc.start()
        try:
            # As in a training loop, nothing else holds the variables' values, so an update frees or reuses them.
            for cell in (*state.cells.values(), *(x for x in fed if isinstance(x, Cell))):
                if isinstance(cell.value, np.ndarray):
                    cell.take_back(cell.lend())
            tracemalloc.reset_peak()
            before = tracemalloc.get_traced_memory()[0]
            run(state, fed)
            self.measured_peak_bytes = tracemalloc.get_traced_memory()[1] - before
            return self.measured_peak_bytes
        finally:
            if not was_tracing:
                tracemalloc.stop()

    # Devices. A plan only: the CPU computes everything.

    @property
    def _placement(self) -> Placement:
        assert self.listing.placement is not None
        return self.listing.placement

    @property
    def devices(self) -> dict[str, list[Instruction]]:
        parts: dict[str, list[Instruction]] = {}
        for op in self.listing.operations:
            parts.setdefault(self._placement.devices[op.node], []).append(op)
        return parts

    @property
    def transfers(self) -> list[Transfer]:
        """The edges that cross devices, those inside loops, branches and calls included."""
        return list(self._placement.transfers)

    @property
    def waves(self) -> list[list[Instruction]]:
        """The ops in groups that could each run at the same time. flowlab runs them one after another."""
        return waves(self.listing)

    # A pass of one's own. What it asks of its plan can be tried on this one first.

    def maker(self, tensor: SymbolicTensor) -> Instruction:
        return self.listing.maker(tensor)

    def value(self, tensor: SymbolicTensor) -> Any:
        return self.listing.value(tensor)

    def shape(self, tensor: SymbolicTensor) -> Dims:
        return self.listing.shape(tensor)

    def replace(self, op: Instruction, by: Any, why: str = "") -> NoReturn:
        raise fail(TypeError, "passes.outside_a_pass")

    def with_pass(self, function: Rewrite) -> "OptimizedPlan":
        """A new plan, for which `function` is one more pass. The graph, and every other run of it, stay as they are."""
        if not callable(function):
            raise fail(TypeError, "passes.not_a_pass", given=type(function).__name__)
        program = Program(self._program.plan, (*self._program.own_passes, _as_pass(function)))
        return OptimizedPlan(
            self.graph, program, self._state, self._fed_dims, self._fed, self._runner, self.listing.host
        )

    def run(self, /, *args: Any, **kwargs: Any) -> Any:
        """Run this plan, compiled from the first time. It takes new feeds or arguments, or repeats its own."""
        if self._runner is None:
            raise fail(ValueError, "passes.no_values")
        return self._runner(self._compiled(), self._state, *args, **kwargs)

    def __repr__(self) -> str:
        return "\n".join(f"{number}. {each!r}" for number, each in enumerate(self.passes, 1))


def _with_own_variables(fed: Sequence[Value]) -> list[Value]:
    """An eager variable is fed, so a fork of the state has no copy of it."""
    return [Cell(each.handle, each.value) if isinstance(each, Cell) else each for each in fed]


class Source(str):
    """Python source that a notebook shows as highlighted code."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_markdown_(self) -> str:
        return "```python\n" + self + "```"  # Every line is code or a comment, so none can close the fence.


class _Scratch(Subgraph):
    """Where a pass builds new ops. They may read any tensor, and leave no mark on its graph."""

    def _reach(self, tensor: Tensor) -> Tensor:
        return tensor


def _as_pass(function: Rewrite) -> Rewrite:
    def own_pass(plan: Listing) -> Listing:
        with _Scratch("pass", None, is_function=True).building():
            result = function(plan)
        if not isinstance(result, Listing) or result.plan is not plan.plan:
            raise fail(TypeError, "passes.gave_no_plan", name=own_pass.__name__, given=type(result).__name__)
        return result

    return update_wrapper(own_pass, function, updated=())
