"""Picking elements by index or by mask. An element's gradient is the sum over all the times it was picked."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.definition import ANY, BOOL, INDEX, VARIABLE, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.element_rule import Site, Sources
from flowlab.engine.gradient_rules import Pullback
from flowlab.engine.modes import graph_for, op_scope
from flowlab.engine.slices import IndexedSlices, SlicedGradient
from flowlab.engine.state import Cell
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import Array, settled
from flowlab.messages import fail
from flowlab.ops.arrays.filled import blank
from flowlab.ops.arrays.reshaping import RESHAPE
from flowlab.ops.element_rules.linear import MOVED, SUMMED, LookedUp
from flowlab.ops.math.broadcasting import shape_of
from flowlab.ops.math.comparisons import not_equal
from flowlab.ops.shape_rules import axis_of, dims_from, known_int, require_least_rank, shape_error

_LARGE_TABLE = 1 << 16  # With fewer elements, copying it at each update is as quick.


def check_range(indices: Array, size: int) -> None:
    """NumPy counts a negative index from the end. TensorFlow refuses it."""
    if indices.size and not (indices.min() >= 0 and indices.max() < size):
        index = next(index for index in np.ravel(indices) if not 0 <= index < size)
        raise fail(ValueError, "indexing.not_in_range", index=index, size=size, last=size - 1)


def _selector(shape: Sequence[int], indices: Array, axis: int, batch_dims: int) -> tuple[Any, ...]:
    """NumPy's index for a gather from an array of this shape."""
    check_range(indices, shape[axis])
    axis %= len(shape)
    if not batch_dims:
        return (*[slice(None)] * axis, indices, ...)
    batch_dims = batch_dims if batch_dims > 0 else batch_dims + indices.ndim
    batch, picks = indices.shape[:batch_dims], indices.shape[batch_dims:]
    if batch != tuple(shape[:batch_dims]):
        raise ValueError
    outer = np.indices((*shape[:axis], *[1] * len(picks)), sparse=True)[:axis]
    return (*outer, indices.reshape(batch + (1,) * (axis - batch_dims) + picks), ...)


def _gather_spec(params: Tensor, indices: Tensor, axis: Tensor, *, batch_dims: int) -> Spec:
    require_least_rank(params, 1)
    along = known_int(axis)
    if params.dims is None or indices.dims is None or along is None:
        return params.dtype, None
    along = axis_of(params, along, len(params.dims))
    shared = batch_dims if batch_dims >= 0 else batch_dims + len(indices.dims)
    if not 0 <= shared <= along or not shapes.compatible(params.dims[:shared], indices.dims[:shared]):
        raise shape_error("indexing.batch", params, indices, shared=batch_dims)
    return params.dtype, params.dims[:along] + indices.dims[shared:] + params.dims[along + 1 :]


def _rows_spec(picked: Tensor, indices: Tensor) -> Spec:
    if picked.dims is None or indices.dims is None:
        return picked.dtype, None
    return picked.dtype, (shapes.element_count(indices.dims), *picked.dims[len(indices.dims) :])


AS_ROWS = OpDef(
    "AsRows",
    {"picked": ANY, "indices": INDEX},
    kernel=lambda picked, indices: picked.reshape(indices.size, *picked.shape[indices.ndim :]),
    infer=_rows_spec,
    gradient=[Pullback("reshape({g})", lambda g, picked, indices, out: RESHAPE(g, shape_of(picked))), None],
    formula="rows({picked})",
    elements=MOVED,
)


def sliced(values: Tensor, indices: Tensor, of: Tensor) -> SlicedGradient:
    """The gradient of a table, given one row of `values` for each of `indices`."""
    return SlicedGradient(IndexedSlices(values, indices, shape_of(of)), of)


def looked_up(g: Tensor, indices: Tensor, table: Tensor) -> SlicedGradient:
    """The gradient of a table from that of its rows at `indices`, which have any shape."""
    rows = AS_ROWS(indices, indices)
    rows.dims = rows.dims or (None,)
    return sliced(AS_ROWS(g, indices), rows, table)


