"""`tf.TensorArray`: a list that a graph can fill, one element for each iteration of a loop."""

import copy
from typing import Any, Self

import numpy as np

from flowlab.engine import dtypes, shapes
from flowlab.engine.definition import INDEX, UNTIED, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.dtypes import DType
from flowlab.engine.errors import InvalidArgumentError, OutOfRangeError
from flowlab.engine.gradient_rules import DISCRETE, SHAPE_ONLY, Pullback
from flowlab.engine.kernels import as_run_time_error
from flowlab.engine.modes import executing_eagerly
from flowlab.engine.origins.calls import SpeaksDialect, public
from flowlab.engine.shapes import Dims
from flowlab.engine.static_values import constant_value
from flowlab.engine.tensor_shape import TensorShape, as_dims, shape_in
from flowlab.engine.tensors import EagerTensor, HasValue, Tensor
from flowlab.engine.values import Array, settled
from flowlab.messages import fail
from flowlab.ops.arrays.filled import zeros_like
from flowlab.ops.arrays.joining import split
from flowlab.ops.control_flow.slots import (
    CLEAR,
    COUNT,
    OR_ZEROS,
    PUT_BACK,
    THROUGH_SLOTS,
    VARIANT,
    Slots,
    paired,
)
from flowlab.ops.identity import identity, no_op
from flowlab.ops.math.arithmetic import ADD_N

NEW = OpDef(
    "TensorArrayV3",
    {"size": INDEX},
    kernel=lambda size: Slots(int(size)),
    infer=lambda size: VARIANT,
    gradient=DISCRETE,
    formula="array({size})",
    symbol="[ ]",
    elements=THROUGH_SLOTS,
)

ALL = OpDef(
    "SlotIndices",
    {"slots": UNTIED},
    kernel=lambda slots: np.arange(len(slots), dtype=np.int32),
    infer=lambda slots: (dtypes.int32, (slots.dims[0] if slots.dims else None,)),
    gradient=SHAPE_ONLY,
    formula="indices({slots})",
    symbol="0…n",
    elements=THROUGH_SLOTS,
)


def _check_range(slots: Slots, index: Array, *, may_grow: bool = False) -> None:
    for number in index.tolist() if index.ndim else [index]:
        if number < 0 or (number >= slots.size and not may_grow):
            raise fail(IndexError, "control.array_range", index=number, size=slots.size)


def _write(slots: Slots, index: Array, value: Array, *, may_grow: bool) -> Slots:
    _check_range(slots, index, may_grow=may_grow)
    return slots.with_values(paired(index, value))


WRITE = OpDef(
    "TensorArrayWriteV3",
    {"slots": UNTIED, "index": INDEX, "value": UNTIED},
    kernel=_write,
    infer=lambda slots, index, value, *, may_grow: VARIANT,
    gradient=[
        CLEAR,
        None,
        Pullback("{g}[{index}]", lambda g, slots, index, value, out, may_grow: OR_ZEROS(g, index, value)),
    ],
    formula="{slots}[{index}] ← {value}",
    symbol="write",
    elements=THROUGH_SLOTS,
)


def _elements(slots: Slots, numbers: list[int], dtype: DType, element: Dims) -> list[Array]:
    """A slot that was never written reads as zeros, if the shape of an element is known."""
    if all(number in slots.filled for number in numbers):
        return [slots.filled[number] for number in numbers]
    if not shapes.is_known(element) and not slots.filled:
        raise fail(InvalidArgumentError, "control.array_unwritten", index=numbers[0])
    sizes = element if shapes.is_known(element) else slots.filled[min(slots.filled)].shape
    blank = settled(np.full(sizes, b"" if dtype is dtypes.string else 0, dtype.storage))
    return [slots.filled.get(number, blank) for number in numbers]


def _read(slots: Slots, index: Array, *, dtype: DType, element: Dims) -> Array:
    _check_range(slots, index)
    if index.ndim == 0:
        return _elements(slots, [int(index)], dtype, element)[0]
    rows = _elements(slots, index.tolist(), dtype, element)
    if len(seen := sorted({row.shape for row in rows})) > 1:
        raise fail(InvalidArgumentError, "control.array_shape", has=seen[0], given=seen[1])
    return np.stack(rows) if rows else np.zeros([0, *(size or 0 for size in element or ())], dtype.storage)


def _read_spec(slots: Tensor, index: Tensor, *, dtype: DType, element: Dims) -> Spec:
    return dtype, None if element is None or index.dims is None else index.dims + element


READ = OpDef(
    "TensorArrayReadV3",
    {"slots": UNTIED, "index": INDEX},
    kernel=_read,
    infer=_read_spec,
    gradient=[PUT_BACK, None],
    formula="{slots}[{index}]",
    symbol="read",
    elements=THROUGH_SLOTS,
)


def _pieces(slots: Slots, value: Array) -> Slots:
    """The rows of `value`, cut into pieces as long as the elements of `slots`."""
    ends = np.cumsum([len(slots.filled.get(number, ())) for number in range(slots.size)])
    return Slots().with_values(enumerate(np.split(value, ends[:-1])))


def _pieces_back(g: Tensor, slots: Tensor, value: Tensor, out: Tensor) -> Tensor:
    """Zeros stand in for the pieces that got no gradient."""
    return CONCAT(ADD_N(g, PIECES(slots, zeros_like(value))), dtype=value.dtype, element=None)


