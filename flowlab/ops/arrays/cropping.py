"""`tf.slice`: the block of a tensor that has a given corner and size."""

from typing import Any

from flowlab.engine.definition import ANY, INDEX, OpDef, Spec
from flowlab.engine.gradient_rules import Pullback
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array, settled
from flowlab.ops.arrays.indexing import NO_MASKS, STRIDED_SLICE_GRAD
from flowlab.ops.element_rules.linear import MOVED
from flowlab.ops.math.broadcasting import SHAPE, shape_of
from flowlab.ops.shape_rules import per_axis, shape_error


def _window_spec(input: Tensor, begin: Tensor, size: Tensor) -> Spec:
    starts, lengths = per_axis(input, begin, "begin"), per_axis(input, size, "size")
    if starts is None or lengths is None:
        return input.dtype, None
    dims = []
    for whole, start, length in zip(input.dims or (None,) * len(starts), starts, lengths, strict=False):
        overruns = whole is not None and (start or 0) + max(length or 0, 0) > whole
        if overruns or (start or 0) < 0 or (length or 0) < -1:
            raise shape_error("indexing.window", input, begin=list(starts), size=list(lengths))
        dims.append(length if length != -1 else None if whole is None or start is None else whole - start)
    return input.dtype, tuple(dims)


def _window(input: Array, begin: Array, size: Array) -> Array:
    index: list[Any] = []
    for whole, start, length in zip(input.shape, begin.tolist(), size.tolist(), strict=True):
        stop = whole if length == -1 else start + length
        if not 0 <= start <= stop <= whole:
            raise ValueError
        index.append(slice(start, stop))
    return settled(input[(*index, ...)])


def _window_back(g: Tensor, input: Tensor, begin: Tensor, size: Tensor, out: Tensor) -> Tensor:
    end = begin + SHAPE(g, out_type=begin.dtype.base_dtype)
    return STRIDED_SLICE_GRAD(shape_of(input), begin, end, begin * 0 + 1, g, **NO_MASKS)


SLICE = OpDef(
    "Slice",
    {"input": ANY, "begin": INDEX, "size": INDEX},
    kernel=_window,
    infer=_window_spec,
    gradient=[Pullback("put_back({g}, zeros_like({input}))", _window_back), None, None],
    formula="slice({input}, {begin}, {size})",
    rearranges=True,
    elements=MOVED,
).having("selects", "portable")


def slice_(input_: Any, begin: Any, size: Any, name: str | None = None) -> Tensor:
    """The block that starts at `begin` and has shape `size`. A size of -1 takes the rest of its axis."""
    return SLICE(input_, begin, size, name=name)
