"""Dense, dropout and flatten layers."""

from typing import Any

from flowlab.engine import dtypes, shapes
from flowlab.engine.tensors import Operand, Tensor
from flowlab.layers.base import Layer, activation_named, as_function
from flowlab.layers.initializers import Zeros
from flowlab.messages import fail
from flowlab.ops.arguments import check_choice
from flowlab.ops.arrays.reshaping import reshape, size_along, transpose
from flowlab.ops.identity import identity
from flowlab.ops.linalg.contraction import tensordot
from flowlab.ops.linalg.matrix_product import matmul
from flowlab.ops.math.casting import cast
from flowlab.ops.nn import dense as dense_ops
from flowlab.ops.nn.dense import bias_add
from flowlab.ops.variables.variable import Variable

ZEROS = Zeros()
Recipe = tuple[Any, Any, Any]  # A weight's initializer, regularizer and constraint.


class WeightedLayer(Layer):
    """A layer that applies a kernel, then adds a bias, then applies an activation."""

    def _configure(self, activation: Any, use_bias: bool, **recipes: Recipe) -> None:
        self.activation, self.use_bias, self._recipes = activation_named(activation), use_bias, recipes

    def _weight(self, name: str, shape: list[int]) -> Variable:
        initializer, regularizer, constraint = self._recipes[name]
        return self.add_weight(name, shape, None, initializer, regularizer, constraint=constraint)

    def _add_bias(self, units: int) -> None:
        self.bias = self._weight("bias", [units]) if self.use_bias else None

    def _finish(self, sums: Tensor, data_format: str | None = None) -> Any:
        outputs = sums if self.bias is None else bias_add(sums, self.bias, data_format)
        return outputs if self.activation is None else self.activation(outputs)


def times_matrix(inputs: Tensor, kernel: Any) -> Tensor:
    """The last axis of `inputs`, of any rank, multiplied into a matrix."""
    return matmul(inputs, kernel) if inputs.ndim == 2 else tensordot(inputs, kernel, 1)


class Dense(WeightedLayer):
    """activation(inputs · kernel + bias), along the last axis."""

    def __init__(
        self,
        units: int,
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
        self.units = int(units)
        kernel = kernel_initializer, kernel_regularizer, kernel_constraint
        bias = bias_initializer, bias_regularizer, bias_constraint
        self._configure(activation, use_bias, kernel=kernel, bias=bias)

    def build(self, input_shape: Any) -> None:
        if not (dtype := dtypes.as_dtype(self.dtype)).is_floating:
            raise fail(TypeError, "layers.input_dtype", layer=self.name, dtype=dtype.name)
        self.kernel = self._weight("kernel", [self._known_size(input_shape, -1), self.units])
        self._add_bias(self.units)

    def call(self, inputs: Any) -> Any:
        return self._finish(times_matrix(inputs, self.kernel))


class Dropout(Layer):
    """In training, sets a share `rate` of its inputs to 0 and scales up the rest. Otherwise it changes nothing."""

    def __init__(
        self,
        rate: Any = 0.5,
        noise_shape: Any = None,
        seed: int | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.rate, self.noise_shape, self.seed = rate, noise_shape, seed

    def call(self, inputs: Any, training: Any = False) -> Any:
        if not isinstance(training, Operand) and not training:
            return identity(inputs)
        rate = cast(training, inputs.dtype) * self.rate if isinstance(training, Operand) else self.rate
        return dense_ops.dropout(inputs, rate, self.noise_shape, self.seed)


class Flatten(Layer):
    """Makes each example of a batch one row."""

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.data_format = data_format or "channels_last"

    def call(self, inputs: Any) -> Any:
        if is_channels_first(self.data_format) and inputs.ndim > 2:
            inputs = transpose(inputs, [0, *range(2, inputs.ndim), 1])
        width = shapes.element_count(inputs.dims and inputs.dims[1:])
        return reshape(inputs, [-1, width] if width else [size_along(inputs, 0), -1])


def is_channels_first(data_format: str) -> bool:
    check_choice("data_format", data_format, "channels_last", "channels_first")
    return data_format == "channels_first"


dense = as_function(Dense)


def dropout(
    inputs: Any,
    rate: Any = 0.5,
    noise_shape: Any = None,
    seed: int | None = None,
    training: Any = False,
    name: str | None = None,
) -> Any:
    """In training, set a share `rate` of the inputs to 0 and scale up the rest. `training` may be a tensor."""
    return Dropout(rate, noise_shape, seed, name)(inputs, training=training)


def flatten(inputs: Any, name: str | None = None, data_format: str = "channels_last") -> Any:
    """Make each example of a batch one row."""
    return Flatten(data_format, name=name)(inputs)
