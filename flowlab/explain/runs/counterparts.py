"""What the picture draws for a tensor or a node that an experiment found inside a loop, a branch or a call."""

from collections import Counter

from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.explain.boxes.stints import Stint
from flowlab.explain.boxes.turns import turn_labels
from flowlab.explain.places import Place, PlacedNode, PlacedTensor, original_node, original_tensor, place_of
from flowlab.explain.runs.opening import OpenedResults
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.runs.turn_names import guises


def drawn_id(thing: Tensor | Node, outlined: OutlinedRun) -> str | None:
    """One that was written once and ran many times is drawn as it ran last, unless it has a place."""
    outline, results = outlined.outline, outlined.results
    if isinstance(thing, Node) and thing in outline.unit_of:
        return outline.unit_of[thing].id
    if isinstance(thing, Tensor) and (found := outline.id_of(thing)):
        return found
    if not isinstance(results, OpenedResults):
        return drawn_id(thing.original, outlined) if isinstance(thing, PlacedNode | PlacedTensor) else None
    place = thing.place if isinstance(thing, PlacedNode | PlacedTensor) else None
    if isinstance(thing, Node):
        nodes = (x for x in reversed(outline.unit_of) if original_node(x) is original_node(thing))
        return next((outline.unit_of[x].id for x in nodes if place in (None, place_of(x))), None)
    key = original_tensor(thing).key
    for tensor in (each for unit in reversed(outline.units) for each in unit.outputs):
        if any(each.key == key and place in (None, at) for each, at in guises(tensor, results)):
            return outline.id_of(tensor)
    return None


def drawn_names(outlined: OutlinedRun) -> dict[tuple[int, Place], str]:
    """By the original's key and the place, the picture's names that fit one tensor only, such as `h2`."""
    if not isinstance(results := outlined.results, OpenedResults):
        return {}
    names = [(each, outlined.name(each)) for unit in outlined.units for each in unit.outputs]
    counts = Counter(name for _, name in names)
    return {
        (original.key, place): name
        for tensor, name in names
        if counts[name] == 1 and isinstance(tensor, PlacedTensor) and tensor.place
        for original, place in guises(tensor, results)
    }


def turns_of(place: Place) -> str:
    """The turns that a place is in, as their boxes are titled: "i = 0, t = 2"."""
    turns = (Stint("turn", holder=x.holder, number=x.iteration - 1) for x in place if x.iteration is not None)
    return ", ".join(turn_labels([each])[0][0] for each in turns)
