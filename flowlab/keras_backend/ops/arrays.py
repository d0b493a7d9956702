"""Reshaping, joining, splitting and picking."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from flowlab.engine.static_values import constant_value
from flowlab.engine.tensors import Operand, Tensor
from flowlab.keras_backend.operands import (
    as_shape,
    axes_of,
    count,
    index_tensor,
    promoted,
    rank,
    refuse,
    sizes,
    tensor,
)
from flowlab.messages import fail
from flowlab.ops.arrays import gathering, joining, reordering, reshaping, tiling
from flowlab.ops.arrays.reshaping import size_along
from flowlab.ops.linalg import diagonals
from flowlab.ops.math import broadcasting, selection


def ndim(x: Any) -> int:
    return rank(tensor(x))


def size(x: Any) -> Tensor:
    return tensor(count(tensor(x)))


def reshape(x: Any, newshape: Any) -> Tensor:
    given = tensor(x)
    result = reshaping.reshape(given, as_shape(newshape))
    leading_ones = (1,) * len(result.dims[1:] if result.dims else ())
    if given.dims and None not in given.dims and result.dims == leading_ones + given.dims:
        vars(result)["_unpadded"] = given  # For `add`.
    return result


def ravel(x: Any) -> Tensor:
    return reshape(x, -1)


def expand_dims(x: Any, axis: int | Sequence[int]) -> Tensor:
    result = tensor(x)
    if not isinstance(axis, Sequence):
        return reshaping.expand_dims(result, axis)
    for each in sorted(np.lib.array_utils.normalize_axis_tuple(axis, rank(result) + len(axis))):
        result = reshaping.expand_dims(result, each)
    return result


def squeeze(x: Any, axis: Any = None) -> Tensor:
    x = tensor(x)
    return reshaping.squeeze(x, None if axis is None else axes_of(x, axis))


def transpose(x: Any, axes: Sequence[int] | None = None) -> Tensor:
    x = tensor(x)
    return reshaping.transpose(x, None if axes is None else axes_of(x, axes))


def swapaxes(x: Any, axis1: int, axis2: int) -> Tensor:
    x = tensor(x)
    order = list(range(rank(x)))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return reshaping.transpose(x, order)


def moveaxis(x: Any, source: Any, destination: Any) -> Tensor:
    x = tensor(x)
    moved = dict(zip(axes_of(x, destination), axes_of(x, source), strict=True))
    others = (axis for axis in range(rank(x)) if axis not in moved.values())
    order = [moved[place] if place in moved else next(others) for place in range(rank(x))]
    return tensor(x) if order == sorted(order) else reshaping.transpose(x, order)


def broadcast_to(x: Any, shape: Any) -> Tensor:
    return broadcasting.broadcast_to(tensor(x), as_shape(shape))


def flip(x: Any, axis: Any = None) -> Tensor:
    x = tensor(x)
    return reordering.reverse(x, axes_of(x, axis))


def roll(x: Any, shift: Any, axis: Any = None) -> Tensor:
    x = tensor(x)
    if axis is None:
        return reshape(reordering.roll(ravel(x), shift, 0), sizes(x))
    shifts, axes = np.broadcast_arrays(shift, axis) if isinstance(axis, Sequence) else (shift, axis)
    return reordering.roll(x, shifts, axes)


def concatenate(xs: Sequence[Any], axis: int | None = 0) -> Tensor:
    parts = promoted(*map(tensor if axis is not None else ravel, xs))
    return joining.concat(parts, axis or 0)


def append(x1: Any, x2: Any, axis: int | None = None) -> Tensor:
    return concatenate([x1, x2], axis)


def stack(x: Sequence[Any], axis: int = 0) -> Tensor:
    return joining.stack([tensor(part) for part in promoted(*map(tensor, x))], axis)


def hstack(xs: Sequence[Any]) -> Tensor:
    return concatenate([_padded_rank(x, 1) for x in xs], 0 if ndim(xs[0]) <= 1 else 1)


def vstack(xs: Sequence[Any]) -> Tensor:
    return concatenate([_padded_rank(x, 2) for x in xs])


def _padded_rank(x: Any, least: int) -> Tensor:
    return expand_dims(x, range(least - ndim(x)))


def split(x: Any, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    x = tensor(x)
    if isinstance(indices_or_sections, int | np.integer):
        return list(joining.split(x, int(indices_or_sections), axis))
    cuts = indices_or_sections
    if isinstance(cuts, Operand):
        cuts = constant_value(tensor(cuts))
        refuse("split", indices_or_sections=cuts is None)
    edges, before = [None, *map(int, cuts), None], (slice(None),) * axes_of(x, axis)[0]
    return [x[(*before, slice(start, stop))] for start, stop in zip(edges, edges[1:], strict=False)]


def tile(x: Any, repeats: Any) -> Tensor:
    times = as_shape(repeats)
    if isinstance(times, list):
        x = _padded_rank(x, len(times))
        times = [1] * (rank(x) - len(times)) + times
    return tiling.tile(tensor(x), times)


def repeat(x: Any, repeats: Any, axis: int | None = None) -> Tensor:
    return tiling.repeat(tensor(x), repeats, axis)


def pad(x: Any, pad_width: Any, mode: str = "constant", constant_values: Any = None) -> Tensor:
    x = tensor(x)
    if constant_values is not None and mode != "constant":
        raise fail(ValueError, "keras.pad_value", mode=mode)
    is_one_pair = isinstance(pad_width, Sequence) and len(pad_width) == 1
    margins = list(pad_width) * rank(x) if is_one_pair else pad_width
    return tiling.pad(x, margins, mode.upper(), constant_values=tensor(constant_values or 0, x.dtype))


def _from_the_front(indices: Any, length: Any) -> Tensor:
    """Keras counts a negative index from the end, which flowlab's `gather` refuses."""
    places = index_tensor(indices)
    known = constant_value(places)
    if known is not None and not np.any(known < 0):
        return places
    return selection.where_v2(places < 0, places + tensor(length, places.dtype), places)


