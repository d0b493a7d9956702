"""Sorting, ranking and searching. A sorted element's gradient goes back to where the element came from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import ANY, FLOATS, INDEX, REALS, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.dtypes import DType
from flowlab.engine.gradient_rules import DISCRETE, NO_RULE, Joint, Pullback
from flowlab.engine.modes import op_scope
from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.ops.arguments import check_choice
from flowlab.ops.arrays.gathering import GATHER_GRAD
from flowlab.ops.element_rules.lanes import Lanes, Ranked
from flowlab.ops.element_rules.linear import Permuted
from flowlab.ops.element_rules.structure import Reading
from flowlab.ops.math.broadcasting import shape_of
from flowlab.ops.shape_rules import (
    axis_of,
    known_count,
    like_input,
    require_least_rank,
    require_rank,
    require_shape,
    shape_error,
)
from flowlab.ops.signatures import respelt


class TopKV2(NamedTuple):
    values: Tensor
    indices: Tensor


class Unique(NamedTuple):
    y: Tensor
    idx: Tensor


class UniqueWithCounts(NamedTuple):
    y: Tensor
    idx: Tensor
    count: Tensor  # type: ignore[assignment]  # TensorFlow's name hides tuple.count.


class ListDiff(NamedTuple):
    out: Tensor
    idx: Tensor


def _order(values: Array, *, axis: int, descending: bool) -> Array:
    """The indices that sort `values`. Equal elements keep their order, in either direction."""
    if not descending:
        return values.argsort(axis, stable=True).astype(np.int32)
    backwards: Array = np.flip(np.flip(values, axis).argsort(axis, stable=True), axis)
    return np.asarray(values.shape[axis] - 1 - backwards, np.int32)


def _order_spec(values: Tensor, *, axis: int, descending: bool) -> Spec:
    if values.dims is not None:
        axis_of(values, axis, len(values.dims))
    return dtypes.int32, values.dims


ARGSORT = OpDef(
    "Argsort",
    {"values": REALS},
    kernel=_order,
    infer=_order_spec,
    gradient=DISCRETE,
    formula="argsort({values})",
    elements=Lanes(lambda site: [site.node.attrs["axis"]]),
)

REORDER: OpDef = OpDef(
    "Reorder",
    {"values": ANY, "order": INDEX},
    kernel=lambda values, order, *, axis: np.take_along_axis(values, order, axis),
    infer=like_input,
    gradient=[
        Pullback(
            "{g}[argsort({order})]",
            lambda g, values, order, out, axis: REORDER(g, argsort(order, axis), axis=axis),
        ),
        None,
    ],
    formula="{values}[{order}]",
    symbol="sort",
    elements=Permuted(),
)


def argsort(
    values: Any, axis: int = -1, direction: str = "ASCENDING", stable: bool = False, name: str | None = None
) -> Tensor:
    """The indices that sort `values` along an axis. The sort is always stable."""
    descending = check_choice("direction", direction, "ASCENDING", "DESCENDING") == "DESCENDING"
    return ARGSORT(values, axis=int(axis), descending=descending, name=name or "argsort")


def sort(values: Any, axis: int = -1, direction: str = "ASCENDING", name: str | None = None) -> Tensor:
    """`values` sorted along an axis."""
    with op_scope(name, "sort") as scope:
        values = convert(values, name="values")
        return REORDER(values, argsort(values, axis, direction), axis=int(axis), name=scope)


def _top_specs(input: Tensor, k: Tensor, *, index_type: DType) -> list[Spec]:
    require_least_rank(input, 1)
    count = known_count(k, "k")
    if input.dims and count is not None and input.dims[-1] is not None and input.dims[-1] < count:
        raise shape_error("arrays.top_k", input, k=count)
    dims = input.dims and (*input.dims[:-1], count)
    return [(input.dtype, dims), (index_type, dims)]


def _top(input: Array, k: Array, *, index_type: DType) -> tuple[Array, Array]:
    if not 0 <= k <= input.shape[-1]:
        raise ValueError
    indices = _order(input, axis=-1, descending=True)[..., :k]
    return np.take_along_axis(input, indices, -1), indices.astype(index_type.storage)


def _top_back(gradients: Sequence[Any], node: Node, wanted: Sequence[bool]) -> list[Tensor | None]:
    if gradients[0] is None:
        return [None, None]
    return [GATHER_GRAD(gradients[0], node.outputs[1], -1, shape_of(node.inputs[0]), batch_dims=-1), None]


TOP_K = OpDef(
    "TopKV2",
    {"input": REALS, "k": INDEX},
    kernel=_top,
    infer=_top_specs,
    gradient=Joint("put_back({g})", _top_back),
    formula="top_k({input}, {k})",
    symbol="top k",
    many_outputs=True,
    elements=Ranked(),
    defaults={"index_type": dtypes.int32},
).having("keeps_extremes", "portable")


def top_k(input: Any, k: Any = 1, sorted: bool = True, name: str | None = None) -> TopKV2:
    """The `k` largest elements along the last axis, largest first, and their indices."""
    return TopKV2(*TOP_K.node(input, k, index_type=dtypes.int32, name=name).outputs)


def top_k_v2(
    input: Any, k: Any = 1, sorted: bool = True, index_type: Any = dtypes.int32, name: str | None = None
) -> TopKV2:
    """The `k` largest elements along the last axis, largest first, and their indices."""
    return TopKV2(*TOP_K.node(input, k, index_type=dtypes.as_dtype(index_type), name=name).outputs)


def _in_top_spec(predictions: Tensor, targets: Tensor, k: Tensor) -> Spec:
    require_rank(predictions, 2)
    rows = predictions.dims and predictions.dims[0]
    require_shape(targets, (rows or None,))
    return dtypes.boolean, (targets.dims[0] if targets.dims and rows is None else rows or None,)


def _in_top(predictions: Array, targets: Array, k: Array) -> Array:
    rows, classes = predictions.shape
    if targets.shape != (rows,):
        raise ValueError
    valid = (targets >= 0) & (targets < classes)
    own = predictions[np.arange(rows), targets * valid]
    hits: Array = (
        valid & np.isfinite(predictions).all(axis=1) & ((predictions > own[:, None]).sum(axis=1) < k)
    )
    return hits


IN_TOP_K = OpDef(
    "InTopKV2",
    {"predictions": FLOATS, "targets": INDEX, "k": INDEX},
    kernel=_in_top,
    infer=_in_top_spec,
    gradient=DISCRETE,
    formula="{targets} ∈ top_k({predictions}, {k})",
    symbol="in top k",
    elements=Reading(lambda site, mask: {0: mask[:, None], 1: mask}),
)


def in_top_k(predictions: Any, targets: Any, k: Any, name: str | None = None) -> Tensor:
    """For each row of scores, whether its target class is among the `k` highest. A tie counts as among them."""
    with op_scope(name, "in_top_k"):
        return IN_TOP_K(predictions, targets, k, name=name)


in_top_k_v2 = respelt(in_top_k, "targets predictions k name")


def _unique(x: Array, *, out_idx: DType) -> list[Array]:
    if x.ndim != 1:
        raise ValueError
    _, firsts, labels, counts = np.unique(x, True, True, True, equal_nan=False)
    order = firsts.argsort()
    return [
        x[firsts[order]],
        order.argsort()[labels].astype(out_idx.storage),
        counts[order].astype(out_idx.storage),
    ]


def _unique_specs(x: Tensor, *, out_idx: DType) -> list[Spec]:
    require_rank(x, 1)
    return [(x.dtype, (None,)), (out_idx, x.dims), (out_idx, (None,))]


UNIQUE_WITH_COUNTS = OpDef(
    "UniqueWithCounts",
    {"x": ANY},
    kernel=_unique,
    infer=_unique_specs,
    gradient=NO_RULE,
    formula="unique({x})",
    many_outputs=True,
)

UNIQUE = replace(
    UNIQUE_WITH_COUNTS,
    type="Unique",
    kernel=lambda x, **attrs: _unique(x, **attrs)[:2],
    infer=lambda x, **attrs: _unique_specs(x, **attrs)[:2],
)


def unique(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Unique:
    """A vector's distinct elements in order of first appearance, and where each element is among them."""
    return Unique(*UNIQUE.node(x, out_idx=dtypes.as_dtype(out_idx), name=name).outputs)


