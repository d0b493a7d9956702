"""What each box holds, hands on, reads and updates."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, cast

from flowlab.engine.origins.calls import Call
from flowlab.engine.tensors import Tensor
from flowlab.explain.boxes.box import CALL_KINDS, Box, Boxes, boxes_to
from flowlab.explain.boxes.loops import loops_around
from flowlab.explain.boxes.stints import waypoints_to
from flowlab.explain.outline.glyphs import changes_variable
from flowlab.explain.outline.units import SOURCES, Outline, Unit, is_working


def settle_sources(innermost: dict[Unit, Box | None], outline: Outline) -> None:
    """Move a weight into the one box that uses it, and out of any box that must share it."""
    users: dict[Unit, list[Unit]] = defaultdict(list)
    for unit in filter(is_working, innermost):
        if (own := innermost[unit]) and own.is_update:
            continue
        for maker in map(outline.maker, unit.inputs):
            if maker in innermost and maker.role in ("variable", "constant"):
                users[maker].append(unit)
    for source, box in innermost.items():
        used_in = [boxes_to(innermost[user]) for user in users[source]]
        if source.role == "variable":
            innermost[source] = _home(source, boxes_to(box), used_in)
        elif source.role == "constant" and source.main is None and used_in:
            # A tape skips the ops that it need not differentiate, such as `xs[t]`, so their results are constants.
            innermost[source] = _beside_user(source.call, users[source][0].call, _common(used_in))


def fill(boxes: Boxes, units: Collection[Unit], outline: Outline) -> None:
    """Set each box's `units`, `outputs` and `weights`. A call that has weights is a layer."""
    leaving: set[tuple[Box, int]] = set()
    read: dict[Box, dict[int, Tensor]] = defaultdict(dict)
    for unit in units:
        around = boxes.around(unit)
        is_update = bool(around) and around[-1].is_update
        for box in around:
            box.units.append(unit)
        for tensor in map(outline.edge, unit.inputs if is_working(unit) and not is_update else ()):
            if (maker := outline.maker(tensor)) is not None:
                leaving.update((box, tensor.key) for box in boxes.around(maker) if box not in around)
                for box in around if maker.role == "variable" else ():
                    if tensor.dims or box in boxes.around(maker) or box.declared_weights is not None:
                        read[box][tensor.key] = tensor
    for box in boxes:
        working = [unit for unit in box.units if is_working(unit)] or box.units
        made = (tensor for unit in working if unit.role not in SOURCES for tensor in unit.outputs)
        box.outputs = [tensor for tensor in made if (box, tensor.key) in leaving] or list(working[-1].outputs)
        # A layer may hand on a mask or a state too, after its result.
        results = [key for each in box.stints if each.enclosure for _, key in each.enclosure.results[:1]]
        box.outputs.sort(key=lambda each: (each.key in results, each.dtype.is_floating))
        declared = box.declared_weights
        box.weights = list(read[box].values()) if declared is None else declared
        box.kind = "layer" if box.kind == "call" and box.weights else box.kind
    readers = Counter((box.parent, key) for box in boxes for key in read[box])
    for box in boxes:
        box.is_shared = any(readers[box.parent, key] > 1 for key in read[box])


def _home(variable: Unit, made_in: list[Box], used_in: list[list[Box]]) -> Box | None:
    handle = variable.outputs[0]
    if variable.main is not None and variable.main.call is not variable.call:
        made_in = []  # A capture, made where first used.

    def owns(box: Box) -> bool:
        if (declared := box.declared_weights) is not None:
            return any(each.key == handle.key for each in declared)
        return box.kind in CALL_KINDS and (bool(handle.dims) or box in made_in)

    # A penalty on a layer's weight, worked out later, does not take the weight from its layer.
    is_layers_own = any(box.kind in CALL_KINDS for box in made_in) or any(
        box.declared_weights and owns(box) for around in used_in for box in around
    )
    if is_layers_own and used_in and any(map(owns, used_in[0])):
        used_in = [around for around in used_in if any(map(owns, around))]
    common = _common(used_in) if used_in else made_in
    owners = [depth for depth, box in enumerate(common) if owns(box)]
    if owners:
        return common[owners[-1]]
    scopes = made_in[: next((depth for depth, box in enumerate(made_in) if box.kind != "scope"), None)]
    return scopes[-1] if scopes else None


def _beside_user(call: Call | None, user: Call | None, around: list[Box]) -> Box | None:
    """The innermost of its user's boxes that a constant was made in."""
    if call is None or user is None or not call.levels:
        return None
    *outer, (code, _, keys), _ = cast(list[Any], waypoints_to(call, call.enclosure))
    waypoints = waypoints_to(user, user.enclosure)
    level = waypoints[len(outer)] if waypoints[: len(outer)] == outer and waypoints[len(outer) :] else None
    if not isinstance(level, tuple) or level[0] is not code or level[2] != keys:
        return None
    if len(waypoints) == len(outer) + 2:
        return next(reversed(around), None)
    loops = [loop for loop, _ in loops_around(level)]
    return next((box for box in reversed(around) if box.kind == "turn" and box.stints[0].loop in loops), None)


def _common(paths: Sequence[list[Box]]) -> list[Box]:
    return [boxes[0] for boxes in zip(*paths, strict=False) if len(set(boxes)) == 1]


def mark_update_loops(innermost: Mapping[Unit, Box | None], outline: Outline) -> None:
    """Find the loops that apply gradients by hand, which are drawn as an optimizer is: one box, after the loss.

    Such a loop writes gradients from before it into several variables. A training loop makes its own.
    """
    sources: dict[Unit, Unit] = {}  # For each unit that depends on a backward pass, that pass.
    written: dict[Box, set[int]] = defaultdict(set)
    for unit in outline.units:
        earlier = (sources[each] for each in outline.prerequisites(unit) if each in sources)
        if (source := unit if unit.role == "gradients" else next(earlier, None)) is None:
            continue
        sources[unit] = source
        if unit.role != "op" or (box := innermost.get(unit)) is None:
            continue
        around_pass = boxes_to(innermost.get(source))
        for loop in (each for each in boxes_to(box) if each.kind == "loop" and each not in around_pass):
            written[loop].update(node.inputs[0].key for node in unit.nodes if changes_variable(node))
    for loop, variables in written.items():
        loop.applies_gradients = len(variables) > 1
