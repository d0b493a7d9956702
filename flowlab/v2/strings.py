"""Ops on strings."""

from flowlab.api.common.strings import *
from flowlab.namespaces import publish
from flowlab.ops.strings.everyday import length, reduce_join, substr, to_number
from flowlab.ops.strings.splitting import bytes_split, split, unicode_decode, unicode_split

publish(__name__)
