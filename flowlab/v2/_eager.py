"""Variables, tapes, traced functions and control flow."""

from flowlab.api.v2.graphs import cond, while_loop
from flowlab.api.v2.variables import Variable
from flowlab.eager.custom_gradients import custom_gradient, grad_pass_through
from flowlab.eager.function import function, inside_function
from flowlab.eager.module import Module
from flowlab.eager.printing import print_values as print
from flowlab.eager.specs import TensorSpec, get_static_value, is_symbolic_tensor, is_tensor
from flowlab.eager.tape import GradientTape
from flowlab.engine.slices import IndexedSlices
from flowlab.ops.control_flow.branches import case, switch_case
from flowlab.ops.control_flow.functional import foldl, foldr, map_fn, scan, vectorized_map
from flowlab.ops.control_flow.tensor_array import TensorArray
from flowlab.ops.variables.creation import VariableAggregation, VariableSynchronization
