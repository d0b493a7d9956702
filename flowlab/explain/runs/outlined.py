"""Results with their outline and timeline: everything that a sentence about a run draws on."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from flowlab.engine.backward import Backward
from flowlab.engine.graph import Graph
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.primitives import CONST
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.explain.boxes.finding import boxes_of
from flowlab.explain.boxes.local_names import name_by_boxes, name_by_results, name_gradients, number_repeats
from flowlab.explain.naming.names import Name, bracketed
from flowlab.explain.outline.leftovers import leftovers
from flowlab.explain.outline.ownership import bodies_of, is_slot, with_bodies
from flowlab.explain.outline.units import Outline, Unit
from flowlab.explain.runs.asides import without_asides
from flowlab.explain.runs.axes.meanings import Meanings
from flowlab.explain.runs.opening import OpenedResults
from flowlab.explain.runs.results import Results, seeds_of
from flowlab.explain.runs.timeline import Arrival, Timeline
from flowlab.explain.runs.turn_names import name_insides
from flowlab.explain.walks import makers
from flowlab.ops.variables.access import READ
from flowlab.scene.diagram import Status
from flowlab.scene.numbers import SIGNIFICANT_DIGITS, number
from flowlab.scene.slices import Axes
from flowlab.scene.values import ShownValue, summarise

MOST_NODES = 5000  # Of the forward graph, literals included. Beyond this, a picture shows only the end.
LAST_NODES = 5  # Literals and reads of variables apart.
MOST_LAST = 20  # With them.

NOT_COMPUTED = ShownValue("–")
NOT_NUMBERS = ShownValue("{…}")  # What only kernels can read, such as a list of tensors or a data set.


class OutlinedRun:
    """`results` is None for a graph that is only being looked at.

    Of too many nodes some are `left_out`, unless it is asked for `whole`.
    With `unfold`, every gradient node is drawn. Otherwise only those that are differentiated in their turn.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        results: Results | None,
        subjects: Sequence[Tensor | Node],
        *,
        unfold: bool = False,
        whole: bool = False,
    ) -> None:
        self.nodes = nodes if isinstance(results, OpenedResults) or whole else drawable(nodes, results)
        self.left_out = len(nodes) - len(self.nodes)
        self.outline = outline = _outline(self.nodes, results or Results(), subjects, unfold)
        self.has_run = results is not None
        self.results = results or Results()
        self.subjects = subjects  # What was fetched, or is on show.
        self._summaries: dict[object, tuple[Array, ShownValue]] = {}
        self._target_names: dict[Backward, str] = {}
        self.wanted = dict.fromkeys(filter(None, map(outline.unit, subjects)))
        taking_part = [unit for unit in outline.units if self._status(unit) not in ("unneeded", "symbolic")]
        self.leftovers = leftovers(outline, [*self.wanted, *taking_part])
        self.units = [unit for unit in outline.units if self._is_drawn(unit)]
        current = [unit for unit in self.units if unit not in self.leftovers]
        self.boxes = boxes_of(outline, current, self._is_passed_over)
        if isinstance(results, OpenedResults):
            name_insides(outline, results)
        name_by_boxes(self.boxes, current, outline)
        name_by_results(self.boxes, current, outline)
        name_gradients(self.results.passes, outline)
        number_repeats(current, outline)
        self.name, self.key = outline.name, outline.key

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.outline, self.results)

    @cached_property
    def meanings(self) -> Meanings:
        return Meanings([*self.results.ran, *self.results.explained], self.results)

    def name_inputs(self, inputs: Mapping[str, Tensor]) -> None:
        """Call a function's inputs after its parameters."""
        for name, tensor in inputs.items():
            self.outline.rename(tensor, Name(name, given=True))
        number_repeats(self.units, self.outline)

    def status(self, unit: Unit) -> Status:
        return "leftover" if unit in self.leftovers else self._status(unit)

    def value(self, tensor: Tensor) -> Array | None:
        value = self.results.value(tensor)
        if value is None and tensor.key in self.outline.literals:
            return np.asarray(self.outline.literals[tensor.key])
        return value

    def operand(self, node: Node, tensor: Tensor) -> Array | None:
        """An input's value as the node found it."""
        return self.value(tensor) if tensor.variable is None else self.results.operand(node, tensor)

    def array(self, tensor: Tensor) -> Array:
        """The value of a tensor that is known to have one."""
        value = self.value(tensor)
        assert value is not None
        return value

    def axes(self, tensor: Tensor) -> Axes:
        """What the axes of a tensor that has a value are for. Its gradient has the same."""
        return self.meanings.axes(tensor, self.array(tensor).shape)

    def shown(self, tensor: Tensor, digits: int = SIGNIFICANT_DIGITS, by: Node | None = None) -> ShownValue:
        """The tensor's value, summarised. Given `by`, as that node found it."""
        value = self.value(tensor) if by is None else self.operand(by, tensor)
        if value is None:
            return NOT_NUMBERS if self.results.has_computed(tensor) else NOT_COMPUTED
        return self.summary(value, digits=digits)

    def summary(
        self, array: Array, scale: float | None = None, digits: int = SIGNIFICANT_DIGITS
    ) -> ShownValue:
        """An array, summarised once however many steps show it."""
        if array.ndim == 0:
            return summarise(array, digits=digits)
        # By address, as each step makes its own views. Keeping the array keeps the address taken.
        key = array.ctypes.data, array.shape, array.strides, array.dtype, scale, digits
        if key not in self._summaries:
            self._summaries[key] = array, summarise(array, scale, digits)
        return self._summaries[key][1]

    def spelt(self, tensor: Tensor, digits: int = SIGNIFICANT_DIGITS, by: Node | None = None) -> str:
        """The tensor's value in a line of text. A large array gives its shape."""
        value, shown = self.value(tensor), self.shown(tensor, digits, by)
        return shown.text if value is None else spelt(value, shown)

    def total(self, arrivals: Iterable[Arrival]) -> Array:
        """The sum of some shares of a gradient."""
        return np.asarray(np.add.reduce([self.array(each.share.value) for each in arrivals]))

    def weight(self, backward: Backward, target: Tensor) -> Array | None:
        """The gradient that a pass began with at a target, if it has one."""
        seeds = [value for each in seeds_of(backward, target) if (value := self.value(each)) is not None]
        return np.asarray(np.add.reduce(seeds)) if seeds else None

    def weighted_name(self, backward: Backward, target: Tensor) -> str:
        """A target times the gradient that was given for it: what is really differentiated."""
        name, weight = self.name(target), self.weight(backward, target)
        if weight is None or (weight == 1).all():
            return name
        if (weight == weight.flat[0]).all():
            return f"{bracketed(number(weight.flat[0]))} × {bracketed(name)}"
        seed, *others = seeds_of(backward, target)
        own = "" if others or not (naming := self.outline.naming(seed)).given else naming.text
        return f"{own or ('grad_ys' if self.results.is_planned else 'output_gradients')} × {bracketed(name)}"

    def target_name(self, backward: Backward) -> str:
        if backward not in self._target_names:
            targets = {each.key: each for each in backward.targets}.values()
            self._target_names[backward] = " + ".join(self.weighted_name(backward, each) for each in targets)
        return self._target_names[backward]

    def _status(self, unit: Unit) -> Status:
        if not self.has_run:
            return "symbolic"
        if unit.main is None:
            return "ran"
        made = (self.outline.made_by[each.key] for each in unit.outputs if unit.role in ("op", "gradients"))
        statuses = {self.results.status(node) for node in (unit.main, *made)}
        order: tuple[Status, ...] = "ran", "fed", "cut", "explained", "unneeded"
        return next(status for status in order if status in statuses)

    def _is_passed_over(self, holder: Node, branch: Graph) -> bool:
        is_taken = any(map(self.results.took_part, branch.operations))
        is_as_written = any(inner in self.outline.unit_of for inner in branch.operations)  # Not as copies.
        return holder in self.results.inner and is_as_written and not is_taken

    def _is_drawn(self, unit: Unit) -> bool:
        """A run leaves out unused initializers, and draws fetched gradients on the forward graph."""
        if unit.role == "parameter" and unit not in self.outline.used:
            return False
        if unit.role == "variable" and is_slot(unit.outputs[0]):
            return False
        if not self.has_run:
            return True
        if unit.role == "housekeeping":
            return self._status(unit) == "ran"
        return unit.role != "gradients" or unit in self.outline.used


