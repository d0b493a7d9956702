"""`trace.element`: finding the element that was asked for, inside loops, branches and calls too."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from flowlab.engine.backward import Backward
from flowlab.engine.element_rule import Numbers
from flowlab.engine.nodes import Node
from flowlab.engine.slices import IndexedSlices, SlicedGradient
from flowlab.engine.tensors import EagerTensor, Operand, SymbolicTensor, Tensor
from flowlab.experiments.objective import Objective
from flowlab.experiments.subjects import checked_index, element_of, is_inside
from flowlab.experiments.unrolled_objective import UnrolledObjective
from flowlab.explain import reasons
from flowlab.explain.elements.computation import Computation, Gradients, Index, subscripted
from flowlab.explain.elements.element import Element
from flowlab.explain.elements.gradients import gradient_element
from flowlab.explain.elements.updates import update_element
from flowlab.explain.elements.values import value_element
from flowlab.explain.places import PlacedTensor, iterations_in
from flowlab.explain.runs.recorded import RecordedRun
from flowlab.explain.runs.results import array_in
from flowlab.explain.runs.saved_values import affordable_ends
from flowlab.explain.runs.unrolling import END_ITERATIONS
from flowlab.explain.walks import tensors_of
from flowlab.messages import fail


class Elements:
    """Answers for the elements of one run, and keeps what it had to unroll or backpropagate for them."""

    def __init__(self, recorded: RecordedRun) -> None:
        self.recorded = recorded
        self._unrolled: dict[tuple[int, ...], UnrolledObjective] = {}
        self._passes: dict[object, list[Gradients]] = {}

    def value(self, thing: Any, index: Any, iteration: Any = None) -> Element:
        thing = self.as_recorded(thing)
        if iteration is None and (asked := self._as_gradient(thing)):
            return self.gradient(asked[1], index, asked[0])
        computation = self._holding(thing)
        tensor = computation.find(thing, iteration)
        if (array := computation.array(tensor)) is None:
            if tensor.variable is not None and self.recorded.results.written(tensor) is not None:
                return self.updated(thing, index)
            why = reasons.why(tensor, self.recorded.results)
            raise fail(ValueError, "runs.no_value", tensor=tensor, why=why)
        return value_element(computation, tensor, checked_index(tensor, array.shape, index))

    def gradient(self, thing: Any, index: Any, of: Any = None, iteration: Any = None) -> Element:
        gradients, tensor = self.gradients(self.as_recorded(thing), self.as_recorded(of), iteration)
        if (array := gradients.total(tensor)) is None:
            raise fail(ValueError, "elements.no_gradient", tensor=tensor, target=gradients.target)
        return gradient_element(gradients, tensor, checked_index(tensor, array.shape, index))

    def updated(self, thing: Any, index: Any) -> Element:
        computation = _Closed(self)
        handle = computation.find(thing)
        by_node = self.recorded.results.writes.items()
        writes = [(node, write) for node, each in by_node for write in each if write.handle.key == handle.key]
        if not writes:
            raise fail(ValueError, "elements.not_updated", tensor=handle)
        # A branch tells again of what an op inside it wrote.
        node, write = next(pair for pair in writes if pair[1].new is writes[-1][1].new)
        return update_element(computation, node, write, checked_index(handle, np.shape(write.new), index))

    def gradients(self, thing: Any, of: Any, iteration: Any = None) -> tuple[Gradients, Tensor]:
        """The run's own pass if it reached the tensor and has nothing to open; otherwise a new one."""
        objective, closed = Objective(self.recorded, of), _Closed(self)
        has_holders = any(node.definition.saves for node in objective.way_back)
        if has_holders and (opened := self._opened(objective)).copies(thing):
            computation = _Opened(self, opened)
            tensor = _float(computation.find(thing, iteration))
            gradients = self._again(opened, computation, tensor)
            if gradients.total(tensor) is not None or is_inside(tensor):
                return gradients, tensor
        tensor, own = _float(closed.find(thing, iteration)), objective.asked
        found = None
        if own is not None and own in closed.results.passes:
            found = Gradients(closed, own, objective.target_name)
        if found is None or found.total(tensor) is None:
            found = self._again(objective, closed, tensor)
        found.is_idle = has_holders
        return found, tensor

    def as_recorded(self, thing: Any) -> Any:
        """What a `tf.function` was given, or gave, stands for its tensor inside."""
        run, results = self.recorded.run, self.recorded.results
        if run is None or not isinstance(thing, EagerTensor) or thing.variable is not None:
            return thing
        ends = (each for each in (*results.fed, *results.fetched) if isinstance(each, SymbolicTensor))
        return next((each for each in ends if run.recording.values.get(each) is thing.value), thing)

    def _again(self, objective: Objective, computation: Computation, tensor: Tensor) -> Gradients:
        """A pass back to one tensor serves for all that it went through."""
        key = type(computation), objective.asked, tuple(each.key for each in objective.targets)
        passes = self._passes.setdefault(key, [])
        for each in passes:
            if tensor.key in each.backward.totals or tensor.key == each.backward.sources[0].key:
                return each
        again = objective.backpropagate([tensor])
        passes.append(Gradients(computation, again.backward, objective.target_name, again))
        return passes[-1]

    def _as_gradient(self, thing: Any) -> tuple[Backward, Tensor] | None:
        """The pass and the source, if this is a gradient that the learner was handed."""
        is_slices = isinstance(thing, IndexedSlices)
        results = self.recorded.results
        for backward in reversed(results.passes):
            if any(results.value(each) is None for each in backward.targets):
                continue  # It ran only for the sake of a second derivative.
            for source, given in zip(backward.sources, backward.gradients, strict=True):
                held = given.slices.values if isinstance(given, SlicedGradient) and is_slices else given
                if held is not None and held is (thing.values if is_slices else thing):
                    return backward, source
        if is_slices:
            raise fail(TypeError, "elements.slices")
        return None

    def _holding(self, thing: Any) -> Computation:
        """With loops, branches and calls opened, as far as they lead to the thing."""
        results, closed = self.recorded.results, _Closed(self)
        holders = [x for x in self.recorded.nodes if x.definition.saves and results.status(x) == "ran"]
        if not holders:
            return closed
        with suppress(ValueError, TypeError):
            if (opened := self._opened(Objective(self.recorded))).copies(thing):
                return _Opened(self, opened)
        ends = [each for node in holders if node.gradient_of is None for each in node.outputs[:-1]]
        with suppress(ValueError, KeyError):
            ends.insert(0, closed.find(thing))
        for end in ends:
            with suppress(ValueError):
                if (opened := self._opened(Objective(self.recorded, end, any_dtype=True))).copies(thing):
                    return _Opened(self, opened)
        return closed

    def _opened(self, objective: Objective) -> UnrolledObjective:
        key = (id(objective.asked), *(each.key for each in objective.targets))
        if key not in self._unrolled:
            # What lies behind a feed may have no value.
            objective.values = {each.key: None for each in tensors_of(objective.way_back)} | objective.values
            # A loop's skipped middle would seem to read all that it was given.
            holders = (node for node in objective.way_back if node.definition.saves)
            saved = {node: kept for node in holders if (kept := objective.values[node.outputs[-1].key])}
            ends = max(affordable_ends(saved, END_ITERATIONS), END_ITERATIONS)
            self._unrolled[key] = UnrolledObjective(objective, ends)
        return self._unrolled[key]


