"""The math ops of this dialect's own that are both at the top level and in `math`."""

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
from flowlab.ops.math.arithmetic import add
