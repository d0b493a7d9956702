"""Data that was scaled in one place only, or twice."""

import ast
import re
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from flowlab.engine.context import context
from flowlab.mistakes.clues import clue
from flowlab.mistakes.keras import moments
from flowlab.mistakes.keras.attempts import Advice, Attempt, Data, advice, is_a, making_of

_MOST_VALUES = 100_000
_MOST_TRAININGS = 8
_ENOUGH = 8  # Fewer numbers, or examples, may be a probe beyond the training data.
_FAR = 10  # Times the training data's size.
_SCALING = re.compile(r"/|transform\(|normali[sz]e|scale\(|standardi[sz]e")


class Scale:
    """What is kept of some data."""

    def __init__(self, data: Data, run: Attempt) -> None:
        self.name, self.is_stream = data.name, data.is_stream
        self.clues = data.clues + (clue(run.call, "trained") if run.trains else [])
        values = np.atleast_1d(data.values)
        self.rows, self.width = len(values), values[0].size

        sample = values[:: max(1, values.size // _MOST_VALUES)].astype(float)
        low, high, are_whole = float(sample.min()), float(sample.max()), np.all(sample % 1 == 0)
        self.low, self.high, self.size = low, high, max(-low, high)
        self.span = f"[{low:.3g}, {high:.3g}]"
        self.is_like_pixels = are_whole and low >= 0 and 100 <= high <= 255 and self.width >= 4
        self.is_like_fractions = not are_whole and low >= -1 and 0.3 < high <= 1

        columns = sample.reshape(-1, sample.shape[-1] if sample.ndim > 1 else 1)
        self.means, self.deviations = columns.mean(axis=0), columns.std(axis=0)
        is_centred = np.abs(self.means).max() < 1 and 0.5 < self.deviations.max() < 2
        self.is_standard = is_centred or 0.3 < self.size <= 1.25  # Deviation 1, or else within about ±1.

        statements = (ast.unparse(x) for _, x in run.written.assignments(data.name.partition("[")[0]))
        self.was_scaled = any(map(_SCALING.search, [data.name, *statements]))  # By what the source says.


_trained_on: WeakKeyDictionary[Any, dict[str, list[Scale]]] = WeakKeyDictionary()


@moments.model_called
def check_call(call: Attempt) -> Advice | None:
    return None if context.tapes else check_scale(call, "x")


def check_scale(run: Attempt, part: str) -> Advice | None:
    """Note the scale of `x` or `y` in training, or compare it with those noted."""
    model, data = run.owner, run.data(part)
    if data is None or data.values is None or not data.values.size or data.values.dtype.kind not in "iuf":
        return None
    if run.trains and not np.isfinite(data.values.sum(dtype=float)):
        count = int((~np.isfinite(data.values)).sum())
        return advice("keras_losses.missing_values", data.clues, x=data.name, count=count)
    layers = [layer for layer in model._flatten_layers() if not is_a(layer, "Model", "InputLayer")]
    if part == "x" and any(is_a(layer, "Embedding") for layer in layers):
        return None
    scale, known = Scale(data, run), _trained_on.setdefault(model, {}).setdefault(part, [])
    if run.trains:
        known[:] = [*known[1 - _MOST_TRAININGS :], scale]
        return _rescaled_again(scale, layers) if part == "x" else None
    is_probe = run.verb.startswith(("predict", "__call__"))
    keys = [_difference(trained, scale, is_probe=is_probe) for trained in known]
    if not keys or None in keys:
        return None
    trained = known[-1]
    facts = {"x": scale.name, "span": scale.span, "trained": trained.name, "trained_span": trained.span}
    return advice(f"keras_losses.{keys[-1]}", trained.clues + scale.clues, model=run.name, **facts)


def _difference(trained: Scale, new: Scale, *, is_probe: bool) -> str | None:
    is_meant_as_data = new.was_scaled or not is_probe
    if new.rows * new.width >= _ENOUGH and new.low < new.high:
        if trained.is_like_fractions and new.is_like_pixels:
            return "raw_pixels" if trained.low >= 0 and not new.is_stream else "unscaled"
        if trained.is_like_pixels and new.is_like_fractions and (is_meant_as_data or new.is_stream):
            return "scaled_only_here"
        if trained.is_like_fractions and new.width >= 4 and new.low >= 0 and 0.3 < new.high * 255 <= 1.001:
            return "divided_twice"
    if trained.is_stream or new.is_stream or trained.means.shape != new.means.shape:  # One batch says little.
        return None
    is_many = new.rows >= _ENOUGH and (new.width > 1 or not is_probe)
    if trained.is_standard and not new.is_standard:
        is_telling = is_many or new.width > 1 or new.size > _FAR**2
        distance = np.max(np.abs(new.means - trained.means) / np.maximum(trained.deviations, 0.25))
        is_left_out = trained.was_scaled and not new.was_scaled and distance > 4 and new.size > trained.size
        if (is_telling and is_left_out) or (is_many and new.size > _FAR * trained.size):
            return "unscaled"
    if is_many and new.is_standard and trained.size > _FAR * new.size and new.low < new.high:
        is_outside = np.any(np.abs(new.means - trained.means) > 1.5 * trained.deviations)
        return "scaled_only_here" if is_outside and is_meant_as_data else None
    return None


def _rescaled_again(scale: Scale, layers: list[Any]) -> Advice | None:
    for layer in layers:
        if is_a(layer, "Rescaling") and np.all(np.abs(layer.scale) < 0.01) and scale.is_like_fractions:
            clues = making_of(layer) + scale.clues
            return advice("keras_losses.rescaled_again", clues, x=scale.name, span=scale.span)
        if not layer.__module__.startswith("keras.") or layer.weights or is_a(layer, "Rescaling", "Lambda"):
            break
    return None