CONCAT: OpDef = OpDef(
    "TensorArrayConcatV3",
    {"slots": UNTIED},
    kernel=lambda slots, *, dtype, element: np.concatenate(
        _elements(slots, list(range(slots.size)), dtype, element) or [np.zeros(0, dtype.storage)]
    ),
    infer=lambda slots, *, dtype, element: (dtype, None if element is None else (None, *element[1:])),
    gradient=[Pullback("split({g})", lambda g, slots, out, **attrs: PIECES(slots, g))],
    formula="concat({slots})",
    elements=THROUGH_SLOTS,
)

PIECES: OpDef = OpDef(
    "TensorArrayConcatGrad",
    {"slots": UNTIED, "value": UNTIED},
    kernel=_pieces,
    infer=lambda slots, value: VARIANT,
    gradient=[None, Pullback("concat({g})", _pieces_back)],
    formula="split({value})",
    elements=THROUGH_SLOTS,
)


class _Element:
    """What is known of an element's shape. All versions of one array share it, and writes add to it."""

    def __init__(self, dims: Dims) -> None:
        self.dims = dims


class TensorArray(SpeaksDialect):
    """A list of tensors of one dtype. Writing gives a new array: keep it, as in `array = array.write(i, x)`.

    Reading never clears an element, whatever `clear_after_read` says.
    """

    @public
    def __init__(
        self,
        dtype: Any,
        size: Any = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: None = None,
        flow: None = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        if size is None or handle is not None or flow is not None:
            raise fail(ValueError, "control.array_size")
        self.dtype = dtypes.as_dtype(dtype).base_dtype
        self.dynamic_size = bool(dynamic_size)
        self._infers_shape = infer_shape
        self._element = _Element(as_dims(element_shape))
        size = convert(size, name="size")
        known_size = None if dynamic_size else constant_value(size)
        self._size = None if known_size is None else int(known_size)
        self.flow = NEW(size, name=name or "TensorArray")

    @property
    def element_shape(self) -> TensorShape:
        return shape_in(self.dialect, self._element.dims)

    def following(self, flow: Tensor) -> Self:
        """This array, further along the graph."""
        later = copy.copy(self)
        later.flow = flow
        return later

    @public
    def identity(self) -> Self:
        return self.following(identity(self.flow))

    @public
    def size(self, name: str | None = None) -> Tensor:
        return COUNT(self.flow, name=name)

    @public
    def read(self, index: Any, name: str | None = None) -> Tensor:
        """One element."""
        self._check_now(index)
        return READ(
            self.flow, index, dtype=self.dtype, element=self._element.dims, name=name or "TensorArrayRead"
        )

    @public
    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        """Several elements, stacked."""
        return READ(self.flow, indices, dtype=self.dtype, element=self._element.dims, name=name)

    @public
    def stack(self, name: str | None = None) -> Tensor:
        """All the elements, stacked."""
        indices = ALL(self.flow)
        if self._size is not None:
            indices.set_shape([self._size])
        return self.gather(indices, name or "TensorArrayStack")

    @public
    def concat(self, name: str | None = None) -> Tensor:
        """All the elements, joined along their first axis."""
        return CONCAT(self.flow, dtype=self.dtype, element=self._element.dims, name=name)

    @public
    def write(self, index: Any, value: Any, name: str | None = None) -> Self:
        """The array with one element replaced."""
        if not self.dynamic_size:
            self._check_now(index)
        value = self._as_element(value)
        return self._written(index, value, value.dims, name or "TensorArrayWrite")

    @public
    def scatter(self, indices: Any, value: Any, name: str | None = None) -> Self:
        """The array with the rows of `value` at `indices`."""
        value = self._as_element(value)
        if value.dims == ():
            raise fail(ValueError, "control.no_rows", value=value)
        return self._written(indices, value, value.dims and value.dims[1:], name)

    @public
    def unstack(self, value: Any, name: str | None = None) -> Self:
        """The array with the rows of `value` as its first elements."""
        value = self._as_element(value)
        if value.dims == ():
            raise fail(ValueError, "control.no_rows", value=value)
        return self.scatter(ALL(value), value, name or "TensorArrayUnstack")

    @public
    def split(self, value: Any, lengths: Any, name: str | None = None) -> Self:
        """The array with pieces of `value`, of these lengths, as its first elements."""
        array = self
        for index, piece in enumerate(split(value, lengths, name=name or "split")):
            array = array.write(index, piece)
        return array

    @public
    def close(self, name: str | None = None) -> Any:
        """There is nothing to release: an array's memory is freed after its last use."""
        return no_op(name)

    def mark_used(self) -> None:
        """Say that the result of a write is dropped on purpose."""

    def _written(self, index: Any, value: Tensor, element: Dims, name: str | None) -> Self:
        if not shapes.compatible(self._element.dims, element):
            has, given = shapes.spell(self._element.dims), shapes.spell(element)
            raise fail(ValueError, "control.array_shape", has=has, given=given)
        flow = WRITE(self.flow, index, value, may_grow=self.dynamic_size, name=name)
        if self._infers_shape:
            self._element.dims = shapes.merged(self._element.dims, element)
        if isinstance(flow, EagerTensor):  # As in TensorFlow, an eager array also changes in place.
            self.flow = flow
        return self.following(flow)

    def _check_now(self, index: Any) -> None:
        """Eagerly, TensorFlow has a class of its own for an index that is out of range."""
        if not (isinstance(self.flow, EagerTensor) and executing_eagerly()):
            return
        if not 0 <= int(index) < (size := len(self.flow.value)):
            raise fail(OutOfRangeError, "control.array_range", index=int(index), size=size)

    def _as_element(self, value: Any) -> Tensor:
        try:
            return convert(value, self.dtype)
        except ValueError as error:
            raise as_run_time_error(error) if isinstance(value, HasValue) else error from None
