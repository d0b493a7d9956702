"""An array, cut down to what a view shows of it. However large the array, its summary is small."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flowlab.messages import say
from flowlab.scene.numbers import SIGNIFICANT_DIGITS, exact, number, shorten
from flowlab.scene.pictures import GRID_SIDE, Picture
from flowlab.scene.scale import LEVELS, MASK, as_real, is_masked, largest_magnitude
from flowlab.scene.slices import Axes

LONGEST_LINE = 26  # A vector that takes more characters than this is shown as a grid.
LONGEST_EXACT = 400


class NumberCell(NamedTuple):
    """One entry of a grid. Most belong to a corner that nobody opens, so it is worded only on demand."""

    item: Any
    real: float
    scale: float
    digits: int = SIGNIFICANT_DIGITS

    @property
    def text(self) -> str:
        return number(self.item, self.digits)

    @property
    def exact(self) -> str:
        return shorten(exact(self.item), LONGEST_EXACT)

    @property
    def level(self) -> int:
        """Its magnitude, from 0 to LEVELS - 1."""
        if self.real < -self.scale and is_masked(self.real, self.scale):
            return 0
        return LEVELS - 1 if self.broken else math.ceil(min(abs(self.real) / self.scale, 1) * (LEVELS - 1))

    @property
    def negative(self) -> bool:
        return self.real < 0

    @property
    def broken(self) -> bool:
        return not math.isfinite(self.real)


@dataclass(frozen=True)
class ShownValue:
    """A value as shown. `ShownValue("?")` is just that text; `summarise` makes one from an array."""

    text: str  # On one line: "−3.5", "[40, 60]", "[[1, 2], [0, 1]]"; for a large array, its range.
    exact: str = ""  # On hover: full precision, or for a large array its statistics.
    cells: tuple[tuple[NumberCell, ...], ...] = ()  # A small matrix, or the first corner of a large one.
    broken: bool = False  # It holds a nan or an inf.
    entries: tuple[NumberCell, ...] = ()  # Of a short vector, which a crowded graph stands upright.
    is_large: bool = False  # Too large to write out.
    is_uniform: bool = False  # A large array of one number, whose picture would say nothing.
    picture: Picture | None = field(default=None, compare=False)  # It is drawn in place of the cells.
    array: NDArray[Any] | None = field(default=None, compare=False)  # What it summarises, unless a scalar.
    least: float = 0  # The lowest entry that is a number.

    @property
    def shows_numbers(self) -> bool:
        """Whether it is drawn as a grid of all its numbers."""
        return bool(self.cells) and not (self.is_large or self.picture)


@dataclass(frozen=True)
class Series:
    """One number for each of several runs."""

    values: tuple[float | None, ...]  # None where a run did not compute it.
    labels: tuple[str, ...]  # The runs' numbers.
    current: int | None = None  # An index.


def is_written_out(array: NDArray[Any]) -> bool:
    """Whether it is small enough for a view to show each of its numbers."""
    return array.ndim <= 2 and max(array.shape, default=0) <= GRID_SIDE or array.size <= 2 * GRID_SIDE


def summarise(value: ArrayLike, scale: float | None = None, digits: int = SIGNIFICANT_DIGITS) -> ShownValue:
    """What a view shows of an array. `scale` is the magnitude drawn strongest: by default, its largest."""
    array = np.asarray(value)
    if array.size == 0:
        return ShownValue("[]", str(array.shape))
    real = as_real(array)
    if array.ndim == 0:
        full = shorten(exact(array), LONGEST_EXACT)
        return ShownValue(number(array, digits), full, broken=not math.isfinite(real))

    matrix, real = _as_matrix(array), _as_matrix(real)
    least, most = float(real.min()), float(real.max())
    broken = not (math.isfinite(least) and math.isfinite(most))
    if scale is None:
        scale = largest_magnitude(real) if broken or least <= MASK / 2 else max(-least, most)
    scale = scale or 1.0
    lowest = float(real.min(initial=0, where=np.isfinite(real))) if broken else least
    summary = partial(ShownValue, broken=broken, array=array, least=lowest)
    if is_written_out(array):
        text = nested_text(array, partial(number, digits=digits))
        full = shorten(nested_text(array, exact), LONGEST_EXACT)
        cells = _corner(matrix, real, scale, digits) if max(matrix.shape) <= GRID_SIDE else ()
        entries = cells[0] if cells and array.ndim == 1 else ()
        if array.ndim != 2 and len(text if cells else nested_text(array, number)) <= LONGEST_LINE:
            return summary(text, full, entries=entries)
        if cells:
            return summary(text, full, cells, entries=entries)
    if array.dtype.kind in "OSU":
        return ShownValue(f"[{number(array.flat[0])}, …]", say("view.strings", count=array.size))
    is_whole = array.dtype.kind in "biu"  # As floats, large integers would lose their last digits.
    finite = real[np.isfinite(real)] if broken else real
    if broken and finite.size:
        least, most = float(finite.min()), float(finite.max())
    low, high = (number(x, digits) for x in ((array.min(), array.max()) if is_whole else (least, most)))
    faults = [number(each) for each in np.unique(real[~np.isfinite(real)])] if broken else []
    is_uniform = len(faults) == 1 if not finite.size else low == high and not broken
    span = [] if not finite.size else [low if low == high else f"{low} … {high}"]
    text = ", ".join(span + faults)
    with np.errstate(all="ignore"):
        mean = number(float(finite.sum(dtype=np.float64)) / max(finite.size, 1))
    statistics = [say("view.statistics", low=low, mean=mean, high=high)] if finite.size else []
    statistics += [say("array_view.not_finite", count=real.size - finite.size)] if broken else []
    return summary(
        say("view.all_equal", value=text) if is_uniform else text,
        "; ".join(statistics),
        _corner(matrix, real, scale, digits),
        is_large=True,
        is_uniform=is_uniform,
        picture=None if is_uniform else Picture.of(array, Axes.plain(array.shape)),
    )


def _as_matrix(array: NDArray[Any]) -> NDArray[Any]:
    """A vector as one row; anything else with a row for each index of its first axis."""
    return array.reshape(1 if array.ndim == 1 else len(array), -1)


def nested_text(array: NDArray[Any], write: Callable[[Any], str]) -> str:
    """As Python would write its lists."""
    return f"[{', '.join(nested_text(each, write) for each in array)}]" if np.ndim(array) else write(array)


def number_cells(
    matrix: NDArray[Any], real: NDArray[Any], scale: float, digits: int = SIGNIFICANT_DIGITS
) -> tuple[tuple[NumberCell, ...], ...]:
    rows = zip(matrix, real.tolist(), strict=True)
    return tuple(
        tuple(NumberCell(item, size, scale, digits) for item, size in zip(*row, strict=True)) for row in rows
    )


def _corner(
    matrix: NDArray[Any], real: NDArray[Any], scale: float, digits: int
) -> tuple[tuple[NumberCell, ...], ...]:
    return number_cells(matrix[:GRID_SIDE, :GRID_SIDE], real[:GRID_SIDE, :GRID_SIDE], scale, digits)
