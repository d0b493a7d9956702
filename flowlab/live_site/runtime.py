"""The folder from which a browser loads Python: Pyodide, Graphviz, the wheels and flowlab itself."""

import json
import shutil
import tarfile
from collections.abc import Iterator, Mapping
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from flowlab.learn.folder import originals
from flowlab.live_site.contents import course_files
from flowlab.live_site.downloads import digest
from flowlab.messages import LANGUAGES

STATIC = Path(__file__).with_name("static")
_LOCK = "pyodide-lock.json"
_FROM_ARCHIVES = {
    "pyodide": ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", _LOCK),
    "@viz-js/viz": ("dist/viz.js",),
}
_KERNEL_WHEELS = ("ipykernel", "piplite", "pyodide_kernel")
# Neither has a wheel for browsers. One works without its C part, and of the other we use a single script.
_FROM_INSTALLED = {"markupsafe": ("markupsafe/*.py", "LICENSE*"), "plotly": ("package_data/plotly.min.js",)}


def write_runtime(folder: Path, downloads: Mapping[str, Path], kernel_extension: Path) -> None:
    folder.mkdir()
    for name, members in _FROM_ARCHIVES.items():
        with tarfile.open(downloads[name]) as archive:
            for member in members:
                file = archive.extractfile(f"package/{member}")
                assert file is not None
                (folder / Path(member).name).write_bytes(file.read())
    wheels = [path for name, path in downloads.items() if name not in (*_FROM_ARCHIVES, "jupyterlab_widgets")]
    wheels += [next(kernel_extension.glob(f"static/*/{name}-*.whl")) for name in _KERNEL_WHEELS]
    lock = json.loads((folder / _LOCK).read_bytes())
    lock["packages"] = dict(_lock_entry(Path(shutil.copy(wheel, folder))) for wheel in wheels)
    (folder / _LOCK).write_text(json.dumps(lock), encoding="utf-8")
    for script in ("python.js", "drive.js"):
        shutil.copyfile(STATIC / script, folder / script)
    write_flowlab(folder / "flowlab.zip")


def write_flowlab(path: Path) -> None:
    """The flowlab that is running now, to be unpacked among the browser's packages."""
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in _flowlab_files():
            archive.writestr(name, content)


def modules_in(folder: Path) -> set[str]:
    """The top-level modules that a runtime adds to Python's own."""
    modules = {"tensorflow"}  # After `%tensorflow`.
    for path in (*folder.glob("*.whl"), folder / "flowlab.zip"):
        with ZipFile(path) as archive:
            sources = (Path(name) for name in archive.namelist() if name.endswith(".py"))
            modules |= {source.parts[0].removesuffix(".py") for source in sources}
    return modules


def _flowlab_files() -> Iterator[tuple[str, bytes]]:
    package = Path(__file__).parents[1]
    for path in sorted(package.rglob("*")):
        name = path.relative_to(package.parent)
        if path.is_file() and "__pycache__" not in name.parts and not path.is_relative_to(originals()):
            yield name.as_posix(), path.read_bytes()
    for notebook, text in course_files(LANGUAGES).items():  # For clean copies.
        yield f"flowlab/learn/notebooks/{notebook}", text
    for project, patterns in _FROM_INSTALLED.items():
        for file in distribution(project).files or ():
            if any(map(file.match, patterns)):
                yield file.as_posix(), file.read_binary()


def _lock_entry(wheel: Path) -> tuple[str, dict[str, object]]:
    """Every wheel is loaded at the start, so none has to say what it depends on."""
    name, version = wheel.name.split("-")[:2]
    name = name.lower().replace("_", "-")
    entry = {"name": name, "version": version, "file_name": wheel.name, "sha256": digest(wheel)}
    return name, {**entry, "install_dir": "site", "package_type": "package", "imports": [], "depends": []}
