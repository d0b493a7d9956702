"""Types of a function's arguments."""

from flowlab.namespaces import publish

publish(__name__)
