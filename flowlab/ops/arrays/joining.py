"""Joining tensors, and taking them apart."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.definition import ANY, INDEX, OpDef, Spec
from flowlab.engine.dispatch import convert, holds_tensors
from flowlab.engine.gradient_rules import Joint
from flowlab.engine.modes import op_scope
from flowlab.engine.nodes import Node
from flowlab.engine.slices import SlicedGradient
from flowlab.engine.static_values import constant_dims
from flowlab.engine.tensor_shape import Dimension
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import Array, settled
from flowlab.messages import fail
from flowlab.ops.arguments import check_positive
from flowlab.ops.arrays.filled import zeros_like
from flowlab.ops.arrays.gathering import BOOLEAN_MASK, sliced
from flowlab.ops.arrays.reshaping import with_new_axis
from flowlab.ops.element_rules.axes import around_new_axis, kept_by, reduced
from flowlab.ops.element_rules.linear import EVERY, MOVED, Moved
from flowlab.ops.identity import IDENTITY
from flowlab.ops.math.broadcasting import shape_of
from flowlab.ops.math.casting import cast
from flowlab.ops.readings import reads
from flowlab.ops.shape_rules import (
    axis_of,
    known_int,
    require_rank,
    same_dims,
    shape_error,
    unknown_sizes,
    with_size,
)


def _pack_spec(*values: Tensor, axis: int) -> Spec:
    dims = same_dims(*values)
    if dims is None:
        return values[0].dtype, None
    axis = axis_of(values[0], axis, len(dims) + 1)
    return values[0].dtype, (*dims[:axis], len(values), *dims[axis:])


PACK = OpDef(
    "Pack",
    {"*values": ANY},
    kernel=lambda *values, axis: np.concatenate([with_new_axis(value, axis) for value in values], axis),
    infer=_pack_spec,
    gradient=Joint(
        "unstack({g})", lambda gs, node, wanted: UNPACK.node(gs[0], num=len(wanted), **node.attrs).outputs
    ),
    formula="stack({values})",
    rearranges=True,
    elements=Moved(EVERY),
    axes=around_new_axis(EVERY),
    defaults={"axis": 0},
).having("portable")


def _unpack_specs(value: Tensor, *, num: int, axis: int) -> list[Spec]:
    if value.dims is None:
        return [(value.dtype, None)] * num
    axis = axis_of(value, axis, len(value.dims))
    if value.dims[axis] not in (None, num):
        raise shape_error("ops.unstack_count", value, axis=axis, num=num)
    return [(value.dtype, value.dims[:axis] + value.dims[axis + 1 :])] * num


def _unpack(value: Array, *, num: int, axis: int) -> list[Array]:
    rows = np.moveaxis(value, axis, 0)
    if len(rows) != num:
        raise ValueError
    return [settled(rows[row, ...]) for row in range(num)]


def or_zeros(gradients: Any, tensors: Any) -> list[Tensor]:
    """The gradients of an op's outputs, with zeros for each output that has none."""
    return [zeros_like(tensor) if g is None else g for g, tensor in zip(gradients, tensors, strict=True)]


UNPACK: OpDef = OpDef(
    "Unpack",
    {"value": ANY},
    kernel=_unpack,
    infer=_unpack_specs,
    gradient=Joint(
        "stack({g})", lambda gs, node, wanted: [PACK(*or_zeros(gs, node.outputs), axis=node.attrs["axis"])]
    ),
    formula="unstack({value})",
    many_outputs=True,
    rearranges=True,
    elements=MOVED,
    axes=reduced,
    defaults={"axis": 0},
).having("portable")


def stack(values: Any, axis: int = 0, name: str = "stack") -> Tensor:
    """Join tensors of one shape along a new axis."""
    if not isinstance(values, list | tuple):
        if axis == 0:
            return convert(values, name=name)
        values = unstack(values)
    if axis == 0 and not holds_tensors(values):
        return convert(values, name=name)
    return PACK(*values, axis=axis, name=name) if values else convert([], name=name)


def unstack(value: Any, num: int | None = None, axis: int = 0, name: str = "unstack") -> list[Tensor]:
    """The slices of a tensor along one axis."""
    value = convert(value)
    if num is None and value.dims is not None:
        num = value.dims[axis_of(value, axis, len(value.dims))]
    if num is None:
        raise shape_error("ops.unstack_unknown", value, axis=axis)
    return list(UNPACK.node(value, num=int(num), axis=axis, name=name).outputs)


