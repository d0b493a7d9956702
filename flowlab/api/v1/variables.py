"""`tfe.Variable`, which is always a resource variable and has that class's arguments."""

from typing import Any

from flowlab.engine.origins.calls import public
from flowlab.ops.arguments import check_unused
from flowlab.ops.variables import variable
from flowlab.ops.variables.creation import VariableAggregation, VariableSynchronization


class Variable(variable.Variable):
    """A tensor's worth of state. Ops read it wherever it is used as a tensor."""

    _twin_of = variable.Variable

    @public
    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        dtype: Any = None,
        variable_def: None = None,
        import_scope: None = None,
        constraint: Any = None,
        distribute_strategy: None = None,
        synchronization: VariableSynchronization | None = None,
        aggregation: VariableAggregation | None = None,
        shape: Any = None,
    ) -> None:
        check_unused(distribute_strategy=distribute_strategy)
        super().__init__(
            initial_value,
            trainable,
            collections,
            validate_shape,
            caching_device,
            name,
            variable_def,
            dtype,
            import_scope=import_scope,
            constraint=constraint,
            use_resource=True,
            synchronization=synchronization or VariableSynchronization.AUTO,
            aggregation=aggregation or VariableAggregation.NONE,
            shape=shape,
        )
