"""Images to and from the bytes of PNG and JPEG files, through Pillow."""

import io
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import STRING, OpDef, Spec, constraint
from flowlab.engine.gradient_rules import DISCRETE
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arguments import check_choice, check_unused, check_within
from flowlab.ops.image.colour import convert_image_dtype
from flowlab.ops.shape_rules import require_rank

_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}  # Pillow's name for each number of channels.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF")


def _decode(contents: Array, *, channels: int, frames: bool) -> Array:
    from PIL import Image, ImageSequence

    try:
        with Image.open(io.BytesIO(contents.item()), formats=_FORMATS) as image:
            mode = _MODES[channels] if channels else _own_mode(image)
            if frames and image.format == "GIF":
                return np.stack([np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(image)])
            if image.mode == "I;16":  # Pillow would clip 16 bits to 8, where they need scaling.
                return np.atleast_3d(
                    np.array(Image.fromarray((np.array(image) >> 8).astype(np.uint8)).convert(mode))
                )
            return np.atleast_3d(np.array(image.convert(mode)))
    except (OSError, Image.DecompressionBombError):
        raise fail(ValueError, "images.undecodable", size=len(contents.item())) from None


def _own_mode(image: Any) -> str:
    if image.mode in _MODES.values():
        return str(image.mode)
    return "L" if image.mode in ("1", "I;16") else "RGBA" if image.has_transparency_data else "RGB"


def _decoded(contents: Tensor, *, channels: int, frames: bool) -> Spec:
    require_rank(contents, 0)
    return dtypes.uint8, None if frames else (None, None, channels or None)


def _encode(image: Array, **options: Any) -> Array:
    from PIL import Image

    if image.ndim != 3 or image.shape[2] not in (_MODES if options["format"] == "PNG" else (1, 3)):
        raise fail(ValueError, "images.unencodable", shape=image.shape, format=options["format"])
    file = io.BytesIO()
    Image.fromarray(image[..., 0] if image.shape[2] == 1 else image).save(file, **options)
    return np.array(file.getvalue(), object)


def _encoded(image: Tensor, **options: Any) -> Spec:
    require_rank(image, 3)
    return dtypes.string, ()


def _decoder(format: str) -> OpDef:
    return OpDef(f"Decode{format}", {"contents": STRING}, _decode, _decoded, DISCRETE, "decode({contents})")


def _encoder(format: str) -> OpDef:
    inputs = {"image": constraint("bytes", lambda dtype: dtype is dtypes.uint8, tied=False)}
    return OpDef(f"Encode{format}", inputs, _encode, _encoded, DISCRETE, "encode({image})")


DECODE_IMAGE, DECODE_JPEG, DECODE_PNG = map(_decoder, ("Image", "Jpeg", "Png"))
ENCODE_JPEG, ENCODE_PNG = map(_encoder, ("Jpeg", "Png"))


def _pixels(
    op: OpDef, contents: Any, channels: int | None, dtype: Any, name: str | None, frames: bool = False
) -> Tensor:
    check_choice("channels", channels or 0, 0, *_MODES)
    pixels = op(contents, channels=channels or 0, frames=frames, name=name)
    return pixels if dtype == dtypes.uint8 else convert_image_dtype(pixels, dtype)


def decode_image(
    contents: Any,
    channels: int | None = None,
    dtype: Any = dtypes.uint8,
    name: str | None = None,
    expand_animations: bool = True,
) -> Tensor:
    """The (height, width, channels) pixels of a PNG, JPEG, BMP or GIF file. A GIF has a first axis of frames."""
    return _pixels(DECODE_IMAGE, contents, channels, dtype, name, expand_animations)


def decode_png(
    contents: Any, channels: int = 0, dtype: Any = dtypes.uint8, name: str | None = None
) -> Tensor:
    """The (height, width, channels) pixels of a PNG file. `channels=0` keeps the file's own number."""
    check_choice("dtype", dtype, dtypes.uint8)
    return _pixels(DECODE_PNG, contents, channels, dtype, name)


def decode_jpeg(
    contents: Any,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """The (height, width, channels) pixels of a JPEG file. `channels=0` keeps the file's own number."""
    check_unused(
        ratio=ratio != 1, fancy_upscaling=not fancy_upscaling, try_recover_truncated=try_recover_truncated
    )
    check_choice("dct_method", dct_method, "", "INTEGER_ACCURATE")
    return _pixels(DECODE_JPEG, contents, channels, dtypes.uint8, name)


def encode_png(image: Any, compression: int = -1, name: str | None = None) -> Tensor:
    """The bytes of a PNG file that holds this uint8 image."""
    check_within(-1, 9, compression=compression)
    return ENCODE_PNG(image, format="PNG", compress_level=compression, name=name)


def encode_jpeg(
    image: Any,
    format: str = "",
    quality: int = 95,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: str = "in",
    x_density: int = 300,
    y_density: int = 300,
    xmp_metadata: str = "",
    name: str | None = None,
) -> Tensor:
    """The bytes of a JPEG file that holds this uint8 image, in grey or colour according to its channels."""
    check_choice("format", format, "", "grayscale", "rgb")
    check_within(0, 100, quality=quality)
    check_unused(
        density_unit=density_unit != "in",
        x_density=x_density != 300,
        y_density=y_density != 300,
        xmp_metadata=bool(xmp_metadata),
    )
    subsampling = "4:2:0" if chroma_downsampling else "4:4:4"
    return ENCODE_JPEG(
        image,
        format="JPEG",
        quality=quality,
        progressive=progressive,
        optimize=optimize_size,
        subsampling=subsampling,
        name=name,
    )
