"""What the board's pages show, as JSON. However long a log grows, these stay small."""

import io
import sys
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from flowlab.engine.values import Array
from flowlab.explain.walks import collected, spread_evenly
from flowlab.messages import say
from flowlab.scene.numbers import apart, exact, number, shorten
from flowlab.scene.png import SIGNATURE
from flowlab.summary.log import LoggedRun
from flowlab.summary.series import Histogram, Scalars
from flowlab.view.markup import data_address

TileJson = dict[str, Any]
Runs = Mapping[str, LoggedRun]
SeriesT = TypeVar("SeriesT")

MOST_TILES = 200
POINTS_IN_A_LINE = 1000
POINTS_IN_A_PAGE = 50_000
BINS = 31  # Odd, so that a single value is in the middle of one.
IMAGES_IN_A_BATCH = 25
IMAGE_SIDE = 256
IMAGE_BYTES_IN_A_PAGE = 4_000_000
LONGEST_TEXT = 4000


def scalars(runs: Runs) -> list[TileJson]:
    """A tile for each tag, with a line for each run."""
    by_tag = collected((tag, (name, x)) for name, run in runs.items() for tag, x in run.scalars.items())
    tags = sorted(by_tag)[:MOST_TILES]
    share = POINTS_IN_A_PAGE // max(1, sum(len(by_tag[tag]) for tag in tags))
    limit = max(10, min(POINTS_IN_A_LINE, share))
    return [{"tag": tag, "lines": [_line(*line, limit) for line in by_tag[tag]]} for tag in tags]


def _line(run: str, series: Scalars, limit: int) -> TileJson:
    steps, values = np.array(series.steps), np.array(series.values)
    shown = thinned(values, limit)
    return {
        "run": run,
        "steps": steps[shown].tolist(),
        "values": [_exact(value) for value in values[shown]],  # Text, since JSON has no nan.
        "last": number(values[-1]),
        "count": len(values),
        "note": _line_note(steps, values, len(shown)),
    }


def thinned(values: Array, limit: int) -> NDArray[np.intp]:
    """Where to sample: evenly, and at the lowest value, the highest, and the first that is not finite."""
    if len(values) <= limit:
        return np.arange(len(values))
    finite = np.isfinite(values)
    lowest, highest = np.where(finite, values, np.inf).argmin(), np.where(finite, values, -np.inf).argmax()
    return np.union1d(spread_evenly(range(len(values)), limit - 3), [lowest, highest, finite.argmin()])


def _exact(value: np.float64) -> str:
    with np.errstate(over="ignore"):
        return exact(np.float32(value) if np.float32(value) == value else value)


def _line_note(steps: Array, values: Array, shown: int) -> str:
    broken = np.flatnonzero(~np.isfinite(values))
    if broken.size:
        return say("board.not_finite", value=number(values[broken[0]]), step=steps[broken[0]])
    if len(steps) > 1 and steps.min() == steps.max():
        return say("board.one_step", step=steps[0])
    return say("board.sampled", shown=shown, count=len(values)) if shown < len(values) else ""


def histograms(runs: Runs) -> list[TileJson]:
    tiles = []
    for tag, run, samples in _by_tag({name: run.histograms for name, run in runs.items()}):
        kept = [(step, histogram) for step, histogram in samples.kept if histogram.is_drawable()]
        tile: TileJson = {"tag": tag, "run": run, "steps": [step for step, _ in kept]}
        last_step, last = samples.kept[-1]
        tiles.append(tile | _bins([each for _, each in kept]) | {"note": _histogram_note(last_step, last)})
    return tiles


def _bins(histograms: list[Histogram]) -> TileJson:
    """Every step's counts in the same equal bins."""
    low = min((each.edges[0] for each in histograms), default=0.0)
    high = max((each.edges[-1] for each in histograms), default=0.0)
    margin = 0 if low < high else max(0.5, abs(low) / 2)
    edges = np.linspace(low - margin, high + margin, BINS + 1)
    return {
        "centres": (edges[:-1] / 2 + edges[1:] / 2).tolist(),
        "ranges": [f"{left} … {right}" for left, right in pairwise(apart(edges))],
        "counts": [each.recounted(edges).round(1).tolist() for each in histograms],
    }


