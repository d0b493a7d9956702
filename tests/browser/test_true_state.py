"""A live view shows its true state: while a feed is typed, and when the kernel is busy, gone, or met anew."""

from contextlib import suppress

import pytest
from playwright.sync_api import TimeoutError, expect

from flowlab.messages import say

GRAPH = """\
x = tf.placeholder(tf.float32, [])
y = tf.placeholder(tf.float32, [])
z = x + y**2
u = z + 5"""
IMPORTS = "import flowlab, flowlab.v1 as tf\nfrom flowlab import learn"
TRACE = "trace = tf.Session().trace(u, {x: 3.0, y: 5.0})\ntrace"
SLIDERS = """\
def twice(count=3):
    return f"twice is {12 // (6 // count)}"
learn.sliders(twice, count=(1, 7))"""
BUSY = "import os, time\nwhile not os.path.exists('go-on'):\n    time.sleep(0.1)\nos.remove('go-on')"
AGAIN = "un the cell again"


@pytest.fixture(scope="module")
def notebook(shared_lab):
    """A notebook in which the cell that builds the graph has been run twice."""
    shared_lab.create(IMPORTS, GRAPH, TRACE, "'the next cell'")
    for index in (0, 1, 1):
        shared_lab.run(index)
    return shared_lab


@pytest.fixture
def explorer(notebook):
    explorer = notebook.run(2).locator(".fl-explorer")
    expect(result(explorer)).to_have_text("33")
    yield explorer
    assert notebook.page.script_errors == []


def result(explorer):
    return explorer.locator(".fl-result:visible")


def feed(explorer, name):
    return explorer.get_by_role("textbox", name=f"Feed of {name}")


def test_a_feed_never_stands_beside_another_feeds_result(explorer):
    keyboard, x, y = explorer.page.keyboard, feed(explorer, "x"), feed(explorer, "y")
    y.click()
    keyboard.type("7")
    expect(y).to_have_value("7")
    expect(result(explorer)).to_have_count(0)
    expect(explorer.get_by_text("press Enter")).to_be_visible()
    keyboard.press("Escape")
    expect(y).to_have_value("5")
    expect(result(explorer)).to_have_text("33")

    y.click()
    keyboard.type("7")
    explorer.get_by_role("button", name="Next step").click()
    expect(result(explorer)).to_have_text("57")
    expect(explorer).to_have_attribute("data-step", "1")

    x.click()
    keyboard.type("10")
    keyboard.press("Tab")
    keyboard.type("2\n")
    expect(result(explorer)).to_have_text("19")

    y.click()
    keyboard.type("seven\n")
    expect(explorer.get_by_role("status")).to_contain_text("seven")
    expect(y).to_have_value("2")
    expect(result(explorer)).to_have_text("19")
    keyboard.type("3")
    explorer.get_by_role("button", name="Experiments").focus()
    expect(result(explorer)).to_have_text("24")


def test_an_experiments_result_fades_while_its_form_says_something_else(explorer):
    explorer.get_by_role("button", name="Experiments").click()
    feed(explorer, "y").fill("7")
    explorer.get_by_role("button", name="Nudge").click()
    outcome = explorer.locator(".fl-aside .fl-form + *").first
    expect(outcome).to_have_css("opacity", "1")
    expect(result(explorer)).to_have_text("57")
    explorer.locator(".fl-aside input").last.click()
    explorer.page.keyboard.type("0.5")
    expect(outcome).to_have_css("opacity", "0.4")
    explorer.page.keyboard.press("Enter")
    expect(outcome).to_have_css("opacity", "1")
    expect(explorer.locator(".fl-aside input").last).to_have_value("0.5")


def test_the_menus_leave_out_what_an_earlier_run_of_the_cell_made(explorer):
    expect(explorer.locator(".fl-fetches label")).to_have_text(["x", "y", "z", "u"])
    explorer.get_by_title("Add a feed").click()
    expect(explorer.locator(".fl-more button")).to_have_text(["z", "u"])
    explorer.locator(".fl-more button").first.click()
    explorer.page.keyboard.type("11\n")
    expect(result(explorer)).to_have_text("16")


def saves_on_ctrl_s(page):
    """JupyterLab ignores the key until its last save has quite finished, so it is pressed until it is heard."""
    for _ in range(20):
        saving = page.expect_request(
            lambda each: each.method == "PUT" and "api/contents" in each.url, timeout=1000
        )
        with suppress(TimeoutError):
            with saving:
                page.keyboard.press("Control+s")
            return True
    return False


