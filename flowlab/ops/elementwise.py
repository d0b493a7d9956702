"""Shorthand for the many ops that work element by element, and for the functions that apply them."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from flowlab.engine.definition import INEXACT, Constraint, Into, OpDef
from flowlab.engine.gradient_rules import Blocked
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.ops.element_rules.pointwise import ELEMENTWISE
from flowlab.ops.shape_rules import like_input
from flowlab.ops.signatures import described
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

    return described(apply, _snake_case(definition.type), doc)


def binary(definition: OpDef, doc: str) -> BinaryFunction:
    """The function that applies an op to `x` and `y`."""

    def apply(x: Any, y: Any, name: str | None = None) -> Tensor:
        return definition(x, y, name=name)

    return described(apply, _snake_case(definition.type), doc)


def _snake_case(op_type: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in op_type).lstrip("_")
