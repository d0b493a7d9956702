"""Errors from layers, models and optimizers that are used in a way that Keras does not allow."""

import inspect
import re
from typing import Any

from flowlab.mistakes import reading, spelling
from flowlab.mistakes.clues import Clue, defined
from flowlab.mistakes.keras import attempts, habits
from flowlab.mistakes.keras.attempts import Advice, Failure, advice, class_of, is_a, making_of

# Functions that `keras.ops` has, with the arguments of TensorFlow's.
_SAME_IN_KERAS = {
    "abs", "add", "argmax", "cast", "concatenate", "exp", "expand_dims", "log", "max", "maximum", "mean", "min",
    "minimum", "multiply", "relu", "reshape", "sigmoid", "softmax", "sqrt", "square", "squeeze", "stack",
    "subtract", "sum", "tanh",
}  # fmt: skip


def _definition(method: Any) -> list[Clue]:
    code = inspect.unwrap(method).__code__
    return defined(code, code.co_name)


def _unready(failure: Failure) -> Advice | None:
    attempt, text = failure.attempts[-1], failure.text
    clues = making_of(attempt.owner, attempt.name) if is_a(attempt.owner, "Model") else []
    if "must call `compile()`" in text and attempt.is_run:
        return advice("keras_layers.not_compiled", clues, model=attempt.name, verb=attempt.verb)
    if attempt.is_run and ("No loss to compute" in text or "provide a `loss`" in text):
        return advice("keras_layers.no_loss", attempts.compiling_of(attempt.owner), model=attempt.name)
    if clues and re.search(r"(n't|not|not yet been) built|has never been called|not yet been created", text):
        return advice("keras_layers.not_built", clues, model=attempt.name)
    return None


def _subclass(failure: Failure) -> Advice | None:
    attempt, text = failure.attempts[0], failure.text
    layer = attempt.owner
    if not is_a(layer, "Layer"):
        return None
    if "forgot to call `super().__init__()`" in text:
        return advice("keras_layers.no_super", _definition(type(layer).__init__), layer=layer)
    if attempt.verb == "__init__" and attempt.args[:1] == (layer,):
        return advice("keras_layers.self_to_super")
    if "does not have a `call()`" in text:
        other = next((each for each in ("forward", "Call", "calls") if hasattr(layer, each)), None)
        if other is None:
            return advice("keras_layers.no_call", making_of(layer), layer=layer)
        clues = _definition(getattr(layer, other))
        return advice("keras_layers.call_misnamed", clues, layer=layer, other=other)
    if "Only input tensors may be passed as positional" in text:
        names = list(inspect.signature(layer.call).parameters)
        for keyword, value in zip(names, attempt.args, strict=False):
            if is_a(value, "Layer") and keyword == names[0]:
                return advice("keras_layers.layer_as_input", making_of(value), layer=layer, other=value)
            if keyword == names[0] and isinstance(value, list | int | float) and not _holds_tensors(value):
                x = attempt.name_for(value) or "..."
                return advice("keras_layers.plain_input", layer=attempt.name, x=x)
            if isinstance(value, bool | int | float | str):
                facts = {"keyword": keyword, "value": repr(value)}
                return advice("keras_layers.by_position", layer=attempt.name, **facts)
    return None


def _holds_tensors(value: Any) -> bool:
    return any(map(_holds_tensors, value)) if isinstance(value, list) else hasattr(value, "shape")


def _class_for_layer(failure: Failure) -> Advice | None:
    attempt = failure.attempts[0]
    first = attempt.args[0] if attempt.args else None
    if attempt.verb == "add" and isinstance(first, type):
        return advice("keras_layers.class_added", layer=first.__name__)
    if attempt.verb == "add" and is_a(first, "KerasTensor"):
        return advice("keras_layers.result_added")
    is_making_layer = attempt.verb == "__init__" and not is_a(attempt.owner, "Model")
    if is_making_layer and is_a(first, "KerasTensor", "Tensor"):
        return advice("keras_layers.input_to_constructor", layer=attempt.owner)
    stacks = (each for each in failure.attempts if each.verb == "__init__" and is_a(each.owner, "Sequential"))
    if any(each.args and is_a(each.args[0], "Layer") for each in stacks):
        return advice("keras_layers.no_list")
    return None


def _made_in_call(failure: Failure) -> Advice | None:
    if failure.key != "function.new_variable" and "cannot add new elements of state" not in failure.text:
        return None
    if found := habits.latest_made_in_call([each.owner for each in failure.attempts]):
        layer, owner = found
        return advice("keras_layers.made_in_call", making_of(layer), layer=layer, owner=owner)
    for owner in (each.owner for each in failure.layer_calls[:1]):
        if {"add_weight", "Variable"} & set(owner.call.__code__.co_names):
            return advice("keras_layers.weight_in_call", _definition(owner.call), owner=owner)
    return None


def _no_result(failure: Failure) -> Advice | None:
    model = failure.attempts[-1]
    is_called = model.is_run or (model.verb == "__call__" and is_a(model.owner, "Layer"))
    for layer in model.owner._flatten_layers()[::-1] if is_called else ():
        if layer in attempts.gave_none:
            return advice("keras_layers.no_result", _definition(layer.call), layer=layer)
    return None


def _functional(failure: Failure) -> Advice | None:
    attempt, text = failure.attempts[0], failure.text
    if attempt.verb != "__init__" or not is_a(attempt.owner, "Model"):
        return None
    ends = {**dict(zip(("inputs", "outputs"), attempt.args, strict=False)), **attempt.kwargs}
    for end in ("inputs", "outputs"):
        if is_a(ends.get(end), "Layer"):
            return advice("keras_layers.layer_as_end", making_of(ends[end]), end=end, layer=ends[end])
    if re.search("not connected|disconnected", text):
        return advice("keras_layers.disconnected")
    return None


def _keras_tensor(failure: Failure) -> Advice | None:
    attempt = failure.attempts[0]
    if attempt.verb != "__array__":
        return None
    op = reading.word_of(attempt.written.node).removeprefix("reduce_").replace("concat", "concatenate")
    if op in _SAME_IN_KERAS:
        return advice("keras_layers.keras_op", function=attempt.written.callee, op=op)
    return advice("keras_layers.keras_tensor")


def _optimizer(failure: Failure) -> Advice | None:
    run = failure.run
    if run is None or failure.key != "training.unknown_variable":
        return None
    optimizer = run.owner.optimizer
    names = (name for name, held in spelling.scope_of(run.frame).items() if held is optimizer)
    name, compiled = next(names, f"{run.name}.optimizer"), attempts.compiling_of(run.owner)
    return advice("keras_layers.other_variables", compiled, optimizer=name, kind=class_of(optimizer))


EXAMINERS = (
    _unready,
    _subclass,
    _class_for_layer,
    _made_in_call,
    _no_result,
    _functional,
    _keras_tensor,
    _optimizer,
)
