"""The height of everything: Graphviz orders and spaces the ranks that `ranking` found.

A wire that passes a rank is given a lane there: a thin node of its own. The uses of one tensor share their
lanes, so a tensor travels as one line and branches late. `placement` then spreads the ranks to fill the cell.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from random import Random
from typing import NamedTuple

import graphviz

from flowlab.explain.walks import collected
from flowlab.view.layout.dot import add_clusters, bare_graph, dot_names, positions, same_rank
from flowlab.view.layout.measuring import MeasuredGraph, Wire
from flowlab.view.layout.node_sizes import NodeFootprint
from flowlab.view.layout.ranking import MOST_LANES, TooLarge

MOST_LONG_WRITES = 3  # More double lines than this across a graph would hide it.
FEW, SMALL = 14, 60  # Nodes. A few are spaced generously, and a small graph gets all of Graphviz's effort.
GROUP_MARGIN = 7
GROUP_TITLE = 17
LANE_HEIGHT = 6


@dataclass(frozen=True)
class Layout:
    ranks: dict[str, int]
    spans: dict[str, range]  # The ranks that each open group covers.
    heights: dict[str, float]  # Of the middle of each glyph.
    lanes: dict[Wire, dict[int, float]]  # The height at which a wire passes each rank on its way.
    groups: dict[str, tuple[float, float]]  # The top and the bottom.
    height: float

    def crossings(self, wire: Wire, leaving: float, arriving: float) -> dict[int, tuple[float, float]]:
        """The wire's heights before and after each gap, by the rank that follows. Its ends are `MeasuredGraph.ends`."""
        start, end = self.heights[wire.source] + leaving, self.heights[wire.target] + arriving
        heights = [start, *self.lanes[wire].values(), end]
        return dict(enumerate(pairwise(heights), self.ranks[wire.source] + 1))


class StartingOrder(NamedTuple):
    """How to start Graphviz off. It improves on the order that it is given, but only so far."""

    shuffle: int = 0  # A seed for that order, or 0 for the order in which the program reads.
    upside_down: bool = False  # Take the mirror image of its result.
    last_end_first: bool = False  # It stacks the parts that no wire joins from the bottom up.


def lay_out(folded: MeasuredGraph, ranks: dict[str, int], attempt: StartingOrder) -> Layout:
    names, footprints, upside_down = dot_names(folded), folded.footprints, attempt.upside_down
    wires = [*dict.fromkeys(folded.wires), *_writes(folded, ranks)]
    order = _operands_first(list(footprints)[:: -1 if attempt.last_end_first else 1], wires)
    groups = dict(folded.groups)
    if attempt.shuffle:
        shuffler = Random(attempt.shuffle)
        shuffler.shuffle(order)
        shuffler.shuffle(wires)
        order_of_groups = sorted(groups, key=lambda name: (len(folded.enclosing(name)), shuffler.random()))
        groups = {name: groups[name] for name in order_of_groups}
    effort = {} if len(footprints) <= SMALL else {"nslimit": "4", "mclimit": "0.3"}
    is_roomy = len(footprints) <= FEW and not groups
    graph = bare_graph(newrank="true", nodesep="0.17" if is_roomy else "0.08", **effort)
    for name in order:
        graph.node(names[name], _table(footprints[name], upside_down))
    lanes, members = _add_wires(graph, folded, wires, ranks)
    members += [(names[name], node.group) for name, node in folded.nodes.items()]
    title, side = _label([_row(GROUP_TITLE - 8)]), "b" if upside_down else "t"
    frame = {"label": title, "labelloc": side, "margin": str(GROUP_MARGIN)}
    clusters = add_clusters(graph, groups, members, lambda _: frame)
    height, placed = positions(graph)

    def y(name: str, index: int = 1) -> float:
        return placed[name][index] if upside_down else height - placed[name][index]

    offsets = {
        name: (round(each.bounds.top) + round(each.bounds.bottom)) / 2 for name, each in footprints.items()
    }
    return Layout(
        ranks,
        folded.spans(ranks),
        {name: y(names[name]) - offset for name, offset in offsets.items()},
        {wire: {rank: y(lane) for rank, lane in way.items()} for wire, way in lanes.items()},
        {name: (min(y(each), y(each, 3)), max(y(each), y(each, 3))) for name, each in clusters.items()},
        height,
    )


