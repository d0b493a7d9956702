"""Batch normalization as a layer, with the moving statistics that it uses outside training."""

from collections.abc import Callable
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.tensors import Operand, SymbolicTensor, Tensor
from flowlab.layers.base import Layer, as_function
from flowlab.layers.core import ZEROS
from flowlab.layers.initializers import Ones
from flowlab.layers.sharing import no_regularizer
from flowlab.ops.arguments import check_unused
from flowlab.ops.arrays.reshaping import reshape
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.identity import stop_gradient
from flowlab.ops.math.casting import cast
from flowlab.ops.math.selection import where_v2
from flowlab.ops.nn import normalization
from flowlab.ops.signatures import respelt
from flowlab.ops.variables.moving_average import move_toward
from flowlab.ops.variables.variable import Variable

ONES = Ones()
_LEAST_FUSED_EPSILON = 1.001e-5


def normalized(
    inputs: Tensor,
    axes: list[int],
    moving: tuple[Variable, Variable],
    learned: tuple[Variable | None, Variable | None],
    epsilon: float,
    momentum: Any,
    training: Any,
    fused: bool,
) -> tuple[Tensor, Callable[[], list[Any]]]:
    """The normalized inputs, and a function that makes the updates of the moving mean and variance.

    `axes` are those that have statistics of their own. `learned` is beta and gamma. `training` may be a tensor.
    """
    rank = len(inputs.shape)
    mean, variance = (statistic.as_tensor() for statistic in moving)
    if fused and training is not True:  # Or an optimizer given all of a scope's variables would train these.
        mean, variance = stop_gradient(mean), stop_gradient(variance)
    may_train = isinstance(training, Operand) or bool(training)
    if may_train:
        reduced = [axis for axis in range(rank) if axis not in axes]
        batch = normalization.moments(inputs, reduced, keepdims=len(axes) > 1)
        if isinstance(training, Operand):
            training = reshape(cast(training, dtypes.boolean), [])  # Its placeholder often has no shape.
            mean, variance = where_v2(training, batch[0], mean), where_v2(training, batch[1], variance)
        else:
            mean, variance = batch

    def lined_up(vector: Any) -> Any:
        if vector is None or len(axes) > 1 or axes[0] == rank - 1:
            return vector
        return reshape(vector, [-1] + [1] * (rank - 1 - axes[0]))

    def make_updates() -> list[Any]:
        if not may_train:
            return []
        # TensorFlow's fused kernel, which it uses for images, tracks the unbiased variance.
        targets = mean, normalization.unbiased(variance, inputs) if fused else variance
        decay = where_v2(training, momentum, 1.0) if isinstance(training, Operand) else momentum
        return [move_toward(average, target, decay) for average, target in zip(moving, targets, strict=True)]

    epsilon = max(epsilon, _LEAST_FUSED_EPSILON) if fused else epsilon
    vectors = lined_up(mean), lined_up(variance), lined_up(learned[0]), lined_up(learned[1])
    return normalization.batch_normalization(inputs, *vectors, epsilon), make_updates


class BatchNormalization(Layer):
    """Gives each feature mean 0 and variance 1 over the batch, then a learned scale and offset.

    In a graph, its moving statistics change only when the operations in `GraphKeys.UPDATE_OPS` are run.
    """

    def __init__(
        self,
        axis: Any = -1,
        momentum: Any = 0.99,
        epsilon: float = 0.001,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = ZEROS,
        gamma_initializer: Any = ONES,
        moving_mean_initializer: Any = ZEROS,
        moving_variance_initializer: Any = ONES,
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        renorm: bool = False,
        renorm_clipping: Any = None,
        renorm_momentum: float = 0.99,
        fused: bool | None = None,
        trainable: bool = True,
        virtual_batch_size: int | None = None,
        adjustment: Any = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        check_unused(renorm=renorm, virtual_batch_size=virtual_batch_size, adjustment=adjustment)
        super().__init__(trainable, name, **kwargs)
        self.axis, self.momentum, self.epsilon, self.fused = axis, momentum, epsilon, fused
        self.center, self.scale = center, scale
        self._gamma_recipe = gamma_initializer, gamma_regularizer, True, gamma_constraint
        self._beta_recipe = beta_initializer, beta_regularizer, True, beta_constraint
        self._mean_recipe = moving_mean_initializer, no_regularizer, False
        self._variance_recipe = moving_variance_initializer, no_regularizer, False

    def build(self, input_shape: Any) -> None:
        sizes = {axis: self._known_size(input_shape, axis) for axis in np.ravel(self.axis).tolist()}
        rank = len(input_shape)
        sizes = {axis % rank: size for axis, size in sizes.items()}
        self.axis = list(sizes)
        self.fused = self.fused is not False and rank == 4 and self.axis in ([1], [3])
        shape = list(sizes.values()) if len(sizes) == 1 else [sizes.get(axis, 1) for axis in range(rank)]
        self.gamma = self.add_weight("gamma", shape, None, *self._gamma_recipe) if self.scale else None
        self.beta = self.add_weight("beta", shape, None, *self._beta_recipe) if self.center else None
        self.moving_mean = self.add_weight("moving_mean", shape, None, *self._mean_recipe)
        self.moving_variance = self.add_weight("moving_variance", shape, None, *self._variance_recipe)

    def call(self, inputs: Any, training: Any = False) -> Any:
        moving, learned = (self.moving_mean, self.moving_variance), (self.beta, self.gamma)
        outputs, make_updates = normalized(
            inputs, self.axis, moving, learned, self.epsilon, self.momentum, training, bool(self.fused)
        )
        for update in make_updates() if self.trainable else []:
            if isinstance(update, SymbolicTensor):
                self.updates.append(update.op)
                update.graph.add_to_collection(GraphKeys.UPDATE_OPS, update.op)
        return outputs


_ORDER = """
    inputs axis momentum epsilon center scale beta_initializer gamma_initializer moving_mean_initializer
    moving_variance_initializer beta_regularizer gamma_regularizer beta_constraint gamma_constraint training
    trainable name reuse renorm renorm_clipping renorm_momentum fused virtual_batch_size adjustment
"""
batch_normalization = respelt(as_function(BatchNormalization), _ORDER)
