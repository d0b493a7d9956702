"""Diagonals, triangles and transposes. The matrices are the last two axes, and any others make a stack."""

from typing import Any

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.definition import ANY, INDEX, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.gradient_rules import Pullback
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arrays.filled import blank, zeros_like
from flowlab.ops.arrays.joining import concat
from flowlab.ops.arrays.reshaping import reshape
from flowlab.ops.element_rules.axes import aligned
from flowlab.ops.element_rules.linear import EVERY, MOVED, Moved
from flowlab.ops.linalg.matrix_product import matrix_dims, stack_dims
from flowlab.ops.math.broadcasting import shape_of
from flowlab.ops.math.complex_numbers import conj
from flowlab.ops.math.reductions import reduce_prod, reduce_sum
from flowlab.ops.shape_rules import require_least_rank, shape_error, spelt

MATRIX_TRANSPOSE: OpDef = OpDef(
    "MatrixTranspose",
    {"a": ANY},
    kernel=np.matrix_transpose,
    infer=lambda a: (a.dtype, stack_dims(*matrix_dims(a, transposed=True))),
    gradient=[Pullback("{g}ᵀ", lambda g, a, out: MATRIX_TRANSPOSE(g))],
    formula="{a}ᵀ",
    symbol="transpose",
    elements=MOVED,
    axes=lambda site: {0: [*range(site.out.ndim - 2), site.out.ndim - 1, site.out.ndim - 2]},
).having("portable")


def matrix_transpose(a: Any, name: str | None = "matrix_transpose", conjugate: bool = False) -> Tensor:
    """Each matrix with its rows and columns exchanged."""
    a = convert(a, name="a")
    matrix_dims(a)
    return MATRIX_TRANSPOSE(conj(a) if conjugate else a, name=name)


def adjoint(matrix: Any, name: str | None = None) -> Tensor:
    """The transpose, with complex numbers conjugated."""
    return matrix_transpose(matrix, name or "adjoint", conjugate=True)


def _diagonal_spec(input: Tensor, *, k: int) -> Spec:
    stack, rows, columns = matrix_dims(input)
    if rows is None or columns is None:
        return input.dtype, stack_dims(stack, None)
    if k and not -rows < k < columns:
        raise shape_error("math.no_such_diagonal", input, k=k)
    return input.dtype, stack_dims(stack, min(rows + min(k, 0), columns - max(k, 0)))


DIAG_PART: OpDef = OpDef(
    "MatrixDiagPart",
    {"input": ANY},
    kernel=lambda input, *, k: np.diagonal(input, k, -2, -1),
    infer=_diagonal_spec,
    gradient=[Pullback("diag({g})", lambda g, input, out, k: SET_DIAG(zeros_like(input), g, k=k))],
    formula="diag_part({input})",
    elements=MOVED,
).having("selects")


def _set_spec(input: Tensor, diagonal: Tensor, *, k: int) -> Spec:
    wanted = _diagonal_spec(input, k=k)[1]
    if not shapes.compatible(wanted, diagonal.dims):
        facts = {"has": spelt(diagonal), "wanted": shapes.spell(wanted)}
        raise fail(ValueError, "math.diagonal_shape", x=input, diagonal=diagonal, **facts)
    return input.dtype, input.dims


def _set_diagonal(input: Array, diagonal: Array, *, k: int) -> Array:
    if np.diagonal(input, k, -2, -1).shape != diagonal.shape:
        raise ValueError
    result, steps = input.copy(), np.arange(diagonal.shape[-1])
    result[..., steps - min(k, 0), steps + max(k, 0)] = diagonal
    return result


SET_DIAG: OpDef = OpDef(
    "MatrixSetDiag",
    {"input": ANY, "diagonal": ANY},
    kernel=_set_diagonal,
    infer=_set_spec,
    gradient=[
        Pullback(
            "set_diag({g}, 0)", lambda g, input, diagonal, out, k: SET_DIAG(g, zeros_like(diagonal), k=k)
        ),
        Pullback("diag_part({g})", lambda g, input, diagonal, out, k: DIAG_PART(g, k=k)),
    ],
    formula="set_diag({input}, {diagonal})",
    elements=Moved(EVERY),
).having("selects")


def _sides(length: Any, k: int, num_rows: int, num_cols: int) -> tuple[Any, Any]:
    """The smallest matrix that holds a diagonal and has the sizes given. It is square if neither is."""
    if num_rows < 0 and num_cols < 0:
        return length + abs(k), length + abs(k)
    return length - min(k, 0) if num_rows < 0 else num_rows, length + max(k, 0) if num_cols < 0 else num_cols


def _from_diagonal_spec(diagonal: Tensor, padding_value: Tensor, **attrs: int) -> Spec:
    require_least_rank(diagonal, 1)
    if diagonal.dims is None:
        return diagonal.dtype, None
    *stack, length = diagonal.dims
    return diagonal.dtype, (*stack, *((None, None) if length is None else _sides(length, **attrs)))


