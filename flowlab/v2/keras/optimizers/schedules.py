"""`tf.keras.optimizers.schedules`: learning rates that change with the step."""

from flowlab.compat.keras.loading import from_keras
from flowlab.namespaces import publish

_COMMON = """
    CosineDecay CosineDecayRestarts ExponentialDecay InverseTimeDecay LearningRateSchedule
    PiecewiseConstantDecay PolynomialDecay
"""

publish(__name__, otherwise=from_keras, listed=_COMMON.split())
