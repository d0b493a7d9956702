"""Reductions: many elements become one, along some axes or all of them.

The axes are an attribute, worked out once. Only axes that a run computes come as one more input, `*axes`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from flowlab.engine import dtypes, shapes
from flowlab.engine.definition import BOOL, INDEX, NUMBERS, REALS, Constraint, OpDef, Spec
from flowlab.engine.dispatch import convert, holds_tensors
from flowlab.engine.element_rule import ElementRule
from flowlab.engine.gradient_rules import DISCRETE, Gradient, Pullback
from flowlab.engine.nodes import Node
from flowlab.engine.shapes import Dims
from flowlab.engine.static_values import constant_value
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import Array, settled, to_value
from flowlab.messages import fail
from flowlab.ops.element_rules.axes import reduced
from flowlab.ops.element_rules.lanes import Extreme, Lanes, Multiplied, Tallied, reduced_axes
from flowlab.ops.element_rules.linear import AVERAGED, SUMMED
from flowlab.ops.math.broadcasting import shape_of
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import EQUAL
from flowlab.ops.math.division import truncated_quotient
from flowlab.ops.math.selection import SELECT_V2
from flowlab.ops.shape_rules import axis_of, dims_from
from flowlab.ops.signatures import described

Axes = tuple[int, ...] | None  # None stands for all of them.


def reduced_spec(input: Tensor, *axes: Tensor, axis: Axes, keepdims: bool) -> Spec:
    dims = input.dims
    if axes:
        return input.dtype, (None,) * len(dims) if keepdims and dims is not None else None
    if dims is None:
        return input.dtype, () if axis is None and not keepdims else None
    if axis is None:
        return input.dtype, (1,) * len(dims) if keepdims else ()
    gone = {axis_of(input, one, len(dims)) for one in axis}
    if keepdims:
        return input.dtype, tuple(1 if one in gone else size for one, size in enumerate(dims))
    return input.dtype, tuple(size for one, size in enumerate(dims) if one not in gone)


def _reduction(
    op_type: str,
    takes: Constraint,
    reduce: Callable[..., Array],
    gradient: Gradient,
    elements: ElementRule,
    inline: Any = "",
) -> OpDef:
    """`reduce` takes the arguments of `ufunc.reduce`: array, axis, dtype, out, keepdims."""

    def kernel(input: Array, *axes: Array, axis: Axes, keepdims: bool) -> Array:
        return reduce(input, _listed(axes[0]) if axes else axis, input.dtype, None, keepdims)

    inputs, word = {"input": takes, "*axes": INDEX}, op_type.lower()
    return OpDef(
        op_type,
        inputs,
        kernel,
        reduced_spec,
        gradient,
        f"{word}({{input}})",
        inline=inline,
        elements=elements,
        axes=reduced,
        defaults={"axis": None, "keepdims": False},
    ).having("allocates", "portable", "reduces")


def _count(dims: Dims, axis: Axes) -> int | None:
    """How many elements go into each result."""
    if dims is None or axis is None:
        return shapes.element_count(dims)
    return shapes.element_count(tuple(dims[one] for one in axis if -len(dims) <= one < len(dims)))


def _inline_sum(input: Tensor, *axes: Tensor, axis: Axes, keepdims: bool) -> str:
    if axes or input.dtype.base_dtype not in (dtypes.float32, dtypes.float64):
        return ""
    return f"np.add.reduce({{input}}, {axis}{', keepdims=True' * keepdims})"


def _inline_mean(input: Tensor, *axes: Tensor, axis: Axes, keepdims: bool) -> str:
    total, count = _inline_sum(input, *axes, axis=axis, keepdims=keepdims), _count(input.dims, axis)
    return f"{total} / {count}" if total and count else ""


def _listed(axes: Array) -> tuple[int, ...]:
    return tuple(dict.fromkeys(axes.reshape(-1).tolist()))


def _mean(input: Array, axis: Axes, dtype: Any, out: None, keepdims: Any) -> Array:
    if dtype.kind in "fc" and dtype.itemsize > 2:
        total: Array = np.add.reduce(input, axis, dtype, keepdims=keepdims)
        return total / (input.size // (total.size or 1))
    total = np.add.reduce(input, axis, np.float32 if dtype.kind == "f" else np.int64, keepdims=keepdims)
    count = input.size // (total.size or 1)
    return (total / count if dtype.kind == "f" else truncated_quotient(total, count or 1)).astype(dtype)


def _extreme(pick: Callable[..., Array], *, starts_low: bool) -> Callable[..., Array]:
    def reduce(input: Array, axis: Axes, dtype: Any, out: None, keepdims: bool) -> Array:
        if input.size:
            return pick(input, axis, dtype, out, keepdims)
        low, high = (-np.inf, np.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        return pick(input, axis, dtype, out, keepdims, low if starts_low else high)

    return reduce


def _spread(input: Array, shape: Array, *axes: Array, axis: Axes, keepdims: bool, shared: bool) -> Array:
    copies = np.empty(shape.tolist(), input.dtype)
    if input.ndim and not keepdims:
        sizes = list(copies.shape)
        for one in _listed(axes[0]) if axes else axis or ():
            sizes[one] = 1
        input = input.reshape(sizes)
    copies[...] = input / (copies.size // input.size) if shared and copies.size else input
    return copies if copies.ndim else copies[()]


def _gather_back(
    g: Tensor, input: Tensor, shape: Tensor, *rest: Tensor, shared: bool, **attrs: Any
) -> Tensor:
    return (MEAN if shared else SUM)(g, *rest[:-1], **attrs)


# A reduction in reverse: each result is copied to the elements that it came from, or `shared` among them.
SPREAD = OpDef(
    "Spread",
    {"input": NUMBERS, "shape": INDEX, "*axes": INDEX},
    kernel=_spread,
    infer=lambda input, shape, *axes, **attrs: (input.dtype, dims_from(shape)),
    gradient=[Pullback(lambda node: "mean({g})" if node.attrs["shared"] else "sum({g})", _gather_back)],
    formula="spread({input})",
    elements=SUMMED,
)


def _sum_gradient(g: Tensor, input: Tensor, *rest: Tensor, **attrs: Any) -> Tensor:
    return SPREAD(g, shape_of(input), *rest[:-1], shared=False, **attrs)


def _mean_gradient(g: Tensor, input: Tensor, *rest: Tensor, **attrs: Any) -> Tensor:
    return SPREAD(g, shape_of(input), *rest[:-1], shared=True, **attrs)


def _mean_formula(node: Node) -> str:
    count = _count(node.inputs[0].dims, node.attrs["axis"]) if len(node.inputs) == 1 else None
    return f"broadcast({{g}}) / {count or 'n'}"


def _extreme_gradient(g: Tensor, input: Tensor, *rest: Tensor, **attrs: Any) -> Tensor:
    """The elements that were chosen share the gradient equally."""
    *axes, out = rest
    chosen = cast(EQUAL(input, _sum_gradient(out, input, *rest, **attrs)), g.dtype)
    return chosen * _sum_gradient(g / SUM(chosen, *axes, **attrs), input, *rest, **attrs)


def _others_product(input: Array, *axes: Array, axis: Axes) -> Array:
    """Multiplies what comes before each element by what comes after, so a zero needs no care."""
    among = _listed(axes[0]) if axes else range(input.ndim) if axis is None else axis
    front = tuple(range(len(among)))
    moved = np.moveaxis(np.asarray(input), among, front)
    rows = moved.reshape(int(np.prod(moved.shape[: len(front)])), *moved.shape[len(front) :])
    others = np.ones_like(rows)
    others[1:] *= np.multiply.accumulate(rows[:-1])
    others[:-1] *= np.multiply.accumulate(rows[:0:-1])[::-1]
    return settled(np.moveaxis(others.reshape(moved.shape), front, among))


def _product_gradient(g: Tensor, input: Tensor, *rest: Tensor, **attrs: Any) -> Tensor:
    others = OTHERS_PRODUCT(input, *rest[:-1], axis=attrs["axis"])
    return _sum_gradient(g, input, *rest, **attrs) * others


def _others_gradient(g: Tensor, input: Tensor, *rest: Tensor, axis: Axes) -> Tensor:
    """An element gets the others' products divided by itself. A zero gets them as if it were a one."""
    *axes, out = rest

    def of_others(x: Tensor) -> Tensor:
        return SUM(x, *axes, axis=axis, keepdims=True) - x

    is_zero = EQUAL(input, 0)
    nonzero = SELECT_V2(is_zero, 1, input)
    has_one_zero = EQUAL(of_others(cast(is_zero, g.dtype)), 1)
    without_it = SELECT_V2(has_one_zero, OTHERS_PRODUCT(nonzero, *axes, axis=axis), 0)
    return SELECT_V2(is_zero, of_others(g * without_it), of_others(g * out) / nonzero)


