"""`tf.keras.optimizers`."""

from flowlab.compat.keras.loading import from_keras
from flowlab.namespaces import publish

_COMMON = """
    Adadelta Adagrad Adam AdamW Adamax Optimizer RMSprop SGD
"""

publish(__name__, otherwise=from_keras, listed=_COMMON.split())