def _concat_spec(axis: Tensor, *values: Tensor) -> Spec:
    ranked = [(x, x.dims) for x in values if x.dims is not None]
    along = known_int(axis)
    if not ranked or along is None:
        return values[0].dtype, unknown_sizes(len(ranked[0][1]) if ranked else None)
    first, dims = ranked[0]
    if not dims:
        raise fail(ValueError, "arrays.concat_scalars", x=first)
    along = axis_of(first, along, len(dims))
    others: shapes.Dims = with_size(dims, along, None)
    for x, x_dims in ranked:
        if len(x_dims) != len(dims) or not shapes.compatible(others, with_size(x_dims, along, None)):
            raise shape_error("arrays.concat", first, x, axis=along)
        others = shapes.merged(others, with_size(x_dims, along, None))
    sizes = tuple(None if x.dims is None else x.dims[along] for x in values)
    return values[0].dtype, with_size(others or (), along, sum(sizes) if shapes.is_known(sizes) else None)


def _concat_back(gradients: Sequence[Tensor], node: Node, wanted: Sequence[bool]) -> list[Tensor | None]:
    axis, *values = node.inputs
    along = known_int(axis)
    known = [None if x.dims is None or along is None else x.dims[along] for x in values]
    sizes = [shape_of(x)[axis] if size is None else size for x, size in zip(values, known, strict=True)]
    (g,), rank = gradients, len(node.outputs[0].dims or ())
    if not isinstance(g, SlicedGradient) or along is None or not rank:
        return [None, *SPLIT_V.node(g, sizes, axis, num_split=len(values)).outputs]
    if along % rank == 0:
        return [None, *_dealt_rows(g, values, sizes)]
    columns = SPLIT_V.node(g.slices.values, sizes, axis, num_split=len(values)).outputs
    return [None, *(sliced(part, g.slices.indices, x) for part, x in zip(columns, values, strict=True))]


def _dealt_rows(g: SlicedGradient, tables: Sequence[Tensor], heights: Sequence[Any]) -> Iterator[Tensor]:
    """Each of several stacked tables gets the slices that fall in it."""
    rows = g.slices.indices
    for table, height in zip(tables, heights, strict=True):
        height = cast(height, rows.dtype) if isinstance(height, Tensor) else height
        is_inside = (rows >= 0) & (rows < height)
        yield sliced(
            BOOLEAN_MASK(g.slices.values, is_inside, axis=0), BOOLEAN_MASK(rows, is_inside, axis=0), table
        )
        rows = rows - height


CONCAT: OpDef = OpDef(
    "ConcatV2",
    {"axis": INDEX, "*values": ANY},
    kernel=lambda axis, *values: np.concatenate(values, axis.item()),
    infer=_concat_spec,
    gradient=Joint("split({g})", _concat_back, takes_slices=True),
    formula="concat({values})",
    rearranges=True,
    elements=Moved(slice(1, None)),
    axes=kept_by(slice(1, None)),
)


@reads(CONCAT.type)
def _read_concat(*inputs: Tensor, name: str) -> Tensor:
    """TensorFlow gives the axis last, and flowlab first. Nothing else among them can be a scalar."""
    axis, *values = inputs if inputs[0].dims == () else (inputs[-1], *inputs[:-1])
    return CONCAT(axis, *values, name=name)


def concat(values: Any, axis: Any, name: str | None = "concat") -> Tensor:
    """Join tensors end to end along an axis that they already have."""
    if isinstance(values, int) and isinstance(axis, list | tuple):
        raise fail(ValueError, "arrays.concat_order")
    if not isinstance(values, list | tuple):
        values = [values]
    if not values:
        raise fail(ValueError, "ops.needs_list", function="concat")
    if len(values) == 1:
        with op_scope(name, "concat"):
            # As in `concat(a, b)`.
            if isinstance(axis, Operand) and (axis.dims or not axis.dtype.is_integer):
                raise fail(ValueError, "ops.needs_list", function="concat")
            return IDENTITY(values[0], name=name or "concat")
    return CONCAT(axis, *values, name=name or "concat")


