"""Choosing the tidiest of several layouts. Graphviz counts only crossings, and is quick on a small graph."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import combinations, islice, pairwise

from flowlab.explain.walks import collected
from flowlab.view.layout.folding import Folded
from flowlab.view.layout.heights import Layout, StartingOrder, lay_out
from flowlab.view.layout.measuring import MeasuredGraph

# What each fault costs, in pixels of a wire's rise or fall.
CROSSING = 90
RETURN = 400
OVERFLOW = 10
HEIGHT = 2
DISORDER = 30
# The nodes that are laid out in all, over every attempt.
BUDGET = 300
MOST_SHUFFLES = 5


def tidiest(
    folded: MeasuredGraph,
    rankings: Iterable[dict[str, int]],
    overflow: Callable[[Layout], float],
    budget: int,
) -> Layout:
    """`overflow` says by how much a layout would be too wide for the cell."""
    attempts = max(budget // max(len(folded.nodes), 1), 1)
    rankings = list(islice(rankings, attempts // 4 or 1))
    if attempts == 1:
        return lay_out(folded, rankings[0], StartingOrder())
    tried: list[tuple[float, Layout, StartingOrder]] = []

    def attempt(ranks: dict[str, int], how: StartingOrder) -> int:
        """Returns the number of faults that another attempt might mend."""
        layout = lay_out(folded, ranks, how)
        (crossings, travel), disorder = _tangle(layout, folded), _disorder(layout, folded)
        size = OVERFLOW * overflow(layout) + HEIGHT * layout.height
        tried.append((CROSSING * crossings + travel + size + DISORDER * disorder, layout, how))
        return crossings + disorder

    for ranks in rankings:
        for shuffle in range(min(attempts // len(rankings), MOST_SHUFFLES + 1)):
            if not attempt(ranks, StartingOrder(shuffle)) and not folded.groups:
                break
    _, best, how = min(tried, key=lambda each: each[0])
    if attempts > 2 and _disorder(best, folded) > 0:
        attempt(best.ranks, how._replace(upside_down=True))
        attempt(best.ranks, StartingOrder(last_end_first=True))
    return min(tried, key=lambda each: each[0])[1]


def _tangle(layout: Layout, folded: MeasuredGraph) -> tuple[int, float]:
    """How often wires cross, and how far they rise and fall."""
    gaps: dict[int, set[tuple[float, float]]] = defaultdict(set)
    travel = 0.0
    for wire in layout.lanes:
        if layout.ranks[wire.target] < layout.ranks[wire.source]:
            travel += RETURN
            continue
        for gap, heights in layout.crossings(wire, *folded.ends(wire)).items():
            gaps[gap].add(heights)
    crossings = sum(
        (a0 - b0) * (a1 - b1) < 0 for gap in gaps.values() for (a0, a1), (b0, b1) in combinations(gap, 2)
    )
    return crossings, travel + sum(abs(end - start) for gap in gaps.values() for start, end in sorted(gap))


def _disorder(layout: Layout, folded: Folded) -> int:
    """How often operands, or the nodes of a rank, read upwards."""
    ways = {(wire.source, wire.target): way for wire, way in layout.lanes.items() if wire.port >= 0}
    inputs = defaultdict(list)
    by_rail = folded.taps.keys() | folded.last_taps.keys()
    for edge in (edge for edge in folded.edges if (edge.source, edge.target) not in by_rail):
        source = folded.shown_by[edge.source]
        lanes = ways[source, edge.target]
        inputs[edge.target].append(lanes.get(layout.ranks[edge.target] - 1, layout.heights[source]))
    columns = collected((layout.ranks[name], height) for name, height in layout.heights.items())
    # Operands count twice as much as a rank, and numbered operands most of all.
    numbered = [inputs[edge.target] for edge in folded.edges if edge.label]
    lists = [*numbered, *inputs.values(), *inputs.values(), *columns.values()]
    return sum(a > b for heights in lists for a, b in pairwise(heights))
