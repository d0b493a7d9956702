"""Asking a tensor its shape, and giving the same elements another one. Gradients just go back to the old shape."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from flowlab.engine import dtypes, shapes
from flowlab.engine.definition import ANY, INDEX, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.gradient_rules import DISCRETE, SHAPE_ONLY, Pullback
from flowlab.engine.modes import executing_eagerly, op_scope
from flowlab.engine.static_values import constant_dims, constant_value
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array, settled
from flowlab.messages import fail
from flowlab.ops.arguments import either
from flowlab.ops.element_rules.linear import MOVED
from flowlab.ops.math import complex_numbers
from flowlab.ops.math.broadcasting import SHAPE, shape_of
from flowlab.ops.shape_rules import (
    axis_of,
    known_int,
    per_axis,
    require_rank,
    shape_error,
    spelt,
    unknown_sizes,
)

SIZE = OpDef(
    "Size",
    {"input": ANY},
    kernel=lambda input, *, out_type: out_type.storage.type(input.size),
    infer=lambda input, *, out_type: (out_type, ()),
    foresee=lambda input, *, out_type: shapes.element_count(input.dims),
    gradient=SHAPE_ONLY,
    formula="size({input})",
    defaults={"out_type": dtypes.int32},
).having("measures", "portable")

RANK = OpDef(
    "Rank",
    {"input": ANY},
    kernel=lambda input: np.int32(input.ndim),
    infer=lambda input: (dtypes.int32, ()),
    foresee=lambda input: input.ndim,
    gradient=SHAPE_ONLY,
    formula="rank({input})",
).having("measures", "portable")


def shape(input: Any, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    """The size of each axis, as a tensor. Unlike `input.shape`, a run knows all of them."""
    return _measured(SHAPE, input, name, out_type=dtypes.as_dtype(out_type or dtypes.int32))


def shape_n(input: Any, out_type: Any = dtypes.int32, name: str | None = None) -> list[Tensor]:
    """The shape of each of several tensors."""
    return [shape(tensor, name or "ShapeN", out_type) for tensor in input]


def size(input: Any, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    """The number of elements."""
    return _measured(SIZE, input, name, out_type=dtypes.as_dtype(out_type or dtypes.int32))


def size_along(x: Tensor, axis: int) -> Any:
    """One of a tensor's sizes: a number where it is known, else a tensor."""
    size = x.dims[axis] if x.dims else None
    return shape(x)[axis] if size is None else size


def rank(input: Any, name: str | None = None) -> Tensor:
    """The number of axes."""
    return _measured(RANK, input, name)


def _measured(definition: OpDef, input: Any, name: str | None, **attrs: Any) -> Tensor:
    """As in TensorFlow, what the static shape already says becomes a constant, so `input` need not run."""
    with op_scope(name, definition.type) as scope:
        input = convert(input)
        assert definition.foresee is not None
        answer = definition.foresee(input, **attrs)
        if answer is None or None in np.ravel(answer):
            return definition(input, name=scope, **attrs)
        dtype = attrs.get("out_type", dtypes.int32)
        return convert(np.array(answer, dtype.storage), dtype, scope, like=input)


def _reshape_spec(tensor: Tensor, shape: Tensor) -> Spec:
    if shape.dims is not None and len(shape.dims) != 1:
        raise fail(ValueError, "ops.shape_not_vector", shape=shape, rank=len(shape.dims))
    wanted = constant_dims(shape)
    if wanted is None:
        return tensor.dtype, None
    if wanted.count(-1) > 1 or any(size is not None and size < -1 for size in wanted):
        raise fail(ValueError, "arrays.reshape_wildcards", x=tensor, wanted=shapes.spell(wanted))
    count, stated = shapes.element_count(tensor.dims), tuple(size for size in wanted if size != -1)
    rest = None
    if count is not None and shapes.is_known(stated):
        room = math.prod(stated)
        facts = {"x": tensor, "shape": spelt(tensor), "elements": count, "wanted": wanted, "room": room}
        if -1 not in wanted and count != room:
            raise fail(ValueError, "arrays.reshape_count", **facts)
        if -1 in wanted and (count % room if room else count):
            raise fail(ValueError, "arrays.reshape_remainder", **facts)
        rest = count // room if room else None
    return tensor.dtype, tuple(rest if size == -1 else size for size in wanted)


