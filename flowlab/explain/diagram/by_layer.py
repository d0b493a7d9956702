"""Which calls, layers and turns start folded: a model opens by layer, and a small program stays open."""

import math
from collections.abc import Collection

from flowlab.explain.boxes.box import CALL_KINDS, Box, boxes_to
from flowlab.explain.diagram.nesting import MOST_VISIBLE, Nesting
from flowlab.explain.outline.units import is_working
from flowlab.explain.walks import collected

MOST_IN_MODEL = 12  # With more in sight, its blocks fold too.
MOST_OPEN_OPS = 6  # Of a loop over scalars.


def fold_by_layer(
    nesting: Nesting, boxes: Collection[Box], spared: Collection[Box], most_ranks: int, *, has_arrays: bool
) -> None:
    """Boxes of one height fold together, the lowest first. `spared` boxes stay open."""
    heights = _heights(boxes)
    layers = [box for box in boxes if box.kind == "layer" and any(each.dims for each in box.weights)]
    is_model = sum(not heights[box] for box in layers) > 1
    long_loops = {x for x in boxes if x.kind == "loop" and sum(map(is_working, x.units)) > MOST_OPEN_OPS}
    for box in boxes:
        if box.kind == "turn":
            box.folded = has_arrays or box.parent in long_loops or bool(box.weights)
        elif box.kind in CALL_KINDS and not heights[box]:
            box.folded = is_model or _is_librarys(box)
        box.folded &= box not in spared

    def is_row() -> bool:
        return sum(box.folded and box.kind in CALL_KINDS for box in boxes) > 1

    whole = _whole_models(boxes, heights)
    for height in sorted(set(heights.values())):
        limits = (math.inf, MOST_IN_MODEL) if is_row() else (most_ranks, MOST_VISIBLE)
        if not nesting.is_crowded(*limits):
            break
        for box in boxes:
            if box.kind in CALL_KINDS and heights[box] == height and box not in whole and box not in spared:
                box.folded = True
    nesting.wraps = is_row()


def _whole_models(boxes: Collection[Box], heights: dict[Box, int]) -> set[Box]:
    """The one call that holds all the layers, then the one inside it that does, and so on. These stay open."""
    parts = (box for box in boxes if box.kind in ("layer", "turn") or (box.kind == "call" and heights[box]))
    outer_calls = {box: [x for x in boxes_to(box.parent) if x.kind in CALL_KINDS] for box in parts}
    inside = collected((calls[-1] if calls else None, box) for box, calls in outer_calls.items())
    whole, outer = set(), None
    while len(inside[outer]) == 1 and heights[outer := inside[outer][0]]:
        whole.add(outer)
    return whole


def _heights(boxes: Collection[Box]) -> dict[Box, int]:
    """How many levels of calls, layers and turns each box has inside it."""
    heights = dict.fromkeys(boxes, 0)
    for box in reversed([*boxes]):
        if box.parent is not None:
            heights[box.parent] = max(heights[box.parent], heights[box] + (box.kind in CALL_KINDS))
    return heights


def _is_librarys(box: Box) -> bool:
    """The learner wrote such a layer as one call, and never saw its ops."""
    return any(
        stint.kind == "layer" and (stint.enclosure is None or stint.enclosure.call) for stint in box.stints
    )
