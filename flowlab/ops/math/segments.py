"""Reductions over groups of rows. `segment_ids` says which group each row of `data` is in."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.definition import INDEX, REALS, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.element_rule import Numbers, Site
from flowlab.engine.gradient_rules import Pullback
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arrays.filled import ones_like, zeros_like
from flowlab.ops.arrays.gathering import gather
from flowlab.ops.arrays.joining import concat
from flowlab.ops.arrays.reshaping import shape
from flowlab.ops.element_rules.linear import SUMMED
from flowlab.ops.element_rules.structure import Reading
from flowlab.ops.math.arithmetic import REAL_DIV
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import equal, maximum
from flowlab.ops.math.division import TRUNCATE_DIV
from flowlab.ops.math.powers import sqrt
from flowlab.ops.math.selection import SELECT_V2
from flowlab.ops.shape_rules import known_count, require_rank, spelt
from flowlab.ops.signatures import described


def _segments_spec(data: Tensor, segment_ids: Tensor, *num_segments: Tensor) -> Spec:
    if not num_segments:
        require_rank(segment_ids, 1)
    count = known_count(num_segments[0], "num_segments") if num_segments else None
    id_dims = segment_ids.dims if num_segments else segment_ids.dims or (None,)
    if data.dims is None or id_dims is None:
        return data.dtype, None
    if not shapes.compatible(data.dims[: len(id_dims)], id_dims):
        facts = {"x_shape": spelt(data), "ids_shape": spelt(segment_ids)}
        raise fail(ValueError, "math.segment_shapes", x=data, ids=segment_ids, **facts)
    return data.dtype, (count, *data.dims[len(id_dims) :])


def _combined(combine: Any, data: Array, ids: Array, count: int) -> Array:
    if data.shape[: ids.ndim] != ids.shape:
        raise ValueError
    if ids.size and ids.max() >= count:
        raise fail(ValueError, "math.segment_id", id=ids.max(), segments=count)
    limits = np.finfo(data.dtype) if data.dtype.kind == "f" else np.iinfo(data.dtype)
    start = {np.maximum: limits.min, np.minimum: limits.max}.get(combine, combine.identity)
    result = np.full((count, *data.shape[ids.ndim :]), start, data.dtype)
    combine.at(result, ids[ids >= 0], data[ids >= 0])
    return result


def _rows_for(results: Tensor, ids: Tensor) -> Tensor:
    """Each row's own segment of the results. A negative id drops a row, which then gets zeros."""
    return gather(concat([zeros_like(results[:1]), results], 0), maximum(ids + 1, 0))


def _totals(data: Tensor, ids: Tensor, like: Tensor) -> Tensor:
    return UNSORTED_SUM(data, ids, shape(like)[0])


def _to_the_chosen(g: Tensor, data: Tensor, ids: Tensor, *rest: Tensor) -> Tensor:
    chosen = cast(equal(data, _rows_for(rest[-1], ids)), g.dtype)
    return chosen * _rows_for(g / maximum(_totals(chosen, ids, g), 1), ids)


def _times_the_others(g: Tensor, data: Tensor, ids: Tensor, *rest: Tensor) -> Tensor:
    """The product of the other nonzero elements, times that of the other zeros."""
    is_zero = equal(data, 0)
    zeros, nonzero = SELECT_V2(is_zero, data, 0), SELECT_V2(is_zero, 1, data)
    count, total = (_rows_for(_totals(x, ids, g), ids) - x for x in (cast(is_zero, g.dtype), zeros))
    # A lone zero stays a factor, since the second derivative goes through it.
    of_zeros = SELECT_V2(equal(count, 1), total, cast(equal(count, 0), g.dtype))
    return _rows_for(g * UNSORTED_PROD(nonzero, ids, shape(g)[0]), ids) / nonzero * of_zeros


def _members(site: Site, mask: Numbers) -> dict[int, Numbers]:
    return {0: np.concatenate([mask, np.zeros_like(mask[:1])])[np.maximum(site.inputs[1], -1)]}


