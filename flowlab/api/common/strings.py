"""All that the two dialects' `strings` modules have in common."""

from flowlab.eager.printing import format_values as format
from flowlab.ops.strings.everyday import as_string, join, lower, regex_full_match, regex_replace, strip, upper
