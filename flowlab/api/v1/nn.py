"""TensorFlow 1's spellings of the functions in `tf.nn`. The ops have TensorFlow 2's."""

from collections.abc import Callable
from typing import Any

from flowlab.engine.tensors import Operand, Tensor
from flowlab.messages import fail
from flowlab.ops.arguments import check_given, either
from flowlab.ops.identity import stop_gradient
from flowlab.ops.nn import activations, dense, normalization, pooling
from flowlab.ops.nn import convolution as convolutions
from flowlab.ops.nn import softmax as entropies
from flowlab.ops.signatures import described, respelt

softmax = respelt(entropies.softmax, "logits axis name dim", dim="axis")
log_softmax = respelt(entropies.log_softmax, "logits axis name dim", dim="axis")
softmax_cross_entropy_with_logits_v2 = respelt(
    entropies.softmax_cross_entropy_with_logits, "labels logits axis name dim", dim="axis"
)
weighted_cross_entropy_with_logits = respelt(
    entropies.weighted_cross_entropy_with_logits, "labels logits pos_weight name targets", targets="labels"
)
crelu = respelt(activations.crelu, "features name axis")

moments = respelt(normalization.moments, "x axes shift name keep_dims keepdims", keep_dims="keepdims")
sufficient_statistics = respelt(
    normalization.sufficient_statistics, "x axes shift keep_dims name keepdims", keep_dims="keepdims"
)
weighted_moments = respelt(
    normalization.weighted_moments, "x axes frequency_weights name keep_dims keepdims", keep_dims="keepdims"
)
batch_norm_with_global_normalization = respelt(
    normalization.batch_norm_with_global_normalization,
    "t m v beta gamma variance_epsilon scale_after_normalization name input mean variance",
    t="input",
    m="mean",
    v="variance",
)

conv1d = respelt(
    convolutions.conv1d,
    "value filters stride padding use_cudnn_on_gpu data_format name input dilations",
    value="input",
    use_cudnn_on_gpu=None,
)
conv2d = respelt(
    convolutions.conv2d,
    "input filter strides padding use_cudnn_on_gpu data_format dilations name filters",
    filter="filters",
    use_cudnn_on_gpu=None,
)
conv3d = respelt(
    convolutions.conv3d, "input filter strides padding data_format dilations name filters", filter="filters"
)
convolution = respelt(
    convolutions.convolution,
    "input filter padding strides dilation_rate name data_format filters dilations",
    requires="padding",
    filter="filters",
    dilation_rate="dilations",
)
_TRANSPOSED = "value filter output_shape strides padding data_format name input filters dilations"
conv2d_transpose = respelt(convolutions.conv2d_transpose, _TRANSPOSED, value="input", filter="filters")
conv3d_transpose = respelt(convolutions.conv3d_transpose, _TRANSPOSED, value="input", filter="filters")
depthwise_conv2d = respelt(
    convolutions.depthwise_conv2d,
    "input filter strides padding rate name data_format dilations",
    rate="dilations",
)
separable_conv2d = respelt(
    convolutions.separable_conv2d,
    "input depthwise_filter pointwise_filter strides padding rate name data_format dilations",
    rate="dilations",
)
pool = respelt(
    pooling.pool,
    "input window_shape pooling_type padding dilation_rate strides name data_format dilations",
    requires="padding",
    dilation_rate="dilations",
)


def _over_images(pool2d: Callable[..., Tensor], word: str, default_name: str) -> Callable[..., Tensor]:
    def pooled(
        input: Any, ksize: Any, strides: Any, padding: Any, data_format: str = "NHWC", name: str | None = None
    ) -> Tensor:
        check_given(ksize=ksize)
        return pool2d(input, ksize, strides, padding, data_format, name or default_name)

    described(pooled, word, pool2d.__doc__)
    return respelt(pooled, "value ksize strides padding data_format name input", value="input")


max_pool = _over_images(pooling.max_pool2d, "max_pool", "MaxPool")
avg_pool = _over_images(pooling.avg_pool2d, "avg_pool", "AvgPool")


def _by_name_only(function: str, positional: Any) -> None:
    if positional is not None:
        raise fail(ValueError, "nn.name_the_arguments", function=function)


def softmax_cross_entropy_with_logits(
    _sentinel: Any = None,
    labels: Any = None,
    logits: Any = None,
    dim: int = -1,
    name: str | None = None,
    axis: int | None = None,
) -> Tensor:
    """The loss of each example, from raw scores and one-hot labels. No gradient goes to the labels."""
    _by_name_only("softmax_cross_entropy_with_logits", _sentinel)
    labels = stop_gradient(labels, "labels_stop_gradient") if isinstance(labels, Operand) else labels
    return entropies.softmax_cross_entropy_with_logits(labels, logits, dim if axis is None else axis, name)


def sparse_softmax_cross_entropy_with_logits(
    _sentinel: Any = None, labels: Any = None, logits: Any = None, name: str | None = None
) -> Tensor:
    """The loss of each example, from raw scores and the number of the right class."""
    _by_name_only("sparse_softmax_cross_entropy_with_logits", _sentinel)
    return entropies.sparse_softmax_cross_entropy_with_logits(labels, logits, name)


def sigmoid_cross_entropy_with_logits(
    _sentinel: Any = None, labels: Any = None, logits: Any = None, name: str | None = None
) -> Tensor:
    """The loss of each yes-or-no answer, from its raw score."""
    _by_name_only("sigmoid_cross_entropy_with_logits", _sentinel)
    return entropies.sigmoid_cross_entropy_with_logits(labels, logits, name)


def dropout(
    x: Any,
    keep_prob: Any = None,
    noise_shape: Any = None,
    seed: int | None = None,
    name: str | None = None,
    rate: Any = None,
) -> Tensor:
    """Keep each element with chance `keep_prob`, and scale it up so that the expected sum stays the same."""
    check_given(keep_prob=either("rate", rate, "keep_prob", keep_prob))
    return dense.dropout(x, 1 - keep_prob if rate is None else rate, noise_shape, seed, name)


def embedding_lookup(
    params: Any,
    ids: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    validate_indices: bool = True,
    max_norm: Any = None,
) -> Tensor:
    """The rows of `params` that `ids` number. They are always validated."""
    return dense.look_up(params, ids, partition_strategy, max_norm, name)
