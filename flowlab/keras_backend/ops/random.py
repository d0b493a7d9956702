"""Random draws. A seed generator's state is a variable, so a checkpoint resumes the same stream."""

from typing import Any

from keras.src.backend.common.stateless_scope import in_stateless_scope
from keras.src.random.seed_generator import SeedGenerator, draw_seed

from flowlab.engine.tensors import Tensor
from flowlab.keras_backend.operands import as_shape, dtype_of, floating, tensor
from flowlab.keras_backend.ops import arrays
from flowlab.keras_backend.showing import as_aside
from flowlab.ops.arrays.reshaping import size_along
from flowlab.ops.math import sorting
from flowlab.ops.nn import dense
from flowlab.ops.random import distributions, sampling
from flowlab.ops.random.seeds import Key
from flowlab.ops.variables.access import ASSIGN_ADD


def seed_dtype() -> str:
    return "int64"


@as_aside
def _key(seed: Any) -> Any:
    if seed is None:
        return None
    if not isinstance(seed, SeedGenerator):
        return Key(draw_seed(seed))
    if in_stateless_scope():
        return Key(seed.next() + [0, 1])
    # The draw takes the write's result, so that even a session, which prunes, moves the state on.
    return Key(ASSIGN_ADD(seed.state, [0, 1]))


def normal(shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: Any = None) -> Tensor:
    return distributions.random_normal(as_shape(shape), mean, stddev, dtype_of(dtype), _key(seed))


def truncated_normal(
    shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: Any = None
) -> Tensor:
    return distributions.truncated_normal(as_shape(shape), mean, stddev, dtype_of(dtype), _key(seed))


def uniform(shape: Any, minval: Any = 0.0, maxval: Any = 1.0, dtype: Any = None, seed: Any = None) -> Tensor:
    kind = dtype_of(dtype)
    return distributions.random_uniform(
        as_shape(shape), tensor(minval, kind), tensor(maxval, kind), kind, _key(seed)
    )


def randint(shape: Any, minval: Any, maxval: Any, dtype: Any = "int32", seed: Any = None) -> Tensor:
    return tensor(uniform(shape, minval, maxval, "int64", seed), dtype)


def categorical(logits: Any, num_samples: int, dtype: Any = "int64", seed: Any = None) -> Tensor:
    return tensor(sampling.categorical(floating(logits), num_samples, seed=_key(seed)), dtype)


def shuffle(x: Any, axis: int = 0, seed: Any = None) -> Tensor:
    x = tensor(x)
    return arrays.take(x, sorting.argsort(uniform([size_along(x, axis)], dtype="float64", seed=seed)), axis)


def dropout(inputs: Any, rate: Any, noise_shape: Any = None, seed: Any = None) -> Tensor:
    x = floating(inputs)
    if isinstance(rate, int | float) and rate == 1:
        return x * 0
    return dense.dropout(x, rate, noise_shape, _key(seed))
