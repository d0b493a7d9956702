"""Elementwise math, reductions and segments."""

from flowlab.api.common.math import *
from flowlab.api.v1.nn import log_softmax, softmax
from flowlab.namespaces import publish
from flowlab.ops.math.sorting import in_top_k, top_k
from flowlab.v1._math import *

publish(__name__)