OTHERS_PRODUCT: OpDef = OpDef(
    "OthersProduct",
    {"input": NUMBERS, "*axes": INDEX},
    kernel=_others_product,
    infer=lambda input, *axes, axis: (input.dtype, input.dims),
    gradient=[Pullback("(sum({g} × {out}) − {g} × {out}) / {input}", _others_gradient)],
    formula="prod({input}) / {input}",
    symbol="prod′",
    elements=Lanes(reduced_axes),
)

_TO_THE_CHOSEN: Gradient = [Pullback("{g} × ({input} == {out}) / sum({input} == {out})", _extreme_gradient)]

SUM: OpDef = _reduction(
    "Sum", NUMBERS, np.add.reduce, [Pullback("broadcast({g})", _sum_gradient)], SUMMED, _inline_sum
).having("totals")
MEAN: OpDef = _reduction(
    "Mean", NUMBERS, _mean, [Pullback(_mean_formula, _mean_gradient)], AVERAGED, _inline_mean
).having("totals", "watched")
PROD = _reduction(
    "Prod",
    NUMBERS,
    np.multiply.reduce,
    [Pullback("{g} × {out} / {input}", _product_gradient)],
    Multiplied(reduced_axes),
)
MAX = _reduction(
    "Max", REALS, _extreme(np.maximum.reduce, starts_low=True), _TO_THE_CHOSEN, Extreme(reduced_axes)
).having("keeps_extremes")
MIN = _reduction(
    "Min",
    REALS,
    _extreme(np.minimum.reduce, starts_low=False),
    _TO_THE_CHOSEN,
    Extreme(reduced_axes, largest=False),
).having("keeps_extremes")
ALL = _reduction("All", BOOL, np.logical_and.reduce, DISCRETE, Tallied(reduced_axes))
ANY = _reduction("Any", BOOL, np.logical_or.reduce, DISCRETE, Tallied(reduced_axes))


