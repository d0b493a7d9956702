"""Element types, and converting between them."""

from flowlab.api.common.dtypes import *
from flowlab.namespaces import publish
from flowlab.ops.math.casting import cast
from flowlab.ops.math.clipping import saturate_cast
from flowlab.ops.math.complex_numbers import make_complex as complex

publish(__name__)
