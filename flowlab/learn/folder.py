"""The learner's own copy of the course. Nothing that they wrote or computed in it is ever replaced."""

import hashlib
import json
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from flowlab.learn.order import lessons_in
from flowlab.messages import LANGUAGES, fail
from flowlab.saving.archive import replacing

RECORDS = ".flowlab-course"
VERSION = 2
# A cell with this tag keeps its picture in the stored notebook, and in the learner's copy.
SHOWCASE = "showcase"
# Turns off Jupyter's question about its news, which would cover part of the first picture.
JUPYTER_SETTINGS = Path(__file__).with_name("jupyter")

# The metadata that Jupyter writes when a notebook is only looked at.
_SET_ON_OPENING = ("kernelspec", "language_info", "trusted")
_DEFAULT_METADATA = {"editable": True, "slideshow": {"slide_type": ""}, "tags": []}
_TAGS_OF_VERSION_1 = (["raises-exception"], ["warns"], [SHOWCASE])


class Delivery(NamedTuple):
    """What `deliver` did, by paths such as "en/00-tour.ipynb"."""

    added: list[str]
    updated: list[str]
    outdated: list[str]  # There is a newer edition, but the learner has worked in this one.


def originals() -> Path:
    """The notebooks that flowlab ships: inside the package in a wheel, and beside it in a checkout."""
    packaged = Path(__file__).with_name("notebooks")
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "notebooks"


def lesson_notebooks(language: str = "en") -> dict[str, Path]:
    """The lessons in order, by name: "feeds" is `04-feeds.ipynb`."""
    return {path.stem[3:]: path for path in lessons_in(originals() / language, ".ipynb")}


def find_lesson(wanted: str | int) -> str:
    """The name of the lesson meant by a number, a name or a file name."""
    lessons = lesson_notebooks()
    for name, path in lessons.items():
        if Path(str(wanted)).stem in (name, path.stem, path.stem[:2], str(int(path.stem[:2]))):
            return name
    known = ", ".join(path.stem for path in lessons.values())
    raise fail(ValueError, "learn.no_such_lesson", wanted=wanted, known=known)


def course_folder_around(place: Path) -> Path | None:
    """The course folder that `place` is, or is in."""
    return next((folder for folder in (place, *place.parents) if (folder / RECORDS).is_dir()), None)


def course_folder_here() -> Path:
    """The course folder that the working directory is in, or else the working directory."""
    return course_folder_around(Path.cwd()) or Path.cwd()


def deliver(folder: Path) -> Delivery:
    """Add the lessons that `folder` lacks, and bring up to date those that the learner has not touched."""
    ledger = folder / RECORDS / "lessons.json"
    delivered = _read_ledger(ledger, folder)
    delivery = Delivery([], [], [])
    for name, text in unrun_course().items():
        copy, edition = folder / name, _fingerprint(text)
        if not copy.exists():
            delivery.added.append(name)
        elif delivered.get(name) == edition:
            continue
        elif (theirs := _fingerprint(copy.read_bytes())) == edition:
            delivered[name] = edition
            continue
        elif theirs == delivered.get(name):
            delivery.updated.append(name)
        else:
            delivery.outdated.append(name)
            continue
        _write_whole(copy, text)
        delivered[name] = edition
    _write_whole(ledger, json.dumps({"version": VERSION, "delivered": delivered}, indent=1).encode())
    return delivery


def clean_copy(lesson: str, folder: Path, language: str) -> Path:
    """Write an untouched copy of a lesson beside the learner's own, under a name that is still free."""
    original = lesson_notebooks(language)[lesson]
    endings = ("-clean" if number == 1 else f"-clean-{number}" for number in count(1))
    paths = (folder / language / f"{original.stem}{ending}.ipynb" for ending in endings)
    path = next(path for path in paths if not path.exists())
    _write_whole(path, unrun(original))
    return path


def unrun_course(languages: Iterable[str] = LANGUAGES) -> dict[str, bytes]:
    """Every notebook as a learner gets it, by a path such as "en/00-tour.ipynb"."""
    return {
        f"{language}/{original.name}": unrun(original)
        for language in languages
        for original in sorted((originals() / language).glob("*.ipynb"))
    }


def unrun(original: Path) -> bytes:
    """A lesson without its outputs, which would give away what the learner is asked to predict."""
    notebook = json.loads(original.read_bytes())
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell["execution_count"] = None
            if SHOWCASE not in cell["metadata"].get("tags", []):
                cell["outputs"] = []
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"


def _fingerprint(text: bytes, version: int = VERSION) -> str:
    """A digest of a notebook's work, which survives being opened and saved."""
    work: Any
    try:
        notebook = json.loads(text)
        cells = notebook["cells"]
        work = [
            ["".join(cell["source"]), cell.get("execution_count"), cell.get("attachments") or None]
            for cell in cells
        ]
        if version > 1:
            work += [_settings(notebook), *([cell["cell_type"], _settings(cell)] for cell in cells)]
    except (ValueError, LookupError, TypeError, AttributeError):
        work = text.hex()  # Not a notebook any more, but still the learner's.
    return hashlib.sha256(json.dumps(work, sort_keys=True).encode()).hexdigest()


def _settings(part: dict[str, Any]) -> dict[str, Any]:
    """The metadata of a notebook or a cell that somebody chose, such as a slide type."""
    return {
        key: value
        for key, value in part.get("metadata", {}).items()
        if key not in _SET_ON_OPENING and (key, value) not in _DEFAULT_METADATA.items()
    }


def _read_ledger(ledger: Path, folder: Path) -> dict[str, str]:
    """The fingerprint of each lesson as it was delivered. Without one, a lesson counts as the learner's."""
    try:
        content = json.loads(ledger.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    match content:
        case {"version": 2, "delivered": dict(delivered)}:
            return delivered
        case {"version": 1, "delivered": dict(delivered)}:
            return {name: _from_version_1(old, folder / name, name) for name, old in delivered.items()}
        case {"version": int(version)} if version > VERSION:
            raise fail(ValueError, "learn.newer_folder", path=ledger)
    return {}


def _from_version_1(old: str, copy: Path, name: str) -> str:
    """Version 1 left metadata out, so a lesson counts as untouched only with none but the course's own tags."""
    if copy.is_file() and _fingerprint(text := copy.read_bytes(), version=1) == old:
        notebook = json.loads(text)
        ours = [{}, *({"tags": tags} for tags in _TAGS_OF_VERSION_1)]
        if all(_settings(part) in ours for part in (notebook, *notebook["cells"])):
            return _fingerprint(text)
    original = originals() / name
    if original.is_file() and _fingerprint(unrun(original), version=1) == old:
        return _fingerprint(unrun(original))
    return old


def _write_whole(path: Path, content: bytes) -> None:
    """Write so that an interruption leaves either the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(content)
