"""What a model does with one batch. A subclass overrides these steps, as it would in TensorFlow."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from keras.src import tree
from keras.src.trainers.data_adapters import data_adapter_utils
from keras.src.trainers.trainer import BaseTrainer

from flowlab.eager.function import Function
from flowlab.eager.tape import GradientTape
from flowlab.engine.context import context, overriding
from flowlab.engine.dialects import V2
from flowlab.engine.hooks import Displayed
from flowlab.engine.origins.calls import forwards_calls
from flowlab.engine.run.recording import Occasion
from flowlab.engine.tensors import EagerTensor, Operand
from flowlab.engine.values import to_value
from flowlab.keras_backend.batches import as_arrays
from flowlab.keras_backend.modes import way_in
from flowlab.keras_backend.operands import in_floatx
from flowlab.keras_backend.recording import Labelling, Progress, as_step, name_in_step
from flowlab.keras_backend.showing import as_aside
from flowlab.messages import fail, say
from flowlab.ops.arrays.reshaping import size_along


class Steps(BaseTrainer, Displayed):
    def __init__(self) -> None:
        super().__init__()
        self.train_function: Any = None
        self.test_function: Any = None
        self.predict_function: Any = None
        self._progress = Progress()

    @forwards_calls
    def train_step(self, data: Any) -> Any:
        x, y, sample_weight = data_adapter_utils.unpack_x_y_sample_weight(data)
        with GradientTape() as tape:
            y_pred = self._forward(x, training=True)
            loss = self._compute_loss(x, y, y_pred, sample_weight, training=True)
            name_in_step(loss, "loss", is_chief=True)
            scaled_loss = self.optimizer.scale_loss(loss)
        if weights := self.trainable_weights:
            _minimize(self.optimizer, tape, scaled_loss, weights)
        else:
            warnings.warn(say("keras.nothing_to_train"), stacklevel=1)
        return self._measure(x, y, y_pred, sample_weight, loss)

    @forwards_calls
    def test_step(self, data: Any) -> Any:
        x, y, sample_weight = data_adapter_utils.unpack_x_y_sample_weight(data)
        y_pred = self._forward(x, training=False)
        loss = self._compute_loss(x, y, y_pred, sample_weight, training=False)
        name_in_step(loss, "loss", is_chief=True)
        return self._measure(x, y, y_pred, sample_weight, loss)

    def predict_step(self, data: Any) -> Any:
        return self._forward(data_adapter_utils.unpack_x_y_sample_weight(data)[0], training=False)

    @forwards_calls
    def _forward(self, x: Any, training: bool) -> Any:
        y_pred = self(x, training=training) if self._call_has_training_arg else self(x)
        name_in_step(y_pred, "y_pred")
        return y_pred

    @as_aside
    def _measure(self, x: Any, y: Any, y_pred: Any, sample_weight: Any, loss: Any) -> Any:
        first = next(part for part in tree.flatten(x) if part is not None)
        self._loss_tracker.update_state(loss, sample_weight=size_along(first, 0))
        return self.compute_metrics(x, y, y_pred, sample_weight=sample_weight)

    def make_train_function(self, force: bool = False) -> None:
        if force or self.train_function is None:
            self.train_function = StepFunction(self, self.train_step)

    def make_test_function(self, force: bool = False) -> None:
        if force or self.test_function is None:
            self.test_function = StepFunction(self, self.test_step)

    def make_predict_function(self, force: bool = False) -> None:
        if force or self.predict_function is None:
            self.predict_function = StepFunction(self, self.predict_step)

    def train_on_batch(
        self,
        x: Any,
        y: Any = None,
        sample_weight: Any = None,
        class_weight: Any = None,
        return_dict: bool = False,
    ) -> Any:
        self._assert_compile_called("train_on_batch")
        if class_weight is not None:
            if sample_weight is not None:
                raise fail(ValueError, "keras.class_weight")
            sample_weight = data_adapter_utils.class_weight_to_sample_weights(y, class_weight)
        self.make_train_function()
        self._progress.occasion = Occasion("train_on_batch")
        return self._reported(self.train_function(_one_batch(x, y, sample_weight)), return_dict)

    def test_on_batch(
        self, x: Any, y: Any = None, sample_weight: Any = None, return_dict: bool = False
    ) -> Any:
        self._assert_compile_called("test_on_batch")
        self.make_test_function()
        self._progress.occasion = Occasion("test_on_batch")
        return self._reported(self.test_function(_one_batch(x, y, sample_weight)), return_dict)

    def predict_on_batch(self, x: Any) -> Any:
        self.make_predict_function()
        self._progress.occasion = Occasion("predict_on_batch")
        return self.predict_function((as_arrays(x),))

    def _reported(self, logs: Any, as_dict: bool) -> Any:
        return logs if as_dict else self._flatten_metrics_in_order(logs)


class StepFunction:
    """A step as a `tf.function`, from a batch of arrays to arrays. It runs at once in either dialect."""

    def __init__(self, model: Any, step: Callable[[Any], Any]) -> None:
        self._progress, step = model._progress, as_step(model, step)
        self.function = Function(step, None, autograph=False, reduce_retracing=True)
        self.function.dialect = V2
        self._run = way_in(step, self.function.name) if model.run_eagerly else self.function

    def __call__(self, batch: Any) -> Any:
        recorders = (Labelling(context.recorders, self._progress.occasion),) if context.recorders else ()
        with overriding(graphs=[], call=None, recorders=recorders):
            return tree.map_structure(_as_array, self._run(tree.map_structure(_as_tensor, batch)))


def _descend(optimizer: Any, tape: GradientTape, loss: Any, weights: Any) -> None:
    optimizer.apply(tape.gradient(loss, weights), weights)


_minimize = way_in(_descend, "Optimizer.minimize")  # As one call, it is drawn as one node.


def _one_batch(x: Any, y: Any, sample_weight: Any) -> Any:
    return data_adapter_utils.pack_x_y_sample_weight(*map(as_arrays, (x, y, sample_weight)))


def _as_tensor(part: Any) -> Any:
    if part is None or isinstance(part, Operand):
        return part
    return EagerTensor(*to_value(in_floatx(part)))


def _as_array(result: Any) -> Any:
    return np.asarray(result) if isinstance(result, Operand) else result
