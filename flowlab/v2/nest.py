"""Nested lists, tuples and dicts."""

from flowlab.eager.structures import (
    assert_same_structure,
    flatten,
    is_nested,
    map_structure,
    pack_sequence_as,
)
from flowlab.namespaces import publish

publish(__name__)
