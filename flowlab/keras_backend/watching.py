"""Lets `flowlab.mistakes` hear of a learner's calls into Keras, and of the errors that leave them."""

from typing import Any

from keras.src import layers, losses, models
from keras.src.backend.common.keras_tensor import KerasTensor
from keras.src.models.functional import Functional
from keras.src.optimizers.base_optimizer import BaseOptimizer
from keras.src.trainers.trainer import BaseTrainer

from flowlab.engine.context import context
from flowlab.folders import import_each
from flowlab.keras_backend.steps import StepFunction
from flowlab.keras_backend.trainer import Trainer
from flowlab.keras_backend.wrapping import Method, wrap
from flowlab.mistakes import harmless
from flowlab.mistakes import keras as keras_mistakes
from flowlab.mistakes.keras import attempts, habits, moments
from flowlab.mistakes.keras.attempts import Attempt, now
from flowlab.mistakes.keras.explaining import explain_keras_error

import_each(keras_mistakes)


def watch_calls() -> None:
    """Comes before the other wrappers, so that an error is examined here first."""
    for name in ("fit", "evaluate", "predict", "train_on_batch", "test_on_batch", "predict_on_batch"):
        wrap(Trainer, name, _run)
    wrap(StepFunction, "__call__", _step)
    wrap(layers.Layer, "__call__", _layer_call)
    wrap(losses.Loss, "__call__", _loss_call)
    wrap(BaseOptimizer, "apply", _update)
    wrap(BaseTrainer, "compile", _compile)
    wrap(KerasTensor, "__array__", _explained)
    wrap(models.Sequential, "add", _explained)
    wrap(layers.Layer, "count_params", _explained)
    wrap(layers.Layer, "set_weights", _explained)
    layers.Layer._inbound_nodes = ()  # So that a call gets as far as Keras's test for `super().__init__()`.
    for name in ("summary", "save_weights", "load_weights"):
        wrap(models.Model, name, _explained)


def watch_constructors() -> None:
    """Comes after them, to see the arguments in Keras 2's spelling too."""
    wrap(layers.Layer, "__init__", _layer_made)
    for cls in (models.Sequential, Functional, layers.InputLayer, layers.Flatten, layers.Dense):
        wrap(cls, "__init__", _explained)


def _explained(method: Method, owner: Any, /, *args: Any, **kwargs: Any) -> Any:
    try:
        return method(owner, *args, **kwargs)
    except Exception as error:
        harmless(explain_keras_error)(error, Attempt(method, owner, args, kwargs))
        raise


def _layer_made(method: Method, layer: Any, /, *args: Any, **kwargs: Any) -> None:
    _explained(method, layer, *args, **kwargs)
    harmless(attempts.note_made)(layer)
    moments.layer_made.run(layer)


def _compile(method: Method, model: Any, /, *args: Any, **kwargs: Any) -> None:
    _explained(method, model, *args, **kwargs)
    moments.model_compiled.run(model)


def _run(method: Method, model: Any, /, *args: Any, **kwargs: Any) -> Any:
    outer, run = now.run, Attempt(method, model, args, kwargs)
    if run.verb != "fit" and not moments.is_due(moments.first_batch):
        run.stages_checked.add(False)
    now.run = run
    try:
        return method(model, *args, **kwargs)
    except Exception as error:
        harmless(explain_keras_error)(error, run)
        raise
    finally:
        now.run = outer


def _step(method: Method, function: StepFunction, /, *args: Any, **kwargs: Any) -> Any:
    if (run := now.run) is None:
        return method(function, *args, **kwargs)
    run.batch, run.is_validating = args[0], function is run.owner.test_function and run.verb == "fit"
    if run.is_validating in run.stages_checked:
        return method(function, *args, **kwargs)
    run.stages_checked.add(run.is_validating)
    with moments.tell_after(moments.first_batch, run):
        return method(function, *args, **kwargs)


def _layer_call(method: Method, layer: Any, /, *args: Any, **kwargs: Any) -> Any:
    now.layers += 1
    try:
        result = _explained(method, layer, *args, **kwargs)
    finally:
        now.layers -= 1
    attempts.note_result(layer, result)
    if habits.is_made_in_call(layer):
        moments.tell(moments.inner_layer_called, Attempt(method, layer, args, kwargs))
    if now.run is not None:
        if layer is now.run.owner and (shape := attempts.dims_of(result)) is not None:
            attempts.endings[layer] = attempts.Ending(shape, attempts.layer_behind(result))
    elif not now.layers and isinstance(layer, models.Model) and moments.is_due(moments.model_called):
        moments.tell(moments.model_called, Attempt(method, layer, args, kwargs))
    return result


def _loss_call(method: Method, loss: Any, /, *args: Any, **kwargs: Any) -> Any:
    if now.run is not None or not context.tapes or not moments.is_due(moments.loss_called):
        return _explained(method, loss, *args, **kwargs)
    with moments.tell_after(moments.loss_called, Attempt(method, loss, args, kwargs)):
        return _explained(method, loss, *args, **kwargs)


def _update(method: Method, optimizer: Any, /, *args: Any, **kwargs: Any) -> None:
    _explained(method, optimizer, *args, **kwargs)
    if now.run is None and optimizer.built and moments.is_due(moments.optimizer_applied):
        moments.tell(moments.optimizer_applied, Attempt(method, optimizer, args, kwargs))
