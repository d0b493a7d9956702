"""Why a gradient is None, or zero, or nearly so, or huge: the node or the repeated factors to blame."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from flowlab.eager.tape import TapePass
from flowlab.engine.backward import Backward, Visit
from flowlab.engine.nodes import Node
from flowlab.engine.subgraph import lineage
from flowlab.engine.tensors import EagerTensor, Operand, SymbolicTensor, Tensor
from flowlab.engine.traits import Trait
from flowlab.engine.values import Array, handed_over
from flowlab.experiments.declaring import Experiments, button, has_target, trace_method
from flowlab.experiments.finding import Finding, as_given
from flowlab.experiments.forms import Setup
from flowlab.experiments.objective import Objective
from flowlab.experiments.own_elements import Claimed
from flowlab.experiments.trends import GradientTrend
from flowlab.experiments.unrolled_objective import UnrolledObjective, opened_for
from flowlab.explain.blockers import Blocker, blocker_of
from flowlab.explain.elements.computation import Index
from flowlab.explain.naming.names import derivative
from flowlab.explain.outline.labels import type_word
from flowlab.explain.places import PlacedNode, iterations_in, original_node
from flowlab.explain.runs.backpropagation import Backpropagation
from flowlab.explain.runs.outlined import spelt
from flowlab.explain.runs.results import array_in
from flowlab.explain.walks import tensors_of
from flowlab.messages import fail, say
from flowlab.ops.element_rules.linear import Moved
from flowlab.ops.nn.activations import RELU6
from flowlab.scene.blocks import Block, Panel, Text
from flowlab.scene.numbers import number
from flowlab.scene.scene import Aside

SATURATED = 0.01  # A squashing function that passes on less than this of its gradient.
VANISHED = 1e-6
MOST_GATES = 3
ROUNDING = 64  # What a sum may be off by, in units of the last place of its terms.
NOISE = 1e-3  # The most of them that is ever put down to rounding.

_CAUSES: dict[Trait, str] = {
    "rectifies": "dead_relu",
    "saturates": "saturated",
    "multiplies": "times_zero",
    "jumps": "flat",
    "selects": "not_chosen",
    "branches": "not_chosen",
    "keeps_extremes": "not_chosen",
}


class Gate(NamedTuple):
    """Where a gradient is lost on its way back to `tensor`, and the fraction of it that passes."""

    cause: str
    node: Node | None
    tensor: Tensor
    passed: float = 0.0


class GradientCause(Finding):
    """The `gradient` of `tensor` (of its element at `index`, if given), its `cause`, and the `node` to blame.

    If that is inside loops, `iterations` says in which iteration of each, from the outermost in. Where it
    vanishes or explodes, `factors` has the name of each that repeats, and its geometric mean, the strongest first.
    """

    def __init__(self, objective: Objective, thing: Any, index: Any = None) -> None:
        super().__init__(objective.recorded)
        objective = opened_for(objective, thing)
        is_plain = not isinstance(objective, UnrolledObjective) and objective.iteration is None
        is_eager = isinstance(thing, Operand) and isinstance(thing.edge, EagerTensor)
        is_taped = is_plain and is_eager and objective.recorded.run is None
        self._objective, self._edge = objective, (edge := thing.edge if is_taped else objective.tensor(thing))
        self._blocker, self._gates = self._find_blocker(), list[Gate]()
        self.tensor, self.gradient = as_given(edge), None
        self.factors: list[tuple[str, float]] = []
        self._trend: GradientTrend | None = None
        self.index: Index | None = None if index is None else objective.index(edge, index)
        if self._blocker is not None:
            self.cause: str = self._blocker.kind
            self._blame(self._blocker.node)
            return
        self._back = objective.backpropagate([edge])
        gradient = self._back.gradient(edge)
        if gradient is None:
            raise fail(ValueError, "experiments.behind_feed", tensor=edge, target=objective.target_name)
        if not gradient.size:
            raise fail(ValueError, "experiments.empty", tensor=edge, shape=gradient.shape)
        self.gradient = handed_over(gradient[self.index or ()])
        self._masks = self._influenced() if self.index else {}
        # Shares that nearly cancel leave their rounding, so much larger beside their sum.
        self._magnified = 1.0
        self._gates = self._find_gates()
        flat = (gate.node.definition for gate in self._gates if gate.node and gate.cause == "zero_slope")
        if not self.index and any(isinstance(op.elements, Moved | Claimed) for op in flat):
            # Only the other parts of a join got a gradient. Follow this part, to see where its own was lost.
            self._masks = {key: mask for key, mask in self._influenced().items() if not mask.all()}
            self._gates = self._find_gates()
        self.cause, node = self._gates[0][:2] if self._gates else ("flows", None)
        trend = GradientTrend.towards(edge, objective, self._back, self._masks if self.index else None)
        # A gate that stops the gradient comes first, unless the gradient had all but left its dtype's range.
        is_open = self.cause in ("flows", "vanishing", "saturated") and np.any(self.gradient)
        if trend and (is_open or trend.leaves_range):
            self._trend, self.cause, self.factors, node = trend, trend.cause, trend.factors, trend.node
        self._blame(node)

    def _blame(self, node: Node | None) -> None:
        self._blamed, self.node = node, node and original_node(node)
        self.iterations = iterations_in(node.place) if isinstance(node, PlacedNode) else ()

    def _find_blocker(self) -> Blocker | None:
        objective, edge = self._objective, self._edge
        if isinstance(objective, UnrolledObjective):
            backward = objective.backpropagate([edge]).backward
        elif objective.recorded.run is not None:
            targets = [each for each in objective.targets if isinstance(each, SymbolicTensor)]
            backward = Backpropagation(lineage(targets), targets, [edge], objective.stops).backward
        elif (asked := objective.asked) and any(each.key == edge.key for each in asked.sources):
            backward = asked
        elif edge.key in objective.values:
            backward = objective.backpropagate([edge]).backward
        else:
            backward = TapePass(objective.recorded.nodes, objective.targets, [edge], (), gradients=[None])
            tensors = tensors_of(objective.recorded.nodes)
            backward.unwatched = [] if any(each.key == edge.key for each in tensors) else [edge]
        return None if _has_gradient(backward, edge) else blocker_of(backward, edge)

    def _influenced(self) -> Mapping[int, Array]:
        """Which elements depend on what was asked about, for each tensor that has any."""
        objective, wide = self._objective, self._objective.baseline(self._edge)[1]
        up, down = (objective.rerun(self._edge, self.index or (), step, wide=wide) for step in (1e-4, 0))
        pairs = ((key, array_in(up[key]), array_in(down[key])) for key in up)
        masks = {key: a != b for key, a, b in pairs if a is not None and b is not None and a.shape == b.shape}
        return {key: mask for key, mask in masks.items() if mask.any()}

    def _mattering(self, value: Array, of: Tensor) -> Array:
        """Those elements of a tensor's value or gradient."""
        return value[self._masks[of.key]] if of.key in self._masks else value

    def _size(self, gradient: Tensor | None, of: Tensor) -> float:
        """The largest magnitude in a gradient, among the elements that matter. What is not an array counts as 1."""
        if (value := self._back.value(gradient)) is None:
            return float(gradient is not None)
        return float(np.abs(self._mattering(value, of)).max(initial=0))

    def _find_gates(self) -> list[Gate]:
        """Follow the gradient back. If it does not get to the source, the gates at which it was lost."""
        backward, edge = self._back.backward, self._edge
        alive, closed, passing = set(backward.seeds), [], list[tuple[Gate, bool]]()
        for visit in backward.visits:
            upstreams = zip(visit.upstreams, visit.node.outputs, strict=True)
            arriving = [self._size(gradient, out) for gradient, out in upstreams if out.key in alive]
            if arriving and (not max(arriving) or all(map(self._shares_cancel, visit.node.outputs))):
                closed.append(Gate("cancelled", None, visit.node.outputs[0]))
                continue
            for out in visit.node.outputs:
                total, terms = self._fan_out(out)
                self._magnified = max(self._magnified, terms / (self._size(total, out) or np.inf))
            for position, share in visit.shares.items() if any(arriving) else ():
                tensor = visit.node.inputs[position]
                passed = self._size(share.value, tensor) / max(arriving)
                gate = Gate(self._cause(visit, position), visit.node, tensor, passed)
                if self._copies_cancel(visit, position):
                    closed.append(gate._replace(cause="cancelled"))
                elif passed == 0 or (gate.cause == "saturated" and passed < SATURATED):
                    closed.append(gate)
                else:
                    alive.add(tensor.key)
                    passing.append((gate, self._copies(visit, position) is not None))
        size = self._size(backward.totals[edge.key], edge)
        if not np.isfinite(size):
            return [self._first_not_finite()]
        if edge.key not in alive:
            return closed[::-1]  # The nearest to the source first, since most paths lead through that one.
        if size == 0 or self._shares_cancel(edge):
            return [Gate("cancelled", None, edge)]
        if size >= VANISHED or not passing:
            return []
        gate, adds_copies = min(passing, key=lambda each: each[0].passed)
        return [gate._replace(cause="cancelled" if adds_copies and gate.passed < SATURATED else "vanishing")]

    def _is_rounding(self, total: Tensor | None, of: Tensor, terms: float) -> bool:
        """Whether a sum is no more than the rounding of terms whose magnitudes add up to about `terms`."""
        value = self._back.value(total)
        if value is None or value.dtype.kind != "f" or not 0 < terms < np.inf:
            return False
        share = ROUNDING * float(np.finfo(value.dtype).eps) * self._magnified
        return self._size(total, of) <= min(share, NOISE) * terms

    def _fan_out(self, tensor: Tensor) -> tuple[Tensor | None, float]:
        """A tensor's gradient, and the magnitudes of its shares added up."""
        backward = self._back.backward
        shares = backward.shares.get(tensor.key, ())
        return backward.totals.get(tensor.key), sum(self._size(each, tensor) for each in shares)

    def _shares_cancel(self, tensor: Tensor) -> bool:
        total, terms = self._fan_out(tensor)
        return self._is_rounding(total, tensor, terms)

    def _copies(self, visit: Visit, position: int) -> Array | None:
        """The gradients of an input's copies, if the node broadcast it and so adds them up."""
        share, node = visit.shares[position], visit.node
        copies = self._back.value(visit.upstreams[0] if node.has("copies") else share.product)
        summed = self._back.value(share.value)
        if copies is None or summed is None or copies.size <= summed.size:
            return None
        return self._mattering(copies, node.outputs[0])

    def _copies_cancel(self, visit: Visit, position: int) -> bool:
        if (copies := self._copies(visit, position)) is None:
            return False
        share, tensor = visit.shares[position].value, visit.node.inputs[position]
        mask = self._masks.get(tensor.key)
        sums = mask.sum() if mask is not None else getattr(self._back.value(share), "size", 1)
        return self._is_rounding(share, tensor, float(np.abs(copies).sum() / max(sums, 1)))

    def _first_not_finite(self) -> Gate:
        gates = (
            Gate("not_finite", visit.node, visit.node.inputs[position])
            for visit in self._back.backward.visits
            for position, share in visit.shares.items()
            if not np.isfinite(self._size(share.value, visit.node.inputs[position]))
        )
        return next(gates, Gate("not_finite", self._back.backward.visits[-1].node, self._edge))

    def _cause(self, visit: Visit, position: int) -> str:
        node = visit.node
        cause = next((cause for trait, cause in _CAUSES.items() if node.has(trait)), "zero_slope")
        if cause == "times_zero":
            other = array_in(self._objective.values.get(node.inputs[position - 1].key))
            return cause if other is not None and not other.all() else "cancelled"
        is_capped = node.definition is RELU6 and np.any(self._objective.values[node.inputs[0].key] >= 6)
        return "saturated" if is_capped else cause

    def _aside(self) -> Aside:
        subject = self._objective.name(self._edge, self.index or ())
        name = derivative(self._objective.target_name, subject)
        if self._blocker is not None:
            title = say("experiments.why_none", gradient=name)
            blocks: list[Block] = [Text(self._blocker.sentence(), icon="error")]
            marks = self._marks(self._blamed, "error", say("experiments.blocks"))
            marks += self._marks(self._edge, "pruned" if marks else "error", "None")
            return Aside(Panel(title, tuple(blocks)), tuple(marks))
        if self._trend is not None:
            panel = self._trend.panel(subject, name, np.asarray(self.gradient))
            marks = self._marks(self._blamed, "error", say("sizes.repeats"))
            return Aside(panel, (*marks, *self._marks(self._edge, "backward")))
        gradient, gates = np.asarray(self.gradient), self._gates[:MOST_GATES]
        is_lost = bool(gates) and self.cause != "not_finite"
        key = "why_value" if not is_lost else "why_small" if gradient.any() else "why_zero"
        title = say(f"experiments.{key}", gradient=name, value=spelt(gradient))
        blocks = [Text(self._sentence(gate), icon="error") for gate in gates]
        if not gates:
            blocks.append(Text(say("experiments.flows"), icon="ran"))
            if count := int(np.sum(gradient == 0)):
                first = tuple(map(int, np.unravel_index((gradient == 0).argmax(), gradient.shape)))
                facts = {"count": count, "size": gradient.size, "index": first}
                blocks.append(Text(say("experiments.some_zero", **facts), muted=True))
        label = say("experiments.lost_here") if is_lost else ""
        marks = [mark for gate in gates for mark in self._marks(gate.node or gate.tensor, "error", label)]
        return Aside(Panel(title, tuple(blocks)), (*marks, *self._marks(self._edge, "backward")))

    def _sentence(self, gate: Gate) -> str:
        name, node = self._objective.name, gate.node
        value, mask = array_in(self._objective.values.get(gate.tensor.key)), self._masks.get(gate.tensor.key)
        if value is not None and mask is not None:
            value = value[mask].squeeze()
        facts = {"input": name(gate.tensor), "value": "…" if value is None else spelt(value)}
        if node is not None:
            others = [each for each in node.inputs if each is not gate.tensor] or node.inputs
            facts |= {"node": self._node_name(node), "op": type_word(node), "other": name(others[0])}
            maker = self._recorded.as_written.outline.made_by.get(others[0].key)
            if gate.cause == "times_zero" and maker is not None and maker.has("rectifies"):
                return say("experiments.cause_times_dead_relu", **facts)
        if gate.cause == "cancelled" and np.asarray(self.gradient).any():
            return say("experiments.cause_all_but_cancelled", **facts)
        return say(f"experiments.cause_{gate.cause}", passed=number(gate.passed), **facts)


