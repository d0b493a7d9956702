"""Choosing between two tensors, element by element."""

from typing import Any

import numpy as np

from flowlab.engine import dtypes, shapes
from flowlab.engine.definition import ANY, BOOL, NUMBERS, OpDef, Spec, constraint
from flowlab.engine.gradient_rules import DISCRETE, Pullback
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array, settled
from flowlab.messages import fail
from flowlab.ops.arrays.filled import zeros_like
from flowlab.ops.element_rules.axes import kept_by
from flowlab.ops.element_rules.linear import EVERY
from flowlab.ops.element_rules.pointwise import ELEMENTWISE, Elementwise
from flowlab.ops.math.broadcasting import unbroadcast
from flowlab.ops.shape_rules import broadcast_dims, same_dims


def _select_spec(condition: Tensor, t: Tensor, e: Tensor) -> Spec:
    broadcast_dims(t, e)
    return t.dtype, shapes.broadcast(broadcast_dims(condition, t), broadcast_dims(condition, e))


def _select_broadcasting(condition: Array, t: Array, e: Array) -> Array:
    return settled(np.where(condition, t, e))


SELECT_V2: OpDef = OpDef(
    "SelectV2",
    {"condition": BOOL, "t": ANY, "e": ANY},
    kernel=_select_broadcasting,
    infer=_select_spec,
    gradient=[
        None,
        Pullback(
            "where({condition}, {g}, 0)", lambda g, c, t, e, out: unbroadcast(SELECT_V2(c, g, 0), t, [c, e])
        ),
        Pullback(
            "where({condition}, 0, {g})", lambda g, c, t, e, out: unbroadcast(SELECT_V2(c, 0, g), e, [c, t])
        ),
    ],
    formula="where({condition}, {t}, {e})",
    elements=ELEMENTWISE,
).having("selects", "portable")


def _same_shape_spec(condition: Tensor, t: Tensor, e: Tensor) -> Spec:
    dims = same_dims(t, e)
    if condition.dims is None or condition.dims == ():
        return t.dtype, dims
    if len(condition.dims) > 1:
        return t.dtype, shapes.merged(dims, same_dims(t if t.dims is not None else e, condition))
    if dims is None:
        return t.dtype, None
    if not shapes.compatible(dims[:1], condition.dims):
        has, wanted = shapes.spell(condition.dims), shapes.spell(dims)
        raise fail(ValueError, "math.where_rows", condition=condition, has=has, x=t, wanted=wanted)
    return t.dtype, (*(shapes.merged(dims[:1], condition.dims) or ()), *dims[1:])


def _select(condition: Array, t: Array, e: Array) -> Array:
    if t.shape != e.shape or condition.shape not in (t.shape, t.shape[:1], ()):
        raise ValueError
    rows = condition.reshape(condition.shape + (1,) * (t.ndim - condition.ndim))
    return settled(np.where(rows, t, e))


# TensorFlow 1's `where`. Nothing broadcasts, but a vector of conditions chooses whole rows.
SELECT: OpDef = OpDef(
    "Select",
    {"condition": BOOL, "t": ANY, "e": ANY},
    kernel=_select,
    infer=_same_shape_spec,
    gradient=[
        None,
        Pullback("where({condition}, {g}, 0)", lambda g, c, t, e, out: SELECT(c, g, zeros_like(g))),
        Pullback("where({condition}, 0, {g})", lambda g, c, t, e, out: SELECT(c, zeros_like(g), g)),
    ],
    formula=SELECT_V2.formula,
    symbol="where",
    elements=Elementwise(by_rows=True),
    axes=kept_by(EVERY),
).having("selects", "portable")

WHERE = OpDef(
    "Where",
    {"condition": constraint("numbers", lambda dtype: dtype.is_bool or dtype in NUMBERS.dtypes)},
    kernel=lambda condition: np.argwhere(condition).astype(np.int64, copy=False),
    infer=lambda condition: (dtypes.int64, (None, condition.ndim)),
    gradient=DISCRETE,
    formula="where({condition})",
).having("portable")


def where_v2(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """x where the condition holds and y elsewhere, broadcast. With neither, where it holds."""
    return _where(SELECT_V2, condition, x, y, name)


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """x where the condition holds and y elsewhere. With neither, the places where it holds.

    x and y have one shape. The condition has it too, or is a vector that chooses whole rows.
    """
    return _where(SELECT, condition, x, y, name)


def _where(select: OpDef, condition: Any, x: Any, y: Any, name: str | None) -> Tensor:
    if (x is None) != (y is None):
        raise fail(ValueError, "math.where_both")
    return WHERE(condition, name=name) if x is None else select(condition, x, y, name=name)
