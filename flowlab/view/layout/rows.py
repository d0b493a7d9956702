"""Placing a whole diagram: in one row if it fits the cell, then set tightly, and then in several rows."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain

from flowlab.scene.diagram import Diagram, Mark, Section
from flowlab.view.layout.callout_layout import arrange
from flowlab.view.layout.callouts import marks_in
from flowlab.view.layout.folding import Folded, fold
from flowlab.view.layout.measuring import MeasuredGraph, measured
from flowlab.view.layout.narrowing import LONGEST_LYING, narrowed
from flowlab.view.layout.node_sizes import Style
from flowlab.view.layout.placement import (
    CELL_WIDTH,
    TIGHT_FROM,
    PlacedRow,
    in_place_of,
    least_widths,
    place_row,
)
from flowlab.view.layout.ranking import rankings
from flowlab.view.layout.taps import ABOVE
from flowlab.view.layout.terse import terse
from flowlab.view.layout.wrapping import breaks, rows_of
from flowlab.view.signs import tags

MOST_CAPTIONS = 14  # In a larger graph, the glyphs speak for themselves.
MOST_SHARES = 4
ROUGHNESS = 1.25  # Of `least_widths`. A graph that may just fit gets its chance.
SECTION_GAP = 20.0
WRAPS_FROM = 1.14  # Cells. A wider row would not fit a usual window, even with its names at their smallest.
ROW_FILLS = (1.12, 1.06, 1.0, 0.9, 0.8)  # Of the cell. A row's true width is known only once it is laid out.


KnownRows = dict[Hashable, PlacedRow]


@dataclass(frozen=True)
class PlacedGraph:
    folded: Folded  # The whole graph. That of each row has its part of this, and signposts.
    rows: Sequence[PlacedRow]
    ranks: dict[str, int]  # Before it was broken into rows.
    starts: Sequence[int] = ()  # The rank at which each row after the first starts.
    headings: Mapping[int, Section] = field(default_factory=dict)  # By the row that each is above.
    is_abreast: bool = False  # The rows are sections, which stand side by side.

    @property
    def width(self) -> float:
        widths = [row.width for row in self.rows]
        return sum(widths) if self.is_abreast else max(widths)

    @property
    def height(self) -> float:
        return sum(row.layout.height for row in self.rows)

    def reading_order(self) -> list[str]:
        """The nodes, row by row and from left to right."""
        names = (name for row in self.rows for name in sorted(row.footprints, key=row.centre))
        return [name for name in names if name in self.folded.nodes]


def place(
    diagram: Diagram,
    folded_groups: Collection[str],
    *,
    width: float = CELL_WIDTH,
    editable: bool = False,
    brief: bool = False,
    previous: PlacedGraph | None = None,
    known: KnownRows | None = None,
) -> PlacedGraph:
    """If the diagram fits where the `previous` one stood, as after an edited feed, no node moves.

    A row that is `known` from another folding of this diagram is used again. New ones are added there.
    A `brief` graph gives up its dtypes and inner shapes rather than wrap, and keeps its `_bodies` whole.
    """
    if diagram.sections:
        return _by_section(diagram, folded_groups, width)
    plain = fold(diagram, folded_groups)
    folded = measured(plain, _style(plain, editable))
    ranks = next(options := rankings(folded))
    if sum(least_widths(folded, ranks)) > width * TIGHT_FROM:
        folded = measured(narrowed(plain), replace(folded.style, captioned=False, tight=True))
        ranks = next(options := rankings(folded))
    if brief and sum(least_widths(folded, ranks)) > width * WRAPS_FROM:
        folded = measured(terse(narrowed(plain)), folded.style)
        ranks = next(options := rankings(folded))
    if previous and not previous.headings and (kept := _in_place_of(previous, folded)):
        return kept

    @cache
    def single() -> PlacedGraph:
        return PlacedGraph(folded, [place_row(folded, chain([ranks], options), width)], ranks)

    room = WRAPS_FROM * width
    fits = sum(least_widths(folded, ranks)) < ROUGHNESS * room and single().width <= room
    whole = _bodies(diagram) if brief else ()
    placed = (
        single()
        if fits
        else _wrapped(folded, ranks, width, whole, {} if known is None else known) or single()
    )
    return replace(placed, folded=plain) if brief else placed  # Pointing at a tensor tells all.


def _bodies(diagram: Diagram) -> set[str]:
    """The branches, and the loops that are not unrolled."""
    unrolled = {group.parent for group in diagram.groups if group.kind in ("turn", "chain")}
    return {group.id for group in diagram.groups if group.kind in ("loop", "branch")} - unrolled


def _by_section(diagram: Diagram, folded_groups: Collection[str], width: float) -> PlacedGraph:
    """Side by side if they fit so, in fewer words if need be, and otherwise one under another."""
    whole, parts = fold(diagram, folded_groups), []
    for section in diagram.sections:
        nodes = tuple(node for node in diagram.nodes if node.id in section.nodes)
        edges = tuple(edge for edge in diagram.edges if edge.target in section.nodes)
        parts.append(Diagram(nodes, edges, diagram.groups))
    folded = [fold(part, folded_groups) for part in parts]
    if rows := _abreast(folded, diagram.marks, width) or _abreast(map(terse, folded), diagram.marks, width):
        return PlacedGraph(whole, rows, {}, headings=dict(enumerate(diagram.sections)), is_abreast=True)
    headings = {}
    for section, part in zip(diagram.sections, parts, strict=True):
        headings[len(rows)] = section
        rows += place(part, folded_groups, width=width, brief=True).rows
    return PlacedGraph(whole, rows, {}, headings=headings)


def _abreast(parts: Iterable[Folded], marks: Sequence[Mark], width: float) -> list[PlacedRow]:
    """A row for each, in its share of the width. There are none if they do not fit."""
    graphs = [measured(part, replace(_style(part, False), captioned=False, tight=True)) for part in parts]
    options = [[*rankings(graph)] for graph in graphs]
    needs = [sum(least_widths(graph, ranks[0])) for graph, ranks in zip(graphs, options, strict=True)]
    if sum(needs) > ROUGHNESS * WRAPS_FROM * width:
        return []
    rows = [*map(place_row, graphs, options, (width * need / sum(needs) for need in needs))]
    flagged = [arrange(row, marks_in(row.folded, marks)).rooms()[1] for row in rows]  # Flags take room too.
    return rows if sum(each.width + SECTION_GAP for each in flagged) <= WRAPS_FROM * width else []


def _wrapped(
    folded: MeasuredGraph, ranks: dict[str, int], width: float, whole: Collection[str], known: KnownRows
) -> PlacedGraph | None:
    """By the fullest choice of breaks whose rows all fit, or else by the narrowest."""
    widths, tried = least_widths(folded, ranks), []
    choices = dict.fromkeys(tuple(breaks(folded, ranks, widths, fill * width, whole)) for fill in ROW_FILLS)
    for starts in filter(None, choices):
        parts, rows = rows_of(folded, ranks, starts), []
        for part, own in parts:
            key = part.likeness, tuple(own.values()), width
            if key not in known:
                known[key] = place_row(part, [own], width, rows=len(parts))
            rows.append(known[key])
        tried.append(PlacedGraph(folded, rows, ranks, starts))
        if tried[-1].width <= width + 1:
            break
    return min(tried, key=lambda each: each.width, default=None)


def _in_place_of(previous: PlacedGraph, folded: MeasuredGraph) -> PlacedGraph | None:
    if folded.structure != measured(previous.folded, folded.style).structure:
        return None
    starts = previous.starts
    parts = [part for part, _ in rows_of(folded, previous.ranks, starts)] if starts else [folded]
    rows = [*filter(None, map(in_place_of, previous.rows, parts))]
    return replace(previous, folded=folded, rows=rows) if len(rows) == len(parts) else None


def _style(folded: Folded, editable: bool) -> Style:
    nodes = folded.nodes.values()
    has_gradients = any(node.backward or any(each.gradients for each in node.outputs) for node in nodes)
    uses = Counter(edge.source for edge in folded.edges if edge.gradient)
    return Style(
        captioned=len(nodes) <= (4 if has_gradients else MOST_CAPTIONS) and not folded.groups,
        spare_line=editable and not has_gradients and not folded.groups,
        numbered=frozenset(edge.target for edge in folded.edges if edge.label),
        badged=_badged(folded),
        writers=frozenset(name for node in nodes if node.write for name in node.write.writers),
        tapped=frozenset(turn for (_, turn), tap in folded.taps.items() if tap.side == ABOVE),
        railed=frozenset(tensor for tensor, _ in folded.taps),
        summed=frozenset(tensor for tensor, count in uses.items() if 1 < count <= MOST_SHARES),
    )


def _badged(folded: Folded) -> frozenset[str]:
    """The arrays that an optimizer updates. Lines back to them all would hide the graph."""
    assigned = {(folded.shown_by[edge.source], edge.target) for edge in folded.edges}
    return frozenset(
        name
        for name, node in folded.nodes.items()
        if node.write
        and (value := node.write.value)
        and (tags.is_grid(value) or len(value.text) > LONGEST_LYING)
        and not any((name, folded.shown_by.get(writer)) in assigned for writer in node.write.writers)
    )
