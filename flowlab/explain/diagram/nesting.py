"""The box that each unit of a picture is in, which folding changes until the picture is no longer crowded."""

import itertools
import math
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from flowlab.explain.boxes.box import CALL_KINDS, Box, boxes_to
from flowlab.explain.boxes.parts import in_parts, part_label
from flowlab.explain.naming.names import is_learners_own
from flowlab.explain.outline.units import Unit, is_working
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.scene.diagram import GroupKind

MOST_VISIBLE = 25
MOST_INITIALIZED = 4


class Nesting:
    """`pinned` units stay in sight. Its boxes are copies of the run's, because folding moves them."""

    def __init__(self, outlined: OutlinedRun, pinned: Collection[Unit]) -> None:
        self.outlined, self.units, self.pinned = outlined, outlined.units, pinned
        self.box_of = _copied_boxes(outlined)
        self.before = {unit: outlined.outline.prerequisites(unit) for unit in self.units}
        self.wraps = False  # A row of layers or turns wraps, however long it is.
        self._numbers = itertools.count()

    def around(self, unit: Unit) -> list[Box]:
        return boxes_to(self.box_of[unit])

    def outermost_folded(self, unit: Unit) -> Box | None:
        return next((box for box in self.around(unit) if box.folded), None)

    def fold(
        self, items: Iterable[Unit | Box], label: str, kind: GroupKind, parent: Box | None = None
    ) -> Box:
        """Put some units and boxes into a new box."""
        box = Box(f"{kind} {next(self._numbers)}", label, kind, parent, folded=True)
        for item in items:
            if isinstance(item, Box):
                item.parent = box
            else:
                self.box_of[item] = box
        return box

    def is_crowded(self, most_ranks: float = math.inf, most_visible: int = MOST_VISIBLE) -> bool:
        seen: dict[Unit, Unit | Box] = {}
        ranks: dict[Unit, int] = {}
        for unit in self.units:
            box = self.outermost_folded(unit)
            seen[unit] = unit if box is None or (unit in self.pinned and box.kind not in CALL_KINDS) else box
            earlier = (each for each in self.before[unit] if each in ranks)
            ranks[unit] = max((ranks[each] + (seen[each] is not seen[unit]) for each in earlier), default=1)
        is_long = max(ranks.values(), default=0) > most_ranks and not self.wraps
        return is_long or len(set(seen.values())) > most_visible

    def untangle(self) -> None:
        """Split each box that a path leaves and enters again."""
        wired = {unit: self.before[unit] if has_wires(unit, self.outlined) else [] for unit in self.units}
        paths = in_parts({unit: self.around(unit) for unit in self.units}, wired)
        sizes = Counter(tuple(path[:depth]) for path in paths.values() for depth in range(1, len(path) + 1))
        made: dict[tuple[tuple[Box, int], ...], Box] = {}
        for unit, path in paths.items():
            parent = None
            for depth, (box, part) in enumerate(path, 1):
                key = tuple(path[:depth])
                is_whole, is_alone = not any(number for _, number in key), sizes[key] == 1
                if part and is_alone and box.kind in ("region", "chain"):
                    continue
                if key not in made and not is_whole:
                    made[key] = replace(
                        box,
                        id=f"{box.id} part {next(self._numbers)}",
                        label=box.label if box.kind == "region" else part_label(box.label, part),
                        parent=parent,
                        folded=box.folded and not is_alone,
                    )
                parent = made.get(key, box)
            self.box_of[unit] = parent


def _copied_boxes(outlined: OutlinedRun) -> dict[Unit, Box | None]:
    """The innermost box of each unit. A turn of just one op gets none."""
    turns = Counter(box.parent for box in outlined.boxes if box.kind == "turn")
    plain = {loop for loop, count in turns.items() if loop and sum(map(is_working, loop.units)) == count}
    copies: dict[Box | None, Box | None] = {None: None}
    for box in outlined.boxes:
        parent = copies[box.parent]
        is_one_op_each = box.kind == "turn" and box.parent in plain
        copies[box] = parent if is_one_op_each else replace(box, parent=parent)
    return {unit: copies[next(reversed(outlined.boxes.around(unit)), None)] for unit in outlined.units}


def has_wires(unit: Unit, outlined: OutlinedRun) -> bool:
    """An initializer or a saver has them only if it works on a few variables, none of them in a layer."""
    if unit.role != "housekeeping":
        return True
    earlier = outlined.outline.prerequisites(unit)
    variables = (each.outputs[0].variable for each in earlier if each.role == "variable")
    return len(earlier) <= MOST_INITIALIZED and all(map(is_learners_own, variables))
