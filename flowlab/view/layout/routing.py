"""The way that each wire takes. It runs level across a rank, and bends only in the gap between two."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import copysign, dist

import numpy as np
from numpy.typing import NDArray

from flowlab.explain.walks import collected
from flowlab.scene.diagram import Edge
from flowlab.view.layout.measuring import Wire
from flowlab.view.layout.placement import PlacedRow
from flowlab.view.layout.tag_room import Crossing, sidings
from flowlab.view.signs import glyphs
from flowlab.view.svg.pen import Point, Rect, outline

ARROW = 7.0
CORNER = 5.0
STEEP = 2.5
INPUT_SPACING = 12.0
SAMPLE_SPACING = 2.0


@dataclass(frozen=True)
class WireRoute:
    """An edge's corners, from its tensor's label to its arrow's tip. Between two heights it curves."""

    edge: Edge
    points: list[Point]
    bend: tuple[Point, Point]  # The stretch before its target, where its labels go.
    side: int  # -1 for the top input, 1 for the bottom one, 0 for those between.
    twin: bool  # Another edge joins the same two nodes, as in `x @ x`.
    upright: int = 0  # How many of its last stretches rise or fall from a rail to a turn.

    @property
    def heading(self) -> int:
        """Which way its arrow points: 1 for right or down, -1 for up."""
        return -1 if self.upright and self.points[-1][1] < self.points[-2][1] else 1

    @property
    def shaft(self) -> list[Point]:
        """Its points, without the arrow's head."""
        (x, y), back = self.points[-1], self.heading * (ARROW - 1)
        return [*self.points[:-1], (x, y - back) if self.upright else (x - back, y)]


@dataclass(frozen=True)
class Routing:
    edges: list[WireRoute]
    writes: dict[Wire, list[Point]]  # From under the writer, leftwards to its variable's rank.
    channels: dict[frozenset[Point], float]  # Where a steep stretch runs upright, if it does.

    @cached_property
    def _rising(self) -> set[Point]:
        """The points from which a spur rises or falls."""
        return {
            point for route in self.edges if route.upright for point in route.points[-1 - route.upright : -1]
        }

    @property
    def lines(self) -> list[list[Point]]:
        """The points of each edge, and then of each write."""
        return [*(route.points for route in self.edges), *self.writes.values()]

    def through(self, points: list[Point]) -> str:
        """Path data for a line through the points."""
        commands: list[str | float | Point] = ["M", points[0]]
        for (_, y0), *rest in self._pieces(points):
            if rest[1:]:
                commands += ["Q" if len(rest) == 2 else "C", *rest]
            elif abs(rest[0][1] - y0) < 0.1:
                commands = [*(commands[:-2] if commands[-2] == "H" else commands), "H", rest[0][0]]
            else:
                commands += ["V", rest[0][1]]
        return outline(*commands)

    @cached_property
    def courses(self) -> list[NDArray[np.float64]]:
        """Each of the `lines` as a row of points close together."""
        return list(map(self._course, self.lines))

    def _course(self, points: list[Point]) -> NDArray[np.float64]:
        rows = []
        for piece in self._pieces(points):
            length = sum(dist(*leg) for leg in pairwise(piece))
            along = np.linspace(0, 1, int(length / SAMPLE_SPACING) + 2)[:, None]
            controls = [np.array(point, float) for point in piece]
            while controls[1:]:
                controls = [start + (end - start) * along for start, end in pairwise(controls)]
            rows.append(controls[0])
        return np.concatenate(rows)

    def _pieces(self, points: list[Point]) -> Iterator[list[Point]]:
        """The control points of each straight line and Bézier curve."""
        for index, ((x0, y0), (x1, y1)) in enumerate(pairwise(points)):
            channel = self.channels.get(frozenset(points[index : index + 2]))
            if abs(y1 - y0) < 0.1:
                yield [(x0, y0), (x1, y1)]
            elif (x0, y0) in self._rising and (abs(x1 - x0) < 0.1 or (x1, y1) in self._rising):
                yield [(x0, y0), (x0, (y0 + y1) / 2), (x1, (y0 + y1) / 2), (x1, y1)]
            elif channel is not None:
                into, out = channel - copysign(CORNER, channel - x0), channel + copysign(CORNER, x1 - channel)
                down = copysign(CORNER, y1 - y0)
                yield [(x0, y0), (into, y0)]
                yield [(into, y0), (channel, y0), (channel, y0 + down)]
                yield [(channel, y0 + down), (channel, y1 - down)]
                yield [(channel, y1 - down), (channel, y1), (out, y1)]
                yield [(out, y1), (x1, y1)]
            else:
                # Two points above one another are a turn, which bulges the way that the wire was going.
                pull = x0 + copysign(26, x0 - points[index - 1][0]) if abs(x1 - x0) < 1 else (x0 + x1) / 2
                yield [(x0, y0), (pull, y0), (pull, y1), (x1, y1)]


