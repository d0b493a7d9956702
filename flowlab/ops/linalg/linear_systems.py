"""Inverses, determinants and systems of equations, for one matrix or a stack of them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine.definition import INEXACT, OpDef, Spec
from flowlab.engine.gradient_rules import Joint, Pullback
from flowlab.engine.modes import op_scope
from flowlab.engine.nodes import Node
from flowlab.engine.shapes import Dims
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.linalg import diagonals
from flowlab.ops.linalg.diagonals import MATRIX_TRANSPOSE, band_part
from flowlab.ops.linalg.matrix_product import joint_stack, matmul, matrix_dims, stack_dims
from flowlab.ops.math.broadcasting import SUM_TO_SHAPE, shape_of
from flowlab.ops.shape_rules import shape_error


def square_dims(x: Tensor) -> tuple[Dims, int | None]:
    """The shape of a stack of square matrices, as the stack's own dims and the length of a side."""
    stack, rows, columns = matrix_dims(x)
    if rows != columns and None not in (rows, columns):
        raise shape_error("math.not_square", x)
    return stack, columns if rows is None else rows


def square_spec(x: Tensor) -> Spec:
    stack, side = square_dims(x)
    return x.dtype, stack_dims(stack, side, side)


def explaining(key: str, compute: Callable[..., Array]) -> Callable[..., Array]:
    """A kernel that says the sentence `key` when NumPy refuses a square matrix for its values."""

    def kernel(matrix: Array, *others: Array) -> Array:
        try:
            return compute(matrix, *others)
        except np.linalg.LinAlgError:
            if matrix.ndim < 2 or matrix.shape[-1] != matrix.shape[-2]:
                raise
            raise fail(ValueError, key) from None

    return kernel


INVERSE = OpDef(
    "MatrixInverse",
    {"input": INEXACT},
    kernel=explaining("math.singular", np.linalg.inv),
    infer=square_spec,
    gradient=[
        Pullback(
            "−{out}ᵀ @ {g} @ {out}ᵀ",
            lambda g, input, out: -matmul(out, matmul(g, out, transpose_b=True), transpose_a=True),
        )
    ],
    formula="{input}⁻¹",
    symbol="inv",
)


def _times_inverse_transposed(scales: Tensor, matrices: Tensor) -> Tensor:
    return scales[..., None, None] * MATRIX_TRANSPOSE(INVERSE(matrices))


DETERMINANT = OpDef(
    "MatrixDeterminant",
    {"input": INEXACT},
    kernel=np.linalg.det,
    infer=lambda input: (input.dtype, square_dims(input)[0]),
    gradient=[
        Pullback(
            "{g} × {out} × ({input}⁻¹)ᵀ", lambda g, input, out: _times_inverse_transposed(g * out, input)
        )
    ],
    formula="det({input})",
)

LOG_DETERMINANT = OpDef(
    "LogMatrixDeterminant",
    {"input": INEXACT},
    kernel=lambda input: [part.astype(input.dtype) for part in np.linalg.slogdet(input)],
    infer=lambda input: [(input.dtype, square_dims(input)[0])] * 2,
    gradient=Joint(
        "{g} × ({input}⁻¹)ᵀ",
        lambda gs, node, wanted: [
            None if gs[1] is None else _times_inverse_transposed(gs[1], node.inputs[0])
        ],
    ),
    formula="slogdet({input})",
    many_outputs=True,
)


def _solution_spec(matrix: Tensor, rhs: Tensor) -> Spec:
    _, side = square_dims(matrix)
    _, rows, columns = matrix_dims(rhs)
    if side != rows and None not in (side, rows):
        raise shape_error("math.solve_rows", matrix, rhs)
    return matrix.dtype, stack_dims(joint_stack(matrix, rhs), side if rows is None else rows, columns)


def _solve(matrix: Array, rhs: Array) -> Array:
    if rhs.ndim < 2:
        raise ValueError
    return np.linalg.solve(matrix, rhs)


def _solution_gradients(
    gradients: Sequence[Tensor], node: Node, wanted: Sequence[bool]
) -> list[Tensor | None]:
    matrix, rhs = node.inputs
    for_rhs = SOLVE(MATRIX_TRANSPOSE(matrix), gradients[0])
    for_matrix = -matmul(for_rhs, node.outputs[0], transpose_b=True) if wanted[0] else None
    if matrix.ndim == rhs.ndim == 2:
        return [for_matrix, for_rhs]
    pairs = (for_matrix, matrix), (for_rhs, rhs)
    return [None if share is None else SUM_TO_SHAPE(share, shape_of(x)) for share, x in pairs]


SOLVE: OpDef = OpDef(
    "MatrixSolve",
    {"matrix": INEXACT, "rhs": INEXACT},
    kernel=explaining("math.singular", _solve),
    infer=_solution_spec,
    gradient=Joint("−({matrix}⁻¹)ᵀ @ {g} @ {out}ᵀ, ({matrix}⁻¹)ᵀ @ {g}", _solution_gradients),
    formula="{matrix}⁻¹ @ {rhs}",
    symbol="solve",
)


def inv(input: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The inverse of each square matrix, or of its adjoint."""
    return INVERSE(diagonals.adjoint(input) if adjoint else input, name=name)


def det(input: Any, name: str | None = None) -> Tensor:
    """The determinant of each square matrix."""
    return DETERMINANT(input, name=name)


def slogdet(input: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The sign of each determinant and the logarithm of its size, which cannot overflow."""
    return LogMatrixDeterminant(*LOG_DETERMINANT.node(input, name=name).outputs)


def solve(matrix: Any, rhs: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The x for which `matrix @ x` is `rhs`."""
    return SOLVE(diagonals.adjoint(matrix) if adjoint else matrix, rhs, name=name)


def triangular_solve(
    matrix: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """Like `solve`, reading only the lower or the upper triangle of the matrix."""
    with op_scope(name, "MatrixTriangularSolve") as scope:
        return solve(band_part(matrix, *((-1, 0) if lower else (0, -1))), rhs, adjoint, scope)


def cholesky_solve(chol: Any, rhs: Any, name: str | None = None) -> Tensor:
    """Like `solve`, given the matrix's Cholesky factor."""
    with op_scope(name, "cholesky_solve"):
        return triangular_solve(chol, triangular_solve(chol, rhs), adjoint=True)


class LogMatrixDeterminant(NamedTuple):
    sign: Tensor
    log_abs_determinant: Tensor
