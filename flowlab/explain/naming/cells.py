"""Which notebook cell is running, and which earlier runs were of the same cell."""

import linecache
import sys
from types import CodeType
from typing import Any

from flowlab.engine import hooks

_identities: dict[int, str] = {}  # For each run of a cell: the cell's id, or else its text.


class _Counter:
    """Numbers the runs of cells as the notebook's prompts do."""

    def __init__(self, shell: Any) -> None:
        self._inputs = shell.history_manager.input_hist_raw
        self._running = True
        hooks.cell = max(len(self._inputs) - 1, 1)
        request = getattr(shell, "parent_header", None) or {}
        _identities[hooks.cell] = request.get("metadata", {}).get("cellId") or self._inputs[-1]

    def begin(self, info: Any) -> None:
        if not self._running:  # A cell magic runs its body as a cell within the cell.
            hooks.cell = max(len(self._inputs), (hooks.cell or 0) + 1)
            _identities[hooks.cell] = info.cell_id or info.raw_cell
        self._running = True

    def end(self, result: Any) -> None:
        self._running = False


def follow_cells() -> None:
    """Keep `hooks.cell` current, if this is an IPython kernel."""
    shell = running_shell()
    if shell is not None and hooks.cell is None:
        counter = _Counter(shell)
        shell.events.register("pre_run_cell", counter.begin)
        shell.events.register("post_run_cell", counter.end)


def superseded(cells: set[int]) -> set[int]:
    """Those of these runs whose cell was run again in a later one of them."""
    latest = {_identities.get(cell, cell): cell for cell in sorted(cells)}
    return cells - set(latest.values())


def cell_that_defined(code: CodeType, running: int | None) -> int | None:
    """The number of the cell that holds some code, or None for a file. `running` is the cell that ran it."""
    shell = running_shell()
    number = _last_run(shell, code.co_filename) if shell else None
    if number is None:
        return None
    return running if code.co_name == "<module>" else number


def _last_run(shell: Any, filename: str) -> int | None:
    """The number of the latest run of the cell that IPython compiled under this name."""
    if hasattr(shell.compile, "format_code_name"):
        label = shell.compile.format_code_name(filename)  # ("Cell", "In[3]")
        return int(label[1].strip("In[]")) if label else None
    # IPython 7, which Colab has, keeps only the text of each name.
    if filename not in vars(linecache)["_ipython_cache"]:
        return None
    text = "".join(linecache.getlines(filename)).strip()
    history = shell.history_manager
    for number in reversed(range(len(history.input_hist_raw))):
        typed, parsed = history.input_hist_raw[number].strip(), history.input_hist_parsed[number].strip()
        if text == parsed or (typed.startswith("%%") and text == typed.partition("\n")[2].strip()):
            return number
    return hooks.cell


def running_shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
