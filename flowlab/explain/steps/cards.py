"""What the three kinds of step have in common: a tensor on a card, and a unit as a statement."""

import re
from collections.abc import Callable, Iterable, Sequence

from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.explain.digits import USUAL, Precision
from flowlab.explain.naming.names import expression
from flowlab.explain.outline.glyphs import formula_of, shape_text
from flowlab.explain.outline.units import Unit
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.wording import Item, code, separated
from flowlab.messages import say
from flowlab.scene.blocks import Block, Card, Equation, Text
from flowlab.scene.numbers import SIGNIFICANT_DIGITS

MOST_CARDS = 4


def card(
    tensor: Tensor,
    outlined: OutlinedRun,
    digits: int = SIGNIFICANT_DIGITS,
    by: Node | None = None,
    *,
    solid: bool = False,
) -> Card:
    """Given `by`, with the value that this node found."""
    value = outlined.value(tensor)
    return Card(
        symbol="" if is_bare_literal(tensor, outlined) else code(outlined.name(tensor)),
        value=outlined.shown(tensor, digits, by),
        note="" if value is None or value.size <= 1 else code(shape_text(value.shape)),
        tone="feed" if outlined.results.is_fed(tensor) else "forward",
        solid=solid,
    )


def is_bare_literal(tensor: Tensor, outlined: OutlinedRun) -> bool:
    return tensor.key in outlined.outline.literals and not outlined.outline.naming(tensor).given


def chained(sides: Iterable[str], result: str, digits: Precision = USUAL) -> str:
    """Equal expressions, each written once, and what they come to."""
    written = [each for each in dict.fromkeys(sides) if each and each != result]
    return f"{' = '.join(written)} {digits.sign} {result}" if written else result


def rounding_note(digits: Precision, result: Array | None) -> list[Block]:
    """Why an equation of single numbers says ≈."""
    if digits.sign != "≈" or result is None or result.size > 1:
        return []
    return [Text(say("steps.rounded", dtype=result.dtype.name), muted=True)]


def row_of(
    things: Sequence[Item], card_of: Callable[[Item], Card], most: int = MOST_CARDS
) -> list[Card | str]:
    """A card for each of the first few."""
    return [*separated(map(card_of, things[:most]), ","), *[", …"] * (len(things) > most)]


def arrow(inputs: Sequence[Card | str], outputs: Sequence[Card | str]) -> Equation:
    return Equation((*inputs, *["→"] * bool(inputs and outputs), *outputs))


def statement(unit: Unit, outlined: OutlinedRun) -> str:
    """The unit as the learner wrote it: "size = pred ** 2"."""
    written = "" if unit.is_part else expression(unit.call)
    if not written or written.endswith("…"):
        written = formula_of(unit, outlined.outline) or written or outlined.name(unit)
    # As in `total += x`.
    if not outlined.outline.naming(unit).given or re.match(r"[\w.]+ [-+*/@%]{1,2}= ", written):
        return written
    return f"{first_few(unit.outputs, outlined.name, 3) or outlined.name(unit)} = {written}"


def first_few(tensors: Sequence[Tensor], spell: Callable[[Tensor], str], most: int = MOST_CARDS) -> str:
    return ", ".join([*map(spell, tensors[:most]), *["…"] * (len(tensors) > most)])


def is_scalar(tensors: Iterable[Tensor], outlined: OutlinedRun) -> bool:
    """Whether all have values, each a single number."""
    return all((value := outlined.value(tensor)) is not None and value.ndim == 0 for tensor in tensors)
