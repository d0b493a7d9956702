"""Math functions whose arguments TensorFlow 1 orders or names in its own way."""

from collections.abc import Callable
from typing import Any

from flowlab.engine import dtypes
from flowlab.engine.dtypes import DType
from flowlab.engine.tensors import Operand, Tensor
from flowlab.ops.linalg import norms
from flowlab.ops.math import argmax as places
from flowlab.ops.math import casting, counting, division, reductions, statistics
from flowlab.ops.random import sampling
from flowlab.ops.signatures import described, respelt

_OLD_KEYWORDS = {"reduction_indices": "axis", "keep_dims": "keepdims"}


def _with_old_keywords(reduce: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return respelt(reduce, "input_tensor axis keepdims name reduction_indices keep_dims", **_OLD_KEYWORDS)


def _by_old_name(find: Callable[..., Tensor], name: str) -> Callable[..., Tensor]:
    old = respelt(find, "input dimension output_type name", requires="dimension", dimension="axis")
    return described(old, name, f"The old name of `{find.__name__}`.")


reduce_all = _with_old_keywords(reductions.reduce_all)
reduce_any = _with_old_keywords(reductions.reduce_any)
reduce_logsumexp = _with_old_keywords(statistics.reduce_logsumexp)
reduce_max = _with_old_keywords(reductions.reduce_max)
reduce_mean = _with_old_keywords(reductions.reduce_mean)
reduce_min = _with_old_keywords(reductions.reduce_min)
reduce_prod = _with_old_keywords(reductions.reduce_prod)
reduce_sum = _with_old_keywords(reductions.reduce_sum)


count_nonzero = respelt(
    statistics.count_nonzero,
    "input_tensor axis keepdims dtype name reduction_indices keep_dims input",
    input_tensor="input",
    **_OLD_KEYWORDS,
)
norm = respelt(norms.norm, "tensor ord axis keepdims name keep_dims", keep_dims="keepdims")
argmax = respelt(places.argmax, "input axis name dimension output_type", dimension="axis")
argmin = respelt(places.argmin, "input axis name dimension output_type", dimension="axis")
arg_max = _by_old_name(places.argmax, "arg_max")
arg_min = _by_old_name(places.argmin, "arg_min")
confusion_matrix = respelt(counting.confusion_matrix, "labels predictions num_classes dtype name weights")
random_poisson = respelt(sampling.poisson, "lam shape dtype seed name")


def _cast_to(dtype: DType, word: str) -> Callable[..., Tensor]:
    def to_dtype(x: Any, name: str = f"To{word}") -> Tensor:
        return casting.cast(x, dtype, name)

    doc = f"The old spelling of `tf.cast(x, {dtype!r})`."
    return described(to_dtype, f"to_{word.lower()}", doc)


to_float = _cast_to(dtypes.float32, "Float")
to_double = _cast_to(dtypes.float64, "Double")
to_int32 = _cast_to(dtypes.int32, "Int32")
to_int64 = _cast_to(dtypes.int64, "Int64")
to_complex64 = _cast_to(dtypes.complex64, "Complex64")
to_complex128 = _cast_to(dtypes.complex128, "Complex128")


def divide(x: Any, y: Any, name: str | None = None) -> Any:
    """x / y, element by element. Without a tensor or a name, this is Python's own division."""
    plain = name is None and not isinstance(x, Operand) and not isinstance(y, Operand)
    return x / y if plain else division.truediv(x, y, name)


def multinomial(
    logits: Any, num_samples: Any, seed: int | None = None, name: str | None = None, output_dtype: Any = None
) -> Tensor:
    """The old name of `random.categorical`."""
    return sampling.categorical(logits, num_samples, output_dtype, seed, name or "multinomial")
