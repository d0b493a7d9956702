"""The older home of a few names of `tf.data`."""

from flowlab.data.datasets import AUTOTUNE
from flowlab.data.method_aliases import cardinality, map_and_batch, shuffle_and_repeat, unbatch
from flowlab.data.stages import INFINITE as INFINITE_CARDINALITY
from flowlab.data.stages import UNKNOWN as UNKNOWN_CARDINALITY
from flowlab.namespaces import publish

publish(__name__)
