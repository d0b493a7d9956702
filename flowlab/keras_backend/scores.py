"""Keras's losses, metrics, schedules and initializers, when a learner calls them. Each call is one of flowlab's."""

import functools
from collections.abc import Callable
from numbers import Number
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from keras.src import api_export, backend, initializers, metrics, tree
from keras.src.optimizers.schedules.learning_rate_schedule import LearningRateSchedule

from flowlab.engine import hooks
from flowlab.engine.origins.calls import forwards_calls
from flowlab.engine.tensors import Operand
from flowlab.keras_backend.modes import in_either_dialect, is_learners_call
from flowlab.keras_backend.operands import in_floatx, tensor
from flowlab.keras_backend.sessions import as_one_write
from flowlab.keras_backend.showing import as_one_op, loss_word, with_subclasses
from flowlab.keras_backend.wrapping import Method, wrap
from flowlab.ops.random.seeds import default_seed
from flowlab.ops.scopes import control_dependencies


def adopt(keras: ModuleType) -> None:
    _enter_loss_functions(keras.losses)
    keras.Loss.__call__ = _on_lists_too(keras.Loss.__call__)
    unseeded = backend.random.make_default_seed
    backend.random.make_default_seed = lambda: default_seed() or unseeded()
    wrap(metrics.Mean, "result", _result)
    for cls in with_subclasses(metrics.Metric):
        _enter(cls, "update_state", _update_state)
        _enter(cls, "reset_state", _reset_state)
        _enter(cls, "result")
    metrics.Metric.__call__ = in_either_dialect(_update_and_read, "Metric.__call__")
    for cls in (*with_subclasses(LearningRateSchedule), *with_subclasses(initializers.Initializer)):
        _enter(cls, "__call__")


def _enter(cls: type, name: str, around: Method | None = None) -> None:
    if name in vars(cls):
        if around is not None:
            wrap(cls, name, around)
        owner = "Metric" if issubclass(cls, metrics.Metric) else cls.__name__
        setattr(cls, name, in_either_dialect(vars(cls)[name], f"{owner}.{name}"))


def _enter_loss_functions(losses: ModuleType) -> None:
    entered: dict[Any, Any] = {}  # A function may have several names.
    for name, function in list(vars(losses).items()):
        if isinstance(function, FunctionType) and function.__module__ == "keras.src.losses.losses":
            if function not in entered:
                whole = as_one_op(function, loss_word(function))
                entered[function] = _on_lists_too(in_either_dialect(whole, function.__name__))
                # A saved model names its loss by this table.
                exported = api_export.get_name_from_symbol(function)
                api_export.REGISTERED_OBJS_TO_NAMES[entered[function]] = exported
            setattr(losses, name, entered[function])


def _on_lists_too(function: Callable[..., Any]) -> Callable[..., Any]:
    """Keras would take a list of numbers for a model's several outputs."""

    @functools.wraps(function)
    @forwards_calls
    def loss(*args: Any, **kwargs: Any) -> Any:
        return function(*map(_as_array, args), **{name: _as_array(x) for name, x in kwargs.items()})

    return loss


def _as_array(given: Any) -> Any:
    is_numbers = isinstance(given, list | tuple) and all(isinstance(x, Number) for x in tree.flatten(given))
    return in_floatx(given) if is_numbers else given


def _update_state(update: Method, metric: Any, /, *args: Any, **kwargs: Any) -> Any:
    if update.__qualname__.startswith("MeanMetricWrapper.") and is_learners_call("Metric."):
        given = dict(zip(("y_true", "y_pred"), args, strict=False)) | kwargs
        pair = [_as_array(given.get(name)) for name in ("y_true", "y_pred")]
        if all(isinstance(x, Operand | np.ndarray) for x in pair):
            hooks.observer.scored(metric, *map(tensor, pair))
    return as_one_write(lambda: update(metric, *args, **kwargs), "update_state")


def _reset_state(reset: Method, metric: Any) -> Any:
    hooks.observer.reset_metric(metric)
    return reset(metric)


def _result(read: Method, metric: Any) -> Any:
    if is_learners_call("Metric."):
        hooks.observer.read_metric(metric, metric.count.own)
    return read(metric)


def _update_and_read(metric: Any, /, *args: Any, **kwargs: Any) -> Any:
    metric._check_super_called()
    update = as_one_write(lambda: metric.update_state(*args, **kwargs), "update")
    if update is None:
        return metric.result()
    with control_dependencies([update]):  # A session runs only what the result depends on.
        return metric.result()