def _histogram_note(step: int, histogram: Histogram) -> str:
    if not histogram.is_drawable():
        return say("board.histogram_empty", step=step)
    low, high = apart([histogram.edges[0], histogram.edges[-1]])
    return say("board.histogram_range", step=step, count=round(histogram.counts.sum()), low=low, high=high)


def images(runs: Runs) -> list[TileJson]:
    found = _by_tag({name: run.images for name, run in runs.items()})
    tiles = []
    for tag, run, samples in found:
        # Where there is no room for every step, the latest are kept.
        frames: list[TileJson] = []
        room = IMAGE_BYTES_IN_A_PAGE // len(found)
        for step, batch in reversed(samples.kept):
            sources = [_thumbnail(file) for file in batch[:IMAGES_IN_A_BATCH]]
            room -= sum(map(len, sources))
            if frames and room < 0:
                break
            note = say("board.image_count", step=step, count=len(batch))
            frames.insert(0, {"note": note, "sources": [source for source in sources if source]})
        tiles.append({"tag": tag, "run": run, "frames": frames})
    return tiles


@lru_cache(maxsize=1024)
def _thumbnail(encoded: bytes) -> str:
    """The image as a data URI, shrunk if it is large; empty if it is not an image."""
    if sys.platform == "emscripten":  # There is no Pillow, and no network to spare either.
        kinds = {SIGNATURE: "png", b"\xff\xd8": "jpeg", b"GIF8": "gif"}
        kind = next((kind for start, kind in kinds.items() if encoded.startswith(start)), None)
        return data_address(encoded, kind) if kind else ""
    from PIL import Image

    file = io.BytesIO()
    try:
        with Image.open(io.BytesIO(encoded), formats=["PNG", "JPEG", "GIF"]) as image:
            image.thumbnail((IMAGE_SIDE, IMAGE_SIDE))
            image.save(file, "PNG")
    except (OSError, SyntaxError, Image.DecompressionBombError):
        return ""
    return data_address(file.getvalue(), "png")


def texts(runs: Runs) -> list[TileJson]:
    def entry(step: int, text: str) -> TileJson:
        return {"note": say("board.at_step", step=step), "text": shorten(text, LONGEST_TEXT)}

    found = _by_tag({name: run.texts for name, run in runs.items()})
    return [
        {"tag": tag, "run": run, "entries": [entry(*each) for each in reversed(samples.kept)]}
        for tag, run, samples in found
    ]


def _by_tag(by_run: Mapping[str, Mapping[str, SeriesT]]) -> list[tuple[str, str, SeriesT]]:
    """Tag, run and series, in an order that puts the runs of one tag side by side."""
    found = [(tag, run, series) for run, by_tag in by_run.items() for tag, series in by_tag.items()]
    return sorted(found, key=lambda each: each[0])[:MOST_TILES]


def notes(runs: Runs) -> Iterator[str]:
    """What the reader should know about the log itself."""
    for name, run in runs.items():
        for note in _run_notes(run):
            yield note if name == "." else say("board.in_run", run=name, note=note)
    charts = [
        sum(len(getattr(run, kind)) for run in runs.values()) for kind in ("histograms", "images", "texts")
    ]
    if max(len({tag for run in runs.values() for tag in run.scalars}), *charts) > MOST_TILES:
        yield say("board.too_many", limit=MOST_TILES)


def _run_notes(run: LoggedRun) -> Iterator[str]:
    for file_name, reason in run.unreadable.items():
        yield say("board.unreadable", file=file_name, reason=reason)
    if damage := sum(len(reader.damage) for reader in run.readers.values()):
        yield say("board.damaged", count=damage)
    if any(reader.cut_off for reader in run.readers.values()):
        yield say("board.cut_off")
    if run.restarted:
        yield say("board.restarted")
    if run.not_shown:
        yield say("board.not_shown", tags=shorten(", ".join(sorted(run.not_shown)), 200))
