"""What is left when a compiled run stops halfway. It runs as written, since a rewrite may rest on a false shape."""

from collections.abc import Mapping

from flowlab.engine.compile.listing import Instruction, Listing
from flowlab.engine.nodes import Operation
from flowlab.engine.planner import Plan
from flowlab.engine.tensors import EagerTensor, SymbolicTensor
from flowlab.engine.values import Value


def rest_of(plan: Listing, done: int, held: Mapping[SymbolicTensor, Value]) -> tuple[Plan, list[Value]]:
    """A plan for all but the first `done` of `plan.fallback`, and what to feed it of the values that the run held."""
    fed = {feed: held[feed] for feed in plan.feeds}
    ready, operations = set(fed), []
    for place, op in enumerate(plan.fallback):
        if place >= done and ready.issuperset(op.inputs) and not plan.is_feed(op):
            is_as_built = op.definition is op.node.definition and op.inputs == op.node.inputs
            operations.append(op.node if is_as_built else _Rewired(op))
            ready.update(op.outputs)
            continue
        for tensor in op.outputs:  # It has run, or a pass removed it and the run has let go of its input.
            if isinstance(known := plan.known[tensor], EagerTensor):
                fed[tensor] = known.value
            elif (stand_in := plan.standing_for(tensor)) in held:
                fed[tensor] = held[stand_in]
        ready.update(tensor for tensor in op.outputs if tensor in fed)
    fetches = tuple(_first_made(plan, fetch, ready) for fetch in plan.plan.fetches)
    return Plan(fetches, (), tuple(fed), tuple(operations)), list(fed.values())


class _Rewired(Operation):
    """A node as a learner's own pass left it. It equals that node, and so shares its state, such as a random stream."""

    def __init__(self, op: Instruction) -> None:
        vars(self).update(vars(op.node), definition=op.definition, inputs=op.inputs, attrs=op.attrs)
        self._node = op.node

    def __eq__(self, other: object) -> bool:
        return self._node == other

    def __hash__(self) -> int:
        return hash(self._node)


def _first_made(plan: Listing, tensor: SymbolicTensor, ready: set[SymbolicTensor]) -> SymbolicTensor:
    """A fetch, or what a learner's own pass put in its place."""
    while tensor not in ready:
        tensor = plan.stand_ins[tensor]
    return tensor
