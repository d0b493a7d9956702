"""Broadcasting, and its reverse. A value that was copied gets the sum of the copies' gradients."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from flowlab.engine import dtypes, shapes
from flowlab.engine.definition import ANY, INDEX, INTEGERS, NUMBERS, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.gradient_rules import SHAPE_ONLY, Pullback
from flowlab.engine.tensor_shape import TensorShape
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array, settled
from flowlab.messages import fail
from flowlab.ops.element_rules.axes import aligned
from flowlab.ops.element_rules.linear import MOVED, SUMMED
from flowlab.ops.shape_rules import can_stretch, dims_from, spelt

SHAPE = OpDef(
    "Shape",
    {"input": ANY},
    kernel=lambda input, *, out_type: np.array(input.shape, out_type.storage),
    infer=lambda input, *, out_type: (out_type, (input.ndim,)),
    foresee=lambda input, *, out_type: None if input.dims is None else np.array(input.dims, object),
    gradient=SHAPE_ONLY,
    formula="shape({input})",
    defaults={"out_type": dtypes.int32},
).having("measures", "portable")


def shape_of(x: Tensor) -> Tensor:
    """The sizes of `x`: a constant where they are known, so that `x` need not be computed or kept."""
    if shapes.is_known(x.dims):
        return convert(np.array(x.dims, np.int32), dtypes.int32, "Shape", like=x)
    return SHAPE(x, out_type=dtypes.int32)


def _broadcast_spec(input: Tensor, shape: Tensor) -> Spec:
    dims = dims_from(shape)
    if not can_stretch(input.dims, dims):
        raise fail(ValueError, "ops.broadcast_to", x=input, has=spelt(input), wanted=shapes.spell(dims))
    return input.dtype, dims


BROADCAST_TO = OpDef(
    "BroadcastTo",
    {"input": ANY, "shape": INDEX},
    kernel=lambda input, shape: settled(np.full(shape.tolist(), input, input.dtype)),
    infer=_broadcast_spec,
    gradient=[Pullback("Σ {g}", lambda g, input, shape, out: SUM_TO_SHAPE(g, shape_of(input))), None],
    formula="broadcast({input})",
    elements=MOVED,
    axes=lambda site: {0: aligned(site)[0]},
).having("copies", "portable")


def _copied_axes(rank: int, sizes: tuple[int, ...]) -> tuple[int, ...]:
    added = rank - len(sizes)
    return (*range(added), *(added + axis for axis, size in enumerate(sizes) if size == 1))


def _sum_to_shape(input: Array, shape: Array) -> Array:
    sizes = tuple(shape.tolist())
    if input.shape == sizes:
        return input
    axes = _copied_axes(input.ndim, sizes)
    return settled(np.add.reduce(input, axes, input.dtype, keepdims=True).reshape(sizes))


def _inline_sum(input: Tensor, shape: Tensor) -> str:
    sizes = dims_from(shape)
    if not (shapes.is_known(input.dims) and shapes.is_known(sizes) and input.dtype.is_floating):
        return ""
    if sizes == input.dims:
        return "{input}"
    if not sizes or sizes == input.dims[1:]:
        return f"np.add.reduce({{input}}, {0 if sizes else None})"
    return f"np.add.reduce({{input}}, {_copied_axes(len(input.dims), sizes)}).reshape({sizes})"


SUM_TO_SHAPE: OpDef = OpDef(
    "SumToShape",
    {"input": NUMBERS, "shape": INDEX},
    kernel=_sum_to_shape,
    inline=_inline_sum,
    infer=lambda input, shape: (input.dtype, dims_from(shape)),
    gradient=[
        Pullback("broadcast({g})", lambda g, input, shape, out: BROADCAST_TO(g, shape_of(input))),
        None,
    ],
    formula="Σ {input}",
    symbol="Σ",
    elements=SUMMED,
)


def broadcast_to(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """Copy `input` along new axes and axes of size 1, to fill `shape`."""
    return BROADCAST_TO(input, shape, name=name)


def _broadcast_args_spec(s0: Tensor, s1: Tensor) -> Spec:
    first, second = dims_from(s0), dims_from(s1)
    return s0.dtype, (None if first is None or second is None else len(_joint_dims(first, second) or ()),)


def _joint_dims(first: shapes.Dims, second: shapes.Dims) -> shapes.Dims:
    try:
        return shapes.broadcast(first, second)
    except ValueError:
        raise fail(
            ValueError, "ops.broadcast_shapes", x=shapes.spell(first), y=shapes.spell(second)
        ) from None


BROADCAST_ARGS = OpDef(
    "BroadcastArgs",
    {"s0": INTEGERS, "s1": INTEGERS},
    kernel=lambda s0, s1: np.array(_joint_dims(*(tuple(map(int, s.tolist())) for s in (s0, s1))), s0.dtype),
    infer=_broadcast_args_spec,
    gradient=SHAPE_ONLY,
    formula="broadcast_shape({s0}, {s1})",
    symbol="shape",
).having("portable")


def broadcast_dynamic_shape(shape_x: Any, shape_y: Any) -> Tensor:
    """The shape of an elementwise op's result, from vectors of its operands' sizes."""
    return BROADCAST_ARGS(shape_x, shape_y)


def broadcast_static_shape(shape_x: Any, shape_y: Any) -> TensorShape:
    """The static shape of an elementwise op's result, from its operands' static shapes."""
    return TensorShape(_joint_dims(TensorShape(shape_x).sizes, TensorShape(shape_y).sizes))


def unbroadcast(gradient: Tensor, x: Tensor, others: Sequence[Tensor]) -> Tensor:
    """Sum a gradient over the axes along which `x` was broadcast against `others`."""
    if any(_may_stretch(other, x) for other in others):
        return SUM_TO_SHAPE(gradient, shape_of(x))
    return gradient


def _may_stretch(other: Tensor, x: Tensor) -> bool:
    if other is x or other.dims == ():
        return False
    if other.dims is None or x.dims is None or len(other.dims) > len(x.dims):
        return True
    pairs = zip_longest(reversed(x.dims), reversed(other.dims), fillvalue=1)
    return any(mine in (1, None) and theirs != 1 for mine, theirs in pairs)
