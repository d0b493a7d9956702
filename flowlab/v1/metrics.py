"""`tf.metrics`: running measures of a model, kept in local variables."""

from flowlab.namespaces import publish
from flowlab.train.class_metrics import mean_iou, mean_per_class_accuracy
from flowlab.train.metrics import (
    accuracy,
    false_negatives,
    false_positives,
    mean,
    mean_absolute_error,
    mean_cosine_distance,
    mean_relative_error,
    mean_squared_error,
    mean_tensor,
    percentage_below,
    precision,
    recall,
    root_mean_squared_error,
    true_negatives,
    true_positives,
)
from flowlab.train.ranking_metrics import (
    average_precision_at_k,
    precision_at_k,
    precision_at_top_k,
    recall_at_k,
    recall_at_top_k,
)
from flowlab.train.threshold_metrics import (
    auc,
    false_negatives_at_thresholds,
    false_positives_at_thresholds,
    precision_at_thresholds,
    recall_at_thresholds,
    sensitivity_at_specificity,
    specificity_at_sensitivity,
    true_negatives_at_thresholds,
    true_positives_at_thresholds,
)

sparse_average_precision_at_k, sparse_precision_at_k = average_precision_at_k, precision_at_k

publish(__name__)
