"""All that the two dialects' `nn` modules have in common."""

from flowlab.ops.linalg.norms import l2_normalize
from flowlab.ops.math.powers import sigmoid, tanh
from flowlab.ops.math.statistics import zero_fraction
from flowlab.ops.nn.activations import elu, leaky_relu, relu, relu6, selu, softplus, softsign, swish
from flowlab.ops.nn.convolution import atrous_conv2d, atrous_conv2d_transpose, conv1d_transpose
from flowlab.ops.nn.dense import bias_add, l2_loss
from flowlab.ops.nn.normalization import batch_normalization, local_response_normalization, normalize_moments
from flowlab.ops.nn.normalization import local_response_normalization as lrn
from flowlab.ops.nn.pooling import avg_pool1d, avg_pool3d, max_pool1d, max_pool2d, max_pool3d
from flowlab.ops.nn.softmax import log_poisson_loss
