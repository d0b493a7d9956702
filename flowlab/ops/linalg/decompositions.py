"""Matrices as products of simpler ones, and what follows from those."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import INEXACT, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.element_rule import Numbers, Site
from flowlab.engine.gradient_rules import NO_RULE, Joint, Pullback
from flowlab.engine.modes import op_scope
from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arrays.joining import or_zeros
from flowlab.ops.element_rules.structure import Reading, up_to_last
from flowlab.ops.linalg.diagonals import (
    MATRIX_TRANSPOSE,
    band_part,
    matrix_diag,
    matrix_diag_part,
    matrix_set_diag,
)
from flowlab.ops.linalg.linear_systems import INVERSE, explaining, solve, square_dims, square_spec
from flowlab.ops.linalg.matrix_product import matmul, matrix_dims, stack_dims
from flowlab.ops.math.broadcasting import shape_of
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import maximum
from flowlab.ops.math.complex_numbers import complex_dtype, real
from flowlab.ops.math.division import DIV_NO_NAN
from flowlab.ops.math.powers import log
from flowlab.ops.math.reductions import reduce_max, reduce_sum
from flowlab.ops.math.selection import SELECT_V2


def _scale_diagonal(x: Tensor, factor: float) -> Tensor:
    return matrix_set_diag(x, matrix_diag_part(x) * factor)


def _cholesky_gradient(g: Tensor, input: Tensor, out: Tensor) -> Tensor:
    """For a symmetric change of the input, and so symmetric itself."""
    inverse = INVERSE(out)
    middle = _scale_diagonal(band_part(matmul(out, g, transpose_a=True), -1, 0), 0.5)
    share = matmul(inverse, middle @ inverse, transpose_a=True)
    return (share + MATRIX_TRANSPOSE(share)) * 0.5


def _cholesky_reads(site: Site, mask: Numbers) -> dict[int, Numbers]:
    """L[i, j] is made of row i as far as column j, and the lower triangle as far as row j."""
    lower = np.tril(mask)
    return {0: np.tril(up_to_last(lower) | up_to_last(lower.any(-2))[..., None])}


def _own_matrix(site: Site, mask: Numbers) -> Numbers:
    marked = mask.reshape(*site.inputs[0].shape[:-2], 1, 1, -1).any(-1)
    return np.broadcast_to(marked, site.inputs[0].shape)


_BY_MATRIX = Reading(lambda site, mask: {0: _own_matrix(site, mask)})

CHOLESKY = OpDef(
    "Cholesky",
    {"input": INEXACT},
    kernel=explaining("math.not_positive_definite", np.linalg.cholesky),
    infer=square_spec,
    gradient=[Pullback("symmetric(({out}⁻¹)ᵀ @ lower({out}ᵀ @ {g}) @ {out}⁻¹)", _cholesky_gradient)],
    formula="cholesky({input})",
    elements=Reading(_cholesky_reads),
)


def _over_gaps(values: Tensor) -> Tensor:
    """1 / (values[j] − values[i]) at row i and column j, and 0 where they are equal."""
    return DIV_NO_NAN(1, values[..., None, :] - values[..., None])


def _eigh_gradient(gradients: Sequence[Tensor | None], node: Node, wanted: Sequence[bool]) -> list[Tensor]:
    values, vectors = node.outputs
    middle = matrix_diag(or_zeros(gradients[:1], [values])[0])
    if gradients[1] is not None:
        middle += _over_gaps(values) * matmul(vectors, gradients[1], transpose_a=True)
    share = vectors @ matmul(middle, vectors, transpose_b=True)
    # Only this half was read.
    return [_scale_diagonal(band_part(share + MATRIX_TRANSPOSE(share), -1, 0), 0.5)]


def _eigen_specs(input: Tensor, dtype: dtypes.DType) -> list[Spec]:
    stack, side = square_dims(input)
    return [(dtype, stack_dims(stack, side)), (dtype, stack_dims(stack, side, side))]


EIGH = OpDef(
    "SelfAdjointEigV2",
    {"input": INEXACT},
    kernel=lambda input: [part.astype(input.dtype) for part in np.linalg.eigh(input)],
    infer=lambda input: _eigen_specs(input, input.dtype),
    gradient=Joint("eigh′({input}, {g})", _eigh_gradient),
    formula="eigh({input})",
    elements=Reading(lambda site, mask: {0: np.tril(_own_matrix(site, mask))}),
    many_outputs=True,
)


def _eig(input: Array) -> list[Array]:
    values, vectors = (part.astype(np.result_type(input, np.complex64)) for part in np.linalg.eig(input))
    order = np.argsort(abs(values), -1, kind="stable")
    return [np.take_along_axis(values, order, -1), np.take_along_axis(vectors, order[..., None, :], -1)]


EIG = OpDef(
    "Eig",
    {"input": INEXACT},
    kernel=_eig,
    infer=lambda input: _eigen_specs(input, complex_dtype(input.dtype)),
    gradient=NO_RULE,
    formula="eig({input})",
    elements=_BY_MATRIX,
    many_outputs=True,
)


def _svd_specs(input: Tensor, *, full_matrices: bool) -> list[Spec]:
    stack, rows, columns = matrix_dims(input)
    shorter = None if rows is None or columns is None else min(rows, columns)
    sides = [
        (input.dtype, stack_dims(stack, side, side if full_matrices else shorter)) for side in (rows, columns)
    ]
    return [(input.dtype.real_dtype, stack_dims(stack, shorter)), *sides]


def _svd(input: Array, *, full_matrices: bool) -> list[Array]:
    u, s, v_adjoint = np.linalg.svd(input, full_matrices)
    return [s, u, v_adjoint.mT.conj()]


def _svd_gradient(gradients: Sequence[Tensor | None], node: Node, wanted: Sequence[bool]) -> list[Tensor]:
    s, u, v = node.outputs
    if node.attrs["full_matrices"]:
        if gradients[1] is not None or gradients[2] is not None:
            raise fail(LookupError, "gradients.no_rule", node=node, type=node.type)
        s, u, v = SVD.node(node.inputs[0], full_matrices=False).outputs
    row = s[..., None, :]
    share = matmul(u * or_zeros(gradients[:1], [s])[0][..., None, :], v, transpose_b=True)
    # The two sides mirror each other. Each turns within its own span, and moves out of it.
    for g, own, other in ((gradients[1], u, v), (gradients[2], v, u)):
        if g is not None:
            inner = matmul(own, g, transpose_a=True)
            turn = own @ (_over_gaps(s * s) * (inner - MATRIX_TRANSPOSE(inner)) * row)
            part = matmul(turn + DIV_NO_NAN(g - own @ inner, row), other, transpose_b=True)
            share += part if own is u else MATRIX_TRANSPOSE(part)
    return [share]


SVD: OpDef = OpDef(
    "Svd",
    {"input": INEXACT},
    kernel=_svd,
    infer=_svd_specs,
    gradient=Joint("svd′({input}, {g})", _svd_gradient),
    formula="svd({input})",
    elements=_BY_MATRIX,
    many_outputs=True,
)


def _qr_specs(input: Tensor, *, full_matrices: bool) -> list[Spec]:
    stack, _, columns = matrix_dims(input)
    q = _svd_specs(input, full_matrices=full_matrices)[1]
    return [q, (input.dtype, stack_dims(stack, q[1][-1] if q[1] else None, columns))]


def _qr_gradient(gradients: Sequence[Tensor | None], node: Node, wanted: Sequence[bool]) -> list[Tensor]:
    """Only where r is square, so that it can be inverted."""
    q, r = node.outputs
    _, rows, columns = matrix_dims(r)
    if rows != columns and None not in (rows, columns):
        raise fail(LookupError, "gradients.no_rule", node=node, type=node.type)
    for_q, for_r = or_zeros(gradients, node.outputs)
    lower = band_part(matmul(r, for_r, transpose_b=True) - matmul(for_q, q, transpose_a=True), -1, 0)
    mirrored = _scale_diagonal(lower + MATRIX_TRANSPOSE(lower), 0.5)
    return [matmul(for_q + q @ mirrored, INVERSE(r), transpose_b=True)]


def _qr_reads(site: Site, mask: Numbers) -> dict[int, Numbers]:
    """Column j of q is made of the columns as far as j. r[i, j] is column i of q, times column j."""
    (input,), upper = site.inputs, np.triu(mask)
    of_q = up_to_last(upper.any(-1) if site.which else mask.any(-2))
    # The last of a full set of real unit vectors has no choice left.
    count = min(input.shape[-1], input.shape[-2] - np.isrealobj(input))
    columns: Any = upper.any(-2) if site.which else np.zeros(input.shape[:-2] + input.shape[-1:], bool)
    columns[..., :count] |= of_q[..., :count]
    return {0: columns[..., None, :]}


QR = OpDef(
    "Qr",
    {"input": INEXACT},
    kernel=lambda input, *, full_matrices: np.linalg.qr(input, "complete" if full_matrices else "reduced"),
    infer=_qr_specs,
    gradient=Joint("qr′({input}, {g})", _qr_gradient),
    formula="qr({input})",
    elements=Reading(_qr_reads),
    many_outputs=True,
)


class Qr(NamedTuple):
    q: Tensor
    r: Tensor


def cholesky(input: Any, name: str | None = None) -> Tensor:
    """The lower triangular L for which `L @ Lᵀ` is the given symmetric, positive definite matrix."""
    return CHOLESKY(input, name=name)


def logdet(matrix: Any, name: str | None = None) -> Tensor:
    """The logarithm of the determinant of each symmetric, positive definite matrix."""
    with op_scope(name, "logdet"):
        return reduce_sum(log(real(matrix_diag_part(CHOLESKY(matrix)))), -1) * 2


def eigh(tensor: Any, name: str | None = None) -> tuple[Tensor, ...]:
    """A symmetric matrix's eigenvalues, smallest first, and its eigenvectors as columns."""
    return tuple(EIGH.node(tensor, name=name).outputs)


