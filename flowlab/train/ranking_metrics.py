"""The metrics of `tf.metrics` that compare each example's k best-scored classes with its set of labels."""

from collections.abc import Callable
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.dispatch import convert
from flowlab.engine.tensors import Tensor
from flowlab.ops.arguments import check_positive
from flowlab.ops.arrays.reshaping import expand_dims, size_along
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import equal, minimum
from flowlab.ops.math.reductions import reduce_sum
from flowlab.ops.math.scans import cumsum
from flowlab.ops.math.sorting import top_k
from flowlab.ops.signatures import described
from flowlab.train.metrics import Metric, Totals, metric, weights_for


def _as_sets(labels: Any, guesses: Any) -> tuple[Tensor, Tensor]:
    """Both as class numbers along a last axis, which a single label for each example lacks."""
    truth, guessed = cast(labels, dtypes.int64), cast(guesses, dtypes.int64)
    return expand_dims(truth, -1) if truth.ndim == (guessed.ndim or 0) - 1 else truth, guessed


def _times_among(classes: Tensor, others: Tensor) -> Tensor:
    return reduce_sum(cast(equal(expand_dims(classes, -1), expand_dims(others, -2)), dtypes.float64), -1)


def _weighted_sum(each: Tensor, weights: Any) -> Tensor:
    return reduce_sum(each * weights_for(each, weights))


def _found(classes: Tensor, others: Tensor, class_id: int | None, weights: Any) -> tuple[Tensor, Tensor]:
    """How many distinct classes are among the others, and how many are not."""
    shares = 1 / _times_among(classes, classes)  # The copies of a repeated class add up to one.
    if class_id is not None:
        shares *= cast(equal(classes, class_id), dtypes.float64)
    found = shares * minimum(_times_among(classes, others), 1)
    return _weighted_sum(reduce_sum(found, -1), weights), _weighted_sum(
        reduce_sum(shares - found, -1), weights
    )


def _suffix(k: int | None, class_id: int | None = None, **others: Any) -> str:
    return f"_at_{k or 'k'}" + ("" if class_id is None else f"_class{class_id}")


def _ranking(measure: str, misses: str, doc: str) -> tuple[Callable[..., Metric], Callable[..., Metric]]:
    """The metric that is given the best classes, and the one that finds them from scores."""

    def of_classes(
        labels: Any,
        predictions_idx: Any,
        k: int | None = None,
        class_id: int | None = None,
        weights: Any = None,
    ) -> Totals:
        truth, guesses = _as_sets(labels, predictions_idx)
        counted, others = (guesses, truth) if measure == "precision" else (truth, guesses)
        (right, wrong), suffix = _found(counted, others, class_id, weights), _suffix(k, class_id)
        amounts = {f"true_positive{suffix}": right, f"{misses}{suffix}": wrong}
        return Totals(amounts, lambda right, wrong: right / (right + wrong))

    def of_scores(
        labels: Any, predictions: Any, k: int, class_id: int | None = None, weights: Any = None
    ) -> Totals:
        return of_classes(labels, top_k(predictions, k).indices, k, class_id, weights)

    declare = metric(lambda **given: measure + _suffix(**given))
    return (
        declare(described(of_classes, f"{measure}_at_top_k", doc)),
        declare(described(of_scores, f"{measure}_at_k", doc)),
    )


precision_at_top_k, precision_at_k = _ranking(
    "precision", "false_positive", "The share of the k best classes that are labels."
)
recall_at_top_k, recall_at_k = _ranking(
    "recall", "false_negative", "The share of the labels that are among the k best classes."
)


@metric(lambda k, **others: f"average_precision_at_{k}")
def average_precision_at_k(labels: Any, predictions: Any, k: int, weights: Any = None) -> Totals:
    """The precision at each of the first k places that holds a label, averaged. A label that is no class is padding."""
    check_positive(k=k)
    scores = convert(predictions)
    truth, guesses = _as_sets(labels, top_k(scores, k).indices)
    hits = minimum(_times_among(guesses, truth), 1)
    is_class = (truth >= 0) & (truth < cast(size_along(scores, -1), dtypes.int64))
    most_hits = minimum(reduce_sum(cast(is_class, dtypes.float64), -1), k)
    each = reduce_sum(hits * cumsum(hits, -1) / np.arange(1.0, k + 1), -1) / most_hits
    return Totals({"total": _weighted_sum(each, weights), "max": reduce_sum(weights_for(each, weights))})
