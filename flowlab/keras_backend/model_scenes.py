"""What a Keras model shows: its layers as they are joined, or before it is built, a list of them."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from keras.src import tree
from keras.src.backend.common.keras_tensor import KerasTensor

from flowlab.engine.context import overriding
from flowlab.engine.dialects import V2
from flowlab.engine.origins.calls import Call, forwards_calls
from flowlab.engine.origins.enclosures import model_step
from flowlab.engine.planner import ancestors
from flowlab.engine.tensors import SymbolicTensor
from flowlab.explain.diagram.plain_text import as_text
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.scenes.graphs import outline_scene
from flowlab.explain.wording import code
from flowlab.keras_backend import showing
from flowlab.keras_backend.modes import way_in
from flowlab.keras_backend.recording import name_in_step
from flowlab.keras_backend.scratch import try_out
from flowlab.messages import say
from flowlab.scene.blocks import Column, Panel, Row, Table, Text
from flowlab.scene.scene import Scene


def model_scene(model: Any) -> Scene:
    """Its `call` runs on placeholders, as when Keras builds it. No weight or seed changes."""
    title = f"**{code(model.name)}** {code(type(model).__name__)}"
    if not model.built or not (inputs := _inputs(model)):
        return _listing(model, title, say("models.unbuilt"))
    try:
        with overriding(graphs=[], call=None, enclosure=None), warnings.catch_warnings(action="ignore"):
            outputs = way_in(try_out, "show")(_called, model, inputs)
    except Exception as error:  # A learner's `call` may need values, or arguments that only they know.
        return _listing(model, title, say("models.untraceable", error=type(error).__name__))
    outlined = OutlinedRun(ancestors(each.op for each in outputs), None, outputs)
    return outline_scene(outlined, title, Panel("", (Text(say("models.about")),)), _parameters(model))


def _inputs(model: Any) -> dict[str, Any]:
    """Keras's symbolic tensors, by the argument of `call` that takes them."""
    with suppress(AttributeError):
        return {"inputs": (getattr(model, "_functional", None) or model)._inputs_struct}
    shapes = (model._build_shapes_dict or {}).items()
    return {
        name.removesuffix("_shape"): tree.map_shape_structure(lambda dims: KerasTensor((None, *dims[1:])), x)
        for name, x in shapes
        if x
    }


@forwards_calls
def _called(model: Any, inputs: dict[str, Any]) -> list[SymbolicTensor]:
    declared = tree.flatten(getattr(model, "inputs", None) or [])
    for tensor, stand_in in zip(tree.flatten(inputs), declared, strict=False):
        if not stand_in.name.startswith("keras_tensor"):
            name_in_step(tensor, stand_in.name)
    for name, part in inputs.items():
        name_in_step(part, name if len(inputs) > 1 else "x")
    for tensor in tree.flatten(inputs):
        tensor.op.call = Call("", V2, None)
    with model_step(model, None):
        result = model(**inputs) if len(inputs) > 1 else model(*inputs.values())
    return [each for each in tree.flatten(result) if isinstance(each, SymbolicTensor)]


def _listing(model: Any, title: str, note: str) -> Scene:
    rows = tuple(_rows(model, ""))
    columns = tuple(Column(say(f"boxes.column_{each}")) for each in ("kind", "parameters"))
    table = [Table(columns, rows, say("boxes.column_part"))] if rows else []
    lines = (f"  {row.label}: {'; '.join(row.cells)}" for row in rows)
    count = _parameters(model) if model.built else say("models.not_built")
    text = as_text([f"{title}: {count}", *lines, note])
    return Scene(text, title, summary=count, overview=Panel("", (*table, Text(note))))


def _rows(model: Any, prefix: str) -> Iterator[Row]:
    attributes = {id(part): name for name, part in vars(model).items() if not name.startswith("_")}
    for layer in model.layers:
        name = layer.name if showing.named.get(layer) else attributes.get(id(layer), layer.name)
        size = f"{layer.count_params():,}" if layer.built else "?"
        yield Row(code(prefix + name), (code(showing.subtitle_of(layer)), size))
        if hasattr(layer, "layers"):
            yield from _rows(layer, f"{prefix}{name}.")


def _parameters(model: Any) -> str:
    count = model.count_params()
    return say("boxes.parameters", count=1 if count == 1 else f"{count:,}")
