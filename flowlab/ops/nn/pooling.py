"""Pooling: the largest or the mean of what a sliding window covers. Signatures are TensorFlow 2's."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from flowlab.engine.definition import FLOATS, INDEX, REALS, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.gradient_rules import Pullback
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arguments import check_choice
from flowlab.ops.arrays.filled import zeros_like
from flowlab.ops.element_rules.axes import image_to_image
from flowlab.ops.element_rules.linear import AVERAGED, Linear
from flowlab.ops.math.broadcasting import shape_of
from flowlab.ops.nn.window_elements import AtWinners, MaxPooled, Unpooled
from flowlab.ops.nn.windows import (
    Padding,
    Sizes,
    Sliding,
    Striding,
    as_padding,
    batches,
    channels_first,
    check_image,
    every_axis,
    sliding,
    spatial_rank,
    stop_counts,
)
from flowlab.ops.readings import reads
from flowlab.ops.shape_rules import dims_from, like_input
from flowlab.ops.signatures import described


def _course(shape: Sizes, ksize: Sizes, strides: Sizes, dilations: Sizes, padding: Padding) -> Sliding:
    return sliding(shape, ksize, strides, dilations, padding)


def _pooled_spec(input: Tensor, *others: Tensor, ksize: Sizes, **attrs: Any) -> Spec:
    check_image(input, len(ksize))
    return input.dtype, tuple(stop_counts(input, input.dims, ksize, **attrs))


def _lowest(image: Array) -> float:
    return -np.inf if image.dtype.kind == "f" else np.iinfo(image.dtype).min


def _parts(input: Array, attrs: dict[str, Any]) -> Iterator[tuple[slice, Sliding]]:
    """Each part of the batch, with the window's course over it."""
    for part in batches(len(input), 2 * math.prod(input.shape[1:])):
        yield part, _course(input[part].shape, **attrs)


def _max_pool(input: Array, **attrs: Any) -> Array:
    pooled = np.empty(_course(input.shape, **attrs).stops, input.dtype)
    for part, course in _parts(input, attrs):
        padded, largest = course.pad(input[part], _lowest(input)), pooled[part]
        np.maximum(padded[course.taps[0]], padded[course.taps[-1]], out=largest)
        for tap in course.taps[1:-1]:
            np.maximum(largest, padded[tap], out=largest)
    return pooled


def _winners(course: Sliding, input: Array, largest: Array) -> Iterator[tuple[tuple[slice, ...], Array]]:
    """For each cell of the window, the stops at which it holds the maximum. The first of equals wins."""
    padded, open_stops = course.pad(input, _lowest(input)), np.ones(largest.shape, bool)
    for tap in course.taps:
        wins = padded[tap] == largest
        wins &= open_stops
        open_stops ^= wins
        yield tap, wins


def _to_winners(input: Array, largest: Array, dy: Array, **attrs: Any) -> Array:
    whole = _course(input.shape, **attrs)
    if not largest.shape == dy.shape == whole.stops:
        raise ValueError
    spread = np.empty(whole.padded_shape, dy.dtype)
    overlapping = any(size > stride for size, stride in zip(attrs["ksize"], attrs["strides"], strict=True))
    for part, course in _parts(input, attrs):
        padded = spread[part]
        padded.fill(0)
        for tap, wins in _winners(course, input[part], largest[part]):
            if overlapping or max(attrs["dilations"]) > 1:
                padded[tap] += dy[part] * wins
            else:
                np.multiply(dy[part], wins, out=padded[tap])
    return spread[whole.inside]


def _from_winners(input: Array, largest: Array, values: Array, **attrs: Any) -> Array:
    course = _course(input.shape, **attrs)
    padded = course.pad(values)
    return sum((padded[tap] * wins for tap, wins in _winners(course, input, largest)), np.zeros_like(largest))


MAX_POOL = OpDef(
    "MaxPool",
    {"input": REALS},
    kernel=_max_pool,
    infer=_pooled_spec,
    gradient=[
        Pullback("to_argmax({g}, {input})", lambda g, x, out, **attrs: MAX_POOL_GRAD(x, out, g, **attrs))
    ],
    formula="max_pool({input})",
    symbol="max pool",
    elements=MaxPooled(),
    roles=image_to_image,
).having("allocates", "keeps_extremes")

# A small nudge crowns no new winner.
_NO_CHANGE = Pullback("0", lambda g, x, *others, **attrs: zeros_like(x))

MAX_POOL_GRAD: OpDef = OpDef(
    "MaxPoolGrad",
    {"input": REALS, "largest": REALS, "dy": REALS},
    kernel=_to_winners,
    infer=like_input,
    gradient=[
        _NO_CHANGE,
        None,
        Pullback(
            "at_argmax({g}, {input})", lambda g, x, top, dy, out, **attrs: AT_WINNERS(x, top, g, **attrs)
        ),
    ],
    formula="to_argmax({dy}, {input})",
    symbol="unpool",
    elements=Unpooled(),
).having("allocates")

AT_WINNERS: OpDef = OpDef(
    "MaxPoolGradGrad",
    {"input": REALS, "largest": REALS, "values": REALS},
    kernel=_from_winners,
    infer=_pooled_spec,
    gradient=[
        _NO_CHANGE,
        None,
        Pullback(
            "to_argmax({g}, {input})",
            lambda g, x, top, values, out, **attrs: MAX_POOL_GRAD(x, top, g, **attrs),
        ),
    ],
    formula="at_argmax({values}, {input})",
    symbol="max pool",
    elements=AtWinners(),
)


