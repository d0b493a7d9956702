"""From what Keras passes to what flowlab's ops take: tensors of one dtype, by NumPy's rules of promotion."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from keras.src.backend import config
from keras.src.backend.common import dtypes as keras_dtypes

from flowlab.engine import dtypes
from flowlab.engine.dispatch import convert, holds_tensors
from flowlab.engine.dtypes import DType
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.tensor_shape import TensorShape
from flowlab.engine.tensors import EagerTensor, Operand, Tensor
from flowlab.keras_backend.modes import open_graph
from flowlab.layers.scopes import session_graph
from flowlab.messages import fail
from flowlab.ops.arrays import joining, reshaping
from flowlab.ops.arrays.reshaping import size_along
from flowlab.ops.math.casting import cast

_NUMBERS = (bool, int, float)


def dtype_of(spelling: Any) -> DType:
    """flowlab's dtype for one of Keras's. None is Keras's default float."""
    if isinstance(spelling, DType):
        return spelling.base_dtype
    name = keras_dtypes.standardize_dtype(spelling)
    if name.startswith(("bfloat", "float8")):
        raise fail(NotImplementedError, "keras.dtype", dtype=name)
    return dtypes.as_dtype(name)


def tensor(x: Any, dtype: Any = None) -> Tensor:
    """A tensor for anything, cast if a dtype is given."""
    wanted = None if dtype is None else dtype_of(dtype)
    if isinstance(x, EagerTensor) and x.variable is None and session_graph(open_graph()):
        x = x.value  # Keras made it earlier, not knowing that it was for a graph.
    if isinstance(x, Operand | IndexedSlices):
        result = convert(x)
    elif holds_tensors(x):
        result = joining.stack([tensor(part) for part in promoted(*x)])
    elif wanted is None or wanted is dtypes.string or x is None:  # NumPy would make a NaN of None.
        result = convert(x)
    else:
        result = convert(np.asarray(list(x) if isinstance(x, TensorShape) else x).astype(wanted.storage))
    return result if wanted is None or result.dtype is wanted else cast(result, wanted)


def floating(x: Any) -> Tensor:
    """A tensor of floats. Integers and bools become Keras's default float."""
    result = tensor(x)
    return result if result.dtype.is_floating or result.dtype.is_complex else tensor(result, config.floatx())


def in_floatx(given: Any) -> Any:
    """An array, whose floats are Keras's default ones."""
    array = np.asarray(given)
    return array.astype(config.floatx(), copy=False) if array.dtype.kind == "f" else array


def index_tensor(x: Any) -> Tensor:
    result = tensor(x)
    return result if result.dtype in (dtypes.int32, dtypes.int64) else cast(result, dtypes.int32)


def promoted(*values: Any, at_least: Any = bool) -> list[Any]:
    """The values in their common dtype. Beside a tensor, a Python number stays one, and joins the op as a literal."""
    parts = [value if type(value) in _NUMBERS else tensor(value) for value in values]
    kinds = [part.dtype.base_dtype.name if isinstance(part, Tensor) else type(part) for part in parts]
    dtype = dtype_of("string" if "string" in kinds else keras_dtypes.result_type(*kinds, at_least))
    keeps_numbers = any(isinstance(part, Tensor) for part in parts)
    return [
        cast(part, dtype) if isinstance(part, Tensor) else part if keeps_numbers else tensor(part, dtype)
        for part in parts
    ]


def rank(x: Tensor) -> int:
    if x.dims is None:
        raise fail(ValueError, "keras.unknown_rank", x=x)
    return len(x.dims)


def sizes(x: Tensor) -> tuple[Any, ...]:
    return tuple(size_along(x, axis) for axis in range(rank(x)))


def count(x: Tensor) -> Any:
    return reshaping.size(x) if x.dims is None or None in x.dims else math.prod(sizes(x))


def as_shape(shape: Any) -> Any:
    """A shape argument, which Keras may give as one number."""
    if isinstance(shape, Operand):
        return reshaping.reshape(shape, [1]) if shape.dims == () else shape
    if not isinstance(shape, Sequence | TensorShape | np.ndarray):
        return [shape]
    return [tensor(size, "int32") if isinstance(size, Operand) else int(size) for size in shape]


def axes_of(x: Tensor, axis: Any) -> list[int]:
    """One axis, several or all, each counted from the front."""
    if axis is None:
        return list(range(rank(x)))
    given = list(axis) if isinstance(axis, Sequence) else [axis]
    return list(np.lib.array_utils.normalize_axis_tuple(given, rank(x)))


def refuse(function: str, **arguments: Any) -> None:
    """Raise for the first of these arguments that asks for something."""
    for argument, value in arguments.items():
        if value:
            raise fail(NotImplementedError, "keras.argument", function=function, argument=argument)
