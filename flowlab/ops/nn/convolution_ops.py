"""Convolution as one matrix product: each patch of the image is a row, and each filter a column.

The convolution and its two gradients are three views of one sum, so the gradients of each are the other two.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.definition import FLOATS, INDEX, Into, OpDef, Spec
from flowlab.engine.element_rule import AxisRole, Roles
from flowlab.engine.gradient_rules import Pullback
from flowlab.engine.nodes import Node
from flowlab.engine.shapes import Dims
from flowlab.engine.tensors import EagerTensor, Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.linalg.blas_threads import product
from flowlab.ops.math.broadcasting import shape_of
from flowlab.ops.nn.window_elements import OUTPUT, Convolved
from flowlab.ops.nn.windows import Padding, Sizes, Sliding, batches, check_image, sliding, stop_counts
from flowlab.ops.shape_rules import dims_from, shape_error, spelt


def _course(shape: Sizes, filter_shape: Sizes, strides: Sizes, dilations: Sizes, padding: Padding) -> Sliding:
    if len(shape) != len(filter_shape) or shape[-1] != filter_shape[-2]:
        raise ValueError
    return sliding(shape, (1, *filter_shape[:-2], 1), strides, dilations, padding)


def _patch_rows(
    image: Array, window: Sizes, course: Sliding, strides: Sizes, dilations: Sizes
) -> Iterator[tuple[slice, Array]]:
    """Each part of the batch, with a matrix that has a row for each patch."""
    padded, channels = course.pad(image), image.shape[-1]
    between_stops = [step * stride for step, stride in zip(padded.strides[:-1], strides, strict=False)]
    between_cells = [step * gap for step, gap in zip(padded.strides[1:], dilations[1:], strict=True)]
    places, cells = course.stops[:-1], (*window, channels)
    patches = np.lib.stride_tricks.as_strided(padded, places + cells, between_stops + between_cells)
    width = math.prod(cells)
    for part in batches(len(image), math.prod(places[1:]) * width):
        if window[-1] * channels >= places[-1]:
            yield part, patches[part].reshape(-1, width)
        else:  # With few channels, copying along the image's rows makes for longer runs.
            cells_first = np.moveaxis(patches[part], range(len(places)), range(-len(places), 0))
            yield part, cells_first.reshape(width, -1).T


def _convolve(
    input: Array,
    filter: Array,
    *,
    strides: Sizes,
    dilations: Sizes,
    padding: Padding,
    out: Array | None = None,
) -> Array:
    course = _course(input.shape, filter.shape, strides, dilations, padding)
    count = filter.shape[-1]
    out = np.empty((*course.stops[:-1], count), input.dtype) if out is None else out
    for part, rows in _patch_rows(input, filter.shape[:-2], course, strides, dilations):
        product(np.matmul, rows, filter.reshape(-1, count), out[part].reshape(-1, count))
    return out


def _back_to_filter(
    input: Array, sizes: Array, dy: Array, *, strides: Sizes, dilations: Sizes, padding: Padding
) -> Array:
    shape = tuple(sizes.tolist())
    course = _course(input.shape, shape, strides, dilations, padding)
    total = np.zeros((math.prod(shape[:-1]), shape[-1]), input.dtype)
    for part, rows in _patch_rows(input, shape[:-2], course, strides, dilations):
        total += product(np.matmul, rows.T, dy[part].reshape(-1, shape[-1]))
    return total.reshape(shape)


def _back_to_image(sizes: Array, filter: Array, dy: Array, **attrs: Any) -> Array:
    course = _course(tuple(sizes.tolist()), filter.shape, **attrs)
    channels, count = filter.shape[-2:]
    if dy.shape != (*course.stops[:-1], count):
        raise ValueError
    # With no stride this is a convolution too, by the flipped filter: one large product for many small ones.
    margins = tuple(
        (padded - stops - inside.start, inside.stop - stops)
        for padded, stops, inside in zip(course.padded_shape, course.stops, course.inside, strict=True)
    )
    if max(attrs["strides"]) == 1 and min(map(min, margins)) >= 0 and count <= 2 * channels and dy.size:
        flipped = np.flip(filter, tuple(range(filter.ndim - 2))).mT.copy()
        return _convolve(dy, flipped, **{**attrs, "padding": margins})
    padded = np.zeros(course.padded_shape, dy.dtype)
    by_cell = np.ascontiguousarray(filter.reshape(-1, channels, count).swapaxes(1, 2))
    for part in batches(len(dy), 4 * math.prod(dy.shape[1:])):
        rows = dy[part].reshape(-1, count)
        for tap, weights in zip(course.taps, by_cell, strict=True):
            covered = padded[part][:, *tap[1:]]
            covered += product(np.matmul, rows, weights).reshape(covered.shape)
    return padded[course.inside]


def _convolved_dims(
    image: Tensor, dims: Dims, filter: Tensor, *, strides: Sizes, dilations: Sizes, padding: Padding
) -> Dims:
    rank = len(strides)
    if dims is not None and len(dims) != rank:
        raise fail(ValueError, "nn.image_rank", x=image, shape=shapes.spell(dims), rank=rank)
    if filter.ndim not in (None, rank):
        raise fail(ValueError, "nn.filter_rank", filter=filter, shape=spelt(filter), rank=rank)
    *window, channels, count = filter.dims or (None,) * rank
    if dims is not None and not shapes.compatible(dims[-1:], (channels,)):
        raise fail(
            ValueError,
            "nn.channels",
            x=image,
            shape=shapes.spell(dims),
            has=dims[-1],
            filter=filter,
            filter_shape=spelt(filter),
            wanted=channels,
        )
    *places, _ = stop_counts(image, dims, (1, *window, 1), strides, dilations, padding)
    return (*places, count)


def _image_spec(sizes: Tensor, filter: Tensor, dy: Tensor, **attrs: Any) -> Spec:
    dims = dims_from(sizes)
    check_image(dy, len(attrs["strides"]))
    convolved = _convolved_dims(sizes, dims, filter, **attrs)
    # TensorFlow waits for the run.
    if isinstance(dy, EagerTensor) and not shapes.compatible(convolved, dy.dims):
        wanted, gives = shapes.spell(dims), shapes.spell(convolved)
        raise shape_error("nn.transposed_shape", dy, wanted=wanted, gives=gives)
    return dy.dtype, dims


def _roles(node: Node, image_input: int) -> Roles:
    space: list[AxisRole] = ["space"] * (len(node.attrs["strides"]) - 2)
    image: list[AxisRole] = ["example", *space, "channel"]
    return {image_input: image, 1: [*space, "other", "channel"], None: image}


class Convolution(NamedTuple):
    """The three ops for one number of spatial axes."""

    forward: OpDef
    to_image: OpDef
    to_filter: OpDef


def _declare(type: str) -> Convolution:
    forward: OpDef = OpDef(
        type,
        {"input": FLOATS, "filter": FLOATS},
        kernel=_convolve,
        into=Into("{kernel}({input}, {filter}, out={out})", "C"),
        infer=lambda input, filter, **attrs: (
            input.dtype,
            _convolved_dims(input, input.dims, filter, **attrs),
        ),
        gradient=[
            Pullback("{g} ∗ᵀ {filter}", lambda g, x, w, out, **attrs: to_image(shape_of(x), w, g, **attrs)),
            Pullback(
                "patches({input})ᵀ · {g}", lambda g, x, w, out, **attrs: to_filter(x, shape_of(w), g, **attrs)
            ),
        ],
        formula="{input} ∗ {filter}",
        symbol="conv",
        elements=Convolved((0, 1, OUTPUT)),
        roles=lambda node: _roles(node, 0),
    ).having("multiplies", "weighs")
    to_image: OpDef = OpDef(
        f"{type}BackpropInput",
        {"input_sizes": INDEX, "filter": FLOATS, "dy": FLOATS},
        kernel=_back_to_image,
        infer=_image_spec,
        gradient=[
            None,
            Pullback(
                "patches({g})ᵀ · {dy}",
                lambda g, _, w, dy, out, **attrs: to_filter(g, shape_of(w), dy, **attrs),
            ),
            Pullback("{g} ∗ {filter}", lambda g, _, w, dy, out, **attrs: forward(g, w, **attrs)),
        ],
        formula="{dy} ∗ᵀ {filter}",
        symbol="convᵀ",
        elements=Convolved((OUTPUT, 1, 2)),
        roles=lambda node: _roles(node, 2),
        axes=lambda site: {2: [0]},
    ).having("allocates")
    to_filter: OpDef = OpDef(
        f"{type}BackpropFilter",
        {"input": FLOATS, "filter_sizes": INDEX, "dy": FLOATS},
        kernel=_back_to_filter,
        infer=lambda input, sizes, dy, **attrs: (input.dtype, dims_from(sizes)),
        gradient=[
            Pullback("{dy} ∗ᵀ {g}", lambda g, x, _, dy, out, **attrs: to_image(shape_of(x), g, dy, **attrs)),
            None,
            Pullback("{input} ∗ {g}", lambda g, x, _, dy, out, **attrs: forward(x, g, **attrs)),
        ],
        formula="patches({input})ᵀ · {dy}",
        symbol="conv ∂",
        elements=Convolved((0, OUTPUT, 2)),
    ).having("allocates")
    return Convolution(forward, to_image, to_filter)


CONVOLUTIONS = {rank: _declare(f"Conv{rank}D") for rank in (1, 2, 3)}
