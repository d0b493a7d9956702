"""`tf.keras.initializers`."""

from flowlab.compat.keras.loading import from_keras
from flowlab.namespaces import publish

_COMMON = """
    Constant GlorotNormal GlorotUniform HeNormal HeUniform Identity Initializer LecunNormal LecunUniform
    Ones Orthogonal RandomNormal RandomUniform TruncatedNormal VarianceScaling Zeros constant glorot_normal
    glorot_uniform he_normal he_uniform identity lecun_normal lecun_uniform ones orthogonal random_normal
    random_uniform truncated_normal variance_scaling zeros
"""

publish(__name__, otherwise=from_keras, listed=_COMMON.split())
