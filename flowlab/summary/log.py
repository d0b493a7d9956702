"""A log folder as the board sees it: runs, each with its scalars, histograms, images, texts and graph."""

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError

from flowlab.summary.events import EventReader
from flowlab.summary.projector_config import CONFIG_FILE
from flowlab.summary.protos import Event, Summary, make_ndarray
from flowlab.summary.schemas import RunMetadata
from flowlab.summary.series import Histogram, Samples, Scalars

HISTOGRAM_STEPS = 40
IMAGE_STEPS = 10
TEXT_STEPS = 20

_IMAGE_ENDING = re.compile(r"/image(/\d+)?$")


class LoggedRun:
    """What the event files of one folder hold."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.scalars: dict[str, Scalars] = defaultdict(Scalars)
        self.histograms: dict[str, Samples[Histogram]] = defaultdict(lambda: Samples(HISTOGRAM_STEPS))
        self.images: dict[str, Samples[list[bytes]]] = defaultdict(lambda: Samples(IMAGE_STEPS))
        self.texts: dict[str, Samples[str]] = defaultdict(lambda: Samples(TEXT_STEPS))
        self.graph_def: bytes | None = None
        self.readers: dict[str, EventReader] = {}
        self.unreadable: dict[str, str] = {}  # File name: the system's reason.
        self.not_shown: set[str] = set()  # Tags of a kind that the board has no page for.
        self.restarted = False
        self._plugins: dict[str, str] = {}  # Only a tag's first value need say what kind it is.
        self._begun: set[tuple[str, int]] = set()

    def read(self, file_name: str) -> None:
        reader = self.readers.setdefault(file_name, EventReader(self.folder / file_name))
        self.unreadable.pop(file_name, None)
        try:
            for event in reader.read():
                self._take(event, file_name)
        except OSError as error:
            self.unreadable[file_name] = error.strerror or str(error)

    def _take(self, event: Event, file_name: str) -> None:
        if event.graph_def:
            self.graph_def = event.graph_def
        for value in event.summary.value:
            try:
                self._take_value(value, event.step, file_name)
            except (DecodeError, IndexError, KeyError, TypeError, ValueError, AttributeError):
                self.not_shown.add(value.tag)  # A tensor that is not what its kind calls for.

    def _take_value(self, value: Summary.Value, step: int, file_name: str) -> None:
        tag, kind = value.tag or value.node_name, value.WhichOneof("value")
        if kind == "tensor":
            kind = self._plugins[tag] = value.metadata.plugin_data.plugin_name or self._plugins.get(tag, "")
        match kind:
            case "simple_value":
                self._add(self.scalars, tag, step, value.simple_value, file_name)
            case "scalars":
                self._add(self.scalars, tag, step, float(make_ndarray(value.tensor).item()), file_name)
            case "histo":
                self._add(self.histograms, tag, step, Histogram.from_proto(value.histo), file_name)
            case "histograms":
                self._add(
                    self.histograms, tag, step, Histogram.from_table(make_ndarray(value.tensor)), file_name
                )
            case "image":
                self._add_image(tag, step, value.image.encoded_image_string, file_name)
            case "images":
                self._add(self.images, tag, step, list(value.tensor.string_val[2:]), file_name)
            case "text":
                cells = make_ndarray(value.tensor)
                rows = cells.reshape(-1, cells.shape[-1] if cells.ndim > 1 else 1)
                text = b"\n".join(b" | ".join(row) for row in rows).decode(errors="replace")
                self._add(self.texts, tag, step, text, file_name)
            case "graph_run_metadata_graph":
                traced = RunMetadata.FromString(value.tensor.string_val[0])
                self.graph_def = traced.function_graphs[0].pre_optimization_graph
            case _:
                self.not_shown.add(tag)

    def _add_image(self, tag: str, step: int, png: bytes, file_name: str) -> None:
        """TensorFlow 1 gives each image of a batch a tag of its own: `name/image/0`, `name/image/1`."""
        name = _IMAGE_ENDING.sub("", tag)
        opens_batch = tag in (name, f"{name}/image", f"{name}/image/0")
        if opens_batch or name not in self.images:
            self._add(self.images, name, step, [png], file_name)
        else:
            self.images[name].kept[-1][1].append(png)

    def _add(self, by_tag: Any, tag: str, step: int, item: object, file_name: str) -> None:
        series = by_tag[tag]
        if (file_name, id(series)) not in self._begun:
            # A program that is run again logs its steps again, in a new file. As in TensorBoard, the new win.
            self._begun.add((file_name, id(series)))
            self.restarted |= series.forget_from(step)
        series.add(step, item)


class Log:
    """The runs in a folder and below it, each named by its path from there."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.runs: dict[str, LoggedRun] = {}
        self._sizes: dict[str, dict[str, int]] = {}

    def refresh(self) -> bool:
        """Read what has been written since the last call. Has anything changed?"""
        found = self._find_files()
        if found == self._sizes:
            return False
        runs = {}
        for name, sizes in found.items():
            known = self._sizes.get(name, {})
            only_grew = known and all(sizes.get(file_name, -1) >= size for file_name, size in known.items())
            run = runs[name] = self.runs[name] if only_grew else LoggedRun(self.folder / name)
            for file_name, size in sizes.items():
                if not only_grew or size != known.get(file_name):
                    run.read(file_name)
        self.runs, self._sizes = runs, found
        return True

    def _find_files(self) -> dict[str, dict[str, int]]:
        """The size of each event file of each run."""
        found = {}
        for folder, subfolders, file_names in os.walk(self.folder):
            subfolders[:] = sorted((name for name in subfolders if name[0] != "."), key=_natural_order)
            files = [
                Path(folder, name) for name in sorted(file_names) if "tfevents" in name and name[0] != "."
            ]
            if files or CONFIG_FILE in file_names:
                found[Path(folder).relative_to(self.folder).as_posix()] = {
                    file.name: _size(file) for file in files
                }
        return found


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:  # Deleted since it was listed, or a broken link: reading it will say which.
        return 0


def _natural_order(name: str) -> list[tuple[int, str]]:
    """Puts run2 before run10."""
    return [(int(digits or -1), rest) for digits, rest in re.findall(r"(\d*)(\D*)", name)]
