"""The blocks that show many runs at once, and let the learner pick one: a table and a curve."""

from collections.abc import Callable
from itertools import pairwise

from flowlab.messages import say
from flowlab.scene.blocks import Column, Curve, Query, Row, Table
from flowlab.scene.numbers import number
from flowlab.view.markup import Markup, classes, join, rich, tag
from flowlab.view.svg import charts
from flowlab.view.svg.files import chart, inline
from flowlab.view.svg.pen import Point, Rect, disc, prose_width, rectangle, write

# Gives the `data-request` of an element that sends the request, or None where nothing can be sent.
Asking = Callable[[Query | None], str | None]

CURVE_HEIGHT = 112
FEW_COLUMNS = 4
MOST_LABELS = 10
MOST_TAB_STOPS = 40


def table_html(table: Table, asking: Asking) -> Markup:
    def cell(name: str, text: str, index: int, last: bool = False) -> Markup:
        column = table.columns[index] if index < len(table.columns) else Column("")
        request = asking(column.request)
        style = classes(column.current and "current", column.odd and "odd", last and "last")
        stop = 0 if name == "th" and request else None
        return tag(name, rich(text), class_=style, data_request=request, tabindex=stop)

    def row_html(row: Row) -> Markup:
        cells = [cell("td", text, index, row is table.rows[-1]) for index, text in enumerate(row.cells)]
        label, request = tag("th.label", rich(row.label)), asking(row.request)
        return tag(f"tr.{row.tone}", label, cells, data_request=request, tabindex=0 if request else None)

    headings = [cell("th", each.label, index) for index, each in enumerate(table.columns)]
    titled = table.corner or any(column.label for column in table.columns)
    head = tag("thead", tag("tr", tag("th.label", rich(table.corner)), headings)) if titled else None
    picked, count = any(column.request for column in table.columns), len(table.columns)
    look = classes(table.code and "figures", count <= FEW_COLUMNS and not picked and "brief")
    body, style = tag("tbody", map(row_html, table.rows)), f"--columns:{count}" if picked else None
    return tag("div.scroll", tag("table.table", head, body, class_=look, style=style))


def curve_html(curve: Curve, width: float, asking: Asking | None) -> Markup:
    """Without `asking` it is a still picture."""
    series, page = curve.series, Rect(0, 0, width, CURVE_HEIGHT)
    area = Rect(64, 12, page.right - 24, page.bottom - 24)
    count, log = len(series.values), charts.spans_decades(series)
    plot = charts.Plot.of(series, area, log)
    shown = plot.points(enumerate(series.values))
    points = [point or (plot.x.place(index), area.bottom) for index, point in enumerate(shown)]
    every = -(-count // MOST_LABELS) or 1
    labelled = [at for at in range(0, count, every) if count - 1 - at > every / 2] + [count - 1] * bool(count)
    content = join(
        tag("g.forward", charts.line_chart(series, area, gaps=False, log=log)),
        [write(points[index][0], area.bottom + 14, series.labels[index], "small") for index in labelled],
        write(2, area.bottom + 14, curve.axis, "small", "start"),
    )
    scale = tag("span.note", say("view.log_scale")) if log else None
    if asking is None:
        picture = chart(content, page, curve.title, live=False)
    else:
        picture = inline([content, _targets(curve, points, page, asking)], page)
    caption = tag("div.caption", tag("b", rich(curve.title)), scale)
    return tag("div.curve", caption, tag("div.scroll", picture))


def _targets(curve: Curve, points: list[Point], page: Rect, asking: Asking) -> list[Markup]:
    """A band for each point that can be picked, reaching halfway to its neighbours."""
    requests = {index: request for index, request in enumerate(curve.requests) if request}
    indices = list(requests or range(len(points)))
    edges = [page.left, *((points[a][0] + points[b][0]) / 2 for a, b in pairwise(indices)), page.right]
    targets, stop = [], 0 if 0 < len(requests) <= MOST_TAB_STOPS else None
    role = "button" if requests else None
    for index, (left, right) in zip(indices, pairwise(edges), strict=False):
        value, (x, y) = curve.series.values[index], points[index]
        reading = "–" if value is None else number(value)
        words = f"{curve.axis} {curve.series.labels[index]}: {reading}".strip()
        half = prose_width(words, bold=True) / 2 + 4
        label = write(
            min(max(x, half), page.right - half), y - 13 if y > 34 else y + 14, words, "words", "halo"
        )
        band = rectangle(Rect(left, 0, right, page.bottom), 0, "target")
        point = "g.point.forward.current" if index == curve.series.current else "g.point.forward"
        shown, request = tag("g.reading", disc(x, y, 5.5, "ring"), label), asking(requests.get(index))
        targets.append(
            tag(point, band, shown, data_request=request, tabindex=stop, role=role, aria_label=words)
        )
    return targets
