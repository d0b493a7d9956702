"""Copying and mirroring along axes. An element that was copied gets the sum of its copies' gradients."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from flowlab.engine import dtypes, shapes
from flowlab.engine.definition import ANY, INDEX, OpDef, Spec, registry
from flowlab.engine.dispatch import convert
from flowlab.engine.gradient_rules import SHAPE_ONLY, Pullback
from flowlab.engine.modes import op_scope
from flowlab.engine.static_values import constant_dims, constant_value
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arguments import check_choice
from flowlab.ops.arrays.cropping import SLICE
from flowlab.ops.arrays.gathering import GATHER_GRAD
from flowlab.ops.arrays.reshaping import RESHAPE, size
from flowlab.ops.element_rules.linear import MOVED, Moved
from flowlab.ops.math.broadcasting import BROADCAST_TO, shape_of
from flowlab.ops.shape_rules import (
    axis_of,
    dims_from,
    per_axis,
    require_rank,
    shape_error,
    spelt,
    unknown_sizes,
    with_size,
)

POSITIONS = OpDef(
    "Positions",
    {"shape": INDEX},
    kernel=lambda shape: np.arange(math.prod(shape.tolist())).reshape(shape.tolist()),
    infer=lambda shape: (dtypes.int64, dims_from(shape)),
    gradient=SHAPE_ONLY,
    formula="positions({shape})",
    symbol="0 1 2 …",
)


def _sum_of_copies(type: str) -> Pullback:
    """Apply the op to the elements' positions, to learn where each copy came from, and add up by origin."""

    def pull(g: Tensor, input: Tensor, how: Tensor, out: Tensor, **attrs: Any) -> Tensor:
        shape = shape_of(input)
        origins = registry[type](POSITIONS(shape), how, **attrs)
        return RESHAPE(GATHER_GRAD(g, origins, 0, [size(input)], batch_dims=0), shape)

    return Pullback("Σ copies({g})", pull)


def _tile_spec(input: Tensor, multiples: Tensor) -> Spec:
    times = per_axis(input, multiples, "multiples")
    if times is None or input.dims is None:
        return input.dtype, unknown_sizes(None if times is None else len(times))
    if any(n is not None and n < 0 for n in times):
        raise fail(ValueError, "arrays.negative", argument="multiples", value=list(times))
    pairs = zip(input.dims, times, strict=True)
    return input.dtype, tuple(None if length is None or n is None else length * n for length, n in pairs)


def _tile(input: Array, multiples: Array) -> Array:
    times = multiples.tolist()
    if len(times) != input.ndim or min(times, default=0) < 0:
        raise ValueError
    return np.tile(input, times) if times else input


TILE = OpDef(
    "Tile",
    {"input": ANY, "multiples": INDEX},
    kernel=_tile,
    infer=_tile_spec,
    gradient=[_sum_of_copies("Tile"), None],
    formula="tile({input}, {multiples})",
    rearranges=True,
    elements=MOVED,
).having("copies", "portable")


def tile(input: Any, multiples: Any, name: str | None = None) -> Tensor:
    """The whole tensor, laid end to end `multiples[i]` times along each axis i."""
    return TILE(input, multiples, name=name)


def _repeat_spec(input: Tensor, repeats: Tensor, *, axis: int) -> Spec:
    if input.dims is None:
        return input.dtype, None
    axis = axis_of(input, axis, len(input.dims))
    length, given = input.dims[axis], shapes.element_count(repeats.dims)
    if (repeats.ndim or 0) > 1 or (length is not None and given not in (None, 1, length)):
        raise shape_error("arrays.repeats", input, axis=axis, given=spelt(repeats))
    times = constant_value(repeats)
    if times is not None and (times < 0).any():
        raise fail(ValueError, "arrays.negative", argument="repeats", value=times.tolist())
    total = None if times is None or length is None else int(np.broadcast_to(times, length).sum())
    return input.dtype, with_size(input.dims, axis, total)


REPEAT = OpDef(
    "Repeat",
    {"input": ANY, "repeats": INDEX},
    kernel=lambda input, repeats, *, axis: input.repeat(repeats, axis),
    infer=_repeat_spec,
    gradient=[_sum_of_copies("Repeat"), None],
    formula="repeat({input}, {repeats})",
    elements=MOVED,
).having("copies")


