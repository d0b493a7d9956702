"""Each step of a scene as a figure: the graph as it stands then, and the step's arithmetic under it."""

from dataclasses import replace
from numbers import Integral
from xml.etree.ElementTree import Element, fromstring, tostring

from flowlab.messages import fail
from flowlab.scene.diagram import Diagram, Mark, enclosing
from flowlab.scene.scene import Scene
from flowlab.view.graph.picture import draw
from flowlab.view.layout.folding import folded_at_first
from flowlab.view.layout.ranking import TooLarge
from flowlab.view.layout.rows import PlacedGraph, place
from flowlab.view.markup import Markup
from flowlab.view.paper.arithmetic import panel_figure
from flowlab.view.paper.files import svg_of
from flowlab.view.placed import fitted
from flowlab.view.step_markup import Clock, classes_at
from flowlab.view.svg.pen import moved, path
from flowlab.view.svg.pieces import NOTHING, Piece, column, stack

MOST_PAGES = 300
LEAST_WIDTH = 760.0  # That the arithmetic may take.


def step_page(scene: Scene, number: int) -> str:
    """The SVG of one step, counted from 1."""
    if not scene.steps:
        raise fail(ValueError, "figures.no_steps")
    is_whole = isinstance(number, Integral) and not isinstance(number, bool)
    if not (is_whole and 1 <= number <= len(scene.steps)):
        error = ValueError if is_whole else TypeError
        raise fail(error, "figures.no_such_step", step=repr(number), last=len(scene.steps))
    return svg_of(_StepFigures(scene).figure(number - 1), scene.steps[number - 1].text)


def every_page(scene: Scene) -> list[str]:
    """An SVG for each step. They are of one size, so that the graph stays put as the pages turn."""
    if len(scene.steps) > MOST_PAGES:
        raise fail(ValueError, "figures.too_many_pages", steps=len(scene.steps), most=MOST_PAGES)
    figures = list(map(_StepFigures(scene).figure, range(len(scene.steps))))
    size = max(each.width for each in figures), max(each.height for each in figures)
    return [
        svg_of(Piece(*size, each.markup), step.text) for each, step in zip(figures, scene.steps, strict=True)
    ]


def graph_figure(diagram: Diagram, rows: PlacedGraph, clock: Clock) -> Piece:
    content, page = draw(diagram, rows, clock)
    return Piece(page.width, page.height, moved(-page.left, -page.top, content))


def rule(width: float) -> Piece:
    return Piece(width, 1, path("M0 0H", width, style="rule"))


class _StepFigures:
    """Steps are given by their index. Those that show the same boxes share a layout."""

    def __init__(self, scene: Scene) -> None:
        self._scene = fitted(scene).scene
        self._graphs: dict[tuple[object, ...], Piece] = {}

    def figure(self, step: int) -> Piece:
        graph = self._graph(step)
        panel = panel_figure(self._scene.steps[step].panel, max(graph.width, LEAST_WIDTH))
        width = max(graph.width, panel.width, LEAST_WIDTH)
        return stack([column([graph, rule(width)], 4), panel], 10)

    def _graph(self, step: int) -> Piece:
        diagram = self._scene.diagram
        if diagram is None:
            return NOTHING
        ahead = {node.id for node in diagram.nodes if (node.step or 0) > step}
        marks = tuple(mark for mark in diagram.marks if _is_due(mark, step, ahead))
        charted = frozenset(node.id for node in diagram.nodes if node.chart and node.id in ahead)
        key = self._opened(diagram, step), marks, charted
        if key not in self._graphs:
            nodes = tuple(replace(node, chart=None) if node.id in charted else node for node in diagram.nodes)
            diagram = replace(diagram, nodes=nodes)
            try:
                rows = place(diagram, folded_at_first(diagram) - key[0])
            except TooLarge:  # The folded box then names the step.
                rows = place(diagram, folded_at_first(diagram))
            self._graphs[key] = graph_figure(replace(diagram, marks=marks), rows, Clock(self._scene.steps))
        graph = self._graphs[key]
        root = fromstring(graph.markup)
        _stop_at(root, step)
        return graph._replace(markup=Markup(tostring(root, encoding="unicode")))

    def _opened(self, diagram: Diagram, step: int) -> frozenset[str]:
        """The boxes that the explorer opens when it steps in there."""
        groups = diagram.groups_by_id
        around = [x.group for x in self._scene.stretches if x.first <= step <= x.last and x.group in groups]
        return frozenset(each.id for each in enclosing(around[-1] if around else None, groups))


def _is_due(mark: Mark, step: int, ahead: set[str]) -> bool:
    return min(mark.steps) <= step if mark.steps else mark.on not in ahead


def _stop_at(element: Element, step: int) -> None:
    """Give each element its classes of that step, and remove what does not show then."""
    for child in list(element):
        names = classes_at(child.get("class", ""), child.attrib.pop("data-on", ""), step)
        if "fl-timed" in names and "fl-on" not in names:
            element.remove(child)
            continue
        if "class" in child.attrib or names:
            child.set("class", " ".join(names))
        _stop_at(child, step)
