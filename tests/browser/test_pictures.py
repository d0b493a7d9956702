"""Choosing the example and the channel that pictures show."""

from playwright.sync_api import expect

PROGRAM = """
import numpy as np, flowlab.v1 as tf
tf.reset_default_graph()
x = tf.placeholder(tf.float32, (None, 6, 6, 1))
k = tf.Variable(np.arange(45, dtype="f").reshape(3, 3, 1, 5))
maps = tf.nn.conv2d(x, k, 1, "VALID")
sess = tf.Session()
sess.run(k.initializer)
trace = sess.trace(tf.gradients(tf.reduce_sum(maps**2), k), {x: np.random.default_rng(0).random((50, 6, 6, 1))})
"""


def places(explorer):
    return explorer.locator(".fl-viewport .fl-frame").evaluate_all(
        "frames => frames.map((each) => JSON.stringify([each.getBBox().width, each.getCTM().e, each.getCTM().f]))"
    )


def choose(explorer, example):
    explorer.locator(".fl-picker input").first.press("ControlOrMeta+a")
    explorer.page.keyboard.type(f"{example}\n")


def test_the_kernel_draws_another_example_which_lasts_and_moves_nothing(lab):
    lab.create(PROGRAM + "trace")
    explorer = lab.run(0).locator(".fl-explorer")
    note, image = explorer.locator("[data-picture=note]"), explorer.locator(".fl-feed [data-picture]")
    expect(note).to_contain_text("example 0 of a batch of 50")
    before, first = places(explorer), image.inner_html()
    choose(explorer, 4999)
    expect(note).to_contain_text("example 49 ")
    assert places(explorer) == before and image.inner_html() != first
    for key in ("ArrowRight", "}", "g"):
        lab.page.keyboard.press(key)
    expect(explorer.locator('[data-diagram="1"]')).to_have_attribute("aria-pressed", "true")
    expect(note).to_contain_text("example 49 ")
    lab.page.keyboard.press("]")
    expect(note).to_contain_text("example 0 ")
    assert image.inner_html() == first and not lab.page.script_errors


def test_a_saved_file_has_the_first_examples_and_says_when_it_has_not(page, tmp_path):
    names = {}
    exec(PROGRAM, names)
    names["trace"].save(tmp_path / "run.html")
    page.goto((tmp_path / "run.html").as_uri())
    explorer = page.locator(".fl-explorer")
    note = explorer.locator("[data-picture=note]")
    explorer.get_by_label("Next example (])").click()
    expect(note).to_contain_text("example 1 ")
    explorer.locator(".fl-feed [data-picture]").hover(force=True)
    expect(explorer.locator(".fl-tip")).to_contain_text("[1, :, :, 0]")
    choose(explorer, 49)
    expect(explorer.locator(".fl-message")).to_contain_text("no pictures of that example")
    expect(note).to_contain_text("example 1 ")
    choose(explorer, 0)
    expect(explorer.locator(".fl-message")).to_be_hidden()
    assert not page.script_errors
