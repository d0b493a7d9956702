"""The part of a recorded run that leads to one target, set up to be run again with a change."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from flowlab.engine.backward import Backward
from flowlab.engine.errors import OpError
from flowlab.engine.gradient_rules import RANDOM, SHAPE_ONLY, STATE_CHANGE, STOPPED
from flowlab.engine.nodes import Node
from flowlab.engine.planner import ancestors
from flowlab.engine.state import Cell, eager_state
from flowlab.engine.tensors import SymbolicTensor, Tensor
from flowlab.engine.values import Array, Value, settled
from flowlab.experiments.subjects import checked_index, default_targets, element_of
from flowlab.explain import reasons
from flowlab.explain.elements.computation import Index
from flowlab.explain.outline.units import Unit
from flowlab.explain.runs.backpropagation import Backpropagation
from flowlab.explain.runs.recorded import RecordedRun
from flowlab.explain.runs.rerunning import rerun, widened, writes
from flowlab.explain.runs.results import array_in
from flowlab.explain.runs.saved_values import values_in_run, values_on_tape
from flowlab.messages import fail
from flowlab.ops.variables.access import READ


class Objective:
    """`target` defaults to what the run differentiated, or else to what it fetched. An array stands for its sum.

    A backward pass stands for all of its targets. `iteration` says which copy of a tensor inside a loop is meant.
    """

    def __init__(
        self, recorded: RecordedRun, target: Any = None, iteration: Any = None, *, any_dtype: bool = False
    ) -> None:
        self.iteration: Any = None  # It does not apply to the targets.
        self.recorded, self.outlined, self._results = recorded, recorded.as_written, recorded.results
        if isinstance(target, Backward):
            targets: Sequence[Tensor] = list(map(self.valued, target.targets))
        else:
            targets = default_targets(recorded) if target is None else [self.valued(target)]
        self.targets = list({each.key: each for each in targets}.values())
        if not self.targets:
            raise fail(ValueError, "experiments.no_target")
        for each in self.targets:
            if self.array(each).dtype.kind not in "biuf" and not any_dtype:
                raise fail(TypeError, "experiments.target_dtype", tensor=each, dtype=each.dtype.name)
        # The learner's own backward pass from these targets, if any.
        self.asked = target if isinstance(target, Backward) else self._learners_pass(targets)
        self.stops = self.asked.stops if self.asked else ()
        self._own_pass = self.asked if self.asked in self._results.passes else None  # If this run made it.
        self.seeds = [self._seed(each) for each in self.targets]
        self._state = recorded.run.state_before if recorded.run else eager_state
        self.iteration = iteration
        self.skipped: list[tuple[int, int]] = []  # The middles of long loops, once they are unrolled.
        self._baselines: dict[tuple[int, bool], tuple[float, bool]] = {}

    # Names and values.

    def name(self, tensor: Tensor, index: Index = ()) -> str:
        return self.outlined.name(tensor) + (str(list(index)) if index else "")

    @property
    def target_name(self) -> str:
        own = self._own_pass
        names = (self.outlined.weighted_name(own, x) if own else self.name(x) for x in self.targets)
        return " + ".join(f"Σ {x}" if seed.size > 1 else x for x, seed in zip(names, self.seeds, strict=True))

    def array(self, tensor: Tensor) -> Array:
        value = self._results.value(tensor)
        if value is None:
            raise fail(ValueError, "runs.no_value", tensor=tensor, why=reasons.why(tensor, self._results))
        return value

    def tensor(self, thing: Any) -> Tensor:
        """The tensor that an object or a name stands for."""
        element = element_of(self.recorded, thing)
        if isinstance(element, Node):
            raise fail(TypeError, "runs.op_has_no_value", op=element)
        run = self.recorded.run
        if run and isinstance(element, SymbolicTensor) and element.graph is not run.graph:
            raise fail(ValueError, "experiments.inside_block", tensor=element)
        if self.iteration is not None:
            raise fail(ValueError, "experiments.not_in_loop", tensor=element)
        return element

    def valued(self, thing: Any) -> Tensor:
        tensor = self.tensor(thing)
        self.array(tensor)
        return tensor

    def source(self, thing: Any) -> Tensor:
        """A tensor that can be changed by a little."""
        tensor = self.valued(thing)
        if not tensor.dtype.is_floating:
            raise fail(TypeError, "experiments.not_float", tensor=tensor, dtype=tensor.dtype.base_dtype.name)
        return tensor

    def index(self, tensor: Tensor, index: Any, gradient: Array | None = None) -> Index:
        """An element of the tensor, checked. By default, the one whose gradient is largest."""
        value = self.array(tensor)
        if index is None and value.size:
            index = np.unravel_index(0 if gradient is None else np.abs(gradient).argmax(), value.shape)
        return checked_index(tensor, value.shape, index)

    def gradient_at(self, edge: Tensor, index: Any) -> tuple[Index, float | None]:
        """The same element, and its gradient if one reaches it."""
        gradient = self.backpropagate([edge]).gradient(edge)
        at = self.index(edge, index, gradient)
        return at, None if gradient is None else float(gradient[at])

    # What lies on the way to the targets.

    @cached_property
    def nodes(self) -> Sequence[Node]:
        return self.recorded.leading_to(self.targets)

    @cached_property
    def feeds_passed(self) -> list[Tensor]:
        """The fed tensors through whose ops the run's own gradient went back, as `tf.gradients` does."""
        visits = self._own_pass.visits if self._own_pass else ()
        return [each for visit in visits for each in visit.node.outputs if self._results.is_fed(each)]

    @cached_property
    def way_back(self) -> Sequence[Node]:
        """The nodes that a gradient can go back through: `nodes`, and those behind `feeds_passed`."""
        if not (run := self.recorded.run) or not self.feeds_passed:
            return self.nodes
        feeds = set(run.recording.plan.feeds).difference(self.feeds_passed)
        return ancestors((each.op for each in self.targets if isinstance(each, SymbolicTensor)), feeds)

    @cached_property
    def edges(self) -> list[Tensor]:
        """The floating-point tensors on the way that are drawn, oldest first."""
        outline = self.outlined.outline
        used = (*self.targets, *(each for node in self.way_back for each in node.inputs))
        drawn = {outline.edge(each).key: outline.edge(each) for each in used if outline.id_of(each)}
        floats = (each for _, each in sorted(drawn.items()) if each.dtype.is_floating)
        return [each for each in floats if (value := self._results.value(each)) is not None and value.size]

    def stands_for(self, tensor: Tensor) -> Tensor | None:
        """The tensor that this one only passes on, as a read does a variable."""
        drawn = self.outlined.outline.edge(tensor)
        return None if drawn.key == tensor.key else drawn

    def edge(self, tensor: Tensor) -> Tensor:
        while (earlier := self.stands_for(tensor)) is not None:
            tensor = earlier
        return tensor

    def maker(self, tensor: Tensor) -> Unit | None:
        return self.outlined.outline.maker(tensor)

    def position(self, tensor: Tensor) -> int:
        """A number that grows as tensors are made."""
        return tensor.key

    @cached_property
    def sources(self) -> list[Tensor]:
        """What the learner differentiated by; or else the variables; or else the feeds; or else the constants."""
        keys, maker = {each.key for each in self.edges}, self.outlined.outline.maker
        choices = (
            [each for each in (self.asked.sources if self.asked else ()) if each.key in keys],
            [each for each in self.edges if each.variable is not None],
            [each for each in self.edges if self._results.is_fed(each)],
            [each for each in self.edges if (unit := maker(each)) and unit.role == "constant"],
        )
        return next(filter(None, choices), self.edges[:1])

    @cached_property
    def values(self) -> dict[int, Value]:
        """What each tensor on the way held, by its key, with all that a backward pass reads."""
        if run := self.recorded.run:
            # What lies behind a feed may lack feeds of its own, which the gradient did not need.
            return values_in_run(run, self.way_back, set(self.nodes))
        return values_on_tape(self.nodes, self.targets)

    # Running it again.

    def backpropagate(self, sources: Sequence[Tensor]) -> Backpropagation:
        """Backpropagate to some tensors, as the run did."""
        return Backpropagation(self.way_back, self.targets, sources, self.stops).run(self.seeds, self.values)

    def backpropagate_to_feeds(
        self, sources: Sequence[Tensor], instead: Mapping[Node, Node] | None = None
    ) -> Backpropagation:
        """Backpropagate no further than a nudge can reach, perhaps with some nodes replaced."""
        nodes = [(instead or {}).get(node, node) for node in self.nodes]
        return Backpropagation(nodes, self.targets, sources, self.stops).run(self.seeds, self.values)

    def baseline(self, edge: Tensor, *, hold_stops: bool = False) -> tuple[float, bool]:
        """The target before any change to `edge`, and whether its kernels allow that in float64."""
        if (edge.key, hold_stops) not in self._baselines:
            again = self.rerun(edge, (), 0, wide=False, hold_stops=hold_stops)
            if not np.isclose(self.total(again), self.total({}), rtol=1e-5, atol=1e-7, equal_nan=True):
                raise fail(ValueError, "experiments.cannot_repeat", tensor=edge)
            try:
                found = self.total(self.rerun(edge, (), 0, wide=True, hold_stops=hold_stops)), True
            except OpError:  # A learner's kernel may insist on float32.
                found = self.total(again), False
            self._baselines[edge.key, hold_stops] = found
        return self._baselines[edge.key, hold_stops]

    def total(self, changed: Mapping[int, Value]) -> float:
        """The one number that is differentiated, given the values that a `rerun` changed."""
        values = (array_in(changed.get(each.key, self.array(each))) for each in self.targets)
        with np.errstate(all="ignore"):
            return sum(float(np.sum(seed * value)) for seed, value in zip(self.seeds, values, strict=True))

    def rerun(
        self,
        edge: Tensor,
        index: Index,
        step: float,
        *,
        wide: bool,
        hold_stops: bool = False,
        only: Collection[Node] | None = None,
    ) -> dict[int, Value]:
        """Add `step` to one element, and compute again all that follows from it. Random draws stay as they were.

        `wide` computes in float64, where a small step is not lost in rounding. `hold_stops` keeps still what
        `stop_gradient` or an assignment hides from a gradient. `only` limits it to some nodes and their reads.
        """

        def moved(value: Value) -> Value:
            if isinstance(value, Cell):
                return Cell(value.handle, moved(value.value))
            array = np.array(widened(value) if wide else value)
            array[index] += step
            return settled(array)

        passed_over = SHAPE_ONLY, RANDOM, *[STOPPED, STATE_CHANGE] * hold_stops
        nodes = [node for node in self.nodes if not any(node.definition.gradient is x for x in passed_over)]
        nodes = [node for node in nodes if only is None or node in only or node.definition is READ]
        writers = self._writers.intersection(nodes)
        written = {x.key for node in writers for x in node.inputs if x.variable is not None}
        given = {edge.key: moved(self.values.get(edge.key, self.array(edge)))}
        if edge.key not in written:  # A tape does not hear of writes, so each read moves from what it was.
            reads = (node for node in nodes if node.definition is READ and node.inputs[0].key == edge.key)
            given |= {node.outputs[0].key: moved(self.values[node.outputs[0].key]) for node in reads}
        held = {each.key for each in (*self._results.fed, *(self.stops if hold_stops else ()))}
        following, moving = _following(nodes, set(given), held, written)
        for node in following:
            for each in (*node.inputs, *node.outputs):
                if each.key not in moving or each.key in written:
                    given.setdefault(each.key, self.values[each.key])
        values = rerun(following, given, self._state, wide=wide).checked()
        return {key: values[key] for key in moving}

    @cached_property
    def _writers(self) -> set[Node]:
        return set(filter(writes, self.nodes))

    def _learners_pass(self, targets: Sequence[Tensor]) -> Backward | None:
        run, keys = self.recorded.run, [each.key for each in targets]
        passes = (*(run.graph.backward_passes if run else ()), *self._results.passes)
        return next((one for one in reversed(passes) if [each.key for each in one.targets] == keys), None)

    def _seed(self, target: Tensor) -> Array:
        value = self.outlined.weight(self._own_pass, target) if self._own_pass else None
        return np.ones(self.array(target).shape) if value is None else value.astype(np.float64)


def _following(
    nodes: Sequence[Node], moving: set[int], held: set[int], written: set[int]
) -> tuple[list[Node], set[int]]:
    """The nodes that a change reaches, and the keys that move. A `written` variable is followed from the start."""
    while True:
        following = []
        for node in nodes:
            if not moving.isdisjoint(each.key for each in node.inputs):
                following.append(node)
                moving.update(each.key for each in node.outputs if each.key not in held)
        met = {each.key for node in following for each in node.inputs} & written
        if met <= moving:
            return following, moving
        moving |= met
