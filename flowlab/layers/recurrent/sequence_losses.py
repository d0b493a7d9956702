"""The cross-entropy of a batch of sequences, in which padding has weight 0."""

from collections.abc import Sequence
from typing import Any

from flowlab.engine.dispatch import convert
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import Tensor
from flowlab.messages import fail
from flowlab.ops.arrays.reshaping import reshape, size_along
from flowlab.ops.math.arithmetic import add_n
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import not_equal
from flowlab.ops.math.division import divide_no_nan
from flowlab.ops.math.reductions import reduce_mean, reduce_sum
from flowlab.ops.nn.softmax import sparse_softmax_cross_entropy_with_logits
from flowlab.ops.shape_rules import require_rank


def sequence_loss(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    sum_over_timesteps: bool = False,
    sum_over_batch: bool = False,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Tensor:
    """The weighted loss of logits of shape (batch, time, classes) against targets of shape (batch, time)."""
    averaged = [
        axis for axis, chosen in enumerate((average_across_batch, average_across_timesteps)) if chosen
    ]
    summed = [axis for axis, chosen in enumerate((sum_over_batch, sum_over_timesteps)) if chosen]
    if averaged and summed:
        raise fail(ValueError, "layers.average_or_sum")
    with op_scope(name, "sequence_loss"):
        scores, classes, counted = convert(logits), convert(targets), convert(weights)
        for tensor, rank in ((scores, 3), (classes, 2), (counted, 2)):
            require_rank(tensor, rank)
        loss_of = softmax_loss_function or sparse_softmax_cross_entropy_with_logits
        flat = loss_of(labels=reshape(classes, [-1]), logits=reshape(scores, [-1, size_along(scores, 2)]))
        losses = reshape(flat * reshape(counted, [-1]), [size_along(scores, 0), size_along(scores, 1)])
        if not averaged and not summed:
            return losses
        each = counted if averaged else cast(not_equal(counted, 0), losses.dtype)
        return divide_no_nan(reduce_sum(losses, averaged or summed), reduce_sum(each, averaged or summed))


def sequence_loss_by_example(
    logits: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    average_across_timesteps: bool = True,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Tensor:
    """Each sequence's weighted loss, from lists with a tensor for each step."""
    loss_of = softmax_loss_function or sparse_softmax_cross_entropy_with_logits
    with op_scope(name, "sequence_loss_by_example"):
        steps = zip(logits, targets, weights, strict=True)
        total = add_n(
            [loss_of(labels=reshape(truth, [-1]), logits=scores) * weight for scores, truth, weight in steps]
        )
        return total / (add_n(list(weights)) + 1e-12) if average_across_timesteps else total


def listed_sequence_loss(
    logits: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Tensor:
    """The mean or the sum of `sequence_loss_by_example`."""
    with op_scope(name, "sequence_loss"):
        each = sequence_loss_by_example(
            logits, targets, weights, average_across_timesteps, softmax_loss_function
        )
        return reduce_mean(each) if average_across_batch else reduce_sum(each)
