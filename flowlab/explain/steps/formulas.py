"""An op's formula, worked out from its text as a reader with a calculator would."""

import ast
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.explain.digits import USUAL, Precision, digits_for
from flowlab.explain.wording import fields_in
from flowlab.scene.numbers import SIGNIFICANT_DIGITS

_AS_PYTHON = str.maketrans(
    {"−": "-", "×": "*", "²": "**2", "³": "**3", "≤": "<=", "≥": ">=", "≠": "!=", "[": "(", "]": ")"}
)
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.MatMult: np.matmul,
    ast.USub: np.negative,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: each for name, each in vars(np).items() if isinstance(each, np.ufunc)},
    **dict.fromkeys(("sigmoid", "σ"), lambda x: 1 / (1 + np.exp(-x))),
    "max": np.maximum,
    "min": np.minimum,
    "round": np.rint,
    "where": np.where,
}


def formula_digits(
    formula: str,
    node: Node,
    value_of: Callable[[Tensor], Array | None],
    result: Array | None,
    least: int = SIGNIFICANT_DIGITS,
) -> Precision:
    """The digits at which a formula, with the node's numbers in it, gives the result. Usual ones if it is no sum."""
    fields, tree = fields_in(formula, node), _parsed(formula)
    if tree is None or result is None:
        return USUAL

    def work(*operands: Array) -> Any:
        names = dict(zip(fields, operands, strict=True))
        return _worked(tree, {"π": np.pi, "cast": lambda x: x.astype(result.dtype), **names})

    try:
        return digits_for(work, [value_of(each) for each in fields.values()], result, least)
    except (LookupError, TypeError, ValueError):  # Such as `reshape(x, shape)`, or a learner's own wording.
        return USUAL


@lru_cache(maxsize=512)
def _parsed(formula: str) -> ast.expr | None:
    text = re.sub(r"\|(\{\w+\})\|", r"abs(\1)", formula).translate(_AS_PYTHON)
    text = re.sub(r"\{(\w+)\}", r"(\1)", text).replace("√π", "√(π)").replace("√", "sqrt")
    try:
        return ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError):
        return None


def _worked(tree: ast.expr, names: Mapping[str, Any]) -> Any:
    """Only arithmetic is understood, so a learner's formula is never run as code."""
    match tree:
        case ast.Constant(value=int() | float() as value):
            return float(value)
        case ast.Name(id=name):
            return names[name]
        case ast.UnaryOp(op=sign, operand=operand):
            return _OPERATORS[type(sign)](_worked(operand, names))
        case (
            ast.BinOp(left=left, op=infix, right=right)
            | ast.Compare(left=left, ops=[infix], comparators=[right])
        ):
            return _OPERATORS[type(infix)](_worked(left, names), _worked(right, names))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            return (names.get(name) or _FUNCTIONS[name])(*(_worked(each, names) for each in arguments))
    raise LookupError(tree)
