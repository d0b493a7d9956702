"""Directions to AutoGraph."""

from flowlab.api.v1.functions import set_loop_options
from flowlab.eager.autograph.callees import do_not_convert
from flowlab.namespaces import publish

publish(__name__)
