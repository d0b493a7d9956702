"""Real JupyterLab in a real browser: the fixtures `page` (a blank tab) and `lab` (a tab with JupyterLab in it).

The browser is Chromium, or Firefox under `.ci/test-in-firefox`.
"""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

# Generous, because the machine may be busy: a wait ends as soon as its condition holds.
PATIENCE_SECONDS = 120
PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
QUIET_CHROMIUM = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
QUIET_JUPYTER = [
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LabApp.news_url=None",
]


class Server(NamedTuple):
    url: str
    token: str
    root: Path


class Lab:
    """What a learner does in JupyterLab. Cells are counted from 0, Markdown cells included."""

    def __init__(self, page, server):
        self.page, self.server, self.root = page, server, server.root
        self.notebook = page.locator(".jp-NotebookPanel:not(.lm-mod-hidden) .jp-Notebook")
        self.cells = self.notebook.locator(".jp-Cell")

    def create(self, *sources):
        """Open a new notebook with these code cells, and return its path below `root`."""
        path = f"scratch-{secrets.token_hex(4)}.ipynb"
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(notebook, self.root / path)
        self.open(path)
        return path

    def open(self, path):
        """Load the page anew with only this notebook, and wait for its kernel."""
        workspace = secrets.token_hex(4)
        self.page.goto(f"{self.server.url}lab/workspaces/{workspace}/tree/{quote(str(path))}")
        self.wait_for_kernel()
        if self.page.evaluate("!jupyterapp.shell.leftCollapsed"):
            self.command("application:toggle-left-area")

    def reopen(self, path):
        """Save, end the kernel, and come back to the notebook with a fresh one."""
        self.command("docmanager:save")
        self.page.goto("about:blank")
        self.end_kernels()
        self.open(path)

    def command(self, name, **arguments):
        """Carry out one of JupyterLab's commands, and wait for it to finish."""
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args); }", [name, arguments]
        )

    def run_all(self, allow_errors=False):
        self.command("notebook:run-all-cells")
        self._finish(allow_errors)

    def run(self, index, source=None, allow_errors=False):
        """Run one cell, after replacing its text if `source` is given, and return its output area."""
        self.page.evaluate(
            """([index, source]) => {
                const notebook = jupyterapp.shell.currentWidget.content;
                notebook.deselectAll();
                notebook.activeCellIndex = index;
                if (source !== null) notebook.activeCell.model.sharedModel.setSource(source);
            }""",
            [index, source],
        )
        self.command("notebook:run-cell")
        self._finish(allow_errors)
        return self.output(index)

    def find(self, text):
        """The index of the first code cell whose source contains `text`."""
        return next(
            index
            for index, cell in enumerate(self.model()["cells"])
            if cell["cell_type"] == "code" and text in cell["source"]
        )

    def output(self, index):
        """A cell's output area, scrolled into view."""
        self.cells.nth(index).scroll_into_view_if_needed()
        return self.cells.nth(index).locator(".jp-OutputArea").first

    def model(self):
        """The open notebook, as it would be saved."""
        return self.page.evaluate("jupyterapp.shell.currentWidget.model.toJSON()")

    def theme(self, name):
        """Switch to the "Light" or the "Dark" theme."""
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {name}")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def api(self, method, path):
        headers = {"Authorization": f"token {self.server.token}"}
        return self.page.request.fetch(f"{self.server.url}api/{path}", method=method, headers=headers)

    def end_kernels(self):
        for session in self.api("GET", "sessions").json():
            self.api("DELETE", f"sessions/{session['id']}")

    def wait_for_kernel(self):
        self.page.wait_for_function(
            """() => {
                const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
                return kernel?.connectionStatus === "connected" && !document.querySelector("#jupyterlab-splash");
            }""",
            polling=100,
        )
        self.page.evaluate(
            "async () => { await jupyterapp.shell.currentWidget.sessionContext.session.kernel.info; }"
        )

    def _finish(self, allow_errors):
        expect(self.notebook.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)
        errors = [
            re.sub(r"\x1b\[[\d;]*m", "", "\n".join(output["traceback"]))
            for cell in self.model()["cells"]
            for output in cell.get("outputs", [])
            if output["output_type"] == "error" and "raises-exception" not in cell["metadata"].get("tags", [])
        ]
        assert allow_errors or not errors, "\n".join(errors)


