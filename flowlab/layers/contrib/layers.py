"""The layers of `tf.contrib.layers`. Unlike those of `tf.layers`, they apply a ReLU and pad unless told not to."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from flowlab.engine.dispatch import convert
from flowlab.engine.modes import op_scope
from flowlab.engine.origins.enclosures import layer_call
from flowlab.engine.tensors import Tensor
from flowlab.layers import core
from flowlab.layers.base import known_size, subtitle_of
from flowlab.layers.contrib.arg_scopes import add_arg_scope
from flowlab.layers.contrib.recipes import xavier_initializer
from flowlab.layers.contrib.variables import kept_in, model_variable
from flowlab.layers.core import ZEROS
from flowlab.layers.scopes import variable_scope
from flowlab.messages import fail
from flowlab.ops.arrays.encoding import one_hot
from flowlab.ops.arrays.gathering import gather
from flowlab.ops.arrays.reshaping import reshape, size_along
from flowlab.ops.math.reductions import reduce_max
from flowlab.ops.nn import activations, dense
from flowlab.ops.nn import softmax as entropies
from flowlab.ops.nn.windows import channels_first
from flowlab.ops.scopes import add_to_collections

XAVIER = xavier_initializer()
_CONTRIB_NAMES = {
    "kernel": "weights",
    "bias": "biases",
    "depthwise_kernel": "depthwise_weights",
    "pointwise_kernel": "pointwise_weights",
}


def collected(outputs: Any, collections: Any, activation_fn: Any = None) -> Any:
    outputs = outputs if activation_fn is None else activation_fn(outputs)
    if collections:
        add_to_collections(collections, outputs)
    return outputs


def weighted(
    layer_class: Callable[..., core.WeightedLayer],
    default_scope: str,
    inputs: Any,
    activation_fn: Any = activations.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """One of `tf.layers`' layers under `contrib`'s names, with any normalizer in place of its bias."""

    def renaming(getter: Callable[..., Any], name: str, **options: Any) -> Any:
        folder, _, short = name.rpartition("/")
        short = _CONTRIB_NAMES.get(short, short)
        options["collections"] = kept_in(short, variables_collections)
        return getter(name=f"{folder}/{short}", **options)

    with variable_scope(scope, default_scope, [inputs], reuse=reuse) as opened:
        layer = layer_class(
            use_bias=normalizer_fn is None and biases_initializer is not None,
            kernel_initializer=weights_initializer,
            kernel_regularizer=weights_regularizer,
            bias_initializer=biases_initializer,
            bias_regularizer=biases_regularizer,
            trainable=trainable,
            name=opened.name,
        )
        name, subtitle = opened.name.rpartition("/")[2], subtitle_of(type(layer).__name__, activation_fn)
        with layer_call(name, subtitle, is_named=scope is not None, scope=opened.original_name_scope):
            with variable_scope(opened, custom_getter=renaming, auxiliary_name_scope=False) as layer._scope:
                outputs = layer(inputs)
            if normalizer_fn is not None:
                outputs = normalizer_fn(outputs, **(normalizer_params or {}))
            return collected(outputs, outputs_collections, activation_fn)


@add_arg_scope
def fully_connected(inputs: Any, num_outputs: int, *args: Any, **kwargs: Any) -> Any:
    """A dense layer.

    The other arguments are `activation_fn`, `normalizer_fn`, `normalizer_params`, `weights_initializer`,
    `weights_regularizer`, `biases_initializer`, `biases_regularizer`, `reuse`, `variables_collections`,
    `outputs_collections`, `trainable` and `scope`.
    """
    return weighted(partial(core.Dense, num_outputs), "fully_connected", inputs, *args, **kwargs)


linear = partial(fully_connected, activation_fn=None)
relu = partial(fully_connected, activation_fn=activations.relu)
relu6 = partial(fully_connected, activation_fn=activations.relu6)


@add_arg_scope
def bias_add(
    inputs: Any,
    activation_fn: Any = None,
    initializer: Any = ZEROS,
    regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
    scope: Any = None,
) -> Any:
    """Add a learned number to each channel."""
    with variable_scope(scope, "BiasAdd", [inputs], reuse=reuse):
        x = convert(inputs)
        channels = known_size("bias_add", x.dims, 1 if channels_first(data_format) else -1)
        biases = model_variable(
            "biases", [channels], x.dtype, initializer, regularizer, trainable, variables_collections
        )
        return collected(dense.bias_add(x, biases, data_format), outputs_collections, activation_fn)


def grouped_sizes(layer: str, x: Tensor, axis: int, groups: int) -> tuple[list[Any], int]:
    """The sizes of `x` with the number of groups in place of one, and how many members that leaves each group."""
    members, left_over = divmod(size := known_size(layer, x.dims, axis), groups)
    if left_over:
        raise fail(ValueError, "layers.groups", layer=layer, size=size, groups=groups)
    sizes = [size_along(x, each) for each in range(len(x.shape))]
    sizes[axis] = groups
    return sizes, members


@add_arg_scope
def maxout(inputs: Any, num_units: int, axis: int = -1, scope: Any = None) -> Tensor:
    """Shrink an axis to `num_units`, by taking the largest of each run of elements in row-major order."""
    with variable_scope(scope, "MaxOut", [inputs]):
        x = convert(inputs)
        sizes, members = grouped_sizes("maxout", x, axis, num_units)
        return reduce_max(reshape(x, [*sizes, members]), -1)


@add_arg_scope
def dropout(
    inputs: Any,
    keep_prob: Any = 0.5,
    noise_shape: Any = None,
    is_training: Any = True,
    outputs_collections: Any = None,
    scope: Any = None,
    seed: int | None = None,
) -> Any:
    """In training, keep each element with chance `keep_prob`."""
    with variable_scope(scope, "Dropout", [inputs]):
        return collected(
            core.dropout(inputs, 1 - keep_prob, noise_shape, seed, is_training), outputs_collections
        )


@add_arg_scope
def flatten(inputs: Any, outputs_collections: Any = None, scope: str | None = None) -> Any:
    """Make each example of a batch one row."""
    with op_scope(scope, "Flatten"):
        return collected(core.flatten(inputs), outputs_collections)


@add_arg_scope
def softmax(logits: Any, scope: str | None = None) -> Tensor:
    """Softmax along the last axis."""
    return entropies.softmax(logits, name=scope or "softmax")


@add_arg_scope
def one_hot_encoding(
    labels: Any,
    num_classes: Any,
    on_value: Any = 1.0,
    off_value: Any = 0.0,
    outputs_collections: Any = None,
    scope: str | None = None,
) -> Any:
    """Class numbers as one-hot rows."""
    with op_scope(scope, "OneHotEncoding"):
        return collected(one_hot(labels, num_classes, on_value, off_value), outputs_collections)


def embed_sequence(
    ids: Any,
    vocab_size: int | None = None,
    embed_dim: int | None = None,
    unique: bool = False,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
) -> Tensor:
    """Look up ids in a new or shared embedding. `unique` changes no result."""
    with variable_scope(scope, "EmbedSequence", [ids], reuse=reuse):
        table = model_variable(
            "embeddings", [vocab_size, embed_dim], None, initializer, regularizer, trainable, None
        )
        return gather(table, ids)


def stack(inputs: Any, layer: Callable[..., Any], stack_args: Sequence[Any], **kwargs: Any) -> Any:
    """Apply a layer function once for each item of `stack_args`, which is an argument or a tuple of them."""
    return _in_turn(
        "Stack",
        inputs,
        layer,
        [each if isinstance(each, list | tuple) else [each] for each in stack_args],
        **kwargs,
    )


def repeat(inputs: Any, repetitions: int, layer: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Apply a layer function several times with the same arguments, and new variables each time."""
    return _in_turn("Repeat", inputs, layer, [args] * repetitions, **kwargs)


def _in_turn(
    default_scope: str,
    inputs: Any,
    layer: Callable[..., Any],
    arguments: Sequence[Sequence[Any]],
    scope: str | None = None,
    **kwargs: Any,
) -> Any:
    with variable_scope(scope, default_scope, [inputs]):
        prefix = scope or getattr(layer, "__name__", default_scope.lower())
        for number, args in enumerate(arguments, 1):
            inputs = layer(inputs, *args, scope=f"{prefix}_{number}", **kwargs)
    return inputs
