"""The turns of a recurrence that no loop shows, because its steps were written out or called one by one."""

from collections.abc import Sequence

from flowlab.engine.nodes import Node
from flowlab.explain.sizes.routes import Routes
from flowlab.explain.walks import collected

LEAST_TURNS = 3


def turns_by_shared_weight(nodes: Sequence[Node], routes: Routes) -> dict[int, list[Node]]:
    """Each begins with a product by one variable, of something that follows from the product before."""
    operands = ((routes.origin(x), node) for node in nodes if node.has("multiplies") for x in node.inputs)
    uses = collected((origin.key, node) for origin, node in operands if origin.variable is not None)
    chains = (_chained(nodes, each) for each in uses.values() if len(each) >= LEAST_TURNS)
    turns = next(filter(None, chains), None)
    if turns is None:
        return {}
    # What the last turn does not do too, such as joining the state to an input, prepares the next turn.
    alike = [a.type == b.type for a, b in zip(turns[-2], turns[-1], strict=False)]
    length = [*alike, False].index(False)
    return {at: [*(turns[at - 1][length:] if at else ()), *turn[:length]] for at, turn in enumerate(turns)}


def _chained(nodes: Sequence[Node], products: Sequence[Node]) -> list[list[Node]] | None:
    numbers = {node: at for at, node in enumerate(products)}
    turn_of, turns = dict[int, int](), [list[Node]() for _ in products]
    for node in nodes:
        latest = max((turn_of.get(each.key, -1) for each in node.inputs), default=-1)
        if node in numbers and numbers[node] != latest + 1:
            return None
        if (turn := numbers.get(node, latest)) >= 0:
            turns[turn].append(node)
            turn_of |= dict.fromkeys((each.key for each in node.outputs), turn)
    return turns
