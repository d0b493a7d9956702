"""Shorthand for the many ops that work element by element, and for the functions that apply them."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from flowlab.engine.definition import INEXACT, Constraint, Into, OpDef
from flowlab.engine.dispatch import convert
from flowlab.engine.gradient_rules import Blocked
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import Array
from flowlab.ops.element_rules.pointwise import ELEMENTWISE
from flowlab.ops.shape_rules import like_input
from flowlab.ops.signatures import described, snake_case
from flowlab.ops.slopes import Slope


class UnaryFunction(Protocol):
    def __call__(self, x: Any, name: str | None = None) -> Tensor: ...


class BinaryFunction(Protocol):
    def __call__(self, x: Any, y: Any, name: str | None = None) -> Tensor: ...


def elementwise(
    op_type: str,
    kernel: Callable[[Array], Array],
    slope: Slope | Blocked,
    formula: str = "",
    *,
    symbol: str = "",
    takes: Constraint = INEXACT,
) -> OpDef:
    """An op with one input, `x`, whose output is like it. By default, "Exp" is written `exp(x)`."""
    symbol = symbol or op_type.lower()
    return OpDef(
        op_type,
        {"x": takes},
        kernel=kernel,
        inline=f"np.{kernel.__name__}({{x}})" if isinstance(kernel, np.ufunc) else "",
        into=Into(f"np.{kernel.__name__}({{x}}, out={{out}})") if isinstance(kernel, np.ufunc) else None,
        infer=like_input,
        gradient=slope if isinstance(slope, Blocked) else [slope],
        formula=formula or f"{symbol}({{x}})",
        symbol=symbol,
        elements=ELEMENTWISE,
    ).having("portable")


def unary(definition: OpDef, doc: str) -> UnaryFunction:
    """The function that applies an op to `x`."""

    def apply(x: Any, name: str | None = None) -> Tensor:
        return definition(x, name=name)

    return described(apply, snake_case(definition.type), doc)


def binary(definition: OpDef, doc: str) -> BinaryFunction:
    """The function that applies an op to `x` and `y`."""

    def apply(x: Any, y: Any, name: str | None = None) -> Tensor:
        return definition(x, y, name=name)

    return described(apply, snake_case(definition.type), doc)


def as_pair(x: Any, y: Any) -> tuple[Tensor, Tensor]:
    """Both as tensors. A literal takes the other's dtype."""
    first = convert(x, name="x", like=y.edge if isinstance(y, Operand) else None)
    return first, convert(y, name="y", like=first)
