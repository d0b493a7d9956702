"""Keras's optimizers, with each variable's update as one op that shows its formula.

An optimizer that is not listed here, or that overrides `update_step`, runs Keras's own arithmetic.
"""

from collections.abc import Callable, Sequence
from typing import Any

from keras.src import optimizers
from keras.src.backend.common.stateless_scope import in_stateless_scope

from flowlab.engine.definition import OpDef
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.tensors import Operand
from flowlab.keras_backend.operands import tensor
from flowlab.train import update_rules
from flowlab.train.update_ops import KERAS_FORMS, apply_rule

# The op; for each of its slots, a list with one for each variable; and the numbers after the rate.
_Update = tuple[OpDef, Sequence[Sequence[Any]], Sequence[Any]]


def _sgd(o: Any) -> _Update:
    if not o.momentum:
        return update_rules.GRADIENT_DESCENT, [], []
    op = update_rules.KERAS_NESTEROV if o.nesterov else update_rules.KERAS_MOMENTUM
    return op, [o.momentums], [o.momentum]


def _adam(o: Any) -> _Update:
    step = tensor(o.iterations + 1, "float32")
    numbers = [o.beta_1, o.beta_2, o.beta_1**step, o.beta_2**step, o.epsilon]
    if o.amsgrad:
        return update_rules.AMSGRAD, [o._momentums, o._velocities, o._velocity_hats], numbers
    return update_rules.ADAM, [o._momentums, o._velocities], numbers


def _adamax(o: Any) -> _Update:
    power = o.beta_1 ** tensor(o.iterations + 1, "float32")
    return update_rules.ADAMAX, [o._m, o._u], [o.beta_1, o.beta_2, power, o.epsilon]


def _rms_prop(o: Any) -> _Update:
    if not o.momentum:
        if o.centered:
            slots = [o._velocities, o._average_gradients]
            return update_rules.KERAS_CENTERED_RMS_PROP, slots, [o.rho, o.epsilon]
        return update_rules.KERAS_RMS_PROP, [o._velocities], [o.rho, o.epsilon]
    numbers = [o.rho, o.momentum, o.epsilon]
    if o.centered:
        return update_rules.CENTERED_RMS_PROP, [o._velocities, o._average_gradients, o._momentums], numbers
    return update_rules.RMS_PROP, [o._velocities, o._momentums], numbers


def _adagrad(o: Any) -> _Update:
    return update_rules.KERAS_ADAGRAD, [o._accumulators], [o.epsilon]


def _adadelta(o: Any) -> _Update:
    return update_rules.ADADELTA, [o._accumulated_grads, o._accumulated_delta_vars], [o.rho, o.epsilon]


_UPDATES: dict[Any, Callable[[Any], _Update]] = {
    optimizers.SGD.update_step: _sgd,
    optimizers.Adam.update_step: _adam,
    optimizers.Adamax.update_step: _adamax,
    optimizers.RMSprop.update_step: _rms_prop,
    optimizers.Adagrad.update_step: _adagrad,
    optimizers.Adadelta.update_step: _adadelta,
}


def update_all(
    optimizer: Any, gradients: Sequence[Any], variables: Sequence[Any], learning_rate: Any
) -> None:
    choose = None if in_stateless_scope() else _UPDATES.get(type(optimizer).update_step)
    if choose is None:
        # Keras's own rules square a repeated row's values one by one. A learner's may need arithmetic.
        takes_slices = type(optimizer).update_step.__module__.startswith("keras.")
        for gradient, variable in zip(gradients, variables, strict=True):
            optimizer.update_step(gradient if takes_slices else tensor(gradient), variable, learning_rate)
        return
    op, slots, settings = choose(optimizer)
    numbers = [tensor(x) if isinstance(x, Operand) else x for x in (learning_rate, *settings)]
    for gradient, variable in zip(gradients, variables, strict=True):
        index, dtype = optimizer._get_variable_index(variable), variable.dtype
        cast = [tensor(x, dtype) if isinstance(x, Operand) else x for x in numbers]
        gradient = gradient if isinstance(gradient, IndexedSlices) else tensor(gradient, dtype)
        apply_rule(op, KERAS_FORMS, variable, *(slot[index] for slot in slots), *cast, gradient)
