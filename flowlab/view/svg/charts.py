"""Small still charts: an axis, straight or logarithmic, and the lines that are drawn between two of them."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from flowlab.scene.numbers import apart
from flowlab.scene.values import Series
from flowlab.view.markup import Markup, join, tag
from flowlab.view.svg.pen import Point, Rect, disc, outline, path, prose_width, write


class ChartAxis(NamedTuple):
    """The numbers from `low` to `high`, laid out from `start` to `end`. A single number is in the middle."""

    low: float
    high: float
    start: float
    end: float
    log: bool = False

    @classmethod
    def spanning(
        cls, values: Iterable[float | None], start: float, end: float, log: bool = False
    ) -> "ChartAxis":
        shown = [value for value in values if value is not None and _has_a_place(value, log)]
        return cls(min(shown, default=float(log)), max(shown, default=float(log)), start, end, log)

    def place(self, value: float) -> float:
        # Halved, so that the difference of two huge numbers is finite.
        low, here, high = (math.log(each) if self.log else each / 2 for each in (self.low, value, self.high))
        return self.start + ((here - low) / (high - low) if high > low else 0.5) * (self.end - self.start)

    def marks(self) -> dict[float, str]:
        """The numbers at its ends, by their places."""
        ends = self.high, self.low
        return dict(zip(map(self.place, ends), apart(ends), strict=True))


class Plot(NamedTuple):
    x: ChartAxis
    y: ChartAxis

    @classmethod
    def of(cls, series: Series, area: Rect, log: bool = False) -> "Plot":
        """The values at even distances, over their indices."""
        x = ChartAxis(0, len(series.values) - 1, area.left, area.right)
        return cls(x, ChartAxis.spanning(series.values, area.bottom, area.top, log))

    def points(self, pairs: Iterable[tuple[float, float | None]]) -> list[Point | None]:
        """Where each (x, y) falls, or None if the upright axis cannot show it."""
        return [
            (self.x.place(x), self.y.place(y)) if y is not None and _has_a_place(y, self.y.log) else None
            for x, y in pairs
        ]


def line(points: Sequence[Point | None], *, breaks: bool = False) -> str:
    """Path data through the points. It passes over a missing one, or with `breaks` stops there."""
    commands: list[str | Point] = []
    for previous, point in zip([None, *points], points, strict=False):
        if point:
            commands += ["L" if commands and (previous or not breaks) else "M", point]
    return outline(*commands)


def spans_decades(series: Series) -> bool:
    """Whether a straight scale would flatten most of the line, as it does a loss that falls quickly."""
    axis = ChartAxis.spanning(series.values, 0, 1)
    return 0 < axis.low * 200 < axis.high


def gutter(series: Series) -> float:
    """The width of the numbers beside a line chart's rules."""
    return max(map(prose_width, ChartAxis.spanning(series.values, 0, 1).marks().values()))


def line_chart(series: Series, area: Rect, *, gaps: bool = True, log: bool = False) -> Markup:
    """A line between two labelled rules. With `gaps`, it breaks at a value that it cannot show."""
    plot = Plot.of(series, area, log)
    points, levels = plot.points(enumerate(series.values)), plot.y.marks()
    few = (area.right - area.left) / max(len(points) - 1, 1) >= 7
    missing = [plot.x.place(index) for index, point in enumerate(points) if point is None and gaps and few]
    current = points[series.current] if series.current is not None else None
    return join(
        [path("M", area.left - 4, y, "H", area.right + 4, style="rule") for y in levels],
        [write(area.left - 7, y, text, "small", "end") for y, text in levels.items() if any(points)],
        [path("M", x, area.top, "V", area.bottom, style="gap") for x in missing],
        tag("path.line", d=line(points, breaks=gaps and few)),
        [disc(*point, 2, "ink") for point in points if point and few],
        current and disc(*current, 3.2, "ink"),
    )


def staircase(series: Series, area: Rect) -> Markup:
    """A variable's value over the runs: it stays level until it is written."""
    points = [point for point in Plot.of(series, area).points(enumerate(series.values)) if point]
    if not points:
        return Markup()
    stairs = [part for x, y in points[1:] for part in ("H", x, "V", y)]
    current = points[min(series.current, len(points) - 1) if series.current is not None else -1]
    return join(path("M", points[0], *stairs, style="line"), disc(*current, 2.5, "ink"))


def _has_a_place(value: float, log: bool) -> bool:
    return math.isfinite(value) and (value > 0 or not log)
