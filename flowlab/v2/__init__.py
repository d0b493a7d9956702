"""TensorFlow 2's names: ops compute at once, tapes give gradients, and `tf.function` builds graphs."""

from flowlab import wiring
from flowlab.api.common.dtypes import *
from flowlab.namespaces import publish
from flowlab.v2._arrays import *
from flowlab.v2._eager import *
from flowlab.v2._graphs import *
from flowlab.v2._math import *
from flowlab.v2._training import *

__version__ = "2.22.0"

wiring.connect()
publish(__name__, lazy={"import_graph_def": "flowlab.saving.frozen_graphs:import_graph_def"})
