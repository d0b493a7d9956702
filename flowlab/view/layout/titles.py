"""Where the words of an open box's title stand: between the wires that come in through its top."""

from typing import NamedTuple

import numpy as np

from flowlab.view.layout.placement import PlacedRow
from flowlab.view.layout.routing import Routing
from flowlab.view.signs.box_faces import TWISTY, Phrase, title_line
from flowlab.view.svg.pen import Rect

CLEARANCE = 6.0  # Between a wire and a word.


class PlacedTitle(NamedTuple):
    phrases: list[tuple[float, Phrase]]  # Each with its left end.
    y: float
    indent: float

    @property
    def bounds(self) -> Rect:
        (first, _), (last, phrase) = self.phrases[0], self.phrases[-1]
        return Rect(first - self.indent - 2, self.y - 8, last + phrase.width, self.y + 7)


def titles(placement: PlacedRow, routing: Routing, has_twisty: bool) -> dict[str, PlacedTitle]:
    if not placement.groups:
        return {}
    xs, ys = np.concatenate([np.zeros((0, 2)), *routing.courses]).T
    found, indent = {}, TWISTY if has_twisty else 2
    for name, frame in placement.groups.items():
        left, right, y = frame.left + 8, frame.right - 2, frame.top + 13
        crossings = np.sort(xs[(abs(ys - y) < 7) & (left < xs) & (xs < right)]).tolist()
        starts = [left, *(x + CLEARANCE for x in crossings)]
        clear = [*zip(starts, [*(x - CLEARANCE for x in crossings), right], strict=True)]
        found[name] = PlacedTitle(title_line(placement.folded.groups[name], clear, indent), y, indent)
    return found
