"""`tf.contrib.layers.optimize_loss`: a whole training step from one call."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from flowlab.engine.dispatch import convert
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.tensors import Operand, Tensor
from flowlab.layers.scopes import variable_scope
from flowlab.layers.sharing import get_variable
from flowlab.messages import fail
from flowlab.ops.arguments import check_choice, check_given, check_unused, check_within
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.identity import identity
from flowlab.ops.math.broadcasting import shape_of
from flowlab.ops.math.clipping import clip_by_global_norm
from flowlab.ops.random.distributions import truncated_normal
from flowlab.ops.scopes import control_dependencies, get_collection
from flowlab.train import optimizers
from flowlab.train.global_step import get_global_step
from flowlab.train.optimizer import Optimizer

OPTIMIZER_CLS_NAMES: dict[str, Callable[..., Optimizer]] = {
    "Adagrad": optimizers.AdagradOptimizer,
    "Adam": optimizers.AdamOptimizer,
    "Ftrl": optimizers.FtrlOptimizer,
    "Momentum": partial(optimizers.MomentumOptimizer, momentum=0.9),
    "RMSProp": optimizers.RMSPropOptimizer,
    "SGD": optimizers.GradientDescentOptimizer,
}


def optimize_loss(
    loss: Any,
    global_step: Any,
    learning_rate: Any,
    optimizer: Any,
    gradient_noise_scale: float | None = None,
    gradient_multipliers: Mapping[Any, Any] | None = None,
    clip_gradients: Any = None,
    learning_rate_decay_fn: Callable[..., Any] | None = None,
    update_ops: Sequence[Any] | None = None,
    variables: Sequence[Any] | None = None,
    name: str | None = None,
    summaries: Sequence[str] | None = None,
    colocate_gradients_with_ops: bool = False,
    increment_global_step: bool = True,
) -> Tensor:
    """A tensor that holds the loss, and whose run is one training step, with the graph's `UPDATE_OPS`."""
    check_unused(summaries=summaries or None)
    global_step = get_global_step() if global_step is None else global_step
    with variable_scope(name, "OptimizeLoss"):
        with control_dependencies(get_collection(GraphKeys.UPDATE_OPS) if update_ops is None else update_ops):
            loss = identity(loss)
        if learning_rate is not None and not isinstance(learning_rate, Operand):
            check_within(0, None, learning_rate=learning_rate)
            learning_rate = get_variable("learning_rate", initializer=float(learning_rate), trainable=False)
        if learning_rate is not None and learning_rate_decay_fn is not None:
            check_given(global_step=global_step)
            learning_rate = learning_rate_decay_fn(learning_rate, global_step)
        chosen = _optimizer(optimizer, learning_rate)
        pairs = [
            (_altered(gradient, variable, gradient_noise_scale, gradient_multipliers or {}), variable)
            for gradient, variable in chosen.compute_gradients(loss, variables)
        ]
        step = chosen.apply_gradients(
            _clipped(pairs, clip_gradients), global_step if increment_global_step else None, "train"
        )
        with control_dependencies([step]):
            return identity(loss, "control_dependency")


def _optimizer(given: Any, learning_rate: Any) -> Optimizer:
    if isinstance(given, str):
        check_choice("optimizer", given, *OPTIMIZER_CLS_NAMES)
        check_given(learning_rate=learning_rate)
        given = OPTIMIZER_CLS_NAMES[given]
    if callable(given):
        given = given() if learning_rate is None else given(learning_rate)
    if not isinstance(given, Optimizer):
        raise fail(ValueError, "layers.not_an_optimizer", type=type(given).__name__)
    return given


def _altered(gradient: Any, variable: Any, noise_scale: float | None, multipliers: Mapping[Any, Any]) -> Any:
    if gradient is None:
        return None
    if noise_scale is not None:
        gradient = convert(gradient)
        gradient += noise_scale * truncated_normal(shape_of(gradient), dtype=gradient.dtype)
    multiplier = multipliers.get(variable, multipliers.get(variable.name))
    if multiplier is not None and isinstance(gradient, IndexedSlices):
        return gradient.with_values(gradient.values * multiplier)
    return gradient if multiplier is None else gradient * multiplier


def _clipped(pairs: list[tuple[Any, Any]], clip: Any) -> Any:
    """`clip` is the largest global norm, or a function that does the clipping."""
    if clip is None or callable(clip):
        return pairs if clip is None else clip(pairs)
    gradients, variables = zip(*pairs, strict=True)
    return list(zip(clip_by_global_norm(gradients, clip)[0], variables, strict=True))
