"""The matrix product, of two matrices or of two stacks of them."""

import math
from dataclasses import replace
from functools import cache
from string import ascii_uppercase
from typing import Any

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.definition import NUMBERS, Into, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.element_rule import Site
from flowlab.engine.gradient_rules import Pullback
from flowlab.engine.modes import op_scope
from flowlab.engine.nodes import Node
from flowlab.engine.origins.calls import current_dialect
from flowlab.engine.shapes import Dims
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.element_rules.axes import lettered
from flowlab.ops.element_rules.products import Contracted
from flowlab.ops.linalg.blas_threads import NEVER_SHARED, product
from flowlab.ops.math.broadcasting import SUM_TO_SHAPE, shape_of
from flowlab.ops.math.complex_numbers import conj
from flowlab.ops.readings import reads
from flowlab.ops.shape_rules import shape_error


def matrix_dims(x: Tensor, *, transposed: bool = False) -> tuple[Dims, int | None, int | None]:
    """The shape of a stack of matrices, as the stack's own dims, the rows and the columns."""
    if x.dims is None:
        return None, None, None
    if len(x.dims) < 2:
        raise shape_error("math.not_a_matrix", x)
    rows, columns = x.dims[-2:]
    return (x.dims[:-2], columns, rows) if transposed else (x.dims[:-2], rows, columns)


def stack_dims(stack: Dims, *sizes: int | None) -> Dims:
    """The shape of a stack of things of these sizes."""
    return None if stack is None else (*stack, *sizes)


def joint_stack(a: Tensor, b: Tensor) -> Dims:
    """The stack that two stacks of matrices broadcast to."""
    try:
        return shapes.broadcast(matrix_dims(a)[0], matrix_dims(b)[0])
    except ValueError:
        raise shape_error("math.matmul_stacks", a, b) from None


def _product_spec(a: Tensor, b: Tensor, *, transpose_a: bool, transpose_b: bool) -> Spec:
    _, rows, a_inner = matrix_dims(a, transposed=transpose_a)
    _, b_inner, columns = matrix_dims(b, transposed=transpose_b)
    if a_inner != b_inner and None not in (a_inner, b_inner):
        key = "math.matmul_transposed" if transpose_a or transpose_b else "math.matmul"
        raise shape_error(key, a, b, columns=a_inner, rows=b_inner)
    return a.dtype, stack_dims(joint_stack(a, b), rows, columns)


def _multiply_matrices(
    a: Array, b: Array, out: Array | None = None, *, transpose_a: bool, transpose_b: bool
) -> Array:
    if transpose_a and not transpose_b and _is_narrow(a.shape, b.shape):
        return product(np.ndarray.dot, b.T, a).T
    return product(np.ndarray.dot, a.T if transpose_a else a, b.T if transpose_b else b, out)


def _is_narrow(a: Any, b: Any) -> bool:
    """Whether aᵀ @ b is small and has few columns, as the gradient of a classifier's last weights has.

    BLAS makes such a matrix faster column by column. The weights that it updates inherit that layout,
    which speeds up the forward product too.
    """
    (inner, rows), (_, columns) = a, b
    return bool(columns < 16 < rows and inner * rows * columns <= 10**6)


def _multiply_stacks(
    a: Array, b: Array, out: Array | None = None, *, transpose_a: bool, transpose_b: bool
) -> Array:
    if a.ndim < 2 or b.ndim < 2:
        raise ValueError
    return product(np.matmul, a.mT if transpose_a else a, b.mT if transpose_b else b, out)


def _inline_product(a: Tensor, b: Tensor, *, transpose_a: bool, transpose_b: bool) -> str:
    if not (a.ndim == b.ndim == 2 and shapes.is_known(a.dims) and shapes.is_known(b.dims)):
        return ""
    rows, columns = a.dims[1 if transpose_a else 0], b.dims[0 if transpose_b else 1]
    if math.prod(a.dims) * columns > NEVER_SHARED or rows == columns > 1:
        return ""  # The kernel sees to the threads, and to a matrix that meets itself.
    if transpose_a and not transpose_b and _is_narrow(a.dims, b.dims):
        return "{b}.T.dot({a}).T"
    return f"{{a}}{'.T' * transpose_a}.dot({{b}}{'.T' * transpose_b})"


def _product_into(a: Tensor, b: Tensor, *, transpose_a: bool, transpose_b: bool) -> str:
    """A narrow product is made transposed, and so fits no buffer."""
    if not a.ndim == b.ndim == 2 or (transpose_a and not transpose_b and _is_narrow(a.dims, b.dims)):
        return ""
    form = _inline_product(a, b, transpose_a=transpose_a, transpose_b=transpose_b) or "{kernel}({a}, {b})"
    return f"{form[:-1]}, out={{out}})"


@cache
def _worded(definition: OpDef, transpose_a: bool, transpose_b: bool) -> OpDef:
    """The same op, with a formula and a symbol that show which operands it transposes."""
    formula = f"{{a}}{'ᵀ' * transpose_a} @ {{b}}{'ᵀ' * transpose_b}"
    if formula == definition.formula:
        return definition
    return replace(definition, formula=formula, symbol=formula.format(a="A", b="B"))


