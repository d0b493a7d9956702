"""The numbers in a grid's window, with their shades and marks. A panel and a figure draw the same ones."""

from typing import NamedTuple

import numpy as np

from flowlab.scene.numbers import exact, number, shorten
from flowlab.scene.scale import as_real, is_masked, levels
from flowlab.scene.sheets import Grid, Position, holds
from flowlab.view.html.windows import LONGEST_LABEL, Window

SIDES = {"top": (-1, 0), "bottom": (1, 0), "left": (0, -1), "right": (0, 1)}


class GridCell(NamedTuple):
    at: Position
    text: str
    exact: str
    level: int
    is_negative: bool
    is_broken: bool
    is_idle: bool  # It is masked, or its term is 0.
    is_read: bool
    is_chosen: bool
    is_winner: bool
    sides: tuple[str, ...]  # Those on the outline of what was read.


def cells_in(grid: Grid, window: Window) -> list[list[GridCell]]:
    rows, columns = window
    part = grid.matrix[rows.start : rows.stop, columns.start : columns.stop]
    real = as_real(part)
    masked = is_masked(real, grid.scale)
    strengths = np.where(masked, 0, levels(real, grid.scale))
    facts = np.dstack([strengths, real < 0, ~np.isfinite(real), masked]).tolist()

    def cell(y: int, x: int) -> GridCell:
        item = part[y - rows.start, x - columns.start]
        level, is_negative, is_broken, is_hidden = facts[y - rows.start][x - columns.start]
        is_read, is_idle = holds(grid.read, y, x), bool(is_hidden) or holds(grid.idle, y, x)
        sides = (side for side, by in SIDES.items() if is_read and not holds(grid.read, y + by[0], x + by[1]))
        shade = level, bool(is_negative), bool(is_broken), is_idle
        marks = is_read, (y, x) == grid.chosen, holds(grid.winners, y, x), tuple(sides)
        return GridCell((y, x), number(item, grid.digits), exact(item), *shade, *marks)

    return [[cell(y, x) for x in columns] for y in rows]


def heading(grid: Grid, axis: int, at: int) -> str:
    """Of a row, a column or a slice."""
    names = grid.axes.labels_of(axis)
    return shorten(names[at], LONGEST_LABEL) if names else str(at)
