"""`tf.train`: optimizers, learning rates, moving averages and checkpoints."""

from flowlab.namespaces import publish
from flowlab.train.averages import ExponentialMovingAverage
from flowlab.train.decay import (
    cosine_decay,
    cosine_decay_restarts,
    exponential_decay,
    inverse_time_decay,
    linear_cosine_decay,
    natural_exp_decay,
    piecewise_constant,
    polynomial_decay,
)
from flowlab.train.decay import piecewise_constant as piecewise_constant_decay
from flowlab.train.global_step import (
    create_global_step,
    get_global_step,
    get_or_create_global_step,
    global_step,
)
from flowlab.train.optimizer import Optimizer
from flowlab.train.optimizers import (
    AdadeltaOptimizer,
    AdagradOptimizer,
    AdamOptimizer,
    FtrlOptimizer,
    GradientDescentOptimizer,
    MomentumOptimizer,
    ProximalAdagradOptimizer,
    ProximalGradientDescentOptimizer,
    RMSPropOptimizer,
)
from flowlab.v1.train._saving import *

_LAZY = {
    "summary_iterator": "flowlab.summary.file_writer:summary_iterator",
    "write_graph": "flowlab.saving.frozen_graphs:write_graph",
}

publish(__name__, lazy=_LAZY)
