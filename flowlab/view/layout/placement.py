"""One row with a place for everything: the ranks of a layout, spread out to fill the cell."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from flowlab.view.layout.best_layout import BUDGET, tidiest
from flowlab.view.layout.folding import Folded
from flowlab.view.layout.heights import Layout
from flowlab.view.layout.measuring import MeasuredGraph
from flowlab.view.layout.node_sizes import NodeFootprint, measure
from flowlab.view.layout.rails import holding
from flowlab.view.layout.straightening import straightened
from flowlab.view.signs import glyphs, tags
from flowlab.view.signs.box_faces import least_title_width
from flowlab.view.svg.pen import Point, Rect, prose_width

CELL_WIDTH = 860.0
MARGIN = 8.0
GROUP_PADDING = 7.0
NARROWEST_GAP, WIDEST_GAP = 22.0, 120.0
TIGHT_FROM = 1.08  # A graph that is wider than this many cells is set tightly.
TURN_GAP = 10.0  # Between the turns of a loop, every wire is level.
USUAL_GAP = 28.0
SHARE_MARGIN = 42.0
LONGEST_LEAD = 26.0


class RankExtent(NamedTuple):
    left: float
    middle: float  # Of its glyphs.
    right: float


@dataclass(frozen=True, eq=False)
class PlacedRow:
    folded: MeasuredGraph
    footprints: dict[str, NodeFootprint]  # As they are drawn, with their labels moved out.
    layout: Layout
    columns: list[RankExtent]
    width: float

    @cached_property
    def groups(self) -> dict[str, Rect]:
        """The frame of each open group."""
        frames, layout = {}, self.layout
        before, after = (_depths(self.folded, layout.spans, end) for end in (0, -1))
        for name in self.folded.groups:
            span, (top, bottom) = layout.spans[name], layout.groups[name]
            left = self.columns[span[0]].left - before[name] * GROUP_PADDING
            frames[name] = Rect(left, top, self.columns[span[-1]].right + after[name] * GROUP_PADDING, bottom)
        return frames

    def column(self, node: str) -> RankExtent:
        return self.columns[self.layout.ranks[node]]

    def centre(self, node: str) -> Point:
        return self.column(node).middle, self.layout.heights[node]

    def bounds(self, node: str) -> Rect:
        return self.footprints[node].bounds.shifted(*self.centre(node))

    def glyph(self, node: str) -> Rect:
        return Rect.around(*self.centre(node), *glyphs.size(self.footprints[node].node))

    def gap(self, rank: int) -> tuple[float, float]:
        """Where the room for curves before a rank begins and ends."""
        return self.columns[rank - 1].right + 5, self.columns[rank].left


def place_row(
    folded: MeasuredGraph, rankings: Iterable[dict[str, int]], width: float, *, rows: int = 1
) -> PlacedRow:
    """`rows` says how many rows share the effort."""

    def overflow(layout: Layout) -> float:
        return max(_columns(folded, layout, width)[1] - width * TIGHT_FROM, 0)

    layout = straightened(tidiest(folded, rankings, overflow, BUDGET // rows**2), folded)
    return _with_leads(PlacedRow(folded, folded.footprints, layout, *_columns(folded, layout, width)))


def in_place_of(previous: PlacedRow, folded: MeasuredGraph) -> PlacedRow | None:
    """With every node where it stood before, if there is room."""
    row = replace(previous, folded=folded, footprints=folded.footprints)
    return _with_leads(row) if folded.structure == previous.folded.structure and _has_room(row) else None


def _has_room(row: PlacedRow) -> bool:
    taken = [row.bounds(name).grown(-2) for name in row.footprints]
    page = Rect(0, -MARGIN, row.width, row.layout.height + MARGIN)
    exits = ((each.exit(0), row.column(name)) for name, each in row.footprints.items())
    return (
        Rect.covering([page, *taken]) == page
        and all(column.middle + x <= column.right + 16 for x, column in exits)
        and not any(rect.meets(other) for index, rect in enumerate(taken) for other in taken[:index])
    )


def _with_leads(row: PlacedRow) -> PlacedRow:
    """Labels move out from their glyphs into the room that their rank has to spare."""
    footprints = {}
    for name, each in row.footprints.items():
        column = row.column(name)
        lead = min(max((column.right - column.middle - each.labelled_to) * 0.6, 0), LONGEST_LEAD)
        footprints[name] = holding(measure(each.node, row.folded.style, lead), each.spurs) if lead else each
    return replace(row, footprints=footprints)


def loosened(
    placement: PlacedRow, strips: Mapping[float, float], gaps: Mapping[int, float], tails: Mapping[int, float]
) -> PlacedRow:
    """The same arrangement with more room: strips at some heights, and before or at the end of some ranks."""
    layout = placement.layout

    def lowered(y: float) -> float:
        return y + sum(room for height, room in strips.items() if height < y)

    layout = Layout(
        layout.ranks,
        layout.spans,
        {name: lowered(y) for name, y in layout.heights.items()},
        {wire: {rank: lowered(y) for rank, y in way.items()} for wire, way in layout.lanes.items()},
        {name: (lowered(top), lowered(bottom)) for name, (top, bottom) in layout.groups.items()},
        lowered(layout.height),
    )
    columns, shift = [], 0.0
    for rank, (left, middle, right) in enumerate(placement.columns):
        shift += gaps.get(rank, 0)
        columns.append(RankExtent(left + shift, middle + shift, right + shift + tails.get(rank, 0)))
        shift += tails.get(rank, 0)
    return replace(placement, layout=layout, columns=columns, width=placement.width + shift)


def least_widths(folded: MeasuredGraph, ranks: dict[str, int]) -> list[float]:
    """Roughly, the least width of each rank with the gap before it."""
    (lefts, rights), tight = _extents(folded, ranks, folded.spans(ranks)), folded.style.tight
    gaps = [USUAL_GAP if tight else USUAL_GAP + 6] * len(lefts)
    for index, share in folded.shares.items() if tight else ():
        rank = ranks[folded.edges[index].target]
        gaps[rank] = max(gaps[rank], tags.size(share)[0] + SHARE_MARGIN)
    return [*map(sum, zip(lefts, rights, gaps, strict=True))]


def _depths(folded: Folded, spans: dict[str, range], end: int) -> dict[str, int]:
    """For each group, how many frames deep its nodes are at its left (0) or right (-1) end."""
    depths = dict.fromkeys(folded.groups, 1)
    for name, group in reversed(folded.groups.items()):
        if group.parent is not None and spans[group.parent][end] == spans[name][end]:
            depths[group.parent] = max(depths[group.parent], depths[name] + 1)
    return depths


def _extents(
    folded: MeasuredGraph, ranks: dict[str, int], spans: dict[str, range]
) -> tuple[list[float], list[float]]:
    """How far each rank reaches to the left and to the right of its glyphs."""
    count = max(ranks.values(), default=-1) + 1
    lefts, rights = [0.0] * count, [0.0] * count
    for name, rank in ranks.items():
        bounds = folded.footprints[name].bounds
        lefts[rank], rights[rank] = max(lefts[rank], -bounds.left), max(rights[rank], bounds.right)
    for name, span in spans.items():
        title = least_title_width(folded.groups[name])
        rights[span[-1]] += max(0, title - sum(lefts[rank] + rights[rank] for rank in span))
    return lefts, rights


def _columns(folded: MeasuredGraph, layout: Layout, width: float) -> tuple[list[RankExtent], float]:
    """Also returns the width that they take."""
    ranks, spans = layout.ranks, layout.spans
    lefts, rights = _extents(folded, ranks, spans)
    count = len(lefts)
    # Gap r lies before rank r, so the first and the last are the margins.
    frames = [[0.0, 0.0] for _ in range(count + 1)]
    for end in (0, -1):
        for name, depth in _depths(folded, spans, end).items():
            gap = frames[spans[name][end] - end]
            gap[end] = max(gap[end], depth * GROUP_PADDING)
    gaps = [sum(each) + NARROWEST_GAP - (8 if any(each) else 0) for each in frames]
    gaps[0], gaps[-1] = sum(frames[0]) + MARGIN, sum(frames[-1]) + MARGIN
    for rank, needed in _room_for_wires(folded, layout).items():
        gaps[rank] = max(gaps[rank], needed)

    turns = {ranks[name] for name, each in folded.footprints.items() if each.spurs}
    turns -= {ranks[name] for name, each in folded.footprints.items() if not each.spurs or each.labels[1:]}
    for rank in (rank for rank in turns if rank - 1 in turns and gaps[rank] <= NARROWEST_GAP):
        gaps[rank] = TURN_GAP

    spare = max(width - sum(lefts) - sum(rights) - sum(gaps), 0)
    # Wires get the first of the spare room, and labels a third of the rest.
    share = min(spare / max(count, 1), WIDEST_GAP)
    lead = max(share - 12, 0) / 3
    widening = min((spare - lead * count) / max(count - 1, 1), WIDEST_GAP - NARROWEST_GAP)
    columns, x = [], 0.0
    for rank in range(count):
        x += gaps[rank] + (widening if rank else 0)
        columns.append(RankExtent(x, x + lefts[rank], x + lefts[rank] + rights[rank] + lead))
        x = columns[-1].right
    return columns, x + gaps[-1]


def _room_for_wires(folded: MeasuredGraph, layout: Layout) -> dict[int, float]:
    """The width that each gap needs for its steepest curve, its labels and its tags."""
    needs: dict[int, list[float]] = defaultdict(list)
    for index, (edge, wire) in enumerate(zip(folded.edges, folded.wires, strict=True)):
        first, last = layout.ranks[wire.source], layout.ranks[wire.target]
        if last < first:
            for gap in (first + 1, last):
                needs[gap].append(30)
            continue
        leaving = folded.ends(wire)[0] if folded.footprints[wire.source].spurs else 0
        for gap, (start, end) in layout.crossings(wire, leaving, wire.entry).items():
            needs[gap].append(min(14 + abs(end - start) / 7, 44))
        if index in folded.shares:
            needs[last].append(tags.size(folded.shares[index])[0] + SHARE_MARGIN)
        if edge.label[2:]:
            needs[last].append(prose_width(edge.label) + 8)
    return {gap: max(widths) for gap, widths in needs.items()}
