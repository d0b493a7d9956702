"""The version of TensorFlow whose names this follows."""

from flowlab.namespaces import publish

VERSION = "2.22.0"

publish(__name__)
