"""Losses over a sample of the classes, for vocabularies too large to score whole. Signatures are TensorFlow 1's."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from flowlab.engine import dtypes, shapes
from flowlab.engine.definition import INDEX, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import op_scope
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arguments import check_positive, check_within
from flowlab.ops.arrays.filled import ones_like, zeros_like
from flowlab.ops.arrays.gathering import check_range
from flowlab.ops.arrays.joining import concat
from flowlab.ops.arrays.reshaping import expand_dims
from flowlab.ops.identity import stop_gradient
from flowlab.ops.linalg.matrix_product import matmul
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import equal
from flowlab.ops.math.powers import log
from flowlab.ops.math.reductions import reduce_any, reduce_sum
from flowlab.ops.nn.dense import look_up
from flowlab.ops.nn.softmax import sigmoid_cross_entropy_with_logits, softmax_cross_entropy_with_logits
from flowlab.ops.random.seeds import random_op, seeds_for
from flowlab.ops.shape_rules import require_rank, spelt
from flowlab.ops.signatures import described

if TYPE_CHECKING:
    from numpy.random import Generator

_RULED_OUT = -1e30  # Added to a logit, it makes the class's probability exactly 0.


class Candidates(NamedTuple):
    sampled_candidates: Tensor
    true_expected_count: Tensor
    sampled_expected_count: Tensor


def _sample(
    generator: "Generator", true_classes: Array, *, count: int, unique: bool, classes: int, zipf: bool
) -> tuple[Array, Array, Array]:
    def draw(size: int) -> Array:
        fractions = generator.random(size)
        return (np.expm1(fractions * math.log1p(classes)) if zipf else fractions * classes).astype(
            np.int64
        ) % classes

    drawn = draw(count)
    while unique and len(first_seen := np.unique(drawn, return_index=True)[1]) < count:
        drawn = np.concatenate([drawn, draw(len(drawn))])
    kept = np.sort(first_seen)[:count] if unique else np.arange(count)
    tries = kept[-1] + 1

    def expected_count(ids: Array) -> Array:
        chance = np.log1p(1 / (ids + 1)) / math.log1p(classes) if zipf else np.full(ids.shape, 1 / classes)
        expected: Array = (chance * count if tries == count else 1 - (1 - chance) ** tries).astype(np.float32)
        return expected

    check_range(true_classes, classes)
    return drawn[kept], expected_count(true_classes), expected_count(drawn[kept])


def _candidates_spec(true_classes: Tensor, *, count: int, **attrs: Any) -> list[Spec]:
    require_rank(true_classes, 2)
    return [(dtypes.int64, (count,)), (dtypes.float32, true_classes.dims), (dtypes.float32, (count,))]


SAMPLER = random_op("CandidateSampler", {"true_classes": INDEX}, _sample, _candidates_spec, "sample")
SAMPLER.many_outputs = True


def _sampler(word: str, doc: str, *, zipf: bool) -> Callable[..., Candidates]:
    def sample(
        true_classes: Any,
        num_true: int,
        num_sampled: int,
        unique: bool,
        range_max: int,
        seed: int | None = None,
        name: str | None = None,
    ) -> Candidates:
        check_positive(num_sampled=num_sampled, range_max=range_max)
        check_within(None, range_max if unique else None, num_sampled=num_sampled)
        attrs = {"count": int(num_sampled), "unique": bool(unique), "classes": int(range_max), "zipf": zipf}
        name = name or word.title().replace("_", "")
        return Candidates(*SAMPLER.node(true_classes, seeds=seeds_for(seed), name=name, **attrs).outputs)

    return described(sample, word, doc)


uniform_candidate_sampler = _sampler(
    "uniform_candidate_sampler",
    "Classes drawn evenly, and how often each true and each drawn class is expected in such a sample.",
    zipf=False,
)
log_uniform_candidate_sampler = _sampler(
    "log_uniform_candidate_sampler",
    "Like `uniform_candidate_sampler`, but low numbers come more often, as common words do.",
    zipf=True,
)


def _sampled_logits(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int,
    candidates: Any,
    remove_hits: bool,
    strategy: str,
    seed: int | None = None,
) -> tuple[Tensor, Tensor]:
    """Logits and labels for each example's true classes, followed by the sampled ones."""
    labels = _true_classes(labels, num_true)
    candidates = candidates or log_uniform_candidate_sampler(
        labels, num_true, num_sampled, True, num_classes, seed
    )
    sampled, true_count, sampled_count = (stop_gradient(part) for part in candidates)
    inputs, sampled = convert(inputs, name="inputs"), cast(sampled, dtypes.int64)
    true_logits = reduce_sum(expand_dims(inputs, 1) * look_up(weights, labels, strategy), -1)
    true_logits += look_up(biases, labels, strategy) - log(cast(true_count, inputs.dtype))
    other_logits = matmul(inputs, look_up(weights, sampled, strategy), transpose_b=True)
    other_logits += look_up(biases, sampled, strategy) - log(cast(sampled_count, inputs.dtype))
    if remove_hits:
        hits = reduce_any(equal(expand_dims(labels, -1), sampled), 1)
        other_logits += cast(hits, inputs.dtype) * _RULED_OUT
    targets = concat([ones_like(true_logits) / num_true, zeros_like(other_logits)], 1)
    return concat([true_logits, other_logits], 1), targets


def _true_classes(labels: Any, num_true: int) -> Tensor:
    classes = cast(convert(labels, name="labels"), dtypes.int64)
    if not shapes.compatible(classes.dims, (None, num_true)):
        raise fail(
            ValueError, "nn.true_classes", labels=convert(labels), shape=spelt(classes), num_true=num_true
        )
    return classes


def nce_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = False,
    partition_strategy: str = "mod",
    name: str = "nce_loss",
) -> Tensor:
    """Each example's loss at telling its true classes from sampled noise, one yes or no at a time."""
    sampling = num_sampled, num_classes, num_true, sampled_values, remove_accidental_hits, partition_strategy
    with op_scope(name, "nce_loss"):
        logits, targets = _sampled_logits(weights, biases, labels, inputs, *sampling)
        return reduce_sum(sigmoid_cross_entropy_with_logits(targets, logits, "sampled_losses"), 1)


def sampled_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    partition_strategy: str = "mod",
    name: str = "sampled_softmax_loss",
    seed: int | None = None,
) -> Tensor:
    """Each example's softmax cross-entropy over its true classes and a sample of the others."""
    sampling = num_sampled, num_classes, num_true, sampled_values, remove_accidental_hits, partition_strategy
    with op_scope(name, "sampled_softmax_loss"):
        logits, targets = _sampled_logits(weights, biases, labels, inputs, *sampling, seed)
        return softmax_cross_entropy_with_logits(stop_gradient(targets), logits)
