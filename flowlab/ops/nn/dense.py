"""The small parts of a layer: its bias, its dropout, its embeddings and its penalty."""

from numbers import Real
from typing import Any

import numpy as np

from flowlab.engine import dtypes, shapes
from flowlab.engine.definition import FLOATS, NUMBERS, Into, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.gradient_rules import Pullback
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arguments import check_choice
from flowlab.ops.arrays.gathering import gather
from flowlab.ops.arrays.joining import concat
from flowlab.ops.arrays.reshaping import reshape, size_along
from flowlab.ops.element_rules.lanes import HalfSquares
from flowlab.ops.element_rules.pointwise import ADDED
from flowlab.ops.linalg.matrix_product import matmul
from flowlab.ops.math.arithmetic import add, multiply
from flowlab.ops.math.broadcasting import SUM_TO_SHAPE, shape_of
from flowlab.ops.math.casting import cast
from flowlab.ops.math.clipping import clip_by_norm
from flowlab.ops.nn.activations import relu
from flowlab.ops.random.distributions import random_uniform
from flowlab.ops.readings import reads
from flowlab.ops.shape_rules import require_least_rank, require_rank, shape_error, spelt


def _bias_add(value: Array, bias: Array) -> Array:
    if value.shape[-1:] != bias.shape:
        raise ValueError
    return value + bias


def _bias_spec(value: Tensor, bias: Tensor) -> Spec:
    require_least_rank(value, 1)
    require_rank(bias, 1)
    if value.dims is None:
        return value.dtype, None
    if not shapes.compatible(value.dims[-1:], bias.dims):
        raise shape_error("nn.bias_shape", value, bias=bias, bias_shape=spelt(bias))
    return value.dtype, shapes.merged(value.dims, bias.dims and (*value.dims[:-1], *bias.dims))


BIAS_ADD = OpDef(
    "BiasAdd",
    {"value": NUMBERS, "bias": NUMBERS},
    kernel=_bias_add,
    into=Into("np.add({value}, {bias}, out={out})"),
    infer=_bias_spec,
    gradient=[
        Pullback("{g}", lambda g, value, bias, out: g),
        Pullback("Σ {g}", lambda g, value, bias, out: SUM_TO_SHAPE(g, shape_of(bias))),
    ],
    formula="{value} + {bias}",
    symbol="+",
    elements=ADDED,
).having("adds", "copies")

L2_LOSS = OpDef(
    "L2Loss",
    {"t": FLOATS},
    kernel=lambda t: np.vdot(t, t) / 2,
    infer=lambda t: (t.dtype, ()),
    gradient=[Pullback("{g} × {t}", lambda g, t, out: g * t)],
    formula="Σ {t}² / 2",
    symbol="L2",
    elements=HalfSquares(),
).having("totals", "portable")


@reads("BiasAdd")
def bias_add(value: Any, bias: Any, data_format: str | None = None, name: str | None = None) -> Tensor:
    """Add a vector with one number for each channel."""
    if data_format is None or not data_format.startswith("NC"):
        return BIAS_ADD(value, bias, name=name)
    with op_scope(name, "BiasAdd") as scope:
        x = convert(value)
        return add(x, reshape(convert(bias, like=x), [-1] + [1] * (len(x.shape) - 2)), name=scope)


def xw_plus_b(x: Any, weights: Any, biases: Any, name: str | None = None) -> Tensor:
    """x · weights + biases."""
    with op_scope(name, "xw_plus_b") as scope:
        return bias_add(matmul(x, weights), biases, name=scope)


def relu_layer(x: Any, weights: Any, biases: Any, name: str | None = None) -> Tensor:
    """relu(x · weights + biases)."""
    with op_scope(name, "relu_layer") as scope:
        return relu(bias_add(matmul(x, weights), biases), name=scope)


def l2_loss(t: Any, name: str | None = None) -> Tensor:
    """Half the sum of the squares."""
    return L2_LOSS(t, name=name)


def dropout(
    x: Any, rate: Any, noise_shape: Any = None, seed: int | None = None, name: str | None = None
) -> Tensor:
    """Set each element to 0 with chance `rate`, and scale up the rest so that the expected sum stays the same."""
    with op_scope(name, "dropout"):
        x = convert(x, name="x")
        if not x.dtype.is_floating:
            raise fail(ValueError, "nn.dropout_dtype", x=x, dtype=x.dtype.name)
        if isinstance(rate, Real) and not 0 <= float(rate) < 1:
            raise fail(ValueError, "nn.dropout_rate", rate=f"{rate:g}", keep=f"{1 - float(rate):g}")
        if isinstance(rate, Real) and rate == 0:
            return convert(x)
        rate = convert(rate, x.dtype, "rate")
        require_rank(rate, 0)
        if rate.dims is None:  # As a placeholder with no shape is. It must not blur the shape of the result.
            rate = reshape(rate, [])
        noise = random_uniform(_noise_shape(x, noise_shape), dtype=x.dtype, seed=seed)
        return multiply(x * (1 / (1 - rate)), cast(noise >= rate, x.dtype), name="mul")


def _noise_shape(x: Tensor, given: Any) -> Any:
    if not isinstance(given, list | tuple):
        return shape_of(x) if given is None else given
    # The noise is broadcast, so its sizes go with the last axes.
    return [size_along(x, axis) if size is None else size for axis, size in enumerate(given, -len(given))]


def embedding_lookup(params: Any, ids: Any, max_norm: Any = None, name: str | None = None) -> Tensor:
    """The rows of `params` that `ids` number."""
    return look_up(params, ids, "div", max_norm, name)


def look_up(params: Any, ids: Any, strategy: str, max_norm: Any = None, name: str | None = None) -> Tensor:
    """Look up rows in one table, or in a list of its shards, among which `strategy` deals the rows."""
    check_choice("partition_strategy", strategy, "mod", "div")
    shards = list(params) if isinstance(params, list | tuple) else [params]
    with op_scope(name, "embedding_lookup") as scope:
        if len(shards) > 1 and strategy == "mod":
            starts = np.cumsum([0, *(size_along(convert(shard), 0) for shard in shards[:-1])])
            numbers = cast(ids, dtypes.int64)
            ids = gather(starts, numbers % len(shards)) + numbers // len(shards)
        table = shards[0] if len(shards) == 1 else concat(shards, 0)
        if max_norm is None:
            return gather(table, ids, name=scope)
        rows = gather(table, ids)
        return clip_by_norm(rows, max_norm, list(range(1 - len(convert(table).shape), 0)), name=scope)
