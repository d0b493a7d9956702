"""`TraceType`."""

from flowlab.eager.trace_types import TraceType
from flowlab.namespaces import publish

publish(__name__)
