"""Signs, sizes and whole numbers."""

from typing import Any

import numpy as np

from flowlab.engine.definition import FLOATS, NUMBERS, REALS, OpDef
from flowlab.engine.dispatch import convert
from flowlab.engine.gradient_rules import DISCRETE
from flowlab.engine.tensors import Tensor
from flowlab.ops.elementwise import elementwise, unary
from flowlab.ops.slopes import Slope, constant_slope

# Of the step functions, this alone has a gradient of 0 in TensorFlow. The others have None.
SIGN = elementwise("Sign", np.sign, constant_slope(0), takes=NUMBERS).having("jumps")
FLOOR = elementwise("Floor", np.floor, DISCRETE, takes=FLOATS).having("jumps")
CEIL = elementwise("Ceil", np.ceil, DISCRETE, takes=FLOATS).having("jumps")
RINT = elementwise("Rint", np.rint, DISCRETE, takes=FLOATS).having("jumps")
ROUND = elementwise("Round", np.rint, DISCRETE, takes=REALS).having("jumps")

ABS = OpDef(
    "Abs",
    {"x": NUMBERS},
    kernel=abs,
    inline="abs({x})",
    infer=lambda x: (x.dtype.real_dtype, x.dims),
    gradient=[Slope("sign({x})", lambda x, out: SIGN(x))],
    formula="|{x}|",
    symbol="abs",
).having("allocates", "nonnegative", "portable")

absolute = unary(ABS, "The size of each element, without its sign.")
sign = unary(SIGN, "−1, 0 or 1 for each element.")
floor = unary(FLOOR, "Each element, rounded down.")
ceil = unary(CEIL, "Each element, rounded up.")
rint = unary(RINT, "The nearest whole number to each element. A half goes to the even one.")


def round_half_even(x: Any, name: str | None = None) -> Tensor:
    """The nearest whole number to each element. A half goes to the even one."""
    x = convert(x, name="x")
    return x if x.dtype.is_integer else ROUND(x, name=name)