def _reshape(tensor: Array, shape: Array) -> Array:
    sizes = list(shape.tolist())
    if not sizes:
        return settled(tensor.reshape(()))
    if min(sizes) < -1:
        raise ValueError
    return tensor.reshape(sizes)


def _inline_reshape(input_name: str, infer: Callable[..., Spec]) -> Callable[..., str]:
    """Where the compiler knows both shapes, the op is NumPy's `reshape` with the sizes written out."""

    def inline(x: Tensor, *others: Tensor, **attrs: Any) -> str:
        try:
            _, dims = infer(x, *others, **attrs)
        except ValueError:
            return ""
        return (
            f"{{{input_name}}}.reshape({dims})"
            if dims and shapes.is_known(dims) and shapes.is_known(x.dims)
            else ""
        )

    return inline


def _back_to_shape(input_name: str) -> Pullback:
    return Pullback(
        f"reshape({{g}}, shape({{{input_name}}}))", lambda g, x, *rest, **attrs: RESHAPE(g, shape_of(x))
    )


RESHAPE: OpDef = OpDef(
    "Reshape",
    {"tensor": ANY, "shape": INDEX},
    kernel=_reshape,
    inline=_inline_reshape("tensor", _reshape_spec),
    infer=_reshape_spec,
    gradient=[_back_to_shape("tensor"), None],
    formula="reshape({tensor}, {shape})",
    rearranges=True,
    elements=MOVED,
).having("passes_on", "views", "portable")


def reshape(tensor: Any, shape: Any, name: str | None = None) -> Tensor:
    """The same elements in the same order, in another shape. One size may be -1: whatever is left."""
    if isinstance(shape, list | tuple) and any(size is None for size in shape):
        raise fail(ValueError if executing_eagerly() else TypeError, "arrays.reshape_none")
    return RESHAPE(tensor, shape, name=name)


def _expand_spec(input: Tensor, dim: Tensor) -> Spec:
    axis = known_int(dim)
    if input.dims is None or axis is None:
        return input.dtype, None
    axis = axis_of(input, axis, len(input.dims) + 1)
    return input.dtype, (*input.dims[:axis], 1, *input.dims[axis:])


def with_new_axis(value: Array, axis: int) -> Array:
    """`np.expand_dims`, several times as fast."""
    before = axis if axis >= 0 else axis + value.ndim + 1
    if before < 0:
        raise ValueError
    return value[(slice(None),) * before + (None,)]


EXPAND_DIMS = OpDef(
    "ExpandDims",
    {"input": ANY, "dim": INDEX},
    kernel=lambda input, dim: with_new_axis(input, dim.item()),
    inline=_inline_reshape("input", _expand_spec),
    infer=_expand_spec,
    gradient=[_back_to_shape("input"), None],
    formula="expand_dims({input}, {dim})",
    symbol="expand",
    rearranges=True,
    elements=MOVED,
).having("passes_on", "views", "portable")


