"""How often each value, or each pair of values, occurs."""

from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import INDEX, REALS, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.gradient_rules import DISCRETE
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arrays.filled import ones_like
from flowlab.ops.arrays.reshaping import without_column
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import maximum, minimum
from flowlab.ops.math.reductions import reduce_max
from flowlab.ops.shape_rules import known_count, require_rank, same_dims


def _bincount_spec(arr: Tensor, size: Tensor, weights: Tensor, *, by_row: bool) -> Spec:
    dims, bins = same_dims(arr, weights), known_count(size, "size")
    return weights.dtype, (bins,) if not by_row else None if dims is None else (*dims[:-1], bins)


def _bincount(arr: Array, size: Array, weights: Array, *, by_row: bool) -> Array:
    if arr.shape != weights.shape:
        raise ValueError
    if (arr < 0).any():
        raise fail(ValueError, "math.count_negative", value=arr.min())
    counts, kept = np.zeros((*(arr.shape[:-1] if by_row else ()), size), weights.dtype), arr < size
    np.add.at(counts, (*(np.nonzero(kept)[:-1] if by_row else ()), arr[kept]), weights[kept])
    return counts


BINCOUNT = OpDef(
    "Bincount",
    {"arr": INDEX, "size": INDEX, "weights": REALS},
    kernel=_bincount,
    infer=_bincount_spec,
    gradient=DISCRETE,
    formula="bincount({arr})",
)


def bincount(
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    axis: int | None = None,
    binary_output: bool = False,
) -> Tensor:
    """How often each of 0, 1, 2 … occurs, or the sum of its weights. With `axis=-1`, for each row."""
    if axis not in (None, 0, -1) or (binary_output and weights is not None):
        raise fail(ValueError, "math.bincount_options")
    with op_scope(name, "bincount"):
        arr = convert(arr, dtypes.int32 if isinstance(arr, list) and not arr else None, "arr")
        size = maximum(
            cast(maximum(reduce_max(arr), -1), dtypes.int32) + 1, 0 if minlength is None else minlength
        )
        size = size if maxlength is None else minimum(size, maxlength)
        counts = BINCOUNT(arr, size, ones_like(arr, dtype) if weights is None else weights, by_row=axis == -1)
        return minimum(counts, 1) if binary_output else counts


def histogram_fixed_width(
    values: Any, value_range: Any, nbins: Any = 100, dtype: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """How many values fall in each of `nbins` equal bins. Those outside the range count in the end bins."""
    with op_scope(name, "histogram_fixed_width") as scope:
        values = convert(values, name="values")
        edges = cast(convert(value_range, like=values), dtypes.float64)
        count = cast(nbins, dtypes.float64)
        places = (cast(values, dtypes.float64) - edges[0]) / (edges[1] - edges[0]) * count
        bins = cast(minimum(maximum(places, 0), count - 1), dtypes.int32)
        return BINCOUNT(bins, nbins, ones_like(bins, dtype), by_row=False, name=scope)


def _confusion_spec(labels: Tensor, predictions: Tensor, num_classes: Tensor, weights: Tensor) -> Spec:
    same_dims(labels, predictions, weights)
    require_rank(labels, 1)
    return weights.dtype, (known_count(num_classes, "num_classes"),) * 2


def _confusion(labels: Array, predictions: Array, num_classes: Array, weights: Array) -> Array:
    if labels.ndim != 1 or not labels.shape == predictions.shape == weights.shape:
        raise ValueError
    classes = np.concatenate([labels, predictions])
    if (outside := classes[(classes < 0) | (classes >= num_classes)]).size:
        raise fail(ValueError, "math.no_such_class", value=outside[0], last=num_classes - 1)
    counts = np.zeros((num_classes, num_classes), weights.dtype)
    np.add.at(counts, (labels, predictions), weights)
    return counts


CONFUSION_MATRIX = OpDef(
    "ConfusionMatrix",
    {"labels": INDEX, "predictions": INDEX, "num_classes": INDEX, "weights": REALS},
    kernel=_confusion,
    infer=_confusion_spec,
    gradient=DISCRETE,
    formula="confusion_matrix({labels}, {predictions})",
    symbol="confusion",
)


def confusion_matrix(
    labels: Any,
    predictions: Any,
    num_classes: Any = None,
    weights: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """At row i and column j, how often the label was i and the prediction j."""
    with op_scope(name, "confusion_matrix") as scope:
        labels, predictions = convert(labels, name="labels"), convert(predictions, name="predictions")
        labels, predictions = without_column(labels, predictions), without_column(predictions, labels)
        labels, predictions = cast(labels, dtypes.int64), cast(predictions, dtypes.int64)
        if num_classes is None:
            num_classes = maximum(reduce_max(labels), reduce_max(predictions)) + 1
        weights = ones_like(labels, dtype) if weights is None else cast(weights, dtype)
        return CONFUSION_MATRIX(labels, predictions, num_classes, weights, name=scope)
