"""Pictures of clothes."""

from flowlab.data.keras_datasets import load_fashion_mnist as load_data
from flowlab.namespaces import publish

publish(__name__)
