"""Array, string and debugging ops."""

from flowlab.api.v1.strings import decode_csv, decode_raw, reduce_join, substr
from flowlab.api.v1.strings import to_number as string_to_number
from flowlab.compat.files import read_file
from flowlab.ops.arrays.filled import ones_like, zeros_like
from flowlab.ops.arrays.gathering import batch_gather, boolean_mask, gather
from flowlab.ops.arrays.reordering import reverse as reverse_v2
from flowlab.ops.arrays.reordering import reverse_sequence
from flowlab.ops.arrays.reshaping import expand_dims, invert_permutation, shape, size, squeeze, transpose
from flowlab.ops.arrays.scattering import (
    gather_nd,
    scatter_nd,
    sparse_to_dense,
    tensor_scatter_nd_add,
    tensor_scatter_nd_sub,
)
from flowlab.ops.arrays.scattering import tensor_scatter_nd_update as tensor_scatter_update
from flowlab.ops.arrays.tiling import pad
from flowlab.ops.debugging import Print
from flowlab.ops.debugging import assert_all_finite as verify_tensor_all_finite
from flowlab.ops.identity import tuple_ as tuple
from flowlab.ops.math.sorting import setdiff1d
from flowlab.ops.python_calls import py_func, py_function
from flowlab.ops.sources import constant, convert_to_tensor, placeholder, placeholder_with_default
from flowlab.ops.strings.everyday import join as string_join
from flowlab.ops.strings.everyday import regex_replace
from flowlab.ops.strings.everyday import strip as string_strip
from flowlab.v1._assertions import *

tensor_scatter_add = tensor_scatter_nd_add
tensor_scatter_sub = tensor_scatter_nd_sub
