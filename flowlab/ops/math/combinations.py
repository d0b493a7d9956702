"""Small sums and products that have names of their own."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import REALS, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.gradient_rules import Pullback
from flowlab.engine.modes import op_scope
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arrays.filled import zeros_like
from flowlab.ops.arrays.reshaping import expand_dims, squeeze
from flowlab.ops.linalg.matrix_product import matmul
from flowlab.ops.math.arithmetic import MUL, add_n
from flowlab.ops.shape_rules import same_dims, shape_error


def scalar_mul(scalar: Any, x: Any, name: str | None = None) -> Any:
    """One number times every element of x."""
    if isinstance(x, IndexedSlices):
        return x.with_values(scalar_mul(scalar, x.values, name))
    x = convert(x, name="x")
    scalar = convert(scalar, x.dtype, "scalar", like=x)
    if scalar.dims != ():
        raise shape_error("ops.needs_scalar", scalar)
    return MUL(scalar, x, name=name)


def accumulate_n(inputs: Any, shape: Any = None, tensor_dtype: Any = None, name: str | None = None) -> Tensor:
    """Like `add_n`, and checks the shape and the dtype if they are given."""
    total = add_n(inputs, name or "AccumulateNV2")
    if tensor_dtype is not None and dtypes.as_dtype(tensor_dtype).base_dtype is not total.dtype:
        wanted = dtypes.as_dtype(tensor_dtype).name
        raise fail(TypeError, "dispatch.not_that_dtype", tensor=total, has=total.dtype.name, wanted=wanted)
    total.set_shape(shape)
    return total


def polyval(coeffs: Sequence[Any], x: Any, name: str | None = None) -> Tensor:
    """A polynomial's value at x. The coefficient of the highest power comes first."""
    with op_scope(name, "polyval"):
        x = convert(x, name="x")
        value = convert(coeffs[0], like=x) if len(coeffs) else zeros_like(x)
        for coefficient in coeffs[1:]:
            value = value * x + coefficient
        return value


def matvec(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """A matrix times a vector: (n, k) and (k,) give (n,). The hints about sparseness change no result."""
    with op_scope(name, "MatVec"):
        return squeeze(matmul(a, expand_dims(b, -1), transpose_a, adjoint_a=adjoint_a), -1)


def _cross_spec(a: Tensor, b: Tensor) -> Spec:
    dims = same_dims(a, b)
    if dims is not None and dims[-1:] not in ((3,), (None,)):
        raise shape_error("math.cross", a)
    return a.dtype, dims


def _cross(a: Array, b: Array) -> Array:
    if a.shape != b.shape:
        raise ValueError
    return np.linalg.cross(a, b)


CROSS: OpDef = OpDef(
    "Cross",
    {"a": REALS, "b": REALS},
    kernel=_cross,
    infer=_cross_spec,
    gradient=[
        Pullback("cross({b}, {g})", lambda g, a, b, out: CROSS(b, g)),
        Pullback("cross({g}, {a})", lambda g, a, b, out: CROSS(g, a)),
    ],
    formula="cross({a}, {b})",
)


def cross(a: Any, b: Any, name: str | None = None) -> Tensor:
    """The cross product of the 3-vectors along the last axis."""
    return CROSS(a, b, name=name)
