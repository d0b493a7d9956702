"""A small picture of a board, for a notebook that is read without its kernel."""

from collections.abc import Callable
from itertools import zip_longest
from typing import Any

import numpy as np

from flowlab.dashboard.content import COLOURS, Content, describe
from flowlab.dashboard.pages import TileJson, thinned
from flowlab.engine.values import Array
from flowlab.messages import say
from flowlab.scene.numbers import shorten
from flowlab.view.markup import Markup, image, join, tag
from flowlab.view.svg import charts
from flowlab.view.svg.files import sketch
from flowlab.view.svg.pen import code_width, outline
from flowlab.view.svg.pieces import Piece, across, down, label, wrapped

MOST_TILES = 6
MOST_LINES = 6
POINTS_IN_A_LINE = 80
POINTS_IN_A_CLOUD = 300
LEFT, RIGHT, HEIGHT = 56, 252, 110  # Of the axes. Long numbers take more room on the left.
DASHES = (None, "6 3", "2 3")


def still(parts: dict[str, Any]) -> Markup:
    """The first few charts, as SVG: those of the chosen tab, or else some of each kind."""
    frame = parts["frame"]
    tabs = [frame["tab"]] if frame["tab"] in _SKETCHES else _SKETCHES
    in_turn = zip_longest(*([(tab, tile) for tile in parts[tab]] for tab in tabs))
    chosen = [each for turn in in_turn for each in turn if each][:MOST_TILES]
    sketches = []
    for tab, tile in sorted(chosen, key=lambda each: list(_SKETCHES).index(each[0])):
        title = tile["tag"] if tile.get("run", ".") == "." else f"{tile['tag']} [{tile['run']}]"
        sketches.append(down([label(shorten(title, 34), "heavy"), _SKETCHES[tab](tile, frame["runs"])], 6))
    return sketch(wrapped(sketches or [label(frame["title"])], 22, 820))


def still_html(content: Content) -> Markup:
    """The charts; or the graph, if that tab was chosen or there is no chart; or the board in words."""
    with content.lock:
        parts, server = content.parts, next(filter(None, content.graphs.servers), None)
    tab = parts["frame"]["tab"]
    has_charts = any(parts[each] for each in ([tab] if tab in _SKETCHES else _SKETCHES))
    if server and (tab == "graph" or not has_charts):
        return server.still()
    return image(still(parts), describe(parts)) if has_charts else tag("pre", describe(parts))


def _lines(tile: TileJson, runs: list[str]) -> Piece:
    lines = tile["lines"][:MOST_LINES]
    steps = [np.array(line["steps"], float) for line in lines]
    values = [np.array(line["values"], float) for line in lines]
    plot = _plot(np.concatenate(steps), np.concatenate(values))
    marks, keys = [], []
    for line, x, y in zip(lines, steps, values, strict=True):
        at, kept = runs.index(line["run"]), thinned(y, POINTS_IN_A_LINE)
        pen = {"style": _pen(at, 1.6), "stroke_dasharray": DASHES[at % len(DASHES)]}
        trace = charts.line(plot.points(zip(x[kept], y[kept], strict=True)))
        marks.append(tag("path", d=trace and f"{trace}h0", **pen))  # The ending shows a lone point.
        name = "" if line["run"] == "." else f"{shorten(line['run'], 20)}: "
        keys.append(across([Piece(18, 0, tag("path", d="M0 8h18", **pen)), label(name + line["last"])], 6))
    return down([_framed(plot, marks), wrapped(keys, 4, RIGHT)], 0)


def _bars(tile: TileJson, runs: list[str]) -> Piece:
    if not tile["steps"]:
        return label(shorten(tile["note"], 40), "sentence")
    x, y = np.array(tile["centres"]), np.array(tile["counts"][-1])
    plot = _plot(x, np.append(y, 0))
    bars = "".join(f"M{point}V{HEIGHT}" for point in _places(plot, x[y > 0], y[y > 0]))
    chart = _framed(plot, [tag("path", d=bars, style=_pen(runs.index(tile["run"]), 5, "butt"))])
    return down([chart, label(say("board.at_step", step=tile["steps"][-1]), "sentence", "quiet")], 0)


def _cloud(tile: TileJson, _: list[str]) -> Piece:
    if "drawn" not in tile:
        return label(shorten(tile["note"], 40), "sentence")
    kept = np.random.default_rng(0).permutation(tile["drawn"])[:POINTS_IN_A_CLOUD]
    x, y = (np.array([component[row] for row in kept]) for component in tile["components"][:2])
    labels = np.array([tile["columns"][0]["labels"][row] if tile["columns"] else "" for row in kept])
    if len(set(labels)) > len(COLOURS):
        labels[:] = ""
    plot, dots, names = _plot(x, y), [], []
    for at, name in enumerate(np.unique(labels)):
        xs, ys = x[labels == name], y[labels == name]
        dots.append(
            tag("path", d="".join(f"M{point}h0" for point in _places(plot, xs, ys)), style=_pen(at, 4))
        )
        [middle] = _places(plot, xs.mean(keepdims=True), ys.mean(keepdims=True))
        names.append(tag("text.heavy.middle", shorten(str(name), 10), transform=f"translate({middle})"))
    return _framed(plot, [tag("g", dots, opacity=0.6), *names])


def _pen(colour: int, width: float, cap: str = "round") -> str:
    return f"fill:none;stroke:{COLOURS[colour % len(COLOURS)]};stroke-width:{width};stroke-linecap:{cap}"


def _plot(x: Array, y: Array) -> charts.Plot:
    """Axes that just hold the points."""
    upright = charts.ChartAxis.spanning(y.tolist(), HEIGHT, 0)
    left = max(LEFT, round(max(map(code_width, upright.marks().values()))) + 4)
    ends = (int(end) if end.is_integer() and abs(end) < 1e9 else end for end in (x.min(), x.max()))
    return charts.Plot(charts.ChartAxis.spanning(ends, left + 3, RIGHT - 3), upright)


def _places(plot: charts.Plot, x: Array, y: Array) -> list[str]:
    return [outline(point) for point in plot.points(zip(x, y, strict=True)) if point]


def _framed(plot: charts.Plot, marks: list[Markup]) -> Piece:
    """The marks between two rules, with the numbers at the axes' ends."""
    left, anchors = plot.x.start - 3, {plot.x.start: "start", plot.x.end: "end"}
    numbers = [
        *((text, left - 4, y + 4, "end") for y, text in plot.y.marks().items()),
        *((text, x, HEIGHT + 15, anchors.get(x, "middle")) for x, text in plot.x.marks().items()),
    ]
    rules = tag("path.hairline", d=f"M{left} 0H{RIGHT}M{left} {HEIGHT}H{RIGHT}")
    texts = (tag("text.faint", text, x=x, y=y, text_anchor=to) for text, x, y, to in numbers)
    return Piece(RIGHT, HEIGHT + 20, join(rules, marks, texts))


_SKETCHES: dict[str, Callable[[TileJson, list[str]], Piece]] = {
    "scalars": _lines,
    "histograms": _bars,
    "embeddings": _cloud,
}
