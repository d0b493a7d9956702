"""Flipping, turning, cropping and padding, all built from array ops."""

from typing import Any

from flowlab.engine import dtypes
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import op_scope
from flowlab.engine.static_values import constant_value
from flowlab.engine.tensors import Tensor
from flowlab.messages import fail
from flowlab.ops.arrays.cropping import slice_
from flowlab.ops.arrays.reordering import reverse
from flowlab.ops.arrays.reshaping import shape, size_along, transpose
from flowlab.ops.arrays.tiling import pad
from flowlab.ops.identity import ensure_shape
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import maximum, minimum
from flowlab.ops.math.selection import where_v2
from flowlab.ops.random.distributions import random_uniform
from flowlab.ops.shape_rules import shape_error

_HEIGHT, _WIDTH = -3, -2


def as_image(image: Any) -> Tensor:
    """One image or a batch. A tensor of unknown rank is taken for one image."""
    tensor = convert(image, name="image")
    if tensor.dims is None:
        return ensure_shape(tensor, (None,) * 3)
    if len(tensor.dims) not in (3, 4):
        raise shape_error("arrays.image", tensor)
    return tensor


def height_and_width(image: Tensor) -> tuple[Any, Any]:
    return size_along(image, _HEIGHT), size_along(image, _WIDTH)


def simplified(sizes: Tensor) -> Tensor:
    """A constant in place of arithmetic on known sizes, so that the shape rules further on can see its result."""
    known = constant_value(sizes)
    return sizes if known is None else convert(known, sizes.dtype)


def _per_axis(image: Tensor, others: Any, height: Any, width: Any) -> list[Any]:
    return [others, height, width, others][image.ndim == 3 :]


def flip_left_right(image: Any) -> Tensor:
    """The image in a mirror."""
    with op_scope(None, "flip_left_right"):
        return reverse(as_image(image), [_WIDTH])


def flip_up_down(image: Any) -> Tensor:
    """The image upside down."""
    with op_scope(None, "flip_up_down"):
        return reverse(as_image(image), [_HEIGHT])


def _flip_at_random(image: Any, axis: int, seed: int | None, scope: str) -> Tensor:
    with op_scope(None, scope):
        image = as_image(image)
        tosses = random_uniform([shape(image)[0], 1, 1, 1] if image.ndim == 4 else [], seed=seed)
        return where_v2(tosses < 0.5, reverse(image, [axis]), image)


def random_flip_left_right(image: Any, seed: int | None = None) -> Tensor:
    """Each image, mirrored with probability one half."""
    return _flip_at_random(image, _WIDTH, seed, "random_flip_left_right")


def random_flip_up_down(image: Any, seed: int | None = None) -> Tensor:
    """Each image, upside down with probability one half."""
    return _flip_at_random(image, _HEIGHT, seed, "random_flip_up_down")


def transpose_image(image: Any, name: str | None = None) -> Tensor:
    """The image with its height and width swapped."""
    with op_scope(name, "transpose") as scope:
        image = as_image(image)
        return transpose(image, [1, 0, 2] if image.ndim == 3 else [0, 2, 1, 3], scope)


def rot90(image: Any, k: int = 1, name: str | None = None) -> Tensor:
    """The image turned anticlockwise by `k` right angles."""
    with op_scope(name, "rot90"):
        turned = as_image(image)
        for _ in range(int(k) % 4):
            turned = transpose_image(reverse(turned, [_WIDTH]))
        return turned


def crop_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    """The part of the image with this top left corner and this size."""
    with op_scope(None, "crop_to_bounding_box"):
        image = as_image(image)
        corner = _per_axis(image, 0, offset_height, offset_width)
        return slice_(image, corner, _per_axis(image, -1, target_height, target_width))


def pad_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    """The image on a black canvas of the target size, with its top left corner at the offset."""
    with op_scope(None, "pad_to_bounding_box"):
        image = as_image(image)
        height, width = height_and_width(image)
        rows = [offset_height, target_height - offset_height - height]
        columns = [offset_width, target_width - offset_width - width]
        padded = pad(image, _per_axis(image, [0, 0], rows, columns))
        known = (size if isinstance(size, int) else None for size in (target_height, target_width))
        padded.set_shape(_per_axis(image, None, *known))
        return padded


def resize_with_crop_or_pad(image: Any, target_height: Any, target_width: Any) -> Tensor:
    """The middle of the image at the target size: cropped where it is larger, padded with black where smaller."""
    with op_scope(None, "resize_image_with_crop_or_pad"):
        image = as_image(image)
        old, new = convert(list(height_and_width(image))), convert([target_height, target_width])
        cut, kept, added = maximum(old - new, 0) // 2, minimum(old, new), maximum(new - old, 0) // 2
        middle = crop_to_bounding_box(image, cut[0], cut[1], kept[0], kept[1])
        return pad_to_bounding_box(middle, added[0], added[1], target_height, target_width)


def central_crop(image: Any, central_fraction: float) -> Tensor:
    """The middle of the image: this fraction of its height and of its width."""
    if not 0 < central_fraction <= 1:
        raise fail(ValueError, "arrays.fraction", argument="central_fraction", value=central_fraction)
    with op_scope(None, "central_crop"):
        image = as_image(image)
        size = convert(list(height_and_width(image)))
        whole = cast(size, dtypes.float64)
        margin = simplified(cast((whole - whole * central_fraction) / 2, dtypes.int32))
        kept = size - 2 * margin
        return crop_to_bounding_box(image, margin[0], margin[1], kept[0], kept[1])
