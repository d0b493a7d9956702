"""The board's page of embeddings: each projected by PCA, with its labels."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from flowlab.dashboard.pages import Runs, TileJson
from flowlab.explain.walks import spread_evenly
from flowlab.messages import say
from flowlab.summary import embeddings
from flowlab.summary.labels import read_labels
from flowlab.summary.projector_config import CONFIG_FILE, read_config

COMPONENTS = 3
MOST_POINTS = 3000


def projections(runs: Runs) -> list[TileJson]:
    return [{"run": name} | tile for name, run in runs.items() for tile in _tiles(run.folder)]


def source_files(runs: Runs) -> Iterator[Path]:
    """The files that `projections` reads."""
    for run in runs.values():
        if (run.folder / CONFIG_FILE).is_file():
            yield from (run.folder / CONFIG_FILE, run.folder / "checkpoint")
            try:
                listed = read_config(run.folder / CONFIG_FILE).embeddings
            except (OSError, ValueError):
                continue
            paths = (path for each in listed for path in (each.tensor_path, each.metadata_path))
            yield from (embeddings.locate(run.folder, path) for path in paths if path)


def _tiles(folder: Path) -> list[TileJson]:
    """A tile that cannot be drawn says why instead."""
    if not (folder / CONFIG_FILE).is_file():
        return []
    try:
        config = read_config(folder / CONFIG_FILE)
    except (OSError, ValueError) as error:
        return [{"tag": CONFIG_FILE, "note": str(error)}]
    return [
        {"tag": each.tensor_name or each.tensor_path} | _tile(folder, config, each)
        for each in config.embeddings
    ]


def _tile(folder: Path, config: Any, embedding: Any) -> TileJson:
    try:
        vectors = embeddings.read_vectors(folder, config, embedding)
    except (OSError, ValueError) as error:
        return {"note": str(error)}
    count, size = vectors.shape
    drawn = spread_evenly(range(count), MOST_POINTS)
    notes = [say("board.vectors", count=count, size=size)]
    if len(drawn) < count:
        notes += [say("board.sampled", shown=len(drawn), count=count), say("embeddings.searches_all")]
    columns = []
    try:
        if embedding.metadata_path:
            columns = read_labels(embeddings.locate(folder, embedding.metadata_path), count)
    except ValueError as error:
        notes.append(str(error))
    projection = embeddings.principal_components(vectors, COMPONENTS)
    # Rounding to the largest coordinate's fifth digit also turns rounding noise into zero.
    decimals = 4 - int(np.floor(np.log10(np.abs(projection.points).max() or 1)))
    return {
        "note": " ".join(notes),
        "drawn": drawn,  # Until a search finds others.
        "components": (projection.points.T.round(decimals) + 0).tolist(),
        "axes": [
            say("board.component", number=at + 1, share=share) for at, share in enumerate(projection.shares)
        ],
        "columns": [
            {"heading": heading or say("embeddings.column", number=at), "labels": labels}
            # A column with no heading is more often a table's index than its labels.
            for at, (heading, labels) in sorted(enumerate(columns, 1), key=lambda each: not each[1].heading)
        ],
    }
