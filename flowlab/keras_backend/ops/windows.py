"""Convolution and pooling, along one, two or three axes."""

from collections.abc import Callable
from typing import Any

from keras.src.backend.common.backend_utils import compute_conv_transpose_output_shape
from keras.src.backend.common.standardization import standardize_data_format

from flowlab.engine.tensors import Tensor
from flowlab.keras_backend.operands import promoted, rank, sizes, tensor
from flowlab.ops.arrays import joining
from flowlab.ops.arrays.reshaping import size_along
from flowlab.ops.math import reductions
from flowlab.ops.nn import convolution, pooling
from flowlab.ops.nn.windows import Striding


def _is_first(data_format: str | None) -> bool:
    return bool(standardize_data_format(data_format) == "channels_first")


def _layout(x: Tensor, data_format: str | None) -> str:
    """TensorFlow's name for the order of the axes, such as NHWC."""
    space = "DHW"[5 - rank(x) :]
    return f"NC{space}" if _is_first(data_format) else f"N{space}C"


def _pooling(op: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def pool(
        inputs: Any,
        pool_size: Any,
        strides: Any = None,
        padding: str = "valid",
        data_format: str | None = None,
    ) -> Tensor:
        x, strides = tensor(inputs), pool_size if strides is None else strides
        return op(x, pool_size, strides, padding.upper(), _layout(x, data_format))

    return pool


max_pool, average_pool = _pooling(pooling.max_pool), _pooling(pooling.avg_pool)


def _pool_to(reduce: Callable[..., Tensor], inputs: Any, output_size: Any, data_format: str | None) -> Tensor:
    """Cut one axis after another into windows, which overlap where the sizes do not divide."""
    x, first = tensor(inputs), 2 if _is_first(data_format) else 1
    counts = [output_size] * (rank(x) - 2) if isinstance(output_size, int) else output_size
    for axis, count in enumerate(counts, first):
        size = size_along(x, axis)
        windows = (slice(n * size // count, -(-(n + 1) * size // count)) for n in range(count))
        x = joining.stack([reduce(x[(*[slice(None)] * axis, window)], axis) for window in windows], axis)
    return x


def adaptive_max_pool(inputs: Any, output_size: Any, data_format: str | None = None) -> Tensor:
    return _pool_to(reductions.reduce_max, inputs, output_size, data_format)


def adaptive_average_pool(inputs: Any, output_size: Any, data_format: str | None = None) -> Tensor:
    return _pool_to(reductions.reduce_mean, inputs, output_size, data_format)


def conv(
    inputs: Any,
    kernel: Any,
    strides: Any = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = 1,
) -> Tensor:
    x, filters = promoted(tensor(inputs), tensor(kernel))
    space, axis = rank(x) - 2, 1 if _is_first(data_format) else -1
    settings = Striding(strides, padding.upper(), _layout(x, data_format), dilation_rate), f"Conv{space}D"
    groups, left_over = divmod(x.dims[axis] or filters.dims[-2], filters.dims[-2])
    if groups <= 1 or left_over:
        return convolution.convolve(space, x, filters, *settings)
    pairs = zip(joining.split(x, groups, axis), joining.split(filters, groups, -1), strict=True)
    return joining.concat([convolution.convolve(space, part, own, *settings) for part, own in pairs], axis)


def depthwise_conv(
    inputs: Any,
    kernel: Any,
    strides: Any = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = 1,
) -> Tensor:
    filters = convolution.channel_by_channel(tensor(kernel))
    return conv(inputs, filters, strides, padding, data_format, dilation_rate)


def separable_conv(
    inputs: Any,
    depthwise_kernel: Any,
    pointwise_kernel: Any,
    strides: Any = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = 1,
) -> Tensor:
    apart = depthwise_conv(inputs, depthwise_kernel, strides, padding, data_format, dilation_rate)
    return conv(apart, pointwise_kernel, data_format=data_format)


def conv_transpose(
    inputs: Any,
    kernel: Any,
    strides: Any = 1,
    padding: str = "valid",
    output_padding: Any = None,
    data_format: str | None = None,
    dilation_rate: Any = 1,
) -> Tensor:
    x, filters = promoted(tensor(inputs), tensor(kernel))
    data_format, space = standardize_data_format(data_format), rank(x) - 2
    window, channels = filters.dims[:-2], filters.dims[-2]
    wanted = compute_conv_transpose_output_shape(
        sizes(x), window, channels, strides, padding, output_padding, data_format, dilation_rate
    )
    striding = Striding(strides, padding.upper(), _layout(x, data_format), dilation_rate)
    return convolution.convolve_back(space, x, filters, list(wanted), striding, f"conv{space}d_transpose")
