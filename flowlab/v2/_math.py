"""The math ops that TensorFlow 2 has at its top level."""

from flowlab.api.common.everyday_math import *
from flowlab.api.v2.math import matmul
from flowlab.ops.arrays.ranges import linspace
from flowlab.ops.arrays.ranges import range_ as range
from flowlab.ops.linalg.contraction import einsum, tensordot
from flowlab.ops.linalg.decompositions import eig, eigvals
from flowlab.ops.linalg.norms import norm
from flowlab.ops.math.argmax import argmax, argmin
from flowlab.ops.math.arithmetic import add_v2 as add
from flowlab.ops.math.casting import cast
from flowlab.ops.math.clipping import clip_by_global_norm, clip_by_norm, clip_by_value, saturate_cast
from flowlab.ops.math.complex_numbers import make_complex as complex
from flowlab.ops.math.counting import histogram_fixed_width
from flowlab.ops.math.division import realdiv, truncatediv, truncatemod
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
from flowlab.ops.math.selection import where_v2 as where
from flowlab.ops.math.statistics import reduce_logsumexp
