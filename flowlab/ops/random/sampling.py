"""Random choices: an order, a window, a class, and draws whose distribution has parameters."""

from typing import TYPE_CHECKING, Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import ANY, FLOATS, INDEX, REALS, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.dtypes import DType
from flowlab.engine.gradient_rules import NO_RULE
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array, settled
from flowlab.messages import fail
from flowlab.ops.arrays.cropping import slice_
from flowlab.ops.arrays.filled import zeros_like
from flowlab.ops.math.argmax import index_dtype
from flowlab.ops.math.arithmetic import REAL_DIV
from flowlab.ops.math.broadcasting import shape_of
from flowlab.ops.random.seeds import draw, random_op
from flowlab.ops.shape_rules import dims_from, known_count, like_input, require_rank

if TYPE_CHECKING:
    from numpy.random import Generator

SHUFFLE = random_op(
    "RandomShuffle",
    {"value": ANY},
    lambda generator, value: generator.permutation(value) if value.ndim else value,
    like_input,
    "shuffle",
    gradient=NO_RULE,
)


def shuffle(value: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    """The same rows in a random order."""
    return draw(SHUFFLE, value, seed=seed, name=name)


def _corner(generator: "Generator", shape: Array, size: Array) -> Array:
    if shape.shape != size.shape or (size > shape).any():
        raise fail(ValueError, "math.crop_size", size=size.tolist(), shape=tuple(shape.tolist()))
    corner: Array = generator.integers(shape - size + 1, dtype=np.int32)
    return corner


CROP_CORNER = random_op("RandomCorner", {"shape": INDEX, "size": INDEX}, _corner, like_input, "corner")


def random_crop(value: Any, size: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    """A window of shape `size`, at a random place in `value`."""
    with op_scope(name, "random_crop") as scope:
        value, size = convert(value, name="value"), convert(size, dtypes.int32, "size")
        return slice_(value, draw(CROP_CORNER, shape_of(value), size, seed=seed), size, scope)


def _classes_spec(logits: Tensor, num_samples: Tensor, *, output_dtype: DType) -> Spec:
    require_rank(logits, 2)
    return output_dtype, (logits.dims[0] if logits.dims else None, known_count(num_samples, "num_samples"))


def _classes(generator: "Generator", logits: Array, num_samples: Array, *, output_dtype: DType) -> Array:
    """Lays each row's probabilities end to end, and sees where uniform numbers fall."""
    rows, _ = logits.shape
    finite = np.where(np.isfinite(logits), logits, -np.inf).astype(np.float64)
    ends = np.exp(finite - finite.max(1, keepdims=True)).cumsum(1)
    points = generator.random((rows, num_samples)) * ends[:, -1:]
    chosen = [row.searchsorted(point, "right") for row, point in zip(ends, points, strict=True)]
    return np.array(chosen, output_dtype.storage).reshape(points.shape)


MULTINOMIAL = random_op(
    "Multinomial",
    {"logits": REALS, "num_samples": INDEX},
    _classes,
    _classes_spec,
    "categorical",
    stateless=True,
)


def categorical(
    logits: Any, num_samples: Any, dtype: Any = None, seed: Any = None, name: str | None = None
) -> Tensor:
    """For each row of logits, `num_samples` class numbers, drawn with the probabilities softmax(logits)."""
    with op_scope(name, "categorical"):
        return draw(
            MULTINOMIAL, logits, num_samples, output_dtype=index_dtype(dtype or dtypes.int64), seed=seed
        )


def _per_parameter_spec(shape: Tensor, parameter: Tensor, dtype: DType | None = None) -> Spec:
    dims = dims_from(shape)
    return dtype or parameter.dtype, None if dims is None or parameter.dims is None else dims + parameter.dims


def _gamma(generator: "Generator", shape: Array, alpha: Array) -> Array:
    draws = generator.standard_gamma(alpha, (*shape.tolist(), *alpha.shape))
    # Its logarithm is often taken.
    positive: Array = np.maximum(draws.astype(alpha.dtype), np.finfo(alpha.dtype).tiny)
    return positive


def _poisson(generator: "Generator", shape: Array, rate: Array, *, dtype: DType) -> Array:
    return settled(generator.poisson(rate, (*shape.tolist(), *rate.shape)).astype(dtype.storage))


GAMMA = random_op(
    "RandomGamma", {"shape": INDEX, "alpha": FLOATS}, _gamma, _per_parameter_spec, "gamma", gradient=NO_RULE
)
POISSON = random_op(
    "RandomPoissonV2", {"shape": INDEX, "rate": REALS}, _poisson, _per_parameter_spec, "poisson"
)


def gamma(
    shape: Any,
    alpha: Any,
    beta: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`shape` draws from each gamma distribution. Its mean is alpha / beta."""
    with op_scope(name, "random_gamma"):
        alpha, beta = convert(alpha, dtype, "alpha"), convert(1 if beta is None else beta, dtype, "beta")
        return REAL_DIV(draw(GAMMA, shape, alpha + zeros_like(beta), seed=seed), beta)


def poisson(
    shape: Any, lam: Any, dtype: Any = dtypes.float32, seed: int | None = None, name: str | None = None
) -> Tensor:
    """`shape` draws from each Poisson distribution: counts of events whose mean is `lam`."""
    with op_scope(name, "random_poisson"):
        return draw(POISSON, shape, lam, dtype=dtypes.as_dtype(dtype).base_dtype, seed=seed)
