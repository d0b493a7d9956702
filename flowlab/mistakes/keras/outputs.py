"""A loss that runs, but does not fit the targets or the last activation."""

from typing import Any

import numpy as np

from flowlab.messages import say
from flowlab.mistakes import harmless
from flowlab.mistakes.call_stack import call_now
from flowlab.mistakes.keras import attempts, habits, moments
from flowlab.mistakes.keras.attempts import Advice, Attempt, is_a
from flowlab.mistakes.keras.labels import fraction_in, one_target_for_several
from flowlab.mistakes.keras.scales import check_scale
from flowlab.mistakes.keras.scoring import (
    BINARY,
    CATEGORICAL,
    DISTANCES,
    SPARSE,
    Scoring,
    activation_of,
    scoring_of,
)
from flowlab.mistakes.warning import warn

_RANGES = {"sigmoid": (0, 1), "softmax": (0, 1), "tanh": (-1, 1), "relu": (0, np.inf)}
_LEAST_SHARE_OUTSIDE = 0.2  # Noise may push a few targets past the ends,
_MARGIN = 0.25  # and by a little.


@moments.first_batch
def check_run(run: Attempt) -> Advice | None:
    """Data on the wrong scale comes first, as it also makes the loss look wrong. Habits come last."""
    found = check_scale(run, "x")
    if scoring := (None if run.verb.startswith("predict") else scoring_of(run)):
        if run.trains:
            found = found or _check_output(scoring)
        if scoring.loss in DISTANCES:
            found = check_scale(run, "y") or found
    return found or (habits.check_training(run) if run.trains else None)


@moments.loss_called
def check_loss(call: Attempt) -> Advice | None:
    scoring = scoring_of(call)
    return _check_output(scoring) if scoring and scoring.last is not None else None


@harmless
def took_for_logits(probabilities: Any) -> None:
    """A loss was told `from_logits=True`, and given what a softmax or a sigmoid gave."""
    model = attempts.now.run and attempts.now.run.owner
    clues = attempts.making_of(attempts.layer_behind(probabilities)) + attempts.compiling_of(model)
    warn("twice", call_now(), say("keras_losses.not_logits"), clues)


def _check_output(scoring: Scoring) -> Advice | None:
    y = scoring.y.values
    if y is None or not y.size or not np.isfinite(y).all():
        return None
    if scoring.units == 1 and scoring.activation == "softmax" and getattr(scoring.last, "axis", -1) == -1:
        if scoring.loss in DISTANCES:
            return scoring.tell("constant_amount")
        return scoring.tell("one_class", code=scoring.loss_code(BINARY))
    if _is_squashed_twice(scoring):
        return scoring.tell("squashed_twice")
    y = y.astype(float)
    return _check_distance(scoring, y) if scoring.loss in DISTANCES else _check_classes(scoring, y)


def _is_squashed_twice(scoring: Scoring) -> bool:
    layers = scoring.attempt.owner.layers if is_a(scoring.attempt.owner, "Sequential") else []
    if len(layers) < 2 or not is_a(layers[-1], "Softmax", "Activation"):
        return False
    return scoring.activation in ("softmax", "sigmoid") and activation_of(layers[-2]) == scoring.activation


def _span(y: np.ndarray) -> dict[str, str]:
    return {"low": f"{y.min():.4g}", "high": f"{y.max():.4g}"}


def _check_distance(scoring: Scoring, y: np.ndarray) -> Advice | None:
    if scoring.activation in _RANGES:
        low, high = _RANGES[scoring.activation]
        if np.mean((y < low - _MARGIN) | (y > high + _MARGIN)) >= _LEAST_SHARE_OUTSIDE:
            key = "never_negative" if scoring.activation == "relu" else "out_of_reach"
            return scoring.tell(key, **_span(y), least=low, most=high)
    if len(scoring.output) > 2 and (scoring.output[1] or 0) > 1 and y.size == len(y):
        return scoring.tell("target_for_every_step")
    if len(scoring.output) == 2 and scoring.units > 1 and scoring.is_one_number_each:
        return one_target_for_several(scoring)
    asks_accuracy = any(each in ("accuracy", "acc") for each in _metrics(scoring))
    if asks_accuracy and scoring.units == 1 and not scoring.are_whole:
        return scoring.tell("accuracy_of_amounts", value=fraction_in(y))
    return None


def _metrics(scoring: Scoring) -> list[Any]:
    given = getattr(getattr(scoring.attempt.owner, "_compile_metrics", None), "_user_metrics", None)
    return list(given) if isinstance(given, list | tuple) else []


def _check_classes(scoring: Scoring, y: np.ndarray) -> Advice | None:
    loss, activation = scoring.loss, scoring.activation
    is_outside = y.min() < 0 or y.max() > 1
    is_far_outside = scoring.is_one_number_each and (y.min() < -1 or y.max() > 2)
    if not scoring.are_whole and (loss == SPARSE or is_far_outside):
        return scoring.tell("amounts", value=fraction_in(y), code=scoring.loss_code(DISTANCES[0]))
    if loss == CATEGORICAL and scoring.units == 1 and not is_outside:
        return scoring.tell("one_column", code=scoring.loss_code(BINARY))
    if loss != SPARSE and scoring.are_whole and is_outside:
        if scoring.units > 1 or len(scoring.output) > 2:
            return scoring.tell("not_probabilities", **_span(y))
        if len(np.unique(y)) == 2 and loss == BINARY:
            return scoring.tell("two_other_numbers", **_span(y))
        if y.min() >= 0:
            needed = int(y.max()) + 1
            return scoring.tell("many_classes", **_span(y), needed=needed, code=scoring.loss_code(SPARSE))
    squashing = "sigmoid" if loss == BINARY else "softmax"
    if not scoring.from_logits and activation in ("linear", "relu", "tanh"):
        key = "raw_scores" if activation == "linear" else "wrong_activation"
        return scoring.tell(key, squashing=squashing, code=scoring.loss_code(loss, from_logits=True))
    are_marks = loss != SPARSE and y.ndim == 2 and scoring.are_whole
    if activation == "softmax" and are_marks and np.mean(y.sum(axis=1) > 1) >= _LEAST_SHARE_OUTSIDE:
        return scoring.tell("several_labels", code=scoring.loss_code(BINARY, from_logits=scoring.from_logits))
    if any(is_a(each, "Accuracy") for each in _metrics(scoring)):
        return scoring.tell("exact_accuracy")
    return None
