"""Keeping values, and above all gradients, within bounds.

Slices are clipped as they stand, as in TensorFlow: before their repeated rows are added up.
"""

from typing import Any

import numpy as np

from flowlab.engine import dtypes, shapes
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import op_scope
from flowlab.engine.slices import keeping_slices
from flowlab.engine.tensors import Tensor
from flowlab.messages import fail
from flowlab.ops.arrays.reshaping import size
from flowlab.ops.linalg.norms import global_norm, root_with_flat_zero
from flowlab.ops.math.arithmetic import REAL_DIV, square
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import maximum, minimum
from flowlab.ops.math.reductions import reduce_sum
from flowlab.ops.shape_rules import spelt


def _keeping_shape(t: Tensor, clipped: Tensor) -> Tensor:
    if not shapes.compatible(t.dims, clipped.dims):
        raise fail(ValueError, "math.clip_grows", x=t, has=spelt(t), would=spelt(clipped))
    return clipped


@keeping_slices
def clip_by_value(t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None) -> Tensor:
    """Each element, brought to within the bounds. An element that was moved gets no gradient."""
    with op_scope(name, "clip_by_value") as scope:
        t = convert(t, name="t")
        return _keeping_shape(t, maximum(minimum(t, clip_value_max), clip_value_min, scope))


@keeping_slices
def clip_by_norm(t: Any, clip_norm: Any, axes: Any = None, name: str | None = None) -> Tensor:
    """The tensor, scaled down if need be so that its length along `axes` is at most `clip_norm`."""
    with op_scope(name, "clip_by_norm") as scope:
        t = convert(t, name="t")
        length = root_with_flat_zero(reduce_sum(square(t), axes, keepdims=True))
        return _keeping_shape(t, REAL_DIV(t * clip_norm, maximum(length, clip_norm), name=scope))


def clip_by_average_norm(t: Any, clip_norm: Any, name: str | None = None) -> Tensor:
    """Like `clip_by_norm`, with the length divided by the number of elements."""
    with op_scope(name, "clip_by_average_norm") as scope:
        t = convert(t, name="t")
        return clip_by_norm(t, cast(size(t), t.dtype) * clip_norm, name=scope)


def clip_by_global_norm(
    t_list: Any, clip_norm: Any, use_norm: Any = None, name: str | None = None
) -> tuple[list[Tensor | None], Tensor]:
    """The tensors, scaled by one factor to a global norm of at most `clip_norm`; and the old norm."""
    if not isinstance(t_list, list | tuple):
        raise fail(TypeError, "ops.needs_list", function="clip_by_global_norm")
    length = global_norm(t_list, name) if use_norm is None else convert(use_norm)
    with op_scope(name, "clip_by_global_norm"):
        # length − length is 0, unless the length is infinite: then the NaN shows that something went wrong.
        scale = clip_norm / maximum(length, clip_norm) + (length - length)
        return [None if t is None else _scaled(t, scale) for t in t_list], length


@keeping_slices
def _scaled(t: Any, scale: Tensor) -> Tensor:
    return convert(t, like=scale) * scale


def saturate_cast(value: Any, dtype: Any, name: str | None = None) -> Tensor:
    """Like `cast`, but a number that the dtype cannot hold becomes the nearest one that it can."""
    with op_scope(name, "saturate_cast") as scope:
        value, dtype = convert(value, name="value"), dtypes.as_dtype(dtype)
        if float(value.dtype.min) < float(dtype.min):
            value = maximum(value, _at_most(dtype.min, value))
        if float(value.dtype.max) > float(dtype.max):
            value = minimum(value, _at_most(dtype.max, value))
        return cast(value, dtype, scope)


def _at_most(limit: Any, like: Tensor) -> Any:
    """The limit in a tensor's dtype, rounded towards zero: as a float32, 2³¹ − 1 would be 2³¹."""
    rounded = like.dtype.storage.type(limit)
    return rounded if abs(int(rounded)) <= abs(int(limit)) else np.nextafter(rounded, 0 * rounded)
