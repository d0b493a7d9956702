"""What `flowlab export --live` publishes and refuses. tests/browser/test_live_site.py builds a whole site."""

import hashlib
import json
import subprocess
import unicodedata
from pathlib import Path

import nbformat
import pytest

from flowlab.cli import main
from flowlab.live_site import downloads
from flowlab.live_site.contents import course_files, missing_imports, own_files


class Clients:
    """Stands in for npm and pip, each of which has one pinned file to fetch."""

    def __init__(self):
        self.calls, self.content, self.is_online = 0, b"pinned", True

    def run(self, command, **options):
        self.calls += 1
        if not self.is_online:
            return subprocess.CompletedProcess(command, 1, stderr="no route")
        Path(command[-1], "a.tgz" if "pack" in command else "b.whl").write_bytes(self.content)
        return subprocess.CompletedProcess(command, 0, stderr="")


@pytest.fixture
def clients(tmp_path, monkeypatch):
    pin = f'version = "1", sha256 = "{hashlib.sha256(b"pinned").hexdigest()}"'
    lines = ['platform = "any"', 'python = "3"', f'npm.a = {{file = "a.tgz", {pin}}}']
    (tmp_path / "pins.toml").write_text("\n".join([*lines, f'pip.b = {{file = "b.whl", {pin}}}']))
    clients = Clients()
    monkeypatch.setattr(downloads, "PINS", tmp_path / "pins.toml")
    monkeypatch.setattr(downloads.pooch, "os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setattr(downloads.shutil, "which", lambda name: name)
    monkeypatch.setattr(downloads.subprocess, "run", clients.run)
    return clients


def test_a_second_build_fetches_only_what_the_cache_has_lost(clients):
    files = downloads.download()
    assert downloads.download() == files and clients.calls == 2
    files["b"].write_bytes(b"damaged")
    assert downloads.download()["b"].read_bytes() == b"pinned" and clients.calls == 3


def test_a_file_with_another_digest_is_not_kept(clients, tmp_path):
    clients.content = b"other"
    with pytest.raises(ValueError, match="a.tgz.*SHA-256"):
        downloads.download()
    assert list((tmp_path / "cache/live").iterdir()) == []


def test_being_offline_or_without_node_is_said(clients, tmp_path, monkeypatch, capsys):
    clients.is_online = False
    assert main(["export", "--live", str(tmp_path / "site")]) == 1
    assert "offline" in (said := capsys.readouterr().err) and "no route" in said
    monkeypatch.setattr(downloads.shutil, "which", lambda name: None)
    assert main(["export", "--live", str(tmp_path / "site")]) == 1
    assert "Install Node.js" in capsys.readouterr().err
    assert not (tmp_path / "site").exists()


def test_somebody_elses_front_page_is_left_alone(clients, tmp_path, capsys):
    (tmp_path / "index.html").write_text("mine")
    assert main(["export", "--live", str(tmp_path)]) == 1
    assert "did not write it" in capsys.readouterr().err
    assert (tmp_path / "index.html").read_text() == "mine" and clients.calls == 0


def test_only_what_a_lecturer_names_is_published(tmp_path):
    labs = tmp_path / "실습 1"
    for name in ("data/x.csv", ".git/config", "site/old.txt", "../marks.csv"):
        (labs / name).parent.mkdir(parents=True, exist_ok=True)
        (labs / name).write_text("1")
    (labs / "a.ipynb").write_text(nbformat.writes(nbformat.v4.new_notebook()), encoding="utf-8-sig")
    assert list(own_files([labs], labs / "site")) == ["a.ipynb", "data/x.csv"]
    files = own_files([labs / "a.ipynb"], labs / "site")
    assert list(files) == ["a.ipynb"]
    assert json.loads(files["a.ipynb"])["metadata"]["kernelspec"]["name"] == "python"


def test_a_file_has_the_name_that_a_program_spells_or_is_refused(tmp_path):
    nbformat.write(nbformat.v4.new_notebook(), tmp_path / "a.ipynb")
    (tmp_path / unicodedata.normalize("NFD", "자료.csv")).touch()
    assert list(own_files([tmp_path], tmp_path / "site")) == ["a.ipynb", "자료.csv"]
    (tmp_path / "top 10%.csv").touch()
    with pytest.raises(ValueError, match="Rename it: top 10%.csv"):
        own_files([tmp_path], tmp_path / "site")


def test_imports_that_would_fail_in_the_browser_are_found(tmp_path):
    code = "%load_ext flowlab\nimport os, numpy as np, pandas as pd  # a, b\nfrom helper import f, g\nx ="
    cells = [nbformat.v4.new_code_cell(code), nbformat.v4.new_markdown_cell("import duties")]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "a.ipynb")
    (tmp_path / "helper.py").write_text("from . import x\ndef f():\n    from matplotlib.pyplot import plot")
    files = own_files([tmp_path], tmp_path / "site")
    assert missing_imports(files, {"numpy"}) == {"a.ipynb": ["pandas"], "helper.py": ["matplotlib"]}


def test_the_course_comes_without_its_answers():
    cells = json.loads(course_files(["ko"])["ko/00-tour.ipynb"])["cells"]
    assert sum(bool(cell.get("outputs")) for cell in cells) == 1
