"""An array as boxes inside boxes: one box for each pair of brackets in its printed form."""

import math
from collections.abc import Mapping, Sequence
from itertools import product, zip_longest
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine.values import Array
from flowlab.messages import say
from flowlab.scene.numbers import exact, number, shorten
from flowlab.scene.scale import is_masked
from flowlab.view.markup import tag
from flowlab.view.svg.pen import code_width
from flowlab.view.svg.pieces import Piece, across, down, framed, key, label, wrapped

MOST_CELLS = 150
CELLS_OF_A_PART = 56  # Of an array that is too large to show whole.
MOST_ALONG_AN_AXIS = 12
CELL_HEIGHT = 22
PADDING = 4
AXIS_COLOURS = 5
LONGEST_LABEL = 10


class ShadedNumber(NamedTuple):
    text: str
    exact: str
    style: str
    strength: float
    negative: bool


def describe_cell(value: Any, scale: float) -> ShadedNumber:
    """`scale` is the magnitude that is shaded most strongly."""
    text, full = number(value), shorten(exact(value), 200)
    if not isinstance(value, np.number | np.bool_):
        return ShadedNumber(text, full, "fl-shade", 0.08, False)
    if not np.isfinite(value):
        return ShadedNumber(text, full, "fl-shade fl-broken", 0.3, False)
    if value.dtype.kind in "if" and is_masked(float(value), scale):
        return ShadedNumber(text, full, "fl-shade", 0.0, False)
    strength = 0.08 + 0.34 * min(1.0, abs(value.item()) / (scale or 1.0))
    is_negative = value.dtype.kind != "c" and bool(value < 0)
    return ShadedNumber(text, full, "fl-shade", round(strength, 2), is_negative)


def cell_figure(
    cell: ShadedNumber, index: tuple[int, ...], width: float, height: float = CELL_HEIGHT
) -> Piece:
    markup = tag("title", f"{list(index)} = {cell.exact}" if index else cell.exact)
    markup += tag("rect", width=width, height=height, class_=cell.style, opacity=str(cell.strength))
    markup += tag("text.cell-text", cell.text, x=width / 2, y=height / 2 + 4)
    if cell.negative:
        markup += tag("path.below-zero", d="M0 0h6L0 6z")
    return Piece(width, height, tag("g", markup))


class NestedBoxes:
    """The drawing of one array. Along a long axis it shows the first entries and the last."""

    def __init__(self, array: Array, scale: float, width: float, labels: Mapping[int, Sequence[str]]) -> None:
        self._array = array
        self._labels = {
            axis: [shorten(each, LONGEST_LABEL) for each in names] for axis, names in labels.items()
        }
        columns = self._labels.get(array.ndim - 1, ())
        limits = _limits(array.shape)
        while True:
            self._shown = [_ends(size, limit) for size, limit in zip(array.shape, limits, strict=True)]
            self._cells = {index: describe_cell(array[index], scale) for index in product(*self._shown)}
            texts = [cell.text for cell in self._cells.values()]
            texts += [columns[at] for at in self._shown[-1]] if columns else []
            self._cell_width = max(26, math.ceil(max(map(code_width, texts))) + 10)
            if not limits or limits[-1] <= 2 or limits[-1] * (self._cell_width + 2) + 50 <= width:
                break
            limits[-1] -= 1
        self.is_whole = len(self._cells) == array.size
        self.figure = self._box((), width)

    def _box(self, index: tuple[int, ...], width: float) -> Piece:
        axis, depth = len(index), self._array.ndim - len(index)
        if depth == 0:
            return cell_figure(self._cells[index], index, self._cell_width)
        shown = self._shown[axis]
        parts = [self._box((*index, at), width - 2 * PADDING) for at in shown]
        names = [self._labels[axis][at] for at in shown] if axis in self._labels else []
        named = zip(names, parts, strict=True)
        if depth > 2:
            pairs = zip_longest(shown, names, fillvalue="")
            titles = (f"{[*index, at]} {name}".rstrip() for at, name in pairs)
            parts = [down([label(title), part], 0) for title, part in zip(titles, parts, strict=True)]
        elif names and depth == 2:
            room = max(map(code_width, names)) + 4
            parts = [across([_name(name, room, part.height), part], 2) for name, part in named]
        elif names and not any(index[-1:]):  # Over the first row.
            parts = [down([_name(name, part.width, 16), part], 0) for name, part in named]
        if len(shown) < self._array.shape[axis]:
            parts.insert(max(1, len(parts) - 1), _ellipsis(depth, parts[0]))
        if depth > 2:
            return _framed(wrapped(parts, 6, width - 2 * PADDING), depth, PADDING + 1)
        return _framed(across(parts, 2), depth, 3) if depth == 1 else _framed(down(parts, 3), depth, PADDING)


def _name(text: str, width: float, height: float) -> Piece:
    """A position's label, level with the last line of what it names."""
    return Piece(width, height, tag("text.faint.middle", text, x=width / 2, y=max(11, height - 10)))


def _limits(shape: tuple[int, ...]) -> list[int]:
    """How many entries to show along each axis. The outer axes give way first."""
    limits = [min(size, MOST_ALONG_AN_AXIS) for size in shape]
    weights = [1 if axis >= len(shape) - 2 else 3 for axis in range(len(shape))]
    is_small = math.prod(limits) == math.prod(shape) <= MOST_CELLS
    while not is_small and math.prod(limits) > CELLS_OF_A_PART:
        limits[max(range(len(shape)), key=lambda axis: (limits[axis] - 1) * weights[axis])] -= 1
    return limits


def _ends(size: int, limit: int) -> list[int]:
    return [*range(limit - 1), size - 1] if limit > 1 else [0]


def _ellipsis(depth: int, neighbour: Piece) -> Piece:
    width, height = (neighbour.width, 12.0) if depth == 2 else (16.0, min(neighbour.height, 30))
    dots = tag("text.cell-text", "⋮" if depth == 2 else "…", x=width / 2, y=height / 2 + 4)
    return Piece(width, height, dots)


def _framed(inside: Piece, depth: int, padding: float) -> Piece:
    """`depth` counts from the last axis, so that a row has the same colour in every array."""
    return framed(inside, padding, padding + 1, f"axis-box depth-{(depth - 1) % AXIS_COLOURS}")


def legend(shape: tuple[int, ...]) -> list[Piece]:
    """For each axis, from the outside in, its box and what that holds."""
    boxes = (_framed(Piece(10, 10), depth, 2) for depth in range(len(shape), 0, -1))
    return [key(box, describe_axis(shape, axis), 6) for axis, box in enumerate(boxes)]


def describe_axis(shape: tuple[int, ...], axis: int) -> str:
    facts = {"axis": axis, "count": shape[axis]}
    match len(shape) - axis:
        case 1:
            return say("array_view.axis_values", **facts)
        case 2:
            return say("array_view.axis_rows", **facts)
    return say("array_view.axis_blocks", **facts, shape=shape[axis + 1 :])
