"""The sampled losses of `tf.nn`, whose arguments TensorFlow 2 changed."""

from collections.abc import Callable
from functools import partial, update_wrapper

from flowlab.engine.tensors import Tensor
from flowlab.ops.nn import candidates
from flowlab.ops.signatures import respelt

_SAMPLING = (
    "weights biases labels inputs num_sampled num_classes num_true sampled_values remove_accidental_hits"
)


def _dealing_by_division(loss: Callable[..., Tensor], last: str) -> Callable[..., Tensor]:
    """TensorFlow 2 has only this way to deal a table's rows among its shards."""
    return respelt(update_wrapper(partial(loss, partition_strategy="div"), loss), f"{_SAMPLING} {last}")


nce_loss = _dealing_by_division(candidates.nce_loss, "name")
sampled_softmax_loss = _dealing_by_division(candidates.sampled_softmax_loss, "seed name")
