"""Errors from data that does not have the shape of a model's input."""

from typing import Any

import numpy as np

from flowlab.engine.shapes import compatible, element_count
from flowlab.mistakes.keras.attempts import (
    Advice,
    Attempt,
    Data,
    Failure,
    Shape,
    advice,
    dims_of,
    is_a,
    making_of,
)
from flowlab.mistakes.keras.stacking import axes_wanted, shape_keyword


def _counts(failure: Failure) -> Advice | None:
    run = failure.run
    if run is None or "cardinality is ambiguous" not in failure.text:
        return None
    for run.is_validating in (False, True):
        x, y = run.data("x"), run.data("y")
        if x and y and x.shape[:1] != y.shape[:1]:
            facts = {"x": x.name, "y": y.name, "rows": x.shape[0], "targets": y.shape[0]}
            if y.shape[0] in x.shape[1:] and len(x.shape) == 2:
                return advice("keras_shapes.examples_in_columns", x.clues, **facts)
            if y.shape == (1, x.shape[0]):
                return advice("keras_shapes.targets_in_a_row", y.clues, **facts)
            return advice("keras_shapes.counts_differ", x.clues + y.clues, **facts)
    run.is_validating = False
    return None


def _list_of_examples(failure: Failure) -> Advice | None:
    """Keras reads a list of arrays as several inputs, and arrays for several inputs must come in a list."""
    attempt = _entry(failure)
    if attempt is None or attempt.is_validating:
        return None
    given, declared = attempt.arguments.get("x"), getattr(attempt.owner, "inputs", None) or ()
    name = attempt.name_for(given) or "x"
    if isinstance(given, list) and len(given) > 1 and len(declared) == 1 and isinstance(given[0], np.ndarray):
        return advice("keras_shapes.list_of_examples", model=attempt.name, x=name, inputs=len(given))
    if len(declared) > 1 and isinstance(given, np.ndarray):
        clues = making_of(attempt.owner, attempt.name)
        return advice("keras_shapes.too_few_inputs", clues, model=attempt.name, x=name, inputs=len(declared))
    return None


def _not_numbers(failure: Failure) -> Advice | None:
    for part in "xy":
        data = failure.run and failure.run.data(part)
        if data and not data.is_stream and data.values is not None and data.values.dtype.kind in "OUS":
            word = next((each for each in data.values.flat if isinstance(each, str | bytes)), None)
            if word is None and "object" in failure.text:
                return advice("keras_shapes.objects", data.clues, x=data.name)
            if word is not None and (part == "y" or "dtype" in failure.text):
                key = "keras_losses.words_as_labels" if part == "y" else "keras_shapes.words_as_inputs"
                return advice(key, data.clues, x=data.name, word=repr(str(word)))
    return None


def _entry(failure: Failure) -> Attempt | None:
    """The call by which the data entered a model."""
    models = [each for each in failure.layer_calls if is_a(each.owner, "Model")]
    return failure.run or (models[-1] if models else None)


def _misfit(failure: Failure) -> Advice | None:
    attempt = _entry(failure)
    if attempt is None or not failure.layer_calls or is_a(attempt.arguments.get("x"), "KerasTensor"):
        return None
    if (x := attempt.data("x")) is None:
        return None
    wanted = _example_shape(attempt.owner)
    if wanted is not None and attempt.owner.built:
        return _against(wanted, x, attempt)
    found = _first_layer(failure.layer_calls[0], x, attempt)
    return found or (_against(wanted, x, attempt) if wanted else None)


def _example_shape(model: Any) -> Shape | None:
    if declared := getattr(model, "inputs", None):
        return tuple(declared[0].shape[1:]) if len(declared) == 1 else None
    shapes = list((model._build_shapes_dict or {}).values()) if model.built else []
    is_one_array = len(shapes) == 1 and all(isinstance(n, int | None) for n in shapes[0])
    return tuple(shapes[0][1:]) if is_one_array else None


def _against(wanted: Shape, x: Data, attempt: Attempt) -> Advice | None:
    each, size = x.shape[1:], element_count(wanted)
    if compatible(each, wanted) or compatible((*each, 1), wanted) or compatible(each, (*wanted, 1)):
        return None
    model = attempt.owner
    first = next(iter(model.layers), model)
    clues = [*making_of(first if hasattr(first, "_input_shape_arg") else _input_layer(model)), *x.clues]
    facts = {"model": attempt.name, "x": x.name, "shape": x.shape, "wanted": wanted, "each": each}
    facts |= {"keyword": shape_keyword(first), "sizes": ", ".join(map(str, wanted))}
    is_trained = attempt.is_validating or (getattr(model, "history", None) is not None and not attempt.trains)
    is_column = len(x.shape) == 1 and wanted == (1,)
    if compatible(x.shape, wanted) or (compatible((*x.shape, 1), wanted) and not is_column):
        key = "unbatched" if x.is_stream else "batch_in_shape" if attempt.trains and each else "one_example"
    elif x.is_stream and compatible(x.shape[2:], wanted):
        key = "batched_twice"
    elif len(wanted) > 1 and compatible(wanted[1:], each) and attempt.trains:
        key = "batch_in_shape"
    elif x.is_stream:
        key = "other_data" if is_trained else "other_input"
    elif len(each) == 3 and compatible((*each[1:], each[0]), wanted):
        key = "channels_first"
    elif len(x.shape) == 2 and compatible(x.shape[:1], wanted):
        key = "transposed"
    elif len(each) != len(wanted) and size and size in (element_count(each), element_count(x.shape)):
        key = "same_numbers"
    else:
        key = "other_data" if is_trained or not hasattr(model, "inputs") else "other_input"
    return advice(f"keras_shapes.{key}", clues, **facts)


def _input_layer(model: Any) -> Any:
    return next((layer for layer in model._layers if is_a(layer, "InputLayer")), None)


def _first_layer(call: Attempt, x: Data, attempt: Attempt) -> Advice | None:
    """A model that declares no input has passed the data to a layer which wants more axes."""
    layer, given, axes = call.owner, dims_of(call.arguments.get("x")), axes_wanted(call.owner)
    if is_a(layer, "Dense") and given and len(given) == len(x.shape) == 1 and not x.is_stream:
        key = "vector_for_dense"
    elif given is None or axes is None or given[1:] != x.shape[1:] or len(given) != axes - 1:
        return None
    else:
        is_one_image = axes == 4 and x.shape[-1] in (1, 3) and not attempt.trains
        key = "axis_for_stream" if x.is_stream else "no_batch_axis" if is_one_image else "no_last_axis"
    clues = making_of(layer) + x.clues
    return advice(f"keras_shapes.{key}", clues, layer=layer, x=x.name, shape=x.shape, axes=axes)


def _word_numbers(failure: Failure) -> Advice | None:
    """An index past the end of an embedding shows only when a step runs."""
    attempt = _entry(failure) or next(iter(failure.layer_calls), None)
    x = attempt.data("x") if attempt else None
    if attempt is None or x is None or x.values is None or "is not in" not in failure.text:
        return None
    tables = [layer for layer in attempt.owner._flatten_layers() if is_a(layer, "Embedding")]
    if len(tables) != 1 or (largest := int(x.values.max())) < tables[0].input_dim:
        return None
    rows = tables[0].input_dim
    facts = {"x": x.name, "largest": largest, "rows": rows, "last": rows - 1, "needed": largest + 1}
    return advice("keras_shapes.past_embedding", making_of(tables[0]) + x.clues, **facts)


EXAMINERS = (_counts, _list_of_examples, _not_numbers, _misfit, _word_numbers)
