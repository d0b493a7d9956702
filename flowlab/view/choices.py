"""The pictures of another example or channel. They take the place of the first ones, so no node moves."""

import json
from collections.abc import Iterable, Iterator
from itertools import product

from flowlab.scene.diagram import Diagram, DiagramNode, Edge
from flowlab.scene.slices import SliceChoice
from flowlab.view.html.pictures import enlarged, tip_key
from flowlab.view.markup import join
from flowlab.view.signs import picture_key, thumbnails

MOST_SAVED_CHARACTERS = 600_000
MOST_SAVED_PICTURES = 1500  # Of all the choices together.
FURTHEST_SAVED = 32


def swaps(nodes: Iterable[DiagramNode], edges: Iterable[Edge], choice: SliceChoice) -> dict[str, str]:
    """By key, the markup of whatever may differ from that of the first example and channel."""
    nodes = list(nodes)
    pictures = picture_key.pictures_on(nodes, edges)
    changing = {each for each in pictures if each.key and each.index(choice) != each.index(SliceChoice())}
    found = {each.key: thumbnails.draw(each, choice) for each in pictures if each in changing}
    for output in (output for node in nodes for output in node.outputs):
        last = output.gradients[-1].value.picture if output.gradients else None
        if output.value and output.value.picture and output.value.picture in changing:
            found[tip_key(output.value.picture)] = enlarged(output.value.picture, "forward", choice)
        if last and last in changing:
            found[tip_key(last)] = enlarged(last, "backward", choice)
    return {**found, picture_key.NOTE: join(picture_key.note(pictures, choice.example))}


def saved(diagram: Diagram) -> dict[str, dict[str, str]]:
    """The swaps of the first few choices, by "example,channel", for a file that has no kernel to ask."""
    pictures = picture_key.pictures_on(diagram.nodes, diagram.edges)
    kept: dict[str, dict[str, str]] = {}
    characters = 0
    for choice in _likeliest(picture_key.extent(pictures)):
        if len(pictures) * (len(kept) + 1) > MOST_SAVED_PICTURES:
            break
        found = swaps(diagram.nodes, diagram.edges, choice)
        characters += len(json.dumps(found))
        if characters > MOST_SAVED_CHARACTERS:
            break
        kept[f"{choice.example},{choice.channel}"] = found
    return kept


def _likeliest(extent: SliceChoice) -> Iterator[SliceChoice]:
    choices = product(*(range(min(count, FURTHEST_SAVED)) for count in extent))
    ordered = sorted(choices, key=lambda pair: (all(pair), sum(pair), pair[1]))
    return (SliceChoice(*pair) for pair in ordered[1:])