def _gather_back(
    g: Tensor, params: Tensor, indices: Tensor, axis: Tensor, out: Tensor, batch_dims: int
) -> Tensor:
    if known_int(axis) == 0:
        return looked_up(g, indices, params)
    return GATHER_GRAD(g, indices, axis, shape_of(params), batch_dims=batch_dims)


def _gather(params: Array, indices: Array, axis: Array, *, batch_dims: int) -> Array:
    return settled(params[_selector(params.shape, indices, axis.item(), batch_dims)])


def _gather_from_variable(params: Cell, indices: Array, axis: Array, *, batch_dims: int) -> Array:
    with params.lock:
        picked = _gather(params.peek(), indices, axis, batch_dims=batch_dims)
        return picked if indices.ndim else picked.copy()  # For a single index NumPy may give a view.


def _gathered_axes(site: Site) -> dict[int, Sources]:
    params, indices, axis = site.inputs
    axes, shared = range(params.ndim), site.node.attrs["batch_dims"]
    along, shared = axis.item() % params.ndim, shared + indices.ndim * (shared < 0)
    return {
        0: [*axes[:along], *[None] * (indices.ndim - shared), *axes[along + 1 :]],
        1: [*range(shared), *[None] * (along - shared), *range(shared, indices.ndim)],
    }


GATHER: OpDef = OpDef(
    "GatherV2",
    {"params": ANY, "indices": INDEX, "axis": INDEX},
    kernel=_gather,
    infer=_gather_spec,
    gradient=[Pullback("scatter_add({g}, {indices})", _gather_back), None, None],
    formula="{params}[{indices}]",
    symbol="gather",
    rearranges=True,
    elements=LookedUp(),
    axes=_gathered_axes,
    defaults={"batch_dims": 0},
).having("selects", "portable")

# It reads only what it picks, so that an update of a few rows need not leave the old table intact.
VARIABLE_GATHER = replace(
    GATHER,
    type="ResourceGather",
    inputs={**GATHER.inputs, "params": VARIABLE},
    kernel=_gather_from_variable,
    effect="reads",
    rearranges=False,
)


def _add_back(dy: Array, indices: Array, axis: Array, shape: Array, *, batch_dims: int) -> Array:
    sizes = shape.tolist()
    selector = _selector(sizes, indices, axis.item(), batch_dims)
    if axis != 0 or 0 in sizes:
        whole = blank(sizes, dy)
        np.add.at(whole, selector, dy)
        return whole
    if dy.shape != (*indices.shape, *sizes[1:]):
        raise ValueError
    return summed_rows(dy, indices, sizes)


def summed_rows(dy: Array, indices: Array, sizes: Sequence[int]) -> Array:
    """The rows of an embedding. `add.at` is many times as fast on a flat array."""
    whole, width = blank(sizes, dy), math.prod(sizes[1:])
    cells = indices.reshape(-1, 1).astype(np.intp) * width + np.arange(width)
    np.add.at(whole.reshape(-1), cells.reshape(-1), dy.reshape(-1))
    return whole


GATHER_GRAD: OpDef = OpDef(
    "GatherGrad",
    {"dy": ANY, "indices": INDEX, "axis": INDEX, "shape": INDEX},
    kernel=_add_back,
    infer=lambda dy, indices, axis, shape, *, batch_dims: (dy.dtype, dims_from(shape)),
    gradient=[
        Pullback(
            "{g}[{indices}]",
            lambda g, dy, indices, axis, shape, out, **attrs: GATHER(g, indices, axis, **attrs),
        ),
        *[None] * 3,
    ],
    formula="scatter_add({dy}, {indices})",
    symbol="scatter",
    elements=SUMMED,
)


