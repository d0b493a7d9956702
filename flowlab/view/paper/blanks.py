"""What a worksheet asks for. The answers leave the diagram before it is laid out, so no size or shade tells them."""

from dataclasses import replace

import numpy as np

from flowlab.explain.wording import code
from flowlab.messages import fail, say
from flowlab.scene.diagram import Diagram, DiagramNode, Gradient, Output, WriteTag
from flowlab.scene.scale import as_real, largest_magnitude
from flowlab.scene.scene import Scene
from flowlab.scene.values import NumberCell, ShownValue, number_cells

CHOICES = ("values", "gradients", "both")
MOST_STEPS = 60
MOST_OPERATIONS = 2000  # That ran, in loops and for gradients too. It is known long before the steps are.
LONGEST_SIDE = 8
SPACE = "\u00a0" * 5  # For one number in handwriting.


class _EmptyCell(NumberCell):
    @property
    def text(self) -> str:
        return SPACE


class Blanks:
    """`empty` is the diagram for the student, `filled` that for the key, and `steps` those to work out."""

    def __init__(self, scene: Scene, blank: str) -> None:
        if blank not in CHOICES:
            raise fail(ValueError, "figures.unknown_blank", blank=repr(blank))
        if len(scene.steps) > MOST_STEPS:
            raise fail(ValueError, "figures.too_many_steps", most=MOST_STEPS)
        phases = [step.phase for step in scene.steps]
        if blank == "gradients" and "backward" not in phases:
            raise fail(ValueError, "figures.no_gradients")
        turning = phases.index("backward") if "backward" in phases else len(phases)
        first, end = turning if blank == "gradients" else 0, turning if blank == "values" else len(phases)
        self._span = range(first, end)
        drawn = {node.id for node in scene.diagram.nodes if node.is_random} if scene.diagram else set()
        self.steps = [
            x for x in self._span if phases[x] != "forward" or drawn.isdisjoint(scene.steps[x].nodes)
        ]
        if scene.diagram is None or not self.steps:
            raise fail(ValueError, "figures.nothing_to_ask")
        # Gradients would give the values away, so a sheet about values has none.
        self._has_gradients = self._span.stop > turning
        self.task = say(f"figures.fill_{blank if self._has_gradients else 'values'}")
        if self._has_gradients and scene.diagram.gradient_of:
            self.task += " " + say("figures.gradients_of", name=code(scene.diagram.gradient_of))
        self.empty = self._diagram(scene.diagram, is_key=False)
        self.filled = self._diagram(scene.diagram, is_key=True)

    def _diagram(self, diagram: Diagram, *, is_key: bool) -> Diagram:
        def shown(value: ShownValue, is_asked: bool = True) -> ShownValue:
            value = _written_out(value)
            return _emptied(value) if is_asked and not is_key else value

        def gradient(each: Gradient) -> Gradient:
            return Gradient(shown(each.value), each.step, each.label)

        def output(node: DiagramNode, each: Output) -> Output:
            step = node.step if each.step is None else each.step
            is_given = each.fed or node.is_random or node.kind in ("placeholder", "variable", "constant")
            is_asked = not is_given and (step is None or step >= self._span.start)
            is_beyond = (step or 0) >= self._span.stop or (node.backward and not self._has_gradients)
            value = shown(each.value, is_asked) if each.value and (is_given or not is_beyond) else None
            gradients = tuple(map(gradient, each.gradients[-1:])) if self._has_gradients else ()
            return replace(each, value=value, gradients=gradients, fetched=False)

        def write(each: WriteTag) -> WriteTag:
            step = each.step or 0
            is_within = each.value and step < self._span.stop
            value = shown(each.value, step >= self._span.start) if each.value and is_within else None
            return WriteTag(each.writers, value, each.step)

        nodes = tuple(
            replace(
                node,
                outputs=tuple(output(node, each) for each in node.outputs),
                write=node.write and write(node.write),
                chart=None,
                # To a student it makes no difference that a value was computed only for the explanation.
                status="ran" if node.status == "explained" else node.status,
                reason="" if node.status == "explained" else node.reason,
            )
            for node in diagram.nodes
        )
        edges = tuple(
            replace(edge, gradient=gradient(edge.gradient) if edge.gradient and self._has_gradients else None)
            for edge in diagram.edges
        )
        return replace(diagram, nodes=nodes, edges=edges, marks=())


def _written_out(value: ShownValue) -> ShownValue:
    """Numbers in place of a picture. An image of one channel is the matrix of its pixels."""
    array = value.array
    if array is None or not (value.picture or value.is_large or array.ndim > 2):
        return value
    matrix = np.atleast_2d(array.squeeze() if array.ndim > 2 else array)
    if (matrix.size if matrix.ndim > 2 else max(matrix.shape)) > LONGEST_SIDE:
        raise fail(ValueError, "figures.tensor_too_large", shape=array.shape, side=LONGEST_SIDE)
    matrix = matrix.reshape(len(matrix), -1)
    real = as_real(matrix)
    cells = number_cells(matrix, real, largest_magnitude(real) or 1.0)
    return ShownValue(value.text, cells=cells, broken=value.broken, array=matrix)


def _emptied(value: ShownValue) -> ShownValue:
    if value.array is None:
        return ShownValue(SPACE)
    rows = len(value.array) if value.array.ndim > 1 else 1
    return ShownValue(SPACE, cells=((_EmptyCell(0, 0.1, 1.0),) * (value.array.size // rows),) * rows)
