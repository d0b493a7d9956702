"""`tf.keras.utils`."""

from flowlab.compat.keras.loading import from_keras
from flowlab.data.keras_utils import to_categorical
from flowlab.namespaces import publish

publish(__name__, otherwise=from_keras)
