"""Checks on values, ranks and dtypes."""

from flowlab.api.v2.assertions import (
    assert_all_finite,
    assert_equal,
    assert_greater,
    assert_greater_equal,
    assert_less,
    assert_less_equal,
    assert_near,
    assert_negative,
    assert_non_negative,
    assert_non_positive,
    assert_none_equal,
    assert_positive,
    assert_rank,
    assert_rank_at_least,
    assert_rank_in,
    assert_scalar,
)
from flowlab.namespaces import publish
from flowlab.ops.assertions import assert_integer, assert_type
from flowlab.ops.debugging import Assert, check_numerics

publish(__name__)
