"""The optimizers' update rules. Each is one op, which changes one variable and the slots that go with it.

A rule goes from old values to new ones, the variable's first. It may write over its slots, and over an array
that it has just made, which spares a large model most of its temporaries. It changes no other input.
"""

from collections.abc import Sequence

import numpy as np

from flowlab.engine.values import Array
from flowlab.train.update_ops import update


def _size(grad: Array, size: Array | None) -> Array:
    """What to square: the gradient, unless Keras has measured its repeated rows apart."""
    return grad if size is None else size


def _toward(average: Array, target: Array, decay: Array) -> Array:
    """Move a moving average by one more value."""
    moved = target - average
    moved *= 1 - decay
    average += moved
    return average


def _toward_square(average: Array, root: Array, decay: Array) -> Array:
    """`_toward(average, root * root, decay)`, with one temporary instead of two."""
    moved = root * root
    moved -= average
    moved *= 1 - decay
    average += moved
    return average


@update("ApplyGradientDescent", "{var} − {lr} × {grad}", slots=0, rests=True)
def GRADIENT_DESCENT(var: Array, lr: Array, grad: Array) -> Sequence[Array]:
    new = grad * -lr
    new += var
    return (new,)


@update("ApplyMomentum", "{var} − {lr} × ({momentum} × {accum} + {grad})", slots=1, by_rows=True)
def MOMENTUM(var: Array, accum: Array, lr: Array, momentum: Array, grad: Array) -> Sequence[Array]:
    accum *= momentum
    accum += grad
    return accum * -lr + var, accum


@update(
    "ApplyNesterovMomentum",
    "{var} − {lr} × ({grad} + {momentum} × ({momentum} × {accum} + {grad}))",
    slots=1,
    by_rows=True,
)
def NESTEROV(var: Array, accum: Array, lr: Array, momentum: Array, grad: Array) -> Sequence[Array]:
    accum *= momentum
    accum += grad
    return var - (grad * lr + accum * momentum * lr), accum


@update("ApplyKerasMomentum", "{var} + {momentum} × {velocity} − {lr} × {grad}", slots=1)
def KERAS_MOMENTUM(var: Array, velocity: Array, lr: Array, momentum: Array, grad: Array) -> Sequence[Array]:
    velocity *= momentum
    velocity -= grad * lr
    return var + velocity, velocity


@update(
    "ApplyKerasNesterovMomentum",
    "{var} + {momentum} × ({momentum} × {velocity} − {lr} × {grad}) − {lr} × {grad}",
    slots=1,
)
def KERAS_NESTEROV(var: Array, velocity: Array, lr: Array, momentum: Array, grad: Array) -> Sequence[Array]:
    velocity *= momentum
    velocity -= grad * lr
    return var + (velocity * momentum - grad * lr), velocity


@update("ApplyAdagrad", "{var} − {lr} × {grad} / √({accum} + {grad}²)", slots=1, rests=True)
def ADAGRAD(var: Array, accum: Array, lr: Array, grad: Array) -> Sequence[Array]:
    accum += grad * grad
    return var - grad * lr / np.sqrt(accum), accum


@update(
    "ApplyKerasAdagrad",
    "{var} − {lr} × {grad} / √({accum} + {grad}² + {epsilon})",
    slots=1,
    rests=True,
    apart=2,
)
def KERAS_ADAGRAD(
    var: Array, accum: Array, lr: Array, epsilon: Array, grad: Array, size: Array | None = None
) -> Sequence[Array]:
    accum += np.square(_size(grad, size))
    return var - grad * lr / np.sqrt(accum + epsilon), accum


_MEAN_SQUARE = "{rho} × {ms} + (1 − {rho}) × {grad}²"


