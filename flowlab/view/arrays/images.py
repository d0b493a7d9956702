"""An array as pictures, from the whole batch down to a few of its numbers."""

import math
import zlib
from itertools import product
from typing import Any

import numpy as np

from flowlab.engine.values import Array
from flowlab.messages import say
from flowlab.scene.pictures import shrunk
from flowlab.scene.scale import as_real
from flowlab.scene.slices import Axes
from flowlab.view.arrays.boxes import ShadedNumber, cell_figure, describe_cell
from flowlab.view.arrays.spread import Spread
from flowlab.view.markup import Markup, join, tag
from flowlab.view.svg.heat import Tile, bitmap, heat_map
from flowlab.view.svg.pen import code_width, prose_width
from flowlab.view.svg.pieces import Piece, across, down, key, label

SMALLEST_SIDE = 8
MOST_IMAGES = 8
MOST_CHANNELS = 3
MOST_PIXELS = 20_000  # In all the images together; larger ones are shrunk.
MOST_HEAT_CELLS = 12_000
HEAT_SIDE = 58
NARROWEST = 0.25  # Of an image's shorter side, as a share of the longer.
PATCH = 4
THUMBNAIL, LARGE, CHANNEL = 44, 116, 34  # Sides on the page.


def image_axes(array: Array) -> str | None:
    """What each axis would be if these were images: n for the batch, h, w, and c for channels."""
    shape = array.shape
    if array.dtype.kind not in "biuf" or not array.size:
        return None
    axes = {2: "hw", 3: "hwc" if shape[-1:] < (5,) else "nhw", 4: "nhwc"}.get(array.ndim)
    if axes == "nhwc" and not Axes.plain(shape).is_image and shape[1] != shape[2] == shape[3]:
        axes = "nchw"
    if axes is None or min(shape[axes.index("h")], shape[axes.index("w")]) < SMALLEST_SIDE:
        return None
    return axes


