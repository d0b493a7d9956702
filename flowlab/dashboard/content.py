"""Everything that a board shows, kept up to date with its log folder."""

import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

from flowlab.dashboard import pages, projections
from flowlab.dashboard.graphs import Graphs
from flowlab.dashboard.pages import TileJson
from flowlab.messages import get_language, say
from flowlab.scene.numbers import apart, shorten
from flowlab.summary.log import Log

TABS = ("scalars", "histograms", "images", "text", "graph", "embeddings")
# The sentences that the script needs.
WORDS = (
    *("runs", "smoothing", "smoothed", "log_scale", "filter", "no_match", "more", "loading", "zoom"),
    *("step", "value", "bin", "about", "labels", "find_label", "across", "up", "row", "latest"),
)
SEARCH_WORDS = ("none_found", "found", "found_exactly", "found_drawn")
BLANKS = {field: f"{{{field}}}" for field in ("text", "count", "total")}  # The script fills them in.

# One for each run or class. Lines and markers also differ in shape.
COLOURS = [
    "light-dark(#0b62b4,#6cb8f5)",
    "light-dark(#b04300,#ffa45c)",
    "light-dark(#1a7f45,#5fd08d)",
    "light-dark(#853a96,#dba3e8)",
    "light-dark(#b3202c,#ff8f96)",
    "light-dark(#00787f,#4fd2da)",
    "light-dark(#755600,#f3dc6b)",
    "light-dark(#c2338b,#f79ad3)",
    "light-dark(#4b4fd0,#a5a8ff)",
    "light-dark(#5c636b,#adb3ba)",
]

VALUES_LISTED = 10


class Content:
    """`parts` has the tiles of each tab, and the `frame` around them. A part is replaced, never changed."""

    def __init__(self, folder: Path, title: str, tab: str | None, smoothing: float) -> None:
        self.log = Log(folder)
        self.graphs = Graphs()
        self.parts: dict[str, Any] = {}
        self.lock = threading.RLock()  # A live board is refreshed by a thread of its own.
        self._options = {"title": title, "tab": tab, "smoothing": smoothing}
        self._sources: dict[str, Hashable] = {}
        self._revision = 0

    def refresh(self) -> dict[str, Any]:
        with self.lock:
            self._revision += self.log.refresh()
            runs = self.log.runs
            stamps = tuple(map(_stamp, projections.source_files(runs)))
            graph_defs = tuple((name, run.graph_def) for name, run in runs.items())
            self._renew("scalars", self._revision, lambda: pages.scalars(runs))
            self._renew("histograms", self._revision, lambda: pages.histograms(runs))
            self._renew("images", self._revision, lambda: pages.images(runs))
            self._renew("text", self._revision, lambda: pages.texts(runs))
            self._renew("graph", graph_defs, lambda: self.graphs.tiles(runs))
            self._renew("embeddings", stamps, lambda: projections.projections(runs))
            self._renew("frame", (self._revision, stamps, self.log.folder.is_dir()), self._frame)
            return self.parts

    def _renew(self, name: str, source: Hashable, make: Callable[[], Any]) -> None:
        source = (source, get_language())
        if self._sources.get(name) != source:
            self.parts = self.parts | {name: make()}
            self._sources[name] = source

    def _frame(self) -> dict[str, Any]:
        notes = list(pages.notes(self.log.runs))
        if not notes and not any(self.parts[tab] for tab in TABS):
            notes.append(say("board.empty" if self.log.folder.is_dir() else "board.no_folder"))
        return self._options | {
            "runs": list(self.log.runs),
            "colours": COLOURS,
            "tabs": {tab: say(f"board.{tab}") for tab in TABS if self.parts[tab]},
            "notes": notes,
            "words": {word: say(f"board.{word}") for word in WORDS}
            | {word: say(f"embeddings.{word}", **BLANKS) for word in SEARCH_WORDS},
        }


def _stamp(file: Path) -> tuple[Path, int, int]:
    try:
        status = file.stat()
    except OSError:
        return file, 0, 0
    return file, status.st_size, status.st_mtime_ns


def describe(parts: dict[str, Any]) -> str:
    """The board as plain text. It holds no time and no path, so the same program always gives the same."""
    frame = parts["frame"]
    lines = [say("board.heading", count=len(frame["runs"]))]
    for tab, title in frame["tabs"].items():
        lines.append(title)
        for tile in parts[tab]:
            for each in tile.get("lines", [tile]):
                name = tile["tag"] if each["run"] == "." else f"{tile['tag']} [{each['run']}]"
                lines.append(f"  {name}: ".replace("  .: ", "  ") + _DESCRIPTIONS[tab](each))
    return "\n".join(lines + frame["notes"])


def _describe_line(line: TileJson) -> str:
    values = [float(value) for value in line["values"]]
    listed = apart(values) if len(values) <= VALUES_LISTED else [", …, ".join(apart([values[0], values[-1]]))]
    steps = line["steps"]
    return say("board.line", count=line["count"], first=steps[0], last=steps[-1], values=", ".join(listed))


def _describe_embedding(tile: TileJson) -> str:
    labels = [
        ", ".join(shorten(label, 60) for label in list(dict.fromkeys(each["labels"]))[:VALUES_LISTED])
        for each in tile.get("columns", [])
    ]
    return "\n    ".join([tile["note"], *tile.get("axes", [])[:2], *labels])


_DESCRIPTIONS: dict[str, Callable[[TileJson], str]] = {
    "scalars": _describe_line,
    "histograms": lambda tile: tile["note"],
    "images": lambda tile: tile["frames"][-1]["note"],
    "text": lambda tile: f"{tile['entries'][0]['note']}: {shorten(tile['entries'][0]['text'], 80)!r}",
    "graph": lambda tile: tile["note"],
    "embeddings": _describe_embedding,
}
