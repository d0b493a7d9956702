"""Where the uses of a tensor part, and where an operand's number stands."""

from collections import defaultdict

from flowlab.explain.walks import grouped
from flowlab.view.layout.routing import WireRoute
from flowlab.view.svg.pen import Point, Rect, prose_width


def fan_outs(found: list[WireRoute]) -> list[list[WireRoute]]:
    uses = grouped(found, lambda route: route.edge.source)
    return [each for each in uses.values() if each[1:]]


def partings(uses: list[WireRoute]) -> dict[Point, list[list[WireRoute]]]:
    """Each point at which the uses part, with those that take each way from there."""
    ways: dict[tuple[Point, ...], dict[Point, list[WireRoute]]] = defaultdict(lambda: defaultdict(list))
    for route in uses:
        for passed in range(1, len(route.points)):
            ways[tuple(route.points[:passed])][route.points[passed]].append(route)
    return {way[-1]: list(onward.values()) for way, onward in ways.items() if len(onward) > 1}


def branch_points(found: list[WireRoute]) -> list[Point]:
    return [point for uses in fan_outs(found) for point in partings(uses)]


def operand_rect(route: WireRoute) -> Rect:
    """Where an edge's label goes, beside its arrow."""
    (x, y), width = route.points[-1], prose_width(route.edge.label)
    return Rect.around(x - (4 if route.side else 11) - width / 2, y + route.side * 11, width, 10)
