"""Small pieces of a view's sentences: code, lists of names, and formulas with their operands filled in."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Operand, Tensor
from flowlab.explain.naming.names import bracketed, outermost
from flowlab.messages import say
from flowlab.ops.math.arithmetic import ADD_N
from flowlab.scene.numbers import MINUS

MOST_NAMES = 6
Item = TypeVar("Item")
Separator = TypeVar("Separator")
_FIELD = re.compile(r"\{(\w+)\}")
_MARKUP = re.compile(r"`([^`]*)`|\*\*|\[\[\w+:|\]\]")


def code(text: str) -> str:
    """Text that a view shows exactly as it is."""
    return "`" + text.replace("`", "'") + "`"


def plain(rich: str) -> str:
    """A sentence without its markup."""
    return _MARKUP.sub(lambda match: match[1] or "", rich)


def listed(names: Sequence[str], most: int = MOST_NAMES) -> str:
    """`a`, `b`, `c` and 4 more."""
    if len(names) <= most + 1:
        return ", ".join(map(code, names))
    return say("outline.and_more", names=", ".join(map(code, names[:most])), count=len(names) - most)


def operands_in(formula: str, node: Node) -> list[Tensor]:
    """The node's inputs and outputs that a formula mentions."""
    found = (tensor for field in _FIELD.findall(formula) for tensor in _operands(field, node))
    return list({tensor.key: tensor for tensor in found}.values())


def fields_in(formula: str, node: Node) -> dict[str, Tensor]:
    """The tensor that each field of a formula stands for, where that is just one."""
    found = {field: _operands(field, node) for field in _FIELD.findall(formula)}
    return {field: tensors[0] for field, tensors in found.items() if len(tensors) == 1}


def filled(formula: str, node: Node, spell: Callable[[Tensor], str]) -> str:
    """A formula with each operand as `spell` writes it: by name, or as a number."""

    def fill(match: re.Match[str]) -> str:
        if match[1] == "g":
            return "G"
        texts = [spell(tensor) for tensor in _operands(match[1], node)]
        if not texts:
            return str(node.attrs.get(match[1], match[1]))
        before, after = formula[: match.start()].rstrip()[-1:], formula[match.end() :].lstrip()[:1]
        if len(texts) > 1:
            return ", ".join(texts) if before == "(" else f"({', '.join(texts)})"
        if after in ("²", "³") and re.fullmatch(r"[\d.]+e−?\d+", texts[0]):
            return f"({texts[0]})"  # Or the power would seem to be the exponent's.
        is_free = before in "(," and after in "),"
        is_term = before in "(,+−" and after in "),+−" and not re.search(r"[-−+<>=&| ]", outermost(texts[0]))
        return texts[0] if is_free or is_term else bracketed(texts[0])

    if node.definition is ADD_N and formula == node.definition.formula:
        return " + ".join(bracketed(spell(tensor)) for tensor in node.inputs)
    return _FIELD.sub(fill, formula)


def _operands(field: str, node: Node) -> Sequence[Tensor]:
    if field == "out":
        return node.outputs[:1]
    for index, name in enumerate(node.definition.inputs):
        if name.lstrip("*") == field:
            return node.inputs[index:] if name.startswith("*") else node.inputs[index : index + 1]
    return ()


def factor(text: str) -> str:
    """A value beside an operator. A negative or a complex number needs brackets."""
    return f"({text})" if text.startswith(MINUS) or text.endswith("j") else text


def circled(index: int) -> str:
    """① for 0."""
    return chr(ord("①") + index) if index < 20 else f"({index + 1})"


def abridged(parts: Sequence[str], most: int) -> str:
    """Bare names in a call: a, b, c, …"""
    return ", ".join(parts if len(parts) <= most + 1 else [*parts[:most], "…"])


def separated(items: Iterable[Item], separator: Separator) -> list[Item | Separator]:
    """The items, with the separator between each two."""
    return [each for item in items for each in (separator, item)][1:]


def parameters_text(variables: Iterable[Operand]) -> str:
    count = parameter_count(variables)
    return say("boxes.parameters", count=count if count == 1 else f"{count:,}")


def parameter_count(variables: Iterable[Operand]) -> int:
    return sum(math.prod(size or 0 for size in each.dims or ()) for each in variables)
