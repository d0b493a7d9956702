"""What goes into a new variable: its options, its initial value and its shape."""

from enum import Enum
from typing import Any

from flowlab.engine import shapes
from flowlab.engine.context import context
from flowlab.engine.dispatch import convert
from flowlab.engine.shapes import Dims
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensor_shape import as_dims
from flowlab.engine.tensors import SymbolicTensor, Tensor
from flowlab.messages import fail
from flowlab.ops.shape_rules import require_shape
from flowlab.ops.variables.initial_values import lifted


class VariableSynchronization(Enum):
    """When copies on several devices would be brought into step. With one device it changes nothing."""

    AUTO = 0
    NONE = 1
    ON_WRITE = 2
    ON_READ = 3


class VariableAggregation(Enum):
    """How copies on several devices would be combined. With one device it changes nothing."""

    NONE = 0
    SUM = 1
    MEAN = 2
    ONLY_FIRST_REPLICA = 3


def check_arguments(initial_value: Any, collections: Any, constraint: Any, from_proto: Any) -> None:
    if from_proto is not None:
        raise fail(NotImplementedError, "variables.from_proto")
    if initial_value is None:
        raise fail(ValueError, "variables.no_initial_value")
    if not isinstance(collections, list | tuple | set | None):
        raise fail(ValueError, "variables.collections", given=repr(collections))
    if constraint is not None and not callable(constraint):
        raise fail(ValueError, "variables.constraint", given=repr(constraint))


def tell_function() -> None:
    """The function being traced decides whether a variable may be made now, even under `init_scope`."""
    for graph in reversed(context.graphs):
        if isinstance(graph, Subgraph) and graph.on_new_variable is not None:
            graph.on_new_variable()
            return


def initial_tensor(initial_value: Any, dtype: Any) -> Tensor:
    value = initial_value() if callable(initial_value) else initial_value
    return convert(lifted(value) if isinstance(value, SymbolicTensor) else value, dtype, "initial_value")


def dims_for(initial: Tensor, shape: Any, validate_shape: bool) -> Dims:
    if shape is not None or not validate_shape:
        require_shape(initial, as_dims(shape))
        return as_dims(shape)
    if not shapes.is_known(initial.dims):
        raise fail(ValueError, "variables.unknown_shape", value=initial, shape=shapes.spell(initial.dims))
    return initial.dims
