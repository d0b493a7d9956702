"""`keras.Variable`, which keeps its value in an eager variable of flowlab's."""

from collections.abc import Callable
from typing import Any

import numpy as np
from keras.src.backend.common import stateless_scope, variables

from flowlab.engine import dtypes
from flowlab.engine.context import context, overriding
from flowlab.engine.dialects import V2
from flowlab.engine.modes import current_graph
from flowlab.engine.shapes import Dims
from flowlab.engine.tensors import Operand, SymbolicTensor, Tensor
from flowlab.keras_backend.modes import eagerly, open_graph, way_in
from flowlab.keras_backend.operands import tensor
from flowlab.keras_backend.showing import name_in_model
from flowlab.keras_backend.twins import Twins
from flowlab.layers.scopes import session_graph
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.variables import access
from flowlab.ops.variables.variable import Variable as FlowlabVariable


class DTypeName(str):
    """Keras wants a variable's dtype as a string, and flowlab's ops as a `DType`. This serves both."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(dtypes.as_dtype(str(self)), name)


class Variable(variables.Variable, Operand):
    __hash__ = object.__hash__  # So that a session can fetch it.
    dialect = V2
    _eager: FlowlabVariable | None = None
    _twins: Twins | None = None  # Once a TensorFlow 1 graph has used it.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        with eagerly():
            _make(self, *args, **kwargs)

    def _initialize(self, value: Tensor) -> None:
        with overriding(eager_scope=""):
            self._eager = FlowlabVariable(value, self._trainable, name=self.path)
        self._eager.name_in_layer = self.name
        self._eager.name_in_model = name_in_model(self.path)

    def _deferred_initialize(self) -> None:
        """Keras waits with values while it works out shapes. Here they are made at once."""

    def _convert_to_tensor(self, value: Any, dtype: Any = None) -> Tensor:
        return tensor(value, dtype)

    @property
    def _value(self) -> FlowlabVariable | None:
        graph = session_graph(current_graph() if context.call else open_graph())
        if self._eager is None:
            return None
        if graph is not None:
            self._twins = self._twins or Twins(self._eager)
            return self._twins.in_graph(graph)
        self.meet_session()
        return self._eager

    @_value.setter
    def _value(self, value: FlowlabVariable | None) -> None:
        self._eager = value

    @property
    def own(self) -> FlowlabVariable:
        """The eager variable that holds the value."""
        assert self._eager is not None
        return self._eager

    def meet_session(self) -> None:
        if self._twins is not None:
            self._twins.share()

    def assign(self, value: Any) -> Any:
        graph = open_graph()
        is_symbolic = isinstance(value, SymbolicTensor) or (graph is not None and graph.building_function)
        if is_symbolic or graph is None:
            return _assign(self, value)
        with eagerly():  # As `set_weights` means it, inside `with tf.Session():`.
            return _assign(self, value)

    def _direct_assign(self, value: Tensor) -> None:
        written = access.assign(self._value, value)
        graph = open_graph()
        if graph is not None and not graph.building_function:  # A session runs only what it is asked for.
            graph.add_to_collection(GraphKeys.UPDATE_OPS, written)

    def numpy(self) -> Any:
        graph = open_graph()
        if stateless_scope.in_stateless_scope() or (graph is not None and graph.building_function):
            return self.value.numpy()
        self.meet_session()
        with eagerly():
            return self.own.numpy()

    def __array__(self, dtype: Any = None, *, copy: bool | None = None) -> Any:
        return np.asarray(self.numpy(), dtype)

    # What makes it an operand of flowlab's ops and tapes.

    @property
    def edge(self) -> Tensor:
        return _held(self).edge

    def as_tensor(self) -> Tensor:
        result: Tensor = self.value.as_tensor()
        return result

    @property
    def dims(self) -> Dims:  # type: ignore[override]
        return self.own.dims

    @property
    def dtype(self) -> Any:  # type: ignore[override]
        return DTypeName(super().dtype)

    # flowlab's tapes and optimizers read these from the eager variable.

    @property
    def trainable(self) -> bool:
        return self.own.trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        self._trainable = self.own.trainable = bool(value)

    @property
    def constraint(self) -> Callable[..., Any] | None:
        constraint: Callable[..., Any] | None = self.own.constraint
        return constraint

    @constraint.setter
    def constraint(self, value: Callable[..., Any] | None) -> None:
        variables.Variable.constraint.fset(self, value)
        self.own.constraint = value


def _held(variable: Variable) -> FlowlabVariable:
    held = variable._value
    assert held is not None
    return held


def _start(variable: Variable, *args: Any, **kwargs: Any) -> None:
    variables.Variable.__init__(variable, *args, **kwargs)
    if variable._eager is None:
        variable._initialize_with_initializer(variable._initializer)
        variable._initializer = None


_make = way_in(_start, "Variable")
_assign = way_in(variables.Variable.assign, "Variable.assign")
