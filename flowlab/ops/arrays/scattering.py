"""Reading and writing at coordinates. The last axis of `indices` holds one element's, or one slice's, coordinates."""

from collections.abc import Callable
from typing import Any

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.definition import ANY, INDEX, NUMBERS, REALS, Constraint, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.gradient_rules import Gradient, Pullback
from flowlab.engine.modes import op_scope
from flowlab.engine.shapes import Dims
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array, settled
from flowlab.ops.arrays.filled import FILL, blank, ones_like, zeros_like
from flowlab.ops.arrays.gathering import check_range, looked_up
from flowlab.ops.arrays.reshaping import RESHAPE
from flowlab.ops.arrays.tiling import POSITIONS
from flowlab.ops.element_rules.linear import MOVED, Linear, Moved
from flowlab.ops.element_rules.structure import combined_into
from flowlab.ops.math.broadcasting import BROADCAST_TO, shape_of
from flowlab.ops.math.comparisons import EQUAL
from flowlab.ops.math.selection import SELECT_V2
from flowlab.ops.shape_rules import dims_from, require_least_rank, shape_error


def _selector(shape: tuple[int, ...], indices: Array, batch_dims: int = 0) -> tuple[Any, ...]:
    """NumPy's index for these coordinates in an array of this shape."""
    if indices.shape[:batch_dims] != shape[:batch_dims]:
        raise ValueError
    coordinates = [indices[..., axis] for axis in range(indices.shape[-1])]
    for axis, along in enumerate(coordinates, batch_dims):
        check_range(along, shape[axis])
    batch = np.indices(indices.shape[:-1], sparse=True)[:batch_dims] if batch_dims else ()
    return (*batch, *coordinates, ...)


def _picked_dims(whole: Dims, indices: Tensor, batch_dims: int = 0) -> Dims:
    require_least_rank(indices, batch_dims + 1)
    if whole is None or indices.dims is None or (depth := indices.dims[-1]) is None:
        return None
    if batch_dims + depth > len(whole):
        raise shape_error("indexing.coordinates", indices, whole=shapes.spell(whole))
    return indices.dims[:-1] + whole[batch_dims + depth :]


def _check_updates(whole: Dims, indices: Tensor, updates: Tensor, batch_dims: int = 0) -> None:
    wanted = _picked_dims(whole, indices, batch_dims)
    if not shapes.compatible(wanted, updates.dims):
        raise shape_error("indexing.updates", updates, wanted=shapes.spell(wanted))


def _gather_spec(params: Tensor, indices: Tensor, *, batch_dims: int) -> Spec:
    if not shapes.compatible(*(x.dims[:batch_dims] if x.dims else None for x in (params, indices))):
        raise shape_error("indexing.batch", params, indices, shared=batch_dims)
    return params.dtype, _picked_dims(params.dims, indices, batch_dims)


def _gather_back(g: Tensor, params: Tensor, indices: Tensor, out: Tensor, batch_dims: int) -> Tensor:
    # Whole rows, as `gather` picks.
    if not batch_dims and indices.dims is not None and indices.dims[1:] == (1,):
        return looked_up(g, indices[:, 0], params)
    return SCATTER_ND(indices, g, shape_of(params), batch_dims=batch_dims)


GATHER_ND: OpDef = OpDef(
    "GatherNd",
    {"params": ANY, "indices": INDEX},
    kernel=lambda params, indices, *, batch_dims: settled(
        params[_selector(params.shape, indices, batch_dims)]
    ),
    infer=_gather_spec,
    gradient=[
        Pullback("scatter_add({g}, {indices})", _gather_back),
        None,
    ],
    formula="{params}[{indices}]",
    symbol="gather",
    elements=MOVED,
    defaults={"batch_dims": 0},
).having("selects", "portable")


def gather_nd(params: Any, indices: Any, name: str | None = None, batch_dims: int = 0) -> Tensor:
    """The elements or slices of `params` at the coordinates in `indices`."""
    return GATHER_ND(params, indices, batch_dims=batch_dims, name=name)


def _written(
    whole: Array, indices: Array, updates: Array, write: Callable[..., Any], batch_dims: int = 0
) -> Array:
    """Write into `whole`, which must be a new array."""
    if updates.shape != indices.shape[:-1] + whole.shape[batch_dims + indices.shape[-1] :]:
        raise ValueError
    write(whole, _selector(whole.shape, indices, batch_dims), updates)
    return settled(whole)


def _scatter_spec(indices: Tensor, updates: Tensor, shape: Tensor, *, batch_dims: int) -> Spec:
    dims = dims_from(shape)
    _check_updates(dims, indices, updates, batch_dims)
    return updates.dtype, dims


SCATTER_ND: OpDef = OpDef(
    "ScatterNd",
    {"indices": INDEX, "updates": ANY, "shape": INDEX},
    kernel=lambda indices, updates, shape, *, batch_dims: _written(
        blank(shape.tolist(), updates), indices, updates, np.add.at, batch_dims
    ),
    infer=_scatter_spec,
    gradient=[
        None,
        Pullback(
            "{g}[{indices}]", lambda g, indices, updates, shape, out, **attrs: GATHER_ND(g, indices, **attrs)
        ),
        None,
    ],
    formula="scatter_add({updates}, {indices})",
    symbol="scatter",
    elements=Linear(slice(1, 2)),
)


