"""`tf.nn`: the operations of neural networks."""

from flowlab.api.v2.nn import nce_loss, sampled_softmax_loss
from flowlab.namespaces import publish
from flowlab.ops.linalg.norms import l2_normalize
from flowlab.ops.math.powers import sigmoid, tanh
from flowlab.ops.math.sorting import in_top_k_v2 as in_top_k
from flowlab.ops.math.sorting import top_k_v2 as top_k
from flowlab.ops.math.statistics import zero_fraction
from flowlab.ops.nn.activations import (
    crelu,
    elu,
    gelu,
    leaky_relu,
    relu,
    relu6,
    selu,
    softplus,
    softsign,
    swish,
)
from flowlab.ops.nn.activations import swish as silu
from flowlab.ops.nn.convolution import (
    atrous_conv2d,
    atrous_conv2d_transpose,
    conv1d,
    conv1d_transpose,
    conv2d,
    conv2d_transpose,
    conv3d,
    conv3d_transpose,
    convolution,
    depthwise_conv2d,
    separable_conv2d,
)
from flowlab.ops.nn.dense import bias_add, dropout, embedding_lookup, l2_loss
from flowlab.ops.nn.normalization import (
    batch_norm_with_global_normalization,
    batch_normalization,
    local_response_normalization,
    moments,
    normalize_moments,
    sufficient_statistics,
    weighted_moments,
)
from flowlab.ops.nn.normalization import local_response_normalization as lrn
from flowlab.ops.nn.pooling import (
    avg_pool,
    avg_pool1d,
    avg_pool2d,
    avg_pool3d,
    max_pool,
    max_pool1d,
    max_pool2d,
    max_pool3d,
    pool,
)
from flowlab.ops.nn.softmax import (
    log_poisson_loss,
    log_softmax,
    sigmoid_cross_entropy_with_logits,
    softmax,
    softmax_cross_entropy_with_logits,
    sparse_softmax_cross_entropy_with_logits,
    weighted_cross_entropy_with_logits,
)

publish(__name__)
