"""Elementwise math, reductions and segments."""

from flowlab.api.common.math import *
from flowlab.namespaces import publish
from flowlab.ops.math.argmax import argmax, argmin
from flowlab.ops.math.arithmetic import add_v2 as add
from flowlab.ops.math.counting import confusion_matrix
from flowlab.ops.math.division import truediv as divide
from flowlab.ops.math.guarded import xlog1py
from flowlab.ops.math.reductions import (
    reduce_all,
    reduce_any,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
)
from flowlab.ops.math.sorting import in_top_k_v2 as in_top_k
from flowlab.ops.math.sorting import top_k_v2 as top_k
from flowlab.ops.math.special import erfinv, ndtri
from flowlab.ops.math.statistics import count_nonzero, reduce_logsumexp
from flowlab.ops.nn.softmax import log_softmax, softmax

publish(__name__)