@pytest.fixture(scope="session")
def browser():
    name = os.environ.get("FLOWLAB_BROWSER", "chromium")
    path = next(filter(None, map(shutil.which, PROGRAMS[name])), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"Browser tests need one of {', '.join(PROGRAMS[name])} on PATH.")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000 / 2)
    with sync_playwright() as playwright:
        if name == "firefox":  # This channel drives Firefox as Mozilla ships it, by WebDriver BiDi.
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=path)
        else:
            yield playwright.chromium.launch(executable_path=path, args=QUIET_CHROMIUM)


@contextmanager
def _tab(browser):
    """A tab that cannot leave this machine. It lists `outside_requests` and uncaught `script_errors`."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        page = context.new_page()
        page.outside_requests, page.script_errors = [], []

        def refuse(route):
            page.outside_requests.append(route.request.url)
            route.abort()

        context.route(re.compile(r"^https?://(?!(127\.0\.0\.1|localhost)[:/])"), refuse)
        page.on("pageerror", lambda error: page.script_errors.append(str(error)))
        yield page


@pytest.fixture
def page(browser):
    with _tab(browser) as page:
        yield page


@pytest.fixture(scope="session")
def lab_server(browser, tmp_path_factory):
    """One `flowlab lab` for all tests, on loopback, behind a token, and apart from the developer's own settings."""
    home = tmp_path_factory.mktemp("jupyter")
    root = home / "course"
    private = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(home / name) for name in private}
    command = [
        sys.executable,
        "-m",
        "flowlab",
        "lab",
        str(root),
        "--no-browser",
        "--allow-root",
        *QUIET_JUPYTER,
    ]
    command += ["--ip=127.0.0.1", "--port=0", "--LabApp.expose_app_in_browser=True"]
    command += ["--JupyterNotebookApp.expose_app_in_browser=True"]
    with (home / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=home, env=environment, stdout=log, stderr=log)
    try:
        announced = _announcement(process, home)
        yield Server(f"http://{urlsplit(announced['url']).netloc}/", announced["token"], root)
    finally:
        process.terminate()
        process.wait(PATIENCE_SECONDS)


def _announcement(process, home):
    """The address and token that Jupyter writes to its runtime folder, once it is listening."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(StopIteration, ValueError):  # The file is not there yet, or is still being written.
            if "is running at" in (home / "log").read_text():
                return json.loads(next(home.glob("JUPYTER_RUNTIME_DIR/jpserver-*.json")).read_text())
        time.sleep(0.1)
    pytest.fail(f"JupyterLab did not start:\n{(home / 'log').read_text()}")


@contextmanager
def _logged_in(page, lab_server):
    """JupyterLab, logged in, in the light theme. Its kernels end with the block."""
    page.request.get(f"{lab_server.url}lab?token={lab_server.token}")
    lab = Lab(page, lab_server)
    yield lab
    page.goto("about:blank")
    lab.end_kernels()
    shutil.rmtree(lab_server.root.parent / "JUPYTER_CONFIG_DIR/lab/user-settings", ignore_errors=True)


@pytest.fixture
def lab(page, lab_server):
    with _logged_in(page, lab_server) as lab:
        yield lab


@pytest.fixture(scope="module")
def shared_lab(browser, lab_server):
    """One `lab` for all of a module's tests, which is quicker where they can share a kernel."""
    with _tab(browser) as page, _logged_in(page, lab_server) as lab:
        yield lab


@pytest.fixture
def serverless_lab(page):
    """For a live site, whose JupyterLab has no server."""
    return Lab(page, Server("", "", Path()))