class Images:
    """`figure` shows the first image and channel; `choices[image][channel]` is what a pick changes.

    Shades of grey would hide a sign, a mask or a nan, so an array that has any gets the graph's heat maps.
    """

    def __init__(self, array: Array, axes: str, spread: Spread) -> None:
        self._axes, self._spread = axes, spread
        ordered = array.transpose([axes.index(axis) for axis in "nhwc" if axis in axes])
        self._batch = np.expand_dims(ordered, [at for at, axis in enumerate("nhwc") if axis not in axes])
        count, height, width, channels = self._batch.shape
        self._count = count if count <= MOST_IMAGES else MOST_IMAGES - 1
        self._channels = min(channels, MOST_CHANNELS)
        self._is_heat = spread.low < 0 or spread.broken > 0
        self._in_colour = not self._is_heat and (channels == 3 or (channels == 4 and axes[-1] == "c"))
        self._aspect = [max(side / max(height, width), NARROWEST) for side in (width, height)]
        self._planes = [*map(self._as_heat if self._is_heat else self._as_png, self._batch[: self._count])]
        self._id = f"fl{zlib.crc32(repr(self._planes).encode()):x}"  # Several figures may share a page.
        self.choices = [
            [self._choice(at, each) for each in range(self._channels)] for at in range(self._count)
        ]

        columns = [self._thumbnails()] if "n" in axes else []
        columns += [self._large(), *([self._channel_list()] if "c" in axes else []), self._patch()]
        arrow = Piece(22, 0, tag("path.leads", d="M0 80h20m-5 -4l5 4l-5 4"))
        row = across([part for column in columns for part in (arrow, column)][1:], 6)
        if self._is_heat:
            row = down([row, self._key()], 6)
        self.figure = Piece(row.width, row.height, self._definitions() + row.markup)

    def _as_png(self, image: Array) -> list[Markup]:
        """All its channels in one. A filter shows one of them in grey."""
        stride = math.ceil(math.sqrt(self._count * len(image) * image.shape[1] / MOST_PIXELS))
        rows, columns = (math.ceil(side / stride) for side in image.shape[:2])
        planes = [self._as_bytes(shrunk(image[..., at], rows, columns)) for at in range(self._channels)]
        pixels = planes[0] if self._channels == 1 else np.stack([planes[at] for at in (0, 1, -1)], -1)
        return [bitmap(pixels, 1, 1)]

    def _as_heat(self, image: Array) -> list[Markup]:
        """One for each channel."""
        side = min(HEAT_SIDE, math.isqrt(MOST_HEAT_CELLS // (self._count * self._channels)))
        # Too small for notches, since the same map is shown at several sizes.
        tile = Tile(min(len(image), side), min(image.shape[1], side), 10, 10)
        maps = (heat_map(as_real(image[..., at]), self._spread.scale, tile) for at in range(self._channels))
        return [tag("g.heat-map", each, transform="scale(.1)") for each in maps]

    def _as_bytes(self, images: Array) -> Array:
        """Bytes stay as they are. Anything else is stretched from black, its lowest value, to white."""
        if images.dtype == np.uint8 and self._spread.high > 16:
            return images
        scale = max(-self._spread.low, self._spread.high) or 1.0
        low, high = self._spread.low / scale, self._spread.high / scale
        if self._spread.low >= 0 and self._spread.high <= 1 and (self._in_colour or low == high):
            low, high = 0, 1 / scale
        levels = (images.astype(np.float64) / scale - low) / ((high - low) or 1)
        return np.asarray((np.nan_to_num(levels).clip(0, 1) * 255).round(), np.uint8)

    def _choice(self, image: int, channel: int) -> dict[str, Any]:
        top, left = self._liveliest_patch(image)
        _, height, width, _ = self._batch.shape
        rows, columns = range(top, top + PATCH), range(left, left + PATCH)
        title = ", ".join(
            map(str, self._index(image, f"{top}:{rows.stop}", f"{left}:{columns.stop}", channel))
        )
        places = product([image], rows, columns, [channel])
        cells = [(describe_cell(self._batch[at], self._spread.scale), self._index(*at)) for at in places]
        x, y = left / width * LARGE * self._aspect[0], top / height * LARGE * self._aspect[1]
        return {"title": f"[{title}]", "x": round(x, 1), "y": round(y, 1), "cells": cells}

    def _index(self, *in_batch: Any) -> tuple[Any, ...]:
        """The array's own index for an image, a row, a column and a channel."""
        return tuple(in_batch["nhwc".index(axis)] for axis in self._axes)

    def _liveliest_patch(self, image: int) -> tuple[int, int]:
        """The corner of the patch whose values differ most, since a flat one shows nothing."""
        _, height, width, _ = self._batch.shape
        tops = np.unique(np.linspace(0, height - PATCH, 32).astype(int))
        lefts = np.unique(np.linspace(0, width - PATCH, 32).astype(int))
        windows = np.lib.stride_tricks.sliding_window_view(self._batch[image, :, :, 0], (PATCH, PATCH))
        variety = self._as_bytes(windows[np.ix_(tops, lefts)]).var(axis=(2, 3))
        row, column = np.unravel_index(variety.argmax(), variety.shape)
        return int(tops[row]), int(lefts[column])

    def _definitions(self) -> Markup:
        """Each image is stored once, however many times it is shown."""
        markup = Markup()
        for at, planes in enumerate(self._planes):
            markup += join(tag("g", each, id=f"{self._id}-{at}-{plane}") for plane, each in enumerate(planes))
        for channel in range(0 if self._is_heat else self._channels):
            row = " ".join("1" if at == channel else "0" for at in range(5))
            matrix = tag("feColorMatrix", values=f"{row} {row} {row} 0 0 0 1 0")
            markup += tag("filter", matrix, id=f"{self._id}-c{channel}", color_interpolation_filters="sRGB")
        return tag("defs", markup, data_id=self._id)

    def _picture(self, image: int, side: float, channel: int | None, role: str | None = None) -> Markup:
        width, height = (side * share for share in self._aspect)
        plane = (channel or 0) * self._is_heat
        address, scale = f"#{self._id}-{image}-{plane}", f"scale({width:.1f} {height:.1f})"
        follows = "picked" if self._is_heat and role == "large" else plane
        use = tag("use", href=address, transform=scale, data_role=role, data_plane=follows)
        if channel is None and not self._in_colour:
            channel = 0
        is_whole = channel is None or self._channels == 1 or self._is_heat
        grey = None if is_whole else f"url(#{self._id}-c{channel})"
        return tag("g", use, filter=grey) + tag("rect.hairline", width=width, height=height)

    def _option(self, kind: str, at: int, side: float, markup: Markup) -> Markup:
        width, height = (side * share + 4 for share in self._aspect)
        ring = tag("rect.picked", x=-2, y=-2, width=width, height=height, rx=3)
        state: dict[str, Any] = {f"data_{kind}": at, "aria_pressed": str(at == 0).lower()}
        return tag("g.option", markup + ring, role="button", tabindex=0, **state)

    def _thumbnails(self) -> Piece:
        count, tall = len(self._batch), THUMBNAIL * self._aspect[1]
        tiles = []
        for at in range(self._count):
            # In brackets, because a bare number under a picture of a digit reads as its label.
            caption = tag("text.faint.middle", f"[{at}]", x=THUMBNAIL / 2, y=tall + 13)
            tiles.append(self._option("image", at, THUMBNAIL, self._picture(at, THUMBNAIL, None) + caption))
        if count > self._count:
            rest = tag("text.faint.middle", f"+{count - self._count}", x=THUMBNAIL / 2, y=tall / 2 + 4)
            tiles.append(tag("rect.hairline", width=THUMBNAIL, height=tall) + rest)
        figures = [Piece(THUMBNAIL, tall + 16, tile) for tile in tiles]
        rows = [across(figures[start : start + 4], 6) for start in range(0, len(figures), 4)]
        return down([self._heading("n"), *rows], 3)

    def _large(self) -> Piece:
        _, height, width, _ = self._batch.shape
        first = self.choices[0][0]
        wide, tall = (LARGE * share for share in self._aspect)
        along, deep = max(3.0, PATCH / width * wide), max(3.0, PATCH / height * tall)
        window = tag("rect.window", x=first["x"], y=first["y"], width=along, height=deep)
        picture = Piece(LARGE, LARGE, self._picture(0, LARGE, None, "large") + window)
        return down([self._heading("hw"), picture], 3)

    def _channel_list(self) -> Piece:
        rows = []
        for at in range(self._channels):
            words = f"{at} {'RGB'[at] * self._in_colour}"
            name = tag("text.faint", words, x=CHANNEL + 8, y=CHANNEL * self._aspect[1] / 2 + 4)
            option = self._option("channel", at, CHANNEL, self._picture(0, CHANNEL, at, "channel") + name)
            rows.append(Piece(CHANNEL + 32, CHANNEL + 4, option))
        return down([self._heading("c"), *rows], 3)

    def _patch(self) -> Piece:
        choices = [choice for choices in self.choices for choice in choices]
        width = max(30.0, *(code_width(cell.text) + 6 for choice in choices for cell, _ in choice["cells"]))
        first: list[tuple[ShadedNumber, tuple[int, ...]]] = choices[0]["cells"]
        cells = [cell_figure(cell._replace(negative=False), index, width, 27.5) for cell, index in first]
        grid = down((across(cells[start : start + PATCH], 2) for start in range(0, len(cells), PATCH)), 2)
        title = label(choices[0]["title"], "heavy")
        title = title._replace(width=max(code_width(choice["title"]) for choice in choices))
        patch = down([title, grid], 3)
        return patch._replace(markup=tag("g", patch.markup, data_role="patch"))

    def _key(self) -> Piece:
        entries = [("", "view.legend_magnitude"), ("fl-below", "view.legend_negative")]
        entries += [("fl-broken", "pictures.not_finite")] * (self._spread.broken > 0)
        figures = []
        for style, words in entries:
            swatch = tag("path", d="M0 8h12", stroke_width=12, class_=f"fl-heat fl-level3 {style}")
            icon = Piece(12, 16, tag("g.heat-map", swatch))
            figures.append(key(icon, say(words), 5, "quiet"))
        return across(figures, 14)

    def _heading(self, axes: str) -> Piece:
        what, where = self.meanings()[axes]
        markup = tag("tspan.heavy", what) + tag("tspan.quiet", f" {where}")
        return Piece(prose_width(f"{what} {where}", 12), 18, tag("text.sentence", markup, y=12))

    def meanings(self) -> dict[str, tuple[str, str]]:
        """What each axis is taken to be, and which axis that is: "50 images", "axis 0"."""
        count, height, width, channels = self._batch.shape
        is_rgb = channels == 3 and self._in_colour
        colours = say("array_view.colours" if is_rgb else "array_view.channels", count=channels)
        first = self._axes.index("h")
        found = {
            "n": (say("array_view.images", count=count), say("array_view.axis", axis=0)),
            "hw": (f"{height} × {width}", say("array_view.axes", first=first, second=first + 1)),
            "c": (colours, say("array_view.axis", axis=self._axes.find("c"))),
        }
        return {axes: meaning for axes, meaning in found.items() if axes in self._axes}
