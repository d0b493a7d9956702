"""The shape of each kind of node, drawn around the origin. Colour is never the only cue."""

import math
import re

from flowlab.scene.diagram import DiagramNode, NodeKind, Tone
from flowlab.scene.numbers import number, shorten
from flowlab.view.markup import Markup, join
from flowlab.view.signs.box_faces import FACT_HEIGHT, facts
from flowlab.view.svg import charts
from flowlab.view.svg.pen import LINE_HEIGHT, Point, Rect, code_width, path, prose_width, rectangle, write

SIDE = 31.0
LONGEST_SYMBOL = 32
LONGEST_LINE = 14  # Characters. A longer symbol takes two lines.
LONGEST_CHART_LINE = 18
PRUNED = ("cut", "unneeded", "leftover")
SIGNPOSTS = ("to", "from")
CHART = 138.0, 82.0
HATCH_SPACING = 7
_SLANT = 10.0


def symbol_of(node: DiagramNode) -> str:
    return shorten(node.symbol, LONGEST_SYMBOL) or ("c" if node.kind == "constant" else "")


def lines_of(node: DiagramNode) -> list[str]:
    """Its symbol. A long one is broken in two, after the last word that fits the first line."""
    symbol, longest = symbol_of(node), LONGEST_CHART_LINE if node.chart else LONGEST_LINE
    breaks = [match.end() for match in re.finditer(r"_| … | (?!…)", symbol) if match.start() <= longest]
    if len(symbol) <= LONGEST_LINE or not breaks or node.kind == "summary" and not node.chart:
        return [shorten(symbol, LONGEST_CHART_LINE)]
    cut = breaks[-1] if node.chart else min(breaks, key=lambda end: abs(2 * end - len(symbol)))
    return [symbol[:cut].rstrip("_ "), shorten(symbol[cut:], LONGEST_LINE)]


def tone_of(node: DiagramNode) -> Tone:
    if node.status in PRUNED:
        return "pruned"
    if node.status == "fed" or node.kind == "placeholder":
        return "feed"
    if node.kind in ("variable", "state"):
        return "state"
    if node.backward:
        return "backward"
    return "plain" if node.status == "symbolic" else "forward"


def size(node: DiagramNode) -> Point:
    lines = lines_of(node)
    text, taller = max(map(code_width, lines)), LINE_HEIGHT * (len(lines) - 1)
    match node.kind:
        case "placeholder":
            return 35.0, 30.0
        case "variable":
            return 33.0, 32.0
        case "constant":
            return max(SIDE, text + 14), 30.0
        case "state":
            return max(42.0, text + 26), SIDE + taller / 2
        case "to" | "from":
            return 0.0, LINE_HEIGHT
        case "box" if said := facts(node):
            widest = max(phrase.width for phrase in said)
            return max(text + 29, widest + 17), 27 + taller + FACT_HEIGHT * len(said)
        case "box":
            return max(text + 29, prose_width(node.caption) + 14), (42.0 if node.caption else SIDE) + taller
        case "summary" if node.chart:
            last = code_width(lines[-1]) + code_width(_latest(node)) + 8
            return max(CHART[0], text + 18, last + 18), CHART[1] + taller
        case "summary":
            return text + 42, SIDE
    return (SIDE if text < 16 else text + 19), SIDE + taller / 2


def left_edge(node: DiagramNode, y: float) -> float:
    """Where an arrow that arrives `y` below the middle touches the glyph."""
    width, height = size(node)
    if node.kind == "op":
        radius = height / 2
        return -width / 2 + radius - math.sqrt(max(radius**2 - y**2, 0))
    return -width / 2 + (_SLANT * abs(y) / (height / 2) if node.kind == "state" else 0)


def shape(kind: NodeKind, width: float, height: float, style: str = "shape") -> Markup:
    """The outline alone. It also serves for the ring around the current node, and in the legend."""
    left, top, right, bottom = rect = Rect.around(0, 0, width, height)
    slant = _SLANT * height / SIDE
    match kind:
        case "placeholder":
            point = (right, 0, right - slant, bottom)
            return path("M", left, top, "H", right - slant, "L", *point, "H", left, "Z", style=style)
        case "state":
            corners = (right - slant, top, right, 0, right - slant, bottom, left + slant, bottom)
            return path("M", left, 0, "L", left + slant, top, *corners, "Z", style=style)
        case "variable":
            lid = height / 7
            arc = ("A", width / 2, lid, "0 0 0")
            body = ("M", left, top + lid, "V", bottom - lid, *arc, right, bottom - lid, "V", top + lid)
            rim = path("M", left, top + lid, *arc, right, top + lid, style="rim")
            return join(
                path(*body, *arc, left, top + lid, "Z", style=style), rim if style == "shape" else None
            )
    radius = {"op": height / 2, "constant": 0.0}.get(kind, 6.0)
    return rectangle(rect, radius, *style.split())


