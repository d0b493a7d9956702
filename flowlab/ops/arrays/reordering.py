"""Reversing and rolling. Each element moves and none is copied, so the gradient is the opposite move."""

from typing import Any

import numpy as np

from flowlab.engine.definition import ANY, INDEX, OpDef, Spec
from flowlab.engine.gradient_rules import Pullback
from flowlab.engine.static_values import constant_dims
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arguments import either
from flowlab.ops.element_rules.linear import MOVED
from flowlab.ops.shape_rules import axis_of, require_least_rank, require_rank, require_shape, same_dims


def _known_axes(x: Tensor, axes: Tensor) -> list[int]:
    if x.dims is None:
        return []
    return [axis_of(x, axis, len(x.dims)) for axis in constant_dims(axes) or () if axis is not None]


def _reverse_spec(tensor: Tensor, axis: Tensor) -> Spec:
    require_rank(axis, 1)
    axes = _known_axes(tensor, axis)
    if len(set(axes)) < len(axes):
        raise fail(ValueError, "arrays.axis_twice", axes=axes)
    return tensor.dtype, tensor.dims


REVERSE: OpDef = OpDef(
    "ReverseV2",
    {"tensor": ANY, "axis": INDEX},
    kernel=lambda tensor, axis: np.flip(tensor, axis.tolist()) if len(axis) else tensor,
    infer=_reverse_spec,
    gradient=[Pullback("reverse({g}, {axis})", lambda g, tensor, axis, out: REVERSE(g, axis)), None],
    formula="reverse({tensor}, {axis})",
    rearranges=True,
    elements=MOVED,
).having("portable")


def reverse(tensor: Any, axis: Any, name: str | None = None) -> Tensor:
    """The tensor backwards along each of a list of axes."""
    return REVERSE(tensor, axis, name=name)


def _roll_spec(input: Tensor, shift: Tensor, axis: Tensor) -> Spec:
    require_least_rank(input, 1)
    same_dims(shift, axis)
    _known_axes(input, axis)
    return input.dtype, input.dims


ROLL: OpDef = OpDef(
    "Roll",
    {"input": ANY, "shift": INDEX, "axis": INDEX},
    kernel=lambda input, shift, axis: np.roll(input, shift.tolist(), axis.tolist()),
    infer=_roll_spec,
    gradient=[
        Pullback("roll({g}, −{shift})", lambda g, input, shift, axis, out: ROLL(g, -shift, axis)),
        None,
        None,
    ],
    formula="roll({input}, {shift})",
    elements=MOVED,
)


def roll(input: Any, shift: Any, axis: Any, name: str | None = None) -> Tensor:
    """Move the elements along an axis. Those that fall off the end come back at the start."""
    return ROLL(input, shift, axis, name=name)


def _sequence_spec(input: Tensor, seq_lengths: Tensor, *, seq_dim: int, batch_dim: int) -> Spec:
    require_rank(seq_lengths, 1)
    if input.dims is not None:
        rank = len(input.dims)
        if axis_of(input, seq_dim, rank) == axis_of(input, batch_dim, rank):
            raise fail(ValueError, "arrays.axis_twice", axes=[seq_dim, batch_dim])
        require_shape(seq_lengths, (input.dims[batch_dim],))
    return input.dtype, input.dims


def _reverse_sequence(input: Array, seq_lengths: Array, *, seq_dim: int, batch_dim: int) -> Array:
    sequences = np.moveaxis(input, (batch_dim, seq_dim), (0, 1))
    if seq_lengths.shape != sequences.shape[:1]:
        raise ValueError
    steps, lengths = np.arange(sequences.shape[1]), seq_lengths[:, None]
    if ((lengths < 0) | (lengths > len(steps))).any():
        raise fail(ValueError, "arrays.sequence_lengths", lengths=seq_lengths.tolist(), steps=len(steps))
    sources = np.where(steps < lengths, lengths - 1 - steps, steps)
    return np.moveaxis(sequences[np.arange(len(sequences))[:, None], sources], (0, 1), (batch_dim, seq_dim))


REVERSE_SEQUENCE: OpDef = OpDef(
    "ReverseSequence",
    {"input": ANY, "seq_lengths": INDEX},
    kernel=_reverse_sequence,
    infer=_sequence_spec,
    gradient=[
        Pullback(
            "reverse_sequence({g}, {seq_lengths})",
            lambda g, input, seq_lengths, out, **axes: REVERSE_SEQUENCE(g, seq_lengths, **axes),
        ),
        None,
    ],
    formula="reverse_sequence({input}, {seq_lengths})",
    symbol="reverse",
    elements=MOVED,
)


def reverse_sequence(
    input: Any,
    seq_lengths: Any,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: str | None = None,
    seq_dim: int | None = None,
    batch_dim: int | None = None,
) -> Tensor:
    """Reverse the first `seq_lengths[i]` steps of each sequence i, and leave its padding where it is."""
    seq_axis = either("seq_axis", seq_axis, "seq_dim", seq_dim)
    if seq_axis is None:
        raise fail(TypeError, "arrays.needs_argument", function="reverse_sequence", argument="seq_axis")
    batch_axis = either("batch_axis", batch_axis, "batch_dim", batch_dim) or 0
    return REVERSE_SEQUENCE(input, seq_lengths, seq_dim=seq_axis, batch_dim=batch_axis, name=name)
