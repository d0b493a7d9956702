"""Another front end than JupyterLab: Notebook 7, on the same server."""

import nbformat
from playwright.sync_api import expect

SETUP = """\
import tempfile, flowlab, flowlab.v1 as tf
from flowlab import learn
x = tf.placeholder(tf.float32, [])
y = x * 2
sess, folder = tf.Session(), tempfile.mkdtemp()
tf.summary.FileWriter(folder).add_summary(sess.run(tf.summary.scalar("y", y), {x: 1.0}), 1)"""
VIEWS = [
    "sess.trace(y + 1, {x: 3.0})",
    "flowlab.board(folder)",
    "learn.sliders(lambda count=4: f'{count} apples', count=(1, 7))",
]
# anywidget gives a widget two seconds to load. Here they are up at once, as on a page that is very busy.
START_LATE = """{
    const wait = AbortSignal.timeout.bind(AbortSignal);
    const over = { addEventListener: (_, listener) => listener(window.lateWidgets++) };
    window.lateWidgets = 0;
    AbortSignal.timeout = (time) => (time === 2000 ? over : wait(time));
}"""
FORGET_THE_PAGES_CLASSES = """() => document.querySelectorAll(".jp-OutputArea-child")
    .forEach((output) => output.classList.remove("jp-OutputArea-child"))"""


def test_each_view_starts_late_takes_its_keys_shows_once_and_leaves_a_picture(lab):
    page, path = lab.page, "in-notebook-7.ipynb"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(each) for each in (SETUP, *VIEWS)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(notebook, lab.root / path)
    page.set_viewport_size({"width": 1280, "height": 2400})  # Cells that are out of view are not drawn.
    page.add_init_script(START_LATE)
    page.goto(f"{lab.server.url}notebooks/{path}")
    lab.wait_for_kernel()
    lab.command("notebook:run-all-cells")

    explorer, board, sliders = (
        page.locator(".jp-Cell").nth(at).locator(".jp-OutputArea") for at in (1, 2, 3)
    )
    explorer.get_by_role("button", name="Next step").click()
    expect(explorer.locator(".fl-explorer .fl-heading")).to_contain_text("Step 1 of")
    page.keyboard.press("ArrowRight")
    expect(explorer.locator(".fl-explorer .fl-heading")).to_contain_text("Step 2 of")
    page.keyboard.press("x")  # The notebook's key for cutting a cell.
    explorer.get_by_role("textbox", name="Feed of x").fill("20")
    page.keyboard.press("Enter")
    expect(explorer.locator(".fl-explorer .fl-viewport")).to_contain_text("40")

    expect(board.locator(".fl-board-legend b")).to_have_text("2")
    board.get_by_role("slider").press("ArrowRight")
    expect(board.get_by_role("slider")).to_have_value("0.01")
    expect(sliders.get_by_role("slider")).to_be_visible()
    sliders.get_by_role("slider").press("ArrowRight")
    apples = sliders.first.get_by_text("5 apples")
    expect(apples).to_have_count(2)
    assert page.evaluate("lateWidgets") == 3

    page.evaluate(FORGET_THE_PAGES_CLASSES)  # As in Colab or VS Code.
    expect(page.locator(".fl-still")).to_have_count(2)
    expect(page.locator(".fl-still:visible, .fl-below-sliders:visible")).to_have_count(0)
    expect(apples.filter(visible=True)).to_have_count(1)

    lab.command("docmanager:save")
    page.goto("about:blank")
    lab.end_kernels()
    page.goto(f"{lab.server.url}notebooks/{path}")
    expect(page.locator(".fl-still img:visible")).to_have_count(2)
    expect(apples).to_be_visible()
    expect(page.get_by_text("model not found").filter(visible=True)).to_have_count(0)
