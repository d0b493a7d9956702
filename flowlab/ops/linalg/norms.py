"""How large a vector or a matrix is, and scaling it to size 1."""

import math
from typing import Any

from flowlab.engine.dispatch import convert
from flowlab.engine.modes import op_scope
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.tensors import Tensor
from flowlab.messages import fail
from flowlab.ops.arguments import either
from flowlab.ops.arrays.reshaping import expand_dims, squeeze, transpose
from flowlab.ops.linalg.decompositions import svd
from flowlab.ops.math.arithmetic import MUL, add_n
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import maximum
from flowlab.ops.math.powers import rsqrt, sqrt
from flowlab.ops.math.reductions import reduce_max, reduce_sum
from flowlab.ops.math.rounding import absolute
from flowlab.ops.math.selection import SELECT_V2
from flowlab.ops.math.statistics import squared_size
from flowlab.ops.shape_rules import axis_of, known_rank


def root_with_flat_zero(squares: Tensor) -> Tensor:
    """The square root, with a finite gradient at 0, where the plain one is infinitely steep."""
    nonzero = squares > 0
    return SELECT_V2(nonzero, sqrt(SELECT_V2(nonzero, squares, 1)), squares)


def norm(
    tensor: Any,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """The length of the whole tensor, of the vectors along an axis, or of the matrices along two.

    `ord` is "euclidean", 1, 2 or infinity. Vectors take any positive number too, and matrices "fro".
    """
    of_matrices = isinstance(axis, list | tuple) and len(axis) == 2
    axes = [] if axis is None else list(axis) if isinstance(axis, list | tuple) else [axis]
    if len(set(axes)) != len(axes) or len(axes) > 2:
        raise fail(ValueError, "math.norm_axis", axis=repr(axis))
    named = ("euclidean", "fro", 1, 2, math.inf) if of_matrices else ("euclidean",)
    if ord not in named and (of_matrices or isinstance(ord, str) or ord <= 0):
        raise fail(ValueError, "math.norm_order", ord=repr(ord))
    with op_scope(name, "norm"):
        x = convert(tensor)
        if ord in ("euclidean", "fro") or (ord == 2 and not of_matrices):
            root = root_with_flat_zero if x.dialect.modern else sqrt
            size = root(reduce_sum(squared_size(x), axis, keepdims=True))
        else:
            size = _matrix_norm(x, ord, *axes) if of_matrices else _vector_norm(absolute(x), ord, axis)
        if not keepdims:
            size = reduce_sum(size) if axis is None and size.dims is None else squeeze(size, axes or None)
        return cast(size, x.dtype)


def _vector_norm(sizes: Tensor, order: float, axis: Any) -> Tensor:
    if order == math.inf:
        return reduce_max(sizes, axis, keepdims=True)
    if order == 1:
        return reduce_sum(sizes, axis, keepdims=True)
    return reduce_sum(sizes**order, axis, keepdims=True) ** (1 / order)


def _matrix_norm(x: Tensor, order: float, rows: int, columns: int) -> Tensor:
    if order != 2:
        summed, compared = (rows, columns) if order == 1 else (columns, rows)
        return reduce_max(reduce_sum(absolute(x), summed, keepdims=True), compared, keepdims=True)
    rank = known_rank(x)
    pair = [axis_of(x, rows, rank), axis_of(x, columns, rank)]
    matrices = transpose(x, [axis for axis in range(rank) if axis not in pair] + pair)
    largest = reduce_max(svd(matrices, compute_uv=False), -1)
    return expand_dims(expand_dims(largest, min(pair)), max(pair))


def reduce_euclidean_norm(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The square root of the sum of squares along `axis`."""
    with op_scope(name, "EuclideanNorm") as scope:
        x = convert(input_tensor)
        total = reduce_sum(squared_size(x), axis, keepdims)
        return cast(sqrt(cast(total, "float64") if x.dtype.is_integer else total, scope), x.dtype)


def normalize(
    tensor: Any, ord: Any = "euclidean", axis: Any = None, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The tensor divided by its norm, and that norm."""
    with op_scope(name, "normalize"):
        x = convert(tensor)
        size = norm(x, ord, axis, keepdims=True)
        return x / size, size


def l2_normalize(
    x: Any, axis: Any = None, epsilon: float = 1e-12, name: str | None = None, dim: Any = None
) -> Tensor:
    """x scaled to length 1 along `axis`. The squared length counts as at least `epsilon`."""
    with op_scope(name, "l2_normalize") as scope:
        x = convert(x, name="x")
        squares = reduce_sum(squared_size(x), either("axis", axis, "dim", dim), keepdims=True)
        return MUL(x, cast(rsqrt(maximum(squares, epsilon)), x.dtype), name=scope)


def global_norm(t_list: Any, name: str | None = None) -> Tensor:
    """The length of all the tensors' elements taken as one vector. Any None in the list is skipped.

    Of slices it takes the values, so a repeated row counts as several.
    """
    if not isinstance(t_list, list | tuple):
        raise fail(TypeError, "ops.needs_list", function="global_norm")
    with op_scope(name, "global_norm"):
        parts = [t.values if isinstance(t, IndexedSlices) else t for t in t_list if t is not None]
        squares = [reduce_sum(squared_size(convert(part))) for part in parts]
        return sqrt(add_n(squares) if squares else 0.0, "global_norm")
