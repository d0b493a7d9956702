"""Comparing numbers, taking the larger or smaller, and logic on the answers."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import ANY, BOOL, FLOATS, INTEGERS, REALS, Constraint, Into, OpDef, Spec
from flowlab.engine.gradient_rules import DISCRETE
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.ops.element_rules.pointwise import ELEMENTWISE
from flowlab.ops.elementwise import binary, elementwise, unary
from flowlab.ops.shape_rules import broadcasting, comparing
from flowlab.ops.slopes import Slope

_BOOLS = BOOL._replace(tied=True)


def _relation(
    op_type: str,
    kernel: Callable[..., Array],
    python: str,
    symbol: str,
    takes: Constraint,
    infer: Callable[..., Spec] = comparing,
) -> OpDef:
    return OpDef(
        op_type,
        {"x": takes, "y": takes},
        kernel=kernel,
        inline=f"{{x}} {python} {{y}}",
        infer=infer,
        gradient=DISCRETE,
        formula=f"{{x}} {symbol} {{y}}",
        symbol=symbol,
        elements=ELEMENTWISE,
    ).having("allocates", "portable")


EQUAL = _relation("Equal", operator.eq, "==", "==", ANY).having("commutes", "compares")
NOT_EQUAL = _relation("NotEqual", operator.ne, "!=", "≠", ANY).having("commutes", "compares")
LESS = _relation("Less", operator.lt, "<", "<", REALS)
LESS_EQUAL = _relation("LessEqual", operator.le, "<=", "≤", REALS)
GREATER = _relation("Greater", operator.gt, ">", ">", REALS)
GREATER_EQUAL = _relation("GreaterEqual", operator.ge, ">=", "≥", REALS)
LOGICAL_AND = _relation("LogicalAnd", operator.and_, "&", "and", _BOOLS).having("commutes")
LOGICAL_OR = _relation("LogicalOr", operator.or_, "|", "or", _BOOLS).having("commutes")

BITWISE_AND = _relation("BitwiseAnd", operator.and_, "&", "&", INTEGERS, broadcasting).having("commutes")
BITWISE_OR = _relation("BitwiseOr", operator.or_, "|", "|", INTEGERS, broadcasting).having("commutes")
BITWISE_XOR = _relation("BitwiseXor", operator.xor, "^", "^", INTEGERS, broadcasting).having("commutes")
INVERT = elementwise("Invert", np.invert, DISCRETE, "~{x}", symbol="~", takes=INTEGERS)

equal = binary(EQUAL, "Whether x equals y, element by element.")
not_equal = binary(NOT_EQUAL, "Whether x differs from y, element by element.")
less = binary(LESS, "Whether x < y, element by element.")
less_equal = binary(LESS_EQUAL, "Whether x ≤ y, element by element.")
greater = binary(GREATER, "Whether x > y, element by element.")
greater_equal = binary(GREATER_EQUAL, "Whether x ≥ y, element by element.")
logical_and = binary(LOGICAL_AND, "Whether both are true, element by element.")
logical_or = binary(LOGICAL_OR, "Whether either is true, element by element.")


def _test(op_type: str, kernel: np.ufunc, symbol: str, takes: Constraint) -> OpDef:
    return OpDef(
        op_type,
        {"x": takes},
        kernel=kernel,
        inline=f"np.{kernel.__name__}({{x}})",
        infer=lambda x: (dtypes.boolean, x.dims),
        gradient=DISCRETE,
        formula=f"{symbol}({{x}})",
        elements=ELEMENTWISE,
    ).having("portable")


logical_not = unary(_test("LogicalNot", np.logical_not, "not", _BOOLS), "The opposite of each element.")
is_nan = unary(
    _test("IsNan", np.isnan, "is_nan", FLOATS).having("guards"), "Which elements are not a number."
)
is_inf = unary(_test("IsInf", np.isinf, "is_inf", FLOATS).having("guards"), "Which elements are infinite.")
is_finite = unary(
    _test("IsFinite", np.isfinite, "is_finite", FLOATS).having("guards"),
    "Which are neither NaN nor infinite.",
)


def logical_xor(x: Any, y: Any, name: str | None = "LogicalXor") -> Tensor:
    """Whether exactly one is true, element by element."""
    with op_scope(name, "LogicalXor") as scope:
        return logical_and(logical_or(x, y), logical_not(logical_and(x, y)), scope)


# At a tie, the whole gradient goes to x.
MAXIMUM = OpDef(
    "Maximum",
    {"x": REALS, "y": REALS},
    kernel=np.maximum,
    inline="np.maximum({x}, {y})",
    into=Into("np.maximum({x}, {y}, out={out})", in_place=True),
    infer=broadcasting,
    gradient=[Slope("({x} ≥ {y})", lambda x, y, out: x >= y), Slope("({y} > {x})", lambda x, y, out: y > x)],
    formula="max({x}, {y})",
).having("commutes", "keeps_extremes", "portable")
MINIMUM = OpDef(
    "Minimum",
    {"x": REALS, "y": REALS},
    kernel=np.minimum,
    inline="np.minimum({x}, {y})",
    into=Into("np.minimum({x}, {y}, out={out})", in_place=True),
    infer=broadcasting,
    gradient=[Slope("({x} ≤ {y})", lambda x, y, out: x <= y), Slope("({y} < {x})", lambda x, y, out: y < x)],
    formula="min({x}, {y})",
).having("commutes", "keeps_extremes", "portable")

maximum = binary(MAXIMUM, "The larger of x and y, element by element.")
minimum = binary(MINIMUM, "The smaller of x and y, element by element.")
