"""Resizing. Each new pixel is a weighted sum of old ones, so a resize is two matrix products, as is its gradient."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import INDEX, REALS, OpDef, Spec
from flowlab.engine.gradient_rules import Pullback
from flowlab.engine.modes import op_scope
from flowlab.engine.static_values import constant_dims
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arguments import check_choice, check_unused
from flowlab.ops.arrays.reshaping import expand_dims, squeeze
from flowlab.ops.element_rules.axes import image_to_image
from flowlab.ops.element_rules.linear import Linear
from flowlab.ops.image.geometry import as_image, height_and_width, simplified
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import minimum
from flowlab.ops.math.rounding import ROUND
from flowlab.ops.readings import reads
from flowlab.ops.shape_rules import require_shape
from flowlab.ops.signatures import described

_METHODS = ("bilinear", "nearest", "bicubic", "area")


class ResizeMethodV1:
    """The ways to resize, by number."""

    BILINEAR, NEAREST_NEIGHBOR, BICUBIC, AREA = range(len(_METHODS))


class ResizeMethod:
    """The ways to resize, by name."""

    BILINEAR, NEAREST_NEIGHBOR, BICUBIC, AREA = _METHODS


@lru_cache(maxsize=32)
def _weights(old: int, new: int, method: str, align_corners: bool, half_pixel_centers: bool) -> Array:
    """A (new, old) matrix: how much of each old pixel along one axis goes into each new one."""
    scale = np.float32((old - 1) / (new - 1) if align_corners and new > 1 else old / new)
    offset = np.float32(0.5 * half_pixel_centers)
    places = (np.arange(new, dtype=np.float32)[:, None] + offset) * scale
    if method == "nearest":
        pixels, shares = np.floor(places + 0.5 * align_corners), np.ones_like(places)
    elif method == "area":
        pixels = np.floor(places) + np.arange(int(scale) + 2)
        shares = (np.minimum(pixels + 1, places + scale) - np.maximum(pixels, places)).clip(0)
    elif method == "bilinear":
        pixels = np.floor(places - offset) + np.arange(2)
        shares = 1 - abs(places - offset - pixels)
    else:
        pixels = np.floor(places - offset) + np.arange(-1, 3)
        shares = _cubic(abs(places - offset - pixels), -0.5 if half_pixel_centers else -0.75)
        if half_pixel_centers:  # Pixels beyond the edge then count for nothing, not as copies of the edge.
            shares *= (pixels >= 0) & (pixels < old)
    weights = np.zeros((new, old), np.float32)
    rows, columns = np.arange(new)[:, None], pixels.astype(int).clip(0, old - 1)
    np.add.at(weights, (rows, columns), shares / shares.sum(axis=1, keepdims=True))
    return weights


def _cubic(distance: Array, sharpness: float) -> Array:
    """Keys's cubic kernel, at the 1,024 steps a pixel that TensorFlow tabulates."""
    d = np.round(distance * 1024) / 1024
    shares: Array = np.where(
        d <= 1, ((sharpness + 2) * d - sharpness - 3) * d * d + 1, sharpness * (((d - 5) * d + 8) * d - 4)
    )
    return shares


def _resize(images: Array, size: Array, *, backward: bool, method: str, **grid: bool) -> Array:
    if images.ndim != 4 or size.min() <= 0:
        raise ValueError
    for axis, new in zip((1, 2), size.tolist(), strict=True):
        old = images.shape[axis]
        weights = _weights(new, old, method, **grid).T if backward else _weights(old, new, method, **grid)
        if method == "nearest" and not backward:
            images = images.take(weights.argmax(axis=1), axis)
        else:
            mixed = np.tensordot(weights, images, (1, axis))
            images = np.moveaxis(mixed, 0, axis).astype(images.dtype, copy=False)
    return images


