"""The files that a student finds on a live site, by their paths there."""

import json
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import Any

from flowlab.learn.folder import unrun_course
from flowlab.learn.notebook_files import read_notebook
from flowlab.messages import fail

_IMPORT = re.compile(r"^[ \t]*(?:from (?P<module>[\w.]+) import|import (?P<modules>[\w., ]+))", re.MULTILINE)
# What the browser's kernel would write into a notebook, which would then count as the student's own work.
_KERNEL = {
    "kernelspec": {"name": "python", "display_name": "Python (Pyodide)", "language": "python"},
    "language_info": {
        "codemirror_mode": {"name": "python", "version": 3},
        "file_extension": ".py",
        "mimetype": "text/x-python",
        "name": "python",
        "nbconvert_exporter": "python",
        "pygments_lexer": "ipython3",
        "version": "3.8",
    },
}


def course_files(languages: Iterable[str]) -> dict[str, bytes]:
    return {name: _for_the_browser(json.loads(text)) for name, text in unrun_course(languages).items()}


def own_files(paths: Sequence[Path], site: Path) -> dict[str, bytes]:
    """The files that are named, and all in the folders that are. Nothing beside them is published."""
    paths = [Path(os.path.abspath(path)) for path in paths]
    found = [file for path in paths for file in _files_in(path, site)]
    if not any(file.suffix == ".ipynb" for file in found):
        raise fail(FileNotFoundError, "export.no_notebooks", path=paths[0])
    top = os.path.commonpath([path if path.is_dir() else path.parent for path in paths])
    return {
        _name_on_the_site(file.relative_to(top)): (
            _for_the_browser(read_notebook(file)) if file.suffix == ".ipynb" else file.read_bytes()
        )
        for file in found
    }


def missing_imports(files: Mapping[str, bytes], modules: Set[str]) -> dict[str, list[str]]:
    """For each notebook or script, what it imports that is not Python's own, nor among `modules` or `files`."""
    beside = {part.removesuffix(".py") for name in files if name.endswith(".py") for part in name.split("/")}
    present = {*sys.stdlib_module_names, *modules, *beside}
    missing = {name: _imports(_code_in(name, content)) - present for name, content in files.items()}
    return {name: sorted(absent) for name, absent in missing.items() if absent}


def _code_in(name: str, content: bytes) -> str:
    if name.endswith(".ipynb"):
        cells = json.loads(content)["cells"]
        return "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "code")
    return content.decode("utf-8-sig", "replace") if name.endswith(".py") else ""


def _imports(code: str) -> set[str]:
    """By pattern, since magics and unfinished exercises do not parse."""
    lists = (found["module"] or found["modules"] for found in _IMPORT.finditer(code))
    return {name for each in lists for name in re.findall(r"(?:^|,) *(\w+)", each)}


def _name_on_the_site(path: Path) -> str:
    """macOS saves a Korean name decomposed, yet opens it by the composed one that a program spells."""
    if re.search("[#%?]", str(path)):  # JupyterLite would take it for part of an address.
        raise fail(ValueError, "site.bad_name", path=path)
    return unicodedata.normalize("NFC", path.as_posix())


def _files_in(path: Path, site: Path) -> Iterator[Path]:
    if not path.exists():
        raise fail(FileNotFoundError, "export.no_notebooks", path=path)
    if path.is_file():
        yield path
    for file in sorted(path.rglob("*")):
        is_hidden = any(part.startswith((".", "__pycache__")) for part in file.relative_to(path).parts)
        is_inside = file.resolve().is_relative_to(path.resolve()) and not file.resolve().is_relative_to(site)
        if file.is_file() and is_inside and not is_hidden:
            yield file


def _for_the_browser(notebook: dict[str, Any]) -> bytes:
    notebook["metadata"].update(_KERNEL)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            # Or a stored picture loses its styles. The site is its author's.
            cell["metadata"]["trusted"] = True
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode()
