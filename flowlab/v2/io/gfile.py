"""Files and folders."""

from flowlab.api.common.files import *
from flowlab.namespaces import publish

publish(__name__)
