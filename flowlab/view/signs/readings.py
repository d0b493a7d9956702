"""The pictures that are read rather than looked at: a slice's numbers, class probabilities, a true class."""

from collections.abc import Iterable

import numpy as np

from flowlab.engine.values import Array
from flowlab.messages import say
from flowlab.scene.numbers import number, shorten
from flowlab.scene.pictures import Picture
from flowlab.scene.slices import SliceChoice, cut
from flowlab.scene.values import NumberCell, number_cells
from flowlab.view.keeping import kept
from flowlab.view.markup import Markup, join, tag
from flowlab.view.svg.pen import Point, Rect, code_width, moved, path, prose_width, rectangle, write

TEXT_SIZE = 11.0
CELL_HEIGHT = 19.0
LINE = 16.0
BAR = 36.0
MOST_BARS = 5
LONGEST_LABEL = 12
MOST_MEASURED = 256  # With more numbers than this, a cell has room for any.
WIDEST_NUMBER = "−1.234e−10"


def cells_svg(rows: Iterable[Iterable[NumberCell]], across: float, left: float, top: float) -> list[Markup]:
    """Numbers on their tints, each `across` wide, from a top left corner."""
    rect = Rect.around(0, 0, across - 1.5, CELL_HEIGHT - 1.5)
    return [
        moved(
            left + (column + 0.5) * across,
            top + (row + 0.5) * CELL_HEIGHT,
            rectangle(rect, 1.5, "tint", f"level{cell.level}", cell.broken and "error"),
            path("M", rect.left, rect.top, "h6l-6 6z", style="notch") if cell.negative else None,
            write(0, -0.3, cell.text, "entry"),
        )
        for row, cells in enumerate(rows)
        for column, cell in enumerate(cells)
    ]


def size(picture: Picture) -> Point:
    if picture.form == "class":
        return _class_width(picture) + prose_width(say("pictures.true_label")) + 26, LINE
    if picture.form in ("bars", "logits"):
        rows = _class_width(picture) + BAR + _width(WIDEST_NUMBER) + 20
        return max(rows, prose_width(_bars_title(picture)) + 6), LINE * (min(picture.size[1], MOST_BARS) + 1)
    (rows, columns), (left, top, across) = picture.size, _margins(picture)
    return left + columns * across, top + rows * CELL_HEIGHT


def draw(picture: Picture, choice: SliceChoice) -> Markup:
    width, height = size(picture)
    drawn = {"class": _true_class, "bars": _bars, "logits": _bars}.get(picture.form, _numbers)
    return moved(-width / 2, -height / 2, drawn(picture, choice))


def _numbers(picture: Picture, choice: SliceChoice) -> Markup:
    (left, top, across), (real,) = _margins(picture), picture.tiles(choice)
    matrix, scale = cut(picture.array, picture.index(choice)), picture.scale_for([real]) or 1.0
    rows, columns = _labels(picture, choice.example)
    middles = [left + (at + 0.5) * across for at in range(real.shape[1])]
    heights = [top + (at + 0.5) * CELL_HEIGHT for at in range(len(real))]
    return join(
        [write(left - 3, y, each, "dimensions", "end") for y, each in zip(heights, rows, strict=False)],
        [write(x, top / 2, each, "dimensions") for x, each in zip(middles, columns, strict=False)],
        cells_svg(number_cells(matrix, real, scale), across, left, top),
    )


def _labels(picture: Picture, example: int) -> tuple[list[str], list[str]]:
    """Of the rows and the columns. One example's row has its index, or it would pass for the whole tensor."""
    rows, columns = ([shorten(each, 8) for each in picture.axes.labels_of(axis)] for axis in picture.plane)
    if picture.is_by_example and not rows:
        rows = [f"[{min(example, picture.axes.size(picture.axes.example) - 1)}]"]
    return rows, columns


@kept
def _margins(picture: Picture) -> tuple[float, float, float]:
    """The room for labels at the left and on top, and a cell's width."""
    array = picture.array
    rows, columns = _labels(picture, array.size)
    widest = _width(WIDEST_NUMBER)
    if array.size <= MOST_MEASURED or array.dtype.kind in "biu":
        items = array.flat if array.size <= MOST_MEASURED else (array.min(), array.max())
        widest = max(_width(number(item)) for item in items)
    left = max(map(_width, rows)) + 5 if rows else 0
    return left, LINE - 2 if columns else 0, max(28.0, widest + 9, *(_width(each) + 4 for each in columns))


def _bars(picture: Picture, choice: SliceChoice) -> Markup:
    scores, width = picture.tiles(choice)[0].ravel(), size(picture)[0]
    powers = np.exp(scores.astype(np.float64) - scores.max())
    probabilities = powers / powers.sum() if picture.form == "logits" else scores
    truth = None if picture.truth is None else _class_of(picture.truth, choice)
    likeliest = np.argsort(-probabilities, kind="stable")[:MOST_BARS].tolist()
    shown = sorted([*dict.fromkeys(likeliest if truth is None else [truth, *likeliest])][:MOST_BARS])
    left, rows = _class_width(picture) + 17, []
    for at, each in enumerate(shown, 1):
        is_true, y, length = each == truth, (at + 0.5) * LINE, BAR * float(probabilities[each])
        band = rectangle(Rect(0, y - LINE / 2, width, y + LINE / 2), 3, "shape")
        rows += [
            tag("g.feed.truth", band, _tick(left - 12, y)) if is_true else None,
            write(3, y, _class_name(picture, each), "entry", "start", is_true and "strong"),
            rectangle(Rect(left, y - 4, left + BAR, y + 4), 0, "track"),
            rectangle(Rect(left, y - 4, left + length, y + 4), 0, "ink"),
            write(width - 3, y, number(scores[each]), "entry", "end", is_true and "strong"),
        ]
    return join(write(width / 2, LINE / 2 - 1, _bars_title(picture), "small"), rows)


def _bars_title(picture: Picture) -> str:
    count = picture.size[1]
    if count <= MOST_BARS:
        return say(f"pictures.{picture.form}")
    return say(f"pictures.some_{picture.form}", shown=MOST_BARS, count=count)


def _true_class(picture: Picture, choice: SliceChoice) -> Markup:
    truth, width = _class_of(picture.array, choice), _class_width(picture)
    return join(
        write(4 + width / 2, LINE / 2, _class_name(picture, truth), "entry", "strong"),
        _tick(width + 10, LINE / 2),
        write(width + 22, LINE / 2, say("pictures.true_label"), "prose", "start"),
    )


def _class_of(labels: Array, choice: SliceChoice) -> int:
    return int(labels.flat[min(choice.example, labels.size - 1)])


def _class_name(picture: Picture, index: int) -> str:
    return shorten(picture.classes[index], LONGEST_LABEL) if 0 <= index < len(picture.classes) else str(index)


def _class_width(picture: Picture) -> float:
    last = int(picture.array.max()) if picture.form == "class" else picture.size[1] - 1
    return max(_width(_class_name(picture, each)) for each in (last, *range(len(picture.classes))))


def _tick(x: float, y: float) -> Markup:
    return path("M", x, y, "l3 3.5l5-8", style="line")


def _width(text: str) -> float:
    return code_width(text, TEXT_SIZE)