def expand_dims(input: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Tensor:
    """Insert an axis of size 1."""
    axis = either("axis", axis, "dim", dim)
    if axis is None:
        raise fail(ValueError, "arrays.needs_argument", function="expand_dims", argument="axis")
    return EXPAND_DIMS(input, axis, name=name)


def _squeeze_spec(input: Tensor, *, squeeze_dims: tuple[int, ...]) -> Spec:
    dims = input.dims
    if dims is None or (not squeeze_dims and None in dims):
        return input.dtype, None
    if not squeeze_dims:
        return input.dtype, tuple(size for size in dims if size != 1)
    axes = [axis_of(input, axis, len(dims)) for axis in squeeze_dims]
    for axis in axes:
        if dims[axis] not in (1, None):
            raise shape_error("arrays.squeeze", input, axis=axis, size=dims[axis])
    return input.dtype, tuple(size for axis, size in enumerate(dims) if axis not in axes)


SQUEEZE = OpDef(
    "Squeeze",
    {"input": ANY},
    kernel=lambda input, *, squeeze_dims: settled(input.squeeze(squeeze_dims or None)),
    inline=_inline_reshape("input", _squeeze_spec),
    infer=_squeeze_spec,
    gradient=[_back_to_shape("input")],
    formula="squeeze({input})",
    rearranges=True,
    elements=MOVED,
    defaults={"squeeze_dims": ()},
).having("passes_on", "views", "portable")


def squeeze(input: Any, axis: Any = None, name: str | None = None, squeeze_dims: Any = None) -> Tensor:
    """Remove the given axes, which must have size 1, or else all axes of size 1."""
    axis = either("axis", axis, "squeeze_dims", squeeze_dims)
    axes = () if axis is None else tuple(dict.fromkeys(map(int, np.ravel(axis))))
    return SQUEEZE(input, squeeze_dims=axes, name=name)


def without_column(x: Tensor, other: Tensor) -> Tensor:
    """`x` without a last axis of size 1 that `other` lacks."""
    has_column = x.dims and other.ndim == len(x.dims) - 1 and x.dims[-1] in (1, None)
    return squeeze(x, -1) if has_column else x


def _inverse_spec(x: Tensor) -> Spec:
    require_rank(x, 1)
    return x.dtype, x.dims


def _invert_permutation(x: Array) -> Array:
    inverse = x.argsort()
    if x[inverse].tolist() != list(range(len(x))):
        raise fail(ValueError, "arrays.not_a_permutation", values=x.tolist(), last=len(x) - 1)
    return inverse.astype(x.dtype)


INVERT_PERMUTATION = OpDef(
    "InvertPermutation",
    {"x": INDEX},
    kernel=_invert_permutation,
    infer=_inverse_spec,
    gradient=DISCRETE,
    formula="inverse({x})",
)


def invert_permutation(x: Any, name: str | None = None) -> Tensor:
    """The permutation that undoes `x`."""
    return INVERT_PERMUTATION(x, name=name)


def _transpose_spec(x: Tensor, perm: Tensor) -> Spec:
    order = per_axis(x, perm, "perm")
    if not shapes.is_known(order):
        return x.dtype, unknown_sizes(None if order is None else len(order))
    rank = len(order)
    if sorted(axis + rank if axis < 0 else axis for axis in order) != list(range(rank)):
        raise fail(ValueError, "arrays.not_a_permutation", values=list(order), last=rank - 1)
    return x.dtype, tuple(None if x.dims is None else x.dims[axis] for axis in order)


def _transpose_back(g: Tensor, x: Tensor, perm: Tensor, out: Tensor) -> Tensor:
    order = constant_value(perm)
    return TRANSPOSE(g, INVERT_PERMUTATION(perm) if order is None else (order % max(len(order), 1)).argsort())


TRANSPOSE: OpDef = OpDef(
    "Transpose",
    {"x": ANY, "perm": INDEX},
    kernel=lambda x, perm: x.transpose(perm.tolist()),
    infer=_transpose_spec,
    gradient=[Pullback("transpose({g})", _transpose_back), None],
    formula="transpose({x}, {perm})",
    symbol="ᵀ",
    rearranges=True,
    elements=MOVED,
    axes=lambda site: {0: (site.inputs[1] % site.out.ndim).tolist()},
).having("views", "portable")

AXES_BACKWARDS = OpDef(
    "AxesBackwards",
    {"input": ANY},
    kernel=lambda input: np.arange(input.ndim - 1, -1, -1, dtype=np.int32),
    infer=lambda input: (dtypes.int32, (input.ndim,)),
    gradient=SHAPE_ONLY,
    formula="reversed(axes({input}))",
    symbol="axes",
)


def transpose(a: Any, perm: Any = None, name: str | None = "transpose", conjugate: bool = False) -> Tensor:
    """Reorder the axes: axis i of the result is axis `perm[i]` of `a`. By default they are reversed."""
    with op_scope(name, "transpose") as scope:
        a = convert(a, name="a")
        if conjugate and a.dtype.is_complex:
            a = complex_numbers.conj(a)
        if perm is None:
            perm = AXES_BACKWARDS(a) if a.ndim is None else list(range(a.ndim))[::-1]
        return TRANSPOSE(a, perm, name=scope)
