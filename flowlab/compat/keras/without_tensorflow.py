"""What stands in where Keras reaches for TensorFlow or a system Graphviz, whatever its backend."""

import importlib
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

from keras.src import tree
from keras.src.callbacks import tensorboard
from keras.src.utils import model_visualization, module_utils

from flowlab.keras_backend.lacking import refusing
from flowlab.keras_backend.wrapping import wrap

# These are made of TensorFlow's lookup tables and string ops.
_NEED_TENSORFLOW = ("TextVectorization", "StringLookup", "IntegerLookup", "Hashing", "HashedCrossing")


class _Nothing:
    """For the kinds of tensor that Keras tests for with `isinstance`, and flowlab does not have."""


class _TensorFlow(ModuleType):
    """TensorFlow as Keras sees it: `flowlab.v2`, whichever dialect the learner speaks."""

    RaggedTensor = SparseTensor = TypeSpec = _Nothing
    __internal__ = SimpleNamespace(CompositeTensor=_Nothing)

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module("flowlab.v2"), name)


def arrange(keras: ModuleType) -> None:
    tensorflow = module_utils.tensorflow
    tensorflow.module, tensorflow._available = _TensorFlow("tensorflow"), True
    for name in _NEED_TENSORFLOW:
        getattr(keras.layers, name).__new__ = refusing(f"keras.layers.{name}", "scope.sparse")
    keras.Model.export = refusing("Model.export", "scope.exported")

    tensorboard.TensorBoard.summary = property(lambda callback: tensorflow.summary)
    tensorboard.TensorBoard._write_keras_model_summary = _write_graph

    model_visualization.check_graphviz = lambda: True
    wrap(model_visualization, "model_to_dot", _drawn_here)
    keras.utils.model_to_dot = model_visualization.model_to_dot


def _write_graph(callback: Any) -> None:
    """The graph of a prediction, which the board can draw. Keras would write its own JSON."""
    tf, model = module_utils.tensorflow, callback.model
    if not (inputs := getattr(model, "inputs", None)):
        return
    specs = tree.pack_sequence_as(
        getattr(model, "_functional", model)._inputs_struct, [tf.TensorSpec(x.shape, x.dtype) for x in inputs]
    )
    traced = tf.function(lambda inputs: model(inputs, training=False), autograph=False).get_concrete_function(
        specs
    )
    with callback._train_writer.as_default():
        tf.summary.graph(traced.graph)


def _drawn_here(model_to_dot: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """pydot runs the `dot` program. This graph uses the Graphviz inside pygraphviz instead."""
    dot = model_to_dot(*args, **kwargs)

    def create(prog: str | None = None, format: str = "ps", encoding: str | None = None) -> bytes:
        import pygraphviz

        drawing: bytes = pygraphviz.AGraph(string=dot.to_string()).draw(format=format, prog=prog or "dot")
        return drawing

    dot.create = create
    return dot
