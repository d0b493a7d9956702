"""The numerical gradient check: measure each slope by nudging, and compare it with backpropagation's."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine.backward import depending_on
from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.experiments.declaring import Experiments, button, has_gradients, trace_method
from flowlab.experiments.finding import MOST_ROWS, Finding, as_given, table
from flowlab.experiments.finite_differences import FINE_STEPS, measure
from flowlab.experiments.forms import Setup
from flowlab.experiments.objective import Objective
from flowlab.experiments.unrolled_objective import opened_for
from flowlab.explain.elements.computation import Index
from flowlab.explain.outline.units import Unit
from flowlab.explain.places import original_node
from flowlab.explain.runs.results import array_in
from flowlab.explain.walks import spread_evenly
from flowlab.explain.wording import code, listed
from flowlab.messages import fail, say
from flowlab.scene.blocks import Block, Panel, Row, Text
from flowlab.scene.diagram import Mark
from flowlab.scene.numbers import number
from flowlab.scene.scene import Aside

RELATIVE, ABSOLUTE = 1e-3, 1e-6
MOST_EDGES, FEWEST_EDGES = 40, 4  # Besides the sources.
MOST_ELEMENTS = 64  # Of each tensor.
BUDGET = 50_000_000  # The numbers in the forward pass, times the elements that are tried, if a few allow it.
COST_OF_A_NODE = 2000


class Checked(NamedTuple):
    """One tensor's check. The numbers are for the element at `index`: one that failed, or else the largest."""

    tensor: Any
    name: str
    index: Index  # type: ignore[assignment]
    gradient: float
    numerical: float
    passed: bool
    elements: int  # How many were tried.


