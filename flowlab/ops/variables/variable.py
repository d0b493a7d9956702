"""Variables: state that lasts. In a graph each session holds the value; an eager one holds its own."""

import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NoReturn, Self

import numpy as np

from flowlab.engine import hooks
from flowlab.engine.context import context
from flowlab.engine.dispatch import convert, holds_tensors
from flowlab.engine.graph import Graph
from flowlab.engine.modes import current_graph, graph_for, init_scope
from flowlab.engine.nodes import Operation
from flowlab.engine.origins.calls import SpeaksDialect, public
from flowlab.engine.origins.stacks import is_library
from flowlab.engine.shapes import Dims
from flowlab.engine.state import Cell
from flowlab.engine.tensors import (
    EagerHandle,
    EagerTensor,
    HasValue,
    Operand,
    SymbolicTensor,
    Tensor,
    session_for,
)
from flowlab.engine.values import Array, handed_over
from flowlab.messages import fail
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.variables import access, late_values
from flowlab.ops.variables.creation import (
    VariableAggregation,
    VariableSynchronization,
    check_arguments,
    dims_for,
    initial_tensor,
    tell_function,
)
from flowlab.ops.variables.initial_values import reading_initial_values
from flowlab.ops.variables.partial_updates import PartialUpdates


def _in_place(sign: str, operator: str, method: str) -> Callable[["Variable", Any], Tensor]:
    """`v += 1` would bind the name to a new tensor. TensorFlow 1 lets it; TensorFlow 2 refuses."""

    def rebind(variable: "Variable", other: Any) -> Tensor:
        if variable.dtype is variable.dtype.base_dtype:
            raise fail(RuntimeError, "variables.in_place", variable=variable, sign=sign, method=method)
        result: Tensor = getattr(variable, operator)(other)
        return result

    return public(rebind, name=operator)


