"""Getting a look-up's gradient out of a branch, a loop or a call, whose results are plain tensors."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import UNTIED, OpDef
from flowlab.engine.gradient_rules import Pullback
from flowlab.engine.slices import SlicedGradient
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.ops.arrays.filled import zeros
from flowlab.ops.arrays.gathering import sliced
from flowlab.ops.arrays.joining import concat
from flowlab.ops.arrays.ranges import range_
from flowlab.ops.control_flow.slots import THROUGH_SLOTS, VARIANT, Slots
from flowlab.ops.math.broadcasting import shape_of
from flowlab.ops.math.casting import cast


def is_sliced(gradient: Tensor | None) -> bool:
    return isinstance(gradient, SlicedGradient)


def edges_of(gradient: Tensor) -> list[Tensor]:
    """The tensors that carry a gradient out."""
    if isinstance(gradient, SlicedGradient):
        return [gradient.slices.values, gradient.slices.indices]
    return [gradient]


def arrived(
    outputs: Iterable[Tensor], sent: Sequence[Tensor | None], of: Sequence[Tensor]
) -> list[Tensor | None]:
    """The gradients of these inputs, from the outputs that carry the edges of those that were sent."""
    edges: Iterator[Tensor] = iter(outputs)
    return [
        None
        if gradient is None
        else sliced(next(edges), next(edges), x)
        if is_sliced(gradient)
        else next(edges)
        for gradient, x in zip(sent, of, strict=True)
    ]


def as_sliced(gradient: Tensor | None, of: Tensor, index_dtype: Any) -> SlicedGradient:
    """Any gradient as slices, to match another branch's: None has no rows, and a whole tensor has them all."""
    if gradient is None:
        return sliced(no_rows(of), zeros([0], index_dtype), of)
    if isinstance(gradient, SlicedGradient):
        return sliced(gradient.slices.values, cast(gradient.slices.indices, index_dtype), of)
    return sliced(gradient, cast(range_(shape_of(of)[0]), index_dtype), of)


def no_rows(table: Tensor) -> Tensor:
    sizes = table.dims and table.dims[1:]
    is_known = sizes is not None and None not in sizes
    return zeros([0, *(sizes or ())] if is_known else concat([[0], shape_of(table)[1:]], 0), table.dtype)


def index_dtype_for(gradients: Iterable[Tensor | None]) -> dtypes.DType:
    first, *others = {each.slices.indices.dtype for each in gradients if isinstance(each, SlicedGradient)}
    wide: dtypes.DType = dtypes.int64 if others else first
    return wide


# A loop puts each iteration's rows in a slot and joins them once, since joining as it goes would take quadratic time.


def _join(parts: Slots, like: Slots, empty: Array) -> Array:
    places = sorted(like.filled, reverse=True)
    found = [parts.filled[at] if at in parts.filled else np.zeros_like(like.filled[at]) for at in places]
    return np.concatenate([empty, *found])


def _split(rows: Array, like: Slots) -> Slots:
    places = sorted(like.filled, reverse=True)
    ends = np.cumsum([len(like.filled[at]) for at in places], dtype=int)
    return Slots().with_values(zip(places, np.split(rows, ends), strict=False))


JOINED: OpDef = OpDef(
    "JoinSlots",
    {"parts": UNTIED, "like": UNTIED, "empty": UNTIED},
    kernel=_join,
    infer=lambda parts, like, empty: (empty.dtype, empty.dims and (None, *empty.dims[1:])),
    gradient=[Pullback("split({g})", lambda g, parts, like, empty, out: SPLIT(g, like)), None, None],
    formula="concat({parts})",
    elements=THROUGH_SLOTS,
)

SPLIT: OpDef = OpDef(
    "SplitIntoSlots",
    {"rows": UNTIED, "like": UNTIED},
    kernel=_split,
    infer=lambda rows, like: VARIANT,
    gradient=[Pullback("concat({g})", lambda g, rows, like, out: JOINED(g, like, no_rows(rows))), None],
    formula="split({rows})",
    elements=THROUGH_SLOTS,
)