def _resize_spec(images: Tensor, size: Tensor, **attrs: Any) -> Spec:
    require_shape(images, (None,) * 4)
    require_shape(size, (2,))
    height, width = constant_dims(size) or (None, None)
    if any(length is not None and length <= 0 for length in (height, width)):
        raise fail(ValueError, "nn.positive", argument="size", given=[height, width])
    batch, _, _, channels = images.dims or (None,) * 4
    return images.dtype, (batch, height, width, channels)


def _resize_back(
    g: Tensor, images: Tensor, size: Tensor, out: Tensor, *, backward: bool, **attrs: Any
) -> Tensor:
    return RESIZE(g, list(height_and_width(images)), backward=not backward, **attrs)


RESIZE: OpDef = OpDef(
    "Resize",
    {"images": REALS, "size": INDEX},
    kernel=_resize,
    infer=_resize_spec,
    gradient=[Pullback("resizeᵀ({g})", _resize_back), None],
    formula="resize({images}, {size})",
    elements=Linear(sentence="elements.blended"),
    roles=image_to_image,
).having("portable")


def _batch(images: Any, size: Any, method: str, corners: bool, centers: bool, name: str | None) -> Tensor:
    if corners and centers:
        raise fail(ValueError, "images.two_grids")
    images = images if method == "nearest" else cast(images, dtypes.float32)
    grid = {"align_corners": corners, "half_pixel_centers": centers and method != "area"}
    name = name or ("ResizeNearestNeighbor" if method == "nearest" else f"Resize{method.title()}")
    return RESIZE(images, size, backward=False, method=method, name=name, **grid)


def _by_method(method: str, word: str, pixel: str) -> Callable[..., Tensor]:
    def resized(
        images: Any,
        size: Any,
        align_corners: bool = False,
        name: str | None = None,
        half_pixel_centers: bool = False,
    ) -> Tensor:
        return _batch(images, size, method, align_corners, half_pixel_centers, name)

    return described(resized, f"resize_{word}", f"Resize a batch of images. Each new pixel is {pixel}.")


resize_bilinear = reads("ResizeBilinear")(
    _by_method("bilinear", "bilinear", "a blend of the four nearest old ones")
)
resize_nearest_neighbor = reads("ResizeNearestNeighbor")(
    _by_method("nearest", "nearest_neighbor", "a copy of the nearest old one")
)
resize_bicubic = _by_method("bicubic", "bicubic", "a blend of the sixteen nearest old ones")


def resize_area(images: Any, size: Any, align_corners: bool = False, name: str | None = None) -> Tensor:
    """Resize a batch of images. Each new pixel is the mean of the area that it covers."""
    return _batch(images, size, "area", align_corners, False, name)


def _one_or_batch(
    images: Any, size: Any, method: str, corners: bool, centers: bool, keep_aspect: bool
) -> Tensor:
    images = as_image(images)
    if keep_aspect:
        old = simplified(cast(list(height_and_width(images)), dtypes.float32))
        scales = simplified(cast(size, dtypes.float32) / old)
        size = cast(ROUND(old * minimum(scales[0], scales[1])), dtypes.int32)
    if images.ndim == 4:
        return _batch(images, size, method, corners, centers, None)
    return squeeze(_batch(expand_dims(images, 0), size, method, corners, centers, None), [0])


def resize_images(
    images: Any,
    size: Any,
    method: int = ResizeMethodV1.BILINEAR,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: str | None = None,
) -> Tensor:
    """Resize an image or a batch to `size = [height, width]`, with the top left pixels aligned."""
    with op_scope(name, "resize"):
        way = _METHODS[check_choice("method", method, *range(len(_METHODS)))]
        return _one_or_batch(images, size, way, align_corners, False, preserve_aspect_ratio)


def resize(
    images: Any,
    size: Any,
    method: str = ResizeMethod.BILINEAR,
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: str | None = None,
) -> Tensor:
    """Resize an image or a batch to `size = [height, width]`, with the pixels' centres aligned."""
    check_unused(antialias=bool(antialias) and method in ("bilinear", "bicubic"))
    with op_scope(name, "resize"):
        return _one_or_batch(
            images, size, check_choice("method", method, *_METHODS), False, True, preserve_aspect_ratio
        )
