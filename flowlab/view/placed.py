"""A scene with its diagrams laid out, and what to do when its graph is too large."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

from flowlab.messages import say
from flowlab.scene.blocks import Panel, Text
from flowlab.scene.diagram import Diagram
from flowlab.scene.scene import Scene
from flowlab.view.html.panels import Typesetter
from flowlab.view.layout.folding import folded_at_first, outermost
from flowlab.view.layout.placement import CELL_WIDTH
from flowlab.view.layout.ranking import TooLarge
from flowlab.view.layout.rows import KnownRows, PlacedGraph, place
from flowlab.view.step_markup import Clock

WIDE_WINDOW = 1220.0  # At its smallest type, the widest row then fits 1280 px.
BESIDE_PYTHON = 620.0  # What is left of a usual cell.
MOST_REWRAPPED = 80  # Nodes.


@dataclass
class PlacedScene:
    """A scene, with the placements worked out for it so far."""

    scene: Scene
    what_if: bool = False
    placements: dict[tuple[int, frozenset[str]], PlacedGraph] = field(default_factory=dict)
    typesetter: Typesetter = field(default_factory=lambda: Typesetter(live=True))
    _rows: dict[int, KnownRows] = field(default_factory=lambda: defaultdict(dict))  # By diagram.

    @cached_property
    def clock(self) -> Clock:
        return Clock(self.scene.steps)

    @property
    def diagrams(self) -> list[Diagram]:
        scene = self.scene
        return [each for each in (scene.diagram, scene.unfolded and scene.unfolded()) if each]

    def placement(
        self, index: int, folded: Collection[str], previous: PlacedGraph | None = None
    ) -> PlacedGraph:
        key = index, outermost(self._diagram(index), folded)
        if key not in self.placements:
            width = BESIDE_PYTHON if self.scene.beside else CELL_WIDTH
            self.placements[key] = self._place(index, folded, width, previous)
        return self.placements[key]

    def widened(self, index: int, folded: Collection[str]) -> PlacedGraph | None:
        """The graph for a wide window, if it can then have fewer rows, or its sections side by side."""
        usual = self.placement(index, folded)
        is_large = len(usual.folded.nodes) > MOST_REWRAPPED
        if not usual.rows[1:] or usual.is_abreast or self.scene.beside or is_large:
            return None
        wide = self._place(index, folded, WIDE_WINDOW, None)
        return wide if wide.is_abreast or len(wide.rows) < len(usual.rows) else None

    def _place(
        self, index: int, folded: Collection[str], width: float, previous: PlacedGraph | None
    ) -> PlacedGraph:
        diagram, editable, known = self._diagram(index), self.scene.call is not None, self._rows[index]
        brief = self.scene.beside is not None
        return place(
            diagram, folded, width=width, editable=editable, brief=brief, previous=previous, known=known
        )

    def _diagram(self, index: int) -> Diagram:
        diagram = self.diagrams[index] if index else self.scene.diagram
        assert diagram is not None
        return diagram


def fitted(
    scene: Scene,
    what_if: bool = False,
    folded: Collection[str] | None = None,
    previous: PlacedGraph | None = None,
) -> PlacedScene:
    """The scene, placed. Too large a graph has all its groups folded, or gives way to a refusal."""
    if scene.diagram is None:
        return PlacedScene(scene, what_if)
    wanted = folded_at_first(scene.diagram) if folded is None else folded
    for choice in wanted, {each.id for each in scene.diagram.groups}:
        groups = tuple(replace(each, folded=each.id in choice) for each in scene.diagram.groups)
        placed = PlacedScene(replace(scene, diagram=replace(scene.diagram, groups=groups)), what_if)
        try:
            placed.placement(0, choice, previous)
        except TooLarge:
            continue
        return placed
    overview = scene.overview or Panel()
    refusal = Text(say("view.too_large", count=len(scene.diagram.nodes)), icon="error")
    overview = replace(overview, blocks=(refusal, *overview.blocks))
    return PlacedScene(replace(scene, diagram=None, unfolded=None, overview=overview), what_if)
