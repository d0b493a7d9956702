"""`tf.keras.losses`."""

from flowlab.compat.keras.loading import from_keras
from flowlab.namespaces import publish

_COMMON = """
    BinaryCrossentropy CategoricalCrossentropy CosineSimilarity Hinge Huber KLD KLDivergence Loss MAE MSE
    MeanAbsoluteError MeanSquaredError SparseCategoricalCrossentropy binary_crossentropy
    categorical_crossentropy cosine_similarity hinge huber kl_divergence kld mae mean_absolute_error
    mean_squared_error mse sparse_categorical_crossentropy
"""

publish(__name__, otherwise=from_keras, listed=_COMMON.split())
