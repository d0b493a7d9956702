"""TensorFlow 2's summaries. An op writes its value itself, to whichever writer is the default."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.blocks import block, setting
from flowlab.engine.context import context
from flowlab.engine.definition import BOOL, INDEX, UNTIED, OpDef
from flowlab.engine.dispatch import convert
from flowlab.engine.errors import NotFoundError
from flowlab.engine.graph import Graph
from flowlab.engine.modes import current_graph
from flowlab.engine.nodes import Node
from flowlab.engine.state import State
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arguments import check_unused
from flowlab.summary import values
from flowlab.summary.events import EventFile
from flowlab.summary.file_writer import Folder, graph_event, open_event_file
from flowlab.summary.ops import REPORT_ONLY, check_images, check_scalar, check_tag
from flowlab.summary.protos import Event, GraphDef, SummaryMetadata

DEFAULT_BUCKETS = 30


class _Defaults(threading.local):
    writer: "SummaryWriter | None" = None
    step: Any = None
    condition: Any = True


_defaults = _Defaults()


class SummaryWriter:
    """Where summaries go while it is the default. `create_file_writer` makes one."""

    def __init__(self, logdir: Folder | None = None, suffix: str = "") -> None:
        self._file: EventFile | None = None if logdir is None else open_event_file(logdir, suffix)
        self._closed = False

    @block
    def as_default(self, step: Any = None) -> Iterator["SummaryWriter"]:
        """Write the summaries inside the block here, at `step` unless they give their own."""
        with setting(_defaults, **self._as_settings(step)):
            yield self

    def set_as_default(self, step: Any = None) -> None:
        vars(_defaults).update(self._as_settings(step))

    def _as_settings(self, step: Any) -> dict[str, Any]:
        if self._closed:
            raise fail(RuntimeError, "summary.stream_closed")
        return {"writer": self if self._file else None} | ({} if step is None else {"step": step})

    def _add(self, event: Event) -> None:
        if self._file is None:
            raise fail(NotFoundError, "summary.stream_closed")
        self._file.add(event)

    def init(self) -> None:
        """The file is opened when the writer is made."""

    def flush(self) -> None:
        """Nothing is ever waiting to be written."""

    def close(self) -> None:
        if self._file is not None:
            self._file, self._closed = None, True


def create_file_writer(
    logdir: Folder,
    max_queue: int | None = None,
    flush_millis: int | None = None,
    filename_suffix: str | None = None,
    name: str | None = None,
    experimental_trackable: bool = False,
    experimental_mesh: Any = None,
) -> SummaryWriter:
    """A writer with a new event file in `logdir`. Events are written at once, with no queue or timer."""
    check_unused(experimental_trackable=experimental_trackable, experimental_mesh=experimental_mesh)
    if logdir is None:
        raise fail(ValueError, "summary.folder_first", kind="None")
    return SummaryWriter(logdir, ".v2" if filename_suffix is None else filename_suffix)


def create_noop_writer() -> SummaryWriter:
    """A writer that drops everything."""
    return SummaryWriter()


def _write_kernel(
    state: State,
    node: Node,
    data: Array,
    step: Array,
    condition: Array,
    *,
    writer: SummaryWriter,
    tag: str,
    metadata: SummaryMetadata,
    encode: Callable[[Array], Array],
) -> np.bool_:
    if condition and not state.hypothetical:
        summary = values.tensor(tag, np.asarray(encode(data)), metadata)
        writer._add(Event(wall_time=time.time(), step=int(step), summary=summary))
    return np.bool_(condition)


WRITE_SUMMARY = OpDef(
    "WriteSummary",
    {"data": UNTIED, "step": INDEX, "condition": BOOL},
    kernel=_write_kernel,
    infer=lambda *inputs, **attrs: (dtypes.boolean, ()),
    gradient=REPORT_ONLY,
    formula="log({data}, step={step})",
    effect="writes",
    takes_state=True,
).having("logs", "summarizes")


def scalar(name: str, data: Any, step: Any = None, description: str | None = None) -> Tensor:
    """Log one number. Like the others, it returns whether anything was written."""

    def encode(value: Array) -> Array:
        check_scalar(name, value.shape)
        return value.astype(np.float32)

    def check(tensor: Tensor) -> None:
        _check_numbers(name, tensor)
        check_scalar(name, tensor.dims)

    return _write(name, data, step, values.plugin_metadata("scalars", description), encode, check)


def histogram(
    name: str, data: Any, step: Any = None, buckets: int | None = None, description: str | None = None
) -> Tensor:
    """Log how a tensor's values are spread, in equal buckets."""
    count = DEFAULT_BUCKETS if buckets is None else int(buckets)
    metadata = values.plugin_metadata("histograms", description)
    return _write(
        name,
        data,
        step,
        metadata,
        lambda value: values.bucket_table(value, count),
        lambda tensor: _check_numbers(name, tensor),
    )


