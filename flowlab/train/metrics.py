"""`tf.metrics`: running totals in local variables.

Each metric is a pair of tensors. The first reads the value so far. The second adds a batch, and gives the new value.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from flowlab.engine import dtypes
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import executing_eagerly
from flowlab.engine.tensors import Tensor
from flowlab.layers.scopes import variable_scope
from flowlab.messages import fail
from flowlab.ops.arrays.filled import ones_like
from flowlab.ops.arrays.reshaping import reshape, without_column
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.identity import identity
from flowlab.ops.math.arithmetic import multiply, square, subtract
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import equal, less
from flowlab.ops.math.division import divide_no_nan
from flowlab.ops.math.powers import sqrt
from flowlab.ops.math.reductions import reduce_sum
from flowlab.ops.scopes import add_to_collections
from flowlab.ops.shape_rules import same_dims
from flowlab.ops.signatures import described, extended
from flowlab.ops.variables.variable import Variable
from flowlab.train.losses import spread_weights
from flowlab.train.optimizer_parts import filled_like

Metric = tuple[Tensor, Tensor]  # Its value, and its update.


class Totals(NamedTuple):
    """What a batch adds to each total, by its variable's name, and the metric as a function of the totals."""

    amounts: dict[str, Tensor]
    value_of: Callable[..., Tensor] = divide_no_nan
    update_of: Callable[..., Tensor] | None = None  # What an update gives, if not the new value.


def metric(
    default_scope: str | Callable[..., str] = "",
) -> Callable[[Callable[..., Totals]], Callable[..., Metric]]:
    """Declare a metric by a function that gives its `Totals`. This adds the last parameters.

    The scope is named after the function, unless this gives a name, or a function of its arguments that does.
    """

    def declare(totals_of: Callable[..., Totals]) -> Callable[..., Metric]:
        def running(
            metrics_collections: Any = None,
            updates_collections: Any = None,
            name: str | None = None,
            **given: Any,
        ) -> Metric:
            if executing_eagerly():
                raise fail(RuntimeError, "layers.eager_metric")
            scope = default_scope(**given) if callable(default_scope) else default_scope
            with variable_scope(None, name or scope or totals_of.__name__):
                value, update = _kept(totals_of(**given))
            add_to_collections(metrics_collections or [], value)
            add_to_collections(updates_collections or [], update)
            return value, update

        return extended(totals_of, running)

    return declare


def _kept(totals: Totals) -> Metric:
    amounts, value_of, update_of = totals
    kept_in = [GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES]
    variables = [
        Variable(partial(filled_like, amount, 0), trainable=False, collections=kept_in, name=name)
        for name, amount in amounts.items()
    ]
    updated = [total.assign_add(amount) for total, amount in zip(variables, amounts.values(), strict=True)]
    value = identity(value_of(*(total.as_tensor() for total in variables)), "value")
    return value, identity((update_of or value_of)(*updated), "update_op")


def weights_for(values: Tensor, weights: Any) -> Tensor:
    if weights is None:
        return ones_like(values)
    return spread_weights(without_column(convert(weights), values), values)


def paired(labels: Any, predictions: Any, dtype: Any = None) -> tuple[Tensor, Tensor]:
    truth, predicted = convert(labels), convert(predictions)
    truth, predicted = without_column(truth, predicted), without_column(predicted, truth)
    same_dims(predicted, truth)
    return cast(truth, dtype or truth.dtype), cast(predicted, dtype or truth.dtype)


def _mean_of(values: Any, weights: Any, value_of: Callable[..., Tensor] = divide_no_nan) -> Totals:
    each = cast(values, dtypes.float32)
    counted = weights_for(each, weights)
    return Totals({"total": reduce_sum(each * counted), "count": reduce_sum(counted)}, value_of)


def _errors(labels: Any, predictions: Any) -> Tensor:
    return subtract(*paired(labels, predictions, dtypes.float32))


@metric()
def mean(values: Any, weights: Any = None) -> Totals:
    """The weighted mean of all the values so far."""
    return _mean_of(values, weights)


@metric("mean")
def mean_tensor(values: Any, weights: Any = None) -> Totals:
    """The weighted mean so far of each element by itself."""
    each = cast(values, dtypes.float32)
    counted = weights_for(each, weights)
    return Totals({"total_tensor": each * counted, "count_tensor": counted})


