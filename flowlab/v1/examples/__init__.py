"""The way to the MNIST loader."""

from flowlab.namespaces import publish

publish(__name__)