def take(x: Any, indices: Any, axis: int | None = None) -> Tensor:
    if axis == 0 and isinstance(x, Operand) and not isinstance(x, Tensor):
        # An embedding. Its variable goes unread, so that the gradient comes as the rows that were looked up.
        return gathering.gather(x, index_tensor(indices))
    source = ravel(x) if axis is None else tensor(x)
    return gathering.gather(source, _from_the_front(indices, size_along(source, axis or 0)), axis=axis or 0)


def take_along_axis(x: Any, indices: Any, axis: int | None = None) -> Tensor:
    if axis is None:
        return take(x, indices)
    source = moveaxis(x, axis, -1)
    places = _from_the_front(moveaxis(indices, axis, -1), size_along(source, -1))
    pairs = zip(sizes(source)[:-1], sizes(places)[:-1], strict=True)
    batch = [b if isinstance(a, int) and a == 1 else a for a, b in pairs]
    source, places = (broadcast_to(each, [*batch, size_along(each, -1)]) for each in (source, places))
    return moveaxis(gathering.gather(source, places, axis=len(batch), batch_dims=len(batch)), -1, axis)


def diff(a: Any, n: int = 1, axis: int = -1) -> Tensor:
    x = tensor(a)
    before = (slice(None),) * axes_of(x, axis)[0]
    for _ in range(n):
        x = x[(*before, slice(1, None))] - x[(*before, slice(-1))]
    return x


def diagonal(x: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    matrices = moveaxis(x, (axis1, axis2), (-2, -1))
    if offset:
        matrices = matrices[..., max(-offset, 0) :, max(offset, 0) :]
    return diagonals.matrix_diag_part(matrices)


def diag(x: Any, k: int = 0) -> Tensor:
    if ndim(x) != 1:
        return diagonal(x, k)
    square, above, below = diagonals.matrix_diag(tensor(x)), max(k, 0), max(-k, 0)
    return tiling.pad(square, [[below, above], [above, below]]) if k else square
