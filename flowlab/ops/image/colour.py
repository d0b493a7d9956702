"""Changing the values of pixels. Floats run from 0 to 1, and integers from 0 to their dtype's maximum."""

from collections.abc import Callable
from typing import Any

from flowlab.engine import dtypes
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import Tensor
from flowlab.ops.arguments import check_positive, check_within
from flowlab.ops.arrays.joining import concat
from flowlab.ops.arrays.reshaping import shape
from flowlab.ops.identity import identity
from flowlab.ops.image.geometry import as_image
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import maximum, minimum
from flowlab.ops.math.powers import RSQRT, SQRT
from flowlab.ops.math.reductions import reduce_mean, reduce_prod, reduce_sum
from flowlab.ops.random.distributions import random_uniform
from flowlab.ops.shape_rules import require_least_rank, require_shape

_ONE_IMAGE = (-3, -2, -1)
_LUMA = (0.2989, 0.5870, 0.1140)  # How bright red, green and blue look (ITU-R BT.601).


def convert_image_dtype(image: Any, dtype: Any, saturate: bool = False, name: str | None = None) -> Tensor:
    """The image in another dtype, scaled to that dtype's range. `saturate` clips what falls outside it."""
    with op_scope(name, "convert_image") as scope:
        image = convert(image, name="image")
        old, new = image.dtype.base_dtype, dtypes.as_dtype(dtype).base_dtype
        if old is new:
            return identity(image, scope)
        if new.is_floating:
            return identity(cast(image, new) * (1 / int(old.max) if old.is_integer else 1), scope)
        if old.is_floating:
            scaled = image * (int(new.max) + 0.5)
        elif old.max > new.max:
            scaled = image // ((int(old.max) + 1) // (int(new.max) + 1))
        else:
            widened = cast(maximum(image, 0) if saturate and new.min == 0 else image, new)
            return identity(widened * ((int(new.max) + 1) // (int(old.max) + 1)), scope)
        if saturate:
            scaled = minimum(maximum(scaled, max(int(new.min), old.min.item())), int(new.max))
        return cast(scaled, new, scope)


def as_floats(image: Any, change: Callable[[Tensor], Tensor], name: str | None, default_name: str) -> Tensor:
    with op_scope(name, default_name):
        image = convert(image, name="image")
        floats = image if image.dtype.is_floating else convert_image_dtype(image, dtypes.float32)
        return convert_image_dtype(change(floats), image.dtype, saturate=True)


def per_image_standardization(image: Any) -> Tensor:
    """Each image shifted to mean 0 and scaled to variance 1. A flat image is not divided by zero."""
    with op_scope(None, "per_image_standardization") as scope:
        image = convert(image, name="image")
        require_least_rank(image, 3)
        image = image if image.dtype.is_floating else cast(image, dtypes.float32)
        centred = image - reduce_mean(image, _ONE_IMAGE, keepdims=True)
        deviation = SQRT(reduce_mean(centred * centred, _ONE_IMAGE, keepdims=True))
        least = RSQRT(cast(reduce_prod(shape(image)[-3:]), image.dtype))
        return identity(centred / maximum(deviation, least), scope)


def rgb_to_grayscale(images: Any, name: str | None = None) -> Tensor:
    """One channel of brightness from three of colour."""

    def brightness(rgb: Tensor) -> Tensor:
        require_channels(rgb, 3)
        return reduce_sum(rgb * _LUMA, -1, keepdims=True)

    return as_floats(images, brightness, name, "rgb_to_grayscale")


def grayscale_to_rgb(images: Any, name: str | None = None) -> Tensor:
    """Three equal channels from one."""
    with op_scope(name, "grayscale_to_rgb") as scope:
        images = convert(images, name="images")
        require_channels(images, 1)
        return concat([images] * 3, -1, scope)


def require_channels(images: Tensor, channels: int) -> None:
    require_shape(images, None if images.dims is None else (*images.dims[:-1], channels))


def adjust_brightness(image: Any, delta: Any) -> Tensor:
    """Add `delta`, on the scale from 0 to 1, to every pixel."""
    return as_floats(image, lambda x: x + cast(delta, x.dtype), None, "adjust_brightness")


def adjust_contrast(images: Any, contrast_factor: Any) -> Tensor:
    """Multiply each pixel's distance from its channel's mean by `contrast_factor`."""

    def stretched(x: Tensor) -> Tensor:
        mean = reduce_mean(x, _ONE_IMAGE[:2], keepdims=True)
        return (x - mean) * cast(contrast_factor, x.dtype) + mean

    return as_floats(images, stretched, None, "adjust_contrast")


def random_brightness(image: Any, max_delta: float, seed: int | None = None) -> Tensor:
    """`adjust_brightness` by a random amount between ±`max_delta`."""
    check_within(0, None, max_delta=max_delta)
    return adjust_brightness(image, random_uniform([], -max_delta, max_delta, seed=seed))


def random_factor(lower: float, upper: float, seed: int | None) -> Tensor:
    check_within(0, None, lower=lower)
    check_positive(**{"upper - lower": upper - lower})
    return random_uniform([], lower, upper, seed=seed)


def random_contrast(image: Any, lower: float, upper: float, seed: int | None = None) -> Tensor:
    """`adjust_contrast` by a random factor between `lower` and `upper`."""
    return adjust_contrast(image, random_factor(lower, upper, seed))


def total_variation(images: Any, name: str | None = None) -> Tensor:
    """How noisy each image is: the sum of the absolute differences between neighbouring pixels."""
    with op_scope(name, "total_variation"):
        x = as_image(images)
        down, across = x[..., 1:, :, :] - x[..., :-1, :, :], x[..., 1:, :] - x[..., :-1, :]
        return reduce_sum(abs(down), _ONE_IMAGE) + reduce_sum(abs(across), _ONE_IMAGE)
