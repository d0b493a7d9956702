"""From an outline to its boxes."""

from collections.abc import Callable, Sequence

from flowlab.engine.graph import Graph
from flowlab.engine.nodes import Node
from flowlab.explain.boxes.box import Box, Boxes
from flowlab.explain.boxes.choosing import choose
from flowlab.explain.boxes.contents import fill, mark_update_loops, settle_sources
from flowlab.explain.boxes.paths import StintPaths
from flowlab.explain.boxes.stints import Stint
from flowlab.explain.boxes.titles import Title, title_of, told_apart
from flowlab.explain.boxes.turns import loop_subtitle, loop_word, turn_labels
from flowlab.explain.outline.ownership import bodies_of
from flowlab.explain.outline.units import Outline, Unit
from flowlab.messages import say
from flowlab.ops.control_flow.loop_node import WHILE
from flowlab.scene.diagram import GroupKind

_BODIES = "then_branch", "else_branch", "cond", "body"


def boxes_of(outline: Outline, units: Sequence[Unit], is_passed_over: Callable[[Node, Graph], bool]) -> Boxes:
    """`is_passed_over` tells whether a node ran without entering one of its branches."""
    paths = StintPaths(units)
    made: dict[tuple[Box | None, Stint], Box] = {}
    innermost: dict[Unit, Box | None] = {}
    for unit, around in choose({unit: paths.of(unit) for unit in units}, outline).items():
        box = None
        for candidate in around:
            # Inputs stay in sight.
            if unit.role != "placeholder" or candidate.stint.kind in ("scope", "body"):
                key = box, candidate.stint
                box = made.get(key) or made.setdefault(key, _box(candidate.stints, box, is_passed_over))
        innermost[unit] = box
    mark_update_loops(innermost, outline)
    settle_sources(innermost, outline)
    boxes = Boxes(innermost)
    fill(boxes, units, outline)
    for parent in (None, *boxes):
        _entitle(boxes.inside(parent), boxes)
    return boxes


def _box(stints: list[Stint], parent: Box | None, is_passed_over: Callable[[Node, Graph], bool]) -> Box:
    first = stints[0]
    if first.kind == "body" and first.holder is not None:
        is_loop, body = first.holder.definition is WHILE, bodies_of(first.holder).get(first.name)
        is_left = not is_loop and body is not None and is_passed_over(first.holder, body)
        label = say(f"outline.{first.name}") if first.name in _BODIES else first.name
        reason = say("reasons.branch") if is_left else ""
        return Box("", label, "loop" if is_loop else "branch", parent, reason=reason, stints=stints)
    order: tuple[GroupKind, ...] = "turn", "loop", "layer", "call", "scope"
    kind = next(kind for kind in order if any(stint.kind == kind for stint in stints))
    return Box("", "", kind, parent, holds_gradients=first.is_gradients, stints=stints)


def _entitle(siblings: list[Box], boxes: Boxes) -> None:
    """Give labels and ids to some boxes that lie side by side."""
    turns = [box for box in siblings if box.kind == "turn"]
    for box, (label, number) in zip(turns, turn_labels([box.stints[0] for box in turns]), strict=True):
        title = _title(box, boxes)
        box.label, box.turn, box.subtitle = label, number, title.subtitle or title.word
    others = [box for box in siblings if not box.label]
    titles = [_title(box, boxes) for box in others]
    for box, title, label in zip(others, titles, told_apart(titles), strict=True):
        is_said = title.word in label or box.kind == "loop"
        box.label, box.subtitle = label, title.subtitle or ("" if is_said else title.word)
        box.stem = title.choices[-1] if box.is_shared else label
    taken: set[str] = set()
    for box in siblings:
        box.id = f"{box.parent.id if box.parent else ''}{box.label}/"
        while box.id in taken:
            box.id += "/"
        taken.add(box.id)


def _title(box: Box, boxes: Boxes) -> Title:
    is_layer = box.kind == "layer" and not any(each.kind == "layer" for each in boxes.inside(box))
    title = title_of(box.stints, is_layer=is_layer, is_shared=box.is_shared)
    if box.kind != "loop":
        return title
    if box.applies_gradients:
        return Title(title.choices or [say("boxes.update")], say("boxes.by_hand"))
    loop = box.stints[-1]
    subtitle = loop_subtitle(loop, [each.stints[0] for each in boxes.inside(box) if each.kind == "turn"])
    word = loop_word(loop)
    is_layers_own = box.parent is not None and box.parent.kind == "layer" and box.parent.label == word
    return Title(title.choices or ["for t" if is_layers_own else word], subtitle)
