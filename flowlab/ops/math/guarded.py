"""Formulas arranged so that a zero or a huge input gives no NaN or infinity."""

from collections.abc import Callable
from typing import Any

import numpy as np

from flowlab.engine.definition import FLOATS, INEXACT, OpDef
from flowlab.engine.gradient_rules import Gradient
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array, settled
from flowlab.ops.elementwise import binary, elementwise, unary
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import NOT_EQUAL
from flowlab.ops.math.division import DIV_NO_NAN, MUL_NO_NAN
from flowlab.ops.math.powers import SIGMOID
from flowlab.ops.shape_rules import broadcasting
from flowlab.ops.slopes import Slope


def _zero_where_x_is(op_type: str, compute: Callable[..., Array], gradient: Gradient, formula: str) -> OpDef:
    def kernel(x: Array, y: Array) -> Array:
        return settled(compute(x, np.where(x == 0, 1, y)))

    return OpDef(
        op_type, {"x": INEXACT, "y": INEXACT}, kernel, broadcasting, gradient, formula, op_type.lower()
    ).having("guards", "portable")


def _unguarded(x: Tensor, y: Tensor, pole: int) -> Tensor:
    """1, except where only the guard keeps the result finite. Elsewhere a zero x has a slope like any other."""
    return cast(NOT_EQUAL(x, 0) | NOT_EQUAL(y, pole), x.dtype)


XDIVY: OpDef = _zero_where_x_is(
    "Xdivy",
    np.divide,
    [
        Slope("1 / {y}", lambda x, y, out: XDIVY(_unguarded(x, y, 0), y)),
        Slope("−{x} / {y}²", lambda x, y, out: XDIVY(-x, y * y)),
    ],
    "{x} / {y}",
)
XLOGY: OpDef = _zero_where_x_is(
    "Xlogy",
    lambda x, y: x * np.log(y),
    [
        Slope("log({y})", lambda x, y, out: XLOGY(_unguarded(x, y, 0), y)),
        Slope("{x} / {y}", lambda x, y, out: XDIVY(x, y)),
    ],
    "{x} × log({y})",
)
XLOG1PY: OpDef = _zero_where_x_is(
    "Xlog1py",
    lambda x, y: x * np.log1p(y),
    [
        Slope("log(1 + {y})", lambda x, y, out: XLOG1PY(_unguarded(x, y, -1), y)),
        Slope("{x} / (1 + {y})", lambda x, y, out: XDIVY(x, 1 + y)),
    ],
    "{x} × log(1 + {y})",
)
LOG_SIGMOID = elementwise(
    "LogSigmoid",
    lambda x: np.minimum(x, 0) - np.log1p(np.exp(-abs(x))),
    Slope("sigmoid(−{x})", lambda x, out: SIGMOID(-x)),
    "log(sigmoid({x}))",
    symbol="log_sigmoid",
    takes=FLOATS,
).having("saturates")

xdivy = binary(XDIVY, "x / y, and 0 wherever x is 0.")
xlogy = binary(XLOGY, "x × log(y), and 0 wherever x is 0.")
xlog1py = binary(XLOG1PY, "x × log(1 + y), and 0 wherever x is 0.")
multiply_no_nan = binary(MUL_NO_NAN, "x × y, and 0 wherever y is 0, even if x is infinite or NaN.")
log_sigmoid = unary(LOG_SIGMOID, "log(sigmoid(x)), finite even where the sigmoid would round to 0.")


def reciprocal_no_nan(x: Any, name: str | None = None) -> Tensor:
    """1 / x, and 0 wherever x is 0."""
    return DIV_NO_NAN(1.0, x, name=name or "reciprocal_no_nan")
