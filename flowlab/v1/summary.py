"""Ops that summarise a value, and the writer that logs them for the board and for TensorBoard."""

from flowlab.namespaces import publish
from flowlab.summary.file_writer import FileWriter
from flowlab.summary.ops import histogram, image, merge, merge_all, scalar, text
from flowlab.summary.protos import Event, SessionLog, Summary, SummaryDescription, TaggedRunMetadata

publish(__name__)