def whole_tensor(slices: IndexedSlices) -> Tensor:
    """Repeated rows add up, and the others are zero."""
    if slices.dense_shape is None:
        raise fail(ValueError, "variables.no_dense_shape")
    return GATHER_GRAD(slices.values, slices.indices, 0, slices.dense_shape, batch_dims=0)


def gather(
    params: Any,
    indices: Any,
    validate_indices: bool | None = None,
    name: str | None = None,
    axis: Any = None,
    batch_dims: int = 0,
) -> Tensor:
    """The slices of `params` at `indices` along one axis. The first `batch_dims` axes of the two are paired."""
    if axis is None:
        axis = batch_dims if batch_dims >= 0 else batch_dims + len(convert(indices).shape)
    if _is_large_variable_in_graph(params):
        return VARIABLE_GATHER(params, indices, axis, batch_dims=batch_dims, name=name or GATHER.type)
    return GATHER(params, indices, axis, batch_dims=batch_dims, name=name)


def _is_large_variable_in_graph(params: Any) -> bool:
    """Not in eager code, where a tape must keep the value that it read."""
    if not isinstance(params, Operand) or params.edge.variable is None:
        return False
    return (shapes.element_count(params.dims) or 0) >= _LARGE_TABLE and graph_for([params.edge]) is not None


def batch_gather(params: Any, indices: Any, name: str | None = None) -> Tensor:
    """`gather`, with every axis of `indices` but the last paired with one of `params`."""
    return gather(params, indices, name=name, batch_dims=-1)


def _masked_spec(tensor: Tensor, mask: Tensor, *, axis: int) -> Spec:
    require_least_rank(mask, 1)
    if tensor.dims is None or mask.dims is None:
        return tensor.dtype, None
    end = axis + len(mask.dims)
    if not shapes.compatible(tensor.dims[axis:end], mask.dims):
        raise shape_error("indexing.mask", tensor, mask, axis=axis)
    return tensor.dtype, (*tensor.dims[:axis], None, *tensor.dims[end:])


BOOLEAN_MASK: OpDef = OpDef(
    "BooleanMask",
    {"tensor": ANY, "mask": BOOL},
    kernel=lambda tensor, mask, *, axis: tensor[(*[slice(None)] * axis, mask)],
    infer=_masked_spec,
    gradient=[
        Pullback(
            "put_back({g}, {mask})",
            lambda g, tensor, mask, out, axis: UNMASK(g, mask, shape_of(tensor), axis=axis),
        ),
        None,
    ],
    formula="{tensor}[{mask}]",
    symbol="mask",
    elements=MOVED,
).having("selects")


def _unmask(dy: Array, mask: Array, shape: Array, *, axis: int) -> Array:
    whole = blank(shape.tolist(), dy)
    whole[(slice(None),) * axis + (mask,)] = dy
    return whole


UNMASK: OpDef = OpDef(
    "BooleanMaskGrad",
    {"dy": ANY, "mask": BOOL, "shape": INDEX},
    kernel=_unmask,
    infer=lambda dy, mask, shape, *, axis: (dy.dtype, dims_from(shape)),
    gradient=[
        Pullback("{g}[{mask}]", lambda g, dy, mask, shape, out, axis: BOOLEAN_MASK(g, mask, axis=axis)),
        None,
        None,
    ],
    formula="put_back({dy}, {mask})",
    symbol="put back",
    elements=MOVED,
)


def boolean_mask(
    tensor: Any, mask: Any, name: str | None = "boolean_mask", axis: int | None = None
) -> Tensor:
    """The slices of `tensor` where `mask` is True. The mask covers the axes from `axis` on."""
    with op_scope(name, "boolean_mask"):
        tensor, mask = convert(tensor, name="tensor"), convert(mask, name="mask")
        if mask.dtype.is_integer or mask.dtype.is_floating:
            mask = not_equal(mask, 0)
        _masked_spec(tensor, mask, axis=int(axis or 0))  # So that a misfit is a ValueError, eagerly too.
        return BOOLEAN_MASK(tensor, mask, axis=int(axis or 0), name="GatherV2")
