"""What runs in the browser as its kernel starts."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import MetaPathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from flowlab.learn.folder import RECORDS
from flowlab.messages import fail

_DRIVE = Path("/drive")  # The site's files, and the student's, which the browser stores.
_NEEDS = {"keras": "keras", "h5py": "keras", "PIL": "pillow", "pooch": "network", "typst": "typst"}


class _Absent(MetaPathFinder):
    """Says why a library that comes with an installed flowlab is not here. It is asked last."""

    def find_spec(self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None) -> None:
        if fullname in _NEEDS:
            raise fail(ModuleNotFoundError, f"site.without_{_NEEDS[fullname]}")


def start(shell: Any) -> None:
    """Get ready for the first cell, and tell the page how that went."""
    shell.Completer.use_jedi = False
    sys.meta_path.append(_Absent())
    for slow in ("flowlab.wiring", "flowlab.view.widget"):  # While the student is still reading.
        import_module(slow)
    if _DRIVE.is_dir():
        (_DRIVE / RECORDS).mkdir(exist_ok=True)  # One record of progress, for both languages.
    import_module("flowlab_browser").report("ready" if _DRIVE.is_dir() else "no_drive")  # From python.js.
