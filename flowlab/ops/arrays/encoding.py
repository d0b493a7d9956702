"""Integers spelt out along a new axis: one-hot rows, and masks for sequences of different lengths."""

from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import ANY, INDEX, REALS, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.element_rule import ElementRule, Masks, Numbers, Site, Working, unflat
from flowlab.engine.gradient_rules import DISCRETE
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.element_rules.axes import around_new_axis
from flowlab.ops.element_rules.structure import Reading
from flowlab.ops.shape_rules import axis_of, known_count, require_rank


def _one_hot_spec(indices: Tensor, depth: Tensor, on_value: Tensor, off_value: Tensor, *, axis: int) -> Spec:
    require_rank(on_value, 0)
    require_rank(off_value, 0)
    classes = known_count(depth, "depth")
    if indices.dims is None:
        return on_value.dtype, None
    axis = axis_of(indices, axis, len(indices.dims) + 1)
    return on_value.dtype, (*indices.dims[:axis], classes, *indices.dims[axis:])


def _one_hot(indices: Array, depth: Array, on_value: Array, off_value: Array, *, axis: int) -> Array:
    if depth < 0:
        raise ValueError
    rows: Array = np.where(indices[..., None] == np.arange(depth.item()), on_value, off_value)
    return rows if axis == -1 else np.moveaxis(rows, -1, axis)


class _Encoded(ElementRule):
    def reads(self, site: Site, mask: Numbers) -> Masks:
        return [np.asarray(mask.any(site.node.attrs["axis"])), *super().reads(site, mask)[1:]]

    def working(self, site: Site, at: int) -> Working:
        index = list(unflat(at, site.out.shape))
        place = index.pop(site.node.attrs["axis"])
        which = int(site.inputs[0][tuple(index)])
        return Working("elements.hot" if which == place else "elements.cold", {"which": which})


ONE_HOT = OpDef(
    "OneHot",
    {"indices": INDEX, "depth": INDEX, "on_value": ANY, "off_value": ANY},
    kernel=_one_hot,
    infer=_one_hot_spec,
    gradient=DISCRETE,
    formula="one_hot({indices}, {depth})",
    symbol="one-hot",
    elements=_Encoded(),
    axes=around_new_axis(slice(1)),
    defaults={"axis": -1},
).having("watched", "portable")


def one_hot(
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    """For each index, a row of `depth` zeros with a one at that index. An index out of range gives all zeros."""
    with op_scope(name, "one_hot") as scope:
        given = {
            role: convert(value, dtype, role)
            for role, value in (("on_value", on_value), ("off_value", off_value))
            if value is not None
        }
        dtype = dtypes.as_dtype(dtype or next((value.dtype for value in given.values()), dtypes.float32))
        if len(given) < 2 and dtype is dtypes.string:
            raise fail(TypeError, "arrays.one_hot_strings")
        on, off = given.get("on_value", dtype.storage.type(1)), given.get("off_value", dtype.storage.type(0))
        return ONE_HOT(indices, depth, on, off, axis=-1 if axis is None else axis, name=scope)


def _mask_spec(lengths: Tensor, *maxlen: Tensor, dtype: dtypes.DType) -> Spec:
    width = known_count(maxlen[0], "maxlen") if maxlen else None
    return dtype, None if lengths.dims is None else (*lengths.dims, width)


def _sequence_mask(lengths: Array, *maxlen: Array, dtype: dtypes.DType) -> Array:
    steps = np.arange(maxlen[0].item() if maxlen else np.max(lengths, initial=0))
    return (steps < np.trunc(lengths)[..., None]).astype(dtype.storage)


SEQUENCE_MASK = OpDef(
    "SequenceMask",
    {"lengths": REALS, "*maxlen": INDEX},
    kernel=_sequence_mask,
    infer=_mask_spec,
    gradient=DISCRETE,
    formula="sequence_mask({lengths})",
    symbol="mask",
    # Without `maxlen`, the longest decides how many elements there are, but not what they are.
    elements=Reading(lambda site, mask: {0: mask.any(-1)}),
)


def sequence_mask(
    lengths: Any, maxlen: Any = None, dtype: Any = dtypes.boolean, name: str | None = None
) -> Tensor:
    """For each length n, a row that is True in its first n places. Rows are `maxlen` long, or as the longest."""
    dtype = dtypes.as_dtype(dtype or dtypes.boolean)
    with op_scope(name, "SequenceMask"):
        width = () if maxlen is None else (maxlen,)
        return SEQUENCE_MASK(lengths, *width, dtype=dtype, name="Less" if dtype.is_bool else "Cast")
