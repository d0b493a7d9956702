"""Convolutions, with TensorFlow 2's signatures. The ops keep channels last, so other layouts are transposed."""

from collections.abc import Callable, Sequence
from typing import Any

from flowlab.engine import shapes
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import op_scope
from flowlab.engine.tensor_shape import TensorShape
from flowlab.engine.tensors import Operand, Tensor
from flowlab.messages import fail
from flowlab.ops.arguments import check_given
from flowlab.ops.arrays.gathering import gather
from flowlab.ops.arrays.reshaping import reshape, shape, transpose
from flowlab.ops.linalg.diagonals import matrix_diag, matrix_transpose
from flowlab.ops.nn.convolution_ops import CONVOLUTIONS
from flowlab.ops.nn.windows import Striding, as_padding, channels_first, every_axis, spatial_rank
from flowlab.ops.readings import reads
from flowlab.ops.shape_rules import spelt
from flowlab.ops.signatures import described, respelt


def _attributes(rank: int, striding: Striding, first: bool) -> dict[str, Any]:
    attrs: dict[str, Any] = {
        "strides": every_axis("strides", striding.strides, rank, first),
        "dilations": every_axis("dilations", striding.dilations, rank, first),
        "padding": as_padding(striding.padding, rank),
    }
    for name, numbers in attrs.items():
        if isinstance(numbers, str):
            continue
        attrs[name] = moved = _channels_last(numbers) if first else numbers
        if not {moved[0], moved[-1]} <= {1, (0, 0)}:
            raise fail(ValueError, "nn.across_batch", argument=name, given=list(numbers))
    return attrs


def _channels_last(per_axis: Sequence[Any]) -> tuple[Any, ...]:
    return (per_axis[0], *per_axis[2:], per_axis[1])


def _transposed_around(apply: Callable[[Any], Tensor], image: Any, rank: int, name: str) -> Tensor:
    with op_scope(name, name) as scope:
        result = apply(transpose(image, _channels_last(range(rank + 2))))
        return transpose(result, [0, rank + 1, *range(1, rank + 1)], name=scope)


def convolve(rank: int, input: Any, filters: Any, striding: Striding, name: str) -> Tensor:
    check_given(filters=filters)
    first = channels_first(striding.data_format)
    op, attrs = CONVOLUTIONS[rank].forward, _attributes(rank, striding, first)
    if first:
        return _transposed_around(lambda image: op(image, filters, **attrs), input, rank, name)
    return op(input, filters, name=name, **attrs)


def convolve_back(
    rank: int, input: Any, filters: Any, output_shape: Any, striding: Striding, name: str
) -> Tensor:
    check_given(filters=filters, output_shape=output_shape)
    first = channels_first(striding.data_format)
    op, attrs = CONVOLUTIONS[rank].to_image, _attributes(rank, striding, first)
    sizes = list(output_shape) if isinstance(output_shape, TensorShape) else output_shape
    if isinstance(sizes, list | tuple) and len(sizes) and isinstance(sizes[0], int) and sizes[0] == -1:
        sizes = [shape(input)[0], *sizes[1:]]
    if first:
        sizes = gather(sizes, _channels_last(range(rank + 2)))
        return _transposed_around(lambda image: op(sizes, filters, image, **attrs), input, rank, name)
    return op(sizes, filters, input, name=name, **attrs)


def _over(rank: int, default_name: str, doc: str) -> Callable[..., Tensor]:
    def conv(
        input: Any,
        filters: Any,
        strides: Any,
        padding: Any,
        data_format: str | None = f"N{'DHW'[-rank:]}C",
        dilations: Any = None,
        name: str | None = None,
    ) -> Tensor:
        striding = Striding(strides, padding, data_format, dilations)
        return convolve(rank, input, filters, striding, name or default_name)

    return reads(CONVOLUTIONS[rank].forward.type)(
        described(conv, f"conv{rank}d", f"Slide filters of shape {doc}.")
    )


