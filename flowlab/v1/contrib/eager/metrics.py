"""Running means for an eager training loop."""

from flowlab.compat.early_metrics import Accuracy, Mean
from flowlab.namespaces import publish

publish(__name__)
