"""Elementwise math, reductions and segments."""

from flowlab.api.common.math import *
from flowlab.api.v1.math import (
    argmax,
    argmin,
    confusion_matrix,
    count_nonzero,
    divide,
    reduce_all,
    reduce_any,
    reduce_logsumexp,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
)
from flowlab.api.v1.nn import log_softmax, softmax
from flowlab.namespaces import publish
from flowlab.ops.math.arithmetic import add
from flowlab.ops.math.sorting import in_top_k, top_k

publish(__name__)
