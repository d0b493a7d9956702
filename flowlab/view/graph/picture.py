"""A placed diagram as one SVG."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from flowlab.scene.diagram import Diagram, Mark, Section
from flowlab.view.graph import wires
from flowlab.view.graph.callouts import draw_callout, draw_spur_tags
from flowlab.view.graph.legend import draw_legend
from flowlab.view.graph.nodes import Setting, draw_node
from flowlab.view.keeping import kept
from flowlab.view.layout.callout_layout import arrange
from flowlab.view.layout.callouts import marks_in, numbered
from flowlab.view.layout.folding import Folded
from flowlab.view.layout.placement import CELL_WIDTH, MARGIN, PlacedRow
from flowlab.view.layout.rows import SECTION_GAP, PlacedGraph
from flowlab.view.layout.titles import PlacedTitle, titles
from flowlab.view.markup import Markup, classes, join, tag
from flowlab.view.step_markup import Clock, before, since
from flowlab.view.svg.files import inline, standalone
from flowlab.view.svg.pen import Rect, moved, path, prose_width, rectangle, write

ROW_GAP = 10.0
HEADING = 20.0


def live_svg(diagram: Diagram, rows: PlacedGraph, clock: Clock, marks: Sequence[Mark] = ()) -> Markup:
    """For the explorer."""
    return inline(*draw(diagram, rows, clock, marks, interactive=True), aria_hidden="true")


def still_svg(diagram: Diagram, rows: PlacedGraph, description: str, marks: Sequence[Mark] = ()) -> Markup:
    """A file's worth of SVG, which shows the overview."""
    return standalone(*draw(diagram, rows, Clock(), marks), description)


def draw(
    diagram: Diagram, rows: PlacedGraph, clock: Clock, marks: Sequence[Mark] = (), interactive: bool = False
) -> tuple[Markup, Rect]:
    """The content of an SVG, and the room that it takes. The `marks` are added to the diagram's own."""
    now, marks = _current_steps(diagram, rows.folded, clock), [*diagram.marks, *marks]
    # A flag at a row's edge must be nearer its own node than anything in the next row.
    gap = ROW_GAP * (3 if any(mark.label for mark in marks) else 1)
    drawn, taken, extents, due = [], [], list[Rect](), 0
    for index, row in enumerate(rows.rows):
        steps = tuple(tuple(sorted(now[name])) for name in row.footprints)
        content, rects, extent = _draw_row(row, clock, tuple(marks_in(row.folded, marks)), steps, interactive)
        section = rows.headings.get(index)
        if section and clock.steps and not interactive:
            due = section.step  # The explorer always shows the result, to compare with.
        if due:
            question_mark = write(*extent.middle, "?", "dim", "sign")
            content = clock.during(since(due), content) + clock.during(before(due), question_mark)
        if section:
            heading, room = _heading(section, extent.left if rows.is_abreast else MARGIN, extent.top)
            content, rects, extent = heading + content, [*rects, room], Rect.covering([extent, room])
        shift = 0, 0
        if extents and rows.is_abreast:
            shift = round(extents[-1].right + SECTION_GAP - extent.left), round(extents[0].top - extent.top)
        elif extents:
            shift = 0, round(extents[-1].bottom + gap - extent.top)
        drawn.append(moved(*shift, content, class_=classes("graph-row")) if rows.rows[1:] else content)
        taken += [rect.shifted(*shift) for rect in rects]
        extents.append(extent.shifted(*shift))
    legend, page = draw_legend(diagram, rows, _page(rows.folded, extents), taken, steps=bool(clock.steps))
    return join(drawn, _rules(rows, extents), legend), page


def _heading(section: Section, left: float, bottom: float) -> tuple[Markup, Rect]:
    y, note_left = bottom - HEADING + 6, left + prose_width(section.title, 13.5, bold=True) + 8
    title = write(left, y, section.title, "section-title", "start")
    note = write(note_left, y, section.note, "small", "start")
    return title + note, Rect(left, bottom - HEADING, note_left + prose_width(section.note), bottom)


