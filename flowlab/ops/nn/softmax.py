"""Softmax and the cross-entropies. Each subtracts the largest logit first, so that nothing overflows."""

import math
from typing import Any

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.definition import FLOATS, INDEX, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.element_rule import Site, Sources
from flowlab.engine.gradient_rules import Pullback
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arguments import check_given
from flowlab.ops.arrays.encoding import one_hot
from flowlab.ops.arrays.reshaping import expand_dims, reshape, size_along, transpose
from flowlab.ops.element_rules.axes import aligned
from flowlab.ops.math.arithmetic import add
from flowlab.ops.math.broadcasting import shape_of, unbroadcast
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import maximum
from flowlab.ops.math.powers import exp, log, sigmoid
from flowlab.ops.math.reductions import reduce_sum
from flowlab.ops.math.selection import SELECT_V2
from flowlab.ops.nn.activations import softplus
from flowlab.ops.nn.softmax_elements import CrossEntropy, Softmaxed
from flowlab.ops.shape_rules import (
    axis_of,
    broadcasting,
    can_stretch,
    known_rank,
    require_least_rank,
    same_dims,
    spelt,
)
from flowlab.ops.slopes import Slope

_FEW_CLASSES = 32


def _shifted(logits: Array) -> Array:
    """A new array of the logits less their largest. Classes lie along the last axis."""
    if not logits.ndim:
        raise ValueError
    if logits.shape[-1] <= _FEW_CLASSES:
        logits = np.asfortranarray(logits)  # NumPy reduces short rows slowly, unless they lie across memory.
    return logits - np.maximum.reduce(logits, -1, keepdims=True)


def _softmax(logits: Array) -> Array:
    powers = np.exp(_shifted(logits))
    powers /= np.add.reduce(powers, -1, keepdims=True)
    return powers


def _log_softmax(logits: Array) -> Array:
    shifted = _shifted(logits)
    shifted -= np.log(np.add.reduce(np.exp(shifted), -1, keepdims=True))
    return shifted


def _per_class(logits: Tensor) -> Spec:
    require_least_rank(logits, 1)
    return logits.dtype, logits.dims


def _over_classes(x: Tensor) -> Tensor:
    return reduce_sum(x, -1, keepdims=True)


SOFTMAX = OpDef(
    "Softmax",
    {"logits": FLOATS},
    kernel=_softmax,
    infer=_per_class,
    gradient=[
        Pullback("({g} − Σ {g} × {out}) × {out}", lambda g, logits, out: (g - _over_classes(g * out)) * out)
    ],
    formula="exp({logits}) / Σ exp({logits})",
    symbol="softmax",
    elements=Softmaxed(),
    axes=aligned,
).having("saturates", "portable")

LOG_SOFTMAX = OpDef(
    "LogSoftmax",
    {"logits": FLOATS},
    kernel=_log_softmax,
    infer=_per_class,
    gradient=[Pullback("{g} − exp({out}) × Σ {g}", lambda g, logits, out: g - exp(out) * _over_classes(g))],
    formula="{logits} − log Σ exp({logits})",
    symbol="log softmax",
    elements=Softmaxed(logarithm=True),
    axes=aligned,
).having("portable")


def _mismatch(key: str, logits: Tensor, labels: Tensor) -> ValueError:
    return fail(
        ValueError, key, logits=logits, labels=labels, logits_shape=spelt(logits), labels_shape=spelt(labels)
    )


def _cross_entropy(logits: Array, labels: Array) -> Array:
    terms = _log_softmax(logits)
    terms *= labels  # In place, so that labels can never stretch the logits.
    losses: Array = 0 - np.add.reduce(terms, -1)
    return losses


def _cross_entropy_spec(logits: Tensor, labels: Tensor) -> Spec:
    dtype, dims = _per_class(logits)
    if not can_stretch(labels.dims, dims):
        raise _mismatch("nn.labels_shape", logits, labels)
    return dtype, None if dims is None else dims[:-1]


def _by_example(site: Site) -> dict[int, Sources]:
    """Labels that are one row for all the examples have none of the output's axes."""
    return {at: range(site.out.ndim) for at, each in enumerate(site.inputs) if each.ndim > site.out.ndim}


