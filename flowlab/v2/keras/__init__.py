"""`tf.keras`. Keras is imported for the first name that is not in this folder."""

from flowlab.compat.keras.loading import from_keras
from flowlab.namespaces import publish

publish(__name__, otherwise=from_keras)
