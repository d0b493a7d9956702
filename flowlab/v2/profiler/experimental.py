"""Starting and stopping."""

from flowlab.namespaces import publish
from flowlab.summary.graph_tracing import start_profiler as start
from flowlab.summary.graph_tracing import stop_profiler as stop

publish(__name__)