@metric("percentage_below_threshold")
def percentage_below(values: Any, threshold: float, weights: Any = None) -> Totals:
    """The share of the values so far that are less than `threshold`."""
    return _mean_of(less(values, threshold), weights)


@metric()
def accuracy(labels: Any, predictions: Any, weights: Any = None) -> Totals:
    """How often a prediction equals its label."""
    return _mean_of(equal(*paired(labels, predictions)), weights)


@metric()
def mean_absolute_error(labels: Any, predictions: Any, weights: Any = None) -> Totals:
    """The mean of |predictions − labels|."""
    return _mean_of(abs(_errors(labels, predictions)), weights)


@metric()
def mean_squared_error(labels: Any, predictions: Any, weights: Any = None) -> Totals:
    """The mean of (predictions − labels)²."""
    return _mean_of(square(_errors(labels, predictions)), weights)


@metric()
def root_mean_squared_error(labels: Any, predictions: Any, weights: Any = None) -> Totals:
    """The root of the mean of (predictions − labels)²."""
    return _mean_of(
        square(_errors(labels, predictions)), weights, lambda *totals: sqrt(divide_no_nan(*totals))
    )


@metric()
def mean_relative_error(labels: Any, predictions: Any, normalizer: Any, weights: Any = None) -> Totals:
    """The mean of |predictions − labels| / normalizer, taken as 0 where the normalizer is 0."""
    errors = divide_no_nan(abs(_errors(labels, predictions)), cast(normalizer, dtypes.float32))
    return _mean_of(errors, weights)


@metric()
def mean_cosine_distance(labels: Any, predictions: Any, dim: int, weights: Any = None) -> Totals:
    """1 minus the mean dot product along the axis `dim`, of vectors that have length 1."""
    products = reduce_sum(multiply(*paired(labels, predictions, dtypes.float32)), dim, keepdims=True)
    return _mean_of(products, weights, lambda *totals: 1 - divide_no_nan(*totals))


def outcome_counts(labels: Tensor, guesses: Tensor, weights: Any, *wanted: str) -> dict[str, Tensor]:
    """The wanted cells of the confusion matrix, or else all four. `guesses` may have a first axis of thresholds."""
    counted = reshape(weights_for(cast(labels, dtypes.float32), weights), [-1])
    truth = reshape(labels, [-1])
    cases: dict[str, Callable[[], Tensor]] = {
        "true_positives": lambda: truth & guesses,
        "false_negatives": lambda: truth & ~guesses,
        "true_negatives": lambda: ~truth & ~guesses,
        "false_positives": lambda: ~truth & guesses,
    }
    return {name: reduce_sum(cast(cases[name](), dtypes.float32) * counted, -1) for name in wanted or cases}


def _counts(labels: Any, predictions: Any, weights: Any, *wanted: str) -> dict[str, Tensor]:
    truth, guesses = paired(labels, predictions, dtypes.boolean)
    return outcome_counts(truth, reshape(guesses, [-1]), weights, *wanted)


def _count_of(outcome: str) -> Callable[..., Metric]:
    def count(labels: Any, predictions: Any, weights: Any = None) -> Totals:
        return Totals({"count": _counts(labels, predictions, weights, outcome)[outcome]}, identity)

    return metric()(described(count, outcome, f"The weighted count of {outcome.replace('_', ' ')}."))


true_positives = _count_of("true_positives")
true_negatives = _count_of("true_negatives")
false_positives = _count_of("false_positives")
false_negatives = _count_of("false_negatives")


def _share_of_first(counts: dict[str, Tensor]) -> Totals:
    amounts = {f"{outcome}/count": count for outcome, count in counts.items()}
    return Totals(amounts, lambda right, wrong: divide_no_nan(right, right + wrong))


@metric()
def precision(labels: Any, predictions: Any, weights: Any = None) -> Totals:
    """The share of the predicted positives that are true."""
    return _share_of_first(_counts(labels, predictions, weights, "true_positives", "false_positives"))


@metric()
def recall(labels: Any, predictions: Any, weights: Any = None) -> Totals:
    """The share of the actual positives that were predicted."""
    return _share_of_first(_counts(labels, predictions, weights, "true_positives", "false_negatives"))
