"""The sampled losses of `tf.nn`, whose arguments TensorFlow 2 changed."""

from flowlab.ops.nn import candidates
from flowlab.ops.signatures import fixed, respelt

_SAMPLING = (
    "weights biases labels inputs num_sampled num_classes num_true sampled_values remove_accidental_hits"
)


# TensorFlow 2 has only this way to deal a table's rows among its shards.
nce_loss = respelt(fixed(candidates.nce_loss, partition_strategy="div"), f"{_SAMPLING} name")
sampled_softmax_loss = respelt(
    fixed(candidates.sampled_softmax_loss, partition_strategy="div"), f"{_SAMPLING} seed name"
)
