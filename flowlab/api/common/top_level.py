"""All that the two dialects have in common at the top level."""

from flowlab.api.common.dtypes import *
from flowlab.api.common.everyday_math import *
from flowlab.compat.logs import get_logger
from flowlab.eager.custom_gradients import custom_gradient, grad_pass_through
from flowlab.eager.module import Module
from flowlab.eager.printing import print_values as print
from flowlab.eager.specs import TensorSpec, get_static_value, is_tensor
from flowlab.eager.tape import GradientTape
from flowlab.engine.graph import Graph
from flowlab.engine.modes import executing_eagerly, init_scope
from flowlab.engine.nodes import Operation
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.tensor_shape import TensorShape
from flowlab.engine.tensors import Tensor
from flowlab.ops.arrays.cropping import slice_ as slice
from flowlab.ops.arrays.encoding import one_hot, sequence_mask
from flowlab.ops.arrays.filled import eye, fill, ones, zeros
from flowlab.ops.arrays.indexing import strided_slice
from flowlab.ops.arrays.joining import concat, split, stack, unstack
from flowlab.ops.arrays.partitioning import dynamic_partition, dynamic_stitch
from flowlab.ops.arrays.ranges import range_ as range
from flowlab.ops.arrays.reordering import reverse, roll
from flowlab.ops.arrays.reshaping import rank, reshape, shape_n
from flowlab.ops.arrays.scattering import tensor_scatter_nd_update
from flowlab.ops.arrays.tiling import meshgrid, repeat, tile
from flowlab.ops.control_flow.branches import case, switch_case
from flowlab.ops.control_flow.functional import foldl, foldr, map_fn, scan, vectorized_map
from flowlab.ops.control_flow.tensor_array import TensorArray
from flowlab.ops.debugging import timestamp
from flowlab.ops.gradients import AggregationMethod, UnconnectedGradients
from flowlab.ops.identity import ensure_shape, group, identity, identity_n, no_op, stop_gradient
from flowlab.ops.linalg.contraction import einsum, tensordot
from flowlab.ops.math.broadcasting import broadcast_dynamic_shape, broadcast_static_shape, broadcast_to
from flowlab.ops.math.casting import cast
from flowlab.ops.math.clipping import clip_by_global_norm, clip_by_norm, clip_by_value, saturate_cast
from flowlab.ops.math.complex_numbers import make_complex as complex
from flowlab.ops.math.counting import histogram_fixed_width
from flowlab.ops.math.division import realdiv, truncatediv, truncatemod
from flowlab.ops.math.sorting import argsort, searchsorted, sort, unique, unique_with_counts
from flowlab.ops.scopes import control_dependencies, name_scope
from flowlab.ops.strings.everyday import as_string
from flowlab.ops.variables.creation import VariableAggregation, VariableSynchronization

newaxis = None
