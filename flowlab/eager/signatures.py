"""What a trace depends on: a tensor's dtype and shape, but a Python argument's very value."""

import math
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from flowlab.eager.snapshots import Snapshot
from flowlab.eager.specs import TensorSpec
from flowlab.eager.trace_types import declared_type
from flowlab.engine import nest, shapes
from flowlab.engine.dispatch import convert
from flowlab.engine.dtypes import DType
from flowlab.engine.shapes import Dims
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.tensors import EagerTensor, Operand, Tensor
from flowlab.messages import fail
from flowlab.ops.control_flow.tensor_array import TensorArray
from flowlab.ops.variables.variable import Variable, holder_of

_LITERALS = (bool, int, float, complex, str, bytes, type(None))


class TensorType(NamedTuple):
    dtype: DType
    dims: Dims


class Literal(NamedTuple):
    value: Any  # As in TensorFlow, equal values share a trace, even 1, 1.0 and True.


class Nested(NamedTuple):
    container: type
    keys: tuple[Any, ...] | None  # A dict's.
    parts: tuple["Type", ...]


class VariableType(NamedTuple):
    dtype: DType
    dims: Dims
    trainable: bool
    alias: int  # Its number among the call's distinct variables, which tells f(a, a) from f(a, b).


class Other:
    """Any other object. It matches itself, and whatever says it is equal, for as long as it stays as it was."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self._snapshot = Snapshot(value)

    def __hash__(self) -> int:
        return hash(type(self.value))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Other) or type(self.value) is not type(other.value):
            return False
        if self is other:
            return True
        if self._snapshot.operands != other._snapshot.operands:
            return False
        try:
            is_equal = self.value is other.value or bool(self.value == other.value)
        except (TypeError, ValueError):  # It holds arrays or tensors, whose `==` is elementwise.
            return False
        return is_equal and self._snapshot.is_current() and other._snapshot.is_current()


Type = TensorType | VariableType | Literal | Nested | Other


def describe(value: Any, tensors: list[Any]) -> Type:
    """The type of an argument. The tensors in it are added to `tensors`, in the order of `nest.flatten`."""
    if type(value) is EagerTensor or isinstance(value, Tensor | TensorSpec):
        tensors.append(value)
        return TensorType(value.dtype.base_dtype, value.dims)
    if type(value) in _LITERALS:
        return Literal(value if value == value else math.nan)  # One NaN, which a tuple finds equal to itself.
    if isinstance(value, Variable):
        return _describe_variable(value, tensors)
    if hasattr(type(value), "__tf_tracing_type__"):
        return Literal(declared_type(value))
    if isinstance(value, Mapping):
        items = nest.flatten({key: _Item(key, part) for key, part in value.items()})
        parts = tuple([describe(item.part, tensors) for item in items])
        return Nested(type(value), tuple([item.key for item in items]), parts)
    if isinstance(value, list | tuple):
        return Nested(type(value), None, tuple([describe(part, tensors) for part in value]))
    if isinstance(value, IndexedSlices):
        return Nested(IndexedSlices, None, tuple([describe(part, tensors) for part in value.parts]))
    if isinstance(value, TensorArray):
        tensors.append(value.flow)
        return Literal(f"TensorArray({value.dtype.name}, {value.element_shape}, {value.dynamic_size})")
    return describe(convert(value), tensors) if is_traced(value) else Other(value)


def _describe_variable(variable: Variable, tensors: list[Any]) -> VariableType:
    """A variable is passed as its handle, once however often it is given."""
    keys = [tensor.key for tensor in tensors if getattr(tensor, "variable", None) is not None]
    if variable.handle.key not in keys:
        keys.append(variable.handle.key)
        tensors.append(variable.handle)
    return VariableType(variable.dtype, variable.dims, variable.trainable, keys.index(variable.handle.key))


def describe_all(values: Sequence[Any]) -> Nested:
    tensors: list[Any] = []
    return Nested(tuple, None, tuple(describe(value, tensors) for value in values))


class _Item:
    def __init__(self, key: Any, part: Any) -> None:
        self.key, self.part = key, part


def is_traced(leaf: Any) -> bool:
    """Whether a placeholder stands for this argument while the function is traced."""
    is_array = hasattr(type(leaf), "__array__") and not isinstance(holder_of(leaf), Variable | np.str_)
    return is_array or isinstance(leaf, TensorSpec | TensorArray)


def tensor_types(described: Type) -> Iterator[TensorType]:
    if isinstance(described, TensorType):
        yield described
    elif isinstance(described, Nested):
        for part in described.parts:
            yield from tensor_types(part)


def widened(first: Type, second: Type) -> Type | None:
    """The narrowest type that takes both, or None if they differ in more than shapes."""
    if isinstance(first, TensorType) and isinstance(second, TensorType) and first.dtype is second.dtype:
        return TensorType(first.dtype, shapes.common(first.dims, second.dims))
    if isinstance(first, Nested) and isinstance(second, Nested):
        if first[:2] != second[:2] or len(first.parts) != len(second.parts):
            return None
        parts = tuple(part for part in map(widened, first.parts, second.parts) if part is not None)
        return first._replace(parts=parts) if len(parts) == len(first.parts) else None
    return first if first == second else None


def takes(general: Type, given: Type) -> bool:
    return widened(general, given) == general


def conformed(value: Any, spec: Any, function: str, argument: str) -> Any:
    """An argument with a tensor wherever `spec` has a TensorSpec. Raises TypeError if it does not fit."""
    if isinstance(spec, TensorSpec):
        try:
            if not isinstance(value, TensorSpec):
                value = convert(value, None if isinstance(value, Operand) else spec.dtype)
        except (TypeError, ValueError):
            raise misfit(value, spec, function, argument) from None
        if not takes(describe(spec, []), describe(value, [])):
            raise misfit(value, spec, function, argument)
        return value
    if not nest.is_nested(spec):
        return value
    if isinstance(spec, Mapping) and isinstance(value, Mapping) and set(spec) == set(value):
        return nest.pack(
            spec, nest.flatten({key: conformed(value[key], spec[key], function, argument) for key in spec})
        )
    if isinstance(spec, list | tuple) and isinstance(value, list | tuple) and len(spec) == len(value):
        parts = [conformed(part, like, function, argument) for part, like in zip(value, spec, strict=True)]
        if nest.outline(parts) == nest.outline(spec):
            return nest.pack(spec, nest.flatten(parts))
    raise misfit(value, spec, function, argument)


def misfit(
    value: Any, spec: Any, function: str, argument: str, error_class: type[Exception] = TypeError
) -> Exception:
    wanted, given = brief(describe(spec, [])), brief(describe(value, []))
    return fail(
        error_class, "function.misfit", function=function, argument=argument, wanted=wanted, given=given
    )


def brief(described: Type) -> str:
    """A type as messages and pictures write it."""
    if isinstance(described, TensorType):
        return f"{described.dtype.name} {shapes.spell(described.dims)}"
    if isinstance(described, VariableType):
        return f"Variable {described.dtype.name} {shapes.spell(described.dims)}"
    if isinstance(described, Literal):
        return reprlib.repr(described.value)
    if isinstance(described, Other):
        return type(described.value).__name__
    parts = [brief(part) for part in described.parts[:6]] + ["…"] * (len(described.parts) > 6)
    if described.keys is not None:
        items = [f"{key!r}: {part}" for key, part in zip(described.keys, parts, strict=False)]
        return f"{{{', '.join(items)}}}"
    return f"[{', '.join(parts)}]" if described.container is list else f"({', '.join(parts)})"


def spelt_out(described: Type) -> str:
    """A type as TensorFlow prints it."""
    if isinstance(described, TensorType):
        return repr(TensorSpec(described.dims, described.dtype))
    if isinstance(described, Literal):
        return "None" if described.value is None else f"Literal[{described.value!r}]"
    if isinstance(described, VariableType):
        dtype, dims, trainable, alias = described
        return f"VariableSpec(shape={shapes.spell(dims)}, dtype={dtype!r}, {trainable=}, alias_id={alias})"
    if isinstance(described, Other):
        return repr(described.value)
    parts = list(map(spelt_out, described.parts))
    if described.keys is not None:
        parts = [f"[{key!r}, {part}]" for key, part in zip(described.keys, parts, strict=True)]
    container = described.container.__name__
    return f"{container.title() if container in ('list', 'tuple', 'dict') else container}[{', '.join(parts)}]"
