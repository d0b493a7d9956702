"""Reading, running and writing notebooks: the one place that calls Jupyter's untyped libraries."""

import os
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.output_widget import OutputWidget
from nbformat import NotebookNode

from flowlab.messages import fail


class _ListeningOutput(OutputWidget):
    """Collects what is shown in an `ipywidgets.Output`.

    nbclient's own sends each piece back to the kernel in the middle of a cell, and the run can hang on that.
    """

    # All that the kernel knows of: what `append_stdout` and the like added.
    _appended: Sequence[NotebookNode] = ()

    def output(
        self, outs: list[NotebookNode], msg: dict[str, Any], display_id: str | None, cell_index: int
    ) -> None:
        super().output(outs, msg, display_id, cell_index)
        if display_id:
            self.executor.shown_in_widgets.append((display_id, self.outputs[-1]))

    def sync_state(self) -> None:
        pass

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        if "outputs" in state:
            known, given = list(self._appended), list(state["outputs"])
            self._appended = deepcopy(given)
            self.outputs = self.outputs + given[len(known) :] if given[: len(known)] == known else given
            self.executor.widget_state[self.comm_id]["outputs"] = self.outputs


class _Client(NotebookClient):
    """Runs a notebook, and keeps what its `Output` widgets show up to date."""

    def __init__(self, notebook: NotebookNode) -> None:
        super().__init__(notebook, kernel_name="python3", record_timing=False)
        self.config.KernelManager.transport_encryption = "auto"  # Without it, each kernel prints a warning.
        self.widget_registry["@jupyter-widgets/output"] = {"OutputModel": _ListeningOutput}
        self.shown_in_widgets: list[tuple[str, NotebookNode]] = []

    def _update_display_id(self, display_id: str, msg: dict[str, Any]) -> None:
        super()._update_display_id(display_id, msg)
        for shown_id, output in self.shown_in_widgets:
            if shown_id == display_id:
                output.data = msg["content"]["data"]


def read_notebook(path: Path) -> NotebookNode:
    try:
        notebook: NotebookNode = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
        nbformat.validate(notebook, relax_add_props=True)
    except (ValueError, TypeError, AttributeError, AssertionError, nbformat.ValidationError) as error:
        raise fail(
            ValueError, "export.not_a_notebook", path=path, error=str(error).partition("\n")[0]
        ) from error
    return notebook


def write_notebook(notebook: NotebookNode, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")


def execute(notebook: NotebookNode, folder: Path, **environment: str) -> None:
    """Run every cell in a fresh kernel, in `folder`. Only a cell tagged `raises-exception` may fail."""
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = []
    _Client(notebook).execute(cwd=str(folder), env=os.environ | environment)
    for cell in notebook.cells:
        _join_streams(cell.get("outputs", []))


def _join_streams(outputs: list[NotebookNode]) -> None:
    """Printed text arrives in pieces, cut wherever the kernel happened to flush."""
    for later in range(len(outputs) - 1, 0, -1):
        if "name" in outputs[later] and outputs[later].name == outputs[later - 1].get("name"):
            outputs[later - 1].text += outputs.pop(later).text
