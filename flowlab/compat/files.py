"""`tf.gfile`, on the local disk: Python's file functions, with TensorFlow's names and exceptions."""

import glob as globbing
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, Self

import numpy as np

from flowlab.engine import dtypes, errors
from flowlab.engine.definition import STRING, OpDef, Spec
from flowlab.engine.gradient_rules import DISCRETE
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array, as_bytes
from flowlab.messages import fail
from flowlab.ops.arguments import check_choice, either
from flowlab.ops.shape_rules import require_rank

FileName = str | bytes | os.PathLike[str]

_RAISED_AS: dict[type[OSError], type[errors.OpError]] = {
    FileNotFoundError: errors.NotFoundError,
    FileExistsError: errors.AlreadyExistsError,
    PermissionError: errors.PermissionDeniedError,
    OSError: errors.FailedPreconditionError,
}


@contextmanager
def _as_tensorflow_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise next(ours for theirs, ours in _RAISED_AS.items() if isinstance(error, theirs))(
            str(error)
        ) from None


class GFile:
    """An open file. Text is UTF-8 with its line ends untouched, and `write` takes text or bytes in any mode."""

    def __init__(self, name: FileName, mode: str = "r") -> None:
        self.name, self.mode = name, mode
        access = check_choice("mode", mode.replace("b", ""), "r", "w", "a", "r+", "w+", "a+")
        with _as_tensorflow_errors():
            self._file: IO[bytes] = open(name, f"{access}b")  # noqa: SIM115

    def _decoded(self, data: bytes) -> Any:
        return data if "b" in self.mode else data.decode()

    def read(self, n: int = -1) -> Any:
        return self._decoded(self._file.read(n))

    def readline(self) -> Any:
        return self._decoded(self._file.readline())

    def readlines(self) -> list[Any]:
        return list(self)

    def write(self, file_content: str | bytes) -> None:
        self._file.write(as_bytes(file_content) if isinstance(file_content, str) else file_content)

    def size(self) -> int:
        self.flush()
        return os.fstat(self._file.fileno()).st_size

    def seek(self, offset: int | None = None, whence: int = os.SEEK_SET, position: int | None = None) -> None:
        self._file.seek(either("offset", offset, "position", position), whence)

    def tell(self) -> int:
        return self._file.tell()

    def seekable(self) -> bool:
        return True

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        self._file.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return self._decoded(next(self._file))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        if hasattr(self, "_file"):  # Tutorials write `GFile(path).read()`, and never close it.
            self.close()


class FileStatistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


def exists(path: FileName) -> bool:
    """Whether there is a file or a folder at this path."""
    return os.path.exists(path)


def isdir(path: FileName) -> bool:
    """Whether there is a folder at this path."""
    return os.path.isdir(path)


def glob(pattern: FileName | list[FileName]) -> list[str]:
    """The paths that match a pattern, or any of a list of patterns."""
    patterns = pattern if isinstance(pattern, list | tuple) else [pattern]
    return [
        path for each in patterns for path in sorted(globbing.glob(os.fsdecode(each), include_hidden=True))
    ]


@_as_tensorflow_errors()
def listdir(path: FileName) -> list[str]:
    """The names in a folder."""
    return sorted(os.listdir(os.fsdecode(path)))


def walk(
    top: FileName, topdown: bool = True, onerror: Any = None
) -> Iterator[tuple[str, list[str], list[str]]]:
    """For each folder in a tree: its path, the names of its folders, and the names of its files."""
    return os.walk(os.fsdecode(top), topdown, onerror)


@_as_tensorflow_errors()
def stat(path: FileName) -> FileStatistics:
    """A file's length and time of last change."""
    facts = os.stat(path)
    return FileStatistics(facts.st_size, facts.st_mtime_ns, isdir(path))


@_as_tensorflow_errors()
def mkdir(path: FileName) -> None:
    """Make a folder in one that exists."""
    if not isdir(path):
        os.mkdir(path)


@_as_tensorflow_errors()
def makedirs(path: FileName) -> None:
    """Make a folder, and any that are missing on the way to it."""
    os.makedirs(path, exist_ok=True)


@_as_tensorflow_errors()
def remove(path: FileName) -> None:
    """Delete a file."""
    os.remove(path)


@_as_tensorflow_errors()
def rmtree(path: FileName) -> None:
    """Delete a folder with all that is in it."""
    if isdir(path):
        shutil.rmtree(os.fsdecode(path))
    else:
        os.remove(path)


@_as_tensorflow_errors()
def copy(src: FileName, dst: FileName, overwrite: bool = False) -> None:
    """Copy a file."""
    shutil.copyfile(src, _free(dst, overwrite))


@_as_tensorflow_errors()
def rename(src: FileName, dst: FileName, overwrite: bool = False) -> None:
    """Move a file or a folder."""
    os.replace(src, _free(dst, overwrite))


def _free(path: FileName, overwrite: bool) -> FileName:
    if not overwrite and exists(path):
        raise fail(errors.AlreadyExistsError, "compat.exists", path=os.fsdecode(path))
    return path


def _contents(filename: Array) -> Array:
    with GFile(filename.item().decode(), "rb") as file:
        return np.array(file.read(), object)


def _one_string(filename: Tensor) -> Spec:
    require_rank(filename, 0)
    return dtypes.string, ()


READ_FILE = OpDef(
    "ReadFile",
    {"filename": STRING},
    kernel=_contents,
    infer=_one_string,
    gradient=DISCRETE,
    formula="read({filename})",
    effect="reads",
)


def read_file(filename: Any, name: str | None = None) -> Tensor:
    """A file's bytes as one string, read anew in each run."""
    return READ_FILE(filename, name=name)
