"""Asking for a variable by name, so that several parts of a model can share it."""

import inspect
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any

from flowlab.engine import dtypes, shapes
from flowlab.engine.blocks import setting
from flowlab.engine.dtypes import DType
from flowlab.engine.modes import init_scope
from flowlab.engine.origins.calls import SpeaksDialect, public
from flowlab.engine.shapes import Dims
from flowlab.engine.tensor_shape import as_dims
from flowlab.engine.tensors import Operand
from flowlab.engine.values import to_value
from flowlab.layers.initializers import GlorotUniform, Zeros
from flowlab.layers.scopes import (
    VariableScope,
    get_variable_scope,
    home_graph,
    kept_with_graph,
    scope_state,
    variable_scope,
)
from flowlab.messages import fail
from flowlab.ops.arguments import check_given, check_unused
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.scopes import get_collection, name_scope
from flowlab.ops.variables.creation import VariableSynchronization
from flowlab.ops.variables.variable import HoldsVariables, Variable

_STORE_KEY = ("__variables_by_name",)


def get_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool | None = None,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Any = None,
    constraint: Any = None,
    synchronization: Any = None,
    aggregation: Any = None,
) -> Any:
    """Make the variable of this name in the open variable scope or, where the scope reuses, find it."""
    check_unused(partitioner=partitioner)
    if not isinstance(name, str):
        raise fail(TypeError, "graph.name_not_text", name=repr(name))
    scope = get_variable_scope()
    if dtype is not None and initializer is not None and not callable(initializer):
        has = (
            initializer.dtype if isinstance(initializer, Operand) else to_value(initializer, None)[1]
        ).base_dtype
        if has is not (wanted := dtypes.as_dtype(dtype).base_dtype):
            raise fail(ValueError, "sharing.value_dtype", name=name, has=has.name, wanted=wanted.name)
    custom_getter = custom_getter or scope.custom_getter
    getter = _found_or_made if custom_getter is None else partial(custom_getter, _found_or_made)
    return getter(
        name=scope.full_name(name),
        shape=shape,
        dtype=dtype or scope.dtype,
        initializer=scope.initializer if initializer is None else initializer,
        regularizer=regularizer or scope.regularizer,
        reuse=scope.reuse,
        trainable=synchronization is not VariableSynchronization.ON_READ if trainable is None else trainable,
        collections=collections,
        validate_shape=validate_shape,
        constraint=constraint or scope.constraint,
        use_resource=scope.use_resource if use_resource is None else use_resource,
    )


def get_local_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = False,
    collections: Any = None,
    *later: Any,
    **options: Any,
) -> Any:
    """Like `get_variable`, for a variable that is neither trained nor saved."""
    collections = [*(collections or []), GraphKeys.LOCAL_VARIABLES]
    return get_variable(name, shape, dtype, initializer, regularizer, False, collections, *later, **options)


def _variables_by_name() -> dict[str, Variable] | None:
    """The variables that can be shared here. None where nothing is, as in eager execution."""
    if home_graph() is None:
        return scope_state().eager_variables
    store: dict[str, Variable] = kept_with_graph(_STORE_KEY, dict)
    return store


def _found_or_made(
    name: str,
    shape: Any = None,
    dtype: Any = dtypes.float32,
    initializer: Any = None,
    regularizer: Any = None,
    reuse: Any = None,
    **options: Any,
) -> Variable:
    store = _variables_by_name()
    dims, dtype = as_dims(shape), dtypes.as_dtype(dtype).base_dtype
    if store is not None and name in store:
        return _shared(store[name], name, dims, dtype, reuse or home_graph() is None)
    if store is not None and reuse is True:
        raise fail(ValueError, "sharing.absent", name=name)
    with init_scope(), name_scope(None):
        if initializer is None or callable(initializer):
            initial = _initial_value(name, dims, dtype, initializer)
            variable = Variable(initial, name=name, dtype=dtype, **options)
        elif shape is not None:
            raise fail(ValueError, "sharing.value_and_shape", name=name)
        else:
            variable = Variable(initializer, name=name, **options)
        if regularizer is not None:
            _regularize(variable, name, regularizer)
    if store is not None:
        store[name] = variable
    return variable


