"""Eager execution as `tf.contrib.eager` first offered it: gradients of functions, before tapes were public."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from flowlab.eager.tape import GradientTape
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import executing_eagerly
from flowlab.engine.origins.calls import SpeaksDialect, current_dialect, public
from flowlab.layers.sharing import HoldsWeights
from flowlab.messages import fail
from flowlab.ops.identity import identity
from flowlab.saving import saver

Function = Callable[..., Any]


def _way_in(function: Function) -> Function:
    return public(function, current_dialect(), "gradient")


def _value(f: Function, *args: Any, **kwargs: Any) -> Any:
    value = f(*args, **kwargs)
    if value is None:
        raise fail(ValueError, "compat.returns_nothing", function=getattr(f, "__name__", f))
    return value


def implicit_value_and_gradients(f: Function) -> Function:
    """A function that gives `f`'s value, and a (gradient, variable) pair for each trainable variable that `f` read."""

    def value_and_gradients(*args: Any, **kwargs: Any) -> Any:
        with GradientTape() as tape:
            value = _value(f, *args, **kwargs)
        variables = list(tape.watched_variables())
        if not variables:
            raise fail(ValueError, "compat.no_variables", function=getattr(f, "__name__", f))
        return value, list(zip(tape.gradient(value, variables), variables, strict=True))

    return _way_in(value_and_gradients)


def implicit_gradients(f: Function) -> Function:
    """A function that gives a (gradient, variable) pair for each trainable variable that `f` read."""
    both = implicit_value_and_gradients(f)
    return lambda *args, **kwargs: both(*args, **kwargs)[1]


def value_and_gradients_function(f: Function, params: Sequence[int | str] | None = None) -> Function:
    """A function that gives `f`'s value, and its gradient for each argument, or for those that `params` names."""

    def value_and_gradients(*args: Any, dy: Any = None) -> Any:
        names = list(inspect.signature(f).parameters)
        places = (
            range(len(args))
            if params is None
            else [names.index(p) if isinstance(p, str) else p for p in params]
        )
        arguments = list(args)
        with GradientTape() as tape:
            for place in places:  # Each gets a tensor of its own, in case one was passed twice.
                arguments[place] = identity(convert(args[place]))
                tape.watch(arguments[place])
            value = _value(f, *arguments)
        return value, tape.gradient(value, [arguments[place] for place in places], dy)

    return _way_in(value_and_gradients)


def gradients_function(f: Function, params: Sequence[int | str] | None = None) -> Function:
    """A function that gives `f`'s gradient for each argument, or for those that `params` names."""
    both = value_and_gradients_function(f, params)
    return lambda *args, **kwargs: both(*args, **kwargs)[1]


class Network(HoldsWeights):
    """A model made of layers. A subclass passes each to `track_layer`, and defines `call`."""

    def __init__(self, name: str | None = None) -> None:
        self.name = name or type(self).__name__.lower()
        self.layers: list[Any] = []

    def track_layer(self, layer: Any) -> Any:
        self.layers.append(layer)
        return layer

    @property
    def variables(self) -> list[Any]:
        return list(
            {id(variable): variable for layer in self.layers for variable in layer.variables}.values()
        )

    def call(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.call(*args, **kwargs)


class Saver(SpeaksDialect):
    """`tf.train.Saver` without the session argument."""

    @public
    def __init__(self, var_list: Any) -> None:
        if not executing_eagerly():
            raise fail(RuntimeError, "compat.eager_only", name="tfe.Saver", instead="tf.train.Saver")
        self._saver = saver.Saver(var_list)

    @public
    def save(self, file_prefix: Any, global_step: Any = None) -> str:
        return self._saver.save(None, file_prefix, global_step)

    @public
    def restore(self, file_prefix: Any) -> None:
        self._saver.restore(None, file_prefix)
