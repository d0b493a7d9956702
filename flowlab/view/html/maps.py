"""The heat map of a slice that is too large to write out, with a frame around the part that is written."""

import numpy as np

from flowlab.scene.scale import as_real
from flowlab.scene.sheets import Grid
from flowlab.view.html.windows import Window, patch_of
from flowlab.view.markup import Markup, classes, tag
from flowlab.view.svg.heat import Tile, heat_map

HEIGHT, WIDEST, NARROWEST, STRIP_HEIGHT = 56, 96, 28, 14
MOST_BLOCKS = 28  # Along a side.
LEAST_FRAME = 4.0


def map_html(grid: Grid, window: Window) -> Markup:
    rows, columns = grid.matrix.shape
    width = int(np.clip(HEIGHT * columns / rows, NARROWEST, WIDEST))
    height = int(np.clip(width * rows / columns, STRIP_HEIGHT, HEIGHT))
    tile = Tile(min(rows, MOST_BLOCKS), min(columns, MOST_BLOCKS), width, height)
    frames = [_frame(window, grid, width, height, "window")]
    if (patch := patch_of(grid)).rows:
        frames.insert(0, _frame(patch, grid, width, height, "reach"))
    blocks = tag(f"g.{grid.tone}", heat_map(as_real(grid.matrix), grid.scale, tile))
    return tag("svg.svg.map", blocks, frames, width=width, height=height, aria_hidden="true")


def _frame(window: Window, grid: Grid, width: int, height: int, style: str) -> Markup:
    def along(span: range, size: int, length: int) -> tuple[float, float]:
        extent = max(length * len(span) / size, LEAST_FRAME)
        return min(length * span.start / size, length - extent), extent

    (y, down), (x, across) = map(along, window, grid.matrix.shape, (height, width))
    return tag("rect", x=float(x), y=float(y), width=across, height=down, class_=classes(style))
