"""Checks on values, ranks and dtypes."""

from flowlab.namespaces import publish
from flowlab.ops.debugging import assert_all_finite
from flowlab.ops.math.comparisons import is_finite, is_inf, is_nan
from flowlab.v1._assertions import *

publish(__name__)
