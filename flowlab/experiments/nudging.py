"""Change one number by a little, run again, and hold the gradient to what it promised."""

import math
from numbers import Real
from typing import Any

import numpy as np

from flowlab.engine.backward import depending_on
from flowlab.experiments.declaring import Experiments, button, has_gradients, trace_method
from flowlab.experiments.finding import Finding, as_given, signed
from flowlab.experiments.forms import Setup
from flowlab.experiments.objective import Objective
from flowlab.experiments.subjects import is_inside
from flowlab.experiments.unrolled_objective import opened_for
from flowlab.explain.digits import digits_for
from flowlab.explain.runs.results import array_in
from flowlab.explain.steps.gradient_cards import partial_of
from flowlab.explain.wording import code, listed
from flowlab.messages import fail, say
from flowlab.scene.blocks import Block, Card, Equation, Panel, Text
from flowlab.scene.diagram import Mark
from flowlab.scene.numbers import number
from flowlab.scene.scene import Aside
from flowlab.scene.values import summarise

EPSILON = 0.001
CLOSE = 0.02  # How near a prediction must come, as a fraction of the change, to count as "about".
MOST_FLAGS = 10


class Nudge(Finding):
    """`tensor[index]` went up by `epsilon`, and the target went from `before` to `after`.

    `change` is their difference and `slope` is that over `epsilon`. `predicted` is `gradient` × `epsilon`.
    Where no gradient reaches the tensor, both are None.
    """

    def __init__(self, objective: Objective, thing: Any, epsilon: Any = EPSILON, index: Any = None) -> None:
        super().__init__(objective.recorded)
        if not isinstance(epsilon, Real) or isinstance(epsilon, bool) or not 0 < abs(epsilon) < 1e300:  # type: ignore[operator]
            raise fail(ValueError, "experiments.bad_epsilon", given=repr(epsilon))
        objective = opened_for(objective, thing)
        self._objective, self._edge = objective, (edge := objective.source(thing))
        self.tensor, self.epsilon = as_given(edge), float(epsilon)
        self.index, self.gradient = objective.gradient_at(edge, index)
        self.predicted = None if self.gradient is None else self.gradient * self.epsilon

        self.before, self._wide = objective.baseline(edge)
        start = objective.array(edge)[self.index].astype(np.float64 if self._wide else edge.dtype.storage)
        if np.isfinite(start) and start + self.epsilon == start:
            value = number(start)
            raise fail(ValueError, "experiments.lost_epsilon", epsilon=epsilon, tensor=edge, value=value)
        self.after = self._target_after(self.epsilon, wide=self._wide)
        self.change = self.after - self.before
        self.slope = self.change / self.epsilon

    def _target_after(self, step: float, *, wide: bool) -> float:
        return self._objective.total(self._objective.rerun(self._edge, self.index, step, wide=wide))

    def _aside(self) -> Aside:
        name, target = self._objective.name(self._edge, self.index), self._objective.target_name
        bend = self._bend()
        before, after = _told_apart(self.before, self.after)
        facts = {"target": target, "before": before, "after": after, "slope": number(self.slope)}
        equation = [] if self.gradient is None else [self._equation(name, is_bent=bend is not None)]
        verdict = Text(f"{say('experiments.moved', **facts)} {self._verdict(name, bend)}")
        title = say("experiments.nudge_title", name=name, epsilon=number(self.epsilon))
        return Aside(Panel(title, (*equation, verdict, *self._rounding())), tuple(self._ripples()))

    def _equation(self, name: str, *, is_bent: bool) -> Equation:
        """Gradient × ε beside the measured change. Where a curve's bend is all that they differ by, it is a term."""
        target, gradient, predicted = self._objective.target_name, self.gradient or 0.0, self.predicted or 0.0
        operands = [gradient, self.epsilon, *([self.change - predicted] if is_bent else [])]
        result = self.change if is_bent else predicted
        digits = digits_for(lambda g, step, bend=0: g * step + bend, operands, result)
        shown = [summarise(each, digits=digits.operands) for each in operands]
        product = (
            Card(say("experiments.gradient"), partial_of(target, name), shown[0], tone="backward"),
            "×",
            Card(say("experiments.nudge"), code("ε"), shown[1], tone="feed"),
        )
        change = code(f"Δ {target}")
        moved, promised = (summarise(each, digits=digits.result) for each in (self.change, predicted))
        measured = Card(say("experiments.measured"), change, moved, solid=True)
        if is_bent:
            bend = Card(say("experiments.bend"), code("…"), shown[2])
            return Equation((*product, "+", bend, digits.sign, measured))
        promise = Card(say("experiments.predicted"), change, promised, tone="backward")
        sign = "≈" if self._is_close(self.change, predicted) else "≠"
        return Equation((*product, digits.sign, promise, sign, measured))

    def _bend(self) -> tuple[float, float] | None:
        """If the prediction is off only because the curve bends within ε: a smaller ε, and the slope over that."""
        objective, gradient = self._objective, self.gradient
        if gradient is None or not self._wide or not math.isfinite(self.change + gradient):
            return None
        if self._is_close(self.change, gradient * self.epsilon):
            return None
        scale = 10 ** round(math.log10(max(1.0, abs(float(objective.array(self._edge)[self.index])) / 100)))
        coarse = math.copysign(min(abs(self.epsilon), EPSILON * scale) / 10, self.epsilon)
        steps = coarse, coarse / 100
        slopes = [(self._target_after(step, wide=True) - self.before) / step for step in steps]
        # A bend's gap shrinks with the step. That of a kink, a stop or a wrong rule stays.
        allowed = max(abs(slopes[0] - gradient) / 5, CLOSE * abs(gradient))
        return (steps[1], slopes[1]) if abs(slopes[1] - gradient) <= allowed else None

    def _is_close(self, measured: float, expected: float) -> bool:
        return math.isclose(measured, expected, rel_tol=CLOSE, abs_tol=1e-13 * abs(self.before))

    def _verdict(self, name: str, bend: tuple[float, float] | None) -> str:
        if self.predicted is None:
            key = "experiments.nudge_blocked" if self.change else "experiments.nudge_unconnected"
            return say(key, name=name)
        if not math.isfinite(self.change + self.predicted):
            return say("experiments.nudge_not_finite")
        if bend is not None:
            key = "experiments.nudge_bends" if self.gradient else "experiments.nudge_flat"
            return say(key, epsilon=number(bend[0]), slope=number(bend[1]))
        is_close = self._is_close(self.change, self.predicted)
        varying = depending_on([self._edge], self._objective.way_back) - {self._edge.key}
        fed = [self._objective.name(each) for each in self._objective.feeds_passed if each.key in varying]
        if fed and not is_close:
            return say("experiments.nudge_fed", names=listed(fed))
        return say("experiments.nudge_agrees" if is_close else "experiments.nudge_differs")

    def _rounding(self) -> list[Block]:
        """A word on precision, if the run's own dtype would have given another answer."""
        objective, dtype = self._objective, self._edge.dtype.base_dtype.name
        if not self._wide:
            return [Text(say("experiments.nudge_narrow", dtype=dtype), muted=True)]
        change = self._target_after(self.epsilon, wide=False) - objective.total({})
        if self._is_close(change, self.change) or not math.isfinite(self.change):
            return []
        return [Text(say("experiments.nudge_rounding", dtype=dtype, change=number(change)), muted=True)]

    def _ripples(self) -> list[Mark]:
        """How far each single number on the way moved."""
        objective, edge = self._objective, self._edge
        before, after = (objective.rerun(edge, self.index, x, wide=self._wide) for x in (0, self.epsilon))
        marks = []
        # One wire stands for all iterations, so it has no single change to show.
        for each in (x for x in objective.edges if not is_inside(x)):
            old, new = array_in(before.get(each.key)), array_in(after.get(each.key))
            if each.key != edge.key and old is not None and new is not None and old.size == new.size == 1:
                marks += self._marks(each, "forward", signed(new.item() - old.item()))
        return self._marks(edge, "feed", signed(self.epsilon)) + marks[-MOST_FLAGS:]


@trace_method
def nudge(
    self: Experiments,
    tensor: Any,
    epsilon: float = EPSILON,
    *,
    index: Any = None,
    of: Any = None,
    iteration: Any = None,
) -> Nudge:
    """Add `epsilon` to one element, compute again, and compare the change with gradient × epsilon."""
    return Nudge(Objective(self._recorded, of, iteration), tensor, epsilon, index)


@button("nudge", order=4, needs=has_gradients)
def _answer(setup: Setup) -> Nudge:
    index = setup.index(tensor := setup.source())
    found = Nudge(setup.objective, tensor, setup.literal("epsilon", str(EPSILON)), index)
    setup.note_index(found.index)
    return found


def _told_apart(first: float, second: float) -> list[str]:
    """Two numbers, with enough digits to show how they differ."""
    gap, size = abs(second - first), max(abs(first), abs(second))
    digits = 4 + max(0, math.ceil(math.log10(size / gap))) if 0 < gap < math.inf else 7
    return [number(each, min(digits, 16)) for each in (first, second)]
