"""Colours as hue, saturation and value, each from 0 to 1."""

from typing import Any

from flowlab.engine.dispatch import convert
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import Tensor
from flowlab.ops.arguments import check_within
from flowlab.ops.arrays.joining import stack, unstack
from flowlab.ops.image.colour import as_floats, random_factor, require_channels
from flowlab.ops.math.casting import cast
from flowlab.ops.math.clipping import clip_by_value
from flowlab.ops.math.comparisons import equal, minimum
from flowlab.ops.math.division import divide_no_nan
from flowlab.ops.math.reductions import reduce_max, reduce_min
from flowlab.ops.math.selection import where
from flowlab.ops.random.distributions import random_uniform


def rgb_to_hsv(images: Any, name: str | None = None) -> Tensor:
    """Hue, saturation and value from red, green and blue, along the last axis."""
    with op_scope(name, "RGBToHSV") as scope:
        rgb = convert(images, name="images")
        require_channels(rgb, 3)
        red, green, blue = unstack(rgb, 3, -1)
        value = reduce_max(rgb, -1)
        spread = value - reduce_min(rgb, -1)
        sixths = where(
            equal(red, value),
            green - blue,
            where(equal(green, value), blue - red + 2 * spread, red - green + 4 * spread),
        )
        return stack([divide_no_nan(sixths, 6 * spread) % 1, divide_no_nan(spread, value), value], -1, scope)


def hsv_to_rgb(images: Any, name: str | None = None) -> Tensor:
    """Red, green and blue from hue, saturation and value, along the last axis."""
    with op_scope(name, "HSVToRGB") as scope:
        hsv = convert(images, name="images")
        require_channels(hsv, 3)
        hue, saturation, value = unstack(hsv, 3, -1)

        def channel(offset: int) -> Tensor:
            sixths = (offset + 6 * hue) % 6
            return value * (1 - saturation * clip_by_value(minimum(sixths, 4 - sixths), 0, 1))

        return stack([channel(5), channel(3), channel(1)], -1, scope)


def _recoloured(image: Any, turn: Any, factor: Any, name: str | None, default_name: str) -> Tensor:
    def changed(rgb: Tensor) -> Tensor:
        hue, saturation, value = unstack(rgb_to_hsv(rgb), 3, -1)
        saturation = clip_by_value(saturation * cast(factor, rgb.dtype), 0, 1)
        return hsv_to_rgb(stack([hue + cast(turn, rgb.dtype), saturation, value], -1))

    return as_floats(image, changed, name, default_name)


def adjust_hue(image: Any, delta: Any, name: str | None = None) -> Tensor:
    """Move each colour by `delta` of a turn round the colour wheel."""
    return _recoloured(image, delta, 1, name, "adjust_hue")


def adjust_saturation(image: Any, saturation_factor: Any, name: str | None = None) -> Tensor:
    """Multiply each colour's saturation by a factor."""
    return _recoloured(image, 0, saturation_factor, name, "adjust_saturation")


def random_hue(image: Any, max_delta: float, seed: int | None = None) -> Tensor:
    """`adjust_hue` by a random amount between ±`max_delta`."""
    check_within(0, 0.5, max_delta=max_delta)
    return adjust_hue(image, random_uniform([], -max_delta, max_delta, seed=seed))


def random_saturation(image: Any, lower: float, upper: float, seed: int | None = None) -> Tensor:
    """`adjust_saturation` by a random factor between `lower` and `upper`."""
    return adjust_saturation(image, random_factor(lower, upper, seed))
