"""Python and NumPy values, turned into what travels along an edge."""

import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowlab.engine import dtypes
from flowlab.engine.dtypes import DType
from flowlab.engine.origins.calls import current_dialect
from flowlab.engine.tensor_shape import Dimension, TensorShape
from flowlab.messages import fail

# What a kernel computes with. At rank 0 it may be a NumPy scalar, which has an array's attributes.
# Nothing changes a shared array in place, so tensors, traces and variables can share one without copying it.
Array = NDArray[Any]

# What any edge may carry: an Array, a variable's Cell, or a variant's object, such as Slots or a dataset's Stage.
# Only the edge's dtype says which, so this is for code that passes values on without looking inside.
Value = Any

PYTHON_NUMBERS = (float, int)
_INT32 = range(-(2**31), 2**31)

# For each kind of NumPy dtype, the kinds of Python value that it takes without loss.
_TAKES = {"b": "b", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc", "O": "O"}


def to_value(literal: Any, dtype: DType | None = None, *, keep_width: bool = False) -> tuple[Value, DType]:
    """A copy of a number, string, nested list or array, and its dtype.

    Python's numbers become 32 bits wide. So do lists of NumPy's, unless `keep_width` is set.
    """
    if dtype is None and type(literal) is float:
        dtype = dtypes.float32
    if dtype is not None and dtype.is_floating and type(literal) in PYTHON_NUMBERS:
        return dtype.one * literal, dtype.base_dtype  # NumPy multiplies five times as fast as it converts.
    is_array = hasattr(literal, "__array__")
    array = _to_array(literal)
    natural = dtypes.as_dtype(array.dtype)
    if dtype is None:
        keeps = is_array or (keep_width and hasattr(_first_leaf(literal), "__array__"))
        dtype = natural if keeps else _narrowed(array, natural)
    lossless = array.dtype.kind in _TAKES[dtype.storage.kind] or array.size == 0
    if not lossless and not (is_array and dtypes.string not in (natural, dtype.base_dtype)):
        raise fail(TypeError, "values.wrong_dtype", value=reprlib.repr(literal), dtype=dtype.base_dtype.name)
    return settled(array.astype(dtype.storage)), dtype.base_dtype


def settled(array: Array) -> Array:
    """An array as edges carry it: numbers of rank 0 as scalars, which NumPy computes with faster."""
    return array[()] if array.ndim == 0 and array.dtype.kind != "O" else array


def handed_over(value: Value) -> Any:
    """A value as the learner gets it: their own copy, and a scalar or bytes for rank 0."""
    if isinstance(value, np.ndarray):
        return value.copy() if value.ndim else value[()]
    return value


def as_bytes(text: Any) -> bytes:
    if not isinstance(text, str | bytes):
        raise fail(TypeError, "values.wrong_dtype", value=reprlib.repr(text), dtype="string")
    return text.encode() if isinstance(text, str) else bytes(text)


def _to_array(literal: Any) -> Array:
    if literal is None:
        raise fail(ValueError, "values.none")
    if isinstance(literal, TensorShape):
        literal.assert_is_fully_defined()
        return np.array(literal.sizes, np.int64)
    try:
        array = np.asarray(literal)
    except ValueError:
        if hasattr(literal, "__array__"):  # It knows its own reason, as a symbolic tensor of Keras's does.
            raise
        raise fail(ValueError, "values.ragged", value=reprlib.repr(literal)) from None
    if array.dtype.kind in "SU":  # NumPy's own strings lose trailing NUL bytes, and swallow numbers.
        return _mapped(as_bytes, np.array(literal, object))
    if array.dtype.kind != "O":
        return array
    if array.size == 0 or isinstance(array.flat[0], str | bytes):
        return _mapped(as_bytes, array)
    return np.array(_mapped(_as_number, array).tolist())


def _as_number(element: Any) -> Any:
    if isinstance(element, Dimension):
        if element.value is None:
            raise fail(TypeError, "shapes.unknown_size")
        return element.value
    if element is None:
        raise fail(ValueError if current_dialect().eager else TypeError, "values.none")
    if np.asarray(element).dtype.kind not in "biufc" or np.ndim(element):
        raise fail(TypeError, "values.not_a_number", value=reprlib.repr(element))
    return element


def _mapped(convert: Callable[[Any], Any], array: Array) -> Array:
    return np.fromiter(map(convert, array.flat), object, array.size).reshape(array.shape)


def _first_leaf(literal: Any) -> Any:
    while isinstance(literal, list | tuple) and literal:
        literal = literal[0]
    return literal


def _narrowed(array: Array, natural: DType) -> DType:
    if natural is dtypes.float64:
        return dtypes.float32
    if natural is dtypes.int64 and (
        not array.size or int(array.min()) in _INT32 and int(array.max()) in _INT32
    ):
        return dtypes.int32
    return natural
