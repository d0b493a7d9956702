"""What a program tells TensorBoard besides its summaries."""

from flowlab.namespaces import publish

publish(__name__)
