"""Predict, then reveal: a question about a run that keeps its answer until the learner has given theirs."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from flowlab.engine.values import handed_over
from flowlab.experiments import hidden_answers
from flowlab.experiments.declaring import Experiments, button, trace_method
from flowlab.experiments.finding import Finding
from flowlab.experiments.forms import Setup
from flowlab.experiments.objective import Objective
from flowlab.experiments.questions import (
    MOST_READ,
    blank_for,
    is_guessable,
    is_short,
    question_of,
    shape_blank,
)
from flowlab.experiments.subjects import element_of, is_of_a_session
from flowlab.experiments.unrolled_objective import UnrolledObjective, opened_for
from flowlab.explain import reasons
from flowlab.explain.naming.names import derivative
from flowlab.explain.outline.units import Unit
from flowlab.explain.places import original_tensor
from flowlab.explain.runs.counterparts import drawn_id
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.runs.recorded import RecordedRun
from flowlab.explain.scenes.runs import recorded_scene
from flowlab.messages import fail, say
from flowlab.scene.blocks import Panel, Text
from flowlab.scene.diagram import Mark
from flowlab.scene.question import Blank, Question
from flowlab.scene.scene import Aside, Scene

MOST_CHOICES = 24


class Revealed(Finding):
    """The `answer`, and whether the guess was `correct`: None if there was no guess. It is true if it was."""

    def __init__(
        self, recorded: RecordedRun, question: Question, answer: Any, marks: list[bool] | None
    ) -> None:
        super().__init__(recorded)
        self.answer, self.correct = answer, None if marks is None else all(marks)
        lines = [each.shown for each in question.blanks]
        if marks is not None:
            replies = (x.right if ok else x.wrong for x, ok in zip(question.blanks, marks, strict=True))
            lines = [question.verdicts[sum(marks)], *replies]
        self._panel = Panel(question.panel.title, tuple(Text(line) for line in lines if line))

    def __bool__(self) -> bool:
        return bool(self.correct)

    def _aside(self) -> Aside:
        return Aside(self._panel)


class Prediction(Finding):
    """A question. It displays with a box for the answer, and prints without giving it away."""

    _question: Question
    _answer: Any

    def reveal(self, guess: Any = None) -> Revealed:
        """The answer, and whether `guess` was right."""
        marks = None
        if guess is not None:
            pairs = zip(self._question.blanks, self._filled_in(guess), strict=True)
            marks = [blank.accepts(numbers) for blank, numbers in pairs]
        return Revealed(self._recorded, self._question, self._answer, marks)

    def _filled_in(self, guess: Any) -> list[list[float]]:
        """The numbers that a guess puts in each blank."""
        raise NotImplementedError

    def _cover(self, scene: Scene) -> Scene:
        raise NotImplementedError

    def _aside(self) -> Aside:
        scene = recorded_scene(self._recorded)
        return Aside(self._question.panel, question=self._question, cover=self._cover(scene))

    def _words(self) -> Panel:
        return self._question.panel


class ValuePrediction(Prediction):
    """Of a tensor's value or its gradient. Of an array too large to type, the shape is asked."""

    def __init__(self, objective: Objective, thing: Any, index: Any, *, gradient: bool) -> None:
        super().__init__(objective.recorded)
        objective = opened_for(objective, thing, only_inside=True)
        self._tensor, self._is_gradient = original_tensor(tensor := objective.valued(thing)), gradient
        at = () if index is None else objective.index(tensor, index)
        name, value = objective.name(tensor, at), objective.array(tensor)
        if gradient:
            found = objective.backpropagate([tensor]).gradient(tensor)
            if found is None:
                raise fail(ValueError, "experiments.no_paths", name=name)
            name, value = derivative(objective.target_name, name), found
        value = np.asarray(value[at])
        if not is_guessable(value):
            raise fail(ValueError, "guesses.not_numbers", name=name)
        is_typed = value.size <= MOST_READ
        self._answer = handed_over(value.copy()[()]) if is_typed else value.shape
        blank = blank_for(name, value) if is_typed else shape_blank(name, value)
        text = say("guesses.what_value" if is_typed else "guesses.what_shape", name=name)
        self._question = question_of(say("guesses.title"), text, [blank])

    def _filled_in(self, guess: Any) -> list[list[float]]:
        try:
            return [np.asarray(guess, np.float64).ravel().tolist()]
        except (TypeError, ValueError, NotImplementedError):
            raise fail(TypeError, "guesses.bad_guess", given=repr(guess)) from None

    def _cover(self, scene: Scene) -> Scene:
        outlined = self._recorded.outlined
        drawn = drawn_id(self._tensor, outlined)
        if self._is_gradient:
            mark = Mark(drawn, "backward", say("guesses.gradient_flag")) if drawn else None
            return hidden_answers.before_going_back(scene, mark)
        makers = (x for x in outlined.units if drawn and drawn in map(outlined.outline.id_of, x.outputs))
        unit = next(makers, None)
        step = outlined.timeline.step_of.get(unit, 0) if unit and unit.role != "variable" else 0
        mark = Mark(drawn, "forward", say("guesses.value_flag"), hides="value") if drawn else None
        return hidden_answers.before_step(scene, step, mark)


