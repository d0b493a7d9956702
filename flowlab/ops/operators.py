"""Python's operators on tensors and variables."""

import sys
from collections.abc import Callable
from typing import Any

from flowlab.engine import hooks, shapes
from flowlab.engine.definition import OpDef
from flowlab.engine.dispatch import convert, dispatch
from flowlab.engine.origins.calls import forwards_calls, public
from flowlab.engine.origins.stacks import is_keras, is_library
from flowlab.engine.tensors import Binary, Operand, SymbolicTensor, Tensor
from flowlab.messages import fail
from flowlab.ops.arrays import indexing
from flowlab.ops.linalg import matrix_product
from flowlab.ops.math import arithmetic, comparisons, division, powers, rounding


def _logical(on_bools: Callable[..., Tensor], on_bits: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """`&`, `|`, `^` and `~` are for bools. TensorFlow 2 also applies them to the bits of integers."""

    def apply(*operands: Any, name: str | None = None) -> Tensor:
        x = next(operand for operand in operands if isinstance(operand, Operand))
        return (on_bits if x.dialect.modern and x.dtype.is_integer else on_bools)(*operands, name=name)

    return apply


# Python's name for the operator, and the function that it calls. The node is named after the operator.
_BINARY: dict[str, Callable[..., Tensor]] = {
    "add": arithmetic.add_v2,
    "sub": arithmetic.SUB,
    "mul": arithmetic.MUL,
    "truediv": division.truediv,
    "floordiv": division.FLOOR_DIV,
    "mod": division.FLOOR_MOD,
    "pow": powers.POW,
    "matmul": matrix_product.matmul_operator,
    "and": _logical(comparisons.LOGICAL_AND, comparisons.BITWISE_AND),
    "or": _logical(comparisons.LOGICAL_OR, comparisons.BITWISE_OR),
    "xor": _logical(comparisons.logical_xor, comparisons.BITWISE_XOR),
}
# These have no reflected form, and their nodes keep the op's own name.
_PLAIN: dict[str, Callable[..., Tensor]] = {
    "lt": comparisons.less,
    "le": comparisons.less_equal,
    "gt": comparisons.greater,
    "ge": comparisons.greater_equal,
    "neg": arithmetic.negative,
    "abs": rounding.absolute,
    "invert": _logical(comparisons.logical_not, comparisons.INVERT),
}


def methods() -> dict[str, Callable[..., Any]]:
    """The special methods of `Operand`, by name."""
    functions: dict[str, Callable[..., Any]] = {"round": _round, "getitem": indexing.getitem, **_PLAIN}
    for operator, function in _BINARY.items():
        functions[operator], functions[f"r{operator}"] = _both_ways(operator, function)
    return {
        **{f"__{name}__": public(function, name=f"__{name}__") for name, function in functions.items()},
        "__eq__": _equality("__eq__", comparisons.EQUAL, when_same=True),
        "__ne__": _equality("__ne__", comparisons.NOT_EQUAL, when_same=False),
    }


def _round(x: Operand, digits: int = 0) -> Tensor:
    if not x.dialect.modern or digits:
        raise fail(TypeError, "math.python_round", x=x)
    return rounding.round_half_even(x)


def _both_ways(operator: str, function: Callable[..., Tensor]) -> tuple[Binary, Binary]:
    """An operator's method, and its reflected one."""
    if isinstance(function, OpDef):  # This spares the commonest calls a step.
        return (
            lambda x, y: dispatch(function, (x, y), {}, operator).outputs[0],
            lambda y, x: dispatch(function, (x, y), {}, operator).outputs[0],
        )
    return lambda x, y: function(x, y, name=operator), lambda y, x: function(x, y, name=operator)


def _equality(method: str, compare: Callable[..., Tensor], *, when_same: bool) -> Callable[..., Any]:
    """TensorFlow 1's `==` asks whether two tensors are one object. TensorFlow 2's compares elements."""

    def compare_elements(x: Operand, y: Any) -> Tensor:
        first = x.as_tensor()
        second = convert(y, name="y", like=first)
        try:
            shapes.broadcast(first.dims, second.dims)
        except ValueError:
            return convert(not when_same)
        return compare(first, second)

    way_in = public(compare_elements, name=method)

    def equality(x: Operand, y: Any) -> Tensor | bool:
        # flowlab's own code keeps tensors in lists, and never means a comparison of elements.
        if y is not None and not is_library(frame := sys._getframe(1)):
            if (x.dialect.modern and not _in_plain_graph(x)) or is_keras(frame):
                return way_in(x, y)
            hooks.observer.compared(x, y)
        return (x is y) == when_same

    return forwards_calls(equality)


def _in_plain_graph(x: Operand) -> bool:
    graph = x.edge.graph if isinstance(x.edge, SymbolicTensor) else None
    while graph is not None and not graph.building_function:
        if graph.outer is None:
            return True
        graph = graph.outer
    return False
