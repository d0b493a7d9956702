"""Means and variances, and rescaling by them."""

from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import FLOATS, OpDef
from flowlab.engine.dispatch import convert
from flowlab.engine.gradient_rules import Pullback
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arguments import check_given
from flowlab.ops.arrays.filled import zeros_like
from flowlab.ops.arrays.reshaping import reshape, size, squeeze
from flowlab.ops.element_rules.linear import SUMMED
from flowlab.ops.math.arithmetic import add_v2, multiply, square
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import maximum
from flowlab.ops.math.powers import rsqrt
from flowlab.ops.math.reductions import reduce_mean, reduce_sum
from flowlab.ops.nn.windows import channels_first, check_image
from flowlab.ops.readings import reads
from flowlab.ops.shape_rules import like_input


def moments(
    x: Any, axes: Any, shift: Any = None, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance over `axes`. `shift` changes no result."""
    with op_scope(name, "moments"):
        x = convert(x, name="x")
        if x.dtype.base_dtype is dtypes.float16:  # Its squares overflow.
            mean, variance = moments(cast(x, dtypes.float32), axes, keepdims=keepdims)
            return cast(mean, dtypes.float16), cast(variance, dtypes.float16)
        mean = reduce_mean(x, axes, keepdims=True, name="mean")
        variance = reduce_mean(square(x - mean), axes, keepdims=True, name="variance")
        return (mean, variance) if keepdims else (_squeezed(mean, axes), _squeezed(variance, axes))


def weighted_moments(
    x: Any, axes: Any, frequency_weights: Any, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance over `axes`, with each element counted as often as its weight says."""
    with op_scope(name, "weighted_moments"):
        x = convert(x, name="x")
        weights = cast(frequency_weights, x.dtype.base_dtype) + zeros_like(x)
        total = reduce_sum(weights, axes, keepdims=True)
        mean = reduce_sum(weights * x, axes, keepdims=True) / total
        variance = reduce_sum(weights * square(x - mean), axes, keepdims=True) / total
        return (mean, variance) if keepdims else (_squeezed(mean, axes), _squeezed(variance, axes))


def sufficient_statistics(
    x: Any, axes: Any, shift: Any = None, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
    """Over `axes`: how many elements there are, the sums of `x − shift` and of its square, and `shift`."""
    with op_scope(name, "sufficient_statistics"):
        x = convert(x, name="x")
        shift = None if shift is None else convert(shift, name="shift", like=x)
        shifted, axes = x if shift is None else x - shift, sorted(set(axes))
        sums = reduce_sum(shifted, axes, keepdims, name="mean_ss")
        squares = reduce_sum(square(shifted), axes, keepdims, name="var_ss")
        return cast(size(x) // size(sums), x.dtype, "count"), sums, squares, shift


def normalize_moments(
    counts: Any, mean_ss: Any, variance_ss: Any, shift: Any, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance, from what `sufficient_statistics` gives."""
    with op_scope(name, "normalize"):
        shifted_mean = convert(mean_ss) / counts
        variance = convert(variance_ss) / counts - square(shifted_mean)
        return shifted_mean if shift is None else shifted_mean + shift, variance


def _squeezed(x: Tensor, axes: Any) -> Tensor:
    if isinstance(axes, Operand):
        return reduce_sum(x, axes)
    return squeeze(x, axes)


def batch_normalization(
    x: Any, mean: Any, variance: Any, offset: Any, scale: Any, variance_epsilon: Any, name: str | None = None
) -> Tensor:
    """scale × (x − mean) / √(variance + epsilon) + offset. `scale` and `offset` may be None."""
    with op_scope(name, "batchnorm"):
        x = convert(x, name="x")
        factor = rsqrt(convert(variance, like=x) + variance_epsilon)
        if scale is not None:
            factor = factor * scale
        shift = factor * mean
        return add_v2(x * factor, -shift if offset is None else offset - shift, "add")


def batch_norm_with_global_normalization(
    input: Any,
    mean: Any,
    variance: Any,
    beta: Any,
    gamma: Any,
    variance_epsilon: Any,
    scale_after_normalization: bool,
    name: str | None = None,
) -> Tensor:
    """An older spelling of `batch_normalization`."""
    scale = gamma if scale_after_normalization else None
    return batch_normalization(input, mean, variance, beta, scale, variance_epsilon, name)


def fused_batch_norm(
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any = None,
    variance: Any = None,
    epsilon: float = 0.001,
    data_format: str = "NHWC",
    is_training: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Normalize a batch of images. Also gives the mean and the variance, which in training is the unbiased one."""
    with op_scope(name, "FusedBatchNorm"):
        x = convert(x, name="x")
        axes, per_channel = ([0, 2, 3], [-1, 1, 1]) if channels_first(data_format) else ([0, 1, 2], [-1])
        if is_training:
            if mean is not None or variance is not None:
                raise fail(ValueError, "nn.moments_in_training")
            mean, variance = moments(x, axes)
        check_given(mean=mean, variance=variance)
        numbers = [reshape(convert(value, like=x), per_channel) for value in (mean, variance, offset, scale)]
        normalized = batch_normalization(
            x, numbers[0], numbers[1], numbers[2], numbers[3], max(epsilon, 1.001e-5)
        )
        return normalized, convert(mean), unbiased(variance, x) if is_training else convert(variance)


@reads("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
def _read_batch_norm(
    x: Tensor, *weights: Tensor, epsilon: float = 1e-4, is_training: bool = True, **attrs: Any
) -> Tensor:
    scale, offset, *statistics = weights
    mean, variance = (None, None) if is_training else statistics
    return fused_batch_norm(x, scale, offset, mean, variance, epsilon, is_training=is_training, **attrs)[0]


def unbiased(variance: Tensor, x: Tensor) -> Tensor:
    """The variance of `x` with Bessel's correction."""
    count = cast(size(x) // size(variance), variance.dtype)
    return variance * (count / maximum(count - 1, 1))


def _sum_over_neighbours(x: Array, *, radius: int) -> Array:
    channels = np.arange(x.shape[-1])
    sums: Array = x @ (abs(channels[:, None] - channels) <= radius).astype(x.dtype)
    return sums


NEIGHBOUR_SUM: OpDef = OpDef(
    "NeighbourSum",
    {"x": FLOATS},
    kernel=_sum_over_neighbours,
    infer=like_input,
    gradient=[Pullback("Σ neighbours({g})", lambda g, x, out, radius: NEIGHBOUR_SUM(g, radius=radius))],
    formula="Σ neighbours({x})",
    symbol="Σ near",
    elements=SUMMED,
).having("portable")


@reads("LRN")
def local_response_normalization(
    input: Any,
    depth_radius: int = 5,
    bias: float = 1,
    alpha: float = 1,
    beta: float = 0.5,
    name: str | None = None,
) -> Tensor:
    """Divide each channel by (bias + alpha × the sum of the squares of nearby channels) ** beta."""
    with op_scope(name, "LRN") as scope:
        x = convert(input, name="input")
        check_image(x, 4)
        nearby = NEIGHBOUR_SUM(square(x), radius=int(depth_radius))
        return multiply(x, (bias + alpha * nearby) ** -beta, name=scope)
