"""`tf.nn`: the operations of neural networks."""

from flowlab.api.common.nn import *
from flowlab.api.v2.nn import nce_loss, sampled_softmax_loss
from flowlab.namespaces import publish
from flowlab.ops.math.sorting import in_top_k_v2 as in_top_k
from flowlab.ops.math.sorting import top_k_v2 as top_k
from flowlab.ops.nn.activations import crelu, gelu
from flowlab.ops.nn.activations import swish as silu
from flowlab.ops.nn.convolution import (
    conv1d,
    conv2d,
    conv2d_transpose,
    conv3d,
    conv3d_transpose,
    convolution,
    depthwise_conv2d,
    separable_conv2d,
)
from flowlab.ops.nn.dense import dropout, embedding_lookup
from flowlab.ops.nn.normalization import (
    batch_norm_with_global_normalization,
    moments,
    sufficient_statistics,
    weighted_moments,
)
from flowlab.ops.nn.pooling import avg_pool, avg_pool2d, max_pool, pool
from flowlab.ops.nn.softmax import (
    log_softmax,
    sigmoid_cross_entropy_with_logits,
    softmax,
    softmax_cross_entropy_with_logits,
    sparse_softmax_cross_entropy_with_logits,
    weighted_cross_entropy_with_logits,
)

publish(__name__)
