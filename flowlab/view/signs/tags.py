"""The tags that show a value on a wire and a gradient under it. Each is drawn around the origin."""

from flowlab.scene.numbers import shorten
from flowlab.scene.slices import SliceChoice
from flowlab.scene.values import ShownValue
from flowlab.view.markup import Markup, classes, join, tag
from flowlab.view.signs import thumbnails
from flowlab.view.signs.readings import CELL_HEIGHT, cells_svg
from flowlab.view.svg.pen import Point, Rect, code_width, path, rectangle, write

HEIGHT = 20.0
POINT = 8.0  # How far a gradient's tag points to the left.
CELL_SIZE = 11.0
LONGEST_TEXT = 28
_INSET = 2.0


def size(value: ShownValue) -> Point:
    if value.picture:
        width, height = thumbnails.size(value.picture)
        return max(24.0, width + 2 * _INSET), max(HEIGHT, height + 2 * _INSET)
    if value.is_uniform:
        return max(42.0, code_width(value.text, CELL_SIZE) + 4) + 2 * _INSET, HEIGHT
    if value.cells:
        rows, columns = len(value.cells), len(value.cells[0])
        return _cell_width(value) * columns + 2 * _INSET, CELL_HEIGHT * rows + 2 * _INSET
    return max(24.0, code_width(shorten(value.text, LONGEST_TEXT)) + 13), HEIGHT


def is_grid(value: ShownValue | None) -> bool:
    return value is not None and bool(value.cells or value.picture)


def value_tag(value: ShownValue, *, room: Point | None = None) -> Markup:
    """`room` gives the frame another size than its content's."""
    return join(rectangle(Rect.around(0, 0, *(room or size(value))), 4, "frame"), _content(value, "forward"))


def gradient_tag(value: ShownValue, *, room: Point | None = None) -> Markup:
    width, height = room or size(value)
    left, top, right, bottom = Rect.around(0, 0, width, height)
    if not is_grid(value):
        left += 3
    tip = left - max(POINT, height / 5)
    frame = path("M", left, top, "H", right, "V", bottom, "H", left, "L", tip, 0, "Z", style="frame")
    return join(frame, _content(value, "backward"))


def unknown_value(room: Point) -> Markup:
    return tag("g.tag.unknown.pruned", value_tag(ShownValue("?"), room=room))


def unknown_gradient(room: Point | None = None) -> Markup:
    return tag("g.tag.unknown.pruned", gradient_tag(ShownValue("?"), room=room))


def _cell_width(value: ShownValue) -> float:
    widest = max(code_width(cell.text, CELL_SIZE) for row in value.cells for cell in row)
    return max(28.0, widest + 9)


def _content(value: ShownValue, tone: str) -> Markup:
    if picture := value.picture:
        # In the frame of an error, only the entries at fault take its colour.
        style = classes(tone) if value.broken else None
        drawn = thumbnails.draw(picture, SliceChoice())
        return tag("g", drawn, class_=style, data_picture=picture.key or None)
    width, height = (side - 2 * _INSET for side in size(value))
    if value.is_uniform:
        return write(0, -0.3, value.text, "entry")
    if not value.cells:
        return write(0, 0, shorten(value.text, LONGEST_TEXT), "number")
    return tag("g.cells", cells_svg(value.cells, _cell_width(value), -width / 2, -height / 2))
