"""Keras's two helpers that turn labels and sequences into the arrays that a model is fed."""

from collections.abc import Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowlab.engine import dtypes
from flowlab.engine.tensors import Operand
from flowlab.messages import fail
from flowlab.ops.arguments import check_choice
from flowlab.ops.arrays.encoding import one_hot
from flowlab.ops.math.casting import cast

_SIDES = ("pre", "post")


def to_categorical(y: Any, num_classes: int | None = None, dtype: Any = "float32") -> NDArray[Any]:
    """A row for each label, with a 1 in that label's column. A column of labels counts as a vector."""
    labels = np.array(y, np.int64)
    if labels.ndim > 1 and labels.shape[-1] == 1:
        labels = labels[..., 0]
    classes = num_classes or labels.max() + 1
    if (largest := labels.max(initial=0)) >= classes:
        raise fail(IndexError, "data.label_beyond", label=largest, classes=classes)
    rows = np.zeros((*labels.shape, classes), dtype)
    np.put_along_axis(rows, labels[..., None], 1, axis=-1)
    return rows


def to_categorical_v2(x: Any, num_classes: int | None = None) -> Any:
    """A row for each label, with a 1 in that label's column: a float32 tensor for a tensor, or else an array."""
    if not isinstance(x, Operand):
        return to_categorical(x, num_classes, np.float64)
    labels = cast(x, dtypes.int64)
    if labels.dims and len(labels.dims) > 1 and labels.dims[-1] == 1:
        labels = labels[..., 0]
    return one_hot(labels, num_classes or int(np.max(np.asarray(labels))) + 1)


def pad_sequences(
    sequences: Any,
    maxlen: int | None = None,
    dtype: Any = "int32",
    padding: str = "pre",
    truncating: str = "pre",
    value: Any = 0.0,
) -> NDArray[Any]:
    """One row for each sequence, padded or cut to `maxlen` at its start ("pre") or at its end ("post")."""
    if not hasattr(sequences, "__len__") or not all(isinstance(each, Sized) for each in sequences):
        raise fail(ValueError, "data.not_sequences")
    check_choice("padding", padding, *_SIDES)
    check_choice("truncating", truncating, *_SIDES)
    given = [np.asarray(each, dtype) for each in sequences]
    length = max(map(len, given)) if maxlen is None else maxlen
    step_shape = next((each.shape[1:] for each in given if len(each)), ())
    rows = np.full((len(given), length, *step_shape), value, dtype)
    for row, sequence in zip(rows, given, strict=True):
        if count := min(len(sequence), length):
            kept = sequence[-count:] if truncating == "pre" else sequence[:count]
            if kept.shape[1:] != step_shape:
                raise fail(ValueError, "data.uneven_steps", first=step_shape, other=kept.shape[1:])
            row[slice(-count, None) if padding == "pre" else slice(count)] = kept
    return rows
