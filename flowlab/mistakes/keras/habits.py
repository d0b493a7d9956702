"""Layers that run, but will not learn as they should: in a subclassed model, or in a loop of one's own."""

from collections.abc import Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary, ref

from flowlab.engine.context import context
from flowlab.engine.origins.calls import Call
from flowlab.engine.origins.stacks import Site
from flowlab.engine.tensors import Operand
from flowlab.messages import say
from flowlab.mistakes.call_stack import learners_frames
from flowlab.mistakes.clues import clue, made
from flowlab.mistakes.keras import attempts, moments
from flowlab.mistakes.keras.attempts import Advice, Attempt, advice, class_of, is_a, making_of
from flowlab.mistakes.warning import warn

_TAPES_FOR_A_LOOP = 3

_tapes_at: dict[Site, list[ref[Any]]] = {}
_made_in_call: WeakKeyDictionary[Any, ref[Any]] = WeakKeyDictionary()  # A layer, and whose `call` made it.
_latest_made: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()  # The reverse.
_called_plainly: WeakKeyDictionary[Any, Call | None] = WeakKeyDictionary()
_trained_weights: WeakKeyDictionary[Any, tuple[int, set[int]]] = WeakKeyDictionary()


@moments.layer_made
def note_made_in_call(layer: Any) -> None:
    for frame in learners_frames() if attempts.now.layers else ():
        owner = frame.f_locals.get("self") if frame.f_code.co_name in ("call", "build") else None
        if is_a(owner, "Layer"):
            if frame.f_code.co_name == "call":
                _made_in_call[layer], _latest_made[owner] = ref(owner), layer
            return


def latest_made_in_call(owners: Sequence[Any]) -> tuple[Any, Any] | None:
    inner = (layer for owner in owners if is_a(owner, "Model") for layer in owner._flatten_layers())
    return next(((_latest_made[each], each) for each in (*owners, *inner) if each in _latest_made), None)


@moments.inner_layer_called
def check_fresh_layer(call: Attempt) -> Advice | None:
    """A layer with weights, which `call` has made and does not keep."""
    layer, owner = call.owner, _made_in_call.pop(call.owner)()
    if owner is None or not layer.trainable_weights or any(layer is each for each in owner._flatten_layers()):
        return None
    return advice("keras_layers.made_in_call", making_of(layer), layer=layer, owner=owner)


@moments.layer_made
def check_made_under_tape(layer: Any) -> None:
    """A line that makes a layer with weights under one tape after another."""
    if context.tapes and not attempts.now.layers and is_a(layer, "Dense", "BaseConv", "Embedding", "RNN"):
        tapes = _tapes_at.setdefault(attempts.made_at[layer].sites[0], [])
        if len(tapes) < _TAPES_FOR_A_LOOP and not (tapes and tapes[-1]() is context.tapes[-1]):
            tapes.append(ref(context.tapes[-1]))
        if len(tapes) == _TAPES_FOR_A_LOOP:
            text = say("keras_layers.made_in_step", layer=class_of(layer))
            warn("made in step", attempts.made_at[layer], text)


def is_made_in_call(layer: Any) -> bool:
    return bool(_made_in_call) and layer in _made_in_call


@moments.model_called
def note_taped_call(model: Attempt) -> None:
    """Under a tape, `training=False` is a choice, but leaving it out is an oversight."""
    if context.tapes and ("training" in model.kwargs or len(model.args) > 1):
        _called_plainly[model.owner] = None
    elif context.tapes:
        _called_plainly.setdefault(model.owner, model.call)


@moments.optimizer_applied
def check_update(update: Attempt) -> Advice | None:
    updated = {id(getattr(each, "own", each)) for each in update.owner._trainable_variables}
    for model, call in list(_called_plainly.items()):
        if call is None or not any(id(weight.own) in updated for weight in model.trainable_weights):
            continue
        layers = list(model._flatten_layers())
        if any(_chooses_mode(layer) for layer in layers):
            continue
        for layer in layers:
            is_dropout = is_a(layer, "Dropout") and layer.rate > 0
            if is_dropout or (is_a(layer, "BatchNormalization") and layer.trainable):
                key = "keras_layers.dropout_off" if is_dropout else "keras_layers.statistics_frozen"
                clues = making_of(layer) + clue(call, "model_called")
                return advice(key, clues, model=update.name_for(model) or model, layer=layer)
    return None


def _chooses_mode(layer: Any) -> bool:
    """Whether a layer's own `call` may turn training on."""
    if type(layer).__module__.startswith("keras."):
        nodes = (node for nodes in getattr(layer, "_nodes_by_depth", {}).values() for node in nodes)
        return any(node.arguments.kwargs.get("training") for node in nodes)
    method = type(layer).call
    defaults = (*(method.__defaults__ or ()), *(method.__kwdefaults__ or {}).values())
    return any(each is True for each in (*defaults, *method.__code__.co_consts))


def check_training(run: Attempt) -> Advice | None:
    """What `fit` will not train, or will train though it is frozen."""
    model = run.owner
    step, weights = id(model.train_function), {id(weight) for weight in model.trainable_weights}
    earlier_step, earlier = _trained_weights.get(model, (None, weights))
    if earlier_step != step:
        _trained_weights[model] = step, weights
    elif earlier != weights and not model.run_eagerly and run.verb == "fit":
        return advice("keras_layers.frozen_late", attempts.compiling_of(model), model=run.name)
    if model.train_step.__module__.startswith("flowlab."):
        for layer, name, variable in _loose_variables(model):
            return advice("keras_layers.loose_variable", made(variable), layer=layer, name=name)
    return None


@moments.model_compiled
def note_compiled(model: Any) -> None:
    _trained_weights.pop(model, None)


def _loose_variables(model: Any) -> Iterator[tuple[Any, str, Any]]:
    for layer in model._flatten_layers():
        for name, held in vars(layer).items():
            is_ours = isinstance(held, Operand) and not hasattr(held, "own")  # Not one of Keras's.
            if is_ours and getattr(held, "trainable", False) and held.dtype.is_floating:
                yield layer, name, held
