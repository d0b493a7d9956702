"""`tf.nn`: the operations of neural networks."""

from flowlab.api.common.nn import *
from flowlab.api.v1.nn import (
    avg_pool,
    batch_norm_with_global_normalization,
    conv1d,
    conv2d,
    conv2d_transpose,
    conv3d,
    conv3d_transpose,
    convolution,
    crelu,
    depthwise_conv2d,
    dropout,
    embedding_lookup,
    log_softmax,
    max_pool,
    moments,
    pool,
    separable_conv2d,
    sigmoid_cross_entropy_with_logits,
    softmax,
    softmax_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits_v2,
    sparse_softmax_cross_entropy_with_logits,
    sufficient_statistics,
    weighted_cross_entropy_with_logits,
    weighted_moments,
)
from flowlab.api.v1.nn import avg_pool as avg_pool2d
from flowlab.namespaces import publish
from flowlab.ops.math.sorting import in_top_k, top_k
from flowlab.ops.nn.candidates import (
    log_uniform_candidate_sampler,
    nce_loss,
    sampled_softmax_loss,
    uniform_candidate_sampler,
)
from flowlab.ops.nn.dense import relu_layer, xw_plus_b
from flowlab.ops.nn.normalization import fused_batch_norm
from flowlab.ops.nn.pooling import avg_pool as avg_pool_v2
from flowlab.ops.nn.pooling import max_pool as max_pool_v2

_UNROLLING = {
    "dynamic_rnn": "unrolling",
    "raw_rnn": "unrolling",
    "static_rnn": "unrolling",
    "bidirectional_dynamic_rnn": "bidirectional",
    "static_bidirectional_rnn": "bidirectional",
}

publish(
    __name__, lazy={name: f"flowlab.layers.recurrent.{module}:{name}" for name, module in _UNROLLING.items()}
)