class _Closed(Computation):
    def __init__(self, elements: Elements) -> None:
        super().__init__(elements.recorded.as_written)
        self._elements = elements

    def find(self, thing: Any, iteration: Any = None) -> Tensor:
        edge = thing.edge if isinstance(thing, Operand) else None
        if edge is not None and self.results.written(edge) is not None:  # A tape may not have seen it read.
            found: Tensor | Node = edge
        else:
            found = element_of(self._elements.recorded, self._elements.as_recorded(thing))
        if isinstance(found, Node):
            raise fail(TypeError, "runs.op_has_no_value", op=found)
        if iteration is not None:
            raise fail(ValueError, "experiments.not_in_loop", tensor=found)
        return found

    def gradients(self, backward: Backward, tensor: Tensor) -> tuple[Gradients, Tensor]:
        return self._elements.gradients(tensor, backward)


class _Opened(_Closed):
    def __init__(self, elements: Elements, objective: UnrolledObjective) -> None:
        super().__init__(elements)
        self._objective = objective

    @cached_property
    def nodes(self) -> Sequence[Node]:
        return self._objective.unrolled.nodes

    def find(self, thing: Any, iteration: Any = None) -> Tensor:
        thing = self._elements.as_recorded(thing)
        if not self._objective.copies(thing) or isinstance(thing, Node):
            return super().find(thing, iteration)
        self._objective.iteration = iteration
        return self._objective.tensor(thing)

    def name(self, tensor: Tensor, index: Index = ()) -> str:
        if not isinstance(tensor, PlacedTensor):
            return super().name(tensor, index)
        edge = self._objective.edge(tensor)
        edge = edge if edge.variable is not None else tensor
        assert isinstance(edge, PlacedTensor)
        if not iterations_in(edge.place):
            return subscripted(self.outlined.name(edge.original), index)
        name, turns = self._objective.name_and_turns(edge)
        return subscripted(name, index) + turns

    def array(self, tensor: Tensor) -> Numbers | None:
        if isinstance(tensor, PlacedTensor) and (tensor.place or tensor.variable is None):
            return array_in(tensor.value)
        return super().array(tensor)


def _float(tensor: Tensor) -> Tensor:
    if not tensor.dtype.is_floating:
        raise fail(TypeError, "elements.not_float", tensor=tensor, dtype=tensor.dtype.base_dtype.name)
    return tensor