conv1d = respelt(
    _over(1, "conv1d", "(width, channels in, channels out) along a batch of sequences"),
    "input filters stride padding data_format dilations name",
    stride="strides",
)
conv2d = _over(2, "Conv2D", "(height, width, channels in, channels out) over a batch of images")
conv3d = _over(3, "Conv3D", "(depth, height, width, channels in, channels out) through a batch of volumes")


def convolution(
    input: Any,
    filters: Any,
    strides: Any = None,
    padding: Any = "VALID",
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """A convolution over as many spatial axes as the input has."""
    rank = spatial_rank(convert(input) if isinstance(input, Operand) else convert(filters), data_format)
    striding = Striding(strides, padding, data_format, dilations)
    return convolve(rank, input, filters, striding, name or "convolution")


def atrous_conv2d(value: Any, filters: Any, rate: int, padding: Any, name: str | None = None) -> Tensor:
    """A convolution whose filter's cells lie `rate` apart."""
    return convolve(2, value, filters, Striding(1, padding, dilations=rate), name or "convolution")


def _transposed_over(rank: int) -> Callable[..., Tensor]:
    word = f"conv{rank}d_transpose"

    def transposed(
        input: Any,
        filters: Any,
        output_shape: Any,
        strides: Any,
        padding: Any = "SAME",
        data_format: str = f"N{'DHW'[-rank:]}C",
        dilations: Any = None,
        name: str | None = None,
    ) -> Tensor:
        striding = Striding(strides, padding, data_format, dilations)
        return convolve_back(rank, input, filters, output_shape, striding, name or word)

    doc = f"The gradient of `conv{rank}d` with respect to an input of `output_shape`. With strides, it enlarges."
    return described(transposed, word, doc)


conv1d_transpose, conv2d_transpose, conv3d_transpose = map(_transposed_over, (1, 2, 3))


def atrous_conv2d_transpose(
    value: Any, filters: Any, output_shape: Any, rate: int, padding: Any, name: str | None = None
) -> Tensor:
    """The gradient of `atrous_conv2d` with respect to an input of `output_shape`."""
    striding = Striding(1, padding, dilations=rate)
    return convolve_back(2, value, filters, output_shape, striding, name or "atrous_conv2d_transpose")


def channel_by_channel(filter: Tensor) -> Tensor:
    """A depthwise filter as an ordinary one, which is zero wherever a channel would meet another's outputs."""
    if not shapes.is_known(filter.dims):
        raise fail(ValueError, "shapes.not_fully_known", shape=spelt(filter))
    *window, channels, multiplier = filter.dims
    last = len(window) + 2
    blocks = transpose(matrix_diag(matrix_transpose(filter)), [*range(len(window)), last - 1, last, last - 2])
    return reshape(blocks, [*window, channels, channels * multiplier])


@reads("DepthwiseConv2dNative")
def depthwise_conv2d(
    input: Any,
    filter: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Convolve each channel with its own filters, of shape (height, width, channels, multiplier)."""
    with op_scope(name, "depthwise") as scope:
        image = convert(input)
        filters = channel_by_channel(convert(filter, like=image))
        return conv2d(image, filters, strides, padding, data_format, dilations, scope or "depthwise")


def separable_conv2d(
    input: Any,
    depthwise_filter: Any,
    pointwise_filter: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """A depthwise convolution, then a 1×1 convolution that mixes the channels."""
    with op_scope(name, "separable_conv2d") as scope:
        apart = depthwise_conv2d(input, depthwise_filter, strides, padding, data_format, dilations)
        return conv2d(apart, pointwise_filter, 1, "VALID", data_format or "NHWC", name=scope)


@reads("Conv2DBackpropInput")
def _read_transposed(sizes: Tensor, filters: Tensor, input: Tensor, **attrs: Any) -> Tensor:
    return conv2d_transpose(input, filters, sizes, **attrs)
