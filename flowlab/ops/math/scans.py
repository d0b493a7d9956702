"""Running sums and products."""

from typing import Any

import numpy as np

from flowlab.engine.definition import INDEX, NUMBERS, OpDef, Spec
from flowlab.engine.element_rule import Numbers, Site
from flowlab.engine.gradient_rules import Pullback
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.ops.element_rules.linear import SUMMED
from flowlab.ops.element_rules.structure import Reading
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import EQUAL
from flowlab.ops.math.selection import SELECT_V2
from flowlab.ops.shape_rules import axis_of, known_int


def _scan_spec(x: Tensor, axis: Tensor, **attrs: bool) -> Spec:
    known = known_int(axis)
    if known is not None and x.ndim is not None:
        axis_of(x, known, x.ndim)
    return x.dtype, x.dims


def _factors(site: Site, mask: Numbers) -> dict[int, Numbers]:
    """A running product reads what a running sum would."""
    backwards = {**site.node.attrs, "reverse": not site.node.attrs["reverse"]}
    return {0: CUMSUM.kernel(mask.astype(int), site.inputs[1][()], **backwards) > 0}


def _scan(op_type: str, combine: np.ufunc, rule: Pullback) -> OpDef:
    def kernel(x: Array, axis: Array, *, exclusive: bool, reverse: bool) -> Array:
        order = slice(None, None, -1 if reverse else 1)
        rows = np.asarray(x).swapaxes(0, axis)[order]
        if exclusive and len(rows):
            rows = np.concatenate([np.full_like(rows[:1], combine.identity), rows[:-1]])
        return combine.accumulate(rows, 0, x.dtype)[order].swapaxes(0, axis)

    word = op_type.lower()
    return OpDef(
        op_type,
        {"x": NUMBERS, "axis": INDEX},
        kernel,
        _scan_spec,
        [rule, None],
        f"{word}({{x}})",
        elements=SUMMED if combine is np.add else Reading(_factors),
        defaults={"exclusive": False, "reverse": False},
    ).having("portable")


def _sum_backwards(
    g: Tensor, x: Tensor, axis: Tensor, out: Tensor, *, exclusive: bool, reverse: bool
) -> Tensor:
    """An element is in every later total, so it gets all of their gradients."""
    return CUMSUM(g, axis, exclusive=exclusive, reverse=not reverse)


def _product_backwards(g: Tensor, x: Tensor, axis: Tensor, out: Tensor, **attrs: bool) -> Tensor:
    """An element gets each later product divided by itself. A zero gets them as if it were a one.

    That gives 0 from the second zero on, but the second derivative still needs the second zero's products.
    """
    is_zero = EQUAL(x, 0)
    zeros_so_far = CUMSUM(cast(is_zero, x.dtype), axis, exclusive=False, reverse=attrs["reverse"])
    share = SELECT_V2(is_zero, 0, _sum_backwards(g * out, x, axis, out, **attrs) / SELECT_V2(is_zero, 1, x))
    for count in 1, 2:
        here = is_zero & EQUAL(zeros_so_far, count)
        without_it = CUMPROD(SELECT_V2(here, 1, x), axis, **attrs)
        share = SELECT_V2(here, _sum_backwards(g * without_it, x, axis, out, **attrs), share)
    return share


CUMSUM: OpDef = _scan("Cumsum", np.add, Pullback("reversed_cumsum({g})", _sum_backwards))
CUMPROD: OpDef = _scan(
    "Cumprod", np.multiply, Pullback("reversed_cumsum({g} × {out}) / {x}", _product_backwards)
)


def cumsum(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """Running totals: [a, a + b, a + b + c]. If `exclusive`, they are [0, a, a + b]."""
    return CUMSUM(x, axis, exclusive=bool(exclusive), reverse=bool(reverse), name=name)


def cumprod(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """Running products: [a, a × b, a × b × c]. If `exclusive`, each leaves out its own element."""
    return CUMPROD(x, axis, exclusive=bool(exclusive), reverse=bool(reverse), name=name)
