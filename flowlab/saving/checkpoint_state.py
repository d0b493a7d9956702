"""The text file `checkpoint`, which lists a folder's checkpoints and names the latest, as TensorFlow's does."""

import codecs
import hashlib
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from flowlab.engine.errors import DataLossError
from flowlab.messages import fail
from flowlab.ops.arguments import check_unused
from flowlab.saving.archive import replacing

PathLike = str | os.PathLike[str]

_HEADER = "# flowlab checkpoint list, version 1\n"
# The first and the last bytes of the sorted table in TensorFlow's .index files.
_TENSORFLOW_START, _TENSORFLOW_END = b"\0\0\6\10", bytes.fromhex("57fb808b247547db")
_FIELD = re.compile(r'^\s*(model_checkpoint_path|all_model_checkpoint_paths)\s*:\s*"(.*)"\s*$', re.MULTILINE)


class CheckpointState(NamedTuple):
    model_checkpoint_path: str
    all_model_checkpoint_paths: list[str]

    def __str__(self) -> str:
        fields = [("model_checkpoint_path", self.model_checkpoint_path)]
        fields += [("all_model_checkpoint_paths", path) for path in self.all_model_checkpoint_paths]
        return "".join(f"{field}: {json.dumps(path, ensure_ascii=False)}\n" for field, path in fields)


def values_file(prefix: PathLike) -> Path:
    return Path(f"{os.fspath(prefix)}.index")


def is_saved(prefix: PathLike) -> bool:
    return os.path.isfile(values_file(prefix))


def is_tensorflows(prefix: PathLike) -> bool:
    """Whether real TensorFlow wrote a checkpoint with this prefix, even one that is now damaged."""
    if not is_saved(prefix):
        return False
    with values_file(prefix).open("rb") as file:
        start = file.read(len(_TENSORFLOW_START))
        file.seek(max(file.seek(0, os.SEEK_END) - len(_TENSORFLOW_END), 0))
        return start == _TENSORFLOW_START or file.read() == _TENSORFLOW_END


def own_file(prefix: PathLike) -> Path:
    """Where flowlab keeps a prefix's values. It could not make TensorFlow's files again, so it writes beside them.

    The name then holds a checksum of theirs, so that if TensorFlow saves once more, its values are the ones read.
    """
    if not is_tensorflows(prefix):
        return values_file(prefix)
    return Path(
        f"{os.fspath(prefix)}.flowlab-{hashlib.sha256(values_file(prefix).read_bytes()).hexdigest()[:8]}"
    )


def folder_of(prefix: PathLike) -> Path:
    """The folder of a checkpoint's files. For a prefix that ends in a slash, it is the prefix itself."""
    return values_file(prefix).parent


def get_checkpoint_state(
    checkpoint_dir: PathLike, latest_filename: str | None = None
) -> CheckpointState | None:
    """The checkpoints that were last saved in a folder, or None if there are none."""
    path = Path(checkpoint_dir, latest_filename or "checkpoint")
    if not path.is_file():
        return None
    try:
        fields = _FIELD.findall(path.read_text(encoding="utf-8-sig"))
        prefixes = [(field, _prefix_in(checkpoint_dir, _unescaped(text))) for field, text in fields]
        (latest,) = [prefix for field, prefix in prefixes if field == "model_checkpoint_path"]
    except ValueError:
        raise fail(DataLossError, "saving.damaged_list", path=path) from None
    return CheckpointState(latest, [prefix for field, prefix in prefixes if field != "model_checkpoint_path"])


def latest_checkpoint(checkpoint_dir: PathLike, latest_filename: str | None = None) -> str | None:
    """The prefix of the checkpoint that was last saved in a folder, or None."""
    state = get_checkpoint_state(checkpoint_dir, latest_filename)
    return state.model_checkpoint_path if state and is_saved(state.model_checkpoint_path) else None


def update_checkpoint_state(
    save_dir: PathLike,
    model_checkpoint_path: str,
    all_model_checkpoint_paths: Sequence[str] | None = None,
    latest_filename: str | None = None,
    all_model_checkpoint_timestamps: None = None,
    last_preserved_timestamp: None = None,
) -> None:
    """Rewrite a folder's list. Paths are stored relative to the folder, so that it can be moved."""
    check_unused(
        all_model_checkpoint_timestamps=all_model_checkpoint_timestamps,
        last_preserved_timestamp=last_preserved_timestamp,
    )
    earlier = [path for path in all_model_checkpoint_paths or () if path != model_checkpoint_path]
    paths = [_listed_as(path, save_dir) for path in (*earlier, model_checkpoint_path)]
    with replacing(Path(save_dir, latest_filename or "checkpoint")) as file:
        file.write(f"{_HEADER}{CheckpointState(paths[-1], paths)}".encode())


def _listed_as(prefix: str, folder: PathLike) -> str:
    """Only a file's name survives `relpath`, which would drop a prefix's last slash."""
    return os.path.relpath(values_file(prefix), folder or ".").removesuffix(".index")


def _prefix_in(folder: PathLike, listed: str) -> str:
    """A list may also say "." for the prefix "FOLDER/", as TensorFlow's and the first release's do."""
    prefix = os.path.join(folder, listed)
    return os.path.join(folder, "") if listed == "." and not is_saved(prefix) else prefix


def _unescaped(text: str) -> str:
    """TensorFlow writes the bytes of a Korean path as octal escapes."""
    return codecs.decode(text.encode(), "unicode_escape").encode("latin-1").decode()