class Variable(HasValue, PartialUpdates, SpeaksDialect):
    """A tensor's worth of state. Ops read it wherever it is used as a tensor."""

    handle: Tensor
    name: str
    _initial_value: Tensor
    initializer: Operation | None = None
    snapshot: Tensor | None = None  # In a graph, the read that all plain uses share.
    constraint: Any = None
    name_in_layer = ""  # What a library's layer calls it: "kernel".
    name_in_model = ""  # With the learner's name for that layer: "fc1.kernel".
    is_slot = False  # A library says so of an optimizer's own, which pictures leave out.
    synchronization = VariableSynchronization.AUTO
    aggregation = VariableAggregation.NONE

    @public
    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        collections: Sequence[str] | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: None = None,
        dtype: Any = None,
        expected_shape: Any = None,
        import_scope: None = None,
        constraint: Any = None,
        use_resource: bool | None = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        shape: Any = None,
    ) -> None:
        check_arguments(initial_value, collections, constraint, variable_def or import_scope)
        tell_function()
        on_read = synchronization is VariableSynchronization.ON_READ
        self.trainable = not on_read if trainable is None else bool(trainable)
        self.constraint, self.synchronization, self.aggregation = constraint, synchronization, aggregation
        self.call = context.call
        if holds_tensors(initial_value):
            initial_value = convert(initial_value)
        with init_scope():
            graph = current_graph()
            if graph is None:
                self._hold(initial_tensor(initial_value, dtype), name, shape, validate_shape)
                hooks.observer.made_variable(self, trainable)
                return
            with graph.name_scope(name or "Variable") as scope:
                initial = graph.admit(initial_tensor(initial_value, dtype))
                dims = dims_for(initial, shape, validate_shape)
                is_resource = self.dialect.modern if use_resource is None else use_resource
                self._join(graph, initial, scope, dims, is_resource)
        hooks.observer.made_variable(self, trainable)
        trainables = [GraphKeys.TRAINABLE_VARIABLES] if self.trainable else []
        graph.add_to_collections(
            [*([GraphKeys.GLOBAL_VARIABLES] if collections is None else collections), *trainables], self
        )

    @classmethod
    def around(
        cls,
        handle: SymbolicTensor,
        initializer: Operation,
        initial_value: Tensor,
        snapshot: Tensor | None,
        trainable: bool,
    ) -> Self:
        """A variable whose nodes are in a graph already, as they are in one that was loaded."""
        self = cls.__new__(cls)
        self.handle, self.name, self.dtype, self.dims = handle, handle.name, handle.dtype, handle.dims
        self.initializer, self._initial_value, self.snapshot = initializer, initial_value, snapshot
        self.trainable, self.call, handle.variable = trainable, handle.call, self
        return self

    def _hold(self, initial: Tensor, name: str | None, shape: Any, validate_shape: bool) -> None:
        if not isinstance(initial, EagerTensor):
            raise fail(ValueError, "variables.symbolic_initial_value", value=initial)
        self.name = "/".join(filter(None, (context.eager_scope, name or "Variable"))) + ":0"
        self.dtype, self.dims = initial.dtype, dims_for(initial, shape, validate_shape)
        self._carry(initial.value)

    def _carry(self, value: Array) -> None:
        self.handle = handle = EagerHandle(None, self.dtype)
        handle.value, handle.dims, handle.variable = Cell(handle, value), self.dims, self

    def _held(self) -> Array:
        handle = self.edge
        assert isinstance(handle, EagerTensor)
        value: Array = handle.value.value
        return value

    def _join(self, graph: Graph, initial: SymbolicTensor, scope: str, dims: Dims, is_resource: bool) -> None:
        base = initial.dtype.base_dtype
        self.dtype, self.dims = base if is_resource else base.ref_dtype, dims
        self._initial_value = initial
        self.handle = graph.admit(access.VARIABLE_V2(dtype=base, shape=dims, name=scope))
        self.handle.dtype, self.handle.variable, self.name = self.dtype, self, self.handle.name
        self.initializer = access.assign(self, reading_initial_values(initial)).op
        self.snapshot = access.READ(self, name="read")

    @property
    def edge(self) -> Tensor:
        if late_values.watches:
            late_values.deliver()
        return self.handle

    def as_tensor(self) -> Tensor:
        """The one shared read, unless this use must see what a dependency or a loop has written."""
        if late_values.watches:
            late_values.deliver()
        if type(self.handle) is EagerHandle and not context.graphs:
            return access.READ(self.handle)
        graph = graph_for([self.handle])
        if self.snapshot is None or graph is not self.graph or graph.scopes.control_inputs or context.tapes:
            return access.READ(self, name="read")
        return self.snapshot

    @property
    def is_eager(self) -> bool:
        return isinstance(self.handle, EagerTensor)

    @property
    def op(self) -> Operation:
        if not isinstance(self.handle, SymbolicTensor):
            raise AttributeError("op")
        return self.handle.op

    @property
    def initial_value(self) -> Tensor:
        if self.is_eager:
            raise fail(RuntimeError, "variables.eager_initial_value", variable=self)
        return self._initial_value

    @cached_property
    def _written(self) -> Self:
        """What an eager assignment returns: this very state, under TensorFlow's name for it."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), name="UnreadVariable")
        return twin

    @property
    def graph(self) -> Graph:
        return self.op.graph

    @property
    def device(self) -> str:
        return EagerTensor.device if self.is_eager else self.op.device

    @public
    def value(self) -> Tensor:
        return self.as_tensor()

    @public
    def read_value(self) -> Tensor:
        """A new read, which waits for the control dependencies that are open now."""
        return access.READ(self, name="read")

    @public
    def initialized_value(self) -> Tensor:
        """The variable's value if it has one, else its initial value."""
        if self.initializer is None:
            return self.read_value()
        return access.READ_OR_INITIAL(self, self.initializer.inputs[1])

    @public
    def set_shape(self, shape: Any) -> None:
        """Add to what is known of the shape."""
        for tensor in (self.handle, self.snapshot):
            if tensor is not None:
                tensor.set_shape(shape)
        self.dims = self.handle.dims

    @public
    def assign(
        self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return _or_op(access.assign(self, value, name=name), read_value)

    @public
    def assign_add(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return _or_op(access.assign_add(self, delta, name=name), read_value)

    @public
    def assign_sub(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return _or_op(access.assign_sub(self, delta, name=name), read_value)

    @public
    def eval(self, session: Any = None) -> Any:
        """The value in the given session, or in the default one."""
        if not isinstance(self.handle, SymbolicTensor):
            raise fail(RuntimeError, "tensors.eager_eval", tensor=self)
        return self.handle.eval(session=session)

    @public
    def load(self, value: Any, session: Any = None) -> None:
        """Set the value in a session, without adding to the graph."""
        if self.initializer is None:
            raise fail(RuntimeError, "variables.eager_load", variable=self)
        session_for(self.op, session).run(self.initializer, {self.initializer.inputs[1]: value})

    @public
    def numpy(self) -> Any:
        if not isinstance(self.handle, EagerTensor):
            error_class = AttributeError if self.dtype is not self.dtype.base_dtype else NotImplementedError
            raise fail(error_class, "tensors.as_array", tensor=self)
        if graph_for([self.handle]) is not None:
            raise fail(NotImplementedError, "variables.numpy_while_tracing", variable=self)
        return handed_over(self._held())

    @public
    def __setitem__(self, index: Any, value: Any) -> NoReturn:
        raise fail(TypeError, "variables.item_assignment", variable=self)

    __iadd__ = _in_place("+", "__add__", "assign_add(...)")
    __isub__ = _in_place("-", "__sub__", "assign_sub(...)")
    __imul__ = _in_place("*", "__mul__", "assign(...)")
    __itruediv__ = _in_place("/", "__truediv__", "assign(...)")
    __ipow__ = _in_place("**", "__pow__", "assign(...)")

    def __getstate__(self) -> dict[str, Any]:
        """For `copy` and `pickle`: the value in place of the handle, and no trace of the learner's code."""
        if not isinstance(self.handle, EagerTensor):
            raise fail(NotImplementedError, "variables.copy_in_graph", variable=self)
        own = {name: value for name, value in vars(self).items() if name != "_written"}
        return {**own, "call": None, "handle": self._held()}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        self._carry(saved["handle"])

    def __bool__(self) -> bool:
        return bool(self.as_tensor()) if self.is_eager else True

    def __hash__(self) -> int:
        # Where the learner's `==` compares elements, it cannot find a key. flowlab's own `==` never does.
        if self.is_eager and self.dialect.modern and not is_library(sys._getframe(1)):
            raise fail(TypeError, "tensors.unhashable")
        return id(self)

    @public
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return super().__array__(dtype) if self.is_eager else np.asarray(self.handle)

    @public
    def __iter__(self) -> Any:
        if self.dtype is not self.dtype.base_dtype:
            raise fail(TypeError, "tensors.iterated", tensor=self)
        return iter(self.as_tensor())

    def __repr__(self) -> str:
        described = f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}"
        if not isinstance(self.handle, EagerTensor) or graph_for([self.handle]) is not None:
            return f"{described}>"
        value = EagerTensor(self._held(), self.dtype)
        return f"{described}, numpy={value.spelt_value(repr)}>"


class HoldsVariables:
    """A subclass lists its `variables`, in a list or a tuple as its namesake in TensorFlow does."""

    @property
    def variables(self) -> list[Variable] | tuple[Variable, ...]:
        raise NotImplementedError

    @property
    def trainable_variables(self) -> list[Variable] | tuple[Variable, ...]:
        variables = self.variables
        return type(variables)(variable for variable in variables if variable.trainable)


def holder_of(thing: Any) -> Any:
    """The variable that holds the value of one of Keras's. Anything else is left as it is."""
    is_wrapper = isinstance(thing, Operand) and not isinstance(thing, Tensor | Variable)
    return thing.edge.variable if is_wrapper else thing


def _or_op(result: Any, read_value: bool) -> Any:
    return result if read_value else result.op if isinstance(result, SymbolicTensor) else None
