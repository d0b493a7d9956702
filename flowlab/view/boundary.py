"""A decision boundary beside its hidden units: a still picture, and a script that steps through training."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from contourpy import contour_generator

from flowlab.engine.values import Array
from flowlab.messages import say
from flowlab.scene.boundary import Frame, HiddenLayer, Plane
from flowlab.scene.numbers import apart, number, shorten
from flowlab.scene.png import png
from flowlab.view.markup import Markup, data_address, html_page, join, tag
from flowlab.view.scripts import script
from flowlab.view.sketches import save_as, sketch_card
from flowlab.view.svg.files import sketch
from flowlab.view.svg.pen import code_width, outline
from flowlab.view.svg.pieces import Piece, across, down, key, label, wrapped
from flowlab.view.svg.portable import portable

SIDE, TILE, GAP, WIDTH = 320, 48, 5, 820
MOST_POINTS = 600
SHADES = 16
# A class has a colour and a shape. The colours read on a light or a dark page.
COLOURS = "#2f86d9 #e8791e #2da44e #b565c9 #d6455d #9c8b1e #1fa7a7 #8a6a52 #e377c2 #7d8590".split()  # noqa: SIM905
SHAPES = (
    "m-3.4 0a3.4 3.4 0 1 0 0-.1z",
    "m0-4.4 4.2 7.4h-8.4z",
    "m-3-3h6v6h-6z",
    "m0-4.4 4.4 4.4-4.4 4.4-4.4-4.4z",
)
SIGNS = "#9a5bd0", "#b08a00"  # Of a hidden unit: positive, negative.


def caption(frame: Frame) -> str:
    said = say("boundary.caption", step=frame.step, percent=number(100 * frame.accuracy))
    return f"{said} {say('boundary.nan')}" if np.isnan(frame.scores).any() else said


def save(path: str | os.PathLike[str], plane: Plane, frames: Sequence[Frame]) -> None:
    def picture() -> str:
        heading = label(caption(frames[-1]), "sentence", "heavy")
        return portable(sketch(down([heading, _figure(plane, frames[-1])], 6)))

    save_as(path, svg=picture, html=lambda: html_page(say("boundary.title"), Markup(card(plane, frames))))


def card(plane: Plane, frames: Sequence[Frame]) -> str:
    """The latest frame, which even an untrusted notebook shows. The script adds the others."""
    latest = caption(frames[-1])
    header = tag("b", say("boundary.title")), " ", tag("span", latest)
    data = {
        "words": {word: say(f"boundary.{word}") for word in ("play", "pause", "slider")},
        "frames": [[caption(each), _regions(each), _layers(each).markup] for each in frames],
    }
    shown = sketch_card(header, _figure(plane, frames[-1]), latest)
    return str(shown + script("view/static/boundary.js", "showBoundary", data))


def _figure(plane: Plane, frame: Frame) -> Piece:
    layers = _layers(frame)
    beside = layers._replace(markup=tag("g", layers.markup, data_role="layers"))
    classes = [_key(_mark(at, 6, 8), shorten(name, 20)) for at, name in enumerate(plane.names)]
    notes = [label(plane.rule, "sentence", "quiet")]
    if len(plane.points) > MOST_POINTS:
        notes.append(label(say("boundary.some_points", most=MOST_POINTS), "sentence", "quiet"))
    return down([across([_map(plane, frame), beside], 22), wrapped([*classes, *notes], 12, WIDTH)], 6)


def _map(plane: Plane, frame: Frame) -> Piece:
    (left, right), (bottom, top) = map(apart, zip(plane.low, plane.high, strict=True))
    gutter = max(code_width(top), code_width(bottom), code_width("x₂")) + 6
    drawn = np.unique(np.linspace(0, len(plane.points) - 1, MOST_POINTS).astype(int))
    places = (plane.points[drawn] - plane.low) / (plane.high - plane.low) * SIDE
    texts = [(top, -5, 10, "end"), ("x₂", -5, SIDE // 2, "end"), (bottom, -5, SIDE, "end")]
    below = (left, 0, "start"), ("x₁", SIDE // 2, "middle"), (right, SIDE, "end")
    texts += [(text, x, SIDE + 14, anchor) for text, x, anchor in below]
    markup = join(
        tag("g", _regions(frame), data_role="regions"),
        [_mark(at, x, SIDE - y) for at, (x, y) in zip(plane.classes[drawn], places.tolist(), strict=True)],
        tag("rect.hairline", width=SIDE, height=SIDE),
        [tag("text.faint", text, x=x, y=y, text_anchor=anchor) for text, x, y, anchor in texts],
    )
    return Piece(gutter + SIDE, SIDE + 18, Piece(0, 0, markup).at(gutter, 0))


def _regions(frame: Frame) -> Markup:
    """Each place has the winner's colour, the stronger the more it leads by. A line runs where two classes tie."""
    scores = np.nan_to_num(frame.scores)
    second, first = np.sort(scores, 0)[-2:]
    strength = np.where(first > second, 0.08 + 0.4 * (first - second), 0)
    middles = (np.arange(scores.shape[1]) + 0.5) / scores.shape[1] * SIDE
    commands: list[Any] = []
    for at in range(1 if len(scores) == 2 else len(scores)):
        lead = frame.scores[at] - np.delete(frame.scores, at, 0).max(0)
        for line in contour_generator(middles, middles, lead, line_type="Separate").lines(0):
            commands += ["M", *np.asarray(line).ravel().tolist()]
    return join(
        _picture(scores.argmax(0), strength, COLOURS[: len(scores)], SIDE),
        tag("path.leads", d=outline(*commands)),
    )


