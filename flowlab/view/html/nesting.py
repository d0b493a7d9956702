"""What a run with boxes to step into adds to the explorer: a breadcrumb, three buttons, and rows of steps."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from flowlab.messages import say
from flowlab.scene.scene import Scene, SceneStretch
from flowlab.view.graph.nodes import PHASE_TONES
from flowlab.view.html.buttons import button, icon
from flowlab.view.markup import Markup, rich, tag
from flowlab.view.svg.pen import code_width

TRACK_WIDTH = 690  # In a cell of the usual width.
FEWEST_LEGIBLE = 5  # Characters of a name that is cut short.
MOST_ON_ONE_LINE = 6
MOST_LABELLED = 18
MOST_NUMBERED = 34
WIDEST = 2.5  # A stretch's chip is at most as wide as this many steps'.
KEYS = {"into": "I", "over": "N", "out": "U"}

StepOrStretch = SceneStretch | int  # A stretch, or the index of a step.


def step_bar(pickers: Sequence[Markup]) -> Markup:
    """`nesting.js` writes the breadcrumb."""
    buttons = [
        button(name, [icon(name), say(f"nesting.{name}"), tag("kbd", key)], aria_keyshortcuts=key)
        for name, key in KEYS.items()
    ]
    trail = tag("nav.trail", aria_label=say("nesting.breadcrumb"), data_root=say("nesting.run"))
    return tag("div.band.step-bar", trail, pickers, tag("div.form", buttons))


class Levels:
    """The steps of a scene, level by level."""

    def __init__(self, scene: Scene) -> None:
        self._steps, self._stretches = scene.steps, scene.stretches
        self._numbers = {id(each): number for number, each in enumerate(scene.stretches)}
        self._starting = {(each.parent, each.first): each for each in scene.stretches}
        self.top = self._inside(None, 0, len(scene.steps) - 1)

    def edges(self) -> list[float]:
        """Where each step begins along the top row, from 0, and where the last one ends, at 1."""
        widths = [weight(item) / length(item) for item in self.top for _ in range(length(item))]
        total = sum(widths)
        return [0, *(round(each / total, 5) for each in accumulate(widths))]

    def phase(self, item: StepOrStretch) -> str:
        return (self._steps[item] if isinstance(item, int) else item).phase

    def scope(self, item: StepOrStretch) -> str:
        """What to write under its chip. A stretch's chip has the name already, and updates are many and narrow."""
        return self._steps[item].group if isinstance(item, int) and self.phase(item) != "update" else ""

    def chips(self, items: Sequence[StepOrStretch], *, is_top: bool = False) -> Markup:
        room = sum(map(weight, items)) if is_top else len(items)
        is_roomy = len(items) <= MOST_ON_ONE_LINE and room <= 1.5 * MOST_ON_ONE_LINE
        density = "roomy" if is_roomy else "labelled" if room <= MOST_LABELLED else "dense"
        chips = [self._chip(item, density, room, is_top) for item in items]
        return tag(f"div.track.chips.chips-{density}", chips)

    def rows(self) -> list[Markup]:
        """One for each stretch, hidden until the learner is at it or in it."""
        return [self._row(number, each) for number, each in enumerate(self._stretches)]

    def _row(self, number: int, stretch: SceneStretch) -> Markup:
        is_reversed = stretch.kind == "loop" and stretch.phase == "backward"
        entered = say("nesting.inside_backward" if is_reversed else "nesting.inside", name=stretch.label)
        offered = say("nesting.inside_ahead", name=stretch.label)
        note = tag("span.note", tag("span.entered", rich(entered)), tag("span.offered", rich(offered)))
        chips = self.chips(self._inside(number, stretch.first, stretch.last))
        tone = PHASE_TONES[stretch.phase]
        return tag(f"div.level.{tone}", tag("div.funnel"), note, chips, data_level=number, hidden=True)

    def _inside(self, parent: int | None, first: int, last: int) -> list[StepOrStretch]:
        items: list[StepOrStretch] = []
        while first <= last:
            items.append(self._starting.get((parent, first), first))
            first += length(items[-1])
        return items

    def _chip(self, item: StepOrStretch, density: str, room: float, is_top: bool) -> Markup:
        grows, is_numbered = weight(item) if is_top else 1, room <= MOST_NUMBERED
        target: dict[str, Any]
        if isinstance(item, int):
            number, label = str(item + 1), self._steps[item].label
            full, brief = [number, self._steps[item].statement or label], [number] * is_numbered
            target = {"data_step": item, "data_name": label if self._stretches else None}
        else:  # A turn is better known by its own number than by its steps'.
            number = "–".join(str(step + 1) for step in dict.fromkeys((item.first, item.last)))
            label, share = item.label, grows / room
            name = legible(_brief(label, is_numbered), share) or legible(number, share)
            full, brief = [number, label], [name] * (room <= MOST_NUMBERED * grows)
            target = {"data_stretch": self._numbers[id(item)]}
        parts = [tag("span", each) for each in (brief if density == "dense" else full)]
        words, tone = say("view.step_number", number=number, label=label), PHASE_TONES[self.phase(item)]
        style = f"flex-grow:{grows}" if grows > 1 else None
        return tag(f"button.{tone}", parts, tabindex=-1, title=words, aria_label=words, style=style, **target)


def legible(name: str, share: float) -> str:
    """The name, or nothing if so little of it would show, in that share of the track, that it means nothing."""
    return name if code_width(name[:FEWEST_LEGIBLE], 11) <= share * TRACK_WIDTH else ""


def _brief(label: str, has_room: bool) -> str:
    """Of `t = 2` the 2, and where chips are narrow, also of `dense_2`."""
    number = re.search(r"(?<== )-?\d+$" if has_room else r"\d+$", label)
    return number[0] if number else label


def length(item: StepOrStretch) -> int:
    return 1 if isinstance(item, int) else item.last - item.first + 1


def weight(item: StepOrStretch) -> float:
    return min(length(item), WIDEST)
