"""Looking for a spot for a callout: one that covers nothing, and is plainly nearest to what it is about."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flowlab.view.layout import junctions
from flowlab.view.layout.callouts import FLAG_HEIGHT, Callout, numbered
from flowlab.view.layout.placement import PlacedRow
from flowlab.view.layout.routing import ARROW, Routing
from flowlab.view.layout.titles import titles
from flowlab.view.svg.pen import Point, Rect

Rects = NDArray[np.float64]  # A row for each. A point of a wire is a rectangle with no size.
Floats = NDArray[np.float64]

# How much farther anything else must be than a callout's own subject: from its middle, and from its frame.
LEAD_FROM_MIDDLE, LEAD_FROM_FRAME = 6.0, 3.0
BESIDE = 6.0  # From a wire to a tag that is not on it.
ELBOW_ROOM = 20.0  # A spot with anything else nearer than this is second best.
GRAZE = 100.0  # Like every cost, in pixels from the ideal spot.
WIDEST_SIDEWAYS = 44.0  # A wider tag would have its middle far from the wire at its side.
BATCH = 40
FARTHEST_FROM_BEND = 260.0


Found = tuple[Point, bool]  # A spot, and whether it is clear.


class _Rivalry(NamedTuple):
    subject: Rects
    own_wires: Rects
    rivals: Rects  # What a reader might take for the subject.


class Surroundings:
    """All that is drawn, as rectangles. Each spot that is taken joins them."""

    def __init__(self, placement: PlacedRow, routing: Routing, callouts: Sequence[Callout]) -> None:
        self._placement, self._routing = placement, routing
        courses = [np.tile(each, 2) for each in routing.courses]
        self._wires = np.concatenate([_rects([]), *courses])
        self._wire_numbers = np.repeat(np.arange(len(courses)), [len(each) for each in courses])
        self._parts: list[tuple[str, str | None, Rect]] = []  # With their node and their output.
        for name, footprint in placement.footprints.items():
            centre = placement.centre(name)
            self._parts.append((name, None, placement.glyph(name).grown(4)))
            self._parts += [(name, None, rect.shifted(*centre)) for rect in footprint.words]
            self._parts += [(name, each.output.id, each.bounds.shifted(*centre)) for each in footprint.labels]
        self._solid = _rects([*(rect for _, _, rect in self._parts), *self._signs(callouts)])

    def take(self, callout: Callout, point: Point) -> None:
        self._solid = np.concatenate([self._solid, _rects([callout.room.shifted(*point).grown(1.5)])])

    def by_edge(self, callout: Callout) -> Found:
        """Beside a level wire or on a sloping one, as near to the middle of its last bend as can be."""
        assert callout.edge is not None
        route, frame = self._routing.edges[callout.edge], Rect.covering(callout.frames)
        own = self._wires[self._wire_numbers == callout.edge]
        (x0, y0), (x1, y1) = route.bend
        travel = np.abs(own[:, :2] - ((x0 + x1) / 2 + 3, (y0 + y1) / 2)).sum(axis=1)
        along = np.flatnonzero(travel <= max(FARTHEST_FROM_BEND, travel.min()))[::2]
        is_level = abs(y1 - y0) < 30
        offsets: dict[tuple[float, float], int] = {
            (0, -frame.bottom - BESIDE): 0 if route.side <= 0 else 10,
            (0, -frame.top + BESIDE): 5,
            (0, 0): 20 if is_level else 0,
        }
        if frame.right <= WIDEST_SIDEWAYS / 2:
            offsets |= {(-frame.left + BESIDE, 0): 50, (-frame.right - BESIDE, 0): 60}
        points = np.concatenate([own[along, :2] + offset for offset in offsets])
        costs = np.concatenate([travel[along] + cost for cost in offsets.values()])
        rivals = self._wires[self._wire_numbers != callout.edge]
        return self._best(callout, points, costs, _Rivalry(own, own, rivals))

    def by_node(self, callout: Callout) -> Found:
        """Over what it marks, or else under it, or else to one side."""
        name, output, room = callout.node, callout.output, callout.room
        subject = next(rect for node, label, rect in self._parts if (node, label) == (name, output))
        (x, y), slide = subject.middle, max(room.right - 10, 0)
        footprint, (centre_x, centre_y) = self._placement.footprints[name], self._placement.centre(name)
        for label in (each for each in footprint.labels if each.output.id == output):
            x, y = centre_x + label.x, centre_y + label.y
        options = [
            ((x + slide * part, edge + way * (room.bottom + away)), cost + 2 * away + 24 * abs(part))
            for edge, way, cost in ((subject.top, -1, 0), (subject.bottom, 1, 12))
            for away in (0.5, 4, 8, 12, 16, 20, 26, 32)
            for part in (0, -0.25, 0.25, -0.5, 0.5, -0.75, 0.75, -1, 1)
        ]
        beside = subject.right + room.right + 7 if output else subject.left - room.right - 1
        options += [((beside, y + rise * (room.bottom + 4)), 50) for rise in (-1, 1, 0)]
        points, costs = (np.array(each, float) for each in zip(*options, strict=True))

        def is_own(source: str, target: str) -> bool:
            return source == output if output else name in (self._placement.folded.shown_by[source], target)

        edges = (route.edge for route in self._routing.edges)
        numbers = [index for index, edge in enumerate(edges) if is_own(edge.source, edge.target)]
        is_own_wire = np.isin(self._wire_numbers, numbers)
        others = [
            rect
            for node, label, rect in self._parts
            if node != name or output and label not in (None, output)
        ]
        rivals = np.concatenate([_rects(others), self._wires[~is_own_wire]])
        own = _rects([subject if output else self._placement.glyph(name)])
        return self._best(callout, points, costs, _Rivalry(own, self._wires[is_own_wire], rivals))

    def _best(self, callout: Callout, points: Floats, costs: Floats, rivalry: _Rivalry) -> Found:
        """The cheapest spots are judged first. Usually one of them is clear."""
        order = np.argsort(costs.round(3), kind="stable")
        judged: list[tuple[float, float, int]] = []
        for batch in np.split(order, range(BATCH, len(order), BATCH)):
            faults, blemishes = self._judge(callout, points[batch], rivalry)
            judged += zip(faults, (costs[batch] + blemishes).round(3), batch, strict=True)
            if ((faults == 0) & (blemishes < GRAZE)).any():
                break
        fewest, _, best = min(judged)
        return (float(points[best, 0]), float(points[best, 1])), not fewest

    def _judge(self, callout: Callout, points: Floats, rivalry: _Rivalry) -> tuple[Floats, Floats]:
        """For each spot, what makes it misleading, and what only makes it less tidy."""
        rooms = _around(points, callout.room)
        reach = callout.room.height + callout.room.right + 40
        subject, own_wires, rivals = (_near(each, rooms, reach) for each in rivalry)
        elbow_room = _distances(rooms, rivals)
        faults = 1.0 * (_distances(rooms, _near(self._solid, rooms, 1)) == 0) + (elbow_room < 1)
        # In a stack of labels a flag can only point at its own, so its ends count as much as its middle.
        is_stacked = callout.output and self._placement.footprints[callout.node].labels[1:]
        for frame in callout.frames:
            middle = frame.grown(-FLAG_HEIGHT / 2) if is_stacked else Rect.around(0, frame.middle[1], 0, 0)
            for shape, lead, weight in ((middle, LEAD_FROM_MIDDLE, 4), (frame, LEAD_FROM_FRAME, 1)):
                placed = _around(points, shape)
                faults += weight * (_distances(placed, rivals) < _distances(placed, subject) + lead)
        # A wire should run through the middle of its tag, or not through it at all.
        grazes = (_distances(rooms, own_wires) < 2) & (_distances(np.tile(points, 2), own_wires) > 2)
        return faults, 3 * (ELBOW_ROOM - elbow_room).clip(0) + GRAZE * grazes

    def _signs(self, callouts: Sequence[Callout]) -> list[Rect]:
        """Arrowheads, sums, operands' numbers, the forks to a node's labels, and the titles of groups."""
        placement, edges = self._placement, self._routing.edges
        signs = [Rect.around(x - ARROW / 2, y, ARROW, ARROW) for x, y in (each.points[-1] for each in edges)]
        signs += [Rect.around(x + 2, y, 14, 14) for x, y in junctions.branch_points(edges)]
        signs += map(junctions.operand_rect, numbered(placement, self._routing, callouts))
        for name, footprint in placement.footprints.items():
            if footprint.labels[1:]:
                x, y = placement.glyph(name).right, placement.centre(name)[1]
                signs.append(Rect(x + 6, y + footprint.ports[0], x + 18, y + footprint.labels[-1].y))
        for has_twisty in False, True:
            signs += [each.bounds for each in titles(placement, self._routing, has_twisty).values()]
        return signs


def _rects(rects: Iterable[Rect]) -> Rects:
    return np.array(list(rects), float).reshape(-1, 4)


def _around(points: Floats, shape: Rect) -> Rects:
    return np.asarray(np.tile(points, 2) + shape)


def _near(rects: Rects, places: Rects, reach: float) -> Rects:
    low, high = places[:, :2].min(axis=0) - reach, places[:, 2:].max(axis=0) + reach
    return np.asarray(rects[(rects[:, 2:] >= low).all(axis=1) & (rects[:, :2] <= high).all(axis=1)])


def _distances(places: Rects, others: Rects) -> Floats:
    """From each of the places to the nearest of the others."""
    left, top, right, bottom = places.T[..., None]
    across = np.maximum(left - others[:, 2], others[:, 0] - right).clip(0)
    down = np.maximum(top - others[:, 3], others[:, 1] - bottom).clip(0)
    return np.asarray(np.sqrt((across * across + down * down).min(axis=1, initial=np.inf)))
