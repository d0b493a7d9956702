"""The container of every saved file: a NumPy zip of arrays with one JSON document, and no pickle."""

import json
import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.errors import DataLossError, UnimplementedError
from flowlab.engine.values import Array, settled
from flowlab.messages import fail

FORMAT = "flowlab"
VERSION = 1


def require(condition: object) -> None:
    """State what is true of every file that flowlab writes. Use it inside `reading`."""
    if not condition:
        raise ValueError


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever goes wrong while a file's contents are taken apart is damage to that file."""
    try:
        yield
    except (DataLossError, MemoryError):
        raise
    except Exception:
        raise fail(DataLossError, "saving.damaged", path=path) from None


class Arrays:
    """The arrays of one archive. The document refers to each by the small dict that `put` returns."""

    def __init__(self, members: Sequence[Array] = ()) -> None:
        self.members = list(members)

    def put(self, value: Array | np.generic) -> dict[str, int]:
        array = np.asarray(value)
        if array.dtype != object:
            return {"array": self._append(array)}
        # NumPy stores objects only by pickling, and its own strings lose trailing NUL bytes.
        lengths = np.array([len(text) for text in array.flat], np.int64).reshape(array.shape)
        return {
            "array": self._append(np.frombuffer(b"".join(array.flat), np.uint8)),
            "lengths": self._append(lengths),
        }

    def get(self, reference: dict[str, int]) -> Array:
        require(min(reference.values()) >= 0)
        array = self.members[reference["array"]]
        if "lengths" not in reference:
            return settled(array)
        lengths, joined = self.members[reference["lengths"]], array.tobytes()
        require(lengths.dtype == np.int64 and lengths.min(initial=0) >= 0 and lengths.sum() == len(joined))
        texts = (
            joined[end - length : end] for end, length in zip(lengths.cumsum(), lengths.flat, strict=True)
        )
        return np.fromiter(texts, object, lengths.size).reshape(lengths.shape)

    def _append(self, array: Array) -> int:
        self.members.append(array)
        return len(self.members) - 1


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file so that, whenever the process dies, `path` is either the old file or the whole new one."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_archive(path: Path, document: dict[str, Any], arrays: Arrays) -> None:
    text = json.dumps({"format": FORMAT, "version": VERSION, **document}, ensure_ascii=False)
    with replacing(path) as file:
        np.savez(file, *arrays.members, document=np.frombuffer(text.encode(), np.uint8))


def read_archive(path: Path) -> tuple[dict[str, Any], Arrays]:
    """The document and arrays of a file. The zip's checksums have vouched for every byte of them."""
    with (
        path.open("rb") as file,
        reading(path),
        np.lib.npyio.NpzFile(file, allow_pickle=False) as archive,
    ):
        require(archive.zip is not None and archive.zip.testzip() is None)
        document = json.loads(archive["document"].tobytes())
        version = document["version"]
        require(document["format"] == FORMAT and type(version) is int and version >= 1)
        if version <= VERSION:
            return document, Arrays([_native(archive[f"arr_{number}"]) for number in range(len(archive) - 1)])
    raise fail(UnimplementedError, "saving.newer_version", path=path, version=version, known=VERSION)


def _native(array: Array) -> Array:
    """A member as a tensor holds it: numbers, in this machine's byte order."""
    require(array.dtype.kind in "biufc")
    return array.astype(dtypes.as_dtype(array.dtype).storage, copy=False)