def route(placement: PlacedRow, carried: Mapping[int, Rect] | None = None) -> Routing:
    """Each edge in `carried` gets a level `bend`, with that much room around its middle that no wire enters."""
    writes = {wire: _write(placement, wire) for wire in placement.layout.lanes if wire.port < 0}
    routing = Routing(_edges(placement), writes, {})
    rooms: dict[int, dict[int, Rect]] = defaultdict(dict)  # By the rank after their gap.
    for index, room in (carried or {}).items():
        rooms[placement.layout.ranks[placement.folded.edges[index].target]][index] = room
    for rank in sorted(rooms):
        routing = _parted(routing, sum(placement.gap(rank)) / 2, rooms[rank])
    return replace(routing, channels=_channels(placement, routing.lines))


def _parted(routing: Routing, middle: float, rooms: dict[int, Rect]) -> Routing:
    """The wires, with those that cross the middle of a gap led through its sidings."""
    lines, bends = routing.lines, [each.bend for each in routing.edges]
    crossings = {
        (index, at): Crossing(min(ends), max(ends), index if index in rooms else -1)
        for index, points in enumerate(lines)
        for at, ends in enumerate(pairwise(points), 1)
        if min(ends)[0] < middle <= max(ends)[0]
    }
    found = sidings(crossings.values(), middle, rooms)
    for (index, at), crossing in reversed(crossings.items()):
        if siding := found.get(crossing):
            points = lines[index]
            lines[index] = [*points[:at], *siding[:: 1 if points[at][0] >= middle else -1], *points[at:]]
            if index in rooms:
                bends[index] = siding
    edges = [replace(each, points=lines[at], bend=bends[at]) for at, each in enumerate(routing.edges)]
    return Routing(edges, dict(zip(routing.writes, lines[len(edges) :], strict=True)), {})


def _channels(placement: PlacedRow, lines: list[list[Point]]) -> dict[frozenset[Point], float]:
    """Several steep curves in one gap would blur together, so each gets an upright channel of its own."""
    lefts = [column.left for column in placement.columns]
    steep: dict[int, set[tuple[Point, Point]]] = defaultdict(set)
    for points in lines:
        for (x0, y0), (x1, y1) in map(sorted, pairwise(points)):
            if 0 < STEEP * (x1 - x0) < abs(y1 - y0) and x1 - x0 > 4 * CORNER:
                steep[bisect_right(lefts, x0)].add(((x0, y0), (x1, y1)))
    channels = {}
    for stretches in (each for each in steep.values() if len(each) > 2):
        left = max(start[0] for start, _ in stretches) + CORNER
        right = min(end[0] for _, end in stretches) - CORNER
        if right - left >= 4 * (len(stretches) - 1):
            # In this order, wires that go the same way do not cross.
            ordered = sorted(
                stretches, key=lambda each: (copysign(1, each[0][1] - each[1][1]) * each[0][1], each)
            )
            spacing = min((right - left) / (len(ordered) - 1), 10)
            for place, stretch in enumerate(ordered):
                channels[frozenset(stretch)] = (left + right) / 2 + (place - (len(ordered) - 1) / 2) * spacing
    return channels


