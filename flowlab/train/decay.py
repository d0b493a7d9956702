"""Learning rates that follow the global step.

In a graph a rate is a tensor. In eager execution it is a function, which an optimizer calls at each step.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from flowlab.engine import dtypes
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import executing_eagerly, op_scope
from flowlab.engine.origins.calls import SpeaksDialect, public
from flowlab.engine.tensors import Operand, Tensor
from flowlab.messages import fail
from flowlab.ops.arguments import check_given
from flowlab.ops.arrays.gathering import gather
from flowlab.ops.math.arithmetic import add, multiply
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import maximum, minimum
from flowlab.ops.math.powers import exp, log, power, reciprocal
from flowlab.ops.math.reductions import reduce_sum
from flowlab.ops.math.rounding import ceil, floor
from flowlab.ops.math.trigonometry import cos
from flowlab.ops.signatures import extended


class DecayingRate(SpeaksDialect):
    """Call it for the rate now. It is no closure, so that a copy of a model follows the copy's step."""

    def __init__(self, scope: str, formula: Callable[..., Tensor], *arguments: Any) -> None:
        self._scope, self._rate = scope, partial(formula, *arguments)

    @public
    def __call__(self) -> Tensor:
        with op_scope(self._scope, self._scope) as name:
            return self._rate(name)


def _following(scope: str, formula: Callable[..., Tensor], step: Any, *settings: Any) -> Any:
    """`formula` is given the step, the settings, and the name for its last node."""
    check_given(global_step=step)
    rate = DecayingRate(scope, formula, step, *settings)
    return rate if executing_eagerly() else rate()


def _scaled(step: Any, learning_rate: Any, factor: Callable[..., Tensor], name: str | None) -> Tensor:
    start = convert(learning_rate, name="learning_rate")
    start = start if start.dtype.is_floating else cast(start, dtypes.float32)
    return multiply(start, factor(start, cast(step, start.dtype)), name=name)


def _decay(default_scope: str) -> Callable[[Callable[..., Tensor]], Callable[..., Any]]:
    """Declare a decay by the factor that multiplies the first rate. It gets the step in the rate's dtype."""

    def declare(factor: Callable[..., Tensor]) -> Callable[..., Any]:
        def decay(name: str | None = None, *, learning_rate: Any, global_step: Any, **settings: Any) -> Any:
            scope = name or default_scope
            return _following(scope, _scaled, global_step, learning_rate, partial(factor, **settings))

        declared = extended(factor, decay)
        factor.__qualname__ += ".__wrapped__"  # Where `pickle` finds it from now on.
        return declared

    return declare


def _like(step: Tensor, number: Any) -> Any:
    return cast(number, step.dtype) if isinstance(number, Operand) else number


def _periods(step: Tensor, decay_steps: Any, staircase: bool = False) -> Tensor:
    periods = step / _like(step, decay_steps)
    return floor(periods) if staircase else periods


@_decay("ExponentialDecay")
def exponential_decay(
    learning_rate: Tensor, global_step: Tensor, decay_steps: Any, decay_rate: Any, staircase: bool = False
) -> Tensor:
    """learning_rate × decay_rate ** (global_step / decay_steps). On a `staircase`, that power is rounded down."""
    return power(_like(global_step, decay_rate), _periods(global_step, decay_steps, staircase))


@_decay("ExponentialDecay")
def natural_exp_decay(
    learning_rate: Tensor, global_step: Tensor, decay_steps: Any, decay_rate: Any, staircase: bool = False
) -> Tensor:
    """learning_rate × exp(−decay_rate × global_step / decay_steps)."""
    each_period = _like(global_step, exp(-cast(decay_rate, dtypes.float32)))
    return power(each_period, _periods(global_step, decay_steps, staircase))


@_decay("InverseTimeDecay")
def inverse_time_decay(
    learning_rate: Tensor, global_step: Tensor, decay_steps: Any, decay_rate: Any, staircase: bool = False
) -> Tensor:
    """learning_rate / (1 + decay_rate × global_step / decay_steps)."""
    return reciprocal(1 + _periods(global_step, decay_steps, staircase) * _like(global_step, decay_rate))


