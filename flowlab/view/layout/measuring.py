"""A folded graph with the footprint of each node, and its edges as wires between those."""

from collections.abc import Hashable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

from flowlab.scene.diagram import Edge
from flowlab.scene.numbers import shorten
from flowlab.scene.values import ShownValue
from flowlab.view.layout.folding import Folded
from flowlab.view.layout.node_sizes import NodeFootprint, Style, measure
from flowlab.view.layout.rails import with_spurs


class Wire(NamedTuple):
    """What needs a way through the ranks: an edge, or the double line from a writer back to its variable."""

    source: str  # For a write, the variable.
    port: int  # For a write, -1.
    target: str
    entry: float = 0  # The height at which it arrives, from the middle of its target. A rail passes by.


@dataclass(frozen=True)
class MeasuredGraph(Folded):
    style: Style
    footprints: dict[str, NodeFootprint]

    @cached_property
    def wires(self) -> list[Wire]:
        """One for each edge."""
        return [self._wire(edge) for edge in self.edges]

    @cached_property
    def shares(self) -> dict[int, ShownValue]:
        """By the edge's index, the shares of a sum that get a tag. One that enters a folded box may stand for many."""
        shares, tight = {}, self.style.tight
        for index, edge in enumerate(self.edges):
            is_used_here = edge.target not in self.contents and self.nodes[edge.target].kind != "to"
            if edge.gradient and edge.source in self.style.summed and is_used_here:
                value, name = edge.gradient.value, "" if tight else shorten(edge.gradient.label, 16)
                shares[index] = ShownValue(name or "∂") if value.cells or (tight and value.entries) else value
        return shares

    @property
    def structure(self) -> object:
        """What two graphs must share to share a layout."""
        return [(name, node.group) for name, node in self.nodes.items()], self.wires

    @property
    def likeness(self) -> Hashable:
        """The same for two parts of one diagram that would be drawn alike."""
        parts = self.footprints.values(), self.edges, self.groups, self.shares, self.shown_by.items()
        return tuple(map(tuple, parts)), self.style.tight

    def ends(self, wire: Wire) -> tuple[float, float]:
        """The heights at which it leaves and arrives, each from the middle of its node."""
        source, target = self.footprints[wire.source], self.footprints[wire.target]
        return (source.ports[wire.port], wire.entry) if wire.port >= 0 else (source.under, target.under)

    def _wire(self, edge: Edge) -> Wire:
        """An edge whose tensor has no label of its own leaves by its node's last. A rail goes from turn to turn."""
        spur = self.footprints[edge.target].spur(edge.source)
        entry = spur.points[0][1] if spur else 0
        if turn := self.last_taps.get((edge.source, edge.target)):
            return Wire(turn, self.footprints[turn].rail_port(edge.source), edge.target, entry)
        source = self.shown_by[edge.source]
        labelled = [label.output.id for label in self.footprints[source].labels]
        port = labelled.index(edge.source) if edge.source in labelled else max(len(labelled) - 1, 0)
        return Wire(source, port, edge.target, entry)


def measured(folded: Folded, style: Style) -> MeasuredGraph:
    footprints = with_spurs(folded, {name: measure(node, style) for name, node in folded.nodes.items()})
    parts = {each.name: getattr(folded, each.name) for each in fields(Folded)}
    return MeasuredGraph(**parts, style=style, footprints=footprints)
