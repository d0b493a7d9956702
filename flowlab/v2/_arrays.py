"""Array, string and debugging ops."""

from flowlab.api.common.arrays import *
from flowlab.api.v2.arrays import (
    boolean_mask,
    constant,
    convert_to_tensor,
    expand_dims,
    gather,
    gather_nd,
    ones_like,
    pad,
    reverse_sequence,
    scatter_nd,
    shape,
    size,
    squeeze,
    tensor_scatter_nd_add,
    tensor_scatter_nd_max,
    tensor_scatter_nd_min,
    tensor_scatter_nd_sub,
    transpose,
    tuple,
    zeros_like,
)
from flowlab.api.v2.assertions import assert_equal, assert_greater, assert_less, assert_rank
from flowlab.api.v2.python_calls import numpy_function, py_function
from flowlab.ops.arrays.filled import eye, fill, ones, zeros
from flowlab.ops.arrays.reordering import reverse, roll
from flowlab.ops.arrays.reshaping import rank, reshape, shape_n
from flowlab.ops.arrays.scattering import tensor_scatter_nd_update
from flowlab.ops.arrays.tiling import meshgrid, repeat, tile
from flowlab.ops.debugging import Assert, timestamp
from flowlab.ops.math.sorting import argsort, searchsorted, sort, unique, unique_with_counts
from flowlab.ops.strings.everyday import as_string

newaxis = None
