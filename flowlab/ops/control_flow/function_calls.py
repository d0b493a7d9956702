"""The node that calls a traced function."""

from collections.abc import Sequence
from typing import Any

from flowlab.engine.definition import UNREAD, OpDef
from flowlab.engine.gradient_rules import Joint
from flowlab.engine.modes import executing_eagerly
from flowlab.engine.nodes import Node
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import Tensor
from flowlab.ops.control_flow.holding import backward_of, hold, present, recalled
from flowlab.ops.control_flow.sliced_gradients import arrived, edges_of
from flowlab.ops.control_flow.slots import VARIANT


def call(function: Subgraph, arguments: Sequence[Tensor], name: str | None = None) -> Node:
    return hold(CALL, arguments, {"function": function}, name)


def _pull(upstreams: Sequence[Any], node: Node, wanted: Sequence[bool]) -> list[Tensor | None]:
    forward: Subgraph = node.attrs["function"]
    # A training loop asks for the same gradient at every step, so eager execution builds it only once.
    known = forward.gradients if executing_eagerly() else {}
    second_order = () if upstreams[-1] is None else recalled(forward)
    request = tuple(g is None for g in upstreams), tuple(wanted), tuple(second_order)
    if request not in known:
        backward, gradients = backward_of(forward, upstreams, wanted)
        backward.results = [backward.admit(edge) for each in present(gradients) for edge in edges_of(each)]
        known[request] = backward, gradients
    function, gradients = known[request]
    if not present(gradients):
        return [None] * len(wanted)
    return arrived(call(function, [node.outputs[-1], *present(upstreams)]).outputs, gradients, node.inputs)


CALL = OpDef(
    "PartitionedCall",
    {"*args": UNREAD},
    kernel=lambda state, node, *args, function, save=True: function.run(state, args, save),
    infer=lambda *args, function: [*((result.dtype, result.dims) for result in function.results), VARIANT],
    gradient=Joint("call′({g})", _pull),
    formula="call({args})",
    many_outputs=True,
    takes_state=True,
    saves=True,
)
