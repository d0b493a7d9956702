"""How one unit looks: its shape, the symbol inside it, the word under it, and its formula."""

import ast
import re
from itertools import count

from flowlab.engine import shapes
from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.explain.naming.names import called, expression, function_word, spelt_code
from flowlab.explain.naming.source import syntax_of
from flowlab.explain.outline.labels import type_word
from flowlab.explain.outline.ownership import bodies_of, library_op
from flowlab.explain.outline.units import Outline, Unit
from flowlab.explain.wording import filled
from flowlab.messages import say
from flowlab.ops.control_flow.loop_node import WHILE
from flowlab.ops.math.arithmetic import ADD_N
from flowlab.scene.diagram import NodeKind
from flowlab.scene.numbers import shorten

LONGEST_SYMBOL = 12
LONGEST_OPERAND = 9
LONGEST_CAPTION = 18
LONGEST_ARGUMENTS = 60

_FINE_PRINT = re.compile(r"(_with_logits)?(_v2)?$")
_TRIMMINGS = re.compile(r"^\w+\.| |#\d+$")  # In which a picture's `fc1.w#2` differs from the code's `self.w`.


def kind_of(unit: Unit) -> NodeKind:
    match unit.role:
        case "placeholder" | "constant" | "variable":
            return unit.role
        case "parameter":
            return "placeholder"
        case "outside":
            return "box"
        case "optimizer" | "housekeeping":
            return "state"
    assert unit.main is not None
    if unit.main.has("logs"):
        return "summary"
    return "state" if any(map(changes_variable, unit.nodes)) and not bodies_of(unit.main) else "op"


def makes_summary(unit: Unit) -> bool:
    return unit.main is not None and unit.main.has("summarizes")


def changes_variable(node: Node) -> bool:
    return node.definition.effect == "writes" and any(tensor.variable is not None for tensor in node.inputs)


def function_of(unit: Unit) -> str:
    """What the learner called, with an operator spelt as its function: "multiply"."""
    if unit.main and unit.role == "op" and len(unit.working) > 1 and (op := library_op(unit.main)):
        return op.name
    if unit.main is not None and (unit.is_part or not called(unit.call)):
        return type_word(unit.main)
    return function_word(unit.call)


def symbol_of(unit: Unit, outline: Outline) -> str:
    """What is written in the node. A literal operand is folded in: "× 2"."""
    if unit.role == "constant":
        return "c"
    if unit.role in ("placeholder", "parameter", "variable"):
        return ""
    if unit.role == "outside":
        return say("outline.outside")
    if unit.role == "gradients":
        return "∇"
    if unit.role == "housekeeping":
        return "save" if unit.call is not None and unit.call.function.startswith("Saver.") else "init"
    if kind_of(unit) == "summary":
        return outline.name(unit)
    node = sole_node(unit)
    if node is None or not node.definition.symbol or unit.role == "optimizer":
        return "update" if unit.role == "optimizer" else _FINE_PRINT.sub("", function_of(unit))
    symbol = node.definition.symbol
    sign = symbol if changes_variable(node) else infix_of(node)
    if len(node.inputs) == 2 and sign:
        symbol = sign
        left, right = (_literal_operand(tensor, outline) for tensor in node.inputs)
        if left and right:
            symbol = f"{left} {symbol} {right}"
        elif right or (left and node.has("commutes")):
            symbol = f"{symbol} {left or right}"
        elif left:
            symbol = f"{left} {symbol}"
    elif node.has("reduces") and (axis := _axis_of(node)):
        symbol = f"{symbol} axis {axis}" if len(f"{symbol} axis {axis}") <= LONGEST_SYMBOL else symbol
    return shorten(symbol, LONGEST_SYMBOL)


def infix_of(node: Node) -> str:
    """The operator of an op whose formula is like "{x} + {y}"."""
    if node.definition is ADD_N:
        return "+"
    match = re.fullmatch(r"\{\w+\} (\S{1,3}) \{\w+\}", node.definition.formula)
    return match[1] if match and not any(flag is True for flag in node.attrs.values()) else ""


