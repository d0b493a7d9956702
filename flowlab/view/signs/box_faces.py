"""What is written on a folded box, and on the title line of an open one."""

from typing import NamedTuple

from flowlab.scene.diagram import DiagramNode, Group
from flowlab.scene.numbers import shorten
from flowlab.view.markup import Markup, join
from flowlab.view.svg.pen import SHAPE_SIZE, Rect, code_width, prose_width, write

LONGEST_LABEL, LONGEST_FACT, LONGEST_REASON = 30, 24, 40
SURELY_SHOWN = 18  # Characters of a scope's name. It does not widen the frame for more.
FACT_HEIGHT = 15.0
TWISTY = 14.0
SPACING = 12.0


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


def title_line(group: Group, frame: Rect) -> list[Phrase]:
    """The name and the reason, and as many of the facts as there is room for."""
    room = frame.width - TWISTY - 10
    label = shorten(group.label, LONGEST_LABEL)
    while code_width(label) > room and label[2:]:
        label = shorten(label, len(label) - 1)
    line = [Phrase(label, "name dim" if group.kind in ("scope", "region", "chain") else "name")]
    line += [Phrase(shorten(group.reason, LONGEST_REASON), "small")] * bool(group.reason)
    said = (group.subtitle, "small"), (group.shape, "dimensions"), (group.parameters, "small")
    for phrase in (Phrase(text, style) for text, style in said if text):
        left = room - line_width(line) - SPACING
        while phrase.width > left and phrase.text[LONGEST_FACT:]:
            phrase = phrase._replace(text=shorten(phrase.text, len(phrase.text) - 1))
        line += [phrase] * (phrase.width <= left)
    return line


def line_width(line: list[Phrase]) -> float:
    return sum(phrase.width + SPACING for phrase in line) - SPACING


def draw_line(line: list[Phrase], left: float, y: float) -> Markup:
    return join(phrase.draw(left + line_width(line[:at]) + SPACING, y) for at, phrase in enumerate(line))
