"""What the learner called an op's operands where they wrote it.

A tensor's own name comes from the line that made it. An array that was converted on the way in has none, nor
has the read of an eager variable, and inside a function a tensor goes by the name of the parameter.
"""

import ast
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

from flowlab.engine.nodes import Node
from flowlab.engine.primitives import CONST
from flowlab.engine.static_values import constant_value
from flowlab.engine.tensors import EagerTensor, Operand, SymbolicTensor, Tensor
from flowlab.explain.naming.names import name_of
from flowlab.mistakes import reading
from flowlab.ops.variables.access import READ

T = TypeVar("T")


def original(thing: T) -> T:
    """The learner's tensor, where an error has a stand-in for it that holds its value in the run."""
    found: T = vars(thing).get("original", thing)
    return found


def is_trainable(handle: Tensor) -> bool:
    return bool(getattr(handle.variable, "trainable", False))


def find(operand: Operand, names: Iterable[tuple[str, Any]]) -> tuple[str, Any] | None:
    """The name that stands for an operand, or for what it was made from; and the thing so named."""
    named = list(names)
    operand = original(operand)
    for test in (_is_itself, _is_read_of, _is_copy_of):
        for name, held in named:
            if test(operand, held):
                return name, held
    return None


def input_name(node: Node, tensor: Tensor) -> str:
    """A name for one of a node's inputs, even after the call that made the node has returned."""
    here = reading.excerpt(node.call)
    if any(x.call is node.call and _is_computed(x) for x in node.inputs):
        return name_of(tensor)
    match here.node:
        case ast.BinOp(left=left, right=right):
            written = [left, right]
        case ast.Call(args=arguments) if len(arguments) == len(node.inputs):
            # Every loss takes the labels first, while its op takes them last.
            written = arguments[::-1] if list(node.definition.inputs)[-1:] == ["labels"] else arguments
        case _:
            return name_of(tensor)
    pairs = zip(node.inputs, written, strict=False)
    names = (each for x, each in pairs if x is tensor and isinstance(each, ast.Name | ast.Attribute))
    # The name of another input would show that the function orders its arguments otherwise than the op.
    others = {name_of(x) for x in node.inputs if x is not tensor}
    return next((name for name in map(ast.unparse, names) if name not in others), name_of(tensor))


def _is_computed(tensor: Tensor) -> bool:
    """Whether an op made it from others. A node that takes one from its own call is deep inside that call."""
    if not isinstance(tensor, SymbolicTensor) or tensor.captured is not None:
        return False
    return tensor.op.definition not in (CONST, READ)


def _is_itself(operand: Operand, held: Any) -> bool:
    return held is operand or (isinstance(held, Operand) and held.edge is operand)


def _is_read_of(operand: Operand, held: Any) -> bool:
    handle = held.edge if isinstance(held, Operand) else None
    if not isinstance(handle, EagerTensor) or handle.variable is None:
        return False
    return isinstance(operand, EagerTensor) and handle.value.value is operand.value


def _is_copy_of(operand: Operand, held: Any) -> bool:
    if not isinstance(held, np.ndarray | list) or not isinstance(operand, Tensor) or not operand.dims:
        return False
    value = constant_value(operand)
    try:
        return value is not None and np.array_equal(np.asarray(held, value.dtype), value)
    except (TypeError, ValueError, NotImplementedError):
        return False
