"""Keras numbers unnamed layers through the whole process. Its `dense_20` is the learner's `model.layers[1]`."""

import re
from collections.abc import Iterator
from traceback import walk_stack
from types import FrameType
from typing import Any

from flowlab.messages import say
from flowlab.mistakes import spelling
from flowlab.mistakes.call_stack import is_learners


def with_weights_named(text: str, frame: FrameType | None) -> str:
    """A text with `model.layers[1].kernel` for `dense_20.kernel`, wherever the program can spell it so."""
    for path, layer in _unnamed_layers(frame, text):
        for name in (weight.own.name_in_model for weight in layer.weights):
            if name.startswith(f"{layer.name}."):
                spelt = path + name.removeprefix(layer.name)
                text = spelt.join(re.split(rf"(?<![\w.]){re.escape(name)}\b", text))
    return text


def layers_explained(text: str, frame: FrameType | None) -> str:
    """Keras's own words are what one searches the web for, so they stay. These sentences follow them."""
    named = (each for each in _unnamed_layers(frame, text) if re.search(rf"\b{each[1].name}\b", text))
    facts = ({"name": layer.name, "path": path, "layer": type(layer).__name__} for path, layer in named)
    return " ".join(say("keras_layers.numbered", **each) for each in facts if each["name"] != each["path"])


def _unnamed_layers(frame: FrameType | None, text: str) -> Iterator[tuple[str, Any]]:
    """Those whose name a text may hold, each with the shortest expression for it in a frame or its callers."""
    frames = filter(is_learners, (each for each, _ in walk_stack(frame))) if frame else ()
    pending, seen = [pair for each in frames for pair in spelling.scope_of(each).items()], set[int]()
    for path, layer in pending:
        if hasattr(type(layer), "_flatten_layers") and id(layer) not in seen:
            seen.add(id(layer))
            name = vars(layer).get("name", "")  # It has none if `super().__init__()` was forgotten.
            if name in text and re.sub(r"_\d+$|_", "", name) == type(layer).__name__.lower():
                yield path, layer
            pending += [(f"{path}.{key}", part) for key, part in vars(layer).items() if key[0] != "_"]
            inner = getattr(layer, "layers", ()) if name else ()
            pending += [(f"{path}.layers[{at}]", part) for at, part in enumerate(inner)]
