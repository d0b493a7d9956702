"""A `Picture` as SVG around the origin: small on a wire, or larger in a tip. No choice changes its size."""

import math
from typing import NamedTuple

import numpy as np

from flowlab.scene.numbers import shorten
from flowlab.scene.pictures import MOST_TILES, Picture
from flowlab.scene.slices import SliceChoice
from flowlab.view.keeping import kept
from flowlab.view.markup import Markup, join, unless_empty
from flowlab.view.signs import readings
from flowlab.view.svg.heat import Tile, bitmap, heat_map
from flowlab.view.svg.pen import Point, Rect, code_width, moved, rectangle, write

PADDING = 2.0
GAP = 4.0
LABEL_SIZE = 11.0
LABELLED_CELL = 13.0
LONGEST_LABEL = 8


class Room(NamedTuple):
    """The sizes of tiles and of their cells."""

    pixel: float  # The smallest cell of an image or a strip,
    block: float  # and of a matrix.
    cell: float  # The largest. So are the rest.
    lone_image: float  # The side of an image that has one channel.
    image: float
    matrix: Point
    strip: Point
    labels: int  # Along one axis.
    labelled_width: float  # Of all the tiles together.


SMALL = Room(1.4, 2.4, 9, 56, 42, (48, 36), (80, 14), 8, 100)
LARGE = Room(2.8, 5, 16, 112, 84, (120, 96), (252, 18), 24, 300)


class _Plan(NamedTuple):
    tile: Tile
    tiles: int
    row_labels: tuple[str, ...]
    column_labels: tuple[str, ...]
    left: float  # The room for the labels.
    top: float
    more: str  # "+29"

    @property
    def size(self) -> Point:
        width = self.tiles * (self.tile.width + GAP) - GAP
        more = code_width(self.more, LABEL_SIZE) + GAP if self.more else 0
        return self.left + width + more + 2 * PADDING, max(self.top + self.tile.height, 12) + 2 * PADDING


@kept
def size(picture: Picture, room: Room = SMALL) -> Point:
    return _plan(picture, room).size if picture.form in ("tiles", "colour") else readings.size(picture)


def draw(picture: Picture, choice: SliceChoice, room: Room = SMALL) -> Markup:
    """The first choice is drawn again for every folding of the graph, so it is kept."""
    return (_kept_drawing if choice == SliceChoice() else _draw)(picture, choice, room)


def _draw(picture: Picture, choice: SliceChoice, room: Room) -> Markup:
    if picture.form not in ("tiles", "colour"):
        return readings.draw(picture, choice)
    plan = _plan(picture, room)
    width, tile = plan.size[0], plan.tile
    frame, pitch, parts = Rect(0, 0, tile.width, tile.height), tile.width + GAP, [_row_labels(plan)]
    if picture.form == "colour":
        parts.append(_photograph(picture, choice, tile))
    else:
        tiles = picture.tiles(choice, plan.tiles)
        scale, chosen = picture.scale_for(tiles), min(choice.channel, picture.channels - 1)
        for at, (channel, real) in enumerate(zip(picture.in_view(choice, plan.tiles), tiles, strict=True)):
            ring = rectangle(frame.grown(1), 1.5, "chosen") if channel == chosen and plan.tiles > 1 else None
            parts.append(moved(at * pitch, 0, heat_map(real, scale, tile), ring, _column_labels(plan)))
    if plan.more:
        parts.append(write(plan.tiles * pitch, tile.height / 2, plan.more, "dimensions", "start"))
    return moved(plan.left + PADDING - width / 2, (plan.top - tile.height) / 2, parts)


_kept_drawing = kept(_draw)


def tile_of(picture: Picture, room: Room = SMALL) -> tuple[Tile, int]:
    """The heat maps that it is drawn with, and how many."""
    plan = _plan(picture, room)
    return plan.tile, plan.tiles


@kept
def _plan(picture: Picture, room: Room) -> _Plan:
    rows, columns = picture.size
    count = 1 if picture.form == "colour" else min(picture.channels, MOST_TILES)
    row_labels, column_labels = (
        tuple(shorten(each, LONGEST_LABEL) for each in labels) if len(labels) <= room.labels else ()
        for labels in map(picture.axes.labels_of, picture.plane)
    )
    if room is SMALL and (picture.is_gradient or not (column_labels and (row_labels or rows == 1))):
        row_labels = column_labels = ()  # Tokens beside every tensor of a sequence would swamp the graph.
    tile = _tile(picture, room, count)
    if row_labels:
        tile = tile._replace(rows=rows, height=rows * max(LABELLED_CELL, tile.height / rows))
    if column_labels:
        tile = tile._replace(columns=columns, width=columns * max(LABELLED_CELL, tile.width / columns))
    if not picture.axes.is_image:
        widest = room.labelled_width if column_labels else 3 * room.image + 24
        count = max(1, min(count, int(widest // tile.width)))
    left, top = (
        max(code_width(each, LABEL_SIZE) for each in labels) + 4 if labels else 0
        for labels in (row_labels, column_labels)
    )
    rest = 0 if picture.form == "colour" else picture.channels - count
    return _Plan(tile, count, row_labels, column_labels, left, top, f"+{rest}" if rest else "")


def _tile(picture: Picture, room: Room, count: int) -> Tile:
    rows, columns = picture.size
    if picture.axes.is_image or (rows == columns > 1):  # Its cells are square.
        side = room.matrix[0] if not picture.axes.is_image else room.image if count > 1 else room.lone_image
        cell = min(room.cell, side / max(rows, columns))
        cell = math.floor(cell) if cell >= 3 else cell
        width, height = max(columns * cell, 4), max(rows * cell, 4)
    elif rows == 1:
        width, height = min(room.strip[0], columns * room.cell), room.strip[1]
    else:
        width, height = min(room.matrix[0], columns * room.cell), min(room.matrix[1], rows * room.cell)
    smallest = room.pixel if picture.axes.is_image or rows == 1 else room.block
    return Tile(
        min(rows, int(height / smallest) or 1), min(columns, int(width / smallest) or 1), width, height
    )


def _row_labels(plan: _Plan) -> Markup:
    down = plan.tile.height / plan.tile.rows
    return join(write(-4, (at + 0.5) * down, each, "entry", "end") for at, each in enumerate(plan.row_labels))


def _column_labels(plan: _Plan) -> Markup | None:
    across = plan.tile.width / plan.tile.columns
    words = (
        write(4, (at + 0.5) * across, each, "entry", "start") for at, each in enumerate(plan.column_labels)
    )
    return unless_empty("g", words, transform="rotate(-90)")


def _photograph(picture: Picture, choice: SliceChoice, tile: Tile) -> Markup:
    stride = math.ceil(max(picture.size) / max(tile.width, tile.height))
    pixels = np.stack([each[::stride, ::stride] for each in picture.tiles(choice)], -1)
    pixels = pixels * 255.0 if picture.array.max() <= 1 else pixels
    return bitmap(pixels.round().astype(np.uint8), float(tile.width), float(tile.height), "photograph")