CROSS_ENTROPY = OpDef(
    "SoftmaxCrossEntropyWithLogits",
    {"logits": FLOATS, "labels": FLOATS},
    kernel=_cross_entropy,
    infer=_cross_entropy_spec,
    gradient=[
        # As in TensorFlow, this takes each row of labels to add up to 1.
        Pullback(
            "{g} × (softmax({logits}) − {labels})",
            lambda g, logits, labels, out: expand_dims(g, -1) * (SOFTMAX(logits) - labels),
        ),
        Pullback(
            "−{g} × log_softmax({logits})",
            lambda g, logits, labels, out: unbroadcast(
                expand_dims(-g, -1) * LOG_SOFTMAX(logits), labels, [logits]
            ),
        ),
    ],
    formula="−Σ {labels} × log_softmax({logits})",
    symbol="xent",
    elements=CrossEntropy(),
    axes=_by_example,
).having("watched", "portable")


def _sparse_cross_entropy(logits: Array, labels: Array) -> Array:
    if labels.shape != logits.shape[:-1]:
        raise ValueError
    classes = logits.shape[-1]
    if (wrong := (labels < 0) | (labels >= classes)).any():
        raise fail(ValueError, "nn.label_range", label=labels[wrong][0], classes=classes, last=classes - 1)
    losses: Array = 0 - np.take_along_axis(_log_softmax(logits), labels[..., None], -1)[..., 0]
    return losses


def _sparse_spec(logits: Tensor, labels: Tensor) -> Spec:
    dtype, dims = _per_class(logits)
    if dims is not None and not shapes.compatible(dims[:-1], labels.dims):
        raise _mismatch("nn.sparse_labels_shape", logits, labels)
    return dtype, shapes.merged(None if dims is None else dims[:-1], labels.dims)


def _sparse_pullback(g: Tensor, logits: Tensor, labels: Tensor, out: Tensor) -> Tensor:
    return expand_dims(g, -1) * (
        SOFTMAX(logits) - one_hot(labels, size_along(logits, -1), dtype=logits.dtype)
    )


SPARSE_CROSS_ENTROPY = OpDef(
    "SparseSoftmaxCrossEntropyWithLogits",
    {"logits": FLOATS, "labels": INDEX},
    kernel=_sparse_cross_entropy,
    infer=_sparse_spec,
    gradient=[Pullback("{g} × (softmax({logits}) − one_hot({labels}))", _sparse_pullback), None],
    formula="−log_softmax({logits})[{labels}]",
    symbol="xent",
    elements=CrossEntropy(sparse=True),
    axes=lambda site: dict.fromkeys((0, 1), range(site.out.ndim)),
).having("watched", "portable")


def _logistic_loss(logits: Array, labels: Array) -> Array:
    losses: Array = np.maximum(logits, 0) - logits * labels + np.log1p(np.exp(-abs(logits)))
    return losses


def _logistic_spec(logits: Tensor, labels: Tensor) -> Spec:
    if not shapes.compatible(logits.dims, labels.dims):
        raise _mismatch("nn.binary_labels_shape", logits, labels)
    return broadcasting(logits, labels)


LOGISTIC_LOSS = OpDef(
    "SigmoidCrossEntropyWithLogits",
    {"logits": FLOATS, "labels": FLOATS},
    kernel=_logistic_loss,
    infer=_logistic_spec,
    gradient=[
        Slope("σ({logits}) − {labels}", lambda logits, labels, out: sigmoid(logits) - labels),
        Slope("−{logits}", lambda logits, labels, out: -logits),
    ],
    formula="−{labels} × log σ({logits}) − (1 − {labels}) × log(1 − σ({logits}))",
    symbol="xent",
).having("watched", "portable")


def _to_last(x: Tensor, axis: int | None) -> list[int] | None:
    """The order of axes that puts `axis` last, or None if it is there already."""
    if axis is None or axis == -1:
        return None
    along = axis_of(x, axis, rank := known_rank(x))
    return None if along == rank - 1 else [*range(along), *range(along + 1, rank), along]


def _along(op: OpDef, logits: Any, axis: int | None, name: str | None) -> Tensor:
    x = convert(logits)
    if (order := _to_last(x, axis)) is None:
        return op(x, name=name)
    with op_scope(name, op.type) as scope:
        return transpose(op(transpose(x, order)), np.argsort(order), name=scope)


