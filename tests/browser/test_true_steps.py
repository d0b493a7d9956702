"""What a step says in a browser, where more digits need more room."""

import numpy as np
import pytest
from playwright.sync_api import expect

import flowlab.v1 as tf


@pytest.fixture
def last_step(page, tmp_path):
    def open_saved(fetches):
        sess = tf.Session()
        sess.run(tf.global_variables_initializer())
        sess.trace(fetches).save(tmp_path / "run.html")
        page.goto((tmp_path / "run.html").as_uri())
        explorer = page.locator(".fl-explorer")
        explorer.focus()
        page.keyboard.press("End")
        return explorer

    return open_saved


def test_a_variable_stays_in_memory_and_a_small_update_shows(last_step):
    w = tf.Variable(2.031)
    h = tf.tanh(w)
    explorer = last_step(tf.train.GradientDescentOptimizer(0.0001).minimize(h * w))
    expect(explorer.locator(".fl-held .fl-note")).to_have_text(["stays", "freed"], use_inner_text=True)
    expect(explorer.locator(".fl-chip")).to_have_text(["2.031", "1e−4", "1.1013", "2.0309"])


def test_grids_with_more_digits_stay_inside_their_panel(last_step):
    rng = np.random.default_rng(0)
    a, b = (tf.Variable(rng.normal(size=(4, 4)), dtype=tf.float32) for _ in range(2))
    explorer = last_step(tf.train.GradientDescentOptimizer(0.001).minimize(tf.reduce_sum(tf.tanh(a @ b))))
    for _ in range(3):
        rows = explorer.locator(".fl-grid-row:visible")
        expect(rows.first).to_be_visible()
        spills = rows.evaluate_all("all => all.map(each => each.scrollWidth - each.clientWidth)")
        assert max(spills) <= 0
        explorer.press("ArrowLeft")


def test_the_words_beside_a_short_bar_stay_inside_a_narrow_window(last_step, page):
    page.set_viewport_size({"width": 420, "height": 900})
    logits = tf.Variable([[1.0, 2.0]])
    for _ in range(4):
        logits = -logits
    loss = tf.nn.softmax(logits)[0, 0]
    explorer = last_step(tf.train.GradientDescentOptimizer(0.1).minimize(loss))
    expect(explorer.locator(".fl-memory")).to_be_visible()
    words = explorer.locator(".fl-leading, .fl-trailing")
    frames = [each.bounding_box() for each in words.all()]
    assert frames and all(0 <= each["x"] < each["x"] + each["width"] <= 420 for each in frames)
