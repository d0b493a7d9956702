"""Breaking a long graph into rows, as a paragraph breaks into lines.

Each row is a graph of its own. A tensor that a later row uses ends at a signpost on the right, which says
"to", and starts again at one on the left, which says "from". So no wire runs leftwards.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from flowlab.explain.walks import collected, grouped
from flowlab.messages import say
from flowlab.scene.diagram import DiagramNode, Edge
from flowlab.scene.numbers import shorten
from flowlab.view.layout.folding import Folded, rest_of
from flowlab.view.layout.measuring import MeasuredGraph, measured
from flowlab.view.signs import glyphs

LONGEST_NAME = 12
SIGNPOST_ROOM = 76.0
MOST_CUT = 8  # Tensors that pass one break. More signposts than this would be harder to follow than wires.
# What each costs, in choosing where to break.
ROW, CUT_TENSOR, CUT_GROUP, EMPTINESS, OVERFLOW = 10.0, 2.0, 5.0, 4.0, 100.0


RankedRow = tuple[MeasuredGraph, dict[str, int]]


def breaks(folded: Folded, ranks: Mapping[str, int], widths: Sequence[float], width: float) -> list[int]:
    """The rank at which each row after the first starts. `widths` are those of the ranks."""
    homes, count = _homes(folded, ranks), len(widths)
    passing: list[set[str]] = [set() for _ in range(count + 1)]
    for edge in folded.edges:
        first, last = homes[folded.shown_by[edge.source]], homes[edge.target]
        if last < first:
            return []
        for rank in range(first + 1, last + 1):
            passing[rank].add(edge.source)
    spans = folded.spans(homes).values()
    occupied = set(homes.values())
    # A rank of weights has no row of its own: it goes with the rank that reads them.
    places = [rank for rank in range(1, count) if rank - 1 in occupied and len(passing[rank]) <= MOST_CUT]
    early = {homes[name] for name, rank in ranks.items() if rank < homes[name]}
    reach = [0.0, *accumulate(widths)]

    def cost(start: int, end: int) -> float:
        taken = reach[end] - reach[start] + SIGNPOST_ROOM * (bool(passing[start]) + bool(passing[end]))
        spare = 1 - taken / width - (SIGNPOST_ROOM / width if start in early else 0)
        cut = CUT_TENSOR * len(passing[end]) + CUT_GROUP * sum(each.start < end < each.stop for each in spans)
        return ROW + cut + (EMPTINESS * spare**2 if spare >= 0 else ROW - OVERFLOW * spare)

    best: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}
    for end in (*places, count):
        near = [start for start in best if reach[end] - reach[start] < 1.5 * width] or [max(best)]
        best[end] = min((best[start][0] + cost(start, end), [*best[start][1], start]) for start in near)
    return best[count][1][1:]


def rows_of(folded: MeasuredGraph, ranks: Mapping[str, int], starts: Sequence[int]) -> list[RankedRow]:
    row_of = {name: sum(start <= home for start in starts) for name, home in _homes(folded, ranks).items()}
    return [_row(folded, ranks, row_of, row) for row in range(len(starts) + 1)]


def _homes(folded: Folded, ranks: Mapping[str, int]) -> dict[str, int]:
    """The rank that decides each node's row. A weight or an input goes with its first user."""
    users = collected((folded.shown_by[edge.source], ranks[edge.target]) for edge in folded.edges)
    targets = {edge.target for edge in folded.edges}
    return {name: rank if name in targets else min(users[name], default=rank) for name, rank in ranks.items()}


