"""`tf.Variable` with TensorFlow 2's arguments."""

from typing import Any

from flowlab.engine.origins.calls import public
from flowlab.ops.arguments import check_unused
from flowlab.ops.variables import variable
from flowlab.ops.variables.creation import VariableAggregation, VariableSynchronization


class Variable(variable.Variable):
    """A tensor's worth of state. Ops read it wherever it is used as a tensor."""

    _twin_of = variable.Variable  # Every variable counts as one of these.

    @public
    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: None = None,
        dtype: Any = None,
        import_scope: None = None,
        constraint: Any = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        shape: Any = None,
        experimental_enable_variable_lifting: bool = True,
    ) -> None:
        check_unused(experimental_enable_variable_lifting=not experimental_enable_variable_lifting)
        super().__init__(
            *(initial_value, trainable, None, validate_shape, caching_device, name, variable_def, dtype),
            *(None, import_scope, constraint, True, synchronization, aggregation, shape),
        )
