"""Slices: `x[1:, ::2]`, and the functions behind it. A slice's gradient is put back where the slice came from."""

import operator
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from flowlab.engine import dtypes, shapes
from flowlab.engine.definition import ANY, INDEX, VARIABLE, OpDef, Spec
from flowlab.engine.dispatch import convert, holds_tensors
from flowlab.engine.element_rule import Site, Sources
from flowlab.engine.gradient_rules import STATE_CHANGE, Pullback
from flowlab.engine.kernels import screen
from flowlab.engine.modes import op_scope
from flowlab.engine.origins.calls import public
from flowlab.engine.shapes import Dims
from flowlab.engine.state import Cell
from flowlab.engine.static_values import constant_dims
from flowlab.engine.tensors import EagerTensor, Operand, Tensor
from flowlab.engine.values import Array, settled
from flowlab.messages import fail
from flowlab.ops.arrays import gathering
from flowlab.ops.arrays.filled import blank
from flowlab.ops.arrays.joining import stack
from flowlab.ops.element_rules.linear import MOVED, Moved
from flowlab.ops.math.broadcasting import shape_of
from flowlab.ops.math.casting import cast
from flowlab.ops.shape_rules import can_stretch, dims_from, require_rank, shape_error, spelt
from flowlab.ops.variables import access

# An index travels as three vectors (begin, end, strides) and these attributes. Bit i of a mask is about item i.
_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
NO_MASKS = dict.fromkeys(_MASKS, 0)
_BOUNDS = {"begin": INDEX, "end": INDEX, "strides": INDEX}
_UNKNOWN = "?"  # A bound that only a run will know.


def _items(
    begin: Sequence[Any],
    end: Sequence[Any],
    strides: Sequence[Any],
    begin_mask: int,
    end_mask: int,
    ellipsis_mask: int,
    new_axis_mask: int,
    shrink_axis_mask: int,
) -> Iterator[Any]:
    """The index as Python would write it, with exactly one `...`."""
    for position, (start, stop, step) in enumerate(zip(begin, end, strides, strict=True)):
        bit = 1 << position
        if ellipsis_mask & bit:
            yield ...
        elif new_axis_mask & bit:
            yield None
        elif shrink_axis_mask & bit:
            yield start
        else:
            yield slice(None if begin_mask & bit else start, None if end_mask & bit else stop, step)
    if not ellipsis_mask:
        yield ...


@lru_cache(maxsize=1024)
def _cached_index(begin: tuple[int], end: tuple[int], strides: tuple[int], **masks: int) -> tuple[Any, ...]:
    return tuple(_items(begin, end, strides, **masks))


def _index(begin: Array, end: Array, strides: Array, masks: dict[str, int]) -> tuple[Any, ...]:
    return _cached_index(tuple(begin.tolist()), tuple(end.tolist()), tuple(strides.tolist()), **masks)


def _count_indexed(items: Sequence[Any]) -> int:
    return sum(item is not None and item is not ... for item in items)


def _sliced_dims(input: Tensor, bounds: Sequence[Tensor], masks: dict[str, int]) -> Dims:
    for vector in bounds:
        require_rank(vector, 1)
    known = [vector for vector in map(constant_dims, bounds) if vector is not None]
    if len(set(map(len, known))) > 1:
        raise fail(ValueError, "indexing.bounds_lengths")
    if masks["ellipsis_mask"].bit_count() > 1:
        raise fail(ValueError, "indexing.two_ellipses")
    if input.dims is None or len(known) < len(bounds):
        return None
    begin, end, strides = ([_UNKNOWN if n is None else n for n in vector] for vector in known)
    items = list(_items(begin, end, strides, **masks))
    indexed = _count_indexed(items)
    if indexed > len(input.dims):
        raise shape_error("indexing.too_many", input, given=indexed)
    axes = enumerate(input.dims)
    dims: list[int | None] = []
    for item in items:
        if item is None:
            dims.append(1)
        elif item is ...:
            dims.extend(next(axes)[1] for _ in range(len(input.dims) - indexed))
        elif isinstance(item, slice):
            dims.append(_slice_length(item, next(axes)[1]))
        else:
            axis, size = next(axes)
            if item != _UNKNOWN and size is not None and not -size <= item < size:
                raise shape_error("indexing.out_of_range", input, index=item, axis=axis)
    return tuple(dims)


