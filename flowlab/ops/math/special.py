"""The error function and the gamma function, which probability distributions are written with."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from flowlab.engine.definition import FLOATS, OpDef
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array, settled
from flowlab.ops.elementwise import elementwise, unary
from flowlab.ops.math.arithmetic import SUB
from flowlab.ops.math.powers import EXP
from flowlab.ops.math.reductions import reduce_sum
from flowlab.ops.shape_rules import broadcasting
from flowlab.ops.slopes import Slope

_ROOT_PI = math.sqrt(math.pi)
_BERNOULLI = {2: 1 / 6, 4: -1 / 30, 6: 1 / 42, 8: -1 / 30, 10: 5 / 66}
_SHIFT = 20  # From here on, the series with those five numbers is exact in float64.


def _each(function: Callable[..., float]) -> Callable[..., Array]:
    """A kernel from a function of Python floats, for what NumPy lacks and the standard library has."""

    def kernel(*inputs: Array) -> Array:
        points = np.broadcast(*inputs)
        results = np.fromiter((function(*map(float, point)) for point in points), float, points.size)
        return settled(results.reshape(points.shape).astype(inputs[0].dtype))

    return kernel


def _log_gamma(x: float) -> float:
    return math.inf if x <= 0 and x.is_integer() else math.lgamma(x)


def _normal_quantile(p: float) -> float:
    from statistics import NormalDist

    return NormalDist().inv_cdf(p) if 0 < p < 1 else {0.0: -math.inf, 1.0: math.inf}.get(p, math.nan)


def _polygamma(order: float, x: float) -> float:
    """Steps x up with ψ(x) = ψ(x + 1) − 1/x, or a derivative of that, to where an asymptotic series holds."""
    if order < 0 or not order.is_integer() or (x <= 0 and (x.is_integer() or order > 1)) or x == -math.inf:
        return math.nan
    if x < 0 and order:
        return (math.pi / math.sin(math.pi * x)) ** 2 - _polygamma(1.0, 1 - x)
    if x < 0:
        return _polygamma(0.0, 1 - x) - math.pi / math.tan(math.pi * x)
    n, far = int(order), x + _SHIFT
    total = math.factorial(n - 1) * far**-n if n else -math.log(far)
    total += math.factorial(n) * (far ** -(n + 1) / 2 + sum((x + step) ** -(n + 1) for step in range(_SHIFT)))
    total += sum(
        b * math.factorial(k + n - 1) / math.factorial(k) * far ** -(k + n) for k, b in _BERNOULLI.items()
    )
    return total if n % 2 else -total


def _special(op_type: str, function: Callable[[float], float], slope: Slope) -> OpDef:
    return elementwise(op_type, _each(function), slope, takes=FLOATS)


ERF = _special(
    "Erf", math.erf, Slope("2 / √π × exp(−{x}²)", lambda x, out: EXP(-x * x) * (2 / _ROOT_PI))
).having("saturates")
ERFC = _special(
    "Erfc", math.erfc, Slope("−2 / √π × exp(−{x}²)", lambda x, out: EXP(-x * x) * (-2 / _ROOT_PI))
).having("saturates")
ERFINV = _special(
    "Erfinv",
    lambda x: _normal_quantile((1 + x) / 2) / math.sqrt(2),
    Slope("√π / 2 × exp({out}²)", lambda x, out: EXP(out * out) * (_ROOT_PI / 2)),
)
NDTRI = _special(
    "Ndtri",
    _normal_quantile,
    Slope("√(2π) × exp({out}² / 2)", lambda x, out: EXP(out * out / 2) * math.sqrt(math.tau)),
)
LGAMMA = _special("Lgamma", _log_gamma, Slope("digamma({x})", lambda x, out: DIGAMMA(x)))
DIGAMMA: OpDef = _special(
    "Digamma", lambda x: _polygamma(0.0, x), Slope("polygamma(1, {x})", lambda x, out: POLYGAMMA(1, x))
)
POLYGAMMA: OpDef = OpDef(
    "Polygamma",
    {"a": FLOATS, "x": FLOATS},
    kernel=_each(_polygamma),
    infer=broadcasting,
    gradient=[None, Slope("polygamma({a} + 1, {x})", lambda a, x, out: POLYGAMMA(a + 1, x))],
    formula="polygamma({a}, {x})",
)

erf = unary(ERF, "The error function of each element.")
erfc = unary(ERFC, "1 − erf(x), accurate even where that is tiny.")
erfinv = unary(ERFINV, "The inverse of `erf`.")
ndtri = unary(NDTRI, "The number below which a standard normal falls with each probability.")
lgamma = unary(LGAMMA, "log |Γ(x)|. For a whole number x, Γ(x) is the factorial of x − 1.")
digamma = unary(DIGAMMA, "The derivative of `lgamma`.")


def polygamma(a: Any, x: Any, name: str | None = None) -> Tensor:
    """The a-th derivative of `digamma`. Beyond the first, only for x > 0."""
    return POLYGAMMA(a, x, name=name)


def lbeta(x: Any, name: str | None = None) -> Tensor:
    """The logarithm of the beta function of the numbers along the last axis."""
    with op_scope(name, "lbeta") as scope:
        x = convert(x, name="x")
        return SUB(reduce_sum(LGAMMA(x), -1), LGAMMA(reduce_sum(x, -1)), name=scope)
