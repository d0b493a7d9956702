"""Sums, extremes, scans and sorts."""

from collections.abc import Callable, Sequence
from typing import Any

from flowlab.engine.tensors import Tensor
from flowlab.keras_backend.operands import axes_of, floating, promoted, refuse, sizes, tensor
from flowlab.ops.arrays import reshaping
from flowlab.ops.math import argmax as positions
from flowlab.ops.math import comparisons, counting, reductions, scans, sorting, statistics

Op = Callable[..., Tensor]


def _countable(x: Any, dtype: Any = None) -> Tensor:
    """Bools and small integers are widened before they are added up."""
    result = tensor(x, dtype)
    is_narrow = (result.dtype.is_bool or result.dtype.is_integer) and result.dtype.size < 4
    return tensor(result, "int32") if is_narrow and dtype is None else result


def _along(x: Tensor, axis: int | None) -> tuple[Tensor, int]:
    """With no axis, NumPy works along the flattened array."""
    return (reshaping.reshape(x, [-1]), 0) if axis is None else (x, axis)


def _reduction(op: Op, convert: Callable[[Any], Tensor]) -> Op:
    def reduce(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
        values = convert(x)
        if values.dims == () and axis is None and op in (reductions.reduce_sum, reductions.reduce_mean):
            return values
        return op(values, list(axis) if isinstance(axis, Sequence) else axis, keepdims)

    return reduce


def _extreme(op: Op, of_two: Op) -> Op:
    def reduce(x: Any, axis: Any = None, keepdims: bool = False, initial: Any = None) -> Tensor:
        values = tensor(x)
        found = _reduction(op, _countable)(values, axis, keepdims)
        return tensor(found if initial is None else of_two(found, tensor(initial, found.dtype)), values.dtype)

    return reduce


def _position(op: Op) -> Op:
    def find(x: Any, axis: int | None = None, keepdims: bool = False) -> Tensor:
        values = _countable(x)
        found = op(*_along(values, axis), "int32")
        for each in axes_of(values, axis) if keepdims else ():
            found = reshaping.expand_dims(found, each)
        return found

    return find


def _scan(op: Op) -> Op:
    def accumulate(x: Any, axis: int | None = None, dtype: Any = None) -> Tensor:
        return op(*_along(_countable(x, dtype), axis))

    return accumulate


sum = _reduction(reductions.reduce_sum, _countable)
mean = _reduction(reductions.reduce_mean, floating)
var = _reduction(statistics.reduce_variance, floating)
std = _reduction(statistics.reduce_std, floating)
all = _reduction(reductions.reduce_all, lambda x: tensor(x, "bool"))
any = _reduction(reductions.reduce_any, lambda x: tensor(x, "bool"))
max = _extreme(reductions.reduce_max, comparisons.maximum)
min = _extreme(reductions.reduce_min, comparisons.minimum)
argmax, argmin = _position(positions.argmax), _position(positions.argmin)
cumsum, cumprod = _scan(scans.cumsum), _scan(scans.cumprod)


def prod(x: Any, axis: Any = None, keepdims: bool = False, dtype: Any = None) -> Tensor:
    return _reduction(reductions.reduce_prod, tensor)(_countable(x, dtype), axis, keepdims)


def count_nonzero(x: Any, axis: Any = None) -> Tensor:
    return sum(tensor(x, "bool"), axis)


def average(x: Any, axis: Any = None, weights: Any = None) -> Tensor:
    if weights is None:
        return mean(x, axis)
    values, shares = promoted(floating(x), tensor(weights))
    if len(shares.dims) != len(values.dims):
        along = axes_of(values, axis)
        shares = reshaping.reshape(shares, [n if i in along else 1 for i, n in enumerate(sizes(values))])
    return sum(values * shares, axis) / sum(shares, axis)


def sort(x: Any, axis: int | None = -1) -> Tensor:
    return sorting.sort(*_along(tensor(x), axis))


def argsort(x: Any, axis: int | None = -1) -> Tensor:
    return sorting.argsort(*_along(tensor(x), axis))


def searchsorted(sorted_sequence: Any, values: Any, side: str = "left") -> Tensor:
    edges, sought = promoted(tensor(sorted_sequence), tensor(values))
    places = sorting.searchsorted(edges, reshaping.reshape(sought, [-1]), side)
    return reshaping.reshape(places, sizes(sought))


def digitize(x: Any, bins: Any) -> Tensor:
    return searchsorted(bins, x, "right")


def bincount(x: Any, weights: Any = None, minlength: int = 0, sparse: bool = False) -> Tensor:
    refuse("bincount", sparse=sparse)
    values = tensor(x, "int32")
    axis = -1 if values.ndim == 2 else None
    return counting.bincount(values, None if weights is None else tensor(weights), minlength, axis=axis)
