"""Ops on images."""

from flowlab.api.common.image import *
from flowlab.namespaces import publish
from flowlab.ops.image.resizing import ResizeMethod, resize

publish(__name__)
