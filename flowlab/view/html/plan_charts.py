"""A plan's memory chart and device chart, as SVG."""

from collections.abc import Iterator, Sequence

from flowlab.scene.numbers import shorten
from flowlab.scene.plans import BufferChart, DeviceChart, Station, Tenancy
from flowlab.view.markup import Markup, join, tag
from flowlab.view.signs import glyphs
from flowlab.view.svg import files
from flowlab.view.svg.pen import Rect, code_width, moved, outline, path, prose_width, rectangle, write

WIDEST_TRACK = 690.0
MOST_NAMED = 12  # Ops along the top of a memory chart.
FEWEST_LETTERS = 10  # Of a name that is cut short. Fewer could not tell one gradient from another.
ROW = 25.0
CURVE = 62.0
LANE, LANE_GAP = 54.0, 32.0
STATION_GAP = 15.0


def chart_html(chart: BufferChart | DeviceChart, *, live: bool) -> Markup:
    content, page = _buffers(chart) if isinstance(chart, BufferChart) else _devices(chart)
    return tag("div.scroll.plan-chart", files.chart(content, page, chart.text, live=live))


def _buffers(chart: BufferChart) -> tuple[Markup, Rect]:
    count = len(chart.order)
    labels = (prose_width(row.label, bold=True) + prose_width(row.size) + 8 for row in chart.rows)
    left = 12 + max(prose_width(chart.order_label), *labels)
    is_named = count <= MOST_NAMED
    wanted = max(code_width(f"{count} {name}") for name in chart.order) + 18 if is_named else WIDEST_TRACK
    pitch = min(max(wanted, 48), 110, WIDEST_TRACK / count)
    right, top = left + pitch * count, ROW + 4 if is_named else CURVE + 24
    parts = [write(0, top - ROW / 2 - 4, chart.order_label, "small", "start")]
    parts.append(_order(chart, left, pitch) if is_named else _curve(chart, left, pitch))
    for index, row in enumerate(chart.rows):
        y = top + ROW * (index + 0.5)
        parts += [
            write(0, y, row.label, "reason", "start"),
            write(left - 10, y, row.size, "small", "end"),
            path("M", left, y, "H", right, style="rule"),
            *_tenancies(row.tenancies, left, right, pitch, y),
        ]
    return join(parts), Rect(0, 0, right + 8, top + ROW * len(chart.rows))


def _order(chart: BufferChart, left: float, pitch: float) -> Markup:
    chips = []
    for index, name in enumerate(chart.order):
        rect = Rect(left + pitch * index + 1, 1, left + pitch * (index + 1) - 1, ROW - 1)
        words = shorten(f"{index + 1} {name}", int((pitch - 6) / code_width("x")))
        chips.append(join(rectangle(rect, 3), write(*rect.middle, words, "number")))
    return tag("g.forward", chips)


def _curve(chart: BufferChart, left: float, pitch: float) -> Markup:
    """The bytes in use, op by op."""
    peak, floor, count = max(chart.live) or 1, CURVE + 18, len(chart.live)
    stairs = [
        part
        for index, size in enumerate(chart.live)
        if chart.live[index + 1 : index + 2] != (size,)
        for part in ("V", floor - CURVE * size / peak, "H", left + pitch * (index + 1))
    ]
    x, half = left + pitch * (chart.live.index(max(chart.live)) + 0.5), prose_width(chart.peak, bold=True) / 2
    words = write(min(max(x, left + half), left + pitch * count - half), 8, chart.peak, "words")
    return tag("g.forward", path("M", left, floor, *stairs, "V", floor, "Z", style="shape"), words)


def _tenancies(
    all_held: Sequence[Tenancy], left: float, right: float, pitch: float, y: float
) -> Iterator[Markup]:
    """For each value, a bar from the op that makes it to a diamond at the last that reads it.

    A name that is too long for its bar stands on the rule after it or before it, if there is more room there.
    """
    free = left
    for held, later in zip(all_held, [*all_held[1:], None], strict=True):
        start, end = left + pitch * (held.first + 0.08), left + pitch * (held.last + 0.5)
        if later and later.first == held.last:  # The next value is written over it.
            end = left + pitch * held.last
        end, limit = max(end, start + 2), left + pitch * later.first if later else right
        spots = [
            (end - start, start + 6, y, "start", "inverse" if held.reuses else "number"),
            (limit - end, end + 8, y - 7, "start", "number"),
            (start - free, start - 4, y - 7, "end", "number"),
        ]
        wanted = code_width(held.name) + 12
        room, x, height, *look = max(spots, key=lambda spot: min(spot[0], wanted))
        letters, tip = int((room - 12) / code_width("x")), min(5.0, (end - start) / 3)
        name = (
            held.name if room >= wanted else shorten(held.name, letters) if letters >= FEWEST_LETTERS else ""
        )
        free = x + code_width(name) if name and x > end else end
        yield tag(
            "g.forward",
            rectangle(
                Rect(start, y - 9, end, y + 9), min(9, (end - start) / 2), "shape", held.reuses and "ink"
            ),
            write(x, height, name, *look) if name else None,
            path("M", end - tip, y, "l", tip, -tip, tip, tip, -tip, tip, "Z", style="frame"),
        )


