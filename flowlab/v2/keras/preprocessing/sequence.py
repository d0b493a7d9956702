"""`tf.keras.preprocessing.sequence`."""

from flowlab.compat.keras.loading import from_keras
from flowlab.data.keras_utils import pad_sequences
from flowlab.namespaces import publish

publish(__name__, otherwise=from_keras)
