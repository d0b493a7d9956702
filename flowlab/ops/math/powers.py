"""Powers, roots, exponentials and logarithms, and the curves made of them."""

import numpy as np

from flowlab.engine.definition import INEXACT, NUMBERS, OpDef
from flowlab.engine.nodes import Node
from flowlab.engine.primitives import CONST
from flowlab.engine.tensors import EagerTensor, SymbolicTensor, Tensor
from flowlab.engine.values import Array
from flowlab.ops.elementwise import binary, elementwise, unary
from flowlab.ops.math.division import MUL_NO_NAN
from flowlab.ops.math.selection import SELECT_V2
from flowlab.ops.shape_rules import broadcasting
from flowlab.ops.slopes import Slope


def _zero_wins(upstream: Tensor, local: Tensor) -> Tensor:
    """As in TensorFlow, a root or a reciprocal that gets no gradient passes on none, even where its slope is ∞."""
    return MUL_NO_NAN(local, upstream)


EXP = elementwise("Exp", np.exp, Slope("{out}", lambda x, out: out)).having("nonnegative")
EXPM1 = elementwise("Expm1", np.expm1, Slope("exp({x})", lambda x, out: EXP(x)), "exp({x}) − 1").having(
    "saturates"
)
LOG = elementwise("Log", np.log, Slope("1 / {x}", lambda x, out: RECIPROCAL(x)))
LOG1P = elementwise("Log1p", np.log1p, Slope("1 / (1 + {x})", lambda x, out: 1 / (1 + x)), "log(1 + {x})")
SQRT = elementwise(
    "Sqrt", np.sqrt, Slope("1 / (2 × {out})", lambda x, out: 0.5 / out, _zero_wins), "√{x}", symbol="√"
)
RSQRT = elementwise(
    "Rsqrt",
    lambda x: 1 / np.sqrt(x),
    Slope("−{out}³ / 2", lambda x, out: -0.5 * out**3, _zero_wins),
    "1 / √{x}",
    symbol="1/√",
)
RECIPROCAL: OpDef = elementwise(
    "Reciprocal",
    np.reciprocal,
    Slope("−1 / {x}²", lambda x, out: -(out * out), _zero_wins),
    "1 / {x}",
    symbol="1/x",
).having("divides")
TANH = elementwise("Tanh", np.tanh, Slope("1 − {out}²", lambda x, out: 1 - out * out)).having("saturates")


def logistic(x: Array) -> Array:
    """The sigmoid of an array. At the cap the result has rounded to 1, and nothing has overflowed yet."""
    odds = np.exp(np.minimum(x, 40 if x.itemsize > 2 else 10))
    chances: Array = odds / (1 + odds)
    return chances


SIGMOID = elementwise(
    "Sigmoid", logistic, Slope("{out} × (1 − {out})", lambda x, out: out * (1 - out))
).having("allocates", "nonnegative", "saturates")

exp = unary(EXP, "e to the power of each element.")
expm1 = unary(EXPM1, "exp(x) − 1, accurate even where x is tiny.")
log = unary(LOG, "The natural logarithm of each element.")
log1p = unary(LOG1P, "log(1 + x), accurate even where x is tiny.")
sqrt = unary(SQRT, "The square root of each element.")
rsqrt = unary(RSQRT, "1 / √x, element by element.")
reciprocal = unary(RECIPROCAL, "1 / x, element by element.")
tanh = unary(TANH, "The hyperbolic tangent, which squeezes each element to between −1 and 1.")
sigmoid = unary(SIGMOID, "1 / (1 + exp(−x)), which squeezes each element to between 0 and 1.")


def _log_of_base(x: Tensor) -> Tensor:
    """log(x) where x > 0. Elsewhere a power has no slope along its exponent, and this gives 0."""
    return LOG(SELECT_V2(x > 0, x, 1))


def _is_two(y: Tensor) -> bool:
    return isinstance(y, EagerTensor) and y.dims == () and bool(y.value == 2)


def _power_rule(node: Node) -> str:
    """The slope of x ** y in x. An exponent that was typed as a number is worked in: 2 × x, or 3 × x²."""
    y, exponent = node.inputs[1], None
    if y.dims == () and y.call is node.outputs[0].call:
        if isinstance(y, EagerTensor):
            exponent = y.value
        elif isinstance(y, SymbolicTensor) and y.op.definition is CONST:
            exponent = y.op.attrs["value"]
    if exponent is None:
        return "{y} × {x} ** ({y} − 1)"
    lowered = {1: "", 2: "²", 3: "³"}.get(exponent - 1, f" ** {exponent - 1:g}")
    return f"{exponent:g} × {{x}}{lowered}".replace("-", "−")


POW = OpDef(
    "Pow",
    {"x": NUMBERS, "y": NUMBERS},
    kernel=lambda x, y: x * x if not y.ndim and y == 2 else x**y,  # The two can differ in the last bit.
    inline=lambda x, y: "{x} * {x}" if _is_two(y) else "{x} ** {y}",
    infer=broadcasting,
    gradient=[
        Slope(_power_rule, lambda x, y, out: POW_SLOPE(x, y)),
        Slope("{out} × log({x})", lambda x, y, out: out * _log_of_base(x)),
    ],
    formula="{x} ** {y}",
    symbol="pow",
).having("portable")

# The power rule as one node, because nearly every loss has a square in it.
POW_SLOPE: OpDef = OpDef(
    "PowSlope",
    {"x": INEXACT, "y": INEXACT},
    kernel=lambda x, y: x + x if not y.ndim and y == 2 else y * x ** (y - 1),
    inline=lambda x, y: "{x} + {x}" if _is_two(y) else "",
    infer=broadcasting,
    gradient=[
        Slope("{y} × ({y} − 1) × {x} ** ({y} − 2)", lambda x, y, out: y * POW_SLOPE(x, y - 1)),
        Slope("{x} ** ({y} − 1) + {out} × log({x})", lambda x, y, out: x ** (y - 1) + out * _log_of_base(x)),
    ],
    formula="{y} × {x} ** ({y} − 1)",
    symbol="pow′",
)


power = binary(POW, "x to the power of y, element by element.")
