"""Settings for the whole process."""

from flowlab.namespaces import publish

publish(__name__)
