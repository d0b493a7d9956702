"""Handwritten digits."""

from flowlab.data.keras_datasets import load_mnist as load_data
from flowlab.namespaces import publish

publish(__name__)
