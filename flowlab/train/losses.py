"""`tf.losses`: each loss is weighted, reduced to one number, and added to a collection."""

from collections.abc import Callable
from typing import Any

from flowlab.engine import dtypes
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import SymbolicTensor, Tensor
from flowlab.messages import fail
from flowlab.ops.arguments import check_choice, check_given
from flowlab.ops.arrays.reshaping import reshape, size, size_along, squeeze, without_column
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.identity import stop_gradient
from flowlab.ops.math.arithmetic import add, add_n, multiply, square, squared_difference, subtract
from flowlab.ops.math.broadcasting import broadcast_to, shape_of
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import minimum, not_equal
from flowlab.ops.math.division import divide_no_nan
from flowlab.ops.math.powers import log
from flowlab.ops.math.reductions import reduce_mean, reduce_sum
from flowlab.ops.nn.activations import relu
from flowlab.ops.nn.softmax import (
    sigmoid_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits,
    sparse_softmax_cross_entropy_with_logits,
)
from flowlab.ops.scopes import get_collection
from flowlab.ops.shape_rules import can_stretch, same_dims, spelt
from flowlab.ops.signatures import extended, respelt
from flowlab.ops.sources import constant

Weighed = tuple[Tensor, Any]  # Each example's loss, and its weight.

_LOSSES = GraphKeys.LOSSES


class Reduction:
    """What the weighted sum of the losses is divided by, if it is taken at all."""

    NONE = "none"
    SUM = "weighted_sum"
    MEAN = "weighted_mean"
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    SUM_BY_NONZERO_WEIGHTS = SUM_OVER_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"

    @classmethod
    def all(cls) -> tuple[str, ...]:
        return (
            cls.NONE,
            cls.SUM,
            cls.MEAN,
            cls.SUM_OVER_BATCH_SIZE,
            cls.SUM_OVER_NONZERO_WEIGHTS,
            cls.SUM_BY_NONZERO_WEIGHTS,
        )


_USUAL = Reduction.SUM_BY_NONZERO_WEIGHTS


def spread_weights(weights: Any, values: Tensor) -> Tensor:
    """A weight for each value, from one for all or from a tensor of the same rank."""
    given = cast(weights, values.dtype)
    if given.dims and (values.ndim not in (None, given.ndim) or not can_stretch(given.dims, values.dims)):
        raise fail(ValueError, "layers.weights_shape", has=spelt(given), wanted=spelt(values))
    return broadcast_to(given, shape_of(values))


def _finished(losses: Tensor, weights: Any, collection: Any, reduction: str) -> Tensor:
    check_choice("reduction", reduction, *Reduction.all())
    losses = losses if losses.dtype.is_floating else cast(losses, dtypes.float32)
    plain = isinstance(weights, int | float) and weights == 1
    spread = None if plain else spread_weights(weights, losses)
    weighted = losses if spread is None else losses * spread
    if reduction == Reduction.NONE:
        loss = weighted
    elif reduction == Reduction.SUM:
        loss = reduce_sum(weighted)
    else:
        loss = divide_no_nan(reduce_sum(weighted), _divisor(losses, spread, reduction), name="value")
    add_loss(loss, collection)
    return loss


def _divisor(losses: Tensor, weights: Tensor | None, reduction: str) -> Tensor:
    if weights is None or reduction == Reduction.SUM_OVER_BATCH_SIZE:
        return cast(size(losses), losses.dtype)
    return reduce_sum(weights if reduction == Reduction.MEAN else cast(not_equal(weights, 0), losses.dtype))


def _paired(labels: Any, predictions: Any) -> tuple[Tensor, Tensor]:
    check_given(labels=labels, predictions=predictions)
    truth, predicted = convert(labels, name="labels"), convert(predictions, name="predictions")
    same_dims(predicted, truth)
    return cast(truth, dtypes.float32), cast(predicted, dtypes.float32)


def _smoothed(labels: Tensor, smoothing: float, classes: Any) -> Tensor:
    """Labels that give a share `smoothing` of their certainty to all classes alike."""
    return labels * (1 - smoothing) + smoothing / cast(classes, labels.dtype) if smoothing else labels


def _loss(default_scope: str) -> Callable[[Callable[..., Weighed]], Callable[..., Tensor]]:
    """Declare a loss by a function that gives each example's, with the weights. This adds the last parameters."""

    def declare(each: Callable[..., Weighed]) -> Callable[..., Tensor]:
        def loss(
            scope: str | None = None, loss_collection: Any = _LOSSES, reduction: str = _USUAL, **given: Any
        ) -> Tensor:
            with op_scope(scope, default_scope):
                return _finished(*each(**given), loss_collection, reduction)

        return extended(each, loss)

    return declare


@_loss("weighted_loss")
def compute_weighted_loss(losses: Any, weights: Any = 1.0) -> Weighed:
    """Weigh losses that have been computed, reduce them, and collect the result."""
    return convert(losses), weights


@_loss("mean_squared_error")
def mean_squared_error(labels: Any, predictions: Any, weights: Any = 1.0) -> Weighed:
    """The mean of (predictions − labels)²."""
    return squared_difference(*_paired(labels, predictions)), weights


@_loss("absolute_difference")
def absolute_difference(labels: Any, predictions: Any, weights: Any = 1.0) -> Weighed:
    """The mean of |predictions − labels|."""
    return abs(subtract(*_paired(labels, predictions))), weights


