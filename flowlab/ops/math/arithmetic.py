"""Adding, subtracting, multiplying and dividing."""

import operator
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from flowlab.engine import dtypes, shapes
from flowlab.engine.definition import INEXACT, NUMBERS, REALS, Into, OpDef, constraint
from flowlab.engine.dispatch import convert, dispatch
from flowlab.engine.gradient_rules import Joint
from flowlab.engine.kernels import as_run_time_error
from flowlab.engine.modes import executing_eagerly
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.element_rules.pointwise import ADDED, Elementwise
from flowlab.ops.elementwise import binary, unary
from flowlab.ops.shape_rules import broadcasting, like_input, same_dims
from flowlab.ops.slopes import Slope, constant_slope

_ADDABLE = constraint("numbers", lambda dtype: dtype in NUMBERS.dtypes or dtype is dtypes.string)
# The gradient of a loop's saved values is a variant that knows how to add.
_SUMMABLE = constraint("numbers", lambda dtype: dtype in NUMBERS.dtypes or dtype is dtypes.variant)


def _add(x: Array, y: Array) -> Array:
    total: Array | bytes = x + y
    return np.array(total, object) if isinstance(total, bytes) else total


ADD = OpDef(
    "Add",
    {"x": _ADDABLE, "y": _ADDABLE},
    kernel=_add,
    inline=lambda x, y: "" if x.dtype is dtypes.string else "{x} + {y}",
    into=Into("np.add({x}, {y}, out={out})"),
    neutral=(-0.0, -0.0),
    infer=broadcasting,
    gradient=[constant_slope(1), constant_slope(1)],
    formula="{x} + {y}",
    symbol="+",
    elements=ADDED,
).having("adds", "commutes", "portable")
# What `+` makes of numbers.
ADD_V2 = replace(ADD, type="AddV2", inputs={"x": NUMBERS, "y": NUMBERS}, kernel=operator.add)

SUB = OpDef(
    "Sub",
    {"x": NUMBERS, "y": NUMBERS},
    kernel=operator.sub,
    inline="{x} - {y}",
    into=Into("np.subtract({x}, {y}, out={out})"),
    neutral=(None, 0.0),
    infer=broadcasting,
    gradient=[constant_slope(1), constant_slope(-1)],
    formula="{x} − {y}",
    symbol="−",
    elements=Elementwise(signs=(1, -1)),
).having("compares", "portable")

MUL = OpDef(
    "Mul",
    {"x": NUMBERS, "y": NUMBERS},
    kernel=operator.mul,
    inline="{x} * {y}",
    into=Into("np.multiply({x}, {y}, out={out})"),
    neutral=(1, 1),
    infer=broadcasting,
    gradient=[Slope("{y}", lambda x, y, out: y), Slope("{x}", lambda x, y, out: x)],
    formula="{x} × {y}",
    symbol="×",
).having("commutes", "multiplies", "portable")

REAL_DIV = OpDef(
    "RealDiv",
    {"x": INEXACT, "y": INEXACT},
    kernel=operator.truediv,
    inline="{x} / {y}",
    into=Into("np.divide({x}, {y}, out={out})"),
    neutral=(None, 1),
    infer=broadcasting,
    gradient=[Slope("1 / {y}", lambda x, y, out: 1 / y), Slope("−{x} / {y}²", lambda x, y, out: -out / y)],
    formula="{x} / {y}",
    symbol="/",
).having("divides", "portable")

NEG = OpDef(
    "Neg",
    {"x": NUMBERS},
    kernel=operator.neg,
    inline="-{x}",
    into=Into("np.negative({x}, out={out})", in_place=True),
    infer=like_input,
    gradient=[constant_slope(-1)],
    formula="−{x}",
    symbol="neg",
).having("portable")

SQUARE = OpDef(
    "Square",
    {"x": NUMBERS},
    kernel=lambda x: x * x,
    inline="{x} * {x}",
    into=Into("np.multiply({x}, {x}, out={out})"),
    infer=like_input,
    gradient=[Slope("2 × {x}", lambda x, out: x * 2)],
    formula="{x}²",
    symbol="x²",
).having("nonnegative", "portable")


SQUARED_DIFFERENCE = OpDef(
    "SquaredDifference",
    {"x": REALS, "y": REALS},
    kernel=lambda x, y: np.square(x - y),
    inline="np.square({x} - {y})",
    infer=broadcasting,
    gradient=[
        Slope("2 × ({x} − {y})", lambda x, y, out: (x - y) * 2),
        Slope("2 × ({y} − {x})", lambda x, y, out: (y - x) * 2),
    ],
    formula="({x} − {y})²",
    symbol="(−)²",
).having("allocates", "commutes", "compares", "nonnegative", "portable")


def _add_n(*inputs: Array) -> Array:
    if len({getattr(value, "shape", ()) for value in inputs}) > 1:
        raise ValueError  # NumPy would broadcast. The shape rule supplies the words.
    return reduce(operator.add, inputs)


def _inline_add_n(*inputs: Tensor) -> str:
    checked = len(inputs) <= 8 and all(shapes.is_known(x.dims) and x.dims == inputs[0].dims for x in inputs)
    return " + ".join(f"{{inputs_{index}}}" for index in range(len(inputs))) if checked else ""


ADD_N = OpDef(
    "AddN",
    {"*inputs": _SUMMABLE},
    kernel=_add_n,
    inline=_inline_add_n,
    infer=lambda *inputs: (inputs[0].dtype, same_dims(*inputs)),
    gradient=Joint("{g}", lambda upstreams, node, wanted: [upstreams[0]] * len(wanted), takes_slices=True),
    formula="Σ {inputs}",
    symbol="+",
    elements=ADDED,
).having("commutes", "portable")


add = binary(ADD, "x + y, element by element. Strings are joined.")
subtract = binary(SUB, "x − y, element by element.")
multiply = binary(MUL, "x × y, element by element.")
squared_difference = binary(SQUARED_DIFFERENCE, "(x − y)², element by element.")
negative = unary(NEG, "−x, element by element.")
square = unary(SQUARE, "x², element by element.")


def add_v2(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x + y, element by element. Strings are joined."""
    dtype = x.dtype if isinstance(x, Operand) else y.dtype if isinstance(y, Operand) else None
    numbers = dtype is not None and dtype.base_dtype is not dtypes.string
    try:
        return dispatch(ADD_V2 if numbers else ADD, (x, y), {}, name or "Add").outputs[0]
    except TypeError as error:
        # Alone among its ops, TensorFlow 2's `add` leaves a misfit to the kernel, except in `1.5 + tensor`.
        if executing_eagerly() and (isinstance(x, Operand) or name != "add"):
            raise as_run_time_error(error) from None
        raise


def add_n(inputs: Any, name: str | None = None) -> Tensor:
    """The sum of a list of tensors of one shape."""
    if not isinstance(inputs, list | tuple) or not inputs:
        raise fail(ValueError, "ops.needs_list", function="add_n")
    return convert(inputs[0]) if len(inputs) == 1 and name is None else ADD_N(*inputs, name=name)
