"""`tf.keras.metrics`."""

from flowlab.compat.keras.loading import from_keras
from flowlab.namespaces import publish

_COMMON = """
    Accuracy BinaryAccuracy CategoricalAccuracy Mean MeanAbsoluteError MeanSquaredError
    SparseCategoricalAccuracy Sum
"""

publish(__name__, otherwise=from_keras, listed=_COMMON.split())