def _cut(value: Array, sizes: list[int], axis: int) -> list[Array]:
    if sum(sizes) != value.shape[axis] or min(sizes) < 0:
        raise ValueError
    before = (slice(None),) * (axis % value.ndim)
    return [value[(*before, slice(*bounds))] for bounds in pairwise(accumulate(sizes, initial=0))]


def _split_axis(value: Tensor, split_dim: Tensor) -> int | None:
    axis = known_int(split_dim)
    return None if axis is None or value.dims is None else axis_of(value, axis, len(value.dims))


def _even_specs(split_dim: Tensor, value: Tensor, *, num_split: int) -> list[Spec]:
    axis = _split_axis(value, split_dim)
    if axis is None or value.dims is None:
        return [(value.dtype, unknown_sizes(value.ndim))] * num_split
    size = value.dims[axis]
    if size is not None and size % num_split:
        raise shape_error("arrays.split_evenly", value, axis=axis, size=size, parts=num_split)
    return [(value.dtype, with_size(value.dims, axis, size and size // num_split))] * num_split


SPLIT = OpDef(
    "Split",
    {"split_dim": INDEX, "value": ANY},
    kernel=lambda split_dim, value, *, num_split: _cut(
        value, [value.shape[split_dim.item()] // num_split] * num_split, split_dim.item()
    ),
    infer=_even_specs,
    gradient=Joint(
        "concat({g})", lambda gs, node, wanted: [None, CONCAT(node.inputs[0], *or_zeros(gs, node.outputs))]
    ),
    formula="split({value})",
    many_outputs=True,
    rearranges=True,
    elements=Moved(slice(1, 2)),
    axes=kept_by(slice(1, 2)),
).having("portable")


def _with_rest(sizes: Sequence[Any], whole: int | None) -> list[Any]:
    """The sizes, with whatever the others leave in place of a -1."""
    rest = None if whole is None or None in sizes else whole - sum(sizes) - 1
    return [rest if size == -1 else size for size in sizes]


def _uneven_specs(value: Tensor, size_splits: Tensor, split_dim: Tensor, *, num_split: int) -> list[Spec]:
    require_rank(size_splits, 1)
    axis = _split_axis(value, split_dim)
    if axis is None or value.dims is None:
        return [(value.dtype, unknown_sizes(value.ndim))] * num_split
    given, whole = constant_dims(size_splits) or (None,) * num_split, value.dims[axis]
    sizes = _with_rest(given, whole)
    misfit = whole is not None and None not in sizes and (sum(sizes) != whole or min(sizes) < 0)
    if misfit or given.count(-1) > 1 or len(given) != num_split:
        raise shape_error("arrays.split_sizes", value, axis=axis, sizes=list(given))
    return [(value.dtype, with_size(value.dims, axis, size)) for size in sizes]


SPLIT_V: OpDef = OpDef(
    "SplitV",
    {"value": ANY, "size_splits": INDEX, "split_dim": INDEX},
    kernel=lambda value, size_splits, split_dim, *, num_split: _cut(
        value, _with_rest(size_splits.tolist(), value.shape[split_dim.item()]), split_dim.item()
    ),
    infer=_uneven_specs,
    gradient=Joint(
        "concat({g})",
        lambda gs, node, wanted: [CONCAT(node.inputs[2], *or_zeros(gs, node.outputs)), None, None],
    ),
    formula="split({value}, {size_splits})",
    many_outputs=True,
    rearranges=True,
    elements=MOVED,
    axes=kept_by(slice(1)),
).having("portable")


def split(
    value: Any, num_or_size_splits: Any, axis: Any = 0, num: int | None = None, name: str | None = "split"
) -> list[Tensor]:
    """Cut a tensor along an axis: into a number of equal parts, or into parts of the listed sizes."""
    if isinstance(value, int) and isinstance(axis, Operand):
        raise fail(TypeError, "arrays.split_order")
    if isinstance(num_or_size_splits, int | np.integer | Dimension):
        parts = int(num_or_size_splits)
        check_positive(num_or_size_splits=parts)
        return list(SPLIT.node(axis, value, num_split=parts, name=name or "split").outputs)
    sizes = convert(num_or_size_splits)
    require_rank(sizes, 1)
    num = num or shapes.element_count(sizes.dims)
    if not num:
        raise fail(ValueError, "arrays.needs_argument", function="split", argument="num")
    return list(SPLIT_V.node(value, sizes, axis, num_split=num, name=name or "split").outputs)