class GradientCheck(Finding):
    """Whether backpropagation `passed`, with one of `rows` for each tensor. It is true if it did.

    `wrong` has the tensors that failed. `suspect` is the node at which the gradient first goes wrong.
    """

    def __init__(
        self, objective: Objective, sources: Any = None, instead: Mapping[Node, Node] | None = None
    ) -> None:
        super().__init__(objective.recorded)
        given = sources if isinstance(sources, list | tuple) else [sources]
        for each in () if sources is None or instead else given:
            objective = opened_for(objective, each, only_inside=True)
        self._objective = objective
        chosen = objective.sources if sources is None else [objective.source(each) for each in given]
        self._back = objective.backpropagate_to_feeds(chosen, instead) if chosen else None
        self._right = objective.backpropagate_to_feeds(chosen) if chosen and instead else self._back
        arrays = (array_in(objective.values[out.key]) for node in objective.nodes for out in node.outputs)
        affordable = BUDGET // (1 + sum(COST_OF_A_NODE + getattr(each, "size", 0) for each in arrays))
        ends = {each.key for each in (*chosen, *objective.targets)}
        self._between = [each for each in objective.edges if each.key not in ends and self._reached(each)]
        most_edges = int(np.clip(affordable - len(chosen), FEWEST_EDGES, MOST_EDGES))
        sampled = spread_evenly(self._between, most_edges)
        edges = [each for each in (*chosen, *sampled) if objective.array(each).size]
        if not edges:
            raise fail(ValueError, "experiments.nothing_to_check")
        self._size = sum(objective.array(each).size for each in (*chosen, *self._between))
        self._most = int(np.clip(affordable // len(edges) - 1, 0, MOST_ELEMENTS))
        self._checked = {edge.key: (edge, self._check(edge)) for edge in edges}
        self._close_in()

        self.rows = [row for _, row in self._in_order]
        self.passed = all(row.passed for row in self.rows)
        self.wrong = [row.tensor for row in self.rows if not row.passed]
        suspect = None if self.passed else self._suspect(*self._failures[0])
        self.suspect = suspect and original_node(suspect)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def _in_order(self) -> list[tuple[Tensor, Checked]]:
        """From the target back."""
        return sorted(self._checked.values(), key=lambda each: -self._objective.position(each[0]))

    @property
    def _failures(self) -> list[tuple[Tensor, Checked]]:
        return [(edge, row) for edge, row in self._in_order if not row.passed]

    def _reached(self, edge: Tensor) -> bool:
        return self._right is not None and self._right.gradient(edge) is not None

    def _gradient(self, edge: Tensor, *, right: bool = False) -> Array:
        back = self._right if right else self._back
        found = back.gradient(edge) if back else None
        shape = self._objective.array(edge).shape
        if found is not None and found.shape != shape:
            raise fail(ValueError, "experiments.gradient_shape", tensor=edge, wanted=shape, given=found.shape)
        return np.zeros(shape) if found is None else found.astype(np.float64)

    def _check(self, edge: Tensor) -> Checked:
        gradient = self._gradient(edge)
        with np.errstate(all="ignore"):
            error = np.abs(gradient - self._gradient(edge, right=True))
        telling = (error if error.any() else np.abs(gradient)).argmax()
        places = dict.fromkeys([int(telling), *spread_evenly(range(gradient.size), self._most)])
        relative = max(RELATIVE, 20 * float(np.finfo(edge.dtype.storage).eps))
        floor = ABSOLUTE + relative / 100 * np.abs(gradient).max(initial=0, where=np.isfinite(gradient))
        rows: list[Checked] = []
        for place in places:
            index = tuple(map(int, np.unravel_index(place, gradient.shape)))
            claimed, name = float(gradient[index]), self._objective.name(edge, index)
            slope, agrees = measure(self._objective, edge, index, claimed, floor + relative * abs(claimed))
            rows.append(Checked(as_given(edge), name, index, claimed, slope, agrees, len(rows) + 1))
            if not agrees:
                return rows[-1]
        return rows[0]._replace(elements=len(rows))

    def _users(self, edge: Tensor) -> dict[Unit, Node]:
        """The units that hand the tensor a share of its gradient, each with the node that takes it in."""
        objective, visits = self._objective, self._back.backward.visits if self._back else []
        takers = (x.node for x in visits if edge.key in (objective.edge(y).key for y in x.node.inputs))
        units = ((objective.maker(node.outputs[0]), node) for node in takers)
        return {unit: unit.main or node for unit, node in units if unit and unit is not objective.maker(edge)}

    def _close_in(self) -> None:
        """Where only a sample was checked, halve the stretch between the first wrong gradient and the right ones."""
        nodes = self._objective.nodes
        while failures := self._failures:
            right = [edge for edge, row in self._in_order if row.passed]
            settled = depending_on(right, nodes) | self._checked.keys()
            doubtful = depending_on([failures[0][0]], nodes) - settled
            stretch = [each for each in self._between if each.key in doubtful]
            if not stretch:
                return
            middle = stretch[len(stretch) // 2]
            self._checked[middle.key] = middle, self._check(middle)

    def _suspect(self, edge: Tensor, row: Checked) -> Node | None:
        """The node that is handed a right gradient, and gives the first wrong one to `edge`."""
        users = self._users(edge)
        if len(users) > 1:  # Each of them adds a share, so check each on its own.
            users = {unit: x for unit, x in users.items() if not self._is_right_alone(unit, edge, row)}
        return next(iter(users.values())) if len(users) == 1 and np.isfinite(row.numerical) else None

    def _is_right_alone(self, unit: Unit, edge: Tensor, row: Checked) -> bool:
        assert self._back is not None
        objective = self._objective
        shares = (
            self._back.value(share.value)
            for visit in self._back.backward.visits
            if objective.maker(visit.node.outputs[0]) is unit
            for position, share in visit.shares.items()
            if objective.edge(visit.node.inputs[position]).key == edge.key
        )
        claimed, step = sum(float(each[row.index]) for each in shares if each is not None), FINE_STEPS[1]
        wide = objective.baseline(edge, hold_stops=True)[1]
        up, down = (objective.rerun(edge, row.index, x, wide=wide, only=unit.nodes) for x in (step, -step))
        measured = sum(
            float(np.sum((up[out.key] - down[out.key]) * self._gradient(out))) / (2 * step)
            for out in unit.outputs
            if out.key in up and out.dtype.is_floating
        )
        return bool(np.isclose(claimed, measured, rtol=10 * RELATIVE, atol=10 * ABSOLUTE))

    def _aside(self) -> Aside:
        compared = self._table({"by_rules": [row.gradient for row in self.rows]})
        blocks = self._verdict(), *compared, self._method()
        return Aside(Panel(say("experiments.check_title"), blocks), tuple(self._flags()))

    def _table(self, claims: Mapping[str, Sequence[float]]) -> list[Block]:
        """Gradients beside the measured ones, from the target back, or if many, from just before a wrong one."""
        rows = []
        for row, *claimed in zip(self.rows, *claims.values(), strict=True):
            cells = *map(number, (*claimed, row.numerical)), say(_outcome(row))
            rows.append(Row(code(row.name), cells, "plain" if row.passed else "error"))
        start = max(0, next((at for at, row in enumerate(self.rows) if not row.passed), 0) - 5)
        headings = *(say(f"experiments.{key}") for key in (*claims, "by_nudging")), ""
        corner = say("experiments.gradient_for", target=self._objective.target_name)
        return table(corner, headings, rows[start:] + rows[:start] if len(rows) > MOST_ROWS else rows)

    def _verdict(self) -> Block:
        if self.passed:
            return Text(say("experiments.check_passed", count=len(self.rows)), icon="ran")
        wrong = [self._objective.name(x) for x, row in self._failures if np.isfinite(row.numerical)]
        unmeasured = [self._objective.name(x) for x, row in self._failures if not np.isfinite(row.numerical)]
        sentences = [say("experiments.check_failed", names=listed(wrong))] if wrong else []
        if self.suspect is not None:
            sentences.append(say("experiments.check_suspect", node=self._node_name(self.suspect)))
        if unmeasured:
            sentences.append(say("experiments.check_unmeasured", names=listed(unmeasured)))
        return Text(" ".join(sentences), icon="error")

    def _method(self) -> Block:
        tried, size = sum(row.elements for row in self.rows), self._size
        sample = say("experiments.check_sample", tried=f"{tried:,}", size=f"{size:,}") if tried < size else ""
        is_weighted = any((seed != 1).any() for seed in self._objective.seeds)
        weights = say("experiments.check_weighted") if is_weighted else ""
        fed = [self._objective.name(each) for each in self._objective.feeds_passed]
        feeds = say("experiments.fed_is_constant", names=listed(fed)) if fed else ""
        sentences = say("experiments.check_method"), sample, weights, feeds
        return Text(" ".join(filter(None, sentences)), muted=True)

    def _flags(self) -> list[Mark]:
        marks = self._marks(self.suspect, "error", say("experiments.suspect"))
        for edge, row in self._failures[:MOST_ROWS]:
            marks += self._marks(edge, "error", "" if row.index else f"✗ {number(row.gradient)}")
        return marks


@trace_method
def check_gradients(self: Experiments, sources: Any = None, *, of: Any = None) -> GradientCheck:
    """Compare backpropagation with finite differences, for the sources and the tensors on the way."""
    return GradientCheck(Objective(self._recorded, of), sources)


@button("check", order=7, needs=has_gradients)
def _answer(setup: Setup) -> GradientCheck:
    return GradientCheck(setup.objective)


def _outcome(row: Checked) -> str:
    if row.passed:
        return "experiments.agrees"
    return "experiments.wrong" if np.isfinite(row.numerical) else "experiments.unmeasured"
