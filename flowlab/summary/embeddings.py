"""Reading a run's embeddings, and projecting them for a picture."""

import re
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flowlab.engine.errors import OpError
from flowlab.messages import fail
from flowlab.summary.opening import read_bytes, read_text
from flowlab.summary.tensor_bundle import Bundle

Vectors = NDArray[np.floating[Any]]


class Projection(NamedTuple):
    points: Vectors  # One row a vector, one column a principal component.
    shares: Vectors  # The part of the variance that lies along each component.


def locate(folder: Path, path: str) -> Path:
    """A path from the configuration. Tutorials write it from the log folder or from where they run."""
    places = [folder / path, Path(path), folder / Path(path).name]
    return next((place for place in places if place.is_file()), places[0])


def read_vectors(folder: Path, config: Any, embedding: Any) -> Vectors:
    if embedding.tensor_path:
        vectors = _from_file(locate(folder, embedding.tensor_path), list(embedding.tensor_shape))
    else:
        vectors = _from_tensorflow_checkpoint(folder, config, embedding.tensor_name)
    if vectors.ndim != 2 or not vectors.size:
        raise fail(ValueError, "summary.embedding_shape", name=embedding.tensor_name, shape=vectors.shape)
    if not np.isfinite(vectors).all():
        raise fail(ValueError, "summary.embedding_not_finite", name=embedding.tensor_name)
    return vectors


def _from_file(file: Path, shape: list[int]) -> Vectors:
    if not file.is_file():
        raise fail(ValueError, "summary.vectors_missing", file=file.name)
    try:
        if file.suffix == ".bytes":
            return np.frombuffer(read_bytes(file), np.float32).reshape(shape)
        # An empty file is reported by its shape.
        with warnings.catch_warnings(action="ignore"):
            return np.loadtxt(read_text(file).split("\n"), np.float32, comments=None, ndmin=2)
    except ValueError as error:
        raise fail(ValueError, "summary.unreadable_file", file=file.name, reason=error) from None


def _from_tensorflow_checkpoint(folder: Path, config: Any, name: str) -> Vectors:
    prefixes = [config.model_checkpoint_path] if config.model_checkpoint_path else []
    for state in (folder / "checkpoint", folder.parent / "checkpoint"):
        if state.is_file():
            latest = re.findall(r'^model_checkpoint_path: "(.*)"', read_text(state), re.MULTILINE)
            prefixes += [str(state.parent / Path(path).name) for path in latest]
    for path in prefixes:
        prefix = locate(folder, f"{path}.index").with_suffix("")
        try:
            found = Bundle(str(prefix)).get(name.removesuffix(":0"))
        except (OSError, OpError):
            continue
        if found is not None:
            return found.astype(np.float32)
    raise fail(ValueError, "summary.embedding_not_saved", name=name)


def principal_components(vectors: Vectors, count: int) -> Projection:
    """The vectors along the `count` directions in which they vary most."""
    centred = vectors - vectors.mean(axis=0, dtype=np.float64)
    # The smaller of the two products has the same eigenvalues as the larger.
    is_tall = centred.shape[0] >= centred.shape[1]
    variances, directions = np.linalg.eigh(centred.T @ centred if is_tall else centred @ centred.T)
    variances, directions = variances[::-1][:count].clip(0), directions[:, ::-1][:, :count]
    points = centred @ directions if is_tall else directions * np.sqrt(variances)
    # A direction's sign is arbitrary. Fix it, so that the same log always gives the same picture.
    points *= np.where(points.max(axis=0) >= -points.min(axis=0), 1, -1)
    missing = (0, count - len(variances))
    shares = variances / (np.square(centred).sum() or 1)
    return Projection(np.pad(points, [(0, 0), missing]), np.pad(shares, missing))