def _as_axes(axis: Any) -> Axes:
    if axis is None or type(axis) is int:
        return None if axis is None else (axis,)
    axes, dtype = to_value(axis)
    if axes.size and not dtype.is_integer:
        raise fail(TypeError, "math.axis_not_integer", axis=repr(axis))
    return _listed(axes)


def _reducer(definition: OpDef, doc: str) -> Callable[..., Tensor]:
    def reduce(
        input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
    ) -> Tensor:
        if isinstance(axis, Operand) or holds_tensors(axis):
            axes = convert(axis)
            axis = constant_value(axes)
            if axis is None:
                return definition(input_tensor, axes, axis=None, keepdims=bool(keepdims), name=name)
        return definition(input_tensor, axis=_as_axes(axis), keepdims=bool(keepdims), name=name)

    return described(reduce, f"reduce_{definition.symbol}", doc)


reduce_sum = _reducer(
    SUM, "The sum along `axis`, or of all. With `keepdims`, each summed axis stays, with size 1."
)
reduce_mean = _reducer(MEAN, "The mean along `axis`, or of everything. The mean of integers is an integer.")
reduce_prod = _reducer(PROD, "The product along `axis`, or of everything.")
reduce_max = _reducer(MAX, "The largest element along `axis`, or of all.")
reduce_min = _reducer(MIN, "The smallest element along `axis`, or of all.")
reduce_all = _reducer(ALL, "Whether every element along `axis` is true.")
reduce_any = _reducer(ANY, "Whether some element along `axis` is true.")
