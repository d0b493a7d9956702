"""The key to the signs that a picture uses, in a corner that the graph leaves free."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from flowlab.messages import say
from flowlab.scene.diagram import Diagram
from flowlab.scene.scale import LEVELS
from flowlab.scene.values import ShownValue
from flowlab.view.graph import wires
from flowlab.view.layout.folding import Folded
from flowlab.view.layout.placement import CELL_WIDTH
from flowlab.view.layout.rows import PlacedGraph
from flowlab.view.markup import Markup, join, tag
from flowlab.view.signs import glyphs, picture_key, tags
from flowlab.view.svg.pen import Rect, moved, path, prose_width, rectangle, write
from flowlab.view.svg.pieces import in_lines

ROW = 25.0
SPACING = 14.0
_WRITE = tag("g.state", wires.double_line("M-7 0H14"), path("M-14 0l8-4v8z", style="ink"))


@dataclass(frozen=True)
class _Gloss:
    icon: Markup
    icon_width: float
    text: str
    key: str | None = None  # By which the browser swaps its words.
    spare: float = 0  # Room for longer ones.

    @property
    def width(self) -> float:
        return self.icon_width + 6 + prose_width(self.text) + self.spare


def draw_legend(
    diagram: Diagram, placement: PlacedGraph, page: Rect, taken: Sequence[Rect], *, steps: bool
) -> tuple[Markup, Rect]:
    """The legend, and the page, which grows by a strip if no corner is free."""
    entries, colours = list(_entries(diagram, placement, steps)), list(_colours(placement.folded))
    if not (colours and colours[0].key):
        return _in_a_corner(entries + colours, page, taken)
    # Which example is on show must be read before the graph, so it has a line at the top.
    rows = in_lines(colours, SPACING, CELL_WIDTH - 80)
    width, top = max(map(_length, rows)), page.top - ROW * len(rows) + 6
    legend, page = _in_a_corner(entries, page._replace(right=max(page.right, page.left + width + 12)), taken)
    return join(_draw(rows, page.left + 6, top), legend), page._replace(top=top - 4)


def _in_a_corner(entries: list[_Gloss], page: Rect, taken: Sequence[Rect]) -> tuple[Markup, Rect]:
    if not entries:
        return Markup(), page
    visible = page._replace(right=min(page.right, page.left + CELL_WIDTH + 40)).grown(-10)
    flowed, stacked = in_lines(entries, SPACING, visible.width), [[entry] for entry in entries]
    for rows in (stacked, flowed) if flowed[1:] else (flowed, stacked):
        width, height = max(map(_length, rows)) - SPACING, ROW * len(rows)
        for left in (visible.right - width, visible.left):
            for top in (visible.top - 2, visible.bottom - height + 2):
                room = Rect(left, top, left + width, top + height).grown(6)
                if height <= visible.height and not any(map(room.meets, taken)):
                    return _draw(rows, left, top), page
    bottom = page.bottom + ROW * len(flowed) + 5
    return _draw(flowed, visible.left + 4, page.bottom - 2), page._replace(bottom=bottom)


def _entries(diagram: Diagram, placement: PlacedGraph, steps: bool) -> Iterator[_Gloss]:
    folded, rows = placement.folded, placement.rows
    outputs = [output for node in folded.nodes.values() for output in node.outputs]
    gradients = [output.gradients[-1].value for output in outputs if output.gradients]
    if gradients and not all(value.shows_numbers for value in gradients[:-1] or gradients):
        yield _Gloss(tag("g.tag.forward", tags.value_tag(ShownValue("v"))), 24, say("view.legend_value"))
        name = diagram.gradient_of
        words = say("view.legend_gradient_of", name=name) if name else say("view.legend_gradient")
        yield _Gloss(
            moved(3, 0, tag("g.tag.gradient.backward", tags.gradient_tag(ShownValue("∂")))), 30, words
        )
        if steps:
            yield _Gloss(moved(3, 0, tags.unknown_gradient()), 30, say("view.legend_unknown"))
    if any(tap.share and not tap.part for tap in folded.taps.values()):
        yield _Gloss(wires.plus(0, 0), 14, say("rows.legend_shares"))
    if any(each.written for row in rows for each in row.footprints.values()) and not gradients:
        yield _Gloss(tag("g.state", glyphs.shape("variable", 20, 19)), 28, say("view.legend_variable"))
        yield _Gloss(tag("g.state", glyphs.shape("state", 27, 18)), 28, say("view.legend_state"))
        yield _Gloss(_WRITE, 28, say("view.legend_write"))
    written = (folded.nodes[wire.source] for row in rows for wire in row.layout.lanes if wire.port < 0)
    if any(node.kind == "placeholder" for node in written):
        yield _Gloss(_WRITE, 28, say("view.legend_iteration"))
    if any(node.chart and node.status == "ran" for node in folded.nodes.values()):
        frames = [rectangle(Rect.around(0, 0, 27 - inset, 17 - inset), 3, "frame") for inset in (0, 6)]
        yield _Gloss(tag("g.forward", frames), 28, say("view.legend_summary"))
    if any(edge.control for edge in folded.edges):
        yield _Gloss(tag("g.plain", path("M-14 0H14", style="wire control")), 28, say("view.legend_control"))


def _colours(folded: Folded) -> Iterator[_Gloss]:
    values = [each for each in picture_key.values_on(folded.nodes.values()) if each.cells or each.picture]
    pictures = picture_key.pictures_on(folded.nodes.values(), folded.edges)
    if note := picture_key.note(pictures, 0):
        longest = picture_key.note(pictures, picture_key.extent(pictures).example)
        yield _Gloss(Markup(), 0, note, picture_key.NOTE, prose_width(longest) - prose_width(note))
    if not values:
        return
    has_gradients = any(output.gradients for node in folded.nodes.values() for output in node.outputs)
    toned, signs = "g.backward" if has_gradients else "g.forward", picture_key.signs(values)

    def swatch(x: float, *styles: str) -> Markup:
        if pictures:
            return path("M", x - 6, 0, "h12", style=" ".join(("heat", "swatch", *styles)))
        return rectangle(Rect.around(x, 0, 12, 12), 1, "tint", *styles)

    swatches = [swatch(13 * level - 32.5, f"level{level}") for level in range(1, LEVELS)]
    yield _Gloss(tag(toned, swatches), 52, say("view.legend_magnitude"))
    notched = join(swatch(0, "level2"), path("M-6-6h6l-6 6z", style="notch"))
    kinds = [
        icon for sign, icon in (("notch", notched), ("below", swatch(0, "below", "level3"))) if sign in signs
    ]
    if negatives := [moved(13 * at - 6.5 * (len(kinds) - 1), 0, icon) for at, icon in enumerate(kinds)]:
        yield _Gloss(tag(toned, negatives), 13 * len(kinds) - 1, say("view.legend_negative"))
    for sign, key in (("masked", "pictures.masked"), ("broken", "pictures.not_finite")):
        if sign in signs:
            yield _Gloss(tag(toned, swatch(0, sign)), 12, say(key))


def _length(row: list[_Gloss]) -> float:
    return sum(entry.width + SPACING for entry in row)


def _draw(rows: list[list[_Gloss]], left: float, top: float) -> Markup:
    parts = []
    for index, row in enumerate(rows):
        x, y = left, top + (index + 0.5) * ROW
        for entry in row:
            words = tag("tspan", entry.text, data_picture=entry.key) if entry.key else entry.text
            parts.append(moved(x + entry.icon_width / 2, y, entry.icon))
            parts.append(write(x + entry.icon_width + 6, y, words, "small", "start"))
            x += entry.width + SPACING
    return join(parts)
