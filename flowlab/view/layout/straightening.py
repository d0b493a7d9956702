"""Taking small kinks out of a layout. Graphviz packs groups tightly, even where that bends a wire."""

from collections import defaultdict
from dataclasses import replace

from flowlab.explain.walks import collected
from flowlab.view.layout.heights import GROUP_TITLE, Layout
from flowlab.view.layout.measuring import MeasuredGraph

LARGEST_KINK = 20.0


def straightened(layout: Layout, folded: MeasuredGraph) -> Layout:
    """Nudge each node, where it has room, to the height at which most of its wires are level."""
    heights = dict(layout.heights)
    lanes: dict[int, set[float]] = defaultdict(set)
    columns = collected((rank, name) for name, rank in layout.ranks.items())
    wires = defaultdict(list)
    for wire, way in layout.lanes.items():
        for rank, height in way.items():
            lanes[rank].add(height)
        if wire.port >= 0 and layout.ranks[wire.source] < layout.ranks[wire.target]:
            wires[wire.source].append(wire)
            wires[wire.target].append(wire)

    def levelling(name: str) -> list[float]:
        """For each of the node's wires, the height that would make it level."""
        found = []
        for wire in wires[name]:
            port, way = folded.ends(wire)[0], list(layout.lanes[wire].values())
            if wire.target == name:
                found.append((way[-1] if way else heights[wire.source] + port) - wire.entry)
            else:
                found.append((way[0] if way else heights[wire.target] + wire.entry) - port)
        return found

    def reach(name: str, height: float) -> tuple[float, float]:
        bounds = folded.footprints[name].bounds
        return height + bounds.top, height + bounds.bottom

    def has_room(name: str, height: float) -> bool:
        rank, around, (top, bottom) = layout.ranks[name], folded.around(name), reach(name, height)
        others = [reach(each, heights[each]) for each in columns[rank] if each != name]
        others += [(lane - 2, lane + 2) for lane in lanes[rank]]
        others += [
            layout.groups[group]
            for group, span in layout.spans.items()
            if rank in span and group not in around
        ]
        frames = (layout.groups[group] for group in around[-1:])
        is_framed = all(high + GROUP_TITLE <= top and bottom <= low - 2 for high, low in frames)
        return is_framed and not any(top < low and high < bottom for high, low in others)

    for name in sorted(heights, key=layout.ranks.__getitem__):
        wanted = levelling(name)
        near = [each for each in wanted if abs(each - heights[name]) <= LARGEST_KINK and has_room(name, each)]
        heights[name] = max(
            [heights[name], *near], key=lambda height: sum(abs(each - height) < 1 for each in wanted)
        )
    return replace(layout, heights=heights)
