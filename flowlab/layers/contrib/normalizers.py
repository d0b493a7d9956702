"""The normalizing layers of `tf.contrib.layers`."""

from collections.abc import Sequence
from typing import Any

from flowlab.engine.dispatch import convert
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import SymbolicTensor, Tensor
from flowlab.layers.base import known_size
from flowlab.layers.batch_norm import normalized
from flowlab.layers.contrib.arg_scopes import add_arg_scope
from flowlab.layers.contrib.layers import collected, grouped_sizes
from flowlab.layers.contrib.variables import model_variable
from flowlab.layers.initializers import Ones, Zeros
from flowlab.layers.scopes import variable_scope
from flowlab.layers.sharing import no_regularizer
from flowlab.ops.arguments import check_unused
from flowlab.ops.arrays.reshaping import reshape
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.identity import identity
from flowlab.ops.math.arithmetic import square
from flowlab.ops.math.broadcasting import shape_of
from flowlab.ops.math.powers import sqrt
from flowlab.ops.math.reductions import reduce_sum
from flowlab.ops.nn.normalization import batch_normalization, moments
from flowlab.ops.nn.windows import channels_first
from flowlab.ops.scopes import add_to_collections, control_dependencies
from flowlab.ops.variables.variable import Variable


@add_arg_scope
def batch_norm(
    inputs: Any,
    decay: Any = 0.999,
    center: bool = True,
    scale: bool = False,
    epsilon: float = 0.001,
    activation_fn: Any = None,
    param_initializers: Any = None,
    param_regularizers: Any = None,
    updates_collections: Any = GraphKeys.UPDATE_OPS,
    is_training: Any = True,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    batch_weights: Any = None,
    fused: bool | None = None,
    data_format: str = "NHWC",
    zero_debias_moving_mean: bool = False,
    scope: Any = None,
    renorm: bool = False,
    renorm_clipping: Any = None,
    renorm_decay: float = 0.99,
    adjustment: Any = None,
) -> Any:
    """Batch normalization. With `updates_collections=None`, the moving statistics change whenever it runs."""
    check_unused(
        batch_weights=batch_weights,
        zero_debias_moving_mean=zero_debias_moving_mean,
        renorm=renorm,
        adjustment=adjustment,
    )
    with variable_scope(scope, "BatchNorm", [inputs], reuse=reuse):
        x = convert(inputs)
        axis = 1 if channels_first(data_format) else -1
        sizes, rank = [known_size("batch_norm", x.dims, axis)], len(x.shape)

        def parameter(name: str, usual: Any, trains: bool) -> Variable:
            initializer = (param_initializers or {}).get(name, usual)
            regularizer = (param_regularizers or {}).get(name, None if trains else no_regularizer)
            return model_variable(
                name, sizes, x.dtype, initializer, regularizer, trains, variables_collections
            )

        beta = parameter("beta", Zeros, trainable) if center else None
        gamma = parameter("gamma", Ones, trainable) if scale else None
        moving = parameter("moving_mean", Zeros, False), parameter("moving_variance", Ones, False)
        fuses = fused is not False and rank in (2, 4)
        outputs, make_updates = normalized(
            x, [axis % rank], moving, (beta, gamma), epsilon, decay, is_training, fuses
        )
        updates = make_updates()
        if updates_collections is None:
            with control_dependencies(updates):
                outputs = identity(outputs)
        elif isinstance(outputs, SymbolicTensor):
            for update in updates:
                add_to_collections(updates_collections, update)
        return collected(outputs, outputs_collections, activation_fn)


@add_arg_scope
def layer_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    activation_fn: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    begin_norm_axis: int = 1,
    begin_params_axis: int = -1,
    scope: Any = None,
) -> Any:
    """Give each example mean 0 and variance 1, then a learned scale and offset."""
    with variable_scope(scope, "LayerNorm", [inputs], reuse=reuse):
        x = convert(inputs)
        sizes, options = x.shape[begin_params_axis:], (None, trainable, variables_collections)
        beta = model_variable("beta", sizes, x.dtype, Zeros, *options) if center else None
        gamma = model_variable("gamma", sizes, x.dtype, Ones, *options) if scale else None
        mean, variance = moments(x, list(range(len(x.shape)))[begin_norm_axis:], keepdims=True)
        return collected(
            batch_normalization(x, mean, variance, beta, gamma, 1e-12), outputs_collections, activation_fn
        )


def _standardized(x: Tensor, axes: Sequence[int], epsilon: float) -> Tensor:
    mean, variance = moments(x, list(axes), keepdims=True)
    return batch_normalization(x, mean, variance, None, None, epsilon)


def _rescaled(x: Tensor, axis: int, center: bool, scale: bool, initializers: Any, *options: Any) -> Tensor:
    """`x` with a learned scale and offset for each channel. `options` are `trainable` and the collections."""

    def parameter(name: str, usual: Any) -> Tensor:
        variable = model_variable(
            name, [x.shape[axis]], x.dtype, (initializers or {}).get(name, usual), None, *options
        )
        return reshape(variable, [-1] + [1] * (len(x.shape) - axis - 1))

    beta = parameter("beta", Zeros) if center else None
    scaled = x * parameter("gamma", Ones) if scale else x
    return scaled if beta is None else scaled + beta


@add_arg_scope
def instance_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    epsilon: float = 1e-6,
    activation_fn: Any = None,
    param_initializers: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
    scope: Any = None,
) -> Any:
    """Give each channel of each example mean 0 and variance 1, then a learned scale and offset."""
    with variable_scope(scope, "InstanceNorm", [inputs], reuse=reuse):
        x, axis = convert(inputs), 1 if channels_first(data_format) else -1
        known_size("instance_norm", x.dims, axis)
        axis %= len(x.shape)
        x = _standardized(x, [other for other in range(1, len(x.shape)) if other != axis], epsilon)
        outputs = _rescaled(x, axis, center, scale, param_initializers, trainable, variables_collections)
        return collected(outputs, outputs_collections, activation_fn)


@add_arg_scope
def group_norm(
    inputs: Any,
    groups: int = 32,
    channels_axis: int = -1,
    reduction_axes: Sequence[int] = (-3, -2),
    center: bool = True,
    scale: bool = True,
    epsilon: float = 1e-6,
    activation_fn: Any = None,
    param_initializers: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    mean_close_to_zero: bool = False,
) -> Any:
    """`instance_norm`, with one mean and variance for each group of channels."""
    with variable_scope(scope, "GroupNorm", [inputs], reuse=reuse):
        x = convert(inputs)
        sizes, members = grouped_sizes("group_norm", x, channels_axis, groups)
        axis, *others = (each % len(x.shape) for each in (channels_axis, *reduction_axes))
        grouped = reshape(x, [*sizes[: axis + 1], members, *sizes[axis + 1 :]])
        axes = [axis + 1, *(other + (other > axis) for other in others)]
        x = reshape(_standardized(grouped, axes, epsilon), shape_of(x))
        outputs = _rescaled(x, axis, center, scale, param_initializers, trainable, variables_collections)
        return collected(outputs, outputs_collections, activation_fn)


@add_arg_scope
def unit_norm(inputs: Any, dim: int, epsilon: float = 1e-7, scope: str | None = None) -> Tensor:
    """Scale the vectors along the axis `dim` to length 1."""
    with op_scope(scope, "UnitNorm"):
        x = convert(inputs)
        return x / sqrt(epsilon + reduce_sum(square(x), dim, keepdims=True))
