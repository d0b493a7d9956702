"""Circular and hyperbolic functions. Angles are in radians."""

from typing import Any

import numpy as np

from flowlab.engine.definition import FLOATS, OpDef
from flowlab.engine.tensors import Tensor
from flowlab.ops.elementwise import elementwise, unary
from flowlab.ops.math.powers import RSQRT
from flowlab.ops.shape_rules import broadcasting
from flowlab.ops.slopes import Slope

SIN: OpDef = elementwise("Sin", np.sin, Slope("cos({x})", lambda x, out: COS(x)))
COS: OpDef = elementwise("Cos", np.cos, Slope("−sin({x})", lambda x, out: -SIN(x)))
TAN = elementwise("Tan", np.tan, Slope("1 + {out}²", lambda x, out: 1 + out * out))
ASIN = elementwise("Asin", np.arcsin, Slope("1 / √(1 − {x}²)", lambda x, out: RSQRT(1 - x * x)))
ACOS = elementwise("Acos", np.arccos, Slope("−1 / √(1 − {x}²)", lambda x, out: -RSQRT(1 - x * x)))
ATAN = elementwise("Atan", np.arctan, Slope("1 / (1 + {x}²)", lambda x, out: 1 / (1 + x * x))).having(
    "saturates"
)
SINH: OpDef = elementwise("Sinh", np.sinh, Slope("cosh({x})", lambda x, out: COSH(x)))
COSH: OpDef = elementwise("Cosh", np.cosh, Slope("sinh({x})", lambda x, out: SINH(x)))
ASINH = elementwise("Asinh", np.arcsinh, Slope("1 / cosh({out})", lambda x, out: 1 / COSH(out)))
ACOSH = elementwise("Acosh", np.arccosh, Slope("1 / sinh({out})", lambda x, out: 1 / SINH(out)))
ATANH = elementwise("Atanh", np.arctanh, Slope("1 / (1 − {x}²)", lambda x, out: 1 / (1 - x * x)))

ATAN2 = OpDef(
    "Atan2",
    {"y": FLOATS, "x": FLOATS},
    kernel=np.arctan2,
    infer=broadcasting,
    gradient=[
        Slope("{x} / ({x}² + {y}²)", lambda y, x, out: x / (x * x + y * y)),
        Slope("−{y} / ({x}² + {y}²)", lambda y, x, out: -y / (x * x + y * y)),
    ],
    formula="atan2({y}, {x})",
).having("portable")

sin = unary(SIN, "The sine of each element.")
cos = unary(COS, "The cosine of each element.")
tan = unary(TAN, "The tangent of each element.")
asin = unary(ASIN, "The angle whose sine is each element.")
acos = unary(ACOS, "The angle whose cosine is each element.")
atan = unary(ATAN, "The angle whose tangent is each element.")
sinh = unary(SINH, "The hyperbolic sine of each element.")
cosh = unary(COSH, "The hyperbolic cosine of each element.")
asinh = unary(ASINH, "The inverse of `sinh`.")
acosh = unary(ACOSH, "The inverse of `cosh`.")
atanh = unary(ATANH, "The inverse of `tanh`.")


def atan2(y: Any, x: Any, name: str | None = None) -> Tensor:
    """The angle of each point (x, y), between −π and π."""
    return ATAN2(y, x, name=name)
