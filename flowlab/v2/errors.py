"""The exceptions that an op can raise."""

from flowlab.api.common.errors import *
from flowlab.engine.errors import InaccessibleTensorError
from flowlab.namespaces import publish

publish(__name__)
