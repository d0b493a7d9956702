"""`flowlab run` for a notebook: its code cells in order, in an IPython shell that prints what they show."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nbformat
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from flowlab.messages import fail, say


class _Shell(InteractiveShell):
    def enable_gui(self, gui: Any = None) -> None:
        """`%matplotlib inline` asks for an event loop, which nothing here needs."""

    def _showtraceback(self, etype: Any, evalue: Any, stb: list[str]) -> None:
        print(self.InteractiveTB.stb2text(stb), file=sys.stderr)


def code_cells(path: str, content: bytes) -> list[str]:
    """Outputs are not looked at, so a notebook whose outputs break the format's rules still runs."""
    try:
        notebook = nbformat.reader.reads(json.dumps(json.loads(content)))
        cells = nbformat.convert(notebook, 4).cells
        return [cell.source + "" for cell in cells if cell.cell_type == "code"]
    except (ValueError, TypeError, AttributeError, LookupError, nbformat.ValidationError):
        raise fail(ValueError, "compat.not_a_notebook", path=path) from None


def run_cells(path: str, cells: Sequence[str], arguments: Sequence[str]) -> bool:
    """Run them in the notebook's folder, as Jupyter does, until one fails. Returns whether all ran."""
    os.chdir(Path(path).absolute().parent)
    os.environ.setdefault("MPLBACKEND", "Agg")  # A window would wait to be closed.
    sys.argv, sys.path[0] = [path, *arguments], os.getcwd()
    config = Config()
    config.HistoryManager.enabled = False
    config.DisplayFormatter.active_types = ["text/plain"]
    config.InteractiveShell.colors, config.InteractiveShell.xmode = "nocolor", "Plain"
    shell: Any = _Shell.instance(config=config)
    shell.extension_manager.load_extension("flowlab")
    for number, source in enumerate(cells, 1):
        result = shell.run_cell(source, store_history=True)
        if isinstance(result.error_in_exec, SystemExit):
            raise result.error_in_exec
        if not result.success:
            print("flowlab:", say("compat.cell_failed", number=number, count=len(cells)), file=sys.stderr)
            return False
    return True
