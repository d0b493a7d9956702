"""Arithmetic, comparisons and functions of one element."""

import math
from collections.abc import Callable
from typing import Any

from flowlab.engine.slices import keeping_slices
from flowlab.engine.tensors import Tensor
from flowlab.keras_backend.operands import floating, promoted, tensor
from flowlab.ops.arrays import reshaping
from flowlab.ops.math import (
    arithmetic,
    clipping,
    comparisons,
    complex_numbers,
    division,
    powers,
    rounding,
    selection,
    trigonometry,
)

Op = Callable[..., Tensor]


def _of_one(op: Op, convert: Callable[[Any], Tensor] = floating) -> Op:
    return lambda x: op(convert(x))


def _of_two(op: Op, at_least: type = bool) -> Op:
    return lambda x1, x2: op(*promoted(x1, x2, at_least=at_least))


def _of_truths(op: Op) -> Op:
    return lambda x1, x2: op(tensor(x1, "bool"), tensor(x2, "bool"))


def _of_bits(op: Op) -> Op:
    return lambda x, y: op(*promoted(x, y))


def _or_for_bools(op: Op, on_bools: Op) -> Op:
    def apply(x1: Any, x2: Any) -> Tensor:
        x, y = promoted(x1, x2)
        return (on_bools if (x if isinstance(x, Tensor) else y).dtype.is_bool else op)(x, y)

    return apply


_add = _or_for_bools(arithmetic.add_v2, comparisons.logical_or)
multiply = _or_for_bools(arithmetic.multiply, comparisons.logical_and)
maximum = _or_for_bools(comparisons.maximum, comparisons.logical_or)
minimum = _or_for_bools(comparisons.minimum, comparisons.logical_and)
subtract = _of_two(arithmetic.subtract)
divide = true_divide = _of_two(division.realdiv, float)
divide_no_nan = _of_two(division.divide_no_nan, float)
floor_divide = _of_two(division.floordiv, int)
mod = _of_two(division.floormod, int)
power = _of_two(powers.power, int)
arctan2 = _of_two(trigonometry.atan2, float)

equal, not_equal = _of_two(comparisons.equal), _of_two(comparisons.not_equal)
less, less_equal = _of_two(comparisons.less, int), _of_two(comparisons.less_equal, int)
greater, greater_equal = _of_two(comparisons.greater, int), _of_two(comparisons.greater_equal, int)
logical_and, logical_or = _of_truths(comparisons.logical_and), _of_truths(comparisons.logical_or)
logical_xor = _of_truths(comparisons.logical_xor)
logical_not = _of_one(comparisons.logical_not, lambda x: tensor(x, "bool"))
bitwise_and, bitwise_or = _of_bits(comparisons.BITWISE_AND), _of_bits(comparisons.BITWISE_OR)
bitwise_xor = _of_bits(comparisons.BITWISE_XOR)
left_shift = bitwise_left_shift = _of_bits(lambda x, y: x * 2**y)
right_shift = bitwise_right_shift = _of_bits(lambda x, y: x // 2**y)
bitwise_invert = bitwise_not = _of_one(comparisons.INVERT, tensor)
isnan, isinf, isfinite = map(_of_one, (comparisons.is_nan, comparisons.is_inf, comparisons.is_finite))

abs = absolute = _of_one(rounding.absolute, tensor)
negative, square = _of_one(arithmetic.negative, tensor), keeping_slices(_of_one(arithmetic.square, tensor))
sign = _of_one(rounding.sign, tensor)
floor, ceil = _of_one(rounding.floor), _of_one(rounding.ceil)
exp, expm1, log, log1p = map(_of_one, (powers.exp, powers.expm1, powers.log, powers.log1p))
sqrt, reciprocal, tanh = map(_of_one, (powers.sqrt, powers.reciprocal, powers.tanh))
sin, cos, tan = map(_of_one, (trigonometry.sin, trigonometry.cos, trigonometry.tan))
arcsin, arccos, arctan = map(_of_one, (trigonometry.asin, trigonometry.acos, trigonometry.atan))
sinh, cosh = _of_one(trigonometry.sinh), _of_one(trigonometry.cosh)
arcsinh, arccosh, arctanh = map(_of_one, (trigonometry.asinh, trigonometry.acosh, trigonometry.atanh))
real, imag = _of_one(complex_numbers.real, tensor), _of_one(complex_numbers.imag, tensor)
conj = conjugate = _of_one(complex_numbers.conj, tensor)


def log2(x: Any) -> Tensor:
    return log(x) / math.log(2)


def log10(x: Any) -> Tensor:
    return log(x) / math.log(10)


def logaddexp(x1: Any, x2: Any) -> Tensor:
    x1, x2 = floating(x1), floating(x2)
    gap = subtract(x1, x2)
    return where(isnan(gap), add(x1, x2), maximum(x1, x2) + log1p(exp(-abs(gap))))


def round(x: Any, decimals: int = 0) -> Tensor:
    x = tensor(x)
    if decimals == 0:
        return rounding.round_half_even(x)
    return tensor(rounding.round_half_even(floating(x) * 10.0**decimals) / 10.0**decimals, x.dtype)


def trunc(x: Any) -> Tensor:
    x = tensor(x)
    return where(x < 0, ceil(x), floor(x)) if x.dtype.is_floating else tensor(x)


def clip(x: Any, x_min: Any, x_max: Any) -> Tensor:
    x, low, high = promoted(tensor(x), x_min, x_max, at_least=int)
    return clipping.clip_by_value(x, low, high)


def where(condition: Any, x1: Any = None, x2: Any = None) -> Tensor:
    if x1 is None and x2 is None:
        return reshaping.transpose(selection.where_v2(tensor(condition, "bool")))
    return selection.where_v2(tensor(condition, "bool"), *promoted(x1, x2))


def nonzero(x: Any) -> Tensor:
    return tensor(where(x), "int32")


def isclose(x1: Any, x2: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    near = (abs(subtract(floating(x1), x2)) <= atol + rtol * abs(floating(x2))) & isfinite(x2)
    return near | equal(x1, x2) | (isnan(x1) & isnan(x2) & equal_nan)


def nan_to_num(x: Any, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None) -> Tensor:
    x = tensor(x)
    if not x.dtype.is_floating:
        return tensor(x)
    high, low = (float(limit) for limit in (x.dtype.max, x.dtype.min))
    x = where(equal(x, math.inf), high if posinf is None else posinf, x)
    x = where(equal(x, -math.inf), low if neginf is None else neginf, x)
    return where(isnan(x), nan, x)


def add(x1: Any, x2: Any) -> Tensor:
    """A convolution gives its bias leading axes of 1, which broadcasting would supply. That would be one more step."""
    bias = getattr(x2, "_unpadded", None)
    return _add(x1, bias if bias is not None and len(getattr(x1, "dims", None) or ()) >= len(x2.dims) else x2)
