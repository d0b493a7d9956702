"""TensorFlow 1.15's names: build a graph, then run it in a session."""

from flowlab import wiring
from flowlab.api.common.top_level import *
from flowlab.namespaces import publish
from flowlab.v1 import _protos
from flowlab.v1._arrays import *
from flowlab.v1._graphs import *
from flowlab.v1._ops import *
from flowlab.v1._training import *
from flowlab.v1._variables import *

__version__ = VERSION = "1.15.5"

wiring.connect()
publish(__name__, lazy=_protos.LAZY)
