"""Numbered slots, as they travel along an edge: a TensorArray, saved values, or the gradient of either.

An index is a scalar for one slot, or a vector for several slots and as many rows of a value.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from flowlab.engine import dtypes, shapes
from flowlab.engine.definition import INDEX, UNREAD, UNTIED, OpDef
from flowlab.engine.element_rule import ElementRule, Masks, Site
from flowlab.engine.gradient_rules import NO_INPUTS, SHAPE_ONLY, Pullback
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array, Value, settled
from flowlab.ops.arrays.filled import zeros, zeros_like
from flowlab.ops.element_rules.probing import pulled

if TYPE_CHECKING:
    from rpds import HashTrieMap

VARIANT = (dtypes.variant, ())


class Slots:
    """Values by index, with gaps. A change gives a new Slots, which shares memory with the old one."""

    shape = ()

    def __init__(self, size: int = 0, filled: "HashTrieMap[int, Array] | None" = None) -> None:
        if filled is None:
            from rpds import HashTrieMap

            filled = HashTrieMap()
        self.size, self.filled = size, filled

    def __len__(self) -> int:
        return self.size

    def __repr__(self) -> str:
        return f"<{len(self.filled)} of {self.size} slots filled>"

    def with_values(self, pairs: Iterable[tuple[int, Array]]) -> "Slots":
        size, filled = self.size, self.filled
        for index, value in pairs:
            size, filled = max(size, index + 1), filled.insert(index, value)
        return Slots(size, filled)

    def without(self, indices: Iterable[int]) -> "Slots":
        filled = self.filled
        for index in indices:
            filled = filled.discard(index)
        return Slots(self.size, filled)

    def plus(self, pairs: Iterable[tuple[int, Array]]) -> "Slots":
        total = self
        for index, value in pairs:
            old = total.filled.get(index)
            total = total.with_values([(index, value if old is None else old + value)])
        return total

    def __add__(self, other: "Slots") -> "Slots":
        """The sum of two gradients, in which a gap is zero. It takes as long as the emptier one."""
        fewer, more = (self, other) if len(self.filled) < len(other.filled) else (other, self)
        return more.plus(fewer.filled.items())


class _ThroughSlots(ElementRule):
    """These ops only move and add, so a mask goes back through them as a gradient does.

    A mask over slots is a Slots of masks. An empty one reads their number alone, and a plain `True` all of them.
    """

    def reads(self, site: Site, mask: Any) -> Masks:
        if site.node.outputs[0].dtype is dtypes.variant and not isinstance(mask, Slots):
            return super().reads(site, mask)
        shares, masks = pulled(site, mask, range(len(site.inputs))), list[Any]()
        for at, tensor in enumerate(site.node.inputs):
            if tensor.dtype is dtypes.variant:
                masks.append(shares.get(at, Slots()))
            else:
                is_index = site.node.definition.input_name(at) in ("index", "size")
                masks.append(np.full(site.inputs[at].shape, shares.get(at, is_index), bool))
        return masks


THROUGH_SLOTS = _ThroughSlots()


def paired(index: Array, value: Array) -> Iterable[tuple[int, Array]]:
    """Each slot that `index` names, with its part of `value`."""
    if index.ndim == 0:
        return [(int(index), value)]
    return zip(index.tolist(), (settled(value[row, ...]) for row in range(len(value))), strict=True)


def _or_zeros(slots: Slots, index: Array, like: Value) -> Array | Slots:
    if index.ndim:
        rows = [_or_zeros(slots, number, like[row]) for row, number in enumerate(index)]
        return np.array(rows, like.dtype).reshape(like.shape)
    if (found := slots.filled.get(int(index))) is not None:
        return found
    like = getattr(like, "value", like)  # A variable's edge carries its Cell.
    return settled(np.zeros_like(like)) if isinstance(like, np.ndarray | np.generic) else Slots()


NO_SLOTS = OpDef("EmptySlots", {}, kernel=Slots, infer=lambda: VARIANT, gradient=NO_INPUTS, symbol="[ ]")

# The gradient of taking a value out is a set of slots that holds only that value's gradient, and the reverse.
ONLY: OpDef = OpDef(
    "SlotsOf",
    {"index": INDEX, "value": UNTIED},
    kernel=lambda index, value: Slots().plus(paired(index, value)),
    infer=lambda index, value: VARIANT,
    gradient=[None, Pullback("{g}[{index}]", lambda g, index, value, out: OR_ZEROS(g, index, value))],
    formula="{{{index}: {value}}}",
    symbol="put",
    elements=THROUGH_SLOTS,
)

PUT_BACK = Pullback("{{{index}: {g}}}", lambda g, slots, index, *others, **attrs: ONLY(index, g))

OR_ZEROS: OpDef = OpDef(
    "SlotOrZeros",
    {"slots": UNTIED, "index": INDEX, "like": UNREAD},
    kernel=_or_zeros,
    infer=lambda slots, index, like: (like.dtype, like.dims),
    gradient=[PUT_BACK, None, None],
    formula="{slots}[{index}]",
    symbol="take",
    elements=THROUGH_SLOTS,
)

CLEAR = Pullback("{g} ∖ {index}", lambda g, slots, index, *others, **attrs: WITHOUT(g, index))

WITHOUT: OpDef = OpDef(
    "SlotsWithout",
    {"slots": UNTIED, "index": INDEX},
    kernel=lambda slots, index: slots.without(np.ravel(index).tolist()),
    infer=lambda slots, index: VARIANT,
    gradient=[CLEAR, None],
    formula="{slots} ∖ {index}",
    symbol="drop",
    elements=THROUGH_SLOTS,
)

SAVED = OpDef(
    "Saved",
    {"slots": UNTIED, "index": INDEX},
    kernel=lambda slots, index, *, dtype, shape: slots[index],
    inline="{slots}[{index}]",
    infer=lambda slots, index, *, dtype, shape: (dtype, shape),
    gradient=[PUT_BACK, None],
    formula="{slots}[{index}]",
    symbol="saved",
)

COUNT = OpDef(
    "SlotCount",
    {"slots": UNTIED},
    kernel=lambda slots: np.int32(len(slots)),
    infer=lambda slots: (dtypes.int32, ()),
    gradient=SHAPE_ONLY,
    formula="size({slots})",
    elements=THROUGH_SLOTS,
)


def zero_gradient(tensor: Any) -> Tensor:
    """The gradient that says a tensor made no difference."""
    if tensor.dtype is dtypes.variant:
        return NO_SLOTS()
    return zeros(list(tensor.dims), tensor.dtype) if shapes.is_known(tensor.dims) else zeros_like(tensor)
