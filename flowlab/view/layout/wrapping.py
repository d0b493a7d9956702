"""Breaking a long graph into rows, as a paragraph breaks into lines.

Each row is a graph of its own. A tensor that a later row uses ends at a signpost on the right, which says
"to", and starts again at one on the left, which says "from". So no wire runs leftwards.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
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
LONGEST_WHOLE = 1800.0
MOST_CUT = 8  # Tensors that pass one break. More signposts than this would be harder to follow than wires.
# What each costs, in choosing where to break.
ROW, CUT_TENSOR, CUT_GROUP, EMPTINESS, OVERFLOW = 10.0, 2.0, 5.0, 4.0, 100.0


RankedRow = tuple[MeasuredGraph, dict[str, int]]


def breaks(
    folded: Folded, ranks: Mapping[str, int], widths: Sequence[float], width: float, whole: Collection[str]
) -> list[int]:
    """The rank at which each row after the first starts. `widths` are those of the ranks.

    The groups to be kept `whole` are cut only if they are too long to scroll along.
    """
    homes, count = _homes(folded, ranks), len(widths)
    passing: list[set[str]] = [set() for _ in range(count + 1)]
    for edge in folded.edges:
        first, last = homes[folded.shown_by[edge.source]], homes[edge.target]
        if last < first:
            return []
        for rank in range(first + 1, last + 1):
            passing[rank].add(edge.source)
    spans = folded.spans(homes)
    occupied = set(homes.values())
    # A rank of weights has no row of its own: it goes with the rank that reads them.
    places = [rank for rank in range(1, count) if rank - 1 in occupied and len(passing[rank]) <= MOST_CUT]
    early = {homes[name] for name, rank in ranks.items() if rank < homes[name]}
    reach = [0.0, *accumulate(widths)]
    for span in (spans[group] for group in whole if group in spans):
        if reach[span.stop] - reach[span.start] < LONGEST_WHOLE:
            places = [rank for rank in places if rank not in span[1:]]

    def cost(start: int, end: int) -> float:
        taken = reach[end] - reach[start] + SIGNPOST_ROOM * (bool(passing[start]) + bool(passing[end]))
        spare = 1 - taken / width - (SIGNPOST_ROOM / width if start in early else 0)
        cut = CUT_TENSOR * len(passing[end]) + CUT_GROUP * sum(
            each.start < end < each.stop for each in spans.values()
        )
        return ROW + cut + (EMPTINESS * spare**2 if spare >= 0 else ROW - OVERFLOW * spare)

    best: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}
    for end in (*places, count):
        near = [start for start in best if reach[end] - reach[start] < 1.5 * width] or [max(best)]
        best[end] = min((best[start][0] + cost(start, end), [*best[start][1], start]) for start in near)
    return best[count][1][1:]


def rows_of(folded: MeasuredGraph, ranks: Mapping[str, int], starts: Sequence[int]) -> list[RankedRow]:
    row_of = {name: sum(start <= home for start in starts) for name, home in _homes(folded, ranks).items()}
    cut = (edge for edge in folded.edges if row_of[folded.shown_by[edge.source]] != row_of[edge.target])
    names = _names_apart(folded, sorted(cut, key=lambda edge: row_of[folded.shown_by[edge.source]]))
    return [_row(folded, ranks, row_of, row, names) for row in range(len(starts) + 1)]


def _names_apart(folded: Folded, cut: Sequence[Edge]) -> dict[str, str]:
    """What the signposts call each tensor. Those that would read alike are numbered: "mul (2)"."""
    alike = grouped(dict.fromkeys(edge.source for edge in cut), partial(_tensor_name, folded))
    return {
        tensor: f"{name} ({number})" if tensors[1:] else name
        for name, tensors in alike.items()
        for number, tensor in enumerate(tensors, 1)
    }


def _homes(folded: Folded, ranks: Mapping[str, int]) -> dict[str, int]:
    """The rank that decides each node's row. A weight or an input goes with its first user."""
    users = collected((folded.shown_by[edge.source], ranks[edge.target]) for edge in folded.edges)
    targets = {edge.target for edge in folded.edges}
    return {name: rank if name in targets else min(users[name], default=rank) for name, rank in ranks.items()}


