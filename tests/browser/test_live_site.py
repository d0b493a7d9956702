"""A live site, built by the command and served from a sub-path by a server that knows nothing of it."""

import gzip
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

from flowlab.cli import main
from flowlab.live_site import build
from flowlab.live_site.contents import course_files

PATIENCE_MS = 400_000  # Python starts slowly in the browser of a busy machine.
PROGRESS = "jupyterapp.serviceManager.contents.get('.flowlab-course/progress.jsonl', {content: true, format: 'text'})"
FAIL_ON_PURPOSE = """index => {
    const cell = jupyterapp.shell.currentWidget.model.cells.get(index);
    cell.sharedModel.setSource("1 / 0");
    cell.setMetadata("tags", ["raises-exception"]);
}"""
SLEEP_DURING_A_SAVE = """() => new Promise(resolve => {
    const {context} = jupyterapp.shell.currentWidget, {getTime} = Date.prototype;
    context.saveState.connect((_, state) => {
        if (state !== "started") return;
        Date.prototype.getTime = function () { return getTime.call(this) + 3600e3; };
        resolve();
    });
    context.model.dirty = true;
})"""
FIRST_NAN = """
p = tf.placeholder(tf.float32, [2])
roots, session = tf.sqrt(p - 1.0) * 2.0, tf.Session()
for low in range(20, -1, -1):  # The last run is a compiled one.
    session.run(roots, {p: [low, 5.0]})
"""
BOARD = """
writer = tf.summary.FileWriter("logs")
writer.add_summary(session.run(tf.summary.image("grey", tf.ones([1, 2, 2, 1]))), 0)
flowlab.board("logs")
"""
LATER = "writer.add_summary(session.run(tf.summary.scalar('later', 1.0)), 1)"
DATA = {"a.json": b'{"x":  1.0}', "a.jsonl": b"1\n2\n", "키 재기.csv": "키,1\r\n".encode("cp949")}


@pytest.fixture
def host(tmp_path):
    """Serves `tmp_path`, and notes the files that were asked for."""

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *words):
            server.asked.add(Path(self.translate_path(self.path)))

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        server.asked = set()
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_a_student_takes_the_tour_and_finds_their_work_after_a_reload(
    serverless_lab, host, tmp_path, monkeypatch
):
    lab, page, site = serverless_lab, serverless_lab.page, tmp_path / "my class/site"
    monkeypatch.setattr(build, "course_files", lambda languages: course_files(languages) | DATA)
    assert main(["export", "--live", str(site)]) == 0
    notice = page.locator("#flowlab-notice")
    address = f"http://127.0.0.1:{host.server_port}/my class/site/"
    page.goto(f"{address}?language=ko")
    expect(notice).to_contain_text("/3)", timeout=PATIENCE_MS)
    expect(notice).to_be_hidden(timeout=PATIENCE_MS)
    expect(lab.notebook.get_by_role("heading", name="둘러보기")).to_be_visible()
    lab.run(1, lab.model()["cells"][1]["source"].replace('"ko"', '"en"'))
    for cell in (3, 5, 7):
        explorer = lab.run(cell).locator(".fl-explorer")
    explorer.get_by_role("button", name="Next step").click()
    expect(explorer.locator(".fl-heading")).to_contain_text("Step 1 of 3")
    assert sum(len(gzip.compress(path.read_bytes(), 6)) for path in host.asked if path.is_file()) < 25e6
    explorer.get_by_role("button", name="Overview").click()
    explorer.get_by_role("textbox", name="Feed of y").fill("7")
    page.keyboard.press("Enter")
    expect(explorer).to_contain_text("57")

    expect(lab.run(9, FIRST_NAN)).to_contain_text("The first NaN comes from")
    board = lab.run(9, BOARD)
    expect(board.locator(".fl-card")).to_contain_text("grey", timeout=PATIENCE_MS)
    lab.run(11, LATER)
    expect(lab.output(9).get_by_role("button", name="Scalars")).to_be_visible(timeout=PATIENCE_MS)
    keras = lab.run(11, "tf.keras.layers", allow_errors=True)
    expect(keras).to_contain_text("install flowlab on a computer")
    expect(keras).not_to_contain_text("your code")
    figure = lab.run(11, "sess.trace(u, {y: 1.0}).save('steps.pdf')", allow_errors=True)
    expect(figure).to_contain_text("A browser cannot save")
    lab.run(11, "lesson.clean_copy(); assert 'Pyodide' in open('../en/00-tour-clean.ipynb').read()")
    lab.run(11, f"for name, content in {DATA}.items(): assert open('../' + name, 'rb').read() == content")

    page.evaluate(SLEEP_DURING_A_SAVE)  # Later work must be saved all the same.
    page.evaluate(FAIL_ON_PURPOSE, 11)
    lab.command("notebook:run-all-below")
    expect(lab.output(lab.find("lesson.slope.check"))).to_contain_text("Not attempted")

    exercise = lab.find("lesson.triangle.check")
    answer = lab.model()["cells"][exercise]["source"].replace("...", "base * height / 2")
    expect(lab.run(exercise, answer)).to_contain_text("✓")
    page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty", polling=100)

    tour = site / "files/ko/00-tour.ipynb"
    tour.write_bytes(tour.read_bytes().replace(b"area = ...", b"area = ...  # A newer edition."))
    page.goto(f"{address}lab/index.html?path=ko/01-graphs.ipynb")
    expect(lab.notebook.get_by_role("heading", level=1)).to_contain_text("1.", timeout=PATIENCE_MS)
    expect(page.get_by_role("tab", name=".ipynb")).to_have_count(1)  # Each tab would load a Python.
    lab.command("docmanager:open", path="ko/00-tour.ipynb")
    page.wait_for_url(lambda url: url.endswith("00-tour.ipynb"))
    page.reload()
    expect(lab.cells.first).to_be_attached(timeout=PATIENCE_MS)
    with page.expect_download() as download:
        page.get_by_role("button", name="이 노트북 내려받기").click()
    assert download.value.suggested_filename == "00-tour.ipynb"
    assert "".join(json.loads(download.value.path().read_bytes())["cells"][exercise]["source"]) == answer
    assert '"tour.triangle", "solved": true' in page.evaluate(PROGRESS)["content"]
    assert page.outside_requests == []
