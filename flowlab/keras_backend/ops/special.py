"""What Keras files under `math`: segments, the largest few, and special functions."""

from collections.abc import Callable
from typing import Any

from flowlab.engine.tensors import Tensor
from flowlab.keras_backend.operands import floating, rank, tensor
from flowlab.ops.arrays import reshaping
from flowlab.ops.arrays.reshaping import size_along
from flowlab.ops.math import powers, reductions, segments, sorting, special, statistics

Op = Callable[..., Tensor]


def _of_floats(op: Op) -> Op:
    return lambda x: op(floating(x))


def _by_segment(op: Op) -> Op:
    def reduce(data: Any, segment_ids: Any, num_segments: Any = None, sorted: bool = False) -> Tensor:
        ids = tensor(segment_ids, "int32")
        return op(tensor(data), ids, reductions.reduce_max(ids) + 1 if num_segments is None else num_segments)

    return reduce


rsqrt, erf, erfc = map(_of_floats, (powers.rsqrt, special.erf, special.erfc))
erfinv, lgamma = _of_floats(special.erfinv), _of_floats(special.lgamma)
segment_sum, segment_prod = map(_by_segment, (segments.unsorted_segment_sum, segments.unsorted_segment_prod))
segment_max, segment_min = map(_by_segment, (segments.unsorted_segment_max, segments.unsorted_segment_min))


def logsumexp(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    return statistics.reduce_logsumexp(floating(x), axis, keepdims)


def top_k(x: Any, k: int, sorted: bool = True, is_stable: bool = True) -> tuple[Tensor, ...]:
    return tuple(sorting.top_k(tensor(x), k, sorted))


def in_top_k(targets: Any, predictions: Any, k: int) -> Tensor:
    classes, scores = tensor(targets, "int32"), tensor(predictions, "float32")
    if rank(scores) == 2:
        return sorting.in_top_k_v2(classes, scores, k)
    rows = reshaping.reshape(scores, [-1, size_along(scores, -1)])
    found = sorting.in_top_k_v2(reshaping.reshape(classes, [-1]), rows, k)
    return reshaping.reshape(found, reshaping.shape(classes))