def _layers(frame: Frame) -> Piece:
    if not frame.layers:
        return Piece(0, 0)
    signs = [
        _key(tag("rect", y=3, width=10, height=10, fill=colour), say(f"boundary.{sign}"))
        for colour, sign in zip(SIGNS, ("positive", "negative"), strict=True)
    ]
    heading = across([label(say("boundary.units"), "sentence", "heavy"), *signs], 10)
    return down([heading, *map(_layer, frame.layers)], 6)


def _layer(layer: HiddenLayer) -> Piece:
    """The units of a layer share one scale."""
    maps = np.where(np.isfinite(layer.maps), layer.maps, 0)
    scale, tiles = float(np.abs(maps).max(initial=0)), []
    for at, values in enumerate(maps):
        low, high = number(layer.maps[at].min()), number(layer.maps[at].max())
        message = "boundary.steady_unit" if low == high else "boundary.unit"
        tip = say(message, layer=layer.name, unit=at, low=low, high=high)
        coarse = values.reshape(len(values) // 2, 2, -1, 2).mean((1, 3), dtype=np.float64)
        picture = _picture(coarse < 0, 0.85 * np.abs(coarse) / (scale or 1), SIGNS, TILE)
        frame = tag("rect.hairline", width=TILE, height=TILE)
        tiles.append(Piece(TILE, TILE, tag("g", tag("title", tip), picture, frame, data_role="unit")))
    words = say(
        "boundary.layer_scale", layer=layer.name, shown=len(maps), count=layer.width, scale=number(scale)
    )
    row = down([label(words, "sentence", "quiet"), across(tiles, GAP)], 0)
    return row._replace(width=max(row.width, 8 * (TILE + GAP)))  # Room for the words of any frame.


def _picture(hues: Array, strength: Array, colours: Sequence[str], side: int) -> Markup:
    """See-through, so that it suits either theme."""
    shades = np.rint(strength / (strongest := float(strength.max()) or 1) * (SHADES - 1))
    palette = b"".join(bytes.fromhex(each[1:]) * SHADES for each in colours)
    alphas = bytes(round(255 * strongest * at / (SHADES - 1)) for at in range(SHADES)) * len(colours)
    source = data_address(png(hues * SHADES + shades, palette, alphas), "png")
    return tag("image", href=source, width=side, height=side, image_rendering="auto")


def _mark(index: int, x: float, y: float) -> Markup:
    shape = outline("M", float(x), float(y), SHAPES[index % len(SHAPES)])
    return tag("path", d=shape, fill=COLOURS[index], stroke="#fff", stroke_width=0.7)


def _key(mark: Markup, text: str) -> Piece:
    return key(Piece(12, 18, mark), text, 3)