def _holding_value(recorded: RecordedRun, thing: Any, iteration: Any) -> Objective:
    """An objective that has a tensor's value: the tensor itself, unless it is inside a loop, a branch or a call."""
    with suppress(ValueError):
        opened = opened_for(Objective(recorded, None, iteration), thing, only_inside=True)
        if isinstance(opened, UnrolledObjective):
            return opened
    return Objective(recorded, thing, iteration)


class PruningPrediction(Prediction):
    """Of which ops run. A guess lists them, by their tensors or their names."""

    def __init__(self, recorded: RecordedRun) -> None:
        super().__init__(recorded)
        outlined = recorded.as_written
        self._units = _choices_in(outlined)
        if not recorded.results.is_planned or not self._units:
            raise fail(ValueError, "guesses.nothing_pruned")
        if len(self._units) > MOST_CHOICES:
            raise fail(ValueError, "guesses.too_many", count=len(self._units), limit=MOST_CHOICES)
        self._answer = [outlined.name(unit) for unit in self._units if outlined.status(unit) == "ran"]
        blanks = [_tick(unit, outlined) for unit in self._units]
        self._question = question_of(say("guesses.title"), say("guesses.which_run"), blanks)

    def _filled_in(self, guess: Any) -> list[list[float]]:
        outline = self._recorded.as_written.outline
        is_many = isinstance(guess, list | tuple | set | frozenset)
        things: Iterable[Any] = guess if is_many else [guess]
        ticked = {outline.unit(element_of(self._recorded, each)) for each in things}
        return [[float(unit in ticked)] for unit in self._units]

    def _cover(self, scene: Scene) -> Scene:
        return hidden_answers.before_running(scene)


@trace_method
def predict(
    self: Experiments,
    tensor: Any = None,
    *,
    gradient: bool = False,
    index: Any = None,
    of: Any = None,
    iteration: Any = None,
) -> Prediction:
    """Ask for a tensor's value or gradient, or with no tensor for which ops run. `reveal(guess)` answers."""
    if tensor is None and (gradient or index is not None or of is not None or iteration is not None):
        raise fail(TypeError, "guesses.needs_tensor")
    if tensor is None:
        return PruningPrediction(self._recorded)
    if gradient:
        return ValuePrediction(Objective(self._recorded, of, iteration), tensor, index, gradient=True)
    if of is not None:
        raise fail(TypeError, "guesses.of_needs_gradient")
    return ValuePrediction(_holding_value(self._recorded, tensor, iteration), tensor, index, gradient=False)


def _has_choices(recorded: RecordedRun, scene: Scene) -> bool:
    is_askable = is_short(recorded, scene) and is_of_a_session(recorded)
    return is_askable and 1 < len(_choices_in(recorded.as_written)) <= MOST_CHOICES


@button("which_run", order=1, needs=_has_choices, offline=True)
def _answer(setup: Setup) -> PruningPrediction:
    return PruningPrediction(setup.recorded)


def _choices_in(outlined: OutlinedRun) -> list[Unit]:
    """The units that compute something. Placeholders, constants and variables only hand a value over."""
    current = (unit for unit in outlined.units if unit not in outlined.leftovers)
    return [unit for unit in current if unit.role in ("op", "optimizer") and unit.main]


def _tick(unit: Unit, outlined: OutlinedRun) -> Blank:
    assert unit.main is not None
    name, ran = outlined.name(unit), outlined.status(unit) == "ran"
    why = reasons.why(unit.main, outlined.results, name)
    return Blank(name, ((ran, ran),), "", f"[[error:✗]] {why}", why, unit.id, tick=True)
