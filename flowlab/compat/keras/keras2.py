"""The spellings of Keras 2, and of TensorFlow 1's `tf.keras`, that older tutorials use."""

import inspect
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import h5py
from keras.src import callbacks, layers, metrics, models, ops
from keras.src.backend.common.standardization import standardize_shape
from keras.src.legacy.saving import legacy_h5_format
from keras.src.optimizers.base_optimizer import BaseOptimizer
from keras.src.optimizers.schedules import InverseTimeDecay
from keras.src.utils.io_utils import ask_to_proceed_with_overwrite

from flowlab.engine.context import context
from flowlab.engine.modes import get_default_graph
from flowlab.engine.run.session import Session
from flowlab.engine.tensors import SymbolicTensor
from flowlab.keras_backend import twins
from flowlab.keras_backend.wrapping import Method, wrap
from flowlab.messages import fail

# Modules that Keras 2 had inside these. Their names are all in the parent now.
_OLD_MODULES = {
    "layers": "advanced_activations convolutional core embeddings merge noise normalization pooling recurrent wrappers",
    "utils": "data_utils generic_utils np_utils vis_utils",
}


def restore_spellings(keras: ModuleType) -> None:
    _add_missing(keras, keras._tf_keras.keras)
    for parent, names in _OLD_MODULES.items():
        for name in names.split():
            _add_module(getattr(keras, parent), name, getattr(keras, parent))
    _add_module(keras.layers, "experimental", ModuleType("keras.layers.experimental"))
    _add_module(keras.layers.experimental, "preprocessing", keras.layers)
    for name in ("SGD", "Adam", "RMSprop", "Adagrad", "Adadelta", "Adamax", "Nadam", "Ftrl"):
        setattr(keras.optimizers.legacy, name, getattr(keras.optimizers, name))
    keras.backend.set_session, keras.backend.get_session = _set_session, _get_session
    keras.backend.eval = keras.backend.get_value = _value_of

    wrap(BaseOptimizer, "__init__", _optimizer_arguments)
    wrap(layers.Layer, "__init__", _layer_arguments)
    wrap(layers.Embedding, "__init__", _embedding_arguments)
    wrap(models.Sequential, "add", _add_layer)
    wrap(models.Model, "save_weights", _save_weights)
    wrap(callbacks.History, "__init__", _start_history)
    BaseOptimizer.lr = BaseOptimizer.learning_rate
    metrics.Metric.reset_states = lambda metric: metric.reset_state()
    models.Model.reset_states = _reset_states
    models.Model.predict_classes = _predict_classes
    models.Model.predict_proba = models.Model.predict
    models.Model.fit_generator = lambda model, generator, steps_per_epoch=None, *args, **kwargs: model.fit(
        generator, None, None, *args, steps_per_epoch=steps_per_epoch, **kwargs
    )
    models.Model.evaluate_generator = lambda model, generator, steps=None, **kwargs: model.evaluate(
        generator, steps=steps, **kwargs
    )
    models.Model.predict_generator = lambda model, generator, steps=None, **kwargs: model.predict(
        generator, steps=steps, **kwargs
    )


def _add_missing(module: ModuleType, older: ModuleType) -> None:
    """Keras keeps some old names only for `tf.keras`. Here `keras` and `tf.keras` both have them."""
    for name, value in vars(older).items():
        if name.startswith("_") or value is (own := getattr(module, name, None)):
            continue
        if isinstance(own, ModuleType):
            _add_missing(own, value)
        elif own is None and isinstance(value, ModuleType):
            _add_module(module, name, value)
        elif own is None:
            setattr(module, name, value)


def _add_module(parent: ModuleType, name: str, module: ModuleType) -> None:
    vars(parent).setdefault("__path__", [])
    setattr(parent, name, module)
    sys.modules[f"{parent.__name__}.{name}"] = module


def _optimizer_arguments(init: Method, optimizer: Any, /, *args: Any, **kwargs: Any) -> None:
    if "lr" in kwargs:
        kwargs["learning_rate"] = float(kwargs.pop("lr"))
    if decay := kwargs.pop("decay", None):
        kwargs["learning_rate"] = InverseTimeDecay(kwargs["learning_rate"], 1, decay)
    if unknown := kwargs.keys() - inspect.signature(init).parameters.keys():
        raise fail(ValueError, "training.keras_argument", argument=min(unknown))
    init(optimizer, *args, **kwargs)


def _layer_arguments(init: Method, layer: Any, /, *args: Any, **kwargs: Any) -> None:
    """Keras 3 takes `input_shape` with a warning, and has dropped the batch size."""
    shape, size = kwargs.pop("input_shape", None), kwargs.pop("input_dim", None)
    length, batch_size = kwargs.pop("input_length", None), kwargs.pop("batch_size", None)
    if size is not None:
        shape = (length, size) if length or isinstance(layer, layers.RNN) else (size,)
    if (whole := kwargs.pop("batch_input_shape", None)) is not None:
        batch_size, shape = whole[0], whole[1:]
    init(layer, *args, **kwargs)
    if shape is not None:
        layer._input_shape_arg, layer._batch_size_arg = standardize_shape(shape), batch_size


def _embedding_arguments(init: Method, layer: Any, /, *args: Any, **kwargs: Any) -> None:
    if (length := kwargs.pop("input_length", None)) is not None:
        kwargs.setdefault("input_shape", (length,))
    init(layer, *args, **kwargs)


def _add_layer(add: Method, model: Any, layer: Any, *args: Any, **kwargs: Any) -> None:
    if not model._layers and getattr(layer, "_batch_size_arg", None):
        add(model, layers.InputLayer(layer._input_shape_arg, layer._batch_size_arg))
    add(model, layer, *args, **kwargs)


def _save_weights(save: Method, model: Any, filepath: Any, overwrite: bool = True, **kwargs: Any) -> None:
    """A name that ends in plain `.h5` gets Keras 2's format, which `load_weights` still reads."""
    name = str(filepath)
    if name.endswith(".weights.h5") or not name.endswith((".h5", ".hdf5")) or kwargs:
        save(model, filepath, overwrite, **kwargs)
    elif overwrite or not Path(name).exists() or ask_to_proceed_with_overwrite(name):
        with h5py.File(name, "w") as file:
            legacy_h5_format.save_weights_to_hdf5_group(file, model)


class _Logs(dict[str, Any]):
    """Answers to `acc` as to `accuracy`, and the reverse."""

    def __missing__(self, key: str) -> Any:
        other = key.removesuffix("uracy") if key.endswith("accuracy") else f"{key}uracy"
        if other not in self:
            raise KeyError(key)
        return self[other]


def _start_history(init: Method, history: Any) -> None:
    init(history)
    history.history = _Logs()


def _reset_states(model: Any) -> None:
    for layer in model._flatten_layers(include_self=False):
        if getattr(layer, "stateful", False):
            layer.reset_state()


def _predict_classes(model: Any, x: Any, batch_size: int = 32, verbose: Any = 0) -> Any:
    scores = model.predict(x, batch_size, verbose)
    return scores.argmax(-1) if scores.shape[-1] > 1 else (scores > 0.5).astype("int32")


def _value_of(x: Any) -> Any:
    return _get_session().run(x) if isinstance(x, SymbolicTensor) else ops.convert_to_numpy(x)[()]


def _set_session(session: Session) -> None:
    twins.chosen_session = session


def _get_session() -> Session:
    if context.sessions:
        return context.sessions[-1]
    if twins.chosen_session is None or twins.chosen_session.graph is not get_default_graph():
        twins.chosen_session = Session()
    return twins.chosen_session
