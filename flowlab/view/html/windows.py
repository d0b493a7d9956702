"""Which rows and columns of each grid are written out, so that a row of grids fits its cell."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from flowlab.scene.numbers import number
from flowlab.scene.pictures import GRID_SIDE
from flowlab.scene.sheets import Grid, Operator, Position
from flowlab.view.svg.pen import code_width

CELL_SIZE, LEAST_CELL_WIDTH, CELL_PADDING = 11.0, 29, 8
MOST_ROWS, WINDOW_ROWS = 7, 5  # A slice with few enough rows shows them all.
LEAST_COLUMNS, MOST_COLUMNS = 2, 16
LARGEST_PATCH, NARROW = 10, 5  # What was read, or a whole slice, has first call on the room if no wider.
SIGN_WIDTH, WORDS_WIDTH = 24, 60  # Of an operator.
SAMPLES = 24
LONGEST_NAME, LONGEST_LABEL = 30, 9


class Window(NamedTuple):
    rows: range
    columns: range

    def shows_all(self, grid: Grid) -> bool:
        return (len(self.rows), len(self.columns)) == grid.matrix.shape


def windows(
    terms: Sequence[Grid | Operator], width: float, corners: Mapping[Grid, Position | None]
) -> dict[Grid, Window]:
    """`corners` has where the learner has put a grid's window."""
    grids = [each for each in terms if isinstance(each, Grid)]
    signs = sum(WORDS_WIDTH if each.words else SIGN_WIDTH for each in terms if isinstance(each, Operator))
    patches = [patch_of(grid) for grid in grids]
    counts = _column_counts(grids, patches, width - signs)
    found: dict[Grid, Window] = {}
    for at in sorted(range(len(grids)), key=lambda at: grids[at].chosen is None):
        grid, shape, corner = grids[at], grids[at].matrix.shape, corners.get(grids[at])
        sizes = shape[0] if shape[0] <= MOST_ROWS else WINDOW_ROWS, counts[at]
        spans = [
            _span(grid, axis, sizes[axis], patches[at][axis], corner and corner[axis]) for axis in (0, 1)
        ]
        for axis in (0, 1) if corner is None else ():
            if alike := next((each for each in found if _lines_up(grid, each, axis)), None):
                spans[axis] = found[alike][axis] if len(found[alike][axis]) == sizes[axis] else spans[axis]
        found[grid] = Window(*spans)
    return found


def _lines_up(grid: Grid, other: Grid, axis: int) -> bool:
    """Whether two windows should show the same rows or columns, as those of an elementwise op do."""
    is_at_one_place = grid.focus and other.focus and grid.focus[axis] == other.focus[axis]
    is_patch = any(1 < len(patch_of(x)[axis]) < x.matrix.shape[axis] for x in (grid, other))
    return bool(is_at_one_place and not is_patch and grid.matrix.shape[axis] == other.matrix.shape[axis])


def patch_of(grid: Grid) -> Window:
    """The least rectangle around what was read."""
    if grid.read is None or not grid.read.any():
        return Window(range(0), range(0))
    rows, columns = (np.flatnonzero(grid.read.any(axis)) for axis in (1, 0))
    return Window(range(rows[0], rows[-1] + 1), range(columns[0], columns[-1] + 1))


def _column_counts(grids: Sequence[Grid], patches: Sequence[Window], width: float) -> list[int]:
    """While there is room the narrowest grid grows: first until it shows all that was read, and then further."""
    cells = [_cell_width(grid) for grid in grids]
    most = [min(grid.matrix.shape[1], MOST_COLUMNS) for grid in grids]
    # A small grid is always whole. If the row is then too wide, it wraps.
    counts = [limit if limit <= GRID_SIDE else LEAST_COLUMNS for limit in most]
    room = width - sum(map(_index_width, grids)) - float(np.dot(cells, counts))
    teams = [[at for at, each in enumerate(grids) if each is x or _lines_up(x, each, 1)] for x in grids]
    needed = [
        max(len(patch.columns) * (len(patch.columns) <= LARGEST_PATCH), limit * (limit <= NARROW))
        for limit, patch in zip(most, patches, strict=True)
    ]
    for limits in (needed, most):
        while growing := [
            team
            for team in teams
            if any(counts[at] < limits[at] for at in team) and sum(cells[at] for at in team) <= room
        ]:
            for at in min(growing, key=lambda team: counts[team[0]]):
                if counts[at] < most[at]:
                    counts[at] += 1
                    room -= cells[at]
    return counts


def column_width(texts: Iterable[str], least: float = LEAST_CELL_WIDTH) -> float:
    return max([least, *(code_width(text, CELL_SIZE) + CELL_PADDING for text in texts)])


def _index_width(grid: Grid) -> float:
    plane = grid.axes.plane
    names = [str(len(grid.matrix) - 1), *grid.axes.labels_of(plane[0])[:SAMPLES]] if plane[1:] else [""]
    return column_width([max(names, key=len)[:LONGEST_LABEL]], least=0)


def _cell_width(grid: Grid) -> float:
    """Of the usual column. In a large slice, that is the widest of a sample."""
    matrix, plane = grid.matrix, grid.axes.plane
    if matrix.size <= 2 * SAMPLES:
        columns = matrix.T.tolist()
    else:  # A sample of a sparse slice may be all zeros, so it has the extremes too.
        sample = matrix.flat[np.linspace(0, matrix.size - 1, SAMPLES, dtype=int)].tolist()
        columns = [sample + ([matrix.min(), matrix.max()] if matrix.dtype.kind == "f" else [])]
    labels = [each[:LONGEST_LABEL] for each in grid.axes.labels_of(plane[-1])[:SAMPLES]] if plane else []
    longest = (max([*(number(x, grid.digits) for x in each), *labels], key=len) for each in columns)
    return fmean(column_width([each]) for each in longest)


def _span(grid: Grid, axis: int, size: int, patch: range, asked: int | None) -> range:
    if grid.chosen is not None:  # The window moves no further than it must to keep the chosen number in it.
        at = grid.chosen[axis]
        start = at - size // 2 if asked is None or abs(at - asked) > 2 * size else asked
        start = min(max(start, at - size + 1), at)
    elif asked is not None:
        start = asked
    elif 0 < len(patch) <= size:
        start = patch.start - (size - len(patch)) // 2
    else:
        start = (grid.focus or (patch.start, patch.start))[axis] - size // 2
    start = max(0, min(start, grid.matrix.shape[axis] - size))
    return range(start, start + size)
