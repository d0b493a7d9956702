"""Which tensors run along an open loop as rails, and what each folded turn takes from them."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from flowlab.scene.diagram import (
    Diagram,
    DiagramNode,
    Edge,
    Gradient,
    Group,
    Output,
    enclosing,
    outputs_by_id,
)

ABOVE, BELOW = -1, 1
MOST_RAILS = 4  # On one side of a loop.
MOST_GATHERED = 4  # Turns whose wires to one node after the loop are all drawn.


class Tap(NamedTuple):
    loop: str
    side: int
    share: Gradient | None  # The turn's whole share of the tensor's gradient, if one edge carries it.
    part: Output | None  # Such as `xs[2]`, if that is all that the turn reads.


def find_taps(
    diagram: Diagram, nodes: Mapping[str, DiagramNode], shown_by: Mapping[str, str]
) -> dict[tuple[str, str], Tap]:
    """By tensor and turn. `nodes` are the visible ones."""
    groups = diagram.groups_by_id
    loops = {
        name: loop for name, node in nodes.items() if node.folds and (loop := _loop_of(node.folds, groups))
    }
    if not loops:
        return {}
    makers = {output.id: (node, output) for node in diagram.nodes for output in node.outputs}
    labelled = outputs_by_id(nodes.values())
    uses: dict[tuple[str, str], dict[str, list[Edge]]] = defaultdict(lambda: defaultdict(list))
    for edge in diagram.edges:
        turn = shown_by[edge.target]
        if turn in loops and edge.source in labelled and loops.get(shown_by[edge.source]) != loops[turn]:
            uses[edge.source, loops[turn]][turn].append(edge)
    sides = {
        (tensor, loop): BELOW if makers[tensor][0].kind == "variable" else ABOVE
        for (tensor, loop), turns in uses.items()
        if len(turns) > 1
    }
    counts = Counter((loop, side) for (_, loop), side in sides.items())
    inside = {node.id: node for node in diagram.nodes}

    def tap(tensor: str, loop: str, edges: list[Edge]) -> Tap:
        shares = [edge.gradient for edge in edges if edge.gradient]
        parts = [each for each in inside[edges[0].target].outputs if each.value and not edges[1:]]
        part = next((each for each in parts if each.name.startswith(f"{makers[tensor][1].name}[")), None)
        return Tap(loop, sides[tensor, loop], shares[0] if len(shares) == 1 else None, part)

    return {
        (tensor, turn): tap(tensor, loop, edges)
        for (tensor, loop), side in sides.items()
        if counts[loop, side] <= MOST_RAILS
        for turn, edges in uses[tensor, loop].items()
    }


def without_turns_wires(
    edges: list[Edge], boxes: Mapping[str, Group], groups: Mapping[str, Group], shown_by: Mapping[str, str]
) -> tuple[list[Edge], dict[str, list[Edge]]]:
    """A node that gathers a tensor from each turn of a long loop keeps only the last one's wire.

    Gives the edges to draw, and for each such node all those that it gathers. `boxes` are the folded groups in sight.
    """
    loops = {name: loop for name, box in boxes.items() if (loop := _loop_of(box, groups))}
    arriving: dict[tuple[str, str], list[Edge]] = defaultdict(list)
    for edge in edges:
        loop, target = loops.get(shown_by[edge.source]), shown_by[edge.target]
        if loop and target == edge.target and not edge.control:
            arriving[target, loop].append(edge)
    turns = Counter(_loop_of(group, groups) for group in groups.values() if group.kind == "turn")
    gathered = {
        target: found
        for (target, loop), found in arriving.items()
        if len({edge.source for edge in found}) == len(found) == turns[loop] > MOST_GATHERED
    }
    hidden = {id(edge) for found in gathered.values() for edge in found[:-1]}
    return [edge for edge in edges if id(edge) not in hidden], gathered


def _loop_of(box: Group, groups: Mapping[str, Group]) -> str | None:
    """The loop of a box that is one of its turns, or a stretch of them."""
    if box.kind not in ("turn", "chain"):
        return None
    around = [each for each in enclosing(box.parent, groups) if each.kind != "chain"]
    return around[-1].id if around and around[-1].kind == "loop" else None
