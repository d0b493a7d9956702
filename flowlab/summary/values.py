"""Arrays as `Summary` messages, in TensorFlow 1's forms and in TensorFlow 2's."""

import sys
from functools import cache

import numpy as np

from flowlab.engine.values import Array
from flowlab.scene.png import png
from flowlab.summary.protos import HistogramProto, Summary, SummaryMetadata, tensor_proto


def scalar(tag: str, value: Array) -> Summary:
    return Summary(value=[Summary.Value(tag=tag, simple_value=float(value))])


def histogram(tag: str, values: Array) -> Summary:
    """Counts in buckets that are each a tenth wider than the last, going out from zero."""
    values = values.astype(np.float64).ravel()
    limits = _bucket_limits()
    buckets = np.searchsorted(limits[:-1], values, side="right")
    counts = np.bincount(buckets, minlength=len(limits))
    # A row of empty buckets is stored as one.
    kept = (counts > 0) | np.append(counts[1:] > 0, True)
    proto = HistogramProto(
        min=values.min(initial=sys.float_info.max),
        max=values.max(initial=-sys.float_info.max),
        num=values.size,
        sum=values.sum(),
        sum_squares=values @ values,
        bucket_limit=limits[kept].tolist(),
        bucket=counts[kept].tolist(),
    )
    return Summary(value=[Summary.Value(tag=tag, histo=proto)])


@cache
def _bucket_limits() -> Array:
    positive = [1e-12]
    while positive[-1] * 1.1 < 1e20:
        positive.append(positive[-1] * 1.1)
    positive.append(sys.float_info.max)
    return np.array([*(-limit for limit in reversed(positive)), 0.0, *positive])


def images(tag: str, batch: Array, max_outputs: int) -> Summary:
    summary = Summary()
    for number, image in enumerate(batch[:max_outputs]):
        pixels = image if image.dtype == np.uint8 else _stretched(image)
        height, width, channels = pixels.shape
        summary.value.add(
            tag=f"{tag}/image/{number}" if max_outputs > 1 else f"{tag}/image",
            image=Summary.Image(
                height=height, width=width, colorspace=channels, encoded_image_string=png(pixels)
            ),
        )
    return summary


def _stretched(image: Array) -> Array:
    """Floats as bytes. Zero is black, or grey if any value is negative; a pixel that is not finite is red."""
    finite = np.asarray(np.isfinite(image).all(axis=-1))
    values = np.where(finite[..., None], image, 0).astype(np.float32)
    largest = np.abs(values).max()
    zero, reach = (128, 127) if values.min() < 0 else (0, 255)
    pixels: Array = (values * (reach / largest if largest >= 1e-6 else 0) + zero).astype(np.uint8)
    pixels[~finite] = (255, 0, 0, 255)[: image.shape[-1]]
    return pixels


def tensor(tag: str, value: Array, metadata: SummaryMetadata) -> Summary:
    return Summary(value=[Summary.Value(tag=tag, tensor=tensor_proto(value), metadata=metadata)])


def plugin_metadata(plugin: str, description: str | None = None) -> SummaryMetadata:
    """What tells a viewer on which of its pages a tensor belongs."""
    return SummaryMetadata(plugin_data={"plugin_name": plugin}, summary_description=description)


def bucket_table(values: Array, buckets: int) -> Array:
    """TensorFlow 2's histogram: a row of left edge, right edge and count for each of some equal buckets."""
    values = values.astype(np.float64).ravel()
    table = np.zeros((max(buckets, 0), 3))
    if not values.size or not table.size:
        return table
    low, high = values.min(), values.max()
    edges = np.linspace(low, high, buckets + 1)
    table[:, 0], table[:, 1] = edges[:-1], edges[1:]
    if low == high:
        table[-1, 2] = values.size
    elif np.isfinite(high - low):
        places = np.minimum((values - low) // ((high - low) / buckets), buckets - 1)
        table[:, 2] = np.bincount(places.astype(np.intp), minlength=buckets)
    return table


def image_strings(batch: Array, max_outputs: int) -> Array:
    """TensorFlow 2's images: width, height, then a PNG file for each. Floats run from 0 to 1."""
    batch = batch[:max_outputs]
    if batch.dtype.kind == "f":
        batch = np.clip(np.nan_to_num(batch * 255.5), 0, 255)
    elif batch.dtype != np.uint8:
        batch = np.clip(batch // ((np.iinfo(batch.dtype).max + 1) // 256 or 1), 0, 255)
    _, height, width, _ = batch.shape
    return np.array([b"%d" % width, b"%d" % height, *map(png, batch.astype(np.uint8))], object)
