"""The ways to divide. They differ on integers, on negative numbers, and at zero."""

from collections.abc import Callable
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import INEXACT, REALS, OpDef
from flowlab.engine.dispatch import mixed_dtypes
from flowlab.engine.gradient_rules import DISCRETE, NO_RULE, Gradient
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import Array, settled
from flowlab.messages import fail
from flowlab.ops.element_rules.pointwise import ELEMENTWISE
from flowlab.ops.elementwise import as_pair, binary
from flowlab.ops.math.arithmetic import REAL_DIV
from flowlab.ops.math.casting import cast
from flowlab.ops.shape_rules import broadcasting
from flowlab.ops.slopes import Slope, constant_slope


def _whole_division(op_type: str, divide: Callable[..., Array], gradient: Gradient, symbol: str) -> OpDef:
    def kernel(x: Array, y: Array) -> Array:
        if y.dtype.kind != "f" and x.size and not y.all():
            raise fail(ValueError, "math.integer_division_by_zero")
        return divide(x, y)

    return OpDef(
        op_type,
        {"x": REALS, "y": REALS},
        kernel,
        broadcasting,
        gradient,
        f"{{x}} {symbol} {{y}}",
        symbol,
        elements=ELEMENTWISE,
    ).having("divides", "portable")


def _floor_divide(x: Array, y: Array) -> Array:
    return np.floor(x / y) if x.dtype.kind == "f" else x // y


def truncated_quotient(x: Array, y: Array | int) -> Array:
    """x / y, rounded towards zero."""
    return np.trunc(x / y) if x.dtype.kind == "f" else (x - np.fmod(x, y)) // y


FLOOR_DIV = _whole_division("FloorDiv", _floor_divide, DISCRETE, "//")
FLOOR_MOD = _whole_division(
    "FloorMod", np.mod, [constant_slope(1), Slope("−({x} // {y})", lambda x, y, out: -FLOOR_DIV(x, y))], "%"
)
TRUNCATE_DIV = _whole_division("TruncateDiv", truncated_quotient, DISCRETE, "quot")
TRUNCATE_MOD = _whole_division("TruncateMod", np.fmod, NO_RULE, "rem")


def _divide_no_nan(x: Array, y: Array) -> Array:
    return settled(np.divide(x, y, out=np.zeros(np.broadcast(x, y).shape, x.dtype), where=y != 0))


MUL_NO_NAN = OpDef(
    "MulNoNan",
    {"x": INEXACT, "y": INEXACT},
    kernel=lambda x, y: np.where(y == 0, np.where(np.isfinite(x), x, 0), x) * y,
    infer=broadcasting,
    gradient=[Slope("{y}", lambda x, y, out: y), Slope("{x}", lambda x, y, out: x)],
    formula="{x} × {y}",
    symbol="×",
).having("guards", "multiplies", "portable")
DIV_NO_NAN: OpDef = OpDef(
    "DivNoNan",
    {"x": INEXACT, "y": INEXACT},
    kernel=_divide_no_nan,
    infer=broadcasting,
    gradient=[
        Slope("1 / {y}", lambda x, y, out: DIV_NO_NAN(1, y)),
        Slope("−{x} / {y}²", lambda x, y, out: DIV_NO_NAN(-out, y)),
    ],
    formula="where({y} ≠ 0, {x} / {y}, 0)",
    symbol="/",
).having("guards", "portable")

realdiv = binary(REAL_DIV, "x / y for floats.")
floor_div = binary(FLOOR_DIV, "x / y, rounded down.")
floormod = binary(FLOOR_MOD, "The remainder of x // y. It has the sign of y.")
truncatediv = binary(TRUNCATE_DIV, "x / y, rounded towards zero.")
truncatemod = binary(TRUNCATE_MOD, "The remainder of `truncatediv`. It has the sign of x.")


def _of_one_dtype(x: Any, y: Any) -> tuple[Tensor, Tensor]:
    x, y = as_pair(x, y)
    if x.dtype.base_dtype is not y.dtype.base_dtype:
        raise mixed_dtypes(REAL_DIV, x, y)
    return x, y


def truediv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y as in Python 3: integers are first cast to floats that are wide enough for them."""
    typed = {operand.dtype.base_dtype for operand in (x, y) if isinstance(operand, Operand)}
    if len(typed) == 1 and typed <= INEXACT.dtypes:
        return REAL_DIV(x, y, name=name or "truediv")
    with op_scope(name, "truediv") as scope:
        x, y = _of_one_dtype(x, y)
        if x.dtype.is_integer:
            wide = dtypes.float64 if x.dtype.size > 2 else dtypes.float32
            x, y = cast(x, wide), cast(y, wide)
        return REAL_DIV(x, y, name=scope)


def div(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y as in Python 2: integers give integers, rounded down."""
    with op_scope(name, "div") as scope:
        x, y = _of_one_dtype(x, y)
        return (FLOOR_DIV if x.dtype.is_integer else REAL_DIV)(x, y, name=scope)


def floordiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x // y: the quotient, rounded down."""
    return FLOOR_DIV(x, y, name=name or "floordiv")


def divide_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, and 0 wherever y is 0."""
    with op_scope(name, "div_no_nan") as scope:
        return DIV_NO_NAN(*_of_one_dtype(x, y), name=scope)
