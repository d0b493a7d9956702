"""The initializers and regularizers of `tf.contrib.layers`."""

from collections.abc import Callable, Sequence
from typing import Any

from flowlab.engine import dtypes
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import op_scope
from flowlab.engine.origins.calls import current_dialect, public
from flowlab.engine.tensors import Operand, SymbolicTensor, Tensor
from flowlab.layers.initializers import TRUNCATED_DEVIATION, Initializer, VarianceScaling
from flowlab.messages import fail
from flowlab.ops.arguments import check_choice, check_given, check_within
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.math.arithmetic import add_n, multiply
from flowlab.ops.math.reductions import reduce_sum
from flowlab.ops.nn.dense import l2_loss
from flowlab.ops.scopes import get_collection, name_scope
from flowlab.ops.sources import constant

Regularizer = Callable[[Any], Tensor | None]

_CONTRIB_TRUNCATION = 1.3  # What `contrib` multiplies a variance by, to make up for cutting the tails off.


def variance_scaling_initializer(
    factor: float = 2.0,
    mode: str = "FAN_IN",
    uniform: bool = False,
    seed: int | None = None,
    dtype: Any = dtypes.float32,
) -> Initializer:
    """Random numbers of variance `factor` over a unit's number of inputs, of outputs, or the mean of both."""
    check_choice("mode", mode, "FAN_IN", "FAN_OUT", "FAN_AVG", error=TypeError)
    if uniform:
        return VarianceScaling(factor, mode.lower(), "uniform", seed, dtype)
    scale = factor * _CONTRIB_TRUNCATION * TRUNCATED_DEVIATION**2
    return VarianceScaling(scale, mode.lower(), "truncated_normal", seed, dtype)


def xavier_initializer(
    uniform: bool = True, seed: int | None = None, dtype: Any = dtypes.float32
) -> Initializer:
    """Random numbers that keep activations and gradients at about one size from layer to layer."""
    return variance_scaling_initializer(1.0, "FAN_AVG", uniform, seed, dtype)


def _penalty(measure: Callable[[Tensor], Tensor], scale: Any, name: str) -> Regularizer:
    if isinstance(scale, int):
        raise fail(ValueError, "layers.integer_scale", scale=scale)
    check_within(0, None, scale=scale)

    def regularizer(weights: Any) -> Tensor | None:
        if not isinstance(scale, Operand) and scale == 0:
            return None
        with name_scope(name, values=[weights]) as scope:
            return multiply(scale, measure(convert(weights)), name=scope)

    return public(regularizer, current_dialect(), name)


def l1_regularizer(scale: Any, scope: str | None = None) -> Regularizer:
    """A function from weights to scale × Σ |weights|."""
    return _penalty(lambda weights: reduce_sum(abs(weights)), scale, scope or "l1_regularizer")


def l2_regularizer(scale: Any, scope: str | None = None) -> Regularizer:
    """A function from weights to scale × Σ weights² / 2."""
    return _penalty(l2_loss, scale, scope or "l2_regularizer")


def sum_regularizer(regularizer_list: Sequence[Regularizer | None], scope: str | None = None) -> Regularizer:
    """A function from weights to the sum of these regularizers' penalties."""

    def regularizer(weights: Any) -> Tensor | None:
        with name_scope(scope or "sum_regularizer", values=[weights]) as opened:
            penalties = [
                penalty for each in regularizer_list if each and (penalty := each(weights)) is not None
            ]
            return add_n(penalties, opened) if penalties else None

    return public(regularizer, current_dialect(), "sum_regularizer")


def l1_l2_regularizer(scale_l1: Any = 1.0, scale_l2: Any = 1.0, scope: str | None = None) -> Regularizer:
    """Both penalties at once."""
    return sum_regularizer([l1_regularizer(scale_l1), l2_regularizer(scale_l2)], scope or "l1_l2_regularizer")


def apply_regularization(regularizer: Regularizer, weights_list: Sequence[Any] | None = None) -> Tensor:
    """The total penalty of these weights, which also joins the regularization losses."""
    weights_list = weights_list or get_collection(GraphKeys.WEIGHTS)
    check_given(weights_list=weights_list or None)
    with op_scope(None, "get_regularization_penalty") as scope:
        penalties = [penalty for weights in weights_list if (penalty := regularizer(weights)) is not None]
        total = add_n(penalties or [constant(0.0)], scope)
    if isinstance(total, SymbolicTensor):
        total.graph.add_to_collection(GraphKeys.REGULARIZATION_LOSSES, total)
    return total