def _from_diagonal(diagonal: Array, padding_value: Array, **attrs: int) -> Array:
    *stack, length = diagonal.shape
    return _set_diagonal(np.full((*stack, *_sides(length, **attrs)), padding_value), diagonal, k=attrs["k"])


DIAG = OpDef(
    "MatrixDiag",
    {"diagonal": ANY, "padding_value": ANY},
    kernel=_from_diagonal,
    infer=_from_diagonal_spec,
    gradient=[Pullback("diag_part({g})", lambda g, *tensors, k, **sizes: DIAG_PART(g, k=k)), None],
    formula="diag({diagonal})",
    elements=Moved(EVERY),
).having("portable")


def _one_diagonal(k: Any) -> int:
    if np.size(k) != 1:
        raise fail(NotImplementedError, "math.several_diagonals")
    return int(np.asarray(k).item())


def matrix_diag(
    diagonal: Any,
    name: str | None = "diag",
    k: int = 0,
    num_rows: int = -1,
    num_cols: int = -1,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """A matrix with this diagonal, `k` steps above the main one. `align` means nothing for one diagonal."""
    diagonal = convert(diagonal, name="diagonal")
    padding = bool(padding_value) if diagonal.dtype.is_bool else padding_value
    return DIAG(
        diagonal, padding, k=_one_diagonal(k), num_rows=int(num_rows), num_cols=int(num_cols), name=name
    )


def matrix_diag_part(
    input: Any, name: str | None = "diag_part", k: int = 0, padding_value: Any = 0, align: str = "RIGHT_LEFT"
) -> Tensor:
    """Each matrix's diagonal, `k` steps above the main one. One diagonal needs no padding or aligning."""
    return DIAG_PART(input, k=_one_diagonal(k), name=name)


def matrix_set_diag(
    input: Any, diagonal: Any, name: str | None = "set_diag", k: int = 0, align: str = "RIGHT_LEFT"
) -> Tensor:
    """Each matrix with a new diagonal, `k` steps above the main one."""
    return SET_DIAG(input, diagonal, k=_one_diagonal(k), name=name)


def tensor_diag(diagonal: Any, name: str | None = None) -> Tensor:
    """A tensor of twice the rank, with `diagonal[i, j]` at `[i, j, i, j]` and zeros elsewhere."""
    with op_scope(name, "Diag") as scope:
        diagonal = convert(diagonal, name="diagonal")
        require_least_rank(diagonal, 1)
        if diagonal.ndim == 1:
            return matrix_diag(diagonal, scope)
        return reshape(matrix_diag(reshape(diagonal, [-1])), concat([shape_of(diagonal)] * 2, 0), scope)


def tensor_diag_part(input: Any, name: str | None = None) -> Tensor:
    """The reverse of `tensor_diag`. For a square matrix, its diagonal."""
    with op_scope(name, "DiagPart") as scope:
        x = convert(input, name="input")
        if x.dims is None:
            raise shape_error("math.needs_rank", x)
        half = len(x.dims) // 2
        if not half or not shapes.compatible(x.dims[:half], x.dims[half:]):
            raise shape_error("math.not_square", x)
        if half == 1:
            return DIAG_PART(x, k=0, name=scope)
        sizes = shape_of(x)[:half]
        return reshape(DIAG_PART(reshape(x, [reduce_prod(sizes), -1]), k=0), sizes, scope)


def trace(x: Any, name: str | None = None) -> Tensor:
    """The sum of each matrix's diagonal."""
    with op_scope(name, "Trace") as scope:
        return reduce_sum(DIAG_PART(x, k=0), -1, name=scope)


def _band(input: Array, num_lower: Array, num_upper: Array) -> Array:
    rows, columns = input.shape[-2:]
    above = np.arange(columns) - np.arange(rows)[:, None]
    inside = ((num_lower < 0) | (-above <= num_lower)) & ((num_upper < 0) | (above <= num_upper))
    return np.where(inside, input, blank((), input))


def _band_spec(input: Tensor, num_lower: Tensor, num_upper: Tensor) -> Spec:
    matrix_dims(input)
    return input.dtype, input.dims


BAND_PART: OpDef = OpDef(
    "MatrixBandPart",
    {"input": ANY, "num_lower": INDEX, "num_upper": INDEX},
    kernel=_band,
    infer=_band_spec,
    gradient=[Pullback("band_part({g})", lambda g, input, lower, upper, out: BAND_PART(g, lower, upper))],
    formula="band_part({input}, {num_lower}, {num_upper})",
    elements=MOVED,
    axes=aligned,
).having("selects", "portable")


def band_part(input: Any, num_lower: Any, num_upper: Any, name: str | None = None) -> Tensor:
    """Keep this many diagonals below and above the main one, and zero the rest. −1 keeps them all."""
    return BAND_PART(input, num_lower, num_upper, name=name)
