"""Giving every callout a clear spot. Where there is none, the wires part; if need be, the nodes do too."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from flowlab.scene.diagram import Mark
from flowlab.view.layout.callout_spots import Surroundings
from flowlab.view.layout.callouts import Callout, callouts_of
from flowlab.view.layout.placement import MARGIN, PlacedRow, loosened
from flowlab.view.layout.routing import Routing, route
from flowlab.view.svg.pen import Point, Rect

MOST_ROUNDS = 7
SIDING_RAMP = 18.0  # The least width of the curve at each end of a siding.


class Arrangement(NamedTuple):
    placement: PlacedRow
    routing: Routing
    spots: dict[Callout, Point]

    def rooms(self) -> tuple[list[Rect], Rect]:
        """The room that each thing takes, and that the whole row does."""
        row = self.placement
        taken = [*map(row.bounds, row.footprints), *row.groups.values()]
        taken += [callout.room.shifted(*spot) for callout, spot in self.spots.items()]
        lines = [Rect.between(*ends) for points in self.routing.lines for ends in pairwise(points)]
        whole = Rect.covering([Rect(MARGIN, 0, row.width - MARGIN, row.layout.height), *taken, *lines])
        return [*taken, *(line.grown(3) for line in lines)], whole


def arrange(placement: PlacedRow, marks: Sequence[Mark]) -> Arrangement:
    routing = route(placement)
    callouts = callouts_of(placement, routing.edges, marks)
    if not callouts:
        return Arrangement(placement, routing, {})
    ranks, shown_by = placement.layout.ranks, placement.folded.shown_by
    # By each callout that can have a siding: the rank before which it would be.
    gaps = {
        each: ranks[each.node]
        for each in callouts
        if each.edge is not None
        and not routing.edges[each.edge].upright
        and ranks[shown_by[routing.edges[each.edge].edge.source]] < ranks[each.node]
    }
    parted = {gaps[each] for each in gaps if each.edge is not None and routing.edges[each.edge].twin}
    tried, choosing = [], callouts
    for turn in range(MOST_ROUNDS):
        carried = [each for each in gaps if gaps[each] in parted]
        placement = _widened_for(carried, placement)
        arrangement, crowded = _attempt(placement, choosing, carried)
        tried.append((len(crowded), turn, arrangement))
        if not crowded:
            break
        choosing = list(dict.fromkeys([*crowded, *choosing]))  # Another may have taken its only spot.
        parted |= {gaps[each] for each in crowded if each in gaps}
        placement = _loosened_around([each for each in crowded if each not in gaps], placement, turn)
    best = min(tried)[-1]
    return best._replace(spots={each: best.spots[each] for each in callouts})  # In the order of reading.


def _attempt(
    placement: PlacedRow, callouts: list[Callout], carried: list[Callout]
) -> tuple[Arrangement, list[Callout]]:
    """Also returns the callouts that found no clear spot."""
    routing = route(placement, {each.edge: each.room for each in carried if each.edge is not None})
    surroundings = Surroundings(placement, routing, callouts)
    spots, crowded = {}, []
    for callout in dict.fromkeys([*carried, *callouts]):
        if callout.edge is not None and callout in carried:
            (left, y), (right, _) = routing.edges[callout.edge].bend
            spots[callout] = (left + right) / 2, y
        else:
            find = surroundings.by_node if callout.edge is None else surroundings.by_edge
            spots[callout], is_clear = find(callout)
            crowded += [] if is_clear else [callout]
        surroundings.take(callout, spots[callout])
    return Arrangement(placement, routing, spots), crowded


def _widened_for(carried: list[Callout], placement: PlacedRow) -> PlacedRow:
    lacking: dict[int, float] = {}
    for callout in carried:
        rank = placement.layout.ranks[callout.node]
        left, right = placement.gap(rank)
        needed = 2 * (max(-callout.room.left, callout.room.right) + SIDING_RAMP)
        lacking[rank] = max(lacking.get(rank, 0), needed - (right - left))
    return loosened(placement, {}, lacking, {})


def _loosened_around(crowded: list[Callout], placement: PlacedRow, turn: int) -> PlacedRow:
    """With room over each of these flags' nodes, and on every other turn at its sides instead."""
    strips: dict[float, float] = defaultdict(float)
    gaps: dict[int, float] = defaultdict(float)
    tails: dict[int, float] = defaultdict(float)
    for callout in crowded:
        rank, room = placement.layout.ranks[callout.node], callout.room
        if callout.output and placement.footprints[callout.node].labels[1:]:  # Another label may be over it.
            tails[rank] = max(tails[rank], room.right + 8)
        elif turn % 2 == 0:
            height = placement.centre(callout.node)[1] - 3
            strips[height] = max(strips[height], room.height + 8)
        else:
            gaps[rank] = max(gaps[rank], room.right * 0.7 if rank else 0)
            tails[rank] = max(tails[rank], room.right * 0.7)
    return loosened(placement, strips, gaps, tails)
