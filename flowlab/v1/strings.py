"""Ops on strings."""

from flowlab.api.common.strings import *
from flowlab.api.v1.strings import length, reduce_join, substr, to_number
from flowlab.namespaces import publish

publish(__name__)