def _slice_length(item: slice, size: int | None) -> int | None:
    if item.step == 0:
        raise fail(ValueError, "indexing.zero_step")
    if size is None or _UNKNOWN in (item.start, item.stop, item.step):
        return None
    return len(range(size)[item])


def _spelt_index(bounds: Sequence[Tensor], masks: dict[str, int]) -> str:
    """The index as Python source, such as `1:, 0, ...`. Empty unless every bound is certain."""
    known = [vector for vector in map(constant_dims, bounds) if shapes.is_known(vector)]
    if len(known) < len(bounds) or len(set(map(len, known))) > 1:
        return ""
    begin, end, strides = known
    return ", ".join(map(_spelt_item, _items(begin, end, strides, **masks)))


def _spelt_item(item: Any) -> str:
    if not isinstance(item, slice):
        return "..." if item is ... else str(item)
    parts = (item.start, item.stop) if item.step == 1 else (item.start, item.stop, item.step)
    return ":".join("" if part is None else str(part) for part in parts)


def _inline_slice(input: Tensor, *bounds: Tensor, **masks: int) -> str:
    index = _spelt_index(bounds, masks)
    keeps_an_axis = input.ndim is not None and input.ndim > masks["shrink_axis_mask"].bit_count()
    return f"{{input}}[{index}]" if index and keeps_an_axis else ""


def _sliced_axes(site: Site) -> dict[int, Sources]:
    """An axis that is read backwards is not kept."""
    input, begin, end, strides = site.inputs
    items, axes = _index(begin, end, strides, site.node.attrs), iter(range(input.ndim))
    sources: list[int | None] = []
    for item in items:
        if item is ...:
            sources += islice(axes, input.ndim - _count_indexed(items))
        elif item is None:
            sources.append(None)
        else:
            axis = next(axes)
            sources += [axis if item.step > 0 else None] if isinstance(item, slice) else []
    return {0: sources}


STRIDED_SLICE: OpDef = OpDef(
    "StridedSlice",
    {"input": ANY, **_BOUNDS},
    kernel=lambda input, begin, end, strides, **masks: settled(input[_index(begin, end, strides, masks)]),
    inline=_inline_slice,
    traits=frozenset({"views"}),
    infer=lambda input, *bounds, **masks: (input.dtype, _sliced_dims(input, bounds, masks)),
    gradient=[
        Pullback(
            "put_back({g}, zeros_like({input}))",
            lambda g, input, begin, end, strides, out, **masks: STRIDED_SLICE_GRAD(
                shape_of(input), begin, end, strides, g, **masks
            ),
        ),
        *[None] * 3,
    ],
    formula="{input}[…]",
    symbol="[:]",
    rearranges=True,
    elements=MOVED,
    axes=_sliced_axes,
    defaults=NO_MASKS,
).having("selects", "portable")


def _put_back(shape: Array, begin: Array, end: Array, strides: Array, dy: Array, **masks: int) -> Array:
    whole = blank(shape.tolist(), dy)
    whole[_index(begin, end, strides, masks)] = dy
    return settled(whole)


STRIDED_SLICE_GRAD: OpDef = OpDef(
    "StridedSliceGrad",
    {"shape": INDEX, **_BOUNDS, "dy": ANY},
    kernel=_put_back,
    infer=lambda shape, begin, end, strides, dy, **masks: (dy.dtype, dims_from(shape)),
    gradient=[
        *[None] * 4,
        Pullback(
            "{g}[…]",
            lambda g, shape, begin, end, strides, dy, out, **masks: STRIDED_SLICE(
                g, begin, end, strides, **masks
            ),
        ),
    ],
    formula="put_back({dy}, zeros({shape}))",
    symbol="put back",
    elements=Moved(slice(4, 5)),
)


def _assigned_spec(
    ref: Tensor, begin: Tensor, end: Tensor, strides: Tensor, value: Tensor, **masks: int
) -> Spec:
    dims = _sliced_dims(ref, (begin, end, strides), masks)
    if shapes.is_known(dims) and shapes.is_known(value.dims) and not can_stretch(value.dims, dims):
        raise fail(ValueError, "indexing.assign_shape", x=ref, part=dims, value=value, shape=spelt(value))
    return ref.dtype, ref.dims


