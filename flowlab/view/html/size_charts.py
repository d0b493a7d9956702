"""Gradient sizes on a logarithmic axis: a line through the turns of a loop, or a bar for each layer."""

import math
from collections.abc import Sequence

from flowlab.scene.numbers import MINUS, number, shorten
from flowlab.scene.sizes import Size, SizeChart
from flowlab.view.markup import Markup, join, rich, tag, unless_empty
from flowlab.view.svg import files
from flowlab.view.svg.charts import ChartAxis, line
from flowlab.view.svg.pen import Point, Rect, code_width, disc, path, prose_width, rectangle, write

NARROW, WIDE = 330, 760
LONGEST_NAME = 16
ROW = 22


def chart_html(chart: SizeChart, *, live: bool) -> Markup:
    width = WIDE if chart.wide else NARROW
    content, page = _bars(chart, width) if chart.bars else _turns(chart, width)
    words = "; ".join([chart.title, *(f"{each.name}: {each.text}" for each in _ends(chart.sizes))])
    title = tag("div", tag("b", chart.title), " ", tag("span.note", chart.note))
    picture = files.chart(tag("g.backward", content), page, words, live=live)
    return tag("div.sizes", title, picture, unless_empty("div", rich(chart.meaning)))


def _turns(chart: SizeChart, width: float) -> tuple[Markup, Rect]:
    sizes, height = chart.sizes, 220 if chart.wide else 156
    powers = _powers(chart.span, 6 if chart.wide else 4)
    left = max(code_width(_power(each), 11) for each in powers) + 8
    y = ChartAxis(powers[0], powers[-1], height - 36, 20)
    pitch = (width - left - 6) / (len(sizes) + sum(each.after_gap for each in sizes))
    gaps = [sum(each.after_gap for each in sizes[: at + 1]) for at in range(len(sizes))]
    xs = [left + (at + gap + 0.5) * pitch for at, gap in enumerate(gaps)]
    logs = [_logarithm(each) for each in sizes]
    points = [None if log is None else (x, y.place(log)) for x, log in zip(xs, logs, strict=True)]
    current = next((at for at, each in enumerate(sizes) if each.current), None)
    known = [at for at, point in enumerate(points) if point]
    first_choices = [*([] if current is None else [current]), *known[:1], *known[-1:]]
    is_roomy = pitch >= 50
    labels = _Labels(Rect(left, 0, width, height - 16), points)
    texts: list[Markup | None] = []
    for at in dict.fromkeys([*first_choices, *(known if is_roomy else ())]):
        if point := points[at]:
            texts.append(labels.near(point, sizes[at].text, 11, "number", "entry", "halo"))
    for at in known if is_roomy else ():
        if sizes[at].ratio and (a := points[at]) and (b := points[at + 1]):
            middle = (a[0] + b[0]) / 2, (a[1] + b[1]) / 2
            texts.append(labels.near(middle, sizes[at].ratio, -11, "dimensions", "halo"))
    for at in (at for at, point in enumerate(points) if point is None):
        texts.append(labels.at((xs[at], y.start + 9), sizes[at].text, "dim", "strong"))
    names = _Labels(Rect(0, 0, width, height), [])
    widest = code_width(sizes[-1].name) + 6
    every = next(x for x in (1, 2, 5, 10, 20, 50, 100, 200, 1000) if x * pitch > widest)
    offset = len(sizes) % every and int(not sizes[0].name[-1:].isdigit())  # From turn 0, past the start.
    named = [*first_choices[: current is not None], len(xs) - 1, *range(offset, len(xs), every)]
    for at in dict.fromkeys(named):
        style = "number" if at == current else "dimensions"
        texts.append(names.at((xs[at], height - 8), shorten(sizes[at].name, 10), style, "entry"))
    broken = [part for at, size in enumerate(sizes) for part in [None] * size.after_gap + [points[at]]]
    half = min(pitch / 2, 28)
    content = join(
        None if current is None else rectangle(Rect(xs[current] - half, 2, xs[current] + half, height), 0),
        [path("M", left, y.place(each), "H", width, style="rule") for each in powers],
        [write(left - 5, y.place(each), _power(each), "dimensions", "end") for each in powers],
        [
            write(xs[at] - pitch, height - 8, "…", "dimensions")
            for at, size in enumerate(sizes)
            if size.after_gap
        ],
        tag("path.line", d=line(broken, breaks=True)),
        [_point(p, s, pitch) for p, s in zip(points, sizes, strict=True) if p and (pitch > 4 or s.current)],
        texts,
    )
    return content, Rect(0, 0, width, height)


