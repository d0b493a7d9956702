"""TensorFlow 1's `FileWriter`, which is handed summaries that a session has computed, and its reader."""

import os
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from google.protobuf.message import DecodeError

from flowlab.engine.errors import DataLossError, FailedPreconditionError, NotFoundError, PermissionDeniedError
from flowlab.engine.graph import Graph
from flowlab.engine.origins.calls import SpeaksDialect, public
from flowlab.engine.run.session import Session
from flowlab.engine.tensors import Operand, SymbolicTensor
from flowlab.messages import fail, say
from flowlab.summary.events import EventFile, EventReader
from flowlab.summary.ops import refuse_eager
from flowlab.summary.protos import Event, GraphDef, SessionLog, Summary

Folder = str | os.PathLike[str]


def open_event_file(logdir: Folder, suffix: str) -> EventFile:
    if not isinstance(logdir, str | os.PathLike):
        raise fail(TypeError, "summary.folder_first", kind=type(logdir).__name__)
    try:
        return EventFile(Path(logdir), suffix)
    except OSError as error:
        error_class = PermissionDeniedError if isinstance(error, PermissionError) else FailedPreconditionError
        raise fail(error_class, "summary.cannot_write", folder=logdir, reason=error.strerror) from None


def graph_event(graph: Graph | GraphDef) -> Event:
    if isinstance(graph, Session):
        raise fail(TypeError, "summary.session_for_graph")
    if not isinstance(graph, Graph | GraphDef):
        raise fail(TypeError, "summary.not_a_graph", kind=type(graph).__name__)
    graph_def = graph.as_graph_def(add_shapes=True) if isinstance(graph, Graph) else graph
    return Event(wall_time=time.time(), graph_def=graph_def.SerializeToString(deterministic=True))


class FileWriter(SpeaksDialect):
    """Writes an event file in `logdir`. Events are written at once, with no queue and no timer."""

    @public
    def __init__(
        self,
        logdir: Folder,
        graph: Graph | GraphDef | None = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        graph_def: Graph | GraphDef | None = None,
        filename_suffix: str | None = None,
        session: Session | None = None,
    ) -> None:
        refuse_eager("FileWriter")
        graphs = [graph_event(each) for each in (graph, graph_def) if each is not None]
        self._logdir, self._suffix = logdir, filename_suffix or ""
        self._file: EventFile | None = open_event_file(logdir, self._suffix)
        self._folder = Path(logdir).absolute()
        for event in graphs:
            self._file.add(event)

    def get_logdir(self) -> str:
        return os.fspath(self._logdir)

    @public
    def add_summary(self, summary: bytes | Summary, global_step: Any = None) -> None:
        """Log what `sess.run` returned for a summary op, or a `Summary` made by hand."""
        self._write(_stamped(Event(summary=_parsed(summary)), global_step))

    @public
    def add_graph(
        self, graph: Graph | GraphDef | None, global_step: Any = None, graph_def: Any = None
    ) -> None:
        """Log the graph as it is now."""
        self._write(_stamped(graph_event(graph_def if graph is None else graph), global_step))

    @public
    def add_session_log(self, session_log: SessionLog, global_step: Any = None) -> None:
        self._write(_stamped(Event(session_log=session_log), global_step))

    @public
    def add_run_metadata(self, run_metadata: Any, tag: str, global_step: Any = None) -> None:
        tagged = {"tag": tag, "run_metadata": run_metadata.SerializeToString()}
        self._write(_stamped(Event(tagged_run_metadata=tagged), global_step))

    @public
    def add_event(self, event: Event) -> None:
        self._write(event)

    def _write(self, event: Event) -> None:
        if self._file is None:
            warnings.warn(say("summary.writer_closed"), stacklevel=4)
        else:
            self._file.add(event)

    def flush(self) -> None:
        """Nothing is ever waiting to be written."""

    def close(self) -> None:
        self._file = None

    def reopen(self) -> None:
        """After `close`, go on in a new file."""
        self._file = self._file or open_event_file(self._folder, self._suffix)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _stamped(event: Event, step: Any) -> Event:
    if isinstance(step, Operand) and isinstance(step.edge, SymbolicTensor):
        raise fail(TypeError, "summary.step_not_run", step=step)
    event.wall_time, event.step = time.time(), 0 if step is None else int(step)
    return event


def _parsed(summary: object) -> Summary:
    """TensorFlow fails here while looking for `summary.value`, and so these are AttributeErrors."""
    if isinstance(summary, Summary):
        return summary
    if isinstance(summary, bytes):
        try:
            return Summary.FromString(summary)
        except DecodeError:
            raise fail(DecodeError, "summary.not_a_summary") from None
    if isinstance(summary, Operand):
        raise fail(AttributeError, "summary.not_run", summary=summary)
    if isinstance(summary, list | tuple):
        raise fail(AttributeError, "summary.several_results")
    raise fail(AttributeError, "summary.wrong_result", kind=type(summary).__name__)


def summary_iterator(path: Folder) -> Iterator[Event]:
    """The events in one event file. A damaged or cut-off record raises `DataLossError`."""
    if not Path(path).is_file():
        raise fail(NotFoundError, "summary.no_event_file", path=path)
    reader = EventReader(Path(path))
    for event in reader.read():
        if reader.damage:
            break
        yield event
    if reader.damage or reader.cut_off:
        raise fail(DataLossError, "summary.data_loss", path=path, offset=[*reader.damage, reader.offset][0])
