"""Linear algebra."""

from flowlab.api.common.linalg import *
from flowlab.api.v1.math import norm
from flowlab.namespaces import publish
from flowlab.ops.linalg.diagonals import matrix_transpose as transpose
from flowlab.ops.linalg.matrix_product import matmul

publish(__name__)
