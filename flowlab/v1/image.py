"""Ops on images."""

from flowlab.api.common.image import *
from flowlab.namespaces import publish
from flowlab.ops.image.geometry import resize_with_crop_or_pad as resize_image_with_crop_or_pad
from flowlab.ops.image.geometry import transpose_image
from flowlab.ops.image.resizing import ResizeMethodV1 as ResizeMethod
from flowlab.ops.image.resizing import (
    resize_area,
    resize_bicubic,
    resize_bilinear,
    resize_images,
    resize_nearest_neighbor,
)

resize = resize_images

publish(__name__)