def _window_sums(course: Sliding, image: Array) -> Array:
    padded = course.pad(image)
    total = padded[course.taps[0]].copy()
    for tap in course.taps[1:]:
        total += padded[tap]
    return total


def _cell_counts(shape: Sizes, like: Array, **attrs: Any) -> Array:
    """How many cells of the image the window covers at each stop. Padding is left out of a mean."""
    one_image = (1, *shape[1:])
    return _window_sums(_course(one_image, **attrs), np.ones(one_image, like.dtype))


def _avg_pool(input: Array, **attrs: Any) -> Array:
    return _window_sums(_course(input.shape, **attrs), input) / _cell_counts(input.shape, input, **attrs)


def _spread(sizes: Array, dy: Array, **attrs: Any) -> Array:
    shape = tuple(sizes.tolist())
    course, each = _course(shape, **attrs), dy / _cell_counts(shape, dy, **attrs)
    padded = np.zeros(course.padded_shape, dy.dtype)
    for tap in course.taps:
        padded[tap] += each
    return padded[course.inside]


AVG_POOL: OpDef = OpDef(
    "AvgPool",
    {"input": FLOATS},
    kernel=_avg_pool,
    infer=_pooled_spec,
    gradient=[Pullback("spread({g})", lambda g, x, out, **attrs: AVG_POOL_GRAD(shape_of(x), g, **attrs))],
    formula="avg_pool({input})",
    symbol="avg pool",
    elements=AVERAGED,
    roles=image_to_image,
).having("allocates")

AVG_POOL_GRAD: OpDef = OpDef(
    "AvgPoolGrad",
    {"input_sizes": INDEX, "dy": FLOATS},
    kernel=_spread,
    infer=lambda sizes, dy, **attrs: (dy.dtype, dims_from(sizes)),
    gradient=[None, Pullback("avg_pool({g})", lambda g, sizes, dy, out, **attrs: AVG_POOL(g, **attrs))],
    formula="spread({dy})",
    elements=Linear(slice(1, 2)),
)


def pool_with(
    op: OpDef, rank: int | None, input: Any, ksize: Any, striding: Striding, name: str | None = None
) -> Tensor:
    strides, padding, data_format, dilations = striding
    image, first = convert(input), channels_first(data_format)
    rank = rank or spatial_rank(image, data_format)
    given = {"ksize": ksize, "strides": strides, "dilations": dilations}
    attrs = {argument: every_axis(argument, numbers, rank, first) for argument, numbers in given.items()}
    for argument, numbers in attrs.items():
        if numbers[0] != 1:
            raise fail(ValueError, "nn.across_batch", argument=argument, given=list(numbers))
    return op(image, padding=as_padding(padding, rank), name=name, **attrs)


def _read_pool(op: OpDef, input: Tensor, *, ksize: Any, name: str, **striding: Any) -> Tensor:
    return pool_with(op, None, input, ksize, Striding(**striding), name)


reads(MAX_POOL.type)(partial(_read_pool, MAX_POOL))
reads(AVG_POOL.type)(partial(_read_pool, AVG_POOL))


def pool(
    input: Any,
    window_shape: Any,
    pooling_type: str,
    strides: Any = None,
    padding: Any = "VALID",
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Pooling of either type, "MAX" or "AVG", over as many axes as the window has."""
    check_choice("pooling_type", pooling_type, "MAX", "AVG")
    op, name = MAX_POOL if pooling_type == "MAX" else AVG_POOL, name or f"{pooling_type.lower()}_pool"
    striding = Striding(strides, padding, data_format, dilations)
    return pool_with(op, len(window_shape), input, window_shape, striding, name)


def _pooling(
    op: OpDef, rank: int | None, usual_format: str | None, default_name: str
) -> Callable[..., Tensor]:
    def pooled(
        input: Any,
        ksize: Any,
        strides: Any,
        padding: Any,
        data_format: str | None = usual_format,
        name: str | None = None,
    ) -> Tensor:
        return pool_with(
            op, rank, input, ksize, Striding(strides, padding, data_format), name or default_name
        )

    taken = "largest value" if op is MAX_POOL else "mean"
    doc = f"The {taken} in each window, over {rank or 'all'} of the input's spatial axes."
    return described(pooled, op.symbol.replace(" ", "_") + (f"{rank}d" if rank else ""), doc)


max_pool = _pooling(MAX_POOL, None, None, "MaxPool")
max_pool1d = _pooling(MAX_POOL, 1, "NWC", "MaxPool1d")
max_pool2d = _pooling(MAX_POOL, 2, "NHWC", "MaxPool2d")
max_pool3d = _pooling(MAX_POOL, 3, "NDHWC", "MaxPool3D")
avg_pool = _pooling(AVG_POOL, None, None, "AvgPool")
avg_pool1d = _pooling(AVG_POOL, 1, "NWC", "AvgPool1d")
avg_pool2d = _pooling(AVG_POOL, 2, "NHWC", "AvgPool2d")
avg_pool3d = _pooling(AVG_POOL, 3, "NDHWC", "AvgPool3D")
