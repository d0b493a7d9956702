"""The convolution and pooling layers of `tf.contrib.layers`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from flowlab.engine.definition import OpDef
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import op_scope
from flowlab.engine.origins.enclosures import layer_call
from flowlab.layers import spatial
from flowlab.layers.contrib.arg_scopes import add_arg_scope
from flowlab.layers.contrib.layers import XAVIER, collected, weighted
from flowlab.ops.nn.activations import relu
from flowlab.ops.nn.convolution import channel_by_channel
from flowlab.ops.nn.pooling import AVG_POOL, MAX_POOL, pool_with
from flowlab.ops.nn.windows import Striding, channels_first
from flowlab.ops.signatures import described

LayerFunction = Callable[..., Any]


def _layout(data_format: str | None) -> str:
    return "channels_first" if channels_first(data_format) else "channels_last"


def _named(name: str, function: LayerFunction) -> LayerFunction:
    return add_arg_scope(described(function, name, function.__doc__))


def _convolution(name: str, class_for_rank: Callable[[int | None], LayerFunction]) -> LayerFunction:
    def convolution(
        inputs: Any,
        num_outputs: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: str = "SAME",
        data_format: str | None = None,
        rate: Any = 1,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        """A convolution layer. The other arguments are those of `fully_connected`."""
        x = convert(inputs)
        layer = partial(
            class_for_rank(x.ndim), num_outputs, kernel_size, stride, padding, _layout(data_format), rate
        )
        return weighted(layer, "Conv", x, *args, **kwargs)

    return _named(name, convolution)


def _transposed(name: str, layer_class: LayerFunction) -> LayerFunction:
    def transposed(
        inputs: Any,
        num_outputs: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: str = "SAME",
        data_format: str | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        """A transposed convolution layer. The other arguments are those of `fully_connected`."""
        layer = partial(layer_class, num_outputs, kernel_size, stride, padding, _layout(data_format))
        return weighted(layer, name.capitalize(), inputs, *args, **kwargs)

    return _named(name, transposed)


def _pooling(name: str, default_scope: str, op: OpDef, rank: int) -> LayerFunction:
    def pooling(
        inputs: Any,
        kernel_size: Any,
        stride: Any = 2,
        padding: str = "VALID",
        data_format: str | None = None,
        outputs_collections: Any = None,
        scope: str | None = None,
    ) -> Any:
        """The largest value or the mean in each window, as the name says."""
        with op_scope(scope, default_scope), layer_call(scope or name, default_scope, is_named=bool(scope)):
            pooled = pool_with(op, rank, inputs, kernel_size, Striding(stride, padding.upper(), data_format))
            return collected(pooled, outputs_collections)

    return _named(name, pooling)


convolution = _convolution(
    "convolution",
    lambda rank: spatial.Conv1D if rank == 3 else spatial.Conv3D if rank == 5 else spatial.Conv2D,
)
conv1d = _convolution("convolution1d", lambda _: spatial.Conv1D)
conv2d = _convolution("convolution2d", lambda _: spatial.Conv2D)
conv3d = _convolution("convolution3d", lambda _: spatial.Conv3D)
conv2d_transpose = _transposed("conv2d_transpose", spatial.Conv2DTranspose)
conv3d_transpose = _transposed("conv3d_transpose", spatial.Conv3DTranspose)
max_pool2d = _pooling("max_pool2d", "MaxPool2D", MAX_POOL, 2)
max_pool3d = _pooling("max_pool3d", "MaxPool3D", MAX_POOL, 3)
avg_pool2d = _pooling("avg_pool2d", "AvgPool2D", AVG_POOL, 2)
avg_pool3d = _pooling("avg_pool3d", "AvgPool3D", AVG_POOL, 3)


class _Depthwise(spatial.SeparableConv2D):
    """The first half of a separable convolution, which leaves the channels unmixed."""

    def build(self, input_shape: Any) -> None:
        channels, each = self._channels(input_shape), self.depth_multiplier
        self.depthwise_kernel = self._weight("depthwise_kernel", [*self.kernel_size, channels, each])
        self._add_bias(channels * each)

    def call(self, inputs: Any) -> Any:
        return self._finish(
            self._convolved(inputs, channel_by_channel(self.depthwise_kernel.as_tensor())), self._layout
        )


@add_arg_scope
def separable_conv2d(
    inputs: Any,
    num_outputs: int | None,
    kernel_size: Any,
    depth_multiplier: int = 1,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str = "NHWC",
    rate: Any = 1,
    activation_fn: Any = relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    pointwise_initializer: Any = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """Convolve each channel by itself, then mix the channels unless `num_outputs` is None.

    The other arguments are those of `fully_connected`.
    """

    def layer(kernel_initializer: Any, kernel_regularizer: Any, **options: Any) -> spatial.SeparableConv2D:
        window = kernel_size, stride, padding, _layout(data_format), rate, depth_multiplier
        return (_Depthwise if num_outputs is None else spatial.SeparableConv2D)(
            num_outputs or 0,
            *window,
            depthwise_initializer=kernel_initializer,
            pointwise_initializer=pointwise_initializer or kernel_initializer,
            depthwise_regularizer=kernel_regularizer,
            pointwise_regularizer=kernel_regularizer,
            **options,
        )

    leading = activation_fn, normalizer_fn, normalizer_params, weights_initializer
    return weighted(layer, "SeparableConv2d", inputs, *leading, *args, **kwargs)
