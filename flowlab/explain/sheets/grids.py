"""One tensor as a grid: the slice to show, and the marks on what the chosen number read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from flowlab.engine.element_rule import PADDING, Numbers, flat, unflat
from flowlab.explain.elements.element import Products, Read
from flowlab.explain.sheets.subjects import Subject, Subjects
from flowlab.scene.scale import as_real, is_masked, largest_magnitude
from flowlab.scene.sheets import Grid, Look, Mask, Operator, Position
from flowlab.scene.slices import Axes, SliceIndex, cut

GridRow = list[Grid | Operator]
ADDS = "─⊕→"


class Cutter:
    """Cuts the grids of one sheet. All show the slices of one term, the largest that the pickers allow."""

    def __init__(self, subjects: Subjects, look: Look) -> None:
        self.subjects, self.look = subjects, look

    def result(self, subject: Subject, index: Sequence[int], **fields: Any) -> Grid:
        grid = self.plain(subject, index, is_partial=subject.is_share, **fields)
        return replace(grid, chosen=position_of(index, grid.axes))

    def plain(self, subject: Subject, index: Sequence[int], **fields: Any) -> Grid:
        """The slice through an element, with its window there."""
        array, axes = subject.source.array, subject.axes
        kept = tuple(None if axis in axes.plane else at for axis, at in enumerate(index))
        grid = Grid(subject.name, array, axes, kept, subject.tone, 0, subject.number)
        return replace(grid, focus=position_of(index, axes), **fields)

    def operand(self, read: Read, products: Products | None = None, **fields: Any) -> Grid:
        """Given the `products` that it is a factor of, those of its elements are dimmed whose terms are 0."""
        subject = self.subjects.of(read.source)
        axes, at = subject.axes, read.at[read.at != PADDING]
        spread = _spread(at, axes)
        lead = self._lead_in(read, products) if products else self._lead_among(at, subject, spread)
        index = list(unflat(lead, axes.shape))
        for axis, position in self._picked(subject, spread).items():
            index[axis] = position
        grid = self.plain(subject, index, pickers=spread, **fields)
        grid = replace(grid, read=marks(at, grid))
        if products is None or grid.read is None:
            return grid
        counting = np.broadcast_to(read.at, products.terms.shape)[products.terms != 0]
        return replace(grid, idle=grid.read & ~marks(counting, grid))

    def lead(self, products: Products) -> int:
        """The flat place of the term whose slices are shown."""
        with np.errstate(all="ignore"):
            sizes = np.nan_to_num(np.abs(as_real(products.terms)), nan=np.inf).astype(np.float64)
        for read in (column.read for column in products.columns if column.read):
            subject, at = self.subjects.of(read.source), np.broadcast_to(read.at, sizes.shape)
            sizes = np.where(at == PADDING, np.minimum(sizes, -1), sizes)
            for axis, position in self._picked(subject, _spread(at, subject.axes)).items():
                sizes = np.where(_along(at, subject.axes, axis) == position, sizes, -2)
        return int(sizes.argmax())

    def _lead_in(self, read: Read, products: Products) -> int:
        places = np.broadcast_to(read.at, products.terms.shape)
        return max(int(places.flat[self.lead(products)]), 0) if places.size else 0

    def _lead_among(self, at: Numbers, subject: Subject, spread: Sequence[int]) -> int:
        for axis, position in self._picked(subject, spread).items():
            at = at[_along(at, subject.axes, axis) == position]
        return int(at[np.abs(as_real(subject.source.array.flat[at])).argmax()]) if at.size else 0

    def _picked(self, subject: Subject, spread: Sequence[int]) -> dict[int, int]:
        axes = subject.axes
        picked = dict(self.look.slices.get(subject.number, {}))
        if axes.example is not None and axes.example in spread:
            picked[axes.example] = self.look.choice.example
        return {axis: max(0, min(at, axes.shape[axis] - 1)) for axis, at in picked.items()}


def marks(at: Numbers, grid: Grid) -> Mask:
    """Those of some flat indices that lie in a grid's slice."""
    axes, at = grid.axes, at[at != PADDING]
    for axis, position in enumerate(grid.index):
        at = at if position is None else at[_along(at, axes, axis) == position]
    mask = np.zeros(grid.matrix.shape, bool)
    rows, columns = [np.zeros_like(at), np.zeros_like(at), *(_along(at, axes, x) for x in axes.plane)][-2:]
    mask[rows, columns] = True
    return mask


def outlining(index: Sequence[int], grid: Grid) -> Grid:
    return replace(grid, read=marks(flat(index, grid.array.shape), grid))


def position_of(index: Sequence[int], axes: Axes) -> Position:
    row, column = [0, 0, *(index[axis] for axis in axes.plane)][-2:]
    return row, column


def telling_index(subject: Subject, index: SliceIndex, example: int) -> tuple[int, ...]:
    """In a slice, the first `nan`, or else the largest number, or for an update the largest change."""
    axes, real = subject.axes, as_real(cut(subject.source.array, index))
    if subject.old is not None and subject.old.shape == axes.shape:
        real = real - as_real(cut(subject.old, index))
    is_batch = len(axes.plane) == 2 and axes.example == axes.plane[0]
    first = min(example, len(real) - 1) if is_batch else 0
    real = real[first : first + 1] if is_batch else real
    # Little is learnt from a mask, from a probability of 1, or from an edge, where there may be padding.
    is_plain = is_masked(real, largest_magnitude(real)) | (real == 1)
    if axes.is_image and min(real.shape) > 2:
        is_plain[[0, -1]] = is_plain[:, [0, -1]] = True
    sizes = np.abs(real)
    telling = np.where(is_plain & np.isfinite(real), 0, sizes)
    row, column = unflat(int((telling if telling.any() else sizes).argmax()), real.shape)
    found = dict(zip(axes.plane[::-1], (column, row + first), strict=False))
    return tuple(found[axis] if at is None else at for axis, at in enumerate(index))


def scaled(row: GridRow) -> tuple[Grid | Operator, ...]:
    """A row's gradients share one scale, as do a variable's old and new values."""
    grids = [each for each in row if isinstance(each, Grid)]

    def scale(grid: Grid) -> float:
        alike = [x for x in grids if x.tone == grid.tone] if grid.tone in ("backward", "state") else [grid]
        return largest_magnitude(*(each.matrix for each in alike))

    return tuple(replace(each, scale=scale(each)) if isinstance(each, Grid) else each for each in row)


def _along(at: Numbers, axes: Axes, axis: int) -> Numbers:
    return np.asarray(at // int(np.prod(axes.shape[axis + 1 :])) % axes.shape[axis])


def _spread(at: Numbers, axes: Axes) -> tuple[int, ...]:
    """The axes, besides the slice's own, along which some flat indices differ."""
    at = at[at != PADDING]
    return tuple(axis for axis in axes.pickers if at.size and np.ptp(_along(at, axes, axis)))
