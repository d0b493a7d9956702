"""TensorFlow 2's initializers outside Keras. Their defaults are narrower, and a seed fixes the very numbers."""

from typing import Any

from flowlab.engine.modes import init_scope
from flowlab.engine.origins.calls import public
from flowlab.engine.state import drawing_from_the_start
from flowlab.engine.tensors import Tensor
from flowlab.layers import initializers


class _Repeatable(initializers.Initializer):
    @public
    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        if self.seed is None:
            return super().__call__(shape, dtype)
        with init_scope(), drawing_from_the_start():
            return super().__call__(shape, dtype)


class RandomNormal(_Repeatable, initializers.RandomNormal):
    def __init__(self, mean: Any = 0.0, stddev: Any = 0.05, seed: int | None = None) -> None:
        super().__init__(mean, stddev, seed)


class RandomUniform(_Repeatable, initializers.RandomUniform):
    def __init__(self, minval: Any = -0.05, maxval: Any = 0.05, seed: int | None = None) -> None:
        super().__init__(minval, maxval, seed)


class Constant(initializers.Constant):
    def __init__(self, value: Any = 0.0, support_partition: bool = False) -> None:
        super().__init__(value)
        self.support_partition = support_partition  # No variable is ever partitioned.
