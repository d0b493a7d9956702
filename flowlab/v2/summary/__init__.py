"""Ops that log a value for the board and for TensorBoard."""

from flowlab.namespaces import publish
from flowlab.summary.graph_tracing import trace_export, trace_off, trace_on
from flowlab.summary.streams import (
    SummaryWriter,
    create_file_writer,
    create_noop_writer,
    flush,
    graph,
    histogram,
    image,
    record_if,
    scalar,
    should_record_summaries,
    text,
    write,
)

publish(__name__)
