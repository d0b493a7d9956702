"""Elementwise math, reductions and segments."""

from flowlab.api.common.math import *
from flowlab.namespaces import publish
from flowlab.ops.math.counting import confusion_matrix
from flowlab.ops.math.guarded import xlog1py
from flowlab.ops.math.sorting import in_top_k_v2 as in_top_k
from flowlab.ops.math.sorting import top_k_v2 as top_k
from flowlab.ops.math.special import erfinv, ndtri
from flowlab.ops.math.statistics import count_nonzero
from flowlab.ops.nn.softmax import log_softmax, softmax
from flowlab.v2._math import *

publish(__name__)