def repeat(input: Any, repeats: Any, axis: int | None = None, name: str | None = None) -> Tensor:
    """Each slice along `axis`, repeated where it stands. With no axis, the tensor is flattened first."""
    with op_scope(name, "Repeat"):
        input = convert(input, name="input")
        if axis is None or input.dims == ():
            input = RESHAPE(input, [-1])
        return REPEAT(input, repeats, axis=axis or 0)


def _pad_spec(input: Tensor, paddings: Tensor, *fill: Tensor, mode: str = "CONSTANT") -> Spec:
    if not shapes.compatible(paddings.dims, (input.ndim, 2)):
        raise shape_error("arrays.paddings", input, given=spelt(paddings))
    for value in fill:
        require_rank(value, 0)
    known = constant_dims(paddings)
    if known is None or input.dims is None:
        return input.dtype, unknown_sizes(input.ndim if known is None else len(known) // 2)
    dims = []
    for axis, (length, *added) in enumerate(zip(input.dims, known[::2], known[1::2], strict=True)):
        sure = [amount for amount in added if amount is not None]
        if min(sure, default=0) < 0:
            raise fail(ValueError, "arrays.negative", argument="paddings", value=min(sure))
        if mode != "CONSTANT" and length and max(sure, default=0) > (most := length - (mode == "REFLECT")):
            raise shape_error("arrays.mirror", input, axis=axis, mode=mode, most=most)
        dims.append(None if length is None or len(sure) < 2 else length + sum(sure))
    return input.dtype, tuple(dims)


def _pad(input: Array, paddings: Array, *fill: Array) -> Array:
    sizes, middle = [], []
    for length, (before, after) in zip(input.shape, paddings.tolist(), strict=True):
        if before < 0 or after < 0:
            raise ValueError
        sizes.append(before + length + after)
        middle.append(slice(before, before + length))
    if not sizes:
        return input
    padded = np.full(sizes, fill[0] if fill else b"" if input.dtype == object else 0, input.dtype)
    padded[tuple(middle)] = input
    return padded


_MIDDLE = Pullback(
    "unpad({g})",
    lambda g, input, paddings, *rest: SLICE(g, paddings[:, 0], shape_of(input)),
)

PAD = OpDef(
    "Pad",
    {"input": ANY, "paddings": INDEX},
    kernel=_pad,
    infer=_pad_spec,
    gradient=[_MIDDLE, None],
    formula="pad({input}, {paddings})",
    elements=Moved(slice(0, None, 2)),
).having("portable")

PAD_V2 = replace(
    PAD, type="PadV2", inputs={**PAD.inputs, "constant_values": ANY}, gradient=[_MIDDLE, None, None]
)


def _mirror(input: Array, paddings: Array, *, mode: str) -> Array:
    if (paddings.max(axis=1) > np.array(input.shape) - (mode == "REFLECT")).any():
        raise ValueError
    return np.pad(input, paddings, "reflect" if mode == "REFLECT" else "symmetric")


MIRROR_PAD = replace(PAD, type="MirrorPad", kernel=_mirror, gradient=[_sum_of_copies("MirrorPad"), None])


def pad(
    tensor: Any, paddings: Any, mode: str = "CONSTANT", name: str | None = None, constant_values: Any = 0
) -> Tensor:
    """Add `paddings[i] = [before, after]` elements along each axis i: a constant, or a mirror image."""
    mode = check_choice("mode", mode.upper(), "CONSTANT", "REFLECT", "SYMMETRIC")
    if mode != "CONSTANT":
        return MIRROR_PAD(tensor, paddings, mode=mode, name=name)
    if isinstance(constant_values, int | float) and constant_values == 0:
        return PAD(tensor, paddings, name=name)
    return PAD_V2(tensor, paddings, constant_values, name=name)


def meshgrid(*args: Any, indexing: str = "xy", name: str = "meshgrid") -> list[Tensor]:
    """The coordinates of every point of the grid that some vectors span. "xy" swaps the first two axes."""
    axes = list(range(len(args)))
    if check_choice("indexing", indexing, "xy", "ij") == "xy":
        axes[:2] = axes[:2][::-1]
    with op_scope(name, "meshgrid"):
        vectors = [convert(vector) for vector in args]
        shape = [size(vectors[axis]) for axis in axes]
        return [
            BROADCAST_TO(RESHAPE(vector, [-1 if axis == index else 1 for axis in axes]), shape)
            for index, vector in enumerate(vectors)
        ]