def _raised(factor: Tensor, lowest: Any) -> Tensor:
    """A factor between 0 and 1, moved to lie between `lowest` and 1."""
    return add(factor * (1 - _like(factor, lowest)), _like(factor, lowest))


def _wave(done: Tensor, periods: Any = 0.5) -> Tensor:
    """A cosine between 1 and 0, which starts at 1. By default it has come down to 0 where `done` is 1."""
    return 0.5 * (1 + cos(done * (2 * math.pi * periods)))


@_decay("CosineDecay")
def cosine_decay(learning_rate: Tensor, global_step: Tensor, decay_steps: Any, alpha: Any = 0.0) -> Tensor:
    """Half a cosine wave, from `learning_rate` down to `alpha` of it."""
    return _raised(_wave(minimum(_periods(global_step, decay_steps), 1)), alpha)


@_decay("SGDRDecay")
def cosine_decay_restarts(
    learning_rate: Tensor,
    global_step: Tensor,
    first_decay_steps: Any,
    t_mul: float = 2.0,
    m_mul: Any = 1.0,
    alpha: Any = 0.0,
) -> Tensor:
    """Cosine decay again and again, each time `t_mul` times as long and `m_mul` times as high."""
    done = _periods(global_step, first_decay_steps)
    if t_mul == 1:
        restarts = floor(done)
        done = done - restarts
    else:  # The periods so far are a geometric series.
        restarts = floor(log(1 - done * (1 - t_mul)) / log(convert(t_mul, like=done)))
        length = power(t_mul, restarts)
        done = (done - (1 - length) / (1 - t_mul)) / length
    return _raised(power(_like(done, m_mul), restarts) * _wave(done), alpha)


@_decay("LinearCosineDecay")
def linear_cosine_decay(
    learning_rate: Tensor,
    global_step: Tensor,
    decay_steps: Any,
    num_periods: Any = 0.5,
    alpha: Any = 0.0,
    beta: Any = 0.001,
) -> Tensor:
    """A cosine wave whose height falls along a line."""
    done = minimum(_periods(global_step, decay_steps), 1)
    return add((1 - done + alpha) * _wave(done, num_periods), beta)


def polynomial_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    end_learning_rate: Any = 0.0001,
    power: Any = 1.0,
    cycle: bool = False,
    name: str | None = None,
) -> Any:
    """From `learning_rate` to `end_learning_rate` in `decay_steps` steps, along a line or a power of one."""
    settings = learning_rate, decay_steps, end_learning_rate, power, cycle
    return _following(name or "PolynomialDecay", _polynomial, global_step, *settings)


def _polynomial(
    step: Any, first: Any, decay_steps: Any, last: Any, power: Any, cycle: bool, name: str | None
) -> Tensor:
    start = convert(first, name="learning_rate")
    done, end = _periods(cast(step, start.dtype), decay_steps), _like(start, last)
    done = done / maximum(ceil(done), 1) if cycle else minimum(done, 1)
    return add((start - end) * (1 - done) ** _like(start, power), end, name=name)


def piecewise_constant(
    x: Any, boundaries: Sequence[Any], values: Sequence[Any], name: str | None = None
) -> Any:
    """`values[0]` while x ≤ boundaries[0], then `values[1]`, and so on."""
    if len(values) != len(boundaries) + 1:
        raise fail(ValueError, "training.boundaries", boundaries=len(boundaries), values=len(values))
    return _following(name or "PiecewiseConstant", _piecewise, x, boundaries, values)


def _piecewise(x: Any, boundaries: Sequence[Any], values: Sequence[Any], name: str | None) -> Tensor:
    step = convert(x)
    passed = reduce_sum(cast(cast(convert(list(boundaries)), step.dtype) < step, dtypes.int32))
    return gather(list(values), passed, name=name)
