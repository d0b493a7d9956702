"""What is written on a folded box, and on the title line of an open one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from flowlab.scene.diagram import DiagramNode, Group
from flowlab.scene.numbers import shorten
from flowlab.view.markup import Markup
from flowlab.view.svg.pen import SHAPE_SIZE, code_width, prose_width, write

LONGEST_LABEL, LONGEST_FACT, LONGEST_REASON = 30, 24, 40
SURELY_SHOWN = 18  # Characters of a scope's name. It does not widen the frame for more.
FACT_HEIGHT = 15.0
TWISTY = 14.0
SPACING = 12.0
DIM_KINDS = "scope", "region", "chain"

Opening = tuple[float, float]  # From left to right.


class Phrase(NamedTuple):
    text: str
    style: str

    @property
    def width(self) -> float:
        if self.style.startswith("name"):
            return code_width(self.text)
        return code_width(self.text, SHAPE_SIZE) if self.style == "dimensions" else prose_width(self.text)

    def draw(self, left: float, y: float) -> Markup:
        return write(left, y, self.text, *self.style.split(), "start")


def facts(node: DiagramNode) -> list[Phrase]:
    """The lines under the name of a folded layer or call. Any other box has only its caption."""
    group = node.folds
    if not group or not (group.shape or group.parameters):
        return []
    lines = (
        (group.subtitle, "subtitle"),
        (group.shape, "dimensions"),
        (group.parameters or node.caption, "small"),
    )
    return [Phrase(shorten(text, LONGEST_FACT), style) for text, style in lines if text]


def least_title_width(group: Group) -> float:
    """An open box is at least this wide."""
    label = shorten(group.label, LONGEST_LABEL)
    if not group.reason:
        return TWISTY + code_width(label[:SURELY_SHOWN])
    return TWISTY + code_width(label) + SPACING + prose_width(shorten(group.reason, LONGEST_REASON))


def title_line(group: Group, clear: Sequence[Opening], indent: float) -> list[tuple[float, Phrase]]:
    """The name and the reason, and as many of the facts as there is room for, each with where it begins.

    They keep to the `clear` stretches of the line, which come from left to right.
    """
    name = Phrase(shorten(group.label, LONGEST_LABEL), "name dim" if group.kind in DIM_KINDS else "name")
    said = (group.subtitle, "small"), (group.shape, "dimensions"), (group.parameters, "small")
    wanted = [(name, 2), (Phrase(shorten(group.reason, LONGEST_REASON), "small"), 2)]
    wanted += [(Phrase(text, style), LONGEST_FACT) for text, style in said]
    line: list[tuple[float, Phrase]] = []
    for phrase, shortest in (each for each in wanted if each[0].text or each[0] is name):
        start = line[-1][0] + line[-1][1].width + SPACING if line else -math.inf
        rooms = [(max(left + indent * (not line), start), right) for left, right in clear]
        widest = max(rooms, key=lambda room: room[1] - room[0])
        while phrase.width > widest[1] - widest[0] and phrase.text[shortest:]:
            phrase = phrase._replace(text=shorten(phrase.text, len(phrase.text) - 1))
        fitting = [left for left, right in rooms if left + phrase.width <= right]
        if fitting or not line:
            line.append(((fitting or widest)[0], phrase))
    return line