def eigvalsh(tensor: Any, name: str | None = None) -> Tensor:
    """A symmetric matrix's eigenvalues, smallest first."""
    return EIGH(tensor, name=name)


def eig(tensor: Any, name: str | None = None) -> tuple[Tensor, ...]:
    """A square matrix's eigenvalues, in order of size, and its eigenvectors as columns. Both are complex."""
    return tuple(EIG.node(tensor, name=name).outputs)


def eigvals(tensor: Any, name: str | None = None) -> Tensor:
    """A square matrix's eigenvalues, in order of size, as complex numbers."""
    return EIG(tensor, name=name)


def svd(tensor: Any, full_matrices: bool = False, compute_uv: bool = True, name: str | None = None) -> Any:
    """(s, u, v) for which `u @ diag(s) @ vᵀ` is the matrix, or s alone. The largest of s comes first."""
    outputs = SVD.node(tensor, full_matrices=bool(full_matrices), name=name).outputs
    return tuple(outputs) if compute_uv else outputs[0]


def qr(input: Any, full_matrices: bool = False, name: str | None = None) -> Qr:
    """An orthogonal q and an upper triangular r whose product is the matrix."""
    return Qr(*QR.node(input, full_matrices=bool(full_matrices), name=name).outputs)


def _rounding_error(a: Tensor, s: Tensor) -> Tensor:
    """How small a share of the largest singular value could be rounding alone."""
    longer = maximum(shape_of(a)[-2], shape_of(a)[-1])
    return cast(longer, s.dtype) * float(np.finfo(s.dtype.storage).eps)