def drawable(nodes: Sequence[Node], results: Results | None = None) -> Sequence[Node]:
    """All the nodes if they can be drawn; or else those that took part in the run; or else the last few."""
    if results is not None and _too_many(nodes):
        nodes = [node for node in nodes if results.status(node) != "unneeded"]
    if _too_many(nodes):
        forward = [node for node in nodes if node.gradient_of is None][-MOST_LAST:]
        working = [index for index, node in enumerate(forward) if node.definition not in (CONST, READ)]
        return forward[working[-LAST_NODES - 1] + 1 :] if working[LAST_NODES:] else forward[-LAST_NODES:]
    return nodes


def _too_many(nodes: Sequence[Node]) -> bool:
    forward = [node for node in nodes if node.gradient_of is None]
    inner = sum(len(body.operations) for node in forward for body in bodies_of(node).values())
    return len(forward) + inner > MOST_NODES


def _outline(
    nodes: Sequence[Node], results: Results, subjects: Sequence[Tensor | Node], unfold: bool
) -> Outline:
    if isinstance(results, OpenedResults):
        nodes = results.nodes
    elif nodes and isinstance(nodes[0], Operation):
        nodes = with_bodies(op for op in nodes if isinstance(op, Operation))
    opened = nodes if unfold else [node for each in results.passes for node in each.nodes]
    shown = [each for each in (*subjects, *results.fed) if isinstance(each, Tensor)]
    calls = {node.call for node in opened if node.gradient_of}
    kept = without_asides(nodes)
    left_out = makers(nodes).keys() - makers(kept).keys()
    return Outline(kept, shown, calls, results.split_calls, results.hidden | left_out)


def spelt(array: Array, summary: ShownValue | None = None) -> str:
    """An array in a line of text. A large one gives its shape and range: [32×10: −1.02 … 1.28]."""
    summary = summary or summarise(array)
    return f"[{'×'.join(map(str, array.shape))}: {summary.text}]" if summary.is_large else summary.text
