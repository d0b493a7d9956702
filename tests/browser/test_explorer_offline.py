"""A saved explorer, opened from a file with no kernel and no network."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

import flowlab
import flowlab.v1 as tf
from flowlab.scene.blocks import Button, Field, Form, Panel, Query, Text
from flowlab.scene.diagram import Diagram, DiagramNode, Mark, Output
from flowlab.scene.scene import Aside, Scene
from flowlab.scene.values import summarise
from flowlab.view.drawing import Drawing


@pytest.fixture
def opened(page, tmp_path):
    def open_saved(subject):
        subject.save(tmp_path / "내 실행.html")
        page.goto((tmp_path / "내 실행.html").as_uri())
        explorer = page.locator(".fl-explorer")
        explorer.focus()
        return explorer

    yield open_saved
    assert (page.script_errors, page.outside_requests) == ([], [])


def traced(fetches, feeds=None):
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess.trace(fetches, feeds)


def fan_out():
    x, y = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    w, b = tf.Variable(0.5), tf.Variable(3.0)
    pred = w * x + b
    size = pred**2
    pen = 0.25 * size
    err = pred - y
    loss = err**2 + pen
    return traced(tf.gradients(loss, [w, b]), {x: 4, y: 8})


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_keys_step_to_a_sum_at_a_fan_out(opened, page):
    explorer = opened(fan_out())
    press(page, "End", "ArrowLeft", "ArrowLeft")
    expect(explorer.locator(".fl-chip")).to_have_text(["0.25", "10", "2.5", "−6", "2.5", "−3.5"])
    expect(explorer.locator(".fl-viewport .fl-solid:visible")).to_have_text(["−3.5", "2.5"])
    expect(explorer.locator(".fl-held .fl-note")).to_have_text(
        ["kept", "last use", "freed"], use_inner_text=True
    )
    expect(explorer.locator("[aria-live]")).to_contain_text("size")
    press(page, "Home", "ArrowLeft")
    expect(explorer).to_have_attribute("data-step", "overview")
    press(page, "g")
    expect(explorer.get_by_role("button", name="As their own ops")).to_have_attribute("aria-pressed", "true")


def test_play_goes_to_the_last_step(opened, page):
    page.clock.install()
    explorer = opened(fan_out())
    press(page, "Space")
    page.clock.run_for(60_000)
    expect(explorer).to_have_attribute("data-step", "14")
    expect(explorer.get_by_role("button", name="Play")).to_have_attribute("aria-pressed", "false")


def test_the_next_button_stays_under_the_pointer(opened, page):
    page.set_viewport_size({"width": 950, "height": 560})
    explorer = opened(fan_out())
    explorer.get_by_role("button", name="Next step").click()
    for _ in range(13):
        page.mouse.down()
        page.mouse.up()
    expect(explorer).to_have_attribute("data-step", "14")


def test_the_presentation_size_fits_1280_by_720(opened, page):
    page.set_viewport_size({"width": 1280, "height": 720})
    explorer = opened(fan_out())
    press(page, "p", "End", "ArrowLeft", "ArrowLeft")
    for part in (".fl-header", ".fl-viewport > svg", ".fl-frame-whole", ".fl-timeline"):
        expect(explorer.locator(part)).to_be_in_viewport(ratio=0.99)
    press(page, "Escape")
    expect(page.locator(".fl-presenting")).to_have_count(0)


def test_a_cell_of_a_matrix_explains_itself(opened, page):
    x = tf.Variable([[1.0, 2.0], [0.0, 1.0]])
    explorer = opened(traced(tf.gradients(tf.reduce_sum(x @ x), x)))
    press(page, "End")
    expect(explorer.locator(".fl-numbers").last.locator("td")).to_have_text(["4", "2", "6", "4"])
    explorer.get_by_role("button", name="①").click()
    explorer.locator(".fl-outcome-grid [data-at='[0,1]']").click()
    expect(explorer.locator(".fl-final .fl-operand")).to_have_text(["0", "1", "1", "1"])
    expect(explorer.locator(".fl-working")).to_contain_text("[0, 1] = 1 + 1 = 2")


def test_scopes_fold_and_find_opens_them(opened, page):
    x = tf.placeholder(tf.float32)
    with tf.name_scope("outer"), tf.name_scope("inner"):
        hidden = x * 2
        result = hidden + 1
    explorer = opened(traced(result, {x: 3}))
    graph, label = explorer.locator(".fl-viewport"), explorer.locator("tspan:text-is('hidden')")
    explorer.get_by_role("button", name="Fold all").click()
    expect(label).to_have_count(0)
    graph.locator("[data-folds]").hover()
    expect(explorer.get_by_role("tooltip")).to_contain_text("hidden")
    page.mouse.move(0, 0)
    press(page, "/")
    page.keyboard.type("hid\n")
    expect(label).to_be_visible()
    press(page, "Escape", "Enter")
    expect(label).to_have_count(0)


def test_selecting_by_keyboard_shows_full_precision(opened, page):
    x = tf.placeholder(tf.float64)
    explorer = opened(traced(x / 3, {x: 1}))
    press(page, "ArrowDown", "ArrowDown")
    expect(explorer.get_by_role("tooltip")).to_contain_text("0.3333333333333333")


def test_a_large_value_opens_in_the_panel(opened):
    x = tf.placeholder(tf.float32)
    doubled = x * 2
    explorer = opened(traced(doubled, {x: np.arange(100).reshape(10, 10)}))
    explorer.locator(".fl-viewport [data-id]", has_text="doubled").click()
    expect(explorer.locator(".fl-aside")).to_contain_text("min 0, mean 99, max 198")


def test_a_long_graph_keeps_its_text_size_and_can_be_dragged_and_fitted(opened, page):
    page.set_viewport_size({"width": 600, "height": 900})
    explorer = opened(fan_out())
    viewport, canvas = explorer.locator(".fl-viewport"), explorer.locator(".fl-canvas")
    assert viewport.locator("> svg").bounding_box()["width"] > 800
    page.mouse.move(400, viewport.bounding_box()["y"] + 8)
    page.mouse.down()
    page.mouse.move(300, viewport.bounding_box()["y"] + 8, steps=3)
    page.mouse.up()
    assert viewport.evaluate("element => element.scrollLeft") == 100
    press(page, "0")
    expect(canvas).not_to_contain_class("fl-overflowing")


def test_an_edit_says_that_it_needs_a_kernel(opened, page):
    explorer = opened(fan_out())
    explorer.get_by_role("textbox", name="Feed of x").fill("5")
    press(page, "Enter")
    expect(explorer.get_by_role("status")).to_contain_text("needs a running kernel")


def test_dark_and_korean(opened, page):
    flowlab.set_language("ko")
    page.emulate_media(color_scheme="dark")
    explorer = opened(fan_out())
    expect(explorer).to_have_css("background-color", "rgb(17, 17, 17)")
    expect(explorer.get_by_role("button", name="다음 단계")).to_be_visible()


def test_an_experiment_waits_behind_its_button_and_can_hide_a_value(opened):
    node = DiagramNode("a", "op", "+", outputs=(Output("a:0", "a", value=summarise(42)),), status="ran")
    guess = Panel("Guess", (Text("What is `a`?"), Form((Field("guess", "Your answer"),))))
    marks = Mark("a:0", hides="value"), Mark("a", label="this one")
    scene = Scene(
        "", diagram=Diagram((node,)), experiments=(Button("Predict", Query("predict", offline=True)),)
    )
    explorer = opened(Drawing(replace(scene, answer=lambda request: Aside(guess, marks))))
    expect(explorer.get_by_role("button", name="Predict")).to_be_hidden()
    explorer.get_by_role("button", name="Experiments").click()
    explorer.get_by_role("button", name="Predict").click()
    expect(explorer.get_by_label("Your answer")).to_be_focused()
    expect(explorer.locator(".fl-viewport")).to_contain_text("this one")
    expect(explorer).not_to_contain_text("42")
    explorer.get_by_role("button", name="Close").click()
    expect(explorer.locator(".fl-viewport")).to_contain_text("42")


def test_a_point_of_the_loss_curve_opens_that_training_step(opened, page):
    w = tf.Variable(4.0)
    loss = w**2
    train, sess = tf.train.GradientDescentOptimizer(0.25).minimize(loss), tf.Session()
    sess.run(w.initializer)
    with flowlab.record() as traces:
        for _ in range(4):
            sess.run(train)
    explorer = opened(traces)
    explorer.get_by_role("button", name="run 2: 4").click()
    expect(explorer.locator(".fl-phases > span")).to_have_text(
        ["Forward →", "Backward, same ops in reverse", "Update"]
    )
    explorer.get_by_role("button", name="Last step").click()
    expect(explorer.locator(".fl-chip")).to_have_text(["2", "0.25", "4", "1"])


def test_after_a_click_on_a_button_space_plays_and_enter_folds(opened, page):
    x = tf.placeholder(tf.float32)
    with tf.name_scope("scope"):
        hidden = x * 2
        result = hidden + 1
    page.clock.install()
    explorer = opened(traced(result * 3 - 1, {x: 3}))
    explorer.get_by_role("button", name="Next step").click()
    press(page, "ArrowDown", "ArrowDown", "Enter")
    expect(explorer.locator("tspan:text-is('hidden')")).to_have_count(0)
    expect(explorer).to_have_attribute("data-step", "1")
    press(page, "Space")
    page.clock.run_for(60_000)
    expect(explorer).to_have_attribute("data-step", "4")


def test_copy_as_code_keeps_its_icon(opened, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    button = opened(fan_out()).get_by_role("button", name="Copy as code")
    button.click()
    expect(button).to_have_text("Copied")
    expect(button).to_have_text("")
    expect(button.locator("svg")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").startswith("sess.run(")


def test_every_run_that_looks_clickable_opens_and_so_do_its_boxes(opened, page):
    w = tf.Variable(4.0)
    with tf.name_scope("model"):
        hidden = w * 2
        out = hidden + 1
    train, sess = tf.train.GradientDescentOptimizer(0.01).minimize(out**2), tf.Session()
    sess.run(w.initializer)
    with flowlab.record() as traces:
        for _ in range(30):
            sess.run(train)
    explorer = opened(traces)
    points, label = explorer.locator(".fl-curve").get_by_role("button"), "tspan:text-is('hidden')"
    expect(points).to_have_count(10)
    expect(explorer.locator(".fl-point").first).not_to_have_css("cursor", "pointer")
    for index in range(10):
        run = points.nth(index).get_attribute("aria-label").split(":")[0]
        points.nth(index).locator("> .fl-ring").click()
        expect(explorer.locator(".fl-title")).to_contain_text(f"{run} of", ignore_case=True)
        expect(explorer.locator(label)).to_have_count(1 - index % 2)
        explorer.get_by_role("button", name="Open all" if index % 2 else "Fold all").click()
        expect(explorer.locator(label)).to_have_count(index % 2)


def test_a_folded_layer_keeps_its_face_while_it_is_current(opened, page):
    x = tf.placeholder(tf.float32, [None, 5])
    explorer = opened(traced(tf.layers.dense(x, 5, tf.nn.relu) + 1, {x: np.ones((5, 5))}))
    press(page, "Home")
    expect(explorer.locator(".fl-viewport")).to_contain_text("30 parameters")
    expect(explorer.locator(".fl-inverse:visible")).to_have_count(0)
    press(page, "i")
    expect(explorer.locator(".fl-trail [aria-current]")).to_have_text("matmul")


def test_a_folded_scope_names_the_current_op(opened, page):
    x = tf.constant(1.0)
    with tf.name_scope("waves"):
        first = tf.sin(x)
        y = tf.cos(tf.cos(tf.cos(tf.cos(tf.cos(tf.cos(tf.cos(tf.cos(tf.cos(first)))))))))
    explorer = opened(traced(y + 1))
    press(page, "Home")
    expect(explorer.locator(".fl-inverse:visible")).to_have_text("first")
    press(page, "End")
    expect(explorer.locator(".fl-inverse:visible")).to_have_count(0)
