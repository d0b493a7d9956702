"""All that the two dialects' `image` modules have in common."""

from flowlab.ops.image.codecs import decode_image, decode_jpeg, decode_png, encode_jpeg, encode_png
from flowlab.ops.image.colour import (
    adjust_brightness,
    adjust_contrast,
    convert_image_dtype,
    grayscale_to_rgb,
    per_image_standardization,
    random_brightness,
    random_contrast,
    rgb_to_grayscale,
    total_variation,
)
from flowlab.ops.image.geometry import (
    central_crop,
    crop_to_bounding_box,
    flip_left_right,
    flip_up_down,
    pad_to_bounding_box,
    random_flip_left_right,
    random_flip_up_down,
    resize_with_crop_or_pad,
    rot90,
)
from flowlab.ops.image.geometry import transpose_image as transpose
from flowlab.ops.image.hsv import (
    adjust_hue,
    adjust_saturation,
    hsv_to_rgb,
    random_hue,
    random_saturation,
    rgb_to_hsv,
)
from flowlab.ops.random.sampling import random_crop
