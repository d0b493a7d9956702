"""Convolution layers."""

from typing import Any, ClassVar

from flowlab.engine.tensors import Tensor
from flowlab.layers.base import Layer, as_function
from flowlab.layers.core import ZEROS, WeightedLayer, is_channels_first
from flowlab.messages import fail
from flowlab.ops.arguments import check_choice
from flowlab.ops.arrays.reshaping import size_along
from flowlab.ops.nn.convolution import channel_by_channel, convolve, convolve_back
from flowlab.ops.nn.windows import Striding, every_axis


class Spatial(Layer):
    rank: ClassVar[int]

    def _place(self, strides: Any, padding: str, data_format: str) -> None:
        check_choice("padding", str(padding).lower(), "valid", "same")
        self.strides = self._spatial("strides", strides)
        self.padding, self.data_format = padding.lower(), data_format
        axes = "DHW"[-self.rank :]
        self._layout = f"NC{axes}" if is_channels_first(data_format) else f"N{axes}C"

    def _spatial(self, argument: str, given: Any) -> tuple[int, ...]:
        if isinstance(given, list | tuple) and len(given) != self.rank:
            raise fail(ValueError, "layers.per_axis", argument=argument, given=given, rank=self.rank)
        return every_axis(argument, given, self.rank)[1:-1]

    def _channels(self, input_shape: Any) -> int:
        return self._known_size(input_shape, self._layout.index("C"), self.rank + 2)


class _Filtering(Spatial, WeightedLayer):
    """What all the convolution layers share. Each kind has its own arguments and weights."""

    def _set_filters(
        self, filters: int, kernel_size: Any, strides: Any, padding: str, data_format: str, dilation_rate: Any
    ) -> None:
        self._causal = self.rank == 1 and str(padding).lower() == "causal"
        self._place(strides, "valid" if self._causal else padding, data_format)
        self.filters, self.kernel_size = int(filters), self._spatial("kernel_size", kernel_size)
        self.dilation_rate = self._spatial("dilation_rate", dilation_rate)

    def _convolved(self, inputs: Tensor, kernel: Any) -> Tensor:
        padding: Any = self.padding.upper()
        if self._causal:  # An output sees only the present and the past.
            past = (self.kernel_size[0] - 1) * self.dilation_rate[0]
            padding = [(past if axis == "W" else 0, 0) for axis in self._layout]
        striding = Striding(self.strides, padding, self._layout, self.dilation_rate)
        return convolve(self.rank, inputs, kernel, striding, f"Conv{self.rank}D")


class _Convolution(_Filtering):
    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str = "channels_last",
        dilation_rate: Any = 1,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable, name, activity_regularizer=activity_regularizer, **kwargs)
        self._set_filters(filters, kernel_size, strides, padding, data_format, dilation_rate)
        kernel = kernel_initializer, kernel_regularizer, kernel_constraint
        bias = bias_initializer, bias_regularizer, bias_constraint
        self._configure(activation, use_bias, kernel=kernel, bias=bias)

    def build(self, input_shape: Any) -> None:
        self.kernel = self._weight("kernel", [*self.kernel_size, self._channels(input_shape), self.filters])
        self._add_bias(self.filters)

    def call(self, inputs: Any) -> Any:
        return self._finish(self._convolved(inputs, self.kernel), self._layout)


class Conv1D(_Convolution):
    """Slides `filters` learned filters along a batch of sequences."""

    rank = 1


class Conv2D(_Convolution):
    """Slides `filters` learned filters over a batch of images."""

    rank = 2


class Conv3D(_Convolution):
    """Slides `filters` learned filters through a batch of volumes."""

    rank = 3


class _Transposed(_Filtering):
    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str = "channels_last",
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable, name, activity_regularizer=activity_regularizer, **kwargs)
        self._set_filters(filters, kernel_size, strides, padding, data_format, dilation_rate=1)
        kernel = kernel_initializer, kernel_regularizer, kernel_constraint
        bias = bias_initializer, bias_regularizer, bias_constraint
        self._configure(activation, use_bias, kernel=kernel, bias=bias)

    def build(self, input_shape: Any) -> None:
        self.kernel = self._weight("kernel", [*self.kernel_size, self.filters, self._channels(input_shape)])
        self._add_bias(self.filters)

    def call(self, inputs: Any) -> Any:
        sizes = {"N": size_along(inputs, 0), "C": self.filters}
        for axis, width, stride in zip("DHW"[-self.rank :], self.kernel_size, self.strides, strict=True):
            overhang = max(width - stride, 0) if self.padding == "valid" else 0
            sizes[axis] = size_along(inputs, self._layout.index(axis)) * stride + overhang
        output_shape = [sizes[axis] for axis in self._layout]
        striding = Striding(self.strides, self.padding.upper(), self._layout)
        name = f"conv{self.rank}d_transpose"
        sums = convolve_back(self.rank, inputs, self.kernel, output_shape, striding, name)
        return self._finish(sums, self._layout)


class Conv2DTranspose(_Transposed):
    """A convolution run backward, which with strides enlarges an image."""

    rank = 2


class Conv3DTranspose(_Transposed):
    """A convolution run backward, which with strides enlarges a volume."""

    rank = 3


class _Separable(_Filtering):
    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str = "channels_last",
        dilation_rate: Any = 1,
        depth_multiplier: int = 1,
        activation: Any = None,
        use_bias: bool = True,
        depthwise_initializer: Any = None,
        pointwise_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        depthwise_regularizer: Any = None,
        pointwise_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        depthwise_constraint: Any = None,
        pointwise_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable, name, activity_regularizer=activity_regularizer, **kwargs)
        self._set_filters(filters, kernel_size, strides, padding, data_format, dilation_rate)
        self.depth_multiplier = depth_multiplier
        depthwise = depthwise_initializer, depthwise_regularizer, depthwise_constraint
        pointwise = pointwise_initializer, pointwise_regularizer, pointwise_constraint
        bias = bias_initializer, bias_regularizer, bias_constraint
        self._configure(
            activation, use_bias, depthwise_kernel=depthwise, pointwise_kernel=pointwise, bias=bias
        )

    def build(self, input_shape: Any) -> None:
        channels, each = self._channels(input_shape), self.depth_multiplier
        self.depthwise_kernel = self._weight("depthwise_kernel", [*self.kernel_size, channels, each])
        self.pointwise_kernel = self._weight(
            "pointwise_kernel", [*[1] * self.rank, channels * each, self.filters]
        )
        self._add_bias(self.filters)

    def call(self, inputs: Any) -> Any:
        apart = self._convolved(inputs, channel_by_channel(self.depthwise_kernel.as_tensor()))
        every_pixel = Striding(1, "VALID", self._layout)
        mixed = convolve(self.rank, apart, self.pointwise_kernel, every_pixel, "separable_conv2d")
        return self._finish(mixed, self._layout)


class SeparableConv1D(_Separable):
    """Convolves each channel by itself, then mixes the channels. It needs far fewer weights than `Conv1D`."""

    rank = 1


class SeparableConv2D(_Separable):
    """Convolves each channel by itself, then mixes the channels. It needs far fewer weights than `Conv2D`."""

    rank = 2


conv1d = as_function(Conv1D)
conv2d = as_function(Conv2D)
conv3d = as_function(Conv3D)
conv2d_transpose = as_function(Conv2DTranspose)
conv3d_transpose = as_function(Conv3DTranspose)
separable_conv1d = as_function(SeparableConv1D)
separable_conv2d = as_function(SeparableConv2D)
