"""TensorFlow 2's names: ops compute at once, tapes give gradients, and `tf.function` builds graphs."""

from flowlab import wiring
from flowlab.api.common.top_level import *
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
from flowlab.api.v2.graphs import cond, device, gradients, hessians, while_loop
from flowlab.api.v2.math import matmul
from flowlab.api.v2.python_calls import numpy_function, py_function
from flowlab.api.v2.variables import Variable
from flowlab.eager.function import function, inside_function
from flowlab.eager.specs import is_symbolic_tensor
from flowlab.layers.initializers import Ones as ones_initializer
from flowlab.layers.initializers import Zeros as zeros_initializer
from flowlab.layers.initializers_v2 import Constant as constant_initializer
from flowlab.layers.initializers_v2 import RandomNormal as random_normal_initializer
from flowlab.layers.initializers_v2 import RandomUniform as random_uniform_initializer
from flowlab.namespaces import publish
from flowlab.ops.arrays.ranges import linspace
from flowlab.ops.debugging import Assert
from flowlab.ops.linalg.decompositions import eig, eigvals
from flowlab.ops.linalg.norms import norm
from flowlab.ops.math.selection import where_v2 as where
from flowlab.v2._math import *

__version__ = "2.22.0"

wiring.connect()
publish(__name__, lazy={"import_graph_def": "flowlab.saving.frozen_graphs:import_graph_def"})
