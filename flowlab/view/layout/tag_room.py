"""Room for tags where wires run too close: in the middle of a gap, they run level and far enough apart."""

from collections.abc import Iterable, Mapping
from itertools import accumulate, pairwise
from statistics import fmean
from typing import NamedTuple

from flowlab.view.svg.pen import Point, Rect

CLEARANCE = 8.0
_BARE = Rect(0, 0, 0, 0)


class Crossing(NamedTuple):
    """A wire's way across a gap. The uses of a tensor that have not parted yet share one."""

    start: Point
    end: Point
    edge: int  # The index of the edge whose tag it carries, or -1.


def sidings(
    crossings: Iterable[Crossing], middle: float, rooms: Mapping[int, Rect]
) -> dict[Crossing, tuple[Point, Point]]:
    """The level part of each crossing that carries a tag, or that would come near one."""
    ordered = sorted(set(crossings), key=lambda each: (each.start[1] + each.end[1], each))
    distances = [
        rooms.get(upper.edge, _BARE).bottom + CLEARANCE - rooms.get(lower.edge, _BARE).top
        for upper, lower in pairwise(ordered)
    ]
    heights = _spaced([(each.start[1] + each.end[1]) / 2 for each in ordered], distances)
    half = max(max(-room.left, room.right) for room in rooms.values())
    level = dict(zip(ordered, heights, strict=True))
    taken = [rooms[each.edge].shifted(middle, y) for each, y in level.items() if each.edge >= 0]
    return {
        each: ((middle - half, y), (middle + half, y))
        for each, y in level.items()
        if each.edge >= 0 or any(map(Rect.between(each.start, each.end).grown(CLEARANCE).meets, taken))
    }


def _spaced(wanted: list[float], distances: list[float]) -> list[float]:
    """The heights nearest to the wanted ones at which neighbours keep their distances."""
    offsets = [0, *accumulate(distances)]
    clumps: list[list[float]] = []
    for height, offset in zip(wanted, offsets, strict=False):
        clumps.append([height - offset])
        while clumps[1:] and fmean(clumps[-2]) > fmean(clumps[-1]):
            clumps[-2:] = [clumps[-2] + clumps[-1]]
    bases = [base for clump in clumps for base in [fmean(clump)] * len(clump)]
    return [base + offset for base, offset in zip(bases, offsets, strict=False)]
