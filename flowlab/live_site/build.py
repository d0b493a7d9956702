"""Put a live site together. It is built aside, so a failure leaves an earlier site as it was."""

import json
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import PackageNotFoundError
from importlib.metadata import files as installed_files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flowlab.learn.course import speaking
from flowlab.learn.folder import lesson_notebooks
from flowlab.live_site.amendments import amend
from flowlab.live_site.contents import course_files, missing_imports, own_files
from flowlab.live_site.downloads import download
from flowlab.live_site.runtime import STATIC, modules_in, write_runtime
from flowlab.messages import LANGUAGE_VARIABLE, LANGUAGES, fail, get_language, say

RECORD = "flowlab-site.json"  # Lists what the export wrote, which is all that the next one may replace.
VERSION = 1
_KERNEL_EXTENSION = "@jupyterlite/pyodide-kernel-extension"
_WORDS = ("python", "libraries", "starting", "failed", "no_drive", "download", "download_tip")


def export_live_course(languages: Sequence[str], site: Path) -> None:
    tours = {language: f"{language}/{lesson_notebooks(language)['tour'].name}" for language in languages}
    _export(course_files(languages), tours, site)


def export_live_notebooks(paths: Sequence[Path], site: Path) -> None:
    files = own_files(paths, site)
    first = "index.ipynb" if "index.ipynb" in files else next(x for x in files if x.endswith(".ipynb"))
    _export(files, {get_language(): first}, site)
    for name, modules in missing_imports(files, modules_in(site / "python")).items():
        print(say("site.lacks_modules", path=name, modules=", ".join(modules)), file=sys.stderr)


def _export(files: Mapping[str, bytes], openings: Mapping[str, str], site: Path) -> None:
    """`openings` has the notebook that the site opens on, for each language. The first is the default."""
    earlier = _written_earlier(site)
    _refuse_to_overwrite(site, ["index.html"], earlier)
    kernel_extension = _kernel_extension()
    downloads = download()
    with TemporaryDirectory() as scratch:
        built = Path(scratch, "site")
        print(say("site.building", count=len(files)), flush=True)
        front_ends = [kernel_extension, downloads["anywidget"], downloads["jupyterlab_widgets"]]
        _build_jupyterlite(Path(scratch, "source"), built, files, front_ends, next(iter(openings)))
        print(say("site.adding_python"), flush=True)
        write_runtime(built / "python", downloads, kernel_extension)
        _add_pages(built, openings)
        amend(built)
        _install(built, site, earlier)


def _kernel_extension() -> Path:
    try:
        files = installed_files("jupyterlite-pyodide-kernel") or ()
    except PackageNotFoundError:
        raise fail(FileNotFoundError, "site.no_tools") from None
    manifest = next(file for file in files if file.match(f"{_KERNEL_EXTENSION}/package.json"))
    return Path(manifest.locate()).resolve().parent


def _build_jupyterlite(
    source: Path, built: Path, files: Mapping[str, bytes], front_ends: Sequence[Path], language: str
) -> None:
    for name, content in files.items():
        (source / "files" / name).parent.mkdir(parents=True, exist_ok=True)
        (source / "files" / name).write_bytes(content)
    options = {
        "apps": ["lab"],
        "federated_extensions": list(map(str, front_ends)),
        "ignore_contents": [],  # Its own list would leave out a folder named `lib` or `build`.
        "ignore_sys_prefix": True,
        "no_sourcemaps": True,
        "output_dir": str(built),
    }
    _write_json(source / "jupyter_lite_config.json", {"LiteBuildConfig": options})
    _write_json(source / "jupyter-lite.json", {"jupyter-config-data": _settings(language)})
    command = [sys.executable, "-X", "utf8", "-m", "jupyterlite_core", "build"]
    run = subprocess.run(command, cwd=source, capture_output=True, encoding="utf-8", errors="replace")
    if run.returncode:
        raise fail(ChildProcessError, "site.build_failed", said=(run.stdout + run.stderr).strip()[-2000:])


def _settings(language: str) -> dict[str, Any]:
    kernel = {
        "pyodideUrl": "./python/python.js",
        "disablePyPIFallback": True,
        "loadPyodideOptions": {
            "env": {LANGUAGE_VARIABLE: language},
            # The kernel installs any of these that is not named. We do without jedi, which is 5 MB.
            "packages": ["micropip", "piplite", "ipykernel", "comm", "pyodide-kernel", "jedi", "ipython"],
        },
    }
    return {
        "appName": "flowlab",
        "exposeAppInBrowser": True,
        "litePluginSettings": {f"{_KERNEL_EXTENSION}:kernel": kernel},
        "settingsOverrides": {
            "@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": 1},
            "@jupyterlab/notebook-extension:tracker": {"kernelShutdown": True},  # With its tab.
        },
        # Tabs that came back would each load a Python at once, and push out the notebook that a link names.
        "enableMemoryStorage": True,
        "workspacesStorageDrivers": ["memoryStorageDriver"],
    }


def _add_pages(built: Path, openings: Mapping[str, str]) -> None:
    words = {}
    for language in LANGUAGES:
        with speaking(language):
            words[language] = {word: say(f"site.{word}") for word in _WORDS}
    data = json.dumps({"openings": openings, "words": words}).replace("<", "\\u003c")
    script = f'<script id="flowlab-site" type="application/json">{data}</script>'
    front = (STATIC / "index.html").read_text(encoding="utf-8")
    (built / "index.html").write_text(front.replace("<!-- site -->", script), encoding="utf-8")
    ours = '<link rel="stylesheet" href="page.css"><script type="module" src="page.js"></script>'
    lab = built / "lab" / "index.html"
    lab.write_bytes(lab.read_bytes().replace(b"</head>", f"{script}{ours}</head>".encode()))
    for name in ("page.js", "page.css"):
        shutil.copyfile(STATIC / name, built / "lab" / name)


def _install(built: Path, site: Path, earlier: set[str]) -> None:
    names = sorted(path.relative_to(built).as_posix() for path in built.rglob("*") if path.is_file())
    _refuse_to_overwrite(site, names, earlier)
    site.mkdir(parents=True, exist_ok=True)
    _write_json(site / RECORD, {"version": VERSION, "files": sorted({*earlier, *names})})  # If interrupted.
    for name in earlier.difference(names):
        (site / name).unlink()
    for name in names:
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(built / name, site / name)
    _write_json(site / RECORD, {"version": VERSION, "files": names})


def _written_earlier(site: Path) -> set[str]:
    """The files that are there and that the record lists. It cannot name one outside the site."""
    if not (site / RECORD).is_file():
        return set()
    try:
        listed = set(json.loads((site / RECORD).read_bytes())["files"])
    except (ValueError, LookupError, TypeError):
        raise fail(FileExistsError, "export.not_ours", path=site / RECORD) from None
    return {path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file()} & listed


def _refuse_to_overwrite(site: Path, names: Sequence[str], earlier: set[str]) -> None:
    for name in names:
        if name not in earlier and (site / name).exists():
            raise fail(FileExistsError, "site.not_ours", path=site / name)


def _write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content, indent=1), encoding="utf-8")