def _assign_slice(ref: Cell, begin: Array, end: Array, strides: Array, value: Array, **masks: int) -> Array:
    with ref.lock:
        whole = np.array(ref.read())
        whole[_index(begin, end, strides, masks)] = value
        new = settled(whole)
        screen(ref, new)
        ref.value = new
    return new


STRIDED_SLICE_ASSIGN = OpDef(
    "StridedSliceAssign",
    {"ref": VARIABLE, **_BOUNDS, "value": ANY},
    kernel=_assign_slice,
    infer=_assigned_spec,
    gradient=STATE_CHANGE,
    formula="{ref}[…] ← {value}",
    symbol="[:] ←",
    elements=Moved(slice(0, None, 4)),
    effect="writes",
).having("overwrites")


def strided_slice(
    input_: Any,
    begin: Any,
    end: Any,
    strides: Any = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: Any = None,
    name: str | None = None,
) -> Tensor:
    """`input_[begin[0]:end[0]:strides[0], ...]`. A slice of the variable `var` has an `assign` method."""
    if strides is None:
        strides = begin * 0 + 1 if isinstance(begin, Operand) else [1] * len(begin)
    masks = dict(
        zip(_MASKS, (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask), strict=True)
    )
    part = STRIDED_SLICE(input_, begin, end, strides, name=name, **masks)
    if var is not None:
        assign_name = f"{name.rstrip('/')}/_assign" if name else None

        def assign(variable: Any, value: Any, name: str | None = assign_name) -> Any:
            return access.write(
                STRIDED_SLICE_ASSIGN, variable, begin, end, strides, value, name=name, **masks
            )

        vars(part)["assign"] = public(assign, name="assign").__get__(var)
    return part


def getitem(x: Operand, index: Any) -> Tensor:
    """`x[index]`, for integers, slices, `...` and `None`, or for one mask of bools."""
    if _is_mask(index):
        return gathering.boolean_mask(x, index)
    bounds = []
    masks = dict(NO_MASKS)
    for position, item in enumerate(index if isinstance(index, tuple | list) else (index,)):
        bit = 1 << position
        if isinstance(item, slice):
            masks["begin_mask"] |= bit * (item.start is None)
            masks["end_mask"] |= bit * (item.stop is None)
            bounds.append((_bound(x, item.start, 0), _bound(x, item.stop, 0), _bound(x, item.step, 1)))
        elif item is ... or item is None:
            masks["ellipsis_mask" if item is ... else "new_axis_mask"] |= bit
            bounds.append((0, 0, 1))
        else:
            masks["shrink_axis_mask"] |= bit
            start = _bound(x, item, 0)
            bounds.append((start, start + 1, 1))
    with op_scope(None, "strided_slice") as scope:
        begin, end, strides = (_vector([bound[part] for bound in bounds], x) for part in range(3))
        variable = x if x.edge.variable is not None else None
        return strided_slice(x, begin, end, strides, var=variable, name=scope, **masks)


def _is_mask(index: Any) -> bool:
    if isinstance(index, Operand):
        return bool(index.dtype.is_bool)
    return isinstance(index, bool) or (isinstance(index, np.ndarray) and index.dtype == bool)


def _bound(x: Operand, item: Any, default: int) -> Any:
    """One integer of an index: Python's if it has a value, else a tensor."""
    if item is None:
        return default
    if isinstance(item, Operand) and not (item.dtype.is_integer and item.dims in (None, ())):
        raise fail(TypeError, "indexing.bad_index", x=x, index=item)
    if isinstance(item, Operand) and not isinstance(item, EagerTensor):
        return item.as_tensor()
    try:
        return operator.index(item)
    except TypeError:
        raise fail(TypeError, "indexing.bad_index", x=x, index=repr(item)) from None


def _vector(numbers: list[Any], x: Operand) -> Tensor:
    if holds_tensors(numbers):
        tensors = [number for number in numbers if isinstance(number, Tensor)]
        if len({tensor.dtype.base_dtype for tensor in tensors}) > 1:
            numbers = [cast(number, dtypes.int64) for number in numbers]
        return stack(numbers)
    vector = np.array(numbers, np.int64 if any(abs(number) >= 2**31 for number in numbers) else np.int32)
    return convert(vector, vector.dtype, "stack", like=x.edge)