@_loss("huber_loss")
def huber_loss(labels: Any, predictions: Any, weights: Any = 1.0, delta: Any = 1.0) -> Weighed:
    """Half the squared error up to `delta`, and a straight line beyond it."""
    error = subtract(*_paired(labels, predictions))
    near = minimum(abs(error), delta)
    return add(0.5 * square(near), (abs(error) - near) * delta), weights


@_loss("hinge_loss")
def hinge_loss(labels: Any, logits: Any, weights: Any = 1.0) -> Weighed:
    """How far each score falls short of 1 on its label's side. Labels are 0 or 1."""
    truth, scores = _paired(labels, logits)
    return relu(1 - (2 * truth - 1) * scores), weights


@_loss("log_loss")
def log_loss(labels: Any, predictions: Any, weights: Any = 1.0, epsilon: float = 1e-7) -> Weighed:
    """The cross-entropy of yes-or-no answers that are given as probabilities."""
    truth, chance = _paired(labels, predictions)
    return -truth * log(chance + epsilon) - (1 - truth) * log(1 - chance + epsilon), weights


@_loss("cosine_distance_loss")
def cosine_distance(labels: Any, predictions: Any, axis: int | None = None, weights: Any = 1.0) -> Weighed:
    """1 minus the dot product along `axis` of vectors that have length 1."""
    check_given(axis=axis)
    return 1 - reduce_sum(multiply(*_paired(labels, predictions)), axis, keepdims=True), weights


cosine_distance = respelt(
    cosine_distance, "labels predictions axis weights scope loss_collection reduction dim", dim="axis"
)


def mean_pairwise_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
) -> Tensor:
    """The mean squared difference between two errors of one example, summed over the batch."""
    with op_scope(scope, "mean_pairwise_squared_error"):
        errors = subtract(*_paired(labels, predictions))
        rows = reshape(errors, [size_along(errors, 0), -1])
        deviations = reduce_sum(square(rows - reduce_mean(rows, 1, keepdims=True)), 1)
        each = divide_no_nan(2 * deviations, cast(size_along(rows, 1), rows.dtype) - 1)
        return _finished(each, weights, loss_collection, Reduction.SUM)


@_loss("sigmoid_cross_entropy_loss")
def sigmoid_cross_entropy(
    multi_class_labels: Any, logits: Any, weights: Any = 1.0, label_smoothing: float = 0
) -> Weighed:
    """The mean cross-entropy of yes-or-no answers, from raw scores."""
    scores = convert(logits, name="logits")
    truth = _smoothed(cast(multi_class_labels, scores.dtype), label_smoothing, 2)
    return sigmoid_cross_entropy_with_logits(truth, scores, "xentropy"), weights


@_loss("softmax_cross_entropy_loss")
def softmax_cross_entropy(
    onehot_labels: Any, logits: Any, weights: Any = 1.0, label_smoothing: float = 0
) -> Weighed:
    """The mean cross-entropy of raw scores against one-hot labels."""
    scores, labels = convert(logits, name="logits"), convert(onehot_labels, name="labels")
    same_dims(scores, labels)
    truth = _smoothed(cast(labels, scores.dtype), label_smoothing, label_smoothing and size_along(labels, -1))
    return softmax_cross_entropy_with_logits(stop_gradient(truth), scores, name="xentropy"), weights


@_loss("sparse_softmax_cross_entropy_loss")
def sparse_softmax_cross_entropy(labels: Any, logits: Any, weights: Any = 1.0) -> Weighed:
    """The mean cross-entropy of raw scores against class numbers, which may be a column."""
    scores, classes = convert(logits, name="logits"), convert(labels, name="labels")
    if classes.dims and classes.ndim == scores.ndim and classes.dims[-1] in (1, None):
        classes = squeeze(classes, [-1])
    losses = sparse_softmax_cross_entropy_with_logits(classes, scores, "xentropy")
    return losses, weights if isinstance(weights, int | float) else without_column(convert(weights), losses)


def add_loss(loss: Tensor, loss_collection: Any = _LOSSES) -> None:
    """Make a loss of your own count toward `get_total_loss`."""
    if loss_collection and isinstance(loss, SymbolicTensor):
        loss.graph.add_to_collection(loss_collection, loss)


def get_losses(scope: str | None = None, loss_collection: Any = _LOSSES) -> list[Tensor]:
    """The losses that this module has made in the default graph."""
    return get_collection(loss_collection, scope)


def get_regularization_losses(scope: str | None = None) -> list[Tensor]:
    """The penalties that variables' regularizers have made."""
    return get_collection(GraphKeys.REGULARIZATION_LOSSES, scope)


def get_regularization_loss(scope: str | None = None, name: str = "total_regularization_loss") -> Tensor:
    """The sum of the regularizers' penalties."""
    penalties = get_regularization_losses(scope)
    return add_n(penalties, name) if penalties else constant(0.0)


def get_total_loss(
    add_regularization_losses: bool = True, name: str = "total_loss", scope: str | None = None
) -> Tensor:
    """The sum of the collected losses and, unless told otherwise, the penalties."""
    return add_n(
        get_losses(scope) + (get_regularization_losses(scope) if add_regularization_losses else []), name
    )
