"""A graph inside a node: a branch, a loop's body, or a traced function."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.blocks import block, setting
from flowlab.engine.context import context, overriding
from flowlab.engine.dtypes import DType
from flowlab.engine.graph import Graph, foreign
from flowlab.engine.nodes import Operation
from flowlab.engine.planner import ancestors, plan
from flowlab.engine.primitives import CONST, PLACEHOLDER
from flowlab.engine.run.program import Program
from flowlab.engine.shapes import Dims
from flowlab.engine.state import State
from flowlab.engine.tensors import Operand, SymbolicTensor, Tensor
from flowlab.engine.values import Value


class Subgraph(Graph):
    """Values enter through placeholders, the `parameters` and then the `captures`, and leave as `results`."""

    def __init__(self, name: str, outer: Graph | None, *, is_function: bool = False) -> None:
        super().__init__()
        self.name = name
        self.outer = outer
        self.call, self.enclosure = context.call, context.enclosure  # What it was begun inside.
        self.parameters: list[SymbolicTensor] = []
        self.names: dict[SymbolicTensor, str] = {}  # What AutoGraph knows of loop variables' names.
        self.result_names: Sequence[str] = ()  # And of the names that a branch or a loop's body assigns.
        self.captures: list[SymbolicTensor] = []  # Each one's `captured` is the tensor that it stands for.
        self.results: list[SymbolicTensor] = []
        self.targets: list[Operation] = []  # Operations that run for their effect alone.
        self.chief: list[SymbolicTensor] = []  # What a view is about, if the results are only bookkeeping.
        self.waits_for: list[Operation] = []  # Operations outside, which must run before the node does.
        self.recalled: set[int] = set()  # The places in `kept` that a backward pass has read.
        self.gradients: dict[Any, tuple[Subgraph, list[Any]]] = {}  # Built for tapes, by what they asked.
        self.is_function = is_function
        self.examples: dict[Tensor, Tensor] = {}  # While a function is traced: each parameter's argument.
        self.on_new_variable: Callable[[], None] | None = None
        self.building_function = is_function or bool(outer and outer.building_function)
        self.keeps_program_order = self.building_function
        self._capture_of: dict[int, SymbolicTensor] = {}
        if outer is not None:
            self.seed, self._collections, self.placed = outer.seed, outer._collections, outer.placed
            if not is_function:  # A branch or a body names its operations as if they were in the outer graph.
                self._names = outer._names
                self.scopes.name, self.scopes.devices = outer.scopes.name, outer.scopes.devices
        self._own_scope = self.scopes.name

    @block
    def building(self) -> Iterator[None]:
        """Send new ops here. Tapes that are open outside hear only of the node that will hold them."""
        with self.as_default(), overriding(tapes=()):
            yield

    def add_parameter(self, name: str, dtype: DType, dims: Dims) -> SymbolicTensor:
        self.parameters.append(self._placeholder(name, dtype.base_dtype, dims))
        return self.parameters[-1]

    def add_variable_parameter(self, name: str, handle: Tensor) -> None:
        """Whatever uses this variable inside will use the one that each call passes in its place."""
        if handle.key not in self._capture_of:
            self.parameters.append(self._inlet_for(handle, name))

    def admit(self, tensor: Tensor) -> SymbolicTensor:
        """A tensor from outside is captured: it becomes an input, and a placeholder stands for it."""
        if isinstance(tensor, SymbolicTensor) and tensor.graph is self:
            return tensor
        if tensor.key not in self._capture_of:
            tensor = self._reach(tensor)
        if tensor.key not in self._capture_of:
            self.captures.append(self._inlet_for(tensor, "captured"))
        return self._capture_of[tensor.key]

    def _inlet_for(self, tensor: Tensor, name: str) -> SymbolicTensor:
        inner = self._capture_of[tensor.key] = self._placeholder(name, tensor.dtype, tensor.dims)
        inner.captured, inner.key, inner.variable = tensor, tensor.key, tensor.variable
        return inner

    @property
    def inputs(self) -> list[SymbolicTensor]:
        return [*self.parameters, *self.captures]

    @property
    def outputs(self) -> list[SymbolicTensor]:
        return list(self.results)

    def _reach(self, tensor: Tensor) -> Tensor:
        """What a capture stands for. A function holds the original, so that any graph can call it."""
        admitted = tensor if self.outer is None else self.outer.admit(tensor)
        if self.outer is None and isinstance(tensor, SymbolicTensor):
            raise foreign(tensor)
        while self.is_function and isinstance(admitted, SymbolicTensor) and admitted.captured is not None:
            admitted = admitted.captured
        return admitted

    def as_control_input(self, thing: Any) -> Operation:
        if isinstance(thing, Operand):
            return self.admit(thing.edge).op
        if isinstance(thing, Operation) and thing.graph is not self and self.outer is not None:
            self.waits_for.append(self.outer.as_control_input(thing))
            return self._stand_in()
        return super().as_control_input(thing)

    def _stand_in(self) -> Operation:
        """Something to wait for in place of an operation outside, which will have run already."""
        attrs = {"value": np.True_, "dtype": dtypes.boolean}
        return self.add(self.unique_name("ready"), CONST, (), attrs, [(dtypes.boolean, ())])

    def _placeholder(self, name: str, dtype: DType, dims: Dims) -> SymbolicTensor:
        """An inlet belongs to the whole subgraph, whichever `with` blocks are open at its first use."""
        with self.control_dependencies(None), setting(self.scopes, name=self._own_scope):
            attrs = {"dtype": dtype, "shape": dims}
            return self.add(self.unique_name(name), PLACEHOLDER, (), attrs, [(dtype, dims)]).outputs[0]

    @property
    def effect(self) -> Literal["none", "reads", "writes"]:
        """The strongest effect of any operation that runs inside."""
        effects = {op.effect for op in self.program.plan.operations}
        return "writes" if "writes" in effects else "reads" if "reads" in effects else "none"

    # Running. A subgraph is finished once any of these has been asked for.

    @cached_property
    def program(self) -> Program:
        """From the parameters and captures to the results."""
        return self._program_for(self.results)

    @cached_property
    def kept(self) -> list[SymbolicTensor]:
        """The tensors whose values a run saves for the backward pass, starting with the results."""
        made = [
            out for op in self.program.plan.operations if op.definition is not CONST for out in op.outputs
        ]
        return [*self.results, *self.parameters, *self.captures, *made]

    @cached_property
    def saving_program(self) -> Program:
        """From the parameters and captures to all that is kept."""
        return self._program_for(self.kept)

    def run(self, state: State, fed: Sequence[Value], save: bool) -> list[Value]:
        """The results' values, and then the values of all that is kept, or None unless saving."""
        if not save:
            return [*self.program(state, fed), None]
        values = self.saving_program(state, fed)
        return [*values[: len(self.results)], values]

    def _program_for(self, fetches: Sequence[SymbolicTensor]) -> Program:
        """In a function every write runs, fetched or not. In a session's graph, only what is needed does."""
        writes = [op for op in self.operations if op.effect == "writes"] if self.building_function else []
        return Program(plan(fetches, [*self.targets, *writes], self.inputs))


def lineage(tensors: Sequence[SymbolicTensor]) -> list[Operation]:
    """The operations that these tensors of one graph depend on, in order, even outside a branch or a body."""
    operations = ancestors(tensor.op for tensor in tensors)
    captured = [out.captured for op in operations for out in op.outputs]
    outside = [tensor for tensor in captured if isinstance(tensor, SymbolicTensor)]
    is_block = bool(outside) and isinstance(graph := tensors[0].graph, Subgraph) and not graph.is_function
    return lineage(outside) + operations if is_block else operations