def _row(folded: MeasuredGraph, ranks: Mapping[str, int], row_of: Mapping[str, int], row: int) -> RankedRow:
    own = {name: node for name, node in folded.nodes.items() if row_of[name] == row}
    shown_by = {name: node for name, node in folded.shown_by.items() if node in own}
    edges = [edge for edge in folded.edges if edge.target in own]
    arriving = {edge.source: _from(folded, edge.source) for edge in edges if edge.source not in shown_by}
    # A mark may name a box's hidden tensor, and then any wire from that box will do.
    stand_ins = {folded.shown_by[tensor]: signpost.id for tensor, signpost in arriving.items()}
    shown_by |= {name: stand_ins[node] for name, node in folded.shown_by.items() if node in stand_ins}
    shown_by |= {tensor: signpost.id for tensor, signpost in arriving.items()}

    around = {group for name in own for group in folded.around(name)}
    onward = (edge for edge in folded.edges if folded.shown_by[edge.source] in own and edge.target not in own)
    later = grouped(onward, lambda edge: edge.source)
    leaving = [
        _to(folded, uses, around, {row_of[each.target] - row for each in uses}, is_alone=len(later) == 1)
        for uses in later.values()
    ]
    edges += [edge for _, edge in leaving]

    # What the row's first rank reads may have stood in any rank before it.
    targets = {edge.target for edge in edges}
    first = min(ranks[name] for name in own if name in targets or targets.isdisjoint(own))
    local = {name: max(ranks[name], first - 1) for name in own}
    is_framed = any(own[name].group for name, rank in local.items() if rank < first)
    last = max(local.values())
    local |= {signpost.id: first - 1 - is_framed for signpost in arriving.values()}
    local |= {signpost.id: last + 1 for signpost, _ in leaving}
    columns = sorted(set(local.values()))
    part = Folded(
        {each.id: each for each in (*arriving.values(), *own.values(), *(to for to, _ in leaving))},
        edges,
        {name: group for name, group in folded.groups.items() if name in around},
        shown_by,
        folded.contents,
        {(tensor, turn): tap for (tensor, turn), tap in folded.taps.items() if turn in own},
    )
    return measured(part, folded.style), {name: columns.index(rank) for name, rank in local.items()}


def _from(folded: Folded, tensor: str) -> DiagramNode:
    source, words = folded.source_of(tensor), say("rows.from", name=_tensor_name(folded, tensor))
    is_fed = any(each.fed for each in source.outputs if each.id == tensor)
    return DiagramNode(f"{tensor} from", "from", words, status="fed" if is_fed else source.status)


def _to(
    folded: Folded, uses: list[Edge], around: set[str], distances: set[int], *, is_alone: bool
) -> tuple[DiagramNode, Edge]:
    """The signpost and its wire, which changes colour when the first of the uses does."""
    targets = [folded.nodes[edge.target] for edge in uses]
    live = [node for node in targets if node.status not in glyphs.PRUNED] or targets
    first, *others = dict.fromkeys(_destinations(folded, uses, around))
    name = shorten(first, LONGEST_NAME) + (f" +{len(others)}" if others else "")
    if is_alone:
        words = say("rows.to_next" if distances == {1} else "rows.to_later", name=name)
    else:  # Each says what it carries, so that it can be matched with its "from".
        words = say("rows.tensor_to", tensor=_tensor_name(folded, uses[0].source), name=name)
    backward = all(node.backward for node in live)
    step = min((node.step for node in live if node.step is not None), default=None)
    signpost = DiagramNode(
        f"{uses[0].source} to", "to", words, status=live[0].status, backward=backward, step=step
    )
    shares = (edge.gradient for edge in uses if edge.gradient)
    gradient = min(shares, key=lambda each: each.step, default=None)
    return signpost, replace(uses[0], target=signpost.id, label="", gradient=gradient)


def _destinations(folded: Folded, uses: list[Edge], around: set[str]) -> Iterator[str]:
    """For each use, the outermost open box that is not `around` this row too, or else the node."""
    for target in (folded.nodes[edge.target] for edge in uses):
        entered = [group for group in folded.enclosing(target.group) if group not in around]
        yield folded.groups[entered[0]].label if entered else _name(target)


def _tensor_name(folded: Folded, tensor: str) -> str:
    source = folded.source_of(tensor)
    output = next((each for each in source.outputs if each.id == tensor), None)
    is_own_name = output and (output.named or source.kind != "box" or source.outputs[1:])
    name = (output.name if output and is_own_name and tensor != rest_of(source.id) else "") or _name(source)
    # The weights of one layer differ only in the end of their names.
    is_path = source.kind == "variable" and len(name) > LONGEST_NAME
    return f"…{name[1 - LONGEST_NAME :]}" if is_path else shorten(name, LONGEST_NAME)


def _name(node: DiagramNode) -> str:
    """A node with several outputs is not called after one of them."""
    made = [output.name for output in node.outputs if node.kind != "box" and not node.outputs[1:]]
    return next(filter(None, [*made, node.name, node.symbol]), node.caption)