def _shared(variable: Variable, name: str, dims: Dims, dtype: DType, reuse: Any) -> Variable:
    if not reuse:
        raise fail(ValueError, "sharing.exists", name=name, variable=variable)
    if not shapes.compatible(variable.dims, dims):
        has, wanted = shapes.spell(variable.dims), shapes.spell(dims)
        raise fail(ValueError, "sharing.other_shape", name=name, has=has, wanted=wanted, variable=variable)
    if (own := variable.dtype.base_dtype) is not dtype:
        raise fail(ValueError, "sharing.other_dtype", name=name, has=own.name, wanted=dtype.name)
    return variable


def _initial_value(name: str, dims: Dims, dtype: DType, initializer: Any) -> Callable[[], Any]:
    if initializer is None:
        initializer = GlorotUniform if dtype.is_floating else Zeros
    if isinstance(initializer, type):
        initializer = initializer()
    if shapes.is_known(dims):
        make = partial(initializer, list(dims), dtype=dtype)
        if "partition_info" in _required_arguments(initializer):
            make = partial(make, partition_info=None)
    elif _required_arguments(initializer):
        raise fail(ValueError, "sharing.no_shape", name=name, shape=shapes.spell(dims))
    else:
        make = initializer

    def initial_value() -> Any:
        with name_scope("Initializer"):
            return make()

    return initial_value


def _required_arguments(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD]


def _regularize(variable: Variable, name: str, regularizer: Callable[[Any], Any]) -> None:
    with name_scope(f"{name}/Regularizer/"):
        penalty = regularizer(variable)
    if penalty is not None and not variable.is_eager:
        variable.graph.add_to_collection(GraphKeys.REGULARIZATION_LOSSES, penalty)


def no_regularizer(_: Any) -> None:
    """A regularizer that exempts a variable from its scope's."""


class HoldsWeights(HoldsVariables, SpeaksDialect):
    """It also has a layer's words for its variables."""

    weights = property(attrgetter("variables"))
    trainable_weights = HoldsVariables.trainable_variables


class Template(HoldsWeights):
    """A function that makes its variables in its first call, and shares them with every later one."""

    def __init__(self, name: str, func: Callable[..., Any], first_scope: variable_scope) -> None:
        self.name, self.func, self._first_scope = name, func, first_scope
        self.variable_scope: VariableScope | None = None
        self._called = False
        self._eager_variables: dict[str, Variable] = {}

    @public
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        block = self._first_scope
        if self.variable_scope is not None:
            block = variable_scope(self.variable_scope, reuse=self._called)
        trainables = len(get_collection(GraphKeys.TRAINABLE_VARIABLES))
        with setting(scope_state(), eager_variables=self._eager_variables), block as scope:
            self.variable_scope = self.variable_scope or scope
            result = self.func(*args, **kwargs)
        if self._called and len(get_collection(GraphKeys.TRAINABLE_VARIABLES)) > trainables:
            raise fail(ValueError, "sharing.template_grew", name=self.name)
        self._called = True
        return result

    @property
    def variables(self) -> list[Variable]:
        scope = self.variable_scope
        in_graph = [*scope.global_variables(), *scope.local_variables()] if scope else []
        return list(self._eager_variables.values()) or in_graph

    global_variables = variables


def make_template(
    name_: str,
    func_: Callable[..., Any],
    create_scope_now_: bool = False,
    unique_name_: str | None = None,
    custom_getter_: Any = None,
    create_graph_function_: bool = False,
    **kwargs: Any,
) -> Template:
    """Wrap a function that calls `get_variable`, so that all its calls share one set of variables."""
    check_given(name_=name_)
    check_unused(create_graph_function_=create_graph_function_)
    first_scope = variable_scope(unique_name_, name_, custom_getter=custom_getter_)
    template = Template(name_, partial(func_, **kwargs) if kwargs else func_, first_scope)
    if create_scope_now_:
        with first_scope as template.variable_scope:
            pass
    return template
