"""The settings of TensorBoard's pages."""

from flowlab.namespaces import publish

publish(__name__)