@update(
    "ApplyRMSProp",
    "{var} − {momentum} × {mom} − {lr} × {grad} / √(" + _MEAN_SQUARE + " + {epsilon})",
    slots=2,
    by_rows=True,
    apart=2,
)
def RMS_PROP(
    var: Array,
    ms: Array,
    mom: Array,
    lr: Array,
    rho: Array,
    momentum: Array,
    epsilon: Array,
    grad: Array,
    size: Array | None = None,
) -> Sequence[Array]:
    ms = _toward_square(ms, _size(grad, size), rho)
    mom = mom * momentum + grad * lr / np.sqrt(ms + epsilon)
    return var - mom, ms, mom


@update("ApplyKerasRMSProp", "{var} − {lr} × {grad} / √(" + _MEAN_SQUARE + " + {epsilon})", slots=1, apart=2)
def KERAS_RMS_PROP(
    var: Array, ms: Array, lr: Array, rho: Array, epsilon: Array, grad: Array, size: Array | None = None
) -> Sequence[Array]:
    ms = _toward_square(ms, _size(grad, size), rho)
    return var - grad * lr / np.sqrt(ms + epsilon), ms


@update(
    "ApplyCenteredRMSProp",
    "{var} − {momentum} × {mom} − {lr} × {grad} / "
    "√(" + _MEAN_SQUARE + " − ({rho} × {mg} + (1 − {rho}) × {grad})² + {epsilon})",
    slots=3,
    by_rows=True,
    apart=2,
)
def CENTERED_RMS_PROP(
    var: Array,
    ms: Array,
    mg: Array,
    mom: Array,
    lr: Array,
    rho: Array,
    momentum: Array,
    epsilon: Array,
    grad: Array,
    size: Array | None = None,
) -> Sequence[Array]:
    ms, mg = _toward_square(ms, _size(grad, size), rho), _toward(mg, grad, rho)
    mom = mom * momentum + grad * lr / np.sqrt(ms - mg * mg + epsilon)
    return var - mom, ms, mg, mom


@update(
    "ApplyKerasCenteredRMSProp",
    "{var} − {lr} × {grad} / √(" + _MEAN_SQUARE + " − ({rho} × {mg} + (1 − {rho}) × {grad})² + {epsilon})",
    slots=2,
    apart=2,
)
def KERAS_CENTERED_RMS_PROP(
    var: Array,
    ms: Array,
    mg: Array,
    lr: Array,
    rho: Array,
    epsilon: Array,
    grad: Array,
    size: Array | None = None,
) -> Sequence[Array]:
    ms, mg = _toward_square(ms, _size(grad, size), rho), _toward(mg, grad, rho)
    return var - grad * lr / np.sqrt(ms - mg * mg + epsilon), ms, mg


@update(
    "ApplyAdadelta",
    "{var} − {lr} × {grad} × √({accum_update} + {epsilon}) / √(" + _MEAN_SQUARE + " + {epsilon})",
    slots=2,
    by_rows=True,
    apart=2,
)
def ADADELTA(
    var: Array,
    ms: Array,
    accum_update: Array,
    lr: Array,
    rho: Array,
    epsilon: Array,
    grad: Array,
    size: Array | None = None,
) -> Sequence[Array]:
    ms = _toward_square(ms, _size(grad, size), rho)
    scale = np.sqrt(accum_update + epsilon) / np.sqrt(ms + epsilon)
    step = scale * grad
    return var - step * lr, ms, _toward_square(accum_update, step if size is None else scale * size, rho)


_FIRST_MOMENT = "({beta1} × {m} + (1 − {beta1}) × {grad})"
_SECOND_MOMENT = "{beta2} × {v} + (1 − {beta2}) × {grad}²"
_ADAM_STEP = "{var} − {lr} × √(1 − {beta2_power}) / (1 − {beta1_power}) × " + _FIRST_MOMENT


def _adam_step(var: Array, m: Array, v: Array, rate: Array, epsilon: Array) -> Array:
    new = np.sqrt(v)
    new += epsilon
    new = np.divide(m, new, out=new if new.ndim else None)
    new *= -rate
    new += var
    return new


