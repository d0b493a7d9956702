"""Every English lesson and its solutions on a live site. It takes minutes, so pytest runs it only when it is named."""

import gzip
import time

from playwright.sync_api import expect

from flowlab.cli import main

from ..learn.test_lessons import ABOUT_KERAS, LESSONS, trials
from .test_live_site import PATIENCE_MS, host  # noqa: F401

RUN = """async code => {
    const {kernel} = jupyterapp.shell.currentWidget.sessionContext.session;
    const future = kernel.requestExecute({code, stop_on_error: true});
    let text = "";
    future.onIOPub = ({content}) => (text += content.data?.["text/plain"] ?? content.evalue ?? "");
    return [(await future.done).content.status, text];
}"""
AFRESH = "import flowlab.v1; flowlab.v1.reset_default_graph()\n%reset -f"


def test_each_lesson_runs_or_says_why_not(serverless_lab, host, tmp_path):  # noqa: F811
    lab, page = serverless_lab, serverless_lab.page
    assert main(["export", "--live", str(tmp_path / "site")]) == 0
    start = time.monotonic()
    page.goto(f"http://127.0.0.1:{host.server_port}/site/")
    expect(page.locator("#flowlab-notice")).to_be_visible(timeout=PATIENCE_MS)
    print(f"The lesson shows after {time.monotonic() - start:.0f} s.")
    expect(page.locator("#flowlab-notice")).to_be_hidden(timeout=PATIENCE_MS)
    for cell in (1, 3, 5, 7):
        output = lab.run(cell)
    expect(output.get_by_role("button", name="Next step")).to_be_visible()
    seconds = time.monotonic() - start
    size = sum(len(gzip.compress(path.read_bytes(), 6)) for path in host.asked if path.is_file())
    print(f"The first explorer shows after {seconds:.0f} s and {size / 1e6:.1f} MB.")

    for source in LESSONS:
        print(source.stem, flush=True)
        page.evaluate(RUN, AFRESH)
        for _, kind, code in trials(source):
            if kind not in ("blank", "solution"):
                continue
            status, text = page.evaluate(RUN, code.source)
            if source.stem in ABOUT_KERAS and status == "error":
                assert "do not work inside a browser" in text
                break
            assert (status == "error") == ("raises-exception" in code.tags), f"{code.source}\n{text}"
            assert ("✓ Right" in text) == (kind == "solution"), f"{code.source}\n{text}"
