"""The exceptions that a run can raise."""

from flowlab.api.common.errors import *
from flowlab.namespaces import publish

publish(__name__)
