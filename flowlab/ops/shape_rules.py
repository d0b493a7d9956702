"""Shape and dtype rules that several families of ops share, and the checks that rules are made of."""

from collections.abc import Sequence
from typing import Any

from flowlab.engine import dtypes, shapes
from flowlab.engine.definition import Spec
from flowlab.engine.shapes import Dims
from flowlab.engine.static_values import constant_dims, constant_value
from flowlab.engine.tensors import Tensor
from flowlab.messages import fail


def shape_error(key: str, x: Tensor, y: Tensor | None = None, /, **facts: Any) -> ValueError:
    """An error whose sentence gives the shape of `x`, or the shapes of `x` and `y`."""
    if y is None:
        return fail(ValueError, key, x=x, shape=spelt(x), **facts)
    return fail(ValueError, key, x=x, y=y, x_shape=spelt(x), y_shape=spelt(y), **facts)


def require_scalars(*tensors: Tensor) -> None:
    for x in tensors:
        if x.dims:
            raise shape_error("ops.needs_scalar", x)


def like_input(x: Tensor, *others: Tensor, **attrs: Any) -> Spec:
    return x.dtype, x.dims


def broadcast_dims(x: Tensor, y: Tensor) -> Dims:
    try:
        return shapes.broadcast(x.dims, y.dims)
    except ValueError:
        raise shape_error("ops.broadcast", x, y) from None


def broadcasting(x: Tensor, y: Tensor) -> Spec:
    return x.dtype, broadcast_dims(x, y)


def comparing(x: Tensor, y: Tensor) -> Spec:
    return dtypes.boolean, broadcast_dims(x, y)


def same_dims(*tensors: Tensor) -> Dims:
    """The one shape that all the tensors must have."""
    first, dims = tensors[0], tensors[0].dims
    for tensor in tensors[1:]:
        if not shapes.compatible(dims, tensor.dims):
            x_shape, y_shape = shapes.spell(dims), shapes.spell(tensor.dims)
            raise fail(ValueError, "ops.same_shape", x=first, y=tensor, x_shape=x_shape, y_shape=y_shape)
        dims = shapes.merged(dims, tensor.dims)
    return dims


def can_stretch(dims: Dims, target: Dims) -> bool:
    """Whether broadcasting could turn the first shape into the second."""
    if dims is None or target is None:
        return True
    pairs = zip(reversed(dims), reversed(target), strict=False)
    return len(dims) <= len(target) and all(size in (1, None, to) or to is None for size, to in pairs)


def known_rank(x: Tensor) -> int:
    """The rank, for an op that cannot be built without it."""
    if x.dims is None:
        raise shape_error("math.needs_rank", x)
    return len(x.dims)


def axis_of(x: Tensor, axis: int, rank: int) -> int:
    """An axis among `rank` of them, counted from the front."""
    if not -rank <= axis < rank:
        raise shape_error("ops.axis", x, axis=axis)
    return axis % rank


def dims_from(shape: Tensor) -> Dims:
    """The dims that a vector of sizes describes."""
    if shape.dims is not None and len(shape.dims) != 1:
        raise fail(ValueError, "ops.shape_not_vector", shape=shape, rank=len(shape.dims))
    dims = constant_dims(shape)
    if dims is not None and any(size is not None and size < 0 for size in dims):
        raise fail(ValueError, "ops.negative_size", shape=shapes.spell(dims))
    return dims


def spelt(x: Tensor) -> str:
    return shapes.spell(x.dims)


def unknown_sizes(rank: int | None) -> Dims:
    return None if rank is None else (None,) * rank


def with_size(dims: Sequence[int | None], axis: int, *sizes: int | None) -> tuple[int | None, ...]:
    """The dims with any number of sizes in place of the one at `axis`."""
    return (*dims[:axis], *sizes, *dims[axis + 1 :])


def require_rank(x: Tensor, rank: int) -> None:
    if x.dims is not None and len(x.dims) != rank:
        raise shape_error("arrays.rank", x, rank=rank)


def require_least_rank(x: Tensor, rank: int) -> None:
    if x.dims is not None and len(x.dims) < rank:
        raise shape_error("arrays.least_rank", x, rank=rank)


def require_shape(x: Tensor, dims: Dims) -> None:
    if not shapes.compatible(x.dims, dims):
        raise shape_error("arrays.shape", x, wanted=shapes.spell(dims))


def known_int(x: Tensor) -> int | None:
    """The value of a single integer, such as an axis, if it is certain."""
    if shapes.element_count(x.dims) not in (None, 1):
        raise shape_error("ops.needs_scalar", x)
    value = constant_value(x)
    return None if value is None else int(value.item())


def known_count(x: Tensor, what: str) -> int | None:
    """Like `known_int`, for the argument `what`, which cannot be negative."""
    count = known_int(x)
    if count is not None and count < 0:
        raise fail(ValueError, "arrays.negative", argument=what, value=count)
    return count


def per_axis(x: Tensor, numbers: Tensor, what: str) -> Dims:
    """What is known of the argument `what`, a vector with one number for each axis of `x`."""
    require_rank(numbers, 1)
    known = constant_dims(numbers)
    if known is None:
        return unknown_sizes(x.ndim)
    if x.ndim not in (None, len(known)):
        raise shape_error("arrays.per_axis", x, argument=what, given=len(known))
    return known
