"""The math ops of this dialect's own that are both at the top level and in `math`."""

from flowlab.ops.math.argmax import argmax, argmin
from flowlab.ops.math.arithmetic import add_v2 as add
from flowlab.ops.math.division import truediv as divide
from flowlab.ops.math.reductions import (
    reduce_all,
    reduce_any,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
)
from flowlab.ops.math.statistics import reduce_logsumexp
