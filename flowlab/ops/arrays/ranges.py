"""Evenly spaced numbers."""

import math
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import FLOATS, INDEX, REALS, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.gradient_rules import DISCRETE, Pullback
from flowlab.engine.modes import op_scope
from flowlab.engine.static_values import constant_value
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arrays.reshaping import expand_dims, reshape
from flowlab.ops.element_rules.linear import Linear
from flowlab.ops.math.arithmetic import ADD_V2
from flowlab.ops.math.casting import cast
from flowlab.ops.math.reductions import reduce_sum
from flowlab.ops.shape_rules import axis_of, broadcast_dims, known_count, require_scalars

_NARROWEST_FIRST = (dtypes.int32, dtypes.int64, dtypes.float16, dtypes.float32, dtypes.float64)


def _length(start: Array, limit: Array, delta: Array) -> int:
    if not delta or (start > limit if delta > 0 else start < limit):
        raise fail(ValueError, "math.range_direction", start=start, limit=limit, delta=delta)
    if delta.dtype.kind == "f":
        return math.ceil(float((limit - start) / delta))
    return len(range(int(start), int(limit), int(delta)))


def _range_spec(*bounds: Tensor) -> Spec:
    require_scalars(*bounds)
    values = [value for value in map(constant_value, bounds) if value is not None]
    return bounds[0].dtype, (_length(*values) if len(values) == len(bounds) else None,)


RANGE = OpDef(
    "Range",
    {"start": REALS, "limit": REALS, "delta": REALS},
    kernel=lambda start, limit, delta: (
        start + np.arange(_length(start, limit, delta), dtype=start.dtype) * delta
    ),
    infer=_range_spec,
    gradient=DISCRETE,
    formula="range({start}, {limit}, {delta})",
).having("portable")


def range_(
    start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None, name: str | None = "range"
) -> Tensor:
    """The numbers from `start` in steps of `delta`, stopping before `limit`. One bound is the limit."""
    if limit is None:
        start, limit = 0, start
    with op_scope(name, "range") as scope:
        given = {"start": start, "limit": limit, "delta": delta}
        bounds = [convert(x, None if isinstance(x, Operand) else dtype, role) for role, x in given.items()]
        if dtype is None:
            found = [bound.dtype.base_dtype for bound in bounds]
            dtype = next((wide for wide in reversed(_NARROWEST_FIRST) if wide in found), found[1])
        return RANGE(*(cast(bound, dtype) for bound in bounds), name=scope)


def _linspace_spec(start: Tensor, stop: Tensor, num: Tensor) -> Spec:
    require_scalars(start, stop)
    return start.dtype, (known_count(num, "num"),)


def _weighted_sum(g: Tensor, first: int, last: int, num: Tensor) -> Tensor:
    return reduce_sum(g * LINSPACE(convert(first, like=g), last, num))


LINSPACE: OpDef = OpDef(
    "LinSpace",
    {"start": FLOATS, "stop": FLOATS, "num": INDEX},
    kernel=lambda start, stop, num: np.linspace(float(start), float(stop), num).astype(start.dtype),
    infer=_linspace_spec,
    gradient=[
        Pullback(
            "sum({g} × linspace(1, 0, {num}))", lambda g, start, stop, num, out: _weighted_sum(g, 1, 0, num)
        ),
        Pullback(
            "sum({g} × linspace(0, 1, {num}))", lambda g, start, stop, num, out: _weighted_sum(g, 0, 1, num)
        ),
    ],
    formula="linspace({start}, {stop}, {num})",
    elements=Linear(slice(2)),
)


def lin_space(start: Any, stop: Any, num: Any, name: str | None = None) -> Tensor:
    """`num` evenly spaced floats, from `start` to `stop` inclusive."""
    return LINSPACE(start, stop, num, name=name)


def linspace(start: Any, stop: Any, num: Any, name: str | None = None, axis: int = 0) -> Tensor:
    """`num` evenly spaced values from `start` to `stop` inclusive, along a new axis."""
    with op_scope(name, "linspace") as scope:
        start = convert(start, name="start")
        stop = convert(stop, start.dtype, "stop")
        if start.dtype.is_integer:
            start, stop = cast(start, dtypes.float64), cast(stop, dtypes.float64)
        rank = len(broadcast_dims(start, stop) or ()) + 1
        axis = axis_of(start, axis, rank)
        if rank == 1:
            return LINSPACE(start, stop, num, name=scope)
        fractions = reshape(
            LINSPACE(convert(0, like=start), 1, num), [-1 if i == axis else 1 for i in range(rank)]
        )
        first, last = expand_dims(start + 0 * stop, axis), expand_dims(stop + 0 * start, axis)
        return ADD_V2(first * (1 - fractions), last * fractions, name=scope)
