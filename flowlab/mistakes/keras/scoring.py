"""What a loss compares: the targets, and the model's output."""

from typing import Any, NamedTuple

import numpy as np

from flowlab.mistakes import reading, spelling
from flowlab.mistakes.keras import attempts
from flowlab.mistakes.keras.attempts import Advice, Attempt, Data, Shape, advice, is_a

SPARSE = "sparse_categorical_crossentropy"
CATEGORICAL = "categorical_crossentropy"
BINARY = "binary_crossentropy"
DISTANCES = "mean_squared_error", "mean_absolute_error", "huber", "log_cosh"
_CLASSES = {
    SPARSE: "SparseCategoricalCrossentropy",
    CATEGORICAL: "CategoricalCrossentropy",
    BINARY: "BinaryCrossentropy",
}
_SPELLINGS = {name.replace("_", ""): name for name in (*_CLASSES, *DISTANCES)}
_SPELLINGS |= {"mse": DISTANCES[0], "mae": DISTANCES[1], "bce": BINARY}


class Scoring(NamedTuple):
    attempt: Attempt
    loss: str
    from_logits: bool
    y: Data
    output: Shape
    last: Any  # The layer that gave the output, or None.

    @property
    def units(self) -> int:
        return (self.output[-1] or 0) if len(self.output) > 1 else 1

    @property
    def activation(self) -> str | None:
        return activation_of(self.last)

    @property
    def is_one_number_each(self) -> bool:
        """Whether the targets lack the output's last axis, or have 1 there."""
        return len(self.y.shape) < len(self.output) or self.y.shape[-1] == 1

    @property
    def are_whole(self) -> bool:
        return self.y.values is not None and bool(np.all(self.y.values % 1 == 0))

    def loss_code(self, loss: str, *, from_logits: bool = False) -> str:
        """How to ask for a loss, in `compile` or in a loop of one's own."""
        if self.attempt.is_run and not from_logits:
            return f'loss="{loss}"'
        made = f"tf.keras.losses.{_CLASSES.get(loss, 'MeanSquaredError')}({'from_logits=True' * from_logits})"
        return f"loss={made}" if self.attempt.is_run else made

    def tell(self, key: str, /, **facts: Any) -> Advice:
        known = {"loss": self.loss, "y": self.y.name, "shape": self.y.shape, "units": self.units}
        known |= {"output": (None, *self.output[1:]), "activation": self.activation}
        clues = attempts.making_of(self.last) + attempts.compiling_of(self.attempt.owner) + self.y.clues
        return advice(f"keras_losses.{key}", clues, **known, **facts)

    def tell_to_use(self, loss: str, key: str) -> Advice:
        """Advice to change the loss, with the mended line of `compile`."""
        code = self.loss_code(loss, from_logits=self.from_logits)
        here = reading.excerpt(attempts.compiled_at(self.attempt.owner))
        typed = [] if self.from_logits else here.keyword("loss") or here.args[1:2]
        repair = spelling.repaired(here, dict.fromkeys(typed, code.removeprefix("loss=")))
        return self.tell(key, code=code)._replace(repair=repair)


def activation_of(layer: Any) -> str | None:
    if is_a(layer, "Softmax"):
        return "softmax"
    if is_a(layer, "Dense", "BaseConv", "BaseConvTranspose", "Activation"):
        function = layer.activation
        return str(function.__name__) if getattr(function, "__module__", "").startswith("keras.") else None
    return None


def scoring_of(attempt: Attempt) -> Scoring | None:
    """Of a model's run or a loss's call, where one known loss compares one output with one array."""
    if attempt.is_run:
        model, y = attempt.owner, attempt.data("y")
        loss, ending = getattr(model, "loss", None), attempts.endings.get(model)
        own = (model.train_step, model.test_step, model.compute_loss)
        if not all(method.__module__.startswith(("flowlab.", "keras.")) for method in own):
            return None
    else:
        loss, y, output = attempt.owner, attempt.data("y_true"), attempt.arguments.get("y_pred")
        shape = attempts.dims_of(output)
        ending = shape and attempts.Ending(shape, attempts.layer_behind(output)) or None
    if isinstance(loss, list) and len(loss) == 1:
        loss = loss[0]
    function = getattr(loss, "fn", loss)
    if not isinstance(loss, str) and not getattr(function, "__module__", "").startswith("keras."):
        return None
    spelt = loss if isinstance(loss, str) else getattr(function, "__name__", "")
    name = _SPELLINGS.get(spelt.lower().replace("_", ""))
    settings = getattr(loss, "_fn_kwargs", {})
    if name is None or y is None or ending is None or settings.get("axis", -1) != -1 or not y.shape:
        return None
    are_numbers = y.values is None or y.values.dtype.kind in "biuf"
    if settings.get("ignore_class") is not None or not are_numbers:
        return None
    return Scoring(attempt, name, bool(settings.get("from_logits")), y, *ending)
