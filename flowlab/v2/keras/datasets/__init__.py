"""`tf.keras.datasets`. The two that have MNIST's form load without Keras."""

from flowlab.compat.keras.loading import from_keras
from flowlab.namespaces import publish

publish(__name__, otherwise=from_keras)
