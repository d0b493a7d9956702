"""Initializers: recipes for a variable's first value, given its shape. Signatures are TensorFlow 1's."""

import inspect
import math
from typing import Any, Self

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import FLOATS, OpDef
from flowlab.engine.dtypes import DType
from flowlab.engine.gradient_rules import NO_RULE
from flowlab.engine.origins.calls import SpeaksDialect, public
from flowlab.engine.tensor_shape import TensorShape
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arguments import check_choice, check_positive
from flowlab.ops.arrays.filled import ones, zeros
from flowlab.ops.arrays.reshaping import reshape
from flowlab.ops.random.distributions import random_normal, random_uniform, truncated_normal
from flowlab.ops.shape_rules import like_input
from flowlab.ops.sources import constant

TRUNCATED_DEVIATION = 0.8796256610342398  # Of a standard normal that is cut off at two deviations.


class Initializer(SpeaksDialect):
    """Call one with a shape, and perhaps a dtype, to get a tensor."""

    dtype: Any = dtypes.float32
    seed: int | None = None

    @public
    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        sizes = shape.as_list() if isinstance(shape, TensorShape) else shape
        return self._make(sizes, dtypes.as_dtype(dtype or self.dtype or dtypes.float32).base_dtype)

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        raise NotImplementedError

    def get_config(self) -> dict[str, Any]:
        return {
            name: getattr(self, name)
            for name in inspect.signature(type(self).__init__).parameters
            if name != "self"
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config)


class Zeros(Initializer):
    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = dtype

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        return zeros(shape, dtype)


class Ones(Initializer):
    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = dtype

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        return ones(shape, dtype)


class Constant(Initializer):
    """One number everywhere, or the given numbers in order."""

    def __init__(self, value: Any = 0, dtype: Any = dtypes.float32, verify_shape: bool = False) -> None:
        if isinstance(value, Operand):
            raise fail(TypeError, "sharing.constant_of_tensor", value=value)
        self.value, self.dtype, self.verify_shape = value, dtype, verify_shape

    @public
    def __call__(
        self, shape: Any, dtype: Any = None, partition_info: Any = None, verify_shape: bool | None = None
    ) -> Tensor:
        if verify_shape is not None:
            return Constant(self.value, self.dtype, verify_shape)(shape, dtype)
        return super().__call__(shape, dtype)

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        return constant(self.value, dtype, shape, verify_shape=self.verify_shape)


class RandomUniform(Initializer):
    def __init__(
        self, minval: Any = 0, maxval: Any = None, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        self.minval, self.maxval, self.seed, self.dtype = minval, maxval, seed, dtype

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        return random_uniform(shape, self.minval, self.maxval, dtype, self.seed)


class RandomNormal(Initializer):
    def __init__(
        self, mean: Any = 0.0, stddev: Any = 1.0, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        self.mean, self.stddev, self.seed, self.dtype = mean, stddev, seed, dtype

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        return random_normal(shape, self.mean, self.stddev, dtype, self.seed)


class TruncatedNormal(RandomNormal):
    def _make(self, shape: Any, dtype: DType) -> Tensor:
        return truncated_normal(shape, self.mean, self.stddev, dtype, self.seed)


class VarianceScaling(Initializer):
    """Random numbers whose variance is `scale` over a unit's number of inputs, of outputs, or the mean of both."""

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        check_positive(scale=scale)
        check_choice("mode", mode, "fan_in", "fan_out", "fan_avg")
        check_choice(
            "distribution",
            distribution.lower(),
            "truncated_normal",
            "untruncated_normal",
            "normal",
            "uniform",
        )
        self.scale, self.mode, self.distribution = scale, mode, distribution.lower()
        self.seed, self.dtype = seed, dtype

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        sizes = [int(size) for size in shape] or [1]
        *window, inputs, outputs = sizes * 2 if len(sizes) == 1 else sizes
        fan = {"fan_in": inputs, "fan_out": outputs, "fan_avg": (inputs + outputs) / 2}[self.mode]
        deviation = math.sqrt(self.scale / max(fan * math.prod(window), 1))
        if self.distribution == "uniform":
            limit = math.sqrt(3) * deviation
            return random_uniform(shape, -limit, limit, dtype, self.seed)
        if self.distribution == "untruncated_normal":
            return random_normal(shape, 0.0, deviation, dtype, self.seed)
        return truncated_normal(shape, 0.0, deviation / TRUNCATED_DEVIATION, dtype, self.seed)


class GlorotUniform(VarianceScaling):
    """Xavier initialization, which `get_variable` and the layers use unless told otherwise."""

    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "uniform", seed, dtype)


class GlorotNormal(VarianceScaling):
    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "truncated_normal", seed, dtype)


class HeNormal(VarianceScaling):
    def __init__(self, seed: int | None = None) -> None:
        super().__init__(2.0, "fan_in", "truncated_normal", seed)


class HeUniform(VarianceScaling):
    def __init__(self, seed: int | None = None) -> None:
        super().__init__(2.0, "fan_in", "uniform", seed)


class LecunNormal(VarianceScaling):
    def __init__(self, seed: int | None = None) -> None:
        super().__init__(1.0, "fan_in", "truncated_normal", seed)


class LecunUniform(VarianceScaling):
    def __init__(self, seed: int | None = None) -> None:
        super().__init__(1.0, "fan_in", "uniform", seed)


class UniformUnitScaling(Initializer):
    def __init__(self, factor: float = 1.0, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        self.factor, self.seed, self.dtype = factor, seed, dtype

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        limit = self.factor * math.sqrt(3 / max(math.prod(shape[:-1]), 1))
        return random_uniform(shape, -limit, limit, dtype, self.seed)


def _orthonormal(matrix: Array) -> Array:
    tall = matrix.shape[0] >= matrix.shape[1]
    q, r = np.linalg.qr((matrix if tall else matrix.T).astype(np.float64))
    # The signs make every rotation equally likely.
    signed: Array = (q * np.sign(np.diagonal(r))).astype(matrix.dtype)
    return signed if tall else signed.T


ORTHONORMAL = OpDef(
    "Orthonormalize",
    {"matrix": FLOATS},
    kernel=_orthonormal,
    infer=like_input,
    gradient=NO_RULE,
    formula="orthonormal({matrix})",
    symbol="QR",
)


class Orthogonal(Initializer):
    """A random matrix whose rows or columns, whichever are fewer, are at right angles and `gain` long."""

    def __init__(self, gain: float = 1.0, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        self.gain, self.seed, self.dtype = gain, seed, dtype

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        if len(shape) < 2:
            raise fail(ValueError, "sharing.needs_matrix", initializer="Orthogonal", shape=tuple(shape))
        matrix = random_normal([math.prod(shape[:-1]), shape[-1]], dtype=dtype, seed=self.seed)
        return self.gain * reshape(ORTHONORMAL(matrix), shape)


class Identity(Initializer):
    def __init__(self, gain: float = 1.0, dtype: Any = dtypes.float32) -> None:
        self.gain, self.dtype = gain, dtype

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        if len(shape) != 2:
            raise fail(ValueError, "sharing.needs_matrix", initializer="Identity", shape=tuple(shape))
        return constant(self.gain * np.eye(*shape), dtype)
