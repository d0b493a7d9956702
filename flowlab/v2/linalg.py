"""Linear algebra."""

from flowlab.api.common.linalg import *
from flowlab.api.v2.math import matmul
from flowlab.namespaces import publish
from flowlab.ops.linalg.decompositions import eig, eigvals
from flowlab.ops.linalg.norms import norm

publish(__name__)