def _operands_first(nodes: Iterable[str], wires: list[Wire]) -> list[str]:
    """The nodes in the order in which an expression reads. Graphviz keeps it where it can."""
    inputs = collected((wire.target, wire.source) for wire in wires if wire.port >= 0)
    used = {wire.source for wire in wires}
    waiting = sorted(nodes, key=used.__contains__)[::-1]
    order: dict[str, None] = {}
    while waiting:
        if (name := waiting.pop()) not in order:
            order[name] = None
            waiting += reversed(inputs[name])
    return list(order)


def _writes(folded: MeasuredGraph, ranks: Mapping[str, int]) -> list[Wire]:
    writes = dict.fromkeys(
        Wire(name, -1, folded.shown_by[writer])
        for name, node in folded.nodes.items()
        for writer in (node.write.writers if node.write else ())
        if writer in folded.shown_by and folded.source_of(writer).status in ("ran", "symbolic")
    )
    lengths = {wire: ranks[wire.target] - ranks[wire.source] for wire in writes}
    few = sum(length > 1 for length in lengths.values()) <= MOST_LONG_WRITES
    drawn = (wire for wire, length in lengths.items() if length == 1 or (length > 1 and few))
    return [wire for wire in drawn if not folded.footprints[wire.source].badge]


def _add_wires(
    graph: graphviz.Digraph, folded: MeasuredGraph, wires: list[Wire], ranks: Mapping[str, int]
) -> tuple[dict[Wire, dict[int, str]], list[tuple[str, str | None]]]:
    """Add the wires, a rank at a time. Returns each wire's lanes, and the group that each lane is in."""
    names, spans = dot_names(folded), folded.spans(ranks)
    lanes: dict[tuple[object, int, str | None], str] = {}
    ways: dict[Wire, dict[int, str]] = {}
    hops: dict[tuple[str, str], int] = {}
    inputs = Counter(wire.target for wire in wires if wire.port >= 0)
    for wire in wires:
        first, last = ranks[wire.source], ranks[wire.target]
        around = [folded.around(end) for end in (wire.target, wire.source)]
        # Folding can make a cycle. The wire that closes it goes back under or over both of its ends.
        returns = last < first
        way = ways[wire] = {}
        for rank in range(last, first + 1) if returns else range(first + 1, last):
            holding = [[group for group in groups if rank in spans[group]] for groups in around]
            group = next(reversed(max(holding, key=len)), None)
            owner = wire if returns or wire.port < 0 else wire[:2]
            way[rank] = lanes.setdefault((owner, rank, group), f"l{len(lanes)}")
        if len(lanes) > MOST_LANES:
            raise TooLarge
        leaving, arriving = map(_port, folded.ends(wire))
        start, end = f"{names[wire.source]}:{leaving}", f"{names[wire.target]}:{arriving}"
        stops = list(way.values())
        if returns:
            hops |= {(end, stops[1]): 1, (stops[-2], start): 1}
        else:
            weight = 1 if wire.port < 0 else 4 if stops or inputs[wire.target] == 1 else 2
            hops |= dict.fromkeys(pairwise([start, *stops, end]), weight)
        hops |= dict.fromkeys(pairwise(stops), 16)
    for lane in lanes.values():
        graph.node(lane, "", shape="box", fixedsize="true", width="0.1", height=f"{LANE_HEIGHT / 72:.3f}")
    for (tail, head), weight in hops.items():
        graph.edge(tail, head, weight=str(weight))
    columns = collected((rank, names[name]) for name, rank in ranks.items())
    for (_, rank, _), lane in lanes.items():
        columns[rank].append(lane)
    graph.body += map(same_rank, columns.values())
    return ways, [(lane, group) for (_, _, group), lane in lanes.items()]


def _label(rows: Iterable[str]) -> str:
    return f'<<table border="0" cellpadding="0" cellspacing="0">{"".join(rows)}</table>>'


def _row(height: int, port: str = "") -> str:
    named = f' port="{port}"' if port else ""
    return f'<tr><td fixedsize="true" width="8" height="{max(height, 1)}"{named}></td></tr>'


def _port(height: float) -> str:
    return f"y{round(height)}".replace("-", "_")


def _table(footprint: NodeFootprint, upside_down: bool) -> str:
    """An empty label of the box's height, with a port for each wire, so that wires come out level."""
    rows, y = [], round(footprint.bounds.top)
    for stop in sorted({round(height) for height in (0, footprint.under, *footprint.ports)}):
        rows += [_row(stop - y)] * (stop > y) + [_row(1, _port(stop))]
        y = stop + 1
    rows.append(_row(round(footprint.bounds.bottom) - y))
    return _label(reversed(rows) if upside_down else rows)
