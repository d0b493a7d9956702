"""The parts of TensorFlow 1's `contrib` that tutorials use."""

from flowlab.namespaces import publish

publish(__name__)
