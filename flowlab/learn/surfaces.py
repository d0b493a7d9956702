"""A loss of two numbers as a contour map, with the paths that optimizers take across it."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from flowlab.engine.values import Array
from flowlab.learn.notices import BLUE, GREEN, GREY, ORANGE, Notice, prose
from flowlab.messages import fail, say
from flowlab.view.markup import image

WIDTH, HEIGHT = 720, 360
MARGIN = 22  # Above and below the map, for the names of its axes.
CONTOURS = 11
# A path has both a colour and a shape, and the colours read on a light or a dark page.
STYLES = ((BLUE, "●"), (ORANGE, "▲"), (GREEN, "■"), ("#b565c9", "◆"))


def surface(
    loss: Callable[[Any], Any],
    paths: Mapping[str, ArrayLike],
    *,
    x: tuple[float, float] = (-5, 5),
    y: tuple[float, float] = (-2.5, 2.5),
) -> Notice:
    """Draw `loss`, a function of `w[0]` and `w[1]` that works on arrays, over the ranges `x` and `y`."""
    tracks = {name: np.asarray(path, float) for name, path in paths.items()}
    if not 1 <= len(tracks) <= len(STYLES) or any(track.shape[1:] != (2,) for track in tracks.values()):
        raise fail(ValueError, "learn.bad_paths", most=len(STYLES))

    def pixels(points: Array) -> Array:
        fractions = (points - (x[0], y[1])) / (x[1] - x[0], y[0] - y[1])
        # A path that diverges leaves the picture, with coordinates that a browser can still draw.
        return np.clip(np.nan_to_num(fractions), -100, 100) * (WIDTH, HEIGHT)

    grid = np.array(np.meshgrid(np.linspace(*x, 81), np.linspace(*y, 61)))
    heights = np.asarray(loss(grid), float)
    shapes = [_line(pixels(line), GREY, 0.7) for line in _contours(grid, heights)]
    shapes.append(_marks(pixels(grid.reshape(2, -1).T[[np.nanargmin(heights)]]), "+", GREY, 22))
    lines, legend = [], []
    for (name, track), (colour, mark) in zip(tracks.items(), STYLES, strict=False):
        spots = pixels(track)
        start, steps = _marks(spots[:1], "○", GREY, 20), _marks(spots[1:], mark, colour, 10)
        shapes += [_line(spots, colour, 1.5), start, steps]
        with np.errstate(all="ignore"):
            height = f"{float(loss(track[-1])):.3g}"
        end = "({:.3g}, {:.3g})".format(*np.round(track[-1], 3) + 0.0)
        lines.append(say("learn.path", name=name, end=end, count=len(track) - 1, loss=height))
        legend.append(f'<div><span style="color:{colour}">{mark}</span> {prose(lines[-1])}</div>')
    text = "\n".join(lines)
    return Notice(text, f"{_image(shapes, text)}{''.join(legend)}<div>{say('learn.surface')}</div>")


def _contours(grid: Array, heights: Array) -> Iterator[Array]:
    from contourpy import contour_generator

    low, high = np.nanmin(heights), np.nanmax(heights)
    generator = contour_generator(grid[0], grid[1], heights, line_type="Separate")
    for fraction in np.linspace(0, 1, CONTOURS + 2)[1:-1]:
        # Evenly spaced in a bowl.
        yield from map(np.asarray, generator.lines(low + (high - low) * fraction**2))


def _line(points: Array, colour: str, width: float) -> str:
    corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{corners}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def _marks(points: Array, mark: str, colour: str, size: int) -> str:
    texts = "".join(f'<text x="{x:.1f}" y="{y:.1f}" dy=".33em">{mark}</text>' for x, y in points)
    return f'<g fill="{colour}" font-size="{size}">{texts}</g>'


def _image(shapes: list[str], description: str) -> str:
    """An `<img>`, because an untrusted notebook strips inline SVG."""
    size = f'width="{WIDTH}" height="{HEIGHT}"'
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT + 2 * MARGIN}" '
        f'font-family="sans-serif"><svg y="{MARGIN}" {size} text-anchor="middle">{"".join(shapes)}'
        f'<rect {size} fill="none" stroke="{GREY}"/></svg><g fill="{GREY}" font-size="14">'
        f'<text y="{MARGIN - 6}">↑ {say("learn.second_number")}</text>'
        f'<text x="{WIDTH}" y="{HEIGHT + 2 * MARGIN - 6}" text-anchor="end">{say("learn.first_number")} →</text>'
        "</g></svg>"
    )
    return str(image(svg, description))
