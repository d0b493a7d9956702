"""`tf.keras`. Keras is imported for the first name that is not in this folder."""

from flowlab.compat.keras import loading
from flowlab.namespaces import publish

loading.answer_imports_of_inner_modules()
publish(__name__, otherwise=loading.from_keras)