def scatter_nd(indices: Any, updates: Any, shape: Any, name: str | None = None) -> Tensor:
    """Zeros of this shape, with `updates` added at the coordinates in `indices`."""
    return SCATTER_ND(indices, updates, shape, batch_dims=0, name=name)


def _changed_spec(tensor: Tensor, indices: Tensor, updates: Tensor) -> Spec:
    _check_updates(tensor.dims, indices, updates)
    return tensor.dtype, tensor.dims


_BOTH = slice(0, None, 2)  # The tensor and the updates.
_ELEMENT_RULES = {"←": Moved(_BOTH), "+=": Linear(_BOTH), "−=": Linear(_BOTH)}


def _changer(type: str, takes: Constraint, sign: str, write: Callable[..., Any], gradient: Gradient) -> OpDef:
    return OpDef(
        f"TensorScatter{type}",
        {"tensor": takes, "indices": INDEX, "updates": takes},
        kernel=lambda tensor, indices, updates: _written(np.array(tensor), indices, updates, write),
        infer=_changed_spec,
        gradient=gradient,
        formula=f"{{tensor}}[{{indices}}] {sign} {{updates}}",
        symbol="scatter",
        elements=_ELEMENT_RULES.get(sign, combined_into(by_coordinates=True)),
    )


def _wins(tensor: Tensor, indices: Tensor, updates: Tensor, out: Tensor) -> tuple[Tensor, Tensor]:
    """For a maximum or minimum: the part of each result that is the tensor's, and each update's. Ties share it."""

    def one_if_same(x: Tensor, y: Tensor) -> Tensor:
        return SELECT_V2((x >= y) & (x <= y), ones_like(x), 0)

    kept, taken = one_if_same(tensor, out), one_if_same(updates, gather_nd(out, indices))
    ties = tensor_scatter_nd_add(kept, indices, taken)
    return kept / ties, taken / gather_nd(ties, indices)


def _to_the_last(g: Tensor, tensor: Tensor, indices: Tensor, updates: Tensor, out: Tensor) -> Tensor:
    """An update that a later one overwrote gets nothing. Writing a number for each shows which are left."""
    numbers = POSITIONS(shape_of(updates))
    left = UPDATE(POSITIONS(shape_of(tensor)), indices, numbers)
    return SELECT_V2(EQUAL(gather_nd(left, indices), numbers), gather_nd(g, indices), 0)


_KEPT = Pullback("{g}[{indices}] × kept", _to_the_last)
_PASSED = Pullback("{g}", lambda g, *tensors: g)
_PICKED = Pullback("{g}[{indices}]", lambda g, tensor, indices, *rest: gather_nd(g, indices))
_NEGATED = Pullback("−{g}[{indices}]", lambda g, tensor, indices, *rest: -gather_nd(g, indices))
_OVERWRITTEN = Pullback(
    "{g}[{indices}] ← 0", lambda g, tensor, indices, updates, out: UPDATE(g, indices, zeros_like(updates))
)
_TO_WINNERS: Gradient = [
    Pullback("{g} × ({tensor} = {out})", lambda g, *tensors: g * _wins(*tensors)[0]),
    None,
    Pullback(
        "{g}[{indices}] × ({updates} = {out}[{indices}])",
        lambda g, *tensors: gather_nd(g, tensors[1]) * _wins(*tensors)[1],
    ),
]

UPDATE: OpDef = _changer("Update", ANY, "←", np.ndarray.__setitem__, [_OVERWRITTEN, None, _KEPT]).having(
    "selects"
)
ADD = _changer("Add", NUMBERS, "+=", np.add.at, [_PASSED, None, _PICKED])
SUB = _changer("Sub", NUMBERS, "−=", np.subtract.at, [_PASSED, None, _NEGATED])
MAX = _changer("Max", REALS, "max=", np.maximum.at, _TO_WINNERS).having("keeps_extremes")
MIN = _changer("Min", REALS, "min=", np.minimum.at, _TO_WINNERS).having("keeps_extremes")


def tensor_scatter_nd_update(tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Tensor:
    """A copy of `tensor` with `updates` at the coordinates in `indices`."""
    return UPDATE(tensor, indices, updates, name=name)


def tensor_scatter_nd_add(tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Tensor:
    """A copy of `tensor` with `updates` added at the coordinates in `indices`."""
    return ADD(tensor, indices, updates, name=name)


def tensor_scatter_nd_sub(tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Tensor:
    """A copy of `tensor` with `updates` subtracted at the coordinates in `indices`."""
    return SUB(tensor, indices, updates, name=name)


def tensor_scatter_nd_max(tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Tensor:
    """A copy of `tensor` that is at least `updates` at the coordinates in `indices`."""
    return MAX(tensor, indices, updates, name=name)


def tensor_scatter_nd_min(tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Tensor:
    """A copy of `tensor` that is at most `updates` at the coordinates in `indices`."""
    return MIN(tensor, indices, updates, name=name)


def sparse_to_dense(
    sparse_indices: Any,
    output_shape: Any,
    sparse_values: Any,
    default_value: Any = 0,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """`default_value` everywhere but at the given coordinates, which may come in any order."""
    with op_scope(name, "SparseToDense") as scope:
        indices, values = convert(sparse_indices), convert(sparse_values)
        if indices.ndim in (0, 1):
            indices = RESHAPE(indices, [-1, 1])
        background = FILL(output_shape, convert(default_value, values.dtype))
        return UPDATE(background, indices, BROADCAST_TO(values, shape_of(indices)[:1]), name=scope)
