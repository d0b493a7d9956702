"""`tf.function`, AutoGraph and their kin with TensorFlow 1's arguments."""

from typing import Any

from flowlab.eager import function as functions
from flowlab.eager.autograph import callees
from flowlab.ops import python_calls
from flowlab.ops.arguments import check_unused
from flowlab.ops.signatures import respelt

function = respelt(
    functions.function,
    "func input_signature autograph experimental_autograph_options experimental_relax_shapes experimental_compile "
    "jit_compile reduce_retracing experimental_implements experimental_attributes experimental_follow_type_hints",
)
numpy_function = respelt(python_calls.py_func, "func inp Tout name stateful")
set_loop_options = respelt(
    callees.set_loop_options,
    "parallel_iterations back_prop swap_memory maximum_iterations shape_invariants",
    back_prop=None,
)
# TensorFlow, too, has no use for the arguments' values and types.
to_graph = respelt(
    callees.to_graph,
    "entity recursive arg_values arg_types experimental_optional_features",
    arg_values=None,
    arg_types=None,
)


def to_code(
    entity: Any,
    recursive: bool = True,
    arg_values: Any = None,
    arg_types: Any = None,
    indentation: str = "  ",
    experimental_optional_features: Any = None,
) -> str:
    """The source of the function as AutoGraph rewrites it."""
    check_unused(indentation=indentation != "  ")
    return callees.to_code(entity, recursive, experimental_optional_features)