def _declare(word: str, combine: np.ufunc, rule: Pullback) -> tuple[OpDef, OpDef]:
    """The op for ids in order, and the op for ids in any order."""

    def in_order(data: Array, ids: Array) -> Array:
        if ids.ndim != 1 or (ids.size and (ids[0] < 0 or (ids[1:] < ids[:-1]).any())):
            raise fail(ValueError, "math.segments_unsorted", word=word)
        result = _combined(combine, data, ids, int(ids[-1]) + 1 if ids.size else 0)
        result[np.bincount(ids) == 0] = combine.identity or 0
        return result

    def any_order(data: Array, ids: Array, num_segments: Array) -> Array:
        return _combined(combine, data, ids, int(num_segments))

    inputs, symbol = {"data": REALS, "segment_ids": INDEX}, f"segment_{word}"
    declare = partial(
        OpDef,
        infer=_segments_spec,
        gradient=[rule],
        formula=f"{symbol}({{data}}, {{segment_ids}})",
        elements=SUMMED if combine is np.add else Reading(_members),
    )
    return (
        declare(f"Segment{word.title()}", inputs, in_order),
        declare(f"UnsortedSegment{word.title()}", {**inputs, "num_segments": INDEX}, any_order),
    )


_CHOSEN = Pullback("{g}[{segment_ids}] × ({data} == {out}[{segment_ids}])", _to_the_chosen)
UNSORTED_SUM: OpDef
UNSORTED_PROD: OpDef
SEGMENT_SUM, UNSORTED_SUM = _declare(
    "sum", np.add, Pullback("{g}[{segment_ids}]", lambda g, data, ids, *rest: _rows_for(g, ids))
)
SEGMENT_PROD, UNSORTED_PROD = _declare(
    "prod", np.multiply, Pullback("({g} × {out})[{segment_ids}] / {data}", _times_the_others)
)
SEGMENT_MAX, UNSORTED_MAX = (op.having("keeps_extremes") for op in _declare("max", np.maximum, _CHOSEN))
SEGMENT_MIN, UNSORTED_MIN = (op.having("keeps_extremes") for op in _declare("min", np.minimum, _CHOSEN))


def _for_sorted_ids(definition: OpDef, result: str) -> Callable[..., Tensor]:
    def reduce(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
        return definition(data, segment_ids, name=name)

    doc = f"The {result} of the rows with each id. The ids must be in order."
    return described(reduce, definition.symbol, doc)


def _for_any_ids(definition: OpDef, result: str) -> Callable[..., Tensor]:
    def reduce(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
        return definition(data, segment_ids, num_segments, name=name)

    doc = f"The {result} of the rows with each id. Rows with a negative id are left out."
    return described(reduce, f"unsorted_{definition.symbol}", doc)


segment_sum = _for_sorted_ids(SEGMENT_SUM, "sum")
segment_prod = _for_sorted_ids(SEGMENT_PROD, "product")
segment_max = _for_sorted_ids(SEGMENT_MAX, "maximum")
segment_min = _for_sorted_ids(SEGMENT_MIN, "minimum")
unsorted_segment_sum = _for_any_ids(UNSORTED_SUM, "sum")
unsorted_segment_prod = _for_any_ids(UNSORTED_PROD, "product")
unsorted_segment_max = _for_any_ids(UNSORTED_MAX, "maximum")
unsorted_segment_min = _for_any_ids(UNSORTED_MIN, "minimum")


def _sums_and_counts(add_up: OpDef, data: Any, *segments: Any) -> tuple[Tensor, Tensor]:
    data = convert(data, name="data")
    return add_up(data, *segments), maximum(add_up(ones_like(data), *segments), 1)


def segment_mean(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    """The mean of the rows with each id. The ids must be in order."""
    with op_scope(name, "SegmentMean") as scope:
        sums, counts = _sums_and_counts(SEGMENT_SUM, data, segment_ids)
        return (TRUNCATE_DIV if sums.dtype.is_integer else REAL_DIV)(sums, counts, name=scope)


def unsorted_segment_mean(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    """The mean of the rows with each id. Rows with a negative id are left out."""
    with op_scope(name, "UnsortedSegmentMean"):
        sums, counts = _sums_and_counts(UNSORTED_SUM, data, segment_ids, num_segments)
        return sums / counts


def unsorted_segment_sqrt_n(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """The sum of the rows with each id, divided by the square root of their number."""
    with op_scope(name, "UnsortedSegmentSqrtN"):
        sums, counts = _sums_and_counts(UNSORTED_SUM, data, segment_ids, num_segments)
        return sums / sqrt(counts)