def caption_of(unit: Unit, symbol: str) -> str:
    if unit.role in ("placeholder", "parameter", "constant", "variable"):
        return say(f"outline.{unit.role}")
    caption = "" if unit.role in ("outside", "housekeeping") else function_of(unit)
    return "" if symbol and _FINE_PRINT.sub("", caption) == symbol else shorten(caption, LONGEST_CAPTION)


def formula_of(unit: Unit, outline: Outline) -> str:
    """What the unit computes, in the names of its inputs."""
    node = sole_node(unit)
    if unit.role != "op":
        return ""
    if node is not None and (bodies_of(node) or node.has("branches")):
        choice = "" if node.definition is WHILE else f"{outline.name(node.inputs[0])}, "
        return f"{function_of(unit)}({choice}…)"
    if node is not None and changes_variable(node) and len(node.inputs) == 2:
        return f" {node.definition.symbol} ".join(map(outline.name, node.inputs))
    if called(unit.call) == "__getitem__" and not unit.is_part and (written := expression(unit.call)):
        return outline.subscripts.get(unit, written)
    written = "" if unit.inputs or unit.is_part else expression(unit.call)
    if node is not None and node.definition.formula and (infix_of(node) or not written):
        formula = filled(node.definition.formula, node, outline.name)
        axis = "" if "{axis}" in node.definition.formula else _axis_of(node)
        return f"{formula[:-1]}, axis={axis})" if axis and formula.endswith(")") else formula
    arguments = shorten(", ".join(_as_passed(unit, outline)), LONGEST_ARGUMENTS)
    return written or f"{function_of(unit)}({arguments})"


def _as_passed(unit: Unit, outline: Outline) -> list[str]:
    """The names of its inputs, which come in the order of use, in that of the call's arguments where it is known."""
    op, call = unit.main and library_op(unit.main), None if unit.is_part else syntax_of(unit.call)
    written = [*call.args, *(each.value for each in call.keywords)] if isinstance(call, ast.Call) else []
    passed: list[object] = [*op.operands] if op else [_TRIMMINGS.sub("", spelt_code(x)) for x in written]
    marks = [each.key if op else _TRIMMINGS.sub("", outline.name(each)) for each in unit.inputs]
    unmatched = (at for at in count() if at >= len(passed) or passed[at] not in marks)
    places = [passed.index(each) if each in passed else next(unmatched) for each in marks]
    return [outline.name(unit.inputs[at]) for at in sorted(range(len(places)), key=places.__getitem__)]


def input_labels(unit: Unit) -> list[str]:
    """For each input, a number or a word where their order matters."""
    node, count = sole_node(unit), len(unit.inputs)
    if unit.role == "variable":
        return [say("outline.initial_value")] * count
    if node is None or not 1 < count <= 4 or kind_of(unit) != "op":
        return [""] * count
    is_unordered = node.type == WHILE.type or node.has("branches", "commutes", "adds", "summarizes")
    return ["" if is_unordered else str(index + 1) for index in range(count)]


def sole_node(unit: Unit) -> Node | None:
    """The one node that does the unit's work, if there is just one."""
    return unit.working[0] if len(unit.working) == 1 else None


def shape_text(dims: shapes.Dims) -> str:
    """A shape beside a name. A scalar's is left out, and so is one of which nothing is known."""
    return str(tuple(dims)) if dims else ""


def _literal_operand(tensor: Tensor, outline: Outline) -> str:
    if tensor.key not in outline.literals:
        return ""
    text, is_name, *_ = outline.naming(tensor)
    if len(text) <= LONGEST_OPERAND or not tensor.dims:
        return text
    return shorten(text, LONGEST_OPERAND) if is_name else "[…]"


def _axis_of(node: Node) -> str:
    """The axis that an op works along, if it was given one."""
    axis = node.attrs.get("axis")
    axes = axis if isinstance(axis, tuple) else () if axis is None else (axis,)
    return str(axes[0] if len(axes) == 1 else list(axes)) if axes else ""