@trace_method
def why_gradient(
    self: Experiments, tensor: Any, *, index: Any = None, of: Any = None, iteration: Any = None
) -> GradientCause:
    """Why a tensor's gradient is None, zero, tiny or huge, and the node to blame. `index` asks of one element."""
    return GradientCause(Objective(self._recorded, of, iteration), tensor, index)


@button("why", order=2, needs=has_target)
def _answer(setup: Setup) -> GradientCause:
    objective = setup.objective
    asked = objective.asked.sources if objective.asked else ()
    tensor = setup.tensor([*setup.drawn, *asked], lambda: _most_telling(objective))
    return GradientCause(objective, tensor, setup.index(tensor))


def _most_telling(objective: Objective) -> Tensor:
    """The source that a learner is likeliest to be asking about: one with no gradient, or with a zero one."""
    asked = objective.asked
    for source in asked.sources if asked else ():
        if asked and not _has_gradient(asked, source):
            return source
    back = objective.backpropagate(objective.sources)
    silent = (each for each in objective.sources if (found := back.gradient(each)) is None or not found.any())
    return next(silent, (objective.sources or _first_input(objective))[0])


def _first_input(objective: Objective) -> Sequence[Tensor]:
    """For a run of integers, which has no source."""
    drawn = (x for node in objective.nodes for x in node.inputs if objective.outlined.outline.id_of(x))
    return [*drawn, *objective.targets]


def _has_gradient(backward: Backward, source: Tensor) -> bool:
    pairs = zip(backward.sources, backward.gradients, strict=True)
    return any(each.key == source.key and gradient is not None for each, gradient in pairs)