def unique_with_counts(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> UniqueWithCounts:
    """Like `unique`, with the number of times that each appears."""
    return UniqueWithCounts(*UNIQUE_WITH_COUNTS.node(x, out_idx=dtypes.as_dtype(out_idx), name=name).outputs)


def _difference(x: Array, y: Array, *, out_idx: DType) -> tuple[Array, Array]:
    (kept,) = np.nonzero(~np.isin(x, y))
    return x[kept], kept.astype(out_idx.storage)


LIST_DIFF = OpDef(
    "ListDiff",
    {"x": ANY, "y": ANY},
    kernel=_difference,
    infer=lambda x, y, **attrs: _unique_specs(x, **attrs)[::2],
    gradient=NO_RULE,
    formula="{x} ∖ {y}",
    symbol="∖",
    many_outputs=True,
)


def setdiff1d(x: Any, y: Any, index_dtype: Any = dtypes.int32, name: str | None = None) -> ListDiff:
    """The elements of the vector `x` that are not in `y`, and their indices."""
    return ListDiff(*LIST_DIFF.node(x, y, out_idx=dtypes.as_dtype(index_dtype), name=name).outputs)


def _search(sorted_sequence: Array, values: Array, *, side: Any, out_type: DType) -> Array:
    if sorted_sequence.shape[:-1] != values.shape[:-1]:
        raise ValueError
    places = np.empty(values.shape, out_type.storage)
    for row in np.ndindex(values.shape[:-1]):
        places[row] = sorted_sequence[row].searchsorted(values[row], side)
    return places


def _search_spec(sorted_sequence: Tensor, values: Tensor, *, side: str, out_type: DType) -> Spec:
    require_least_rank(sorted_sequence, 1)
    require_shape(values, sorted_sequence.dims and (*sorted_sequence.dims[:-1], None))
    return out_type, values.dims


SEARCH_SORTED = OpDef(
    "SearchSorted",
    {"sorted_sequence": REALS, "values": REALS},
    kernel=_search,
    infer=_search_spec,
    gradient=DISCRETE,
    formula="searchsorted({sorted_sequence}, {values})",
    symbol="search",
    elements=Reading(lambda site, mask: {0: mask.any(-1, keepdims=True), 1: mask}),
)


def searchsorted(
    sorted_sequence: Any,
    values: Any,
    side: str = "left",
    out_type: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Where each value would go in the sorted row beside it: before equal elements, or with "right" after them."""
    side = check_choice("side", side, "left", "right")
    return SEARCH_SORTED(sorted_sequence, values, side=side, out_type=dtypes.as_dtype(out_type), name=name)