def _devices(chart: DeviceChart) -> tuple[Markup, Rect]:
    stations = chart.stations
    widths = [_width(each, chart) for each in stations]
    gutter = 20 + max(max(code_width(lane.label), prose_width(lane.note)) for lane in chart.lanes)
    # A transfer's label stands to the right of its arrow, so the next transfer keeps clear of it.
    middles, free, clear = [], gutter, 0.0
    for station, width in zip(stations, widths, strict=True):
        middles.append(max(free + width / 2, clear if station.kind == "transfer" else 0))
        free = middles[-1] + width / 2 + STATION_GAP
        if station.kind == "transfer":
            clear = middles[-1] + max(code_width(station.label), prose_width(station.size)) + 18
    right = max(free, clear - 8)
    tops = [1 + at * (LANE + LANE_GAP) for at in range(len(chart.lanes))]
    heights = [top + 21 for top in tops]
    parts = []
    for lane, top in zip(chart.lanes, tops, strict=True):
        ground = rectangle(Rect(1, top, right - 1, top + LANE), 6, "group", lane.note and "region")
        parts += [ground, write(10, top + 21, lane.label, "name", "start")]
        parts.append(write(10, top + 37, lane.note, "small", "start"))
    for at, station in enumerate(stations):
        y, end = heights[station.lane], middles[at] - widths[at] / 2
        for source in station.reads:
            between = (each for each in stations[source + 1 : at] if station.lane in (each.lane, each.to))
            start = middles[source] + widths[source] / 2
            dip = 19 + 4 * (source % 3) if any(between) else 0
            parts.append(_wire(start, end, middles[at], y, dip))
    for station, x, width in zip(stations, middles, widths, strict=True):
        parts.append(_station(station, chart, x, width, heights))
    return join(parts), Rect(0, 0, right, tops[-1] + LANE + 1)


def _width(station: Station, chart: DeviceChart) -> float:
    words = (chart.send, chart.receive) if station.kind == "transfer" else (station.label,)
    return max(26.0, max(map(code_width, words)) + (20 if station.kind == "feed" else 13))


def _wire(start: float, end: float, middle: float, y: float, dip: float) -> Markup:
    """Straight to the next station, or else under those between and up from below."""
    line = outline("q5 0 5 5V", y + dip, "H", middle - 7, "V", y + 16) if dip else outline("H", end - 5)
    head = outline(middle - 7, y + 11, "l-3.5 6h7z") if dip else outline(end, y, "l-6-3.5v7z")
    return tag("g.forward", path("M", start, y, line, style="wire"), path("M", head, style="ink"))


def _station(station: Station, chart: DeviceChart, x: float, width: float, heights: list[float]) -> Markup:
    y = heights[station.lane]
    if station.to is None:
        is_feed = station.kind == "feed"
        shape = glyphs.shape("placeholder" if is_feed else "op" if station.kind == "op" else "box", width, 24)
        ring = glyphs.shape("box", width - 6, 18, "ring") if station.kind == "fetch" else None
        words = write(-3 * is_feed, 0, station.label, "symbol")
        return moved(x, y, tag("g.feed" if is_feed else "g.forward", shape, ring, words))
    other = heights[station.to]
    down = 1 if other > y else -1
    gap = min(y, other) - 21 + LANE + LANE_GAP / 2
    ends = [
        moved(x, height, glyphs.shape("box", width, 24), write(0, 0, words, "symbol"))
        for height, words in ((y, chart.send), (other, chart.receive))
    ]
    return join(
        tag("g.plain.cut", path("M", x, y + 12 * down, "V", other - 17 * down, style="wire")),
        tag("g.plain", ends, path("M", x, other - 12 * down, "l-4", -7 * down, "h8z", style="ink")),
        write(x + 7, gap - 7, station.label, "name", "start"),
        write(x + 7, gap + 7, station.size, "small", "start"),
    )