def matrix_rank(a: Any, tol: Any = None, validate_args: bool = False, name: str | None = None) -> Tensor:
    """How many singular values are above `tol`. The arguments are always checked."""
    with op_scope(name, "matrix_rank"):
        a = convert(a, name="a")
        s = SVD(a, full_matrices=False)
        least = _rounding_error(a, s) * reduce_max(s, -1, keepdims=True) if tol is None else tol
        return reduce_sum(cast(s > least, dtypes.int32), -1)


def pinv(a: Any, rcond: Any = None, validate_args: bool = False, name: str | None = None) -> Tensor:
    """The pseudo-inverse. Singular values below `rcond` times the largest count as 0."""
    with op_scope(name, "pinv"):
        a = convert(a, name="a")
        s, u, v = svd(a)
        share = 10 * _rounding_error(a, s) if rcond is None else convert(rcond, like=s)
        kept = SELECT_V2(s > (share * reduce_max(s, -1))[..., None], s, 0)
        return matmul(DIV_NO_NAN(v, cast(kept, v.dtype)[..., None, :]), u, adjoint_b=True)


def lstsq(
    matrix: Any, rhs: Any, l2_regularizer: Any = 0.0, fast: bool = True, name: str | None = None
) -> Tensor:
    """The smallest x that minimises |matrix @ x − rhs|² + l2_regularizer × |x|².

    `fast` solves the normal equations, and needs a matrix of full rank or a regularizer.
    """
    with op_scope(name, "matrix_solve_ls"):
        matrix = convert(matrix, name="matrix")
        _, rows, columns = matrix_dims(matrix)
        wide = rows is not None and columns is not None and rows < columns
        if not fast:
            return matmul(pinv(matrix), rhs)
        gram = matmul(matrix, matrix, adjoint_a=not wide, adjoint_b=wide)
        gram = matrix_set_diag(gram, matrix_diag_part(gram) + l2_regularizer)
        if wide:
            return matmul(matrix, solve(gram, rhs), adjoint_a=True)
        return solve(gram, matmul(matrix, rhs, adjoint_a=True))
