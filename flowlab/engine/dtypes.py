"""Element types."""

from typing import Any

import numpy as np

from flowlab.messages import fail

_REF_OFFSET = 100


class DType:
    """The type of a tensor's elements. There is one object for each type, so `is` compares them.

    TensorFlow 1 marks an edge that carries a variable with a twin type, such as `float32_ref`.
    Compare `base_dtype` wherever the mark makes no difference.
    """

    def __init__(self, name: str, number: int, storage: Any, base: "DType | None" = None) -> None:
        self.name = name
        self.as_datatype_enum = number
        self.storage: np.dtype[Any] = np.dtype(storage)
        self.base_dtype: DType = base or self
        self.ref_dtype: DType = self if base else DType(f"{name}_ref", number + _REF_OFFSET, storage, self)
        self.is_bool = self.storage.kind == "b"
        self.is_integer = self.storage.kind in "iu"
        self.is_unsigned = self.storage.kind == "u"
        self.is_floating = self.storage.kind == "f"
        self.is_complex = self.storage.kind == "c"
        self.is_numeric = self.storage.kind in "iufc"
        self.one = np.ones((), storage)[()]

    @property
    def as_numpy_dtype(self) -> Any:
        return object if self.storage.kind == "O" else self.storage.type

    @property
    def real_dtype(self) -> "DType":
        return as_dtype(np.finfo(self.storage).dtype) if self.is_complex else self

    @property
    def size(self) -> int:
        return self.storage.itemsize

    @property
    def min(self) -> Any:
        return self._limits().min

    @property
    def max(self) -> Any:
        return self._limits().max

    def _limits(self) -> Any:
        if not (self.is_integer or self.is_floating):
            raise fail(TypeError, "values.no_limits", dtype=self.name)
        return np.iinfo(self.storage) if self.is_integer else np.finfo(self.storage)

    def is_compatible_with(self, other: Any) -> bool:
        other = as_dtype(other)
        return other is self or other.base_dtype is self

    def __eq__(self, other: object) -> bool:
        return self is other or self is _look_up(other)

    __hash__ = object.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __str__(self) -> str:
        return f"<dtype: {self.name!r}>"

    def __repr__(self) -> str:
        return f"tf.{self.name}"


float16 = DType("float16", 19, np.float16)
float32 = DType("float32", 1, np.float32)
float64 = DType("float64", 2, np.float64)
int8 = DType("int8", 6, np.int8)
int16 = DType("int16", 5, np.int16)
int32 = DType("int32", 3, np.int32)
int64 = DType("int64", 9, np.int64)
uint8 = DType("uint8", 4, np.uint8)
uint16 = DType("uint16", 17, np.uint16)
uint32 = DType("uint32", 22, np.uint32)
uint64 = DType("uint64", 23, np.uint64)
complex64 = DType("complex64", 8, np.complex64)
complex128 = DType("complex128", 18, np.complex128)
boolean = DType("bool", 10, np.bool_)
string = DType("string", 7, object)  # Arrays of bytes objects.
variant = DType("variant", 21, object)  # Any immutable Python object, such as the values that a loop saved.

ALL = (
    *(float16, float32, float64, int8, int16, int32, int64, uint8, uint16, uint32, uint64),
    *(complex64, complex128, boolean, variant, string),
)

_SPELLINGS: dict[Any, DType] = {
    **{twin.name: twin for dtype in ALL for twin in (dtype, dtype.ref_dtype)},
    **{dtype.as_datatype_enum: dtype for dtype in ALL},
    "half": float16,
    "float": float32,
    "double": float64,
    float: float32,
}
_BY_STORAGE = {dtype.storage: dtype for dtype in ALL}


def as_dtype(type_value: Any) -> DType:
    """The DType that a name, a NumPy type or a DType stands for."""
    dtype = _look_up(type_value)
    if dtype is None:
        raise fail(TypeError, "values.not_a_dtype", value=repr(type_value))
    return dtype


def _look_up(spelling: object) -> DType | None:
    if isinstance(spelling, DType):
        return spelling
    if isinstance(spelling, np.dtype):
        return string if spelling.kind in "SU" else _BY_STORAGE.get(spelling.newbyteorder("="))
    if isinstance(spelling, str | int | type) and spelling in _SPELLINGS:
        return _SPELLINGS[spelling]
    if isinstance(spelling, type) and (issubclass(spelling, np.generic) or spelling in _PYTHON_TYPES):
        return _look_up(np.dtype(spelling))
    return None


_PYTHON_TYPES = (bool, int, complex, str, bytes, object)