def image(
    name: str, data: Any, step: Any = None, max_outputs: int = 3, description: str | None = None
) -> Tensor:
    """Log the first few images of a (batch, height, width, channels) tensor. Floats run from 0 to 1."""
    channels = (1, 2, 3, 4)

    def encode(batch: Array) -> Array:
        check_images(name, batch.shape, channels)
        return values.image_strings(batch, int(max_outputs))

    def check(tensor: Tensor) -> None:
        _check_numbers(name, tensor)
        check_images(name, tensor.dims, channels)
        if max_outputs < 0:
            raise fail(ValueError, "summary.no_outputs", count=max_outputs)

    return _write(name, data, step, values.plugin_metadata("images", description), encode, check)


def text(name: str, data: Any, step: Any = None, description: str | None = None) -> Tensor:
    """Log a string, or a table of strings."""

    def check(tensor: Tensor) -> None:
        if tensor.dtype.base_dtype is not dtypes.string:
            raise fail(TypeError, "summary.not_text", tag=name, dtype=tensor.dtype.base_dtype.name)

    return _write(name, data, step, values.plugin_metadata("text", description), check=check)


def write(tag: str, tensor: Any, step: Any = None, metadata: Any = None, name: str | None = None) -> Tensor:
    """Log any tensor under exactly this tag. `metadata` says which page of a viewer it is for."""
    serialized = metadata.SerializeToString() if hasattr(metadata, "SerializeToString") else metadata or b""
    return _write(tag, tensor, step, SummaryMetadata.FromString(serialized), scoped=False, name=name)


def _check_numbers(tag: str, tensor: Tensor) -> None:
    if tensor.dtype.storage.kind not in "biuf":
        raise fail(TypeError, "summary.not_numbers", tag=tag, dtype=tensor.dtype.base_dtype.name)


def _write(
    tag: str,
    data: Any,
    step: Any,
    metadata: SummaryMetadata,
    encode: Callable[[Array], Array] = lambda value: value,
    check: Callable[[Tensor], None] = lambda tensor: None,
    *,
    scoped: bool = True,
    name: str | None = None,
) -> Tensor:
    """In a `tf.function`, the writer and the default step are those in force while it is traced."""
    check_tag(tag)
    if _defaults.writer is None:
        return convert(False)
    step = _defaults.step if step is None else step
    if step is None:
        raise fail(ValueError, "summary.no_step", tag=tag)
    tensor = convert(data() if callable(data) else data)
    check(tensor)
    graph = current_graph()
    scope = (graph.scopes.name if graph else context.eager_scope) if scoped else ""
    attrs = {"writer": _defaults.writer, "tag": f"{scope}/{tag}" if scope else tag, "metadata": metadata}
    inputs = tensor, convert(step, dtypes.int64), should_record_summaries()
    return WRITE_SUMMARY(*inputs, name=name, encode=encode, **attrs)


def graph(graph_data: Graph | GraphDef) -> bool:
    """Log a graph, such as a concrete function's."""
    if not isinstance(graph_data, Graph | GraphDef):
        raise fail(ValueError, "summary.not_a_graph", kind=type(graph_data).__name__)
    if _defaults.writer is None or not should_record_summaries():
        return False
    _defaults.writer._add(graph_event(graph_data))
    return True


def flush(writer: SummaryWriter | None = None, name: str | None = None) -> None:
    """Nothing is ever waiting to be written."""


def record_if(condition: Any) -> AbstractContextManager[None]:
    """Inside the block, write only if `condition` holds: a bool, a tensor, or a function that gives one."""
    return setting(_defaults, condition=condition)


def should_record_summaries() -> Tensor:
    condition = _defaults.writer is not None and _defaults.condition
    return convert(condition() if callable(condition) else condition, dtypes.boolean)


def get_step() -> Any:
    """The step for summaries that give none."""
    return _defaults.step


def set_step(step: Any) -> None:
    _defaults.step = step
