"""Run notebooks, and write a page for each."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from nbclient.exceptions import CellExecutionError, DeadKernelError

from flowlab.learn.course import speaking, title_of
from flowlab.learn.folder import originals
from flowlab.learn.notebook_files import execute, read_notebook
from flowlab.learn.order import lessons_in
from flowlab.messages import LANGUAGE_VARIABLE, fail, get_language, say
from flowlab.static_site.front_page import INDEX, write_front_page
from flowlab.static_site.links import Links, link
from flowlab.static_site.pages import GENERATOR, notebook_html, page


def export_course(languages: Iterable[str], site: Path) -> None:
    notebooks = {
        Path(language, notebook.name).with_suffix(".html"): notebook
        for language in languages
        for notebook in (
            *lessons_in(originals() / language, ".ipynb"),
            *(originals() / language).glob("contents.ipynb"),
        )
    }
    _refuse_to_overwrite(site, notebooks)
    pages, titles = _pages_of(site, notebooks), {}
    for name, notebook in notebooks.items():
        # Lessons write logs and checkpoints, which belong neither in the package nor in the site.
        with speaking(name.parts[0]), TemporaryDirectory() as scratch:
            titles[name] = _export(notebook, site, Links(site / name, pages, Path(scratch), Path(scratch)))
    write_front_page(site, {name: title for name, title in titles.items() if name.stem != "contents"})


def export_notebooks(paths: Sequence[Path], site: Path) -> None:
    """Export notebooks and folders of notebooks. Each runs in its own folder, where its data is."""
    found = [notebook.resolve() for path in paths for notebook in _notebooks_in(path)]
    top = Path(os.path.commonpath([notebook.parent for notebook in found]))
    notebooks = {notebook.relative_to(top).with_suffix(".html"): notebook for notebook in found}
    _refuse_to_overwrite(site, notebooks)
    for notebook in found:
        read_notebook(notebook)  # A damaged file is reported now, and not after the others have run.
    pages, titles = _pages_of(site, notebooks), {}
    folders = [path.resolve() for path in paths if path.is_dir()]
    for name, notebook in notebooks.items():
        published = min((each for each in folders if notebook.is_relative_to(each)), default=notebook.parent)
        links = Links(site / name, pages, notebook.parent, published)
        titles[name] = _export(notebook, site, links)
        for target, reason in links.broken.items():
            print(say("export.broken_link", path=notebook, target=target, reason=reason), file=sys.stderr)
    write_front_page(site, titles)


def _notebooks_in(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    found = [
        notebook
        for notebook in sorted(path.rglob("*.ipynb"))
        if not any(part.startswith(".") for part in notebook.relative_to(path).parts)
    ]
    if not found:
        raise fail(FileNotFoundError, "export.no_notebooks", path=path)
    return found


def _refuse_to_overwrite(site: Path, names: Iterable[Path]) -> None:
    for path in (site / name for name in (INDEX, *names)):
        if path.exists() and not _is_ours(path):
            raise fail(FileExistsError, "export.not_ours", path=path)


def _is_ours(path: Path) -> bool:
    return path.is_file() and GENERATOR.encode() in path.read_bytes()


def _pages_of(site: Path, names: Iterable[Path]) -> set[Path]:
    """The pages that a site will have: these, and those of earlier exports."""
    return {site / name for name in (INDEX, *names)} | set(filter(_is_ours, site.rglob("*.html")))


def _export(path: Path, site: Path, links: Links) -> str:
    """Run a notebook, write its page, and give its title."""
    print(say("export.running", path=links.page.relative_to(site).with_suffix(path.suffix)), flush=True)
    notebook = read_notebook(path)
    try:
        execute(notebook, links.folder, FLOWLAB_STATIC="1", **{LANGUAGE_VARIABLE: get_language()})
    except CellExecutionError as error:
        cells = [cell for cell in notebook.cells if "raises-exception" not in cell.metadata.get("tags", [])]
        failed = next(cell for cell in cells if any("ename" in output for output in cell.get("outputs", [])))
        facts = {"number": failed.execution_count, "kind": error.ename, "error": error.evalue}
        raise fail(ValueError, "export.cell_failed", path=path, **facts) from error
    except DeadKernelError as error:
        raise fail(ValueError, "export.kernel_died", path=path) from error
    title = title_of(notebook, path.stem)
    html = page(title, notebook_html(notebook, links), home=link(site / INDEX, links.page.parent))
    links.page.parent.mkdir(parents=True, exist_ok=True)
    links.page.write_text(html, encoding="utf-8")
    return title