def ring(node: DiagramNode, wider: float) -> Markup:
    width, height = size(node)
    return shape(node.kind, width + wider, height + wider, "ring")


def draw(node: DiagramNode, *, opens: bool = False) -> Markup:
    """`opens` is for a box that is a folded group."""
    width, height = size(node)
    left, _, _, bottom = rect = Rect.around(0, 0, width, height)
    hatching = _hatching(node.kind, width, height) if node.status == "cut" else None
    body, lines = join(shape(node.kind, width, height), hatching), lines_of(node)
    if node.kind == "box":
        said = facts(node)
        y = -FACT_HEIGHT * len(said) / 2 - 0.5 if said else -8 if node.caption else 0
        twisty = path(
            "M", left + 8, y - 4.5 - LINE_HEIGHT * (len(lines) - 1) / 2, "l7 4.5l-7 4.5z", style="twisty"
        )
        return join(
            rectangle(rect.shifted(4, -4), 6, "behind"),
            body,
            [twisty, _written(left + 20, y, lines, "start")] if opens else _written(0, y, lines),
            [phrase.draw(left + 9, bottom - 12 - FACT_HEIGHT * at) for at, phrase in enumerate(said[::-1])],
            write(0, bottom - 12, node.caption, "small") if node.caption and not said else None,
        )
    if node.kind == "summary":
        fetched = node.fetched or any(output.fetched for output in node.outputs)
        card = join(rectangle(rect, 5, "frame"), rectangle(rect.grown(-3), 3, "frame") if fetched else None)
        if node.chart:
            return join(card, _chart(node, rect))
        icon = path("M", left + 9, 5, "l5-7l4 4l5-8", style="line")
        return join(card, icon, _written(left + 30, 0, lines, "start"))
    if node.kind in ("placeholder", "variable"):
        return body
    return join(body, _written(0, 0, lines, len(lines[0]) == 1 and "sign"))


def _hatching(kind: NodeKind, width: float, height: float) -> Markup:
    """Strokes cut to the shape. A pattern would need an id, which every picture on a page would share."""
    radius = {"op": height / 2, "constant": 0.0, "placeholder": 0.0, "state": 0.0}.get(kind, 6.0)

    def is_inside(x: float, y: float) -> bool:
        is_pointed = kind == "state" or (kind == "placeholder" and x > 0)
        inset = 2 * _SLANT * abs(y) / SIDE if is_pointed else 0
        corner = max(abs(y) - height / 2 + radius, 0)
        return abs(x) <= width / 2 - inset - radius + math.sqrt(max(radius**2 - corner**2, 0))

    heights = [y - height / 2 for y in range(1, int(height))]
    reach = int((width + height) / 2 / HATCH_SPACING)
    strokes: list[str | Point] = []
    for x in range(-reach * HATCH_SPACING, reach * HATCH_SPACING + 1, HATCH_SPACING):
        if inside := [(x - y, y) for y in heights if is_inside(x - y, y)]:
            strokes += ["M", inside[0], "L", inside[-1]]
    return path(*strokes, style="hatch")


def _written(x: float, y: float, lines: list[str], style: str | bool = False) -> Markup:
    top = y - LINE_HEIGHT * (len(lines) - 1) / 2
    return join(write(x, top + LINE_HEIGHT * at, line, "symbol", style) for at, line in enumerate(lines))


def _latest(node: DiagramNode) -> str:
    assert node.chart
    value = node.chart.values[-1 if node.chart.current is None else node.chart.current]
    return "–" if value is None else number(value)


def _chart(node: DiagramNode, rect: Rect) -> Markup:
    assert node.chart
    lines = lines_of(node)
    heading = rect.top + 15 + LINE_HEIGHT * (len(lines) - 1)
    area = Rect(rect.left + 15 + charts.gutter(node.chart), heading + 17, rect.right - 14, rect.bottom - 23)
    labels = node.chart.labels
    ends = {area.left: labels[0], area.right: labels[-1]} if labels[1:] else {}
    return join(
        _written(rect.left + 9, (rect.top + 15 + heading) / 2, lines, "start"),
        write(rect.right - 9, heading, _latest(node), "number", "end"),
        charts.line_chart(node.chart, area),
        [write(x - 3 * max(len(run) - 2, 0), rect.bottom - 12, run, "small") for x, run in ends.items()],
    )
