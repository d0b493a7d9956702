"""Folding what is merely long: a row of turns or layers, a line of many ops, or a chain."""

import itertools
import math
import re
from collections.abc import Collection

from flowlab.explain.boxes.box import CALL_KINDS, Box
from flowlab.explain.diagram.nesting import Nesting
from flowlab.explain.naming.source import written_at
from flowlab.explain.outline.glyphs import function_of
from flowlab.explain.outline.units import SOURCES, Unit, is_working
from flowlab.explain.walks import collected, grouped
from flowlab.messages import say
from flowlab.scene.numbers import shorten

MOST_RANKS = 8  # A longer path than this is worth folding a scope for.
MOST_RANKS_UNCHAINED = 14
FEWEST_STACKED = 3
LONGEST_END = 12  # Of each name in a label such as "h1 … logits".
MOST_TURNS = 8
MOST_LAYERS = 16
KEPT_AT_ENDS = 2
STRETCHES = 4  # A long sequence folds into this many boxes, each of which may fold in the same way.

TopItem = tuple[Unit | Box, Unit]  # Something at the top of the picture, and the last unit in it.


def shorten_rows(nesting: Nesting, boxes: Collection[Box]) -> None:
    """Of very many turns or layers in a row, the first and last few stay in sight."""
    working = (box for box in boxes if box.kind in CALL_KINDS and any(map(is_working, box.units)))
    for parent, row in grouped(working, lambda box: box.parent).items():
        if len(row) > (MOST_TURNS if row[0].kind == "turn" else MOST_LAYERS):
            _fold_row(nesting, row[KEPT_AT_ENDS:-KEPT_AT_ENDS], parent)


def _fold_row(nesting: Nesting, row: list[Box], parent: Box | None) -> None:
    start, end = (nesting.units.index(next(filter(is_working, box.units))) for box in (row[0], row[-1]))
    between = [x for x in nesting.units[start:end] if nesting.box_of[x] is parent and x.role == "op"]
    label = _span(row[0].label, row[-1].label.rpartition(" = ")[2])
    stretch = nesting.fold([*row, *between], label, "chain", parent)
    key = "boxes.turn_count" if row[0].kind == "turn" else "boxes.call_count"
    stretch.subtitle = say(key, count=len(row))
    size = math.ceil(len(row) / STRETCHES)
    for start in range(0, len(row) if len(row) > MOST_LAYERS else 0, size):
        _fold_row(nesting, row[start : start + size], stretch)


def fold_statements(nesting: Nesting, most_ranks: int) -> None:
    """Fold the lines of code with most ops, one box a line, provided that this is enough."""
    loose = (x for x in nesting.units if x.role == "op" and not nesting.box_of[x] and x not in nesting.pinned)
    lines = collected(((place.file, place.line), unit) for unit in loose if (place := written_at(unit.call)))
    statements = sorted((units for units in lines.values() if units[1:]), key=len, reverse=True)
    before = dict(nesting.box_of)
    for units in statements[:MOST_RANKS]:
        if not nesting.is_crowded(most_ranks):
            return
        nesting.fold(units, _span(function_of(units[0]), function_of(units[-1])), "chain")
    if nesting.is_crowded(MOST_RANKS):
        nesting.box_of = before


def stack_siblings(nesting: Nesting) -> None:
    """Boxes in a row with one name, such as layer_1, layer_2 and layer_3, become "layer × 3"."""

    def stem(item: TopItem) -> str:
        box = item[0]
        label = box.label if isinstance(box, Box) and box.kind in ("scope", "layer") else ""
        return re.sub(r"_?\d+$", "", label)

    for name, row in itertools.groupby(top_items(nesting), stem):
        if name and len(items := list(row)) >= FEWEST_STACKED:
            fold_stretches(nesting, items, nesting.fold(dict(items), f"{name} × {len(items)}", "scope"))


def top_items(nesting: Nesting) -> list[TopItem]:
    """What could still be folded, in the order it was written. A source goes with its first user."""
    place = {unit: index for index, unit in enumerate(nesting.units)}
    for unit in reversed(nesting.units):
        if unit.role != "housekeeping":
            place.update({each: place[unit] for each in nesting.before[unit] if each.role in SOURCES})
    items: dict[Unit | Box, Unit] = {}
    for unit in sorted(nesting.units, key=place.__getitem__):
        top = next(iter(nesting.around(unit)), None)
        is_apart = unit.role in ("housekeeping", "optimizer") or (top and top.kind == "region")
        if unit not in nesting.pinned and not is_apart:
            items[top or unit] = unit
    return list(items.items())


def fold_stretches(nesting: Nesting, items: list[TopItem], parent: Box | None) -> None:
    """Cut a long sequence into a few stretches, each ending at a name of the learner's if one is near."""
    if len(items) <= (MOST_RANKS if parent is None else MOST_RANKS_UNCHAINED):
        return
    outline, size, start = nesting.outlined.outline, math.ceil(len(items) / STRETCHES), 0
    results = {unit for _, unit in items if unit.role not in SOURCES and outline.naming(unit).given}
    while start < len(items) - 1:
        end = _stretch_end(items, results, start + size, size // 2)
        stretch, start = items[start:end], end
        units = [unit for _, unit in stretch]
        named = [unit for unit in units if unit in results] or units
        label = _span(outline.name(named[0]), outline.name(named[-1] if named[1:] else units[-1]))
        fold_stretches(nesting, stretch, nesting.fold(dict(stretch), label, "chain", parent))


def _stretch_end(items: list[TopItem], named: Collection[Unit], ideal: int, leeway: int) -> int:
    """The nearest end that follows a named result, or at least does not part a source from its user."""

    def faults(end: int) -> tuple[bool, bool, int, int]:
        last = items[end - 1][1]
        return last not in named, last.role in SOURCES, abs(end - ideal), -end

    end = min(range(ideal - leeway + 1, min(ideal + leeway, len(items)) + 1), key=faults, default=ideal)
    return end if end < len(items) - 1 else len(items)  # No item is left over on its own.


def _span(first: str, last: str) -> str:
    return first if first == last else f"{shorten(first, LONGEST_END)} … {shorten(last, LONGEST_END)}"
