"""What the colours of a graph's pictures mean, and which example they show."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from flowlab.messages import say
from flowlab.scene.diagram import DiagramNode, Edge
from flowlab.scene.pictures import Picture
from flowlab.scene.scale import MASK, is_masked
from flowlab.scene.slices import SliceChoice
from flowlab.scene.values import ShownValue
from flowlab.view.signs import thumbnails

NOTE = "note"  # The key by which the browser swaps the note along with the pictures.


def values_on(nodes: Iterable[DiagramNode], edges: Iterable[Edge] = ()) -> Iterator[ShownValue]:
    for output in (output for node in nodes for output in node.outputs):
        yield from filter(None, (output.value, *(each.value for each in output.gradients)))
    yield from (edge.gradient.value for edge in edges if edge.gradient)


def pictures_on(nodes: Iterable[DiagramNode], edges: Iterable[Edge] = ()) -> list[Picture]:
    return [value.picture for value in values_on(nodes, edges) if value.picture]


def extent(pictures: Sequence[Picture]) -> SliceChoice:
    """How many examples and channels there are to choose from."""
    examples = (each.axes.size(each.axes.example) for each in pictures if each.is_by_example)
    channels = (each.channels for each in pictures if each.form == "tiles")
    return SliceChoice(max(examples, default=1), max(channels, default=1))


def note(pictures: Sequence[Picture], example: int) -> str:
    examples = extent(pictures).example
    has_tiles = any(each.axes.is_image and each.channels > 1 and each.form == "tiles" for each in pictures)
    if examples == 1:
        return say("pictures.note_of_tiles") if has_tiles else ""
    key = "pictures.note_with_tiles" if has_tiles else "pictures.note"
    return say(key, example=min(example, examples - 1), size=examples)


def signs(values: Sequence[ShownValue]) -> set[str]:
    """Those of "notch", "below", "masked" and "broken" that some example may need."""
    found = set()
    for value in values:
        picture = value.picture
        if picture is None or picture.form == "numbers":
            found.update(["notch"] * (bool(value.cells) and not value.is_uniform and value.least < 0))
        elif picture.form == "tiles":
            is_mask = value.least <= MASK / 2 and is_masked(value.least, picture.scale_for([picture.array]))
            if value.least < 0 and (not is_mask or np.any((picture.array < 0) & (picture.array > MASK / 2))):
                found.add("notch" if thumbnails.tile_of(picture)[0].is_notched else "below")
            found.update(["masked"] * bool(is_mask), ["broken"] * value.broken)
    return found
