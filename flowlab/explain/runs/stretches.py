"""Steps inside steps: each stretch of the timeline that stays in one call, layer, loop, turn or branch."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from flowlab.engine.backward import Backward
from flowlab.engine.nodes import Node
from flowlab.explain.boxes.box import Box
from flowlab.explain.places import is_skipped, original_node
from flowlab.explain.runs.long_loops import left_out
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.runs.timeline import Arrival, Back, Moment
from flowlab.messages import say
from flowlab.scene.scene import Phase

STEPPED_INTO = "call", "layer", "loop", "turn", "branch"


@dataclass(eq=False)
class Stretch:
    """The steps from `first` to `last`. What is `inside` it are shorter stretches, and the indices of steps."""

    box: Box
    backward: Backward | None  # None going forward.
    parent: "Stretch | None"
    first: int
    last: int
    inside: "list[Stretch | int]" = field(default_factory=list)

    @property
    def phase(self) -> Phase:
        return "backward" if self.backward is not None else "update" if self.box.is_update else "forward"

    def moments(self, outlined: OutlinedRun) -> list[Moment]:
        return outlined.timeline.moments[self.first : self.last + 1]

    def node(self, outlined: OutlinedRun) -> Node:
        """The loop, `cond` or call that ran it. Where Python did, the node that ends it."""
        holders = (stint.holder for stint in reversed(self.box.stints) if stint.kind != "layer")
        ending = outlined.timeline.moments[self.last if self.backward is None else self.first]
        return next(filter(None, holders), original_node(ending.node))


def top_level(outlined: OutlinedRun) -> list[Stretch | int]:
    top: list[Stretch | int] = []
    under_way: list[Stretch] = []
    for index, moment in enumerate(outlined.timeline.moments):
        backward = moment.backward if isinstance(moment, Back) else None
        boxes, kept = _boxes_around(moment, outlined), 0
        for stretch, box in zip(under_way, boxes, strict=False):
            if stretch.box is not box or stretch.backward is not backward:
                break
            stretch.last, kept = index, kept + 1
        del under_way[kept:]
        for box in boxes[kept:]:
            parent = under_way[-1] if under_way else None
            under_way.append(Stretch(box, backward, parent, index, index))
            (parent.inside if parent else top).append(under_way[-1])
        (under_way[-1].inside if under_way else top).append(index)
    return top


def all_in(items: list[Stretch | int]) -> Iterator[Stretch]:
    """Each before those inside it."""
    for item in items:
        if isinstance(item, Stretch):
            yield item
            yield from all_in(item.inside)


def share_label(arrival: Arrival, outlined: OutlinedRun) -> tuple[object, str]:
    """What a share of a gradient is counted by, and its name: the turn or the call that it comes from, or its op."""
    node = arrival.visit.node
    unit, maker = outlined.outline.unit_of[node], outlined.outline.maker(arrival.tensor)
    if is_skipped(node):
        return unit, skipped_label(node)
    own = outlined.boxes.around(maker) if maker else []
    boxes = [box for box in outlined.boxes.around(unit) if box not in own]
    turns, calls = ([box for box in boxes if box.kind in kinds] for kinds in (("turn",), ("call", "layer")))
    box = next(iter(turns or calls[-1:]), None)
    return (unit, outlined.name(unit)) if box is None else (box, box.label)


def skipped_label(middle: Node) -> str:
    return say("nesting.middle", count=left_out(middle))


def _boxes_around(moment: Moment, outlined: OutlinedRun) -> list[Box]:
    """An optimizer's updates are of the top level, and a long loop's middle is one step of the loop."""
    if moment.unit.role != "op":
        return []
    boxes = [box for box in outlined.boxes.around(moment.unit) if box.kind in STEPPED_INTO]
    if is_skipped(moment.node):
        return boxes[:-1] if boxes and boxes[-1].kind == "turn" else boxes
    is_closed_loop = any(box.kind == "loop" for box in boxes) and not any(x.kind == "turn" for x in boxes)
    return [] if is_closed_loop else boxes