@update("ApplyAdam", _ADAM_STEP + " / (√(" + _SECOND_MOMENT + ") + {epsilon})", slots=2, apart=2)
def ADAM(
    var: Array,
    m: Array,
    v: Array,
    lr: Array,
    beta1: Array,
    beta2: Array,
    beta1_power: Array,
    beta2_power: Array,
    epsilon: Array,
    grad: Array,
    size: Array | None = None,
) -> Sequence[Array]:
    m, v = _toward(m, grad, beta1), _toward_square(v, _size(grad, size), beta2)
    return _adam_step(var, m, v, lr * np.sqrt(1 - beta2_power) / (1 - beta1_power), epsilon), m, v


@update(
    "ApplyAdamWithAmsgrad",
    _ADAM_STEP + " / (√max({v_max}, " + _SECOND_MOMENT + ") + {epsilon})",
    slots=3,
    apart=2,
)
def AMSGRAD(
    var: Array,
    m: Array,
    v: Array,
    v_max: Array,
    lr: Array,
    beta1: Array,
    beta2: Array,
    beta1_power: Array,
    beta2_power: Array,
    epsilon: Array,
    grad: Array,
    size: Array | None = None,
) -> Sequence[Array]:
    m, v = _toward(m, grad, beta1), _toward_square(v, _size(grad, size), beta2)
    v_max = np.maximum(v_max, v)
    return _adam_step(var, m, v_max, lr * np.sqrt(1 - beta2_power) / (1 - beta1_power), epsilon), m, v, v_max


@update(
    "ApplyAdaMax",
    "{var} − {lr} / (1 − {beta1_power}) × " + _FIRST_MOMENT + " / (max({beta2} × {v}, |{grad}|) + {epsilon})",
    slots=2,
    apart=1,
)
def ADAMAX(
    var: Array,
    m: Array,
    v: Array,
    lr: Array,
    beta1: Array,
    beta2: Array,
    beta1_power: Array,
    epsilon: Array,
    grad: Array,
    size: Array | None = None,
) -> Sequence[Array]:
    m, v = _toward(m, grad, beta1), np.maximum(v * beta2, np.abs(_size(grad, size)))
    return var - m * lr / ((v + epsilon) * (1 - beta1_power)), m, v


def _shrunk(value: Array, lr: Array, l1: Array, l2: Array) -> Array:
    """The proximal step of L1 and L2 penalties, which pulls a value toward 0 and never past it."""
    shrunk: Array = np.sign(value) * np.maximum(np.abs(value) - lr * l1, 0) / (1 + lr * l2)
    return shrunk


@update("ApplyProximalGradientDescent", "shrink({var} − {lr} × {grad}, {l1}, {l2})", slots=0, by_rows=True)
def PROXIMAL_DESCENT(var: Array, lr: Array, l1: Array, l2: Array, grad: Array) -> Sequence[Array]:
    return (_shrunk(var - grad * lr, lr, l1, l2),)


@update(
    "ApplyProximalAdagrad",
    "shrink({var} − {lr} × {grad} / √({accum} + {grad}²), {l1}, {l2})",
    slots=1,
    by_rows=True,
)
def PROXIMAL_ADAGRAD(
    var: Array, accum: Array, lr: Array, l1: Array, l2: Array, grad: Array
) -> Sequence[Array]:
    accum += grad * grad
    rate = lr / np.sqrt(accum)
    return _shrunk(var - grad * rate, rate, l1, l2), accum


@update("ApplyFtrl", "ftrl({var}, {accum}, {linear}, {lr}, {grad})", slots=2, by_rows=True)
def FTRL(
    var: Array,
    accum: Array,
    linear: Array,
    lr: Array,
    l1: Array,
    l2: Array,
    shrinkage: Array,
    power: Array,
    grad: Array,
) -> Sequence[Array]:
    new_accum = grad * grad + accum
    stiffness = new_accum**-power
    linear = linear + grad + 2 * shrinkage * var - (stiffness - accum**-power) / lr * var
    pull = np.clip(linear, -l1, l1) - linear
    return pull / (stiffness / lr + 2 * l2 + (pull == 0)), new_accum, linear  # Never 0 / 0.
