"""`projector_config.pbtxt`, which tells a viewer where a run's embeddings and their labels are.

Every save of a checkpoint looks for this file, so protobuf is loaded only once there is one.
"""

from pathlib import Path
from typing import Any

from flowlab.messages import fail
from flowlab.summary.opening import read_text

CONFIG_FILE = "projector_config.pbtxt"


def read_config(file: Path) -> Any:
    from google.protobuf import text_format

    from flowlab.summary.schemas import ProjectorConfig

    try:
        return text_format.Parse(read_text(file), ProjectorConfig())
    except (text_format.ParseError, UnicodeDecodeError) as error:
        raise fail(ValueError, "summary.unreadable_file", file=file.name, reason=error) from None


def write_config(logdir: Path, config: Any) -> None:
    from google.protobuf import text_format

    (logdir / CONFIG_FILE).write_text(text_format.MessageToString(config, as_utf8=True), encoding="utf-8")
