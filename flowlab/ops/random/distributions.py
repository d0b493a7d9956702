"""Random tensors. Each run draws once for each node, however many ops use the result."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import INDEX, INTEGERS, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.dtypes import DType
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array, settled
from flowlab.messages import fail
from flowlab.ops.math.arithmetic import ADD
from flowlab.ops.random.seeds import Key, Seeds, draw, random_op, seeds_for
from flowlab.ops.readings import reads
from flowlab.ops.shape_rules import dims_from
from flowlab.ops.signatures import described

if TYPE_CHECKING:
    from numpy.random import Generator

_TRUNCATION = 2  # In standard deviations.


def _floats_spec(shape: Tensor, *, dtype: DType) -> Spec:
    if not dtype.is_floating:
        raise fail(TypeError, "math.random_dtype", dtype=dtype.name)
    return dtype, dims_from(shape)


def _floats(op_type: str, sample: Callable[..., Array], symbol: str) -> OpDef:
    def kernel(generator: "Generator", shape: Array, *, dtype: DType) -> Array:
        if shape.ndim != 1:
            raise ValueError
        return settled(sample(generator, shape.tolist(), dtype.storage).astype(dtype.storage, copy=False))

    @reads(op_type)
    def read(shape: Tensor, *, seed: int = 0, seed2: int = 0, seeds: Seeds = None, **attrs: Any) -> Tensor:
        """It draws flowlab's numbers, not TensorFlow's."""
        return definition(shape, seeds=seeds or seeds_for(seed + seed2 or None), **attrs)

    definition = random_op(op_type, {"shape": INDEX}, kernel, _floats_spec, symbol, stateless=True)
    return definition


def _uniform(generator: "Generator", shape: list[int], dtype: Any) -> Array:
    if dtype == np.float16:  # Rounding a wider number could give 1.
        return np.asarray(generator.integers(1024, size=shape) / 1024)
    return generator.random(shape, dtype)


def _normal(generator: "Generator", shape: list[int], dtype: Any) -> Array:
    return generator.standard_normal(shape, np.promote_types(dtype, np.float32))


def _truncated_normal(generator: "Generator", shape: list[int], dtype: Any) -> Array:
    numbers = _normal(generator, shape, dtype).reshape(-1)
    outside = np.flatnonzero(abs(numbers) > _TRUNCATION)
    while outside.size:
        numbers[outside] = _normal(generator, [outside.size], dtype)
        outside = outside[abs(numbers[outside]) > _TRUNCATION]
    return numbers.reshape(shape)


def _integers(generator: "Generator", shape: Array, minval: Array, maxval: Array) -> Array:
    low, high = minval.reshape(()), maxval.reshape(())
    if low >= high and shape.all():
        raise fail(ValueError, "math.empty_interval", minval=low, maxval=high)
    return settled(np.asarray(generator.integers(low, high, shape.tolist(), low.dtype)))


RANDOM_UNIFORM = _floats("RandomUniform", _uniform, "uniform")
RANDOM_NORMAL = _floats("RandomStandardNormal", _normal, "normal")
TRUNCATED_NORMAL = _floats("TruncatedNormal", _truncated_normal, "truncated_normal")
RANDOM_UNIFORM_INT = random_op(
    "RandomUniformInt",
    {"shape": INDEX, "minval": INTEGERS, "maxval": INTEGERS},
    _integers,
    lambda shape, minval, maxval: (minval.dtype, dims_from(shape)),
    "uniform",
    stateless=True,
)


def random_uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | Key | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers drawn evenly from `minval` to just below `maxval`, which for floats is 1 unless given."""
    dtype = dtypes.as_dtype(dtype).base_dtype
    if maxval is None and dtype.is_integer:
        raise fail(ValueError, "math.integer_maxval")
    if not (dtype.is_integer or dtype.is_floating):
        raise fail(ValueError, "math.random_dtype", dtype=dtype.name)
    with op_scope(name, "random_uniform") as scope:
        low, high = convert(minval, dtype, "min"), convert(1 if maxval is None else maxval, dtype, "max")
        if dtype.is_integer:
            return draw(RANDOM_UNIFORM_INT, shape, low, high, seed=seed, name=scope)
        fractions = draw(RANDOM_UNIFORM, shape, dtype=dtype, seed=seed)
        return ADD(fractions * (high - low), low, name=scope)


def _bell_curve(standard: OpDef, default_name: str, doc: str) -> Callable[..., Tensor]:
    def normal(
        shape: Any,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        dtype: Any = dtypes.float32,
        seed: int | Key | None = None,
        name: str | None = None,
    ) -> Tensor:
        dtype = dtypes.as_dtype(dtype).base_dtype
        with op_scope(name, default_name) as scope:
            mean, stddev = convert(mean, dtype, "mean"), convert(stddev, dtype, "stddev")
            return ADD(draw(standard, shape, dtype=dtype, seed=seed) * stddev, mean, name=scope)

    return described(normal, default_name, doc)


random_normal = _bell_curve(RANDOM_NORMAL, "random_normal", "Numbers drawn from a bell curve.")
truncated_normal = _bell_curve(
    TRUNCATED_NORMAL,
    "truncated_normal",
    "Numbers drawn from a bell curve. One that is more than two standard deviations out is drawn again.",
)
