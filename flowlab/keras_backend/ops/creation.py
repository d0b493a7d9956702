"""New arrays."""

from typing import Any

import numpy as np

from flowlab.engine.tensors import Tensor
from flowlab.keras_backend.operands import as_shape, dtype_of, promoted, tensor
from flowlab.ops import identity as identities
from flowlab.ops.arrays import filled, ranges, reshaping, tiling
from flowlab.ops.arrays.reshaping import size_along
from flowlab.ops.math import broadcasting, comparisons, selection


def array(x: Any, dtype: Any = None) -> Tensor:
    return tensor(x, dtype)


def copy(x: Any) -> Tensor:
    return identities.identity(tensor(x))


def zeros(shape: Any, dtype: Any = None) -> Tensor:
    return filled.zeros(as_shape(shape), dtype_of(dtype))


def ones(shape: Any, dtype: Any = None) -> Tensor:
    return filled.ones(as_shape(shape), dtype_of(dtype))


empty = zeros


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Tensor:
    return broadcasting.broadcast_to(tensor(fill_value, dtype_of(dtype)), as_shape(shape))


def zeros_like(x: Any, dtype: Any = None) -> Tensor:
    return filled.zeros_like(tensor(x), dtype and dtype_of(dtype))


def ones_like(x: Any, dtype: Any = None) -> Tensor:
    return filled.ones_like(tensor(x), dtype and dtype_of(dtype))


def full_like(x: Any, fill_value: Any, dtype: Any = None) -> Tensor:
    x = tensor(x)
    return full(broadcasting.shape_of(x), fill_value, dtype or x.dtype)


def arange(start: Any, stop: Any = None, step: Any = None, dtype: Any = None) -> Tensor:
    start, stop = (0, start) if stop is None else (start, stop)
    return tensor(ranges.range_(*promoted(*map(tensor, (start, stop, 1 if step is None else step)))), dtype)


def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    axis: int = 0,
) -> Any:
    start, stop = promoted(tensor(start), tensor(stop), at_least=float)
    gaps = num - 1 if endpoint else num
    last = stop if endpoint else stop - (stop - start) / num
    points = tensor(ranges.linspace(start, last, num, axis=axis), dtype)
    return (points, (stop - start) / gaps if gaps else np.nan) if retstep else points


def _offsets(rows: Any, columns: Any) -> Tensor:
    """Each place's column less its row."""
    return ranges.range_(rows if columns is None else columns) - reshaping.expand_dims(ranges.range_(rows), 1)


def eye(N: Any, M: Any = None, k: int = 0, dtype: Any = None) -> Tensor:
    return tensor(comparisons.equal(_offsets(N, M), k), dtype_of(dtype))


def identity(n: Any, dtype: Any = None) -> Tensor:
    return eye(n, dtype=dtype)


def tri(N: Any, M: Any = None, k: int = 0, dtype: Any = None) -> Tensor:
    return tensor(_offsets(N, M) <= k, dtype_of(dtype))


def tril(x: Any, k: int = 0) -> Tensor:
    x = tensor(x)
    return selection.where_v2(_offsets(size_along(x, -2), size_along(x, -1)) <= k, x, filled.zeros_like(x))


def triu(x: Any, k: int = 0) -> Tensor:
    x = tensor(x)
    return selection.where_v2(_offsets(size_along(x, -2), size_along(x, -1)) >= k, x, filled.zeros_like(x))


def meshgrid(*x: Any, indexing: str = "xy") -> list[Tensor]:
    return list(tiling.meshgrid(*map(tensor, x), indexing=indexing))
