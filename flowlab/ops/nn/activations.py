"""Activation functions, apart from `sigmoid` and `tanh`, which are everyday math."""

import math
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import FLOATS, REALS, Into, OpDef
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import Tensor
from flowlab.ops.arrays.joining import concat
from flowlab.ops.math.arithmetic import multiply, square
from flowlab.ops.math.casting import cast
from flowlab.ops.math.powers import sigmoid, tanh
from flowlab.ops.math.selection import SELECT_V2
from flowlab.ops.math.special import erf
from flowlab.ops.shape_rules import like_input
from flowlab.ops.slopes import Slope, constant_slope

_SELU_SCALE = 1.0507009873554805
_SELU_DEPTH = 1.7580993408473768  # How far below 0 the curve levels off.

# A product with 1 or 0 is many times as fast as choosing by a mask, and is what TensorFlow's ReLU does.
STEP = OpDef(
    "UnitStep",
    {"x": REALS},
    kernel=lambda x: (x > 0).astype(x.dtype),
    into=Into("np.greater({x}, 0, out={out})", in_place=True),
    infer=like_input,
    gradient=[constant_slope(0)],
    formula="[{x} > 0]",
    symbol="> 0",
).having("jumps")

# As in TensorFlow, these slopes read the output, so the input need not be kept for the backward pass.
RELU = OpDef(
    "Relu",
    {"features": REALS},
    kernel=lambda features: np.maximum(features, 0),
    inline="np.maximum({features}, 0)",
    into=Into("np.maximum({features}, 0, out={out})", in_place=True),
    infer=like_input,
    gradient=[Slope("[{out} > 0]", lambda features, out: STEP(out))],
    formula="max({features}, 0)",
    symbol="relu",
).having("rectifies", "portable")

RELU6 = OpDef(
    "Relu6",
    {"features": REALS},
    kernel=lambda features: np.clip(features, 0, 6),
    infer=like_input,
    gradient=[Slope("[0 < {out} < 6]", lambda features, out: STEP(out) * STEP(6 - out))],
    formula="min(max({features}, 0), 6)",
    symbol="relu6",
).having("rectifies", "portable")

LEAKY_RELU = OpDef(
    "LeakyRelu",
    {"features": FLOATS},
    kernel=lambda features, *, alpha: np.maximum(features, 0) + np.minimum(features, 0) * alpha,
    infer=like_input,
    gradient=[
        Slope(
            lambda node: f"{{features}} > 0 ? 1 : {node.attrs['alpha']:g}",
            lambda features, out, alpha: STEP(features) * (1 - alpha) + alpha,
        )
    ],
    formula="leaky_relu({features})",
    symbol="leaky",
    defaults={"alpha": 0.2},
).having("portable")


def _exponential_unit(type: str, scale: float, depth: float) -> OpDef:
    """Straight with slope `scale` above 0, and an exponential that levels off at `-depth` below."""
    return OpDef(
        type,
        {"features": FLOATS},
        kernel=lambda x: scale * np.maximum(x, 0) + depth * np.expm1(np.minimum(x, 0)),
        infer=like_input,
        gradient=[
            Slope(
                f"{{out}} < 0 ? {{out}} + {depth:.5g} : {scale:.5g}",
                lambda features, out: SELECT_V2(out < 0, out + depth, scale),
            )
        ],
        formula=f"{type.lower()}({{features}})",
    ).having("saturates", "portable")


ELU = _exponential_unit("Elu", 1, 1)
SELU = _exponential_unit("Selu", _SELU_SCALE, _SELU_DEPTH)

SOFTPLUS = OpDef(
    "Softplus",
    {"features": FLOATS},
    kernel=lambda features: np.maximum(features, 0) + np.log1p(np.exp(-abs(features))),
    infer=like_input,
    gradient=[Slope("σ({features})", lambda features, out: sigmoid(features))],
    formula="log(1 + exp({features}))",
    symbol="softplus",
).having("saturates", "portable")

SOFTSIGN = OpDef(
    "Softsign",
    {"features": FLOATS},
    kernel=lambda features: features / (1 + abs(features)),
    infer=like_input,
    gradient=[Slope("1 / (1 + |{features}|)²", lambda features, out: 1 / square(1 + abs(features)))],
    formula="{features} / (1 + |{features}|)",
    symbol="softsign",
).having("saturates", "portable")


def relu(features: Any, name: str | None = None) -> Tensor:
    """max(features, 0)."""
    return RELU(features, name=name)


def relu6(features: Any, name: str | None = None) -> Tensor:
    """`features`, held between 0 and 6."""
    return RELU6(features, name=name)


def leaky_relu(features: Any, alpha: Any = 0.2, name: str | None = None) -> Tensor:
    """Like `relu`, but with slope `alpha` below 0."""
    x = convert(features)
    x = cast(x, dtypes.float32) if x.dtype.is_integer else x
    return LEAKY_RELU(x, alpha=float(alpha), name=name)


def elu(features: Any, name: str | None = None) -> Tensor:
    """`features` above 0, and exp(features) − 1 below."""
    return ELU(features, name=name)


def selu(features: Any, name: str | None = None) -> Tensor:
    """`elu`, scaled so that a deep network keeps its mean and variance."""
    return SELU(features, name=name)


def softplus(features: Any, name: str | None = None) -> Tensor:
    """log(1 + exp(features)), a smooth `relu`."""
    return SOFTPLUS(features, name=name)


def softsign(features: Any, name: str | None = None) -> Tensor:
    """features / (1 + |features|)."""
    return SOFTSIGN(features, name=name)


def crelu(features: Any, axis: int = -1, name: str | None = None) -> Tensor:
    """The positive parts and the negative parts, side by side along `axis`."""
    with op_scope(name, "CRelu"):
        x = convert(features, name="features")
        return relu(concat([x, -x], axis))


def swish(features: Any, beta: Any = 1.0) -> Tensor:
    """features × sigmoid(beta × features)."""
    with op_scope(None, "swish") as scope:
        x = convert(features, name="features")
        return multiply(x, sigmoid(x * beta), name=scope)


def gelu(features: Any, approximate: bool = False, name: str | None = None) -> Tensor:
    """`features`, times the chance that a standard normal value is below it."""
    with op_scope(name, "Gelu") as scope:
        x = convert(features, name="features")
        curve = tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)) if approximate else erf(x / math.sqrt(2))
        return multiply(0.5 * x, 1 + curve, name=scope)
