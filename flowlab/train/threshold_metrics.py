"""The metrics of `tf.metrics` that turn probabilities into yes or no at several thresholds."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.tensors import Tensor
from flowlab.messages import say
from flowlab.ops.arguments import check_choice, check_within
from flowlab.ops.arrays.gathering import gather
from flowlab.ops.arrays.reshaping import reshape
from flowlab.ops.assertions import assert_greater_equal, assert_less_equal
from flowlab.ops.identity import identity
from flowlab.ops.math.argmax import argmin
from flowlab.ops.math.comparisons import maximum, minimum, not_equal
from flowlab.ops.math.reductions import reduce_sum
from flowlab.ops.scopes import control_dependencies
from flowlab.ops.signatures import described, respelt
from flowlab.train.metrics import Metric, Totals, metric, outcome_counts, paired

_NUDGE = 1e-7  # Moves a threshold clear of 0 or 1, and a divisor clear of 0.


def _counted_at(
    thresholds: Sequence[float], labels: Any, predictions: Any, weights: Any, *wanted: str
) -> dict[str, Tensor]:
    """The wanted outcomes of a batch, or else all four, at each threshold."""
    truth, chances = paired(labels, predictions, dtypes.float32)
    why = say("layers.not_probabilities")
    with control_dependencies(
        [assert_greater_equal(chances, 0, message=why), assert_less_equal(chances, 1, message=why)]
    ):
        guesses = reshape(chances, [-1]) > np.array(thresholds, np.float32)[:, None]
    return outcome_counts(not_equal(truth, 0), guesses, weights, *wanted)


def _evenly_inside(num_thresholds: int) -> list[float]:
    return list(np.linspace(0, 1, num_thresholds)[1:-1])


def _share(right: Tensor, wrong: Tensor) -> Tensor:
    return right / (right + wrong + _NUDGE)


def _at_thresholds(measure: str, value_of: Callable[..., Tensor], *outcomes: str) -> Callable[..., Metric]:
    def totals(labels: Any, predictions: Any, thresholds: Sequence[float], weights: Any = None) -> Totals:
        return Totals(_counted_at(thresholds, labels, predictions, weights, *outcomes or [measure]), value_of)

    doc = f"`{measure}` for each threshold, when a prediction above it counts as positive."
    return metric("" if outcomes else measure)(described(totals, f"{measure}_at_thresholds", doc))


true_positives_at_thresholds = _at_thresholds("true_positives", identity)
true_negatives_at_thresholds = _at_thresholds("true_negatives", identity)
false_positives_at_thresholds = _at_thresholds("false_positives", identity)
false_negatives_at_thresholds = _at_thresholds("false_negatives", identity)
precision_at_thresholds = _at_thresholds("precision", _share, "true_positives", "false_positives")
recall_at_thresholds = _at_thresholds("recall", _share, "true_positives", "false_negatives")


@metric()
def sensitivity_at_specificity(
    labels: Any, predictions: Any, specificity: float, weights: Any = None, num_thresholds: int = 200
) -> Totals:
    """The share of positives found, at the lowest threshold that comes nearest to this specificity."""
    check_within(0, 1, specificity=specificity)

    def sensitivity(tp: Tensor, fn: Tensor, tn: Tensor, fp: Tensor) -> Tensor:
        return gather(_share(tp, fn), argmin(abs(_share(tn, fp) - specificity), 0))

    thresholds = [-_NUDGE, *_evenly_inside(num_thresholds), 1 + _NUDGE]
    return Totals(_counted_at(thresholds, labels, predictions, weights), sensitivity)


@metric()
def specificity_at_sensitivity(
    labels: Any, predictions: Any, sensitivity: float, weights: Any = None, num_thresholds: int = 200
) -> Totals:
    """The share of negatives found, at the highest threshold that comes nearest to this sensitivity."""
    check_within(0, 1, sensitivity=sensitivity)

    def specificity(tp: Tensor, fn: Tensor, tn: Tensor, fp: Tensor) -> Tensor:
        return gather(_share(tn, fp)[::-1], argmin(abs(_share(tp, fn) - sensitivity)[::-1], 0))

    thresholds = [-_NUDGE, *_evenly_inside(num_thresholds), 1 - _NUDGE]
    return Totals(_counted_at(thresholds, labels, predictions, weights), specificity)


@metric()
def auc(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    num_thresholds: int = 200,
    curve: str = "ROC",
    summation_method: str = "trapezoidal",
    thresholds: Any = None,
) -> Totals:
    """The area under the ROC or the precision-recall ("PR") curve, from probabilities."""
    check_choice("curve", curve, "ROC", "PR")
    heights_of = {"trapezoidal": lambda a, b: (a + b) / 2, "minoring": minimum, "majoring": maximum}
    check_choice("summation_method", summation_method, *heights_of)
    tiny = 1e-6  # Keeps an empty class from dividing by zero.

    def area(tp: Tensor, fn: Tensor, tn: Tensor, fp: Tensor) -> Tensor:
        found = (tp + tiny) / (tp + fn + tiny)
        x, y = (fp / (fp + tn + tiny), found) if curve == "ROC" else (found, (tp + tiny) / (tp + fp + tiny))
        return reduce_sum((x[:-1] - x[1:]) * heights_of[summation_method](y[:-1], y[1:]))

    inner = _evenly_inside(num_thresholds) if thresholds is None else sorted(thresholds)
    return Totals(_counted_at([-_NUDGE, *inner, 1 + _NUDGE], labels, predictions, weights), area)


auc = respelt(
    auc,
    "labels predictions weights num_thresholds metrics_collections updates_collections curve name "
    "summation_method thresholds",
)