def _rules(rows: PlacedGraph, extents: list[Rect]) -> Iterator[Markup]:
    """Between one section and the next."""
    whole = Rect.covering(extents)
    for left, top, _, _ in (extents[index] for index in rows.headings if index):
        upright = ("M", left - SECTION_GAP / 2, whole.top, "V", whole.bottom)
        yield path(*upright if rows.is_abreast else ("M", MARGIN, top - 11, "H", whole.right), style="rule")


@kept
def _draw_row(
    placement: PlacedRow, clock: Clock, marks: Sequence[Mark], now: Sequence[Sequence[int]], interactive: bool
) -> tuple[Markup, list[Rect], Rect]:
    """`now` has the steps of each node. Also returns the room that each thing takes, and that the whole row does."""
    folded = placement.folded
    placement, routing, spots = arrangement = arrange(placement, marks)
    hidden = {mark.on for mark in marks if mark.hides}

    def setting(name: str, steps: Sequence[int]) -> Setting:
        own = [mark for mark in marks if mark.to is None and folded.shown_by[mark.on] == name]
        shaded = len(folded.around(name)) % 2 == 1
        return Setting(clock, steps, own, name in folded.contents, shaded, interactive)

    nodes = [(each, placement.centre(name)) for name, each in placement.footprints.items()]
    content = join(
        [_group(placement, name) for name in folded.groups],
        wires.draw_writes(placement, routing, clock),
        wires.draw_edges(placement, routing, clock, marks),
        [_group_title(*each, interactive) for each in titles(placement, routing, interactive).items()],
        [
            moved(*centre, draw_node(each, setting(each.node.id, steps)))
            for (each, centre), steps in zip(nodes, now, strict=True)
        ],
        [draw_spur_tags(each, centre, clock, hidden) for each, centre in nodes],
        wires.draw_branches(placement, routing.edges, clock),
        map(wires.draw_operand, numbered(placement, routing, spots)),
        [draw_callout(callout, spot, clock) for callout, spot in spots.items()],
    )
    return content, *arrangement.rooms()


def _current_steps(diagram: Diagram, folded: Folded, clock: Clock) -> dict[str, set[int]]:
    """For each visible node, the steps that are about it or about something in it."""
    current = [(name, index) for index, step in enumerate(clock.steps) for name in step.nodes]
    current += [(node.id, node.step) for node in diagram.nodes if node.backward and node.step is not None]
    steps: dict[str, set[int]] = defaultdict(set)
    for name, index in current if clock.steps else ():
        steps[folded.shown_by.get(name, name)].add(index)
    return steps


def _page(folded: Folded, rows: list[Rect]) -> Rect:
    """The whole picture. One with a legend is as wide as the cell, so that the legend can have a corner."""
    page = Rect.covering(rows).grown(MARGIN)
    outputs = ((node, output) for node in folded.nodes.values() for output in node.outputs)
    has_values = any(output.gradients or (node.write and node.write.value) for node, output in outputs)
    spare = max(CELL_WIDTH - page.width, 0) if has_values else 0
    return page._replace(left=page.left - spare / 2, right=page.right + spare / 2)


def _group(placement: PlacedRow, name: str) -> Markup:
    kind, inner = placement.folded.groups[name].kind, len(placement.folded.enclosing(name)) % 2 == 0
    return rectangle(placement.groups[name], 6, "group", inner and "inner", kind != "scope" and kind)


def _group_title(name: str, title: PlacedTitle, interactive: bool) -> Markup:
    (left, label), y = title.phrases[0], title.y
    x, words = left - title.indent, [phrase.draw(at, y) for at, phrase in title.phrases]
    if not interactive:
        return tag("g", words)
    target = rectangle(Rect(x - 4, y - 9, left + label.width + 4, y + 9), 3, "target")
    twisty = path("M", x, y - 3.5, "h9l-4.5 7z", style="twisty")
    return tag("g", target, twisty, words, data_id=name, data_folds=True)