def softmax(logits: Any, axis: int | None = None, name: str | None = None) -> Tensor:
    """Scores as probabilities that add up to 1 along `axis`, the last by default."""
    return _along(SOFTMAX, logits, axis, name)


def log_softmax(logits: Any, axis: int | None = None, name: str | None = None) -> Tensor:
    """log(softmax(logits)), without ever taking the log of 0."""
    return _along(LOG_SOFTMAX, logits, axis, name)


def softmax_cross_entropy_with_logits(
    labels: Any, logits: Any, axis: int | None = -1, name: str | None = None
) -> Tensor:
    """The loss of each example, from raw scores and a distribution over the classes, such as a one-hot row."""
    check_given(labels=labels, logits=logits)
    with op_scope(name, "softmax_cross_entropy_with_logits") as scope:
        scores = convert(logits, name="logits")
        truth = cast(convert(labels, name="labels"), scores.dtype.base_dtype)
        if (order := _to_last(scores, axis)) is not None:
            scores, truth = transpose(scores, order), transpose(truth, order)
        return CROSS_ENTROPY(scores, _row_for_row(truth, scores), name=scope)


def _row_for_row(labels: Tensor, logits: Tensor) -> Tensor:
    """TensorFlow pairs the rows of the two in order, however each one's outer axes group them."""
    if labels.dims is None or logits.dims is None or len(labels.dims) in (0, 1, len(logits.dims)):
        return labels
    if not shapes.compatible(labels.dims[-1:], logits.dims[-1:]):
        raise _mismatch("nn.labels_shape", logits, labels)
    return reshape(labels, [-1] if set(labels.dims[:-1]) == {1} else shape_of(logits))


def sparse_softmax_cross_entropy_with_logits(labels: Any, logits: Any, name: str | None = None) -> Tensor:
    """The loss of each example, from raw scores and the number of the right class."""
    check_given(labels=labels, logits=logits)
    with op_scope(name, SPARSE_CROSS_ENTROPY.type) as scope:
        scores, truth = convert(logits, name="logits"), convert(labels, name="labels")
        _sparse_spec(scores, truth)  # TensorFlow raises a ValueError for this in eager execution too.
        return SPARSE_CROSS_ENTROPY(scores, truth, name=scope)


def _scores_and_labels(logits: Any, labels: Any) -> tuple[Tensor, Tensor]:
    scores = convert(logits, name="logits")
    truth = convert(labels, name="labels", like=scores)
    _logistic_spec(scores, truth)
    return scores, truth


def sigmoid_cross_entropy_with_logits(
    labels: Any = None, logits: Any = None, name: str | None = None
) -> Tensor:
    """The loss of each yes-or-no answer, from its raw score."""
    check_given(labels=labels, logits=logits)
    with op_scope(name, "logistic_loss") as scope:
        return LOGISTIC_LOSS(*_scores_and_labels(logits, labels), name=scope)


def weighted_cross_entropy_with_logits(
    labels: Any, logits: Any, pos_weight: Any, name: str | None = None
) -> Tensor:
    """`sigmoid_cross_entropy_with_logits`, in which a missed yes counts `pos_weight` times."""
    check_given(labels=labels, logits=logits, pos_weight=pos_weight)
    with op_scope(name, "logistic_loss") as scope:
        scores, truth = _scores_and_labels(logits, labels)
        weight = 1 + (convert(pos_weight, like=scores) - 1) * truth
        return add((1 - truth) * scores, weight * softplus(-scores), name=scope)


def log_poisson_loss(
    targets: Any, log_input: Any, compute_full_loss: bool = False, name: str | None = None
) -> Tensor:
    """The loss of counts under a Poisson rate given by its log. The full loss adds Stirling's log(targets!)."""
    with op_scope(name, "log_poisson_loss"):
        log_rate = convert(log_input, name="log_input")
        counts = convert(targets, name="targets", like=log_rate)
        same_dims(log_rate, counts)
        loss = exp(log_rate) - log_rate * counts
        if not compute_full_loss:
            return loss
        large = maximum(counts, 1)
        return loss + SELECT_V2(counts > 1, large * log(large) - large + 0.5 * log(2 * math.pi * large), 0)
