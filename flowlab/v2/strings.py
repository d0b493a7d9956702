"""Ops on strings."""

from flowlab.eager.printing import format_values as format
from flowlab.namespaces import publish
from flowlab.ops.strings.everyday import (
    as_string,
    join,
    length,
    lower,
    reduce_join,
    regex_full_match,
    regex_replace,
    strip,
    substr,
    to_number,
    upper,
)
from flowlab.ops.strings.splitting import bytes_split, split, unicode_decode, unicode_split

publish(__name__)
