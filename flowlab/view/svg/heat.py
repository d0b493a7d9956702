"""One matrix as a heat map: a path for each strength, with a stroke for each stretch of cells."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flowlab.engine.values import Array
from flowlab.scene.pictures import shrunk
from flowlab.scene.png import png
from flowlab.scene.scale import LEVELS, is_masked, levels
from flowlab.view.markup import Markup, classes, data_address, join, tag
from flowlab.view.svg.pen import Rect, path, rectangle

SMALLEST_NOTCHED = 8.0  # A negative cell that is any smaller takes a second hue.
_MASKED, _BROKEN = 2 * LEVELS, 2 * LEVELS + 1
_RUN = re.compile(rb"([^\0])\1*")
_STYLES = [
    *(f"heat level{level}" for level in range(LEVELS)),
    *(f"heat below level{level}" for level in range(LEVELS)),
    "heat masked",
    "heat broken",
]


class Tile(NamedTuple):
    """How many cells a heat map has, and its size on the page."""

    rows: int
    columns: int
    width: float
    height: float

    @property
    def is_notched(self) -> bool:
        return min(self.width / self.columns, self.height / self.rows) >= SMALLEST_NOTCHED


def heat_map(real: Array, scale: float, tile: Tile) -> Markup:
    """With its top left corner at the origin."""
    masked = is_masked(real, scale)
    cells = shrunk(real, tile.rows, tile.columns, masked if masked.any() else None)
    codes, masked = levels(cells, scale), is_masked(cells, scale)
    negative = (cells < 0) & np.isfinite(cells) & ~masked
    if not tile.is_notched:
        codes[negative] += LEVELS
    codes[masked], codes[~np.isfinite(cells)] = _MASKED, _BROKEN
    across, down = tile.width / tile.columns, tile.height / tile.rows
    paths = [
        path(strokes, style=_STYLES[code]) for code, strokes in _strokes(codes.tobytes(), codes.shape[1])
    ]
    if tile.is_notched and negative.any():
        side = min(5.0, 0.55 * min(across, down))
        paths.append(path(_notches(negative, side / across, side / down), style="notch"))
    return join(
        rectangle(Rect(0, 0, tile.width, tile.height), 0, "zeros"),
        tag("g", paths, transform=f"matrix({across:.4g} 0 0 {down:.4g} 0 {down / 2:.3g})"),
    )


def bitmap(pixels: NDArray[np.uint8], width: float, height: float, style: str = "") -> Markup:
    """Grey or colour pixels, stretched to a size."""
    address = data_address(png(pixels), "png")
    return tag(
        "image", href=address, width=width, height=height, preserveAspectRatio="none", class_=classes(style)
    )


def _notches(negative: NDArray[np.bool_], width: float, height: float) -> str:
    notch = f"h{width:.1f}l-{width:.1f} {height:.1f}z".replace("0.", ".")
    moves = np.diff(np.argwhere(negative), axis=0, prepend=0).tolist()
    return "M0-.5" + "".join(f"m{x} {y}{notch}" for y, x in moves)


@lru_cache(maxsize=256)  # The sheets of one step all have the same maps.
def _strokes(codes: bytes, columns: int) -> list[tuple[int, str]]:
    """For each code but 0, path data. A move is relative to the last stroke's end, which takes half the characters."""
    moves: dict[int, list[str]] = defaultdict(list)
    ends: dict[int, tuple[int, int]] = {}
    for row in range(len(codes) // columns):
        for run in _RUN.finditer(codes[row * columns : (row + 1) * columns]):
            code, (start, end) = run[1][0], run.span()
            x, y = ends.get(code, (0, 0))
            moves[code].append(f"m{start - x} {row - y}h{end - start}")
            ends[code] = end, row
    return [(code, "".join(moves[code])) for code in sorted(moves)]
