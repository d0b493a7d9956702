"""The lines of a graph, with their branch points and the numbers of their operands."""

from collections.abc import Sequence

from flowlab.scene.diagram import DiagramNode, Mark
from flowlab.view.layout.junctions import fan_outs, operand_rect, partings
from flowlab.view.layout.placement import PlacedRow
from flowlab.view.layout.routing import ARROW, Routing, WireRoute
from flowlab.view.markup import Markup, classes, join, tag
from flowlab.view.signs import glyphs
from flowlab.view.step_markup import Clock, at, before, since
from flowlab.view.svg.pen import disc, outline, path, write


def draw_edges(placement: PlacedRow, routing: Routing, clock: Clock, marks: Sequence[Mark]) -> Markup:
    folded = placement.folded
    marked = {(mark.on, folded.shown_by.get(mark.to)): mark for mark in marks if mark.to is not None}
    lines = []
    for route in sorted(routing.edges, key=lambda each: _is_live(each, placement)):
        edge = route.edge
        source, target = folded.source_of(edge.source), folded.nodes[edge.target]
        ends = [target] if any(output.fed for output in source.outputs) else [target, source]
        idle = next((end.status for end in ends if end.status in glyphs.PRUNED), None)
        line, length = routing.through(route.shaft), -route.heading * ARROW
        head = ("l-3.6", length, "h7.2z") if route.upright else ("l", length, "-3.6v7.2z")
        back = edge.gradient.step if edge.gradient else None
        mark = marked.get((edge.source, edge.target)) or marked.get((source.id, edge.target))
        parts = [
            tag("path.glow.marked", d=line, class_=classes(mark.tone)) if mark else None,
            clock.during(at(back), tag("path.glow.backward", d=line)),
            tag("path.wire", d=line, class_=classes(edge.control and "control")),
            path("M", route.points[-1], *head, style="ink"),
        ]
        tone, ahead = ("pruned", []) if idle else (wire_tone(target), before(target.step))
        look = clock.styled(tone, idle, ahead=ahead, returned=since(back) if edge.gradient else [])
        lines.append(tag("g", parts, **look))
    return join(lines)


def draw_branches(placement: PlacedRow, found: list[WireRoute], clock: Clock) -> Markup:
    """A dot wherever the uses of one tensor part, or ⊕ where their gradients add up."""
    parts = []
    for uses in fan_outs(found):
        live = [each for each in uses if _is_live(each, placement)]
        tone = wire_tone(placement.folded.nodes[live[0].edge.target]) if live else "pruned"
        for (x, y), branches in partings(uses).items():
            parts.append(disc(x, y, 3, "ink", tone))
            steps = [[use.edge.gradient.step for use in branch if use.edge.gradient] for branch in branches]
            if (firsts := [min(each) for each in steps if each])[1:]:
                x += 0 if any(each.upright for each in uses) else 2
                parts.append(clock.during(since(min(firsts)), plus(x, y)))
    return join(parts)


def plus(x: float, y: float) -> Markup:
    cross = path("M", x - 4, y, "h8m-4-4v8", style="line")
    return tag("g.sum.backward", disc(x, y, 7, "shape"), cross)


def draw_operand(route: WireRoute) -> Markup:
    return write(*operand_rect(route).middle, route.edge.label, "small", "halo")


def draw_writes(placement: PlacedRow, routing: Routing, clock: Clock) -> Markup:
    """The double line from each state change back to its variable."""
    lines = []
    drawn = {wire.source for wire in routing.writes}
    for wire, points in routing.writes.items():
        x, foot = placement.centre(wire.target)[0], placement.glyph(wire.target).bottom
        start = outline("M", x, foot, "V", points[0][1] - 8, "q0 8-8 8")
        lines.append(_double_line(placement, wire.source, f"{start} L{routing.through(points)[1:]}", clock))
    for name, each in placement.footprints.items():
        if each.written and name not in drawn:
            x, y = placement.centre(name)
            start = outline("M", x + each.written.left, y + each.under)
            lines.append(_double_line(placement, name, start, clock))
    return join(lines)


def double_line(line: str) -> Markup:
    return join(path(line, style="double"), path(line, style="between"))


def wire_tone(node: DiagramNode) -> str:
    return "backward" if node.backward else "plain" if node.status == "symbolic" else "forward"


def _double_line(placement: PlacedRow, variable: str, start: str, clock: Clock) -> Markup:
    """Finish the line, under the variable and up into it."""
    x, tip = placement.centre(variable)[0], placement.glyph(variable).bottom
    line = f"{start} {outline('H', x + 8, 'q-8 0-8-8V', tip + 6)}"
    written = placement.folded.nodes[variable].write
    look = clock.styled("state", ahead=before(written.step if written else None))
    return tag("g", double_line(line), path("M", x, tip, "l-4.5 8h9z", style="ink"), **look)


def _is_live(route: WireRoute, placement: PlacedRow) -> bool:
    return placement.folded.nodes[route.edge.target].status not in glyphs.PRUNED
