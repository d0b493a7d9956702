"""What flowlab changes in Keras once it has loaded, where Keras gives a backend no say."""

import functools
from collections.abc import Callable
from typing import Any

from keras.src import layers, losses, metrics, regularizers
from keras.src.backend import config
from keras.src.backend.common import dtypes
from keras.src.losses import loss
from keras.src.trainers.trainer import BaseTrainer
from keras.src.utils import backend_utils

from flowlab.engine import hooks
from flowlab.engine.origins.calls import forwards_calls
from flowlab.keras_backend import showing, twins
from flowlab.keras_backend.model_scenes import model_scene
from flowlab.keras_backend.modes import in_either_dialect
from flowlab.keras_backend.steps import Steps
from flowlab.keras_backend.wrapping import wrap
from flowlab.traces.scenes import scene_of

NAME = "flowlab"


def adopt() -> None:
    config.PLUGGABLE_BACKENDS |= {NAME}
    # As on TensorFlow, 64 bits stay 64 bits.
    config._X64_BACKENDS |= {NAME}
    config.set_x64_mode("explicit_x64")
    dtypes.PYTHON_DTYPES_MAP.update({int: "int64", "int": "int64"})
    # Inside a graph, a preprocessing layer would switch to real TensorFlow's backend.
    backend_utils.in_tf_graph = lambda: False

    for cls, around in (layers.Layer, showing.call_layer), (losses.Loss, showing.call_loss):
        wrap(cls, "__call__", around)
        cls.__call__ = _as_learners_call(cls.__call__, f"{cls.__name__}.__call__")
    wrap(BaseTrainer, "compile", showing.compile_model)
    loss.reduce_values = showing.as_one_op(loss.reduce_values, "reduce")
    for penalty in regularizers.L1, regularizers.L2, regularizers.L1L2:
        penalty.__call__ = showing.as_one_op(penalty.__call__, penalty.__name__.lower())
    showing.set_metrics_aside(metrics.Metric)
    scene_of.register(Steps, model_scene)
    hooks.before_planning.append(twins.meet_session)


def _as_learners_call(method: Callable[..., Any], name: str) -> Callable[..., Any]:
    """A call of its own, even when a model or `fit` makes it."""
    entered = in_either_dialect(method, name)

    @functools.wraps(method)
    @forwards_calls
    def call(*args: Any, **kwargs: Any) -> Any:
        return entered(*args, **kwargs)

    return call
