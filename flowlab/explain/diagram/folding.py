"""Which boxes start folded, and which more are needed, so that about 25 things are left to look at."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from functools import partial

from flowlab.explain.boxes.box import CALL_KINDS, Box, boxes_to
from flowlab.explain.diagram import sequences
from flowlab.explain.diagram.by_layer import fold_by_layer
from flowlab.explain.diagram.nesting import Nesting
from flowlab.explain.diagram.sequences import MOST_RANKS, MOST_RANKS_UNCHAINED
from flowlab.explain.outline.units import Unit
from flowlab.explain.reasons import short_reason
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.walks import collected, grouped
from flowlab.messages import say
from flowlab.scene.pictures import GRID_SIDE

# A run on arrays has wider ranks, so it folds sooner. Matrices that show their numbers are widest.
MOST_RANKS_OF_HEAT_MAPS = 7
MOST_RANKS_OF_GRIDS = 5
MOST_OPEN_GRADIENTS = 60
FEWEST_IN_REGION = 3
MOST_SHARED = 4


def folded(outlined: OutlinedRun, pinned: Collection[Unit], opened: Collection[Unit]) -> Nesting:
    """Folds leftovers, then pruned regions, layers, scopes, statements and stretches.

    `pinned` units stay in sight. A call or a turn folds all the same, unless it holds one of the `opened`.
    """
    nesting, most_ranks = Nesting(outlined, pinned), _most_ranks_of_arrays(outlined)
    nesting.untangle()
    if most_ranks:
        _fold_updates(nesting)
    _fold_regions(nesting, say("outline.leftovers"), lambda unit: unit in outlined.leftovers, 1)
    gradient_count = sum(unit.is_part and unit.is_gradient for unit in outlined.units)
    shows_gradients = 0 < gradient_count <= MOST_OPEN_GRADIENTS  # They were asked for, so they may spread.
    most_ranks = None if gradient_count else most_ranks
    if nesting.is_crowded(MOST_RANKS_OF_HEAT_MAPS if most_ranks else math.inf):
        _fold_regions(nesting, say("outline.pruned"), partial(_is_pruned, nesting), FEWEST_IN_REGION)

    boxes = {box: None for unit in outlined.units for box in nesting.around(unit) if not box.is_update}
    spared = {box for unit in opened for box in nesting.around(unit) if box.kind in CALL_KINDS}
    spared |= {outer for box in boxes if shows_gradients and box.holds_gradients for outer in boxes_to(box)}
    enough = MOST_RANKS_OF_HEAT_MAPS if most_ranks else MOST_RANKS
    _fold_shared_weights(nesting)
    fold_by_layer(nesting, boxes, spared, enough, has_arrays=bool(most_ranks))
    sequences.shorten_rows(nesting, boxes)
    _fold_scopes(nesting, enough, spared)

    if not shows_gradients and nesting.is_crowded(enough if most_ranks else MOST_RANKS_UNCHAINED):
        sequences.stack_siblings(nesting)
        if most_ranks:
            sequences.fold_statements(nesting, most_ranks)
        if nesting.is_crowded(MOST_RANKS if most_ranks == MOST_RANKS_OF_HEAT_MAPS else MOST_RANKS_UNCHAINED):
            sequences.fold_stretches(nesting, sequences.top_items(nesting), None)
    for unit in pinned:
        # The box of a call shows what was fetched from it.
        is_in_call = any(box.folded and box.kind in CALL_KINDS for box in nesting.around(unit))
        if not is_in_call and (outermost := nesting.outermost_folded(unit)):
            nesting.box_of[unit] = outermost.parent
    nesting.untangle()
    return nesting


def _is_pruned(nesting: Nesting, unit: Unit) -> bool:
    """A branch not taken has its box already."""
    is_pruned = nesting.outlined.status(unit) in ("cut", "unneeded") and unit not in nesting.pinned
    return is_pruned and not any(box.reason for box in nesting.around(unit))


def _fold_regions(nesting: Nesting, label: str, belongs: Callable[[Unit], bool], fewest: int) -> None:
    by_reason = grouped(filter(belongs, nesting.units), lambda unit: short_reason(unit, nesting.outlined))
    for reason, region in by_reason.items():
        if len(region) >= fewest:
            nesting.fold(region, label, "region").reason = reason


def _fold_scopes(nesting: Nesting, most_ranks: int, spared: Collection[Box]) -> None:
    """The deepest first, and at each depth the largest first, until there is room."""
    unpinned = (unit for unit in nesting.units if unit not in nesting.pinned)
    sizes = Counter(box for unit in unpinned for box in nesting.around(unit))
    foldable = [x for x in sizes if sizes[x] > 1 and not (x.folded or x in spared or x.kind in CALL_KINDS)]
    foldable.sort(key=lambda box: (-len(boxes_to(box)), -sizes[box]))

    def has_room_after(count: int) -> bool:
        for index, box in enumerate(foldable):
            box.folded = index < count
        return not nesting.is_crowded(most_ranks)

    # Each look at the picture walks all of it, so there are as few as can be.
    has_room_after(bisect_left(range(len(foldable)), True, key=has_room_after))


def _fold_updates(nesting: Nesting) -> None:
    """A loop that applies gradients folds, with the backward pass that only it reads."""
    readers: dict[Unit, set[Box | None]] = defaultdict(set)
    for unit in nesting.units:
        if loop := next((box for box in reversed(nesting.around(unit)) if box.applies_gradients), None):
            loop.folded = True
        for each in nesting.before[unit]:
            readers[each].add(loop)
    for unit, (loop, *others) in readers.items():
        if unit.role == "gradients" and loop and not others and unit not in nesting.pinned:
            nesting.box_of[unit] = loop


def _fold_shared_weights(nesting: Nesting) -> None:
    """Many weights that the same calls or turns share would each need a wire to every one of them."""
    readers = collected((x.key, box) for box in nesting.outlined.boxes if box.is_shared for x in box.weights)
    variables = (unit for unit in nesting.units if unit.role == "variable" and unit not in nesting.pinned)
    first = ((box, unit) for unit in variables for box in readers[unit.outputs[0].key][:1])
    for (parent, _), units in collected(((nesting.box_of[x], box), x) for box, x in first).items():
        if len(units) > MOST_SHARED:
            nesting.fold(units, say("boxes.shared"), "scope", parent)


def _most_ranks_of_arrays(outlined: OutlinedRun) -> int | None:
    """How many ranks fit, if the run has values that are drawn as heat maps or grids."""
    values = (outlined.results.value(tensor) for unit in outlined.units for tensor in unit.outputs)
    shapes = {value.shape for value in values if value is not None}
    if any(math.prod(shape) > GRID_SIDE**2 or max(shape, default=0) > GRID_SIDE for shape in shapes):
        return MOST_RANKS_OF_HEAT_MAPS
    return MOST_RANKS_OF_GRIDS if any(len(shape) == 2 and shape[1] > 1 for shape in shapes) else None