def test_ctrl_s_saves_and_no_other_key_reaches_the_notebook(notebook, explorer):
    page = notebook.page
    explorer.get_by_role("button", name="Next step").click()
    for key in ("d", "d", "m", "p", "Shift+Enter", "Control+Enter", *["Tab"] * 25, "d", "d", "Shift+Tab"):
        page.keyboard.press(key)
    expect(page.locator(".fl-presenting:focus-within")).to_have_attribute("data-step", "2")
    explorer.focus()
    page.keyboard.press("x")
    assert [cell["source"] for cell in notebook.model()["cells"]] == [
        IMPORTS,
        GRAPH,
        TRACE,
        "'the next cell'",
    ]

    for focused in (explorer, feed(explorer, "y")):
        focused.focus()
        assert saves_on_ctrl_s(page)
        notebook.cells.nth(3).focus()  # What takes the focus must be seen.
        expect(page.locator(".fl-presenting")).to_have_count(0)


@pytest.mark.parametrize("end", ["restart", "shut down"])
def test_a_kernel_that_ends_behind_the_pages_back_is_noticed(lab, end):
    lab.create(f"{IMPORTS}\n{GRAPH}\n{TRACE}")
    explorer = lab.run(0).locator(".fl-explorer")
    explorer.get_by_role("button", name="Experiments").click()
    explorer.get_by_role("button", name=say("offers.which_run")).click()
    expect(result(explorer)).to_have_count(0)

    kernel = lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.session.kernel.id")
    lab.api(*(("POST", f"kernels/{kernel}/restart") if end == "restart" else ("DELETE", f"kernels/{kernel}")))
    explorer.get_by_role("button", name="Show me").click()  # The answer needs no kernel.
    expect(explorer.locator(".fl-viewport")).to_contain_text("33")
    explorer.get_by_role("button", name="Nudge").click()
    expect(explorer.get_by_role("status")).to_contain_text(AGAIN)


def test_views_wait_for_a_busy_kernel_outlast_a_reload_and_tell_of_a_restart(lab):
    lab.page.set_viewport_size({"width": 1280, "height": 2400})
    array = "flowlab.show([[1, 2], [3, 4]])"
    lab.create(f"{IMPORTS}\n{GRAPH}\n{TRACE}", SLIDERS, array, BUSY)
    explorer, sliders, array = lab.run(0).locator(".fl-explorer"), lab.run(1), lab.run(2)
    slider, picture = sliders.get_by_role("slider"), sliders.locator("pre:visible")
    # With a list, Playwright waits for the still picture to be hidden. With a text, it fails on seeing two.
    expect(picture).to_have_text(["'twice is 6'"])

    lab.cells.nth(3).locator(".cm-content").click()
    lab.page.keyboard.press("Control+Enter")
    expect(lab.cells.nth(3).locator(".jp-InputPrompt")).to_contain_text("*")
    for name, text in (("x", "10"), ("y", "2")):
        feed(explorer, name).fill(text)
        feed(explorer, name).press("Enter")
    slider.press("ArrowLeft")
    for view in (explorer, sliders):
        expect(view.get_by_role("status")).to_contain_text("Waiting for the kernel")
    expect(result(explorer)).to_have_count(0)
    (lab.root / "go-on").touch()
    expect(result(explorer)).to_have_text("19")
    expect(picture).to_have_text("'twice is 4'")
    expect(sliders.get_by_role("status")).to_be_empty()

    lab.command("docmanager:save")
    lab.page.reload()
    lab.wait_for_kernel()
    slider.press("Home")
    expect(picture).to_have_text(["'twice is 2'"])
    slider.press("End")
    expect(picture).to_contain_text("ZeroDivisionError")
    feed(explorer, "y").fill("7")
    feed(explorer, "y").press("Enter")
    expect(result(explorer)).to_have_text("57")

    lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    for view in (explorer, sliders):
        expect(view.get_by_role("status")).to_contain_text(AGAIN)
    feed(explorer, "y").fill("1")
    feed(explorer, "y").press("Enter")
    expect(feed(explorer, "y")).to_have_value("7")
    explorer.get_by_role("button", name="Next step").click()
    expect(explorer).to_have_attribute("data-step", "1")
    expect(explorer.get_by_role("status")).to_contain_text(AGAIN)
    array.get_by_role("button").last.click()
    expect(array.locator("pre")).to_contain_text("[3, 4]")
    assert lab.page.script_errors == []
