"""A window that slides over an image: where it stops, and how much padding that takes.

Sizes, strides and dilations have a number for every axis, as in TensorFlow: 1 for the batch and the channels.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.shapes import Dims
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arguments import check_choice
from flowlab.ops.shape_rules import shape_error

Sizes = tuple[int, ...]
Padding = str | tuple[tuple[int, int], ...]  # "SAME", "VALID", or the zeros before and after on each axis.

_BATCH_ELEMENTS = 1 << 18


class Striding(NamedTuple):
    """How a window is to move, in any of the spellings that TensorFlow takes."""

    strides: Any
    padding: Any
    data_format: str | None = None
    dilations: Any = None


class Sliding(NamedTuple):
    """One window's course over one shape."""

    stops: Sizes  # How many places it stops at along each axis.
    padded_shape: Sizes
    inside: tuple[slice, ...]  # Where the image lies in the padded array.
    taps: list[tuple[slice, ...]]  # For each cell of the window, what it covers at all the stops.

    def pad(self, image: Array, filler: float = 0) -> Array:
        if image.shape == self.padded_shape:
            return image
        padded = np.full(self.padded_shape, filler, image.dtype)
        padded[self.inside] = image
        return padded


@lru_cache(maxsize=256)
def sliding(shape: Sizes, window: Sizes, strides: Sizes, dilations: Sizes, padding: Padding) -> Sliding:
    stops, padded, inside, covers = [], [], [], []
    for axis, (size, width, stride, gap) in enumerate(zip(shape, window, strides, dilations, strict=True)):
        before, after = _margins(size, _reach(width, gap), stride, padding, axis)
        count = (before + size + after - _reach(width, gap)) // stride + 1
        if count < 1 and size:
            raise ValueError
        stops.append(count)
        padded.append(before + size + after)
        inside.append(slice(before, before + size))
        covers.append([slice(cell * gap, cell * gap + count * stride, stride) for cell in range(width)])
    return Sliding(tuple(stops), tuple(padded), tuple(inside), list(product(*covers)))


def batches(images: int, elements_each: int) -> Iterator[slice]:
    """A few images at a time, so that what one pass over them makes is still in the cache for the next."""
    step = max(_BATCH_ELEMENTS // max(elements_each, 1), 1)
    return (slice(start, start + step) for start in range(0, images, step))


def _reach(width: int, dilation: int) -> int:
    return (width - 1) * dilation + 1


def _margins(size: int, reach: int, stride: int, padding: Padding, axis: int) -> tuple[int, int]:
    if not isinstance(padding, str):
        return padding[axis]
    total = 0 if padding == "VALID" else max((size - 1) // stride * stride + reach - size, 0)
    return total // 2, total - total // 2  # An odd one goes at the end.


def stop_counts(
    image: Tensor,
    dims: Dims,
    window: Sequence[int | None],
    strides: Sizes,
    dilations: Sizes,
    padding: Padding,
) -> Iterator[int | None]:
    """The static sizes that a window leaves of an image of these dims."""
    for axis, size in enumerate(dims or (None,) * len(strides)):
        width, stride = window[axis], strides[axis]
        if size is None or (width is None and padding != "SAME"):
            yield None
            continue
        reach = _reach(width or 1, dilations[axis])
        room = size + sum(_margins(size, reach, stride, padding, axis))
        if room < reach and size:
            raise fail(
                ValueError, "nn.window_too_large", x=image, shape=shapes.spell(dims), reach=reach, axis=axis
            )
        yield (room - reach) // stride + 1


def channels_first(data_format: str | None) -> bool:
    check_choice("data_format", data_format, None, "NWC", "NHWC", "NDHWC", "NCW", "NCHW", "NCDHW")
    return data_format is not None and data_format.startswith("NC")


def every_axis(argument: str, given: Any, rank: int, first: bool = False) -> Sizes:
    """A number for each of the axes around `rank` spatial ones, from one number, `rank` of them, or all."""
    numbers: list[Any] = [1] if given is None else [given] if isinstance(given, Integral) else list(given)
    if not all(isinstance(number, Integral) for number in numbers):
        raise fail(TypeError, "nn.window_numbers", argument=argument, given=given, rank=rank, full=rank + 2)
    if len(numbers) in (1, rank):
        spatial = numbers * (rank // len(numbers))
        numbers = [1, 1, *spatial] if first else [1, *spatial, 1]
    if len(numbers) != rank + 2 or min(numbers) < 1:
        raise fail(ValueError, "nn.window_numbers", argument=argument, given=given, rank=rank, full=rank + 2)
    return tuple(map(int, numbers))


def as_padding(padding: Any, rank: int) -> Padding:
    if (
        isinstance(padding, list | tuple)
        and list(np.shape(padding)) == [rank + 2, 2]
        and np.min(padding) >= 0
    ):
        return tuple((int(before), int(after)) for before, after in padding)
    check_choice("padding", padding, "SAME", "VALID")
    return str(padding)


def spatial_rank(image: Tensor, data_format: str | None = None) -> int:
    if image.dims is None:
        return len(data_format or "NHWC") - 2
    if not 3 <= len(image.dims) <= 5:
        raise shape_error("nn.image_rank", image, rank=4)
    return len(image.dims) - 2


def check_image(image: Tensor, rank: int) -> None:
    if image.ndim not in (None, rank):
        raise shape_error("nn.image_rank", image, rank=rank)
