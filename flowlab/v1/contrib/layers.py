"""`tf.contrib.layers`: layers, initializers and regularizers."""

from flowlab.layers.contrib.layers import (
    bias_add,
    dropout,
    embed_sequence,
    flatten,
    fully_connected,
    linear,
    maxout,
    one_hot_encoding,
    relu,
    relu6,
    repeat,
    softmax,
    stack,
)
from flowlab.layers.contrib.normalizers import batch_norm, group_norm, instance_norm, layer_norm, unit_norm
from flowlab.layers.contrib.recipes import (
    apply_regularization,
    l1_l2_regularizer,
    l1_regularizer,
    l2_regularizer,
    sum_regularizer,
    variance_scaling_initializer,
    xavier_initializer,
)
from flowlab.layers.contrib.recipes import xavier_initializer as xavier_initializer_conv2d
from flowlab.layers.contrib.spatial import (
    avg_pool2d,
    avg_pool3d,
    conv1d,
    conv2d,
    conv2d_transpose,
    conv3d,
    conv3d_transpose,
    convolution,
    max_pool2d,
    max_pool3d,
    separable_conv2d,
)
from flowlab.namespaces import publish
from flowlab.train.optimize_loss import OPTIMIZER_CLS_NAMES, optimize_loss

convolution1d, convolution2d, convolution3d = conv1d, conv2d, conv3d
convolution2d_transpose, convolution3d_transpose = conv2d_transpose, conv3d_transpose
separable_convolution2d = separable_conv2d

publish(__name__)
