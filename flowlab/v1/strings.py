"""Ops on strings."""

from flowlab.api.v1.strings import length, reduce_join, substr, to_number
from flowlab.eager.printing import format_values as format
from flowlab.namespaces import publish
from flowlab.ops.strings.everyday import as_string, join, lower, regex_full_match, regex_replace, strip, upper

publish(__name__)
