"""Models that run, and cannot learn what they should."""

from collections.abc import Callable, Sequence

import numpy as np

from flowlab.engine.graph import Graph
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.planner import Plan
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Value
from flowlab.explain.naming.names import function_word
from flowlab.messages import say
from flowlab.mistakes import operands
from flowlab.mistakes.clues import made
from flowlab.mistakes.warning import warn
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.variables.access import READ


def check_symmetry(nodes: Sequence[Node], value_of: Callable[[Tensor], Value]) -> None:
    """Two layers in a row whose weights are all 0. One alone, as in softmax regression, learns well."""
    read: dict[int, Tensor] = {}  # The handle behind each read of a variable.
    behind: dict[int, Tensor] = {}  # For each tensor, a layer of zeros that it came through.
    for node in nodes:
        if node.gradient_of is not None or not node.inputs or not node.outputs:
            continue
        if node.definition is READ:
            read[node.outputs[0].key] = node.inputs[0]
        earlier = next((behind[x.key] for x in node.inputs if x.key in behind), None)
        if node.has("weighs"):
            weights = read.get(node.inputs[1].key)
            if weights is None or not _is_all_zero(weights, value_of):
                continue
            if node.inputs[0].key in behind and earlier is not None and earlier.key != weights.key:
                text = say("warnings.zero_weights", first=earlier, second=weights)
                warn("zeros", getattr(earlier.variable, "call", None), text, made(weights))
                return
            earlier = weights
        if earlier is not None:
            behind[node.outputs[0].key] = earlier


def _is_all_zero(handle: Tensor, value_of: Callable[[Tensor], Value]) -> bool:
    value = value_of(handle)
    return value is not None and operands.is_trainable(handle) and not np.any(value)


def skipped_updates(graph: Graph, plan: Plan) -> list[Operation]:
    """The updates of moving statistics whose layers a training step runs, but which it leaves out."""
    running = set(plan.operations)
    calls = {op.call for op in running}
    updates = graph.get_collection(GraphKeys.UPDATE_OPS)
    return [op for op in updates if isinstance(op, Operation) and op.call in calls and op not in running]


def check_statistics(skipped: Sequence[Operation], plan: Plan) -> None:
    """Warn when a run relies on moving statistics that training has never updated."""
    for update in skipped:
        if update.inputs and update.inputs[0].variable is not None and update.inputs[0] in plan.used:
            warn("updates", update.call, say("warnings.never_updated", function=function_word(update.call)))
            return
