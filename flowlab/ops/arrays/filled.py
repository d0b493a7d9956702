"""Tensors filled with one value."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import ANY, INDEX, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.gradient_rules import SHAPE_ONLY, Pullback
from flowlab.engine.modes import executing_eagerly, op_scope
from flowlab.engine.tensor_shape import Dimension
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import Array, settled
from flowlab.messages import fail
from flowlab.ops.arguments import check_unused
from flowlab.ops.element_rules.linear import Moved
from flowlab.ops.math.broadcasting import SHAPE, SUM_TO_SHAPE, shape_of
from flowlab.ops.readings import reads
from flowlab.ops.shape_rules import dims_from, require_scalars

_SMALL = 1000  # As in TensorFlow, fewer zeros or ones than this are one constant node.


def blank(shape: Sequence[int], like: Array) -> Array:
    """A new array of zeros, or of empty strings, in the dtype of `like`."""
    return np.full(shape, b"", object) if like.dtype == object else np.zeros(shape, like.dtype)


def _fill_spec(dims: Tensor, value: Tensor) -> Spec:
    require_scalars(value)
    return value.dtype, dims_from(dims)


FILL = OpDef(
    "Fill",
    {"dims": INDEX, "value": ANY},
    kernel=lambda dims, value: settled(np.full(dims.tolist(), value.reshape(()), value.dtype)),
    infer=_fill_spec,
    gradient=[None, Pullback("Σ {g}", lambda g, dims, value, out: SUM_TO_SHAPE(g, []))],
    formula="fill({dims}, {value})",
    elements=Moved(slice(1, 2)),
)


def fill(dims: Any, value: Any, name: str | None = None, layout: None = None) -> Tensor:
    """A tensor of shape `dims` with `value` everywhere."""
    check_unused(layout=layout)
    return FILL([dims] if isinstance(dims, int) and executing_eagerly() else dims, value, name=name)


@reads(FILL.type)
def _read_fill(dims: Tensor, value: Tensor, *, index_type: Any = None, name: str) -> Tensor:
    return FILL(dims, value, name=name)


def zeros(shape: Any, dtype: Any = dtypes.float32, name: str | None = None, layout: None = None) -> Tensor:
    """A tensor of zeros."""
    check_unused(layout=layout)
    return _filled(shape, 0, dtype, name or "zeros")


def ones(shape: Any, dtype: Any = dtypes.float32, name: str | None = None, layout: None = None) -> Tensor:
    """A tensor of ones."""
    check_unused(layout=layout)
    return _filled(shape, 1, dtype, name or "ones")


@reads("ZerosLike")
def zeros_like(tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True) -> Tensor:
    """Zeros in the shape of `tensor`."""
    return _filled_like(tensor, 0, dtype, name or "zeros_like", optimize)


@reads("OnesLike")
def ones_like(tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True) -> Tensor:
    """Ones in the shape of `tensor`."""
    return _filled_like(tensor, 1, dtype, name or "ones_like", optimize)


EYE = OpDef(
    "Eye",
    {"shape": INDEX},
    kernel=lambda shape, *, dtype: np.full(shape.tolist(), np.eye(*shape[-2:], dtype=dtype.storage)),
    infer=lambda shape, *, dtype: (dtype, dims_from(shape)),
    gradient=SHAPE_ONLY,
    formula="eye({shape})",
)


def eye(
    num_rows: Any,
    num_columns: Any = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """An identity matrix, or a batch of them."""
    with op_scope(name, "eye"):
        batch = () if batch_shape is None else batch_shape
        if isinstance(batch, Operand):
            batch = [batch[axis] for axis in range(int(batch.shape[0]))]
        shape = [*batch, num_rows, num_rows if num_columns is None else num_columns]
        return EYE(shape, dtype=dtypes.as_dtype(dtype).base_dtype, name="diag")


def _filled(shape: Any, number: int, dtype: Any, name: str) -> Tensor:
    if isinstance(shape, list | tuple) and any(size is None for size in shape):
        raise fail(ValueError if executing_eagerly() else TypeError, "arrays.filled_none")
    if isinstance(shape, int | np.integer | Dimension) or (isinstance(shape, Operand) and shape.dims == ()):
        shape = [shape]
    # `28 / 2` was an integer in Python 2, and TensorFlow takes it for one.
    if isinstance(shape, list | tuple):
        shape = [int(size) if isinstance(size, float) and size.is_integer() else size for size in shape]
        is_static = all(isinstance(size, int) and size >= 0 for size in shape)
        if is_static and math.prod(shape) < _SMALL and not executing_eagerly():
            element = np.array(_element(number, dtype), dtypes.as_dtype(dtype).storage)
            return convert(np.full(shape, element), dtype, name)
    return FILL(shape, _element(number, dtype), name=name)


def _filled_like(tensor: Any, number: int, dtype: Any, name: str, optimize: bool) -> Tensor:
    with op_scope(name, name) as scope:
        tensor = convert(tensor, name="tensor")
        element = _element(number, dtype or tensor.dtype)
        if not optimize:
            return FILL(SHAPE(tensor, out_type=dtypes.int32), element, name=scope)
        if tensor.dims == ():
            return convert(element, dtype or tensor.dtype, scope, like=tensor)
        return FILL(shape_of(tensor), element, name=scope)


def _element(number: int, dtype: Any) -> Any:
    dtype = dtypes.as_dtype(dtype).base_dtype
    if number and dtype is dtypes.string:
        raise fail(TypeError, "arrays.ones_of_text")
    return b"" if dtype is dtypes.string else dtype.storage.type(number)
