"""Directions to AutoGraph."""

from flowlab.eager.autograph.callees import do_not_convert, set_loop_options
from flowlab.namespaces import publish

publish(__name__)
