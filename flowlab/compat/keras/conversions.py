"""TensorFlow's own optimizers, activations and initializers, where a model or a layer is given one."""

import inspect
from collections.abc import Callable
from typing import Any

from keras.src import activations, initializers, optimizers
from keras.src.trainers.trainer import BaseTrainer

from flowlab.keras_backend.wrapping import wrap
from flowlab.layers.initializers import Initializer
from flowlab.messages import fail
from flowlab.train import optimizers as older
from flowlab.train.optimizer import Optimizer
from flowlab.train.update_rules import CENTERED_RMS_PROP, NESTEROV

# Those of `tf.nn` that have Keras's names and defaults.
_ACTIVATIONS = {
    "elu", "gelu", "leaky_relu", "log_softmax", "relu", "relu6", "selu", "sigmoid", "silu", "softmax",
    "softplus", "softsign", "swish", "tanh",
}  # fmt: skip


def accept() -> None:
    wrap(BaseTrainer, "compile", _with_converted_arguments)
    wrap(initializers, "get", _with_converted_arguments)
    wrap(activations, "get", _with_converted_arguments)


def _with_converted_arguments(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return function(*map(_for_keras, args), **{name: _for_keras(value) for name, value in kwargs.items()})


def _for_keras(part: Any) -> Any:
    """Keras's own form of a part, which a saved model can name."""
    if isinstance(part, Optimizer):
        return _from_tensorflow1(part)
    if isinstance(part, type) and issubclass(part, Initializer):
        part = part()
    if isinstance(part, Initializer) and _is_ours(type(part)) and hasattr(initializers, type(part).__name__):
        return _namesake(part)
    if inspect.isfunction(part) and _is_ours(part) and part.__name__ in _ACTIVATIONS:
        return activations.get(part.__name__)
    return part


def _is_ours(definition: Any) -> bool:
    return bool(definition.__module__.startswith("flowlab."))


def _namesake(initializer: Initializer) -> Any:
    """Keras's class of the same name, given each argument that the initializer has as an attribute."""
    cls, known = getattr(initializers, type(initializer).__name__), dict(vars(initializer))
    if known.get("maxval", 1) is None:  # As TensorFlow 1 allows.
        known["maxval"] = 1.0
    return cls(**{name: known[name] for name in inspect.signature(cls.__init__).parameters if name in known})


def _from_tensorflow1(own: Any) -> Any:
    """The Keras optimizer that takes the same steps as one of `tf.train`, while its rate is a plain number."""
    settings = getattr(own, "_settings", {})
    if not all(isinstance(value, int | float) for value in settings.values()):
        raise fail(ValueError, "keras.v1_optimizer", given=type(own).__name__)
    numbers = [float(value) for value in settings.values()]
    cls = vars(type(own)).get("_twin_of", type(own))  # Each dialect has its twin of a class.
    if cls is older.GradientDescentOptimizer:
        return optimizers.SGD(*numbers)
    if cls is older.MomentumOptimizer:
        return optimizers.SGD(*numbers, nesterov=own._rule is NESTEROV)
    if cls is older.AdamOptimizer:
        return optimizers.Adam(*numbers)
    if cls is older.RMSPropOptimizer:
        optimizer = optimizers.RMSprop(*numbers, centered=own._rule is CENTERED_RMS_PROP)
        add = optimizer.add_optimizer_variables  # TensorFlow 1's mean square starts from 1.
        optimizer.add_optimizer_variables = lambda variables, name: add(
            variables, name, "ones" if name == "velocity" else "zeros"
        )
        return optimizer
    raise fail(ValueError, "keras.v1_optimizer", given=type(own).__name__)
