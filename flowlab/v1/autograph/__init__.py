"""AutoGraph, which turns Python's control flow on tensors into nodes."""

from flowlab.api.v1.functions import to_code, to_graph
from flowlab.namespaces import publish

publish(__name__)
