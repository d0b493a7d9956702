"""flowlab has no profiler. A program that starts one is told so, and goes on."""

from flowlab.namespaces import publish

publish(__name__)