def _product(a: Tensor, b: Tensor, transpose_a: bool, transpose_b: bool, name: str | None = None) -> Tensor:
    plain = a.dims is not None and b.dims is not None and len(a.dims) == 2 == len(b.dims)
    if not plain:
        matrix_dims(a), matrix_dims(b)  # A vector is a ValueError even in eager execution.
    definition = _worded(MAT_MUL if plain else BATCH_MAT_MUL, transpose_a, transpose_b)
    return definition(a, b, transpose_a=transpose_a, transpose_b=transpose_b, name=name)


def _for_a(g: Tensor, a: Tensor, b: Tensor, out: Tensor, *, transpose_a: bool, transpose_b: bool) -> Tensor:
    share = _product(b, g, transpose_b, True) if transpose_a else _product(g, b, False, not transpose_b)
    return _over_stack(share, a, b)


def _for_b(g: Tensor, a: Tensor, b: Tensor, out: Tensor, *, transpose_a: bool, transpose_b: bool) -> Tensor:
    share = _product(g, a, True, transpose_a) if transpose_b else _product(a, g, not transpose_a, False)
    return _over_stack(share, b, a)


def _over_stack(share: Tensor, x: Tensor, other: Tensor) -> Tensor:
    """A matrix that met a whole stack gets the sum of its shares."""
    if other.ndim == 2 or (shapes.is_known(x.dims) and share.dims == x.dims):
        return share
    return SUM_TO_SHAPE(share, shape_of(x))


# For each (transpose_a, transpose_b): the formulas of a's gradient and b's.
_FORMULAS = {
    (False, False): ("{g} @ {b}ᵀ", "{a}ᵀ @ {g}"),
    (False, True): ("{g} @ {b}", "{g}ᵀ @ {a}"),
    (True, False): ("{b} @ {g}ᵀ", "{a} @ {g}"),
    (True, True): ("{b}ᵀ @ {g}ᵀ", "{g}ᵀ @ {a}ᵀ"),
}


def _formulas(node: Node) -> tuple[str, str]:
    return _FORMULAS[node.attrs["transpose_a"], node.attrs["transpose_b"]]


def _letters(site: Site) -> list[str]:
    a, b, out = (ascii_uppercase[: each.ndim - 2][::-1] for each in (*site.inputs, site.out))
    attrs = site.node.attrs
    return [
        a + ("ji" if attrs["transpose_a"] else "ij"),
        b + ("kj" if attrs["transpose_b"] else "jk"),
        out + "ik",
    ]


def _row_by_column(site: Site, index: tuple[int, ...]) -> tuple[str, dict[str, Any]]:
    if any(site.node.attrs.values()):
        return "elements.contracted", {}
    return "elements.row_by_column", {"row": index[-2], "column": index[-1]}


MAT_MUL, BATCH_MAT_MUL = (
    OpDef(
        op_type,
        {"a": NUMBERS, "b": NUMBERS},
        kernel=kernel,
        inline=_inline_product,
        into=Into(_product_into, "C"),
        infer=_product_spec,
        gradient=[
            Pullback(lambda node: _formulas(node)[0], _for_a),
            Pullback(lambda node: _formulas(node)[1], _for_b),
        ],
        formula="{a} @ {b}",
        symbol="@",
        elements=Contracted(_letters, _row_by_column),
        axes=lettered(_letters),
    ).having("multiplies", "weighs")
    for op_type, kernel in (("MatMul", _multiply_matrices), ("BatchMatMulV2", _multiply_stacks))
)


def matmul_operator(a: Any, b: Any, name: str) -> Tensor:
    """`a @ b`. Unlike in `matmul`, a literal on either side takes the tensor's dtype."""
    if isinstance(a, Operand) and isinstance(b, Operand):
        return _product(a.as_tensor(), b.as_tensor(), False, False, name)
    with op_scope(name, name) as scope:
        like = (a if isinstance(a, Operand) else b).edge
        return _product(convert(a, name="x", like=like), convert(b, name="y", like=like), False, False, scope)


def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The matrix product: (n, k) @ (k, m) gives (n, m). Any axes before the last two broadcast.

    An adjoint is a transpose that also conjugates. The hints about sparseness change no result.
    """
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise fail(ValueError, "math.transpose_and_adjoint")
    if isinstance(a, Operand) and isinstance(b, Operand) and not (adjoint_a or adjoint_b):
        return _product(a.as_tensor(), b.as_tensor(), bool(transpose_a), bool(transpose_b), name or "MatMul")
    with op_scope(name, "MatMul") as scope:
        a = convert(a, name="a")
        b = convert(b, name="b", like=a if current_dialect().modern else None)
        a, b = conj(a) if adjoint_a else a, conj(b) if adjoint_b else b
        return _product(a, b, bool(transpose_a or adjoint_a), bool(transpose_b or adjoint_b), scope)


@reads(MAT_MUL.type, BATCH_MAT_MUL.type, "BatchMatMul")
def _read_product(a: Tensor, b: Tensor, *, adj_x: bool = False, adj_y: bool = False, **attrs: Any) -> Tensor:
    return matmul(a, b, adjoint_a=adj_x, adjoint_b=adj_y, **attrs)