def _row(
    folded: MeasuredGraph,
    ranks: Mapping[str, int],
    row_of: Mapping[str, int],
    row: int,
    names: Mapping[str, str],
) -> RankedRow:
    own = {name: node for name, node in folded.nodes.items() if row_of[name] == row}
    shown_by = {name: node for name, node in folded.shown_by.items() if node in own}
    edges = [edge for edge in folded.edges if edge.target in own]
    arriving = {
        edge.source: _from(folded, edge.source, names[edge.source])
        for edge in edges
        if edge.source not in shown_by
    }
    # A mark may name a box's hidden tensor, and then any wire from that box will do.
    stand_ins = {folded.shown_by[tensor]: signpost.id for tensor, signpost in arriving.items()}
    shown_by |= {name: stand_ins[node] for name, node in folded.shown_by.items() if node in stand_ins}
    shown_by |= {tensor: signpost.id for tensor, signpost in arriving.items()}

    around = {group for name in own for group in folded.around(name)}
    onward = (edge for edge in folded.edges if folded.shown_by[edge.source] in own and edge.target not in own)
    later = grouped(onward, lambda edge: edge.source)
    leaving = []
    for tensor, uses in later.items():
        is_next = {row_of[each.target] for each in uses} == {row + 1}
        ahead = (name for name, each in row_of.items() if (each == row + 1 if is_next else each > row))
        name, place = _destination(folded, uses, around, ahead), "next" if is_next else "later"
        # Unless it is the only wire, it says what it carries, so that it can be matched with its "from".
        is_plain = len(later) == 1 and names[tensor] == _tensor_name(folded, tensor)
        key = f"tensor_{place}" if not name else f"to_{place}" if is_plain else "tensor_to"
        leaving.append(_to(folded, uses, say(f"rows.{key}", tensor=names[tensor], name=name)))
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


def _from(folded: Folded, tensor: str, name: str) -> DiagramNode:
    source, words = folded.source_of(tensor), say("rows.from", name=name)
    is_fed = any(each.fed for each in source.outputs if each.id == tensor)
    return DiagramNode(f"{tensor} from", "from", words, status="fed" if is_fed else source.status)


def _to(folded: Folded, uses: list[Edge], words: str) -> tuple[DiagramNode, Edge]:
    """The signpost and its wire, which changes colour when the first of the uses does."""
    targets = [folded.nodes[edge.target] for edge in uses]
    live = [node for node in targets if node.status not in glyphs.PRUNED] or targets
    backward = all(node.backward for node in live)
    step = min((node.step for node in live if node.step is not None), default=None)
    signpost = DiagramNode(
        f"{uses[0].source} to", "to", words, status=live[0].status, backward=backward, step=step
    )
    shares = (edge.gradient for edge in uses if edge.gradient)
    gradient = min(shares, key=lambda each: each.step, default=None)
    return signpost, replace(uses[0], target=signpost.id, label="", gradient=gradient)


def _destination(folded: Folded, uses: list[Edge], around: set[str], ahead: Iterable[str]) -> str:
    """The name of the one place that the uses are at, unless another of the nodes `ahead` would read alike."""

    def place_of(node: str) -> tuple[str, str]:
        """The outermost open box that is not `around` this row too, or else the node: its id and name."""
        entered = [group for group in folded.around(node) if group not in around]
        name = folded.groups[entered[0]].label if entered else _name(folded.nodes[node])
        return entered[0] if entered else node, shorten(name, LONGEST_NAME)

    (_, name), *others = {place_of(edge.target) for edge in uses}
    return "" if others or sum(each == name for _, each in set(map(place_of, ahead))) > 1 else name


def _tensor_name(folded: Folded, tensor: str) -> str:
    source = folded.source_of(tensor)
    output = next((each for each in source.outputs if each.id == tensor), None)
    is_titled = source.kind == "box" and not (source.folds and source.folds.kind == "chain")
    is_own_name = output and (output.named or not is_titled or source.outputs[1:])
    name = (output.name if output and is_own_name and tensor != rest_of(source.id) else "") or _name(source)
    # The weights of one layer differ only in the end of their names.
    is_path = source.kind == "variable" and len(name) > LONGEST_NAME
    return f"…{name[1 - LONGEST_NAME :]}" if is_path else shorten(name, LONGEST_NAME)


def _name(node: DiagramNode) -> str:
    """A node with several outputs is not called after one of them."""
    made = [output.name for output in node.outputs if node.kind != "box" and not node.outputs[1:]]
    return next(filter(None, [*made, node.name, node.symbol]), node.caption)