def _write(placement: PlacedRow, wire: Wire) -> list[Point]:
    writer, (x, y) = placement.footprints[wire.target], placement.centre(wire.target)
    lanes = placement.layout.lanes[wire]
    under = y + writer.under
    home = placement.centre(wire.source)[1] + placement.footprints[wire.source].under
    if not lanes and under - 6 < home < y + writer.bounds.bottom + 12:
        under = home
    points = [(x - 8, under), (min(placement.column(wire.target).left, x - 8), under)]
    for rank, height in reversed(lanes.items()):
        points += [(placement.columns[rank].right, height), (placement.columns[rank].left, height)]
    return [*points, (placement.column(wire.source).right, home)]


def _edges(placement: PlacedRow) -> list[WireRoute]:
    folded, layout, wires = placement.folded, placement.layout, placement.folded.wires
    starts = [_start(placement, wire) for wire in wires]
    arrivals = collected((wire.target, index) for index, wire in enumerate(wires) if not wire.entry)
    twins = Counter(wires)

    def approach(index: int) -> float:
        return layout.lanes[wires[index]].get(layout.ranks[wires[index].target] - 1, starts[index][1])

    found: dict[int, WireRoute] = {}
    for target, indices in arrivals.items():
        node, (x, y) = folded.nodes[target], placement.centre(target)
        indices.sort(key=approach)
        spacing = min(INPUT_SPACING, (glyphs.size(node)[1] - 12) / max(len(indices) - 1, 1))
        # If one input comes in level, it stays straight, provided that the others still reach the glyph.
        level = [place for place, index in enumerate(indices) if abs(approach(index) - y) < 2]
        middle = (len(indices) - 1) / 2
        if len(level) == 1 and len(indices) == 2:
            middle, spacing = level[0], 9.5
        for place, index in enumerate(indices):
            offset = (place - middle) * spacing
            tip = x + glyphs.left_edge(node, offset) - 0.5, y + offset
            points, bend = _points(placement, wires[index], starts[index], tip)
            side = -1 if place == 0 else 1 if place == len(indices) - 1 else 0
            found[index] = WireRoute(folded.edges[index], points, bend, side, twins[wires[index]] > 1)
    rails: dict[tuple[str, str], list[Point]] = {}
    for index in sorted(range(len(wires)), key=lambda index: layout.ranks[wires[index].target]):
        edge, wire = folded.edges[index], wires[index]
        passed = rails.get((edge.source, wire.source), [])[:-1]
        if spur := placement.footprints[wire.target].spur(edge.source):
            x, y = placement.centre(wire.target)
            corner, *rise = [(x + across, y + down) for across, down in spur.points]
            points, _ = _points(placement, wire, starts[index], corner, snap=False)
            rail = rails[edge.source, wire.target] = passed + points
            found[index] = WireRoute(edge, rail + rise, (corner, rise[-1]), 0, twin=False, upright=len(rise))
        elif passed:
            found[index] = replace(found[index], points=passed + found[index].points)
    return [found[index] for index in range(len(wires))]


def _start(placement: PlacedRow, wire: Wire) -> Point:
    footprint, (x, y) = placement.footprints[wire.source], placement.centre(wire.source)
    return x + footprint.exit(wire.port), y + footprint.ports[wire.port]


def _points(
    placement: PlacedRow, wire: Wire, start: Point, tip: Point, *, snap: bool = True
) -> tuple[list[Point], tuple[Point, Point]]:
    source, target = placement.column(wire.source), placement.column(wire.target)
    lanes = [(placement.columns[rank], height) for rank, height in placement.layout.lanes[wire].items()]
    entry = min(target.left, tip[0] - ARROW - 1), tip[1]
    points = [start, (max(source.right, start[0]) + 5, start[1])]
    if target.left < source.left:
        for column, height in reversed(lanes):
            points += [(column.right + 5, height), (column.left, height)]
        points[-1] = entry[0], points[-1][1]
        return [*points, entry, tip], (points[-1], entry)
    for column, height in lanes:
        # Graphviz rounds its heights, which would leave a kink.
        height = points[-1][1] if abs(height - points[-1][1]) < 2.5 else height
        points += [(column.left, height), (column.right + 5, height)]
    if snap and abs(tip[1] - points[-1][1]) < 2.5:
        entry, tip = (entry[0], points[-1][1]), (tip[0], points[-1][1])
    return [*points, entry, tip], (points[-1], entry)