def _point(point: Point, size: Size, pitch: float) -> Markup:
    mark = disc(*point, 5, "ink") if size.current else disc(*point, min(3.5, pitch / 4), "frame")
    return tag("g", tag("title", f"{size.name}: {size.text} {size.ratio}".strip()), mark)


def _bars(chart: SizeChart, width: float) -> tuple[Markup, Rect]:
    sizes, names = chart.sizes, [shorten(each.name, LONGEST_NAME) for each in chart.sizes]
    row = ROW if chart.wide or len(sizes) <= 6 else 15
    left, bottom = max(map(code_width, names)) + 14, row * len(sizes) + 4
    width = max(width, *(left + 12 + prose_width(each.text) for each in sizes))
    powers = _powers((chart.span[0] / 3, chart.span[1]), 8 if chart.wide else 4)
    x = ChartAxis(powers[0], powers[-1], left, width - 20)
    # The longest bar leaves room for its number.
    room = (width - 72 - left) / max(x.place(math.log10(chart.span[1])) - left, 1)
    x = x._replace(end=left + (x.end - left) * min(room, 1))
    parts = [path("M", x.place(each), 0, "V", bottom, style="rule") for each in powers]
    parts += [write(x.place(each), bottom + 9, _power(each), "dimensions") for each in powers]
    for at, (size, name) in enumerate(zip(sizes, names, strict=True)):
        y, log = 2 + (at + 0.5) * row, _logarithm(size)
        style = "number" if size.current else "strong" if size.value is not None else "dim"
        parts.append(write(0, y, name, style, "start"))
        end = left if log is None else x.place(log)
        if log is not None:
            bar = Rect(left, y - 0.33 * row, end, y + 0.33 * row)
            parts.append(rectangle(bar, 2, "shape", size.current and "tint"))
        style = "small" if size.value is None else "number"
        parts.append(write(end + 6, y, size.text, style, "start", "halo"))
    return join(parts), Rect(0, 0, width, bottom + 18)


class _Labels:
    """Writes a label only where it meets no other, and no point or line."""

    def __init__(self, area: Rect, points: Sequence[Point | None]) -> None:
        self._area, self._taken = area, [Rect.around(*each, 8, 8) for each in points if each]
        for a, b in zip(points, points[1:], strict=False):
            if a and b and b[0] - a[0] > 8:
                along = ((a[0] + (b[0] - a[0]) * t / 8, a[1] + (b[1] - a[1]) * t / 8) for t in range(8))
                self._taken += [Rect.around(*each, 1, 1) for each in along]

    def at(self, point: Point, text: str, *styles: str) -> Markup | None:
        width = code_width(text, 11) + 3
        x = min(max(point[0], self._area.left + width / 2), self._area.right - width / 2)
        box = Rect.around(x, point[1], width, 11)
        if box.top < self._area.top or box.bottom > self._area.bottom or any(map(box.meets, self._taken)):
            return None
        self._taken.append(box)
        return write(x, point[1], text, *styles)

    def near(self, point: Point, text: str, above: float, *styles: str) -> Markup | None:
        aside = code_width(text, 11) / 2
        shifts = [(dx, dy) for dy in (above, -above, 2 * above, -2 * above) for dx in (0, -aside, aside)]
        tries = (self.at((point[0] + dx, point[1] - dy), text, *styles) for dx, dy in shifts)
        return next(filter(None, tries), None)


def _powers(span: tuple[float, float], most: int) -> range:
    """Evenly spaced powers of ten that take in the span."""
    high = math.ceil(math.log10(span[1]) - 1e-6)
    decades = max(high - math.floor(math.log10(span[0]) + 1e-6), 1)
    step = -(-decades // most)
    return range(high - step * -(-decades // step), high + 1, step)


def _power(exponent: int) -> str:
    return number(10.0**exponent) if abs(exponent) < 4 else f"1e{exponent}".replace("-", MINUS)


def _logarithm(size: Size) -> float | None:
    return math.log10(size.value) if size.value and math.isfinite(size.value) else None


def _ends(sizes: Sequence[Size]) -> Sequence[Size]:
    return sizes if len(sizes) <= 12 else [*sizes[:3], *(x for x in sizes[3:-3] if x.current), *sizes[-3:]]
