"""The array ops that both dialects have, alike, at the top level."""

from flowlab.compat.logs import get_logger
from flowlab.ops.arrays.cropping import slice_ as slice
from flowlab.ops.arrays.encoding import one_hot, sequence_mask
from flowlab.ops.arrays.indexing import strided_slice
from flowlab.ops.arrays.joining import concat, split, stack, unstack
from flowlab.ops.arrays.partitioning import dynamic_partition, dynamic_stitch
from flowlab.ops.identity import ensure_shape, group, identity, identity_n, no_op, stop_gradient
from flowlab.ops.math.broadcasting import broadcast_dynamic_shape, broadcast_static_shape, broadcast_to
