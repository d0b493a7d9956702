"""Switching the passes of a plan off and on."""

from flowlab.engine.compile.switches import get_experimental_options, set_experimental_options
from flowlab.namespaces import publish

publish(__name__)
