"""Encodings, cross-entropies, normalization and attention."""

import math
from collections.abc import Sequence
from typing import Any

from keras.src.backend import config

from flowlab.engine import dtypes, hooks, shapes
from flowlab.engine.tensors import Tensor
from flowlab.keras_backend.modes import is_learners_call
from flowlab.keras_backend.operands import dtype_of, floating, index_tensor, rank, refuse, tensor
from flowlab.keras_backend.ops import arrays, creation
from flowlab.messages import fail
from flowlab.mistakes.keras.outputs import took_for_logits
from flowlab.ops.arrays import encoding, reshaping
from flowlab.ops.arrays.reshaping import size_along
from flowlab.ops.linalg.contraction import einsum
from flowlab.ops.math import clipping, powers, reductions
from flowlab.ops.math.selection import where_v2
from flowlab.ops.nn import normalization, softmax
from flowlab.ops.shape_rules import same_dims


def one_hot(x: Any, num_classes: int, axis: int = -1, dtype: Any = None, sparse: bool = False) -> Tensor:
    refuse("one_hot", sparse=sparse)
    return encoding.one_hot(index_tensor(x), num_classes, axis=axis, dtype=dtype_of(dtype))


def multi_hot(x: Any, num_classes: int, axis: int = -1, dtype: Any = None, sparse: bool = False) -> Tensor:
    each = one_hot(x, num_classes, axis, "int32", sparse)
    return tensor(reductions.reduce_max(each, 1 if rank(each) > 2 else 0), dtype_of(dtype))


def _scores(output: Any, from_logits: bool) -> tuple[Tensor, bool]:
    """The logits, if they were given or are known; else the probabilities. And which of the two it is."""
    logits = getattr(output, "_keras_logits", None)
    if logits is not None and from_logits:
        took_for_logits(output)
    scores, are_logits = floating(output if logits is None else logits), from_logits or logits is not None
    if not are_logits:
        hooks.observer.took_probabilities(scores)
    return scores, are_logits


def _clipped(probabilities: Tensor) -> Tensor:
    return clipping.clip_by_value(probabilities, config.epsilon(), 1 - config.epsilon())


def _require_fit(key: str, labels: Tensor, scores: Tensor, wanted: shapes.Dims) -> None:
    if not shapes.compatible(labels.dims, wanted):
        raise fail(ValueError, key, labels=shapes.spell(labels.dims), output=shapes.spell(scores.dims))


def categorical_crossentropy(target: Any, output: Any, from_logits: bool = False, axis: int = -1) -> Tensor:
    scores, are_logits = _scores(output, from_logits)
    labels = tensor(target, scores.dtype)
    if is_learners_call("categorical_crossentropy"):
        same_dims(labels, scores)  # Its card names the learner's own tensors.
    _require_fit("keras.one_hot_labels", labels, scores, scores.dims)
    if are_logits:
        return softmax.softmax_cross_entropy_with_logits(labels, scores, axis)
    shares = _clipped(scores / reductions.reduce_sum(scores, axis, keepdims=True))
    return -reductions.reduce_sum(labels * powers.log(shares), axis)


def sparse_categorical_crossentropy(
    target: Any, output: Any, from_logits: bool = False, axis: int = -1
) -> Tensor:
    scores, are_logits = _scores(output, from_logits)
    scores, labels = arrays.moveaxis(scores, axis, -1), index_tensor(target)
    if labels.dims and len(labels.dims) == rank(scores) and labels.dims[-1] == 1:
        labels = reshaping.squeeze(labels, [-1])
    _require_fit("keras.class_labels", labels, scores, scores.dims and scores.dims[:-1])
    logits = scores if are_logits else powers.log(_clipped(scores))
    return softmax.sparse_softmax_cross_entropy_with_logits(labels, logits)


def binary_crossentropy(target: Any, output: Any, from_logits: bool = False) -> Tensor:
    scores, are_logits = _scores(output, from_logits)
    labels = tensor(target, scores.dtype)
    _require_fit("keras.binary_labels", labels, scores, scores.dims)
    if are_logits:
        return softmax.sigmoid_cross_entropy_with_logits(labels, scores)
    chance = _clipped(scores)
    return -(labels * powers.log(chance) + (1 - labels) * powers.log(1 - chance))


def moments(x: Any, axes: Any, keepdims: bool = False, synchronized: bool = False) -> tuple[Tensor, ...]:
    along = list(axes) if isinstance(axes, Sequence) else [axes]
    values = floating(x)
    if values.dtype is not dtypes.float16:
        return tuple(normalization.moments(values, along, keepdims=keepdims))
    wide = normalization.moments(tensor(values, "float32"), along, keepdims=keepdims)  # Squares overflow.
    return tuple(clipping.saturate_cast(moment, dtypes.float16) for moment in wide)


def batch_normalization(
    x: Any, mean: Any, variance: Any, axis: int, offset: Any = None, scale: Any = None, epsilon: float = 1e-3
) -> Tensor:
    x = floating(x)
    trailing = rank(x) - 1 - axis % rank(x)

    def along_axis(values: Any) -> Tensor | None:
        if values is None:
            return None
        vector = tensor(values, x.dtype)
        return reshaping.reshape(vector, [-1] + [1] * trailing) if trailing else vector

    mean, variance, offset, scale = map(along_axis, (mean, variance, offset, scale))
    return normalization.batch_normalization(x, mean, variance, offset, scale, epsilon)


def dot_product_attention(
    query: Any,
    key: Any,
    value: Any,
    bias: Any = None,
    mask: Any = None,
    scale: Any = None,
    is_causal: bool = False,
    flash_attention: bool | None = None,
    attn_logits_soft_cap: float | None = None,
) -> Tensor:
    """The axes are batch, query position (t), key position (s), head (n) and a head's features (h)."""
    refuse("dot_product_attention", flash_attention=flash_attention)
    query, key, value = map(floating, (query, key, value))
    if (sharing := size_along(query, 2) // size_along(key, 2)) > 1:
        key, value = arrays.repeat(key, sharing, 2), arrays.repeat(value, sharing, 2)
    scale = 1 / math.sqrt(size_along(key, 3)) if scale is None else scale
    scores = einsum("btnh,bsnh->bnts", query, key) * scale
    if bias is not None:
        scores = scores + tensor(bias, scores.dtype)
    if attn_logits_soft_cap is not None:
        scores = powers.tanh(scores / attn_logits_soft_cap) * attn_logits_soft_cap
    allowed = None if mask is None else tensor(mask, "bool")
    if is_causal:
        earlier = creation.tri(size_along(query, 1), size_along(key, 1), dtype="bool")
        allowed = earlier if allowed is None else allowed & earlier
    if allowed is not None:  # Not −inf, which would make NaN of a row that is all masked.
        scores = where_v2(allowed, scores, max(-1e9, float(scores.dtype.min) / 2))
    return einsum("bnts,bsnh->btnh", softmax.softmax(scores), value)
