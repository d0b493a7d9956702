"""Nodes: one application of an op, either in a graph or computed at once."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from flowlab.engine import hooks
from flowlab.engine.context import Context, context
from flowlab.engine.definition import OpDef, Spec
from flowlab.engine.origins.calls import Call, current_call, public
from flowlab.engine.tensors import SymbolicTensor, Tensor, session_for
from flowlab.engine.traits import Trait
from flowlab.messages import fail

if TYPE_CHECKING:
    from flowlab.engine.graph import Graph
    from flowlab.engine.run.session import Session


class GradientTag(NamedTuple):
    """What a node made by the backward pass is for."""

    role: str  # "seed" starts the pass, "share" goes back through a node, "sum" adds shares at a fan-out.
    subject: "Node | Tensor"  # The forward node for a share; otherwise the tensor whose gradient it is.
    input_index: int | None = None  # None where one rule serves all of the node's inputs.


class Node:
    """An op applied to some tensors. An eager one lasts only if a tape keeps it."""

    outputs: Sequence[Tensor]

    def __init__(
        self, definition: OpDef, inputs: Sequence[Tensor], attrs: dict[str, Any], here: Context = context
    ) -> None:
        self.definition = definition
        self.inputs = inputs
        self.attrs = attrs
        self.call: Call = here.call or current_call()
        self.gradient_of = here.gradient_of
        self.enclosure = here.enclosure

    @property
    def type(self) -> str:
        return self.definition.type

    def has(self, *traits: Trait) -> bool:
        """Whether its op has any of these traits."""
        return not self.definition.traits.isdisjoint(traits)

    def learner_name(self) -> str:
        return hooks.name_of(self)


class Operation(Node):
    """A node of a graph."""

    inputs: tuple[SymbolicTensor, ...]
    outputs: list[SymbolicTensor]

    def __init__(
        self,
        graph: "Graph",
        name: str,
        definition: OpDef,
        inputs: Sequence[SymbolicTensor],
        attrs: dict[str, Any],
        specs: Sequence[Spec],
        control_inputs: list["Operation"],
        device: str,
    ) -> None:
        super().__init__(definition, tuple(inputs), attrs, context.here)
        self.graph = graph
        self.name = name
        self.control_inputs = control_inputs
        self.device = device
        self.dialect = self.call.dialect
        self.position = len(graph.operations)  # Inputs are made first, so this order is a topological one.
        self.outputs = [SymbolicTensor(self, index, *spec) for index, spec in enumerate(specs)]
        self.effect = definition.effect  # An op that holds subgraphs takes on theirs.

    def prerequisites(self) -> list["Operation"]:
        """The operations that must run before this one."""
        return [tensor.op for tensor in self.inputs] + self.control_inputs

    def values(self) -> tuple[SymbolicTensor, ...]:
        return tuple(self.outputs)

    def get_attr(self, name: str) -> Any:
        if name in self.attrs:
            return self.attrs[name]
        if name in ("T", "dtype") and (self.inputs or self.outputs):
            return (self.inputs or self.outputs)[0].dtype.base_dtype
        raise fail(ValueError, "graph.no_attribute", op=self.name, attribute=name)

    @property
    def node_def(self) -> Any:
        return self.graph.as_graph_def().node[self.position]

    @public
    def run(self, feed_dict: Any = None, session: "Session | None" = None) -> None:
        """Run this operation in the given session, or in the default one."""
        session_for(self, session).run(self, feed_dict)

    def __str__(self) -> str:
        return str(self.node_def)

    def __repr__(self) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"
