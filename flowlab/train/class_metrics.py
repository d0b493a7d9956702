"""The metrics of `tf.metrics` that keep a total for each class."""

from typing import Any

from flowlab.engine import dtypes
from flowlab.engine.tensors import Tensor
from flowlab.ops.arrays.reshaping import reshape
from flowlab.ops.identity import identity
from flowlab.ops.linalg.diagonals import matrix_diag_part
from flowlab.ops.math.casting import cast
from flowlab.ops.math.counting import confusion_matrix
from flowlab.ops.math.division import divide_no_nan
from flowlab.ops.math.reductions import reduce_mean, reduce_sum
from flowlab.train.metrics import Totals, metric, paired, weights_for


def _confusion(labels: Any, predictions: Any, num_classes: int, weights: Any) -> Tensor:
    truth, predicted = paired(labels, predictions, dtypes.int64)
    counted = reshape(weights_for(cast(truth, dtypes.float32), weights), [-1])
    return confusion_matrix(
        reshape(truth, [-1]), reshape(predicted, [-1]), num_classes, weights=counted, dtype=dtypes.float32
    )


@metric()
def mean_iou(labels: Any, predictions: Any, num_classes: int, weights: Any = None) -> Totals:
    """Intersection over union, averaged over the classes that have appeared. The update gives the confusion matrix."""

    def mean_overlap(counts: Tensor) -> Tensor:
        matrix = cast(counts, dtypes.float32)
        both = matrix_diag_part(matrix)
        union = reduce_sum(matrix, 0) + reduce_sum(matrix, 1) - both
        return divide_no_nan(reduce_sum(divide_no_nan(both, union)), reduce_sum(cast(union > 0, union.dtype)))

    counts = cast(_confusion(labels, predictions, num_classes, weights), dtypes.float64)
    return Totals({"total_confusion_matrix": counts}, mean_overlap, update_of=identity)


@metric("mean_accuracy")
def mean_per_class_accuracy(labels: Any, predictions: Any, num_classes: int, weights: Any = None) -> Totals:
    """Accuracy within each class, averaged over the classes. The update gives each class's accuracy."""

    def each(total: Tensor, right: Tensor) -> Tensor:
        return divide_no_nan(right, total)

    matrix = _confusion(labels, predictions, num_classes, weights)
    amounts = {"total": reduce_sum(matrix, 1), "count": matrix_diag_part(matrix)}
    return Totals(amounts, lambda *totals: reduce_mean(each(*totals)), update_of=each)
