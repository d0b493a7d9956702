"""The list of objects in a checkpoint that TensorFlow wrote, in the form that flowlab's own checkpoints give it."""

import warnings
from typing import Any

from flowlab.messages import say
from flowlab.saving.object_graph import ObjectEntry, slot_name

_VALUE = "VARIABLE_VALUE"


def entries_of(message: bytes) -> list[ObjectEntry]:
    from flowlab.summary.schemas import ObjectGraph  # Protobuf is slow to import.

    nodes = ObjectGraph.FromString(message).nodes
    for key in (each.checkpoint_key for node in nodes for each in node.attributes if "ITERATOR" in each.name):
        warnings.warn(say("saving.tensorflow_iterator", name=key.partition("/.")[0]), stacklevel=2)
    keys = [_key(node) for node in nodes]
    return [key or _parts(node, keys) for key, node in zip(keys, nodes, strict=True)]


def _key(node: Any) -> str | None:
    """The key of a variable's value. Any other object has none."""
    return next((each.checkpoint_key for each in node.attributes if each.name == _VALUE), None)


def _parts(node: Any, keys: list[str | None]) -> dict[str, int]:
    parts = {child.local_name: child.node_id for child in node.children}
    for slot in node.slot_variables:
        parts[slot_name(slot.slot_name, keys[slot.original_variable_node_id])] = slot.slot_variable_node_id
    return parts
