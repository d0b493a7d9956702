"""Sheets: clicking a number, moving with the keys, going back and returning, live and in a saved file."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import flowlab.v1 as tf

SEVEN = np.array([[2, 3, 3, 3, 3, 2], [0, 0, 0, 1, 3, 1], [0, 0, 0, 3, 2, 0], [0, 0, 2, 3, 0, 0]])
LARGE = """\
import numpy as np, flowlab.v1 as tf
x = tf.placeholder(tf.float32, (5000, 64))
w = tf.constant(np.eye(64, dtype="float32") * 2)
y = x @ w
trace = tf.Session().trace(y, {x: np.arange(5000)[:, None] + np.arange(64) * 0})
trace"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    with tf.Graph().as_default():
        img = tf.placeholder(tf.float32, (2, 4, 6, 1))
        k = tf.constant(np.reshape([-2.0, 1, 2, -1, 2, -2, 1, -1, 1], (3, 3, 1, 1)), tf.float32)
        conv = tf.nn.conv2d(img, k, 1, "VALID")
        pool = tf.nn.max_pool(conv, 2, 2, "VALID")
        wide = tf.tile(pool, [1, 10, 10, 1])
        loss = tf.reduce_mean(wide) * 4
        trace = tf.Session().trace(tf.gradients(loss, k), {img: np.stack([SEVEN, -SEVEN])[..., None]})
    path = tmp_path_factory.mktemp("sheets") / "conv.html"
    trace.save(path)
    return path


@pytest.fixture
def explorer(page, saved):
    page.goto(saved.as_uri())
    page.locator(".fl-explorer").focus()
    yield page.locator(".fl-explorer")
    assert page.script_errors == []


def cell(sheet, grid, row, column):
    return sheet.locator(".fl-numbers").nth(grid).locator(f'[data-at="[{row},{column}]"]')


def asks(sheet, name):
    expect(sheet.locator(".fl-ask > b")).to_have_text(f"Where does {name} come from?")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_a_click_outlines_what_was_read_and_the_arrows_move_on(explorer, page):
    press(page, "Home")
    cell(explorer, 2, 1, 2).click()
    asks(explorer, "conv[0, 1, 2, 0]")
    read = explorer.locator(".fl-numbers").first.locator(".fl-read")
    expect(read).to_have_text([str(each) for each in SEVEN[1:4, 2:5].flat])
    expect(explorer.locator(".fl-final")).to_contain_text("7 + 2 + (−1) = 8")
    press(page, "ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowUp")
    asks(explorer, "conv[0, 0, 0, 0]")
    expect(explorer.locator(".fl-chosen:focus")).to_have_text("5")
    expect(explorer).to_have_attribute("data-step", "1")
    press(page, "Escape", "ArrowRight")
    expect(explorer).to_have_attribute("data-step", "2")


def test_an_operand_leads_a_step_back_and_the_way_returns(explorer, page):
    press(page, "Home", "ArrowRight")
    cell(explorer, 1, 0, 1).click()
    expect(explorer.locator(".fl-winner")).to_have_text("8")
    explorer.locator(".fl-winner").click()
    asks(explorer, "conv[0, 1, 2, 0]")
    cell(explorer, 0, 1, 3).focus()
    press(page, "ArrowRight", "Enter")
    asks(explorer, "img[0, 1, 4, 0]")
    expect(explorer.locator(".fl-way-back button")).to_have_text(["pool[0, 0, 1, 0]", "conv[0, 1, 2, 0]"])
    press(page, "Backspace")
    asks(explorer, "conv[0, 1, 2, 0]")
    explorer.get_by_role("button", name="pool[0, 0, 1, 0]").click()
    asks(explorer, "pool[0, 0, 1, 0]")
    expect(explorer.locator(".fl-way-back")).to_be_hidden()


def test_the_example_stays_chosen_from_step_to_step(explorer, page):
    press(page, "Home")
    cell(explorer, 2, 1, 2).click()
    explorer.locator(".fl-sheet-bar").get_by_role("button", name="1").click()
    expect(explorer.locator(".fl-chosen:is(td)")).to_have_text("−8")
    press(page, "Escape", "ArrowRight")
    expect(explorer.locator(".fl-ask > b")).to_contain_text("pool[1, ")
    press(page, "End")
    expect(explorer.locator(".fl-sum-line").first).to_contain_text("Example 1")


def test_a_saved_file_says_what_it_cannot_answer(explorer, page):
    press(page, "Home", "ArrowRight", "ArrowRight")
    title = explorer.locator(".fl-ask > b")
    expect(title).to_contain_text("wide[")
    before = title.inner_text()
    explorer.locator(".fl-outcome-grid td:not(.fl-chosen)").last.click()
    expect(explorer.locator(".fl-sheet-message")).to_contain_text("This file does not hold that answer")
    expect(title).to_have_text(before)


def test_a_picture_on_the_graph_opens_as_numbers(explorer, page):
    explorer.locator(".fl-viewport [data-id]").filter(has=page.locator("tspan:text-is('wide')")).last.click()
    aside = explorer.locator(".fl-aside")
    expect(aside.locator(".fl-ask > b").first).to_contain_text("wide[0, ")
    aside.locator("summary").click()
    expect(aside.locator("details .fl-chosen")).to_have_text("0.01")


def test_the_kernel_answers_for_any_number_of_a_large_tensor(lab):
    lab.create(LARGE, "trace.element(y, (7, 3))")
    explorer = lab.run(0).locator(".fl-explorer")
    explorer.get_by_role("button", name="Next step").click()
    for label, position in (("Column", "63"), ("Row", "4321")):
        box = explorer.locator(".fl-sheet-bar").get_by_label(label)
        box.press("ControlOrMeta+a")  # In Firefox, `fill` would add to the number.
        box.press_sequentially(position)
        box.press("Enter")
        expect(explorer.locator(".fl-ask > b")).to_contain_text(position)
    asks(explorer, "y[4321, 63]")
    explorer.locator("td.fl-chosen").focus()
    press(lab.page, *["ArrowDown"] * 9)
    expect(explorer.locator("td.fl-chosen")).to_have_text("8660")
    explorer.locator(".fl-map").first.click(position={"x": 1, "y": 1})
    expect(explorer.locator(".fl-numbers").first).to_have_attribute("data-corner", re.compile(r"\[\d{1,3},"))
    explorer.locator(".fl-working").get_by_role("button", name="4330").click()
    asks(explorer, "x[4330, 63]")

    alone = lab.run(1).locator(".fl-explorer")
    asks(alone, "y[7, 3]")
    cell(alone, 2, 8, 3).click()
    expect(alone.locator(".fl-final .fl-chip")).to_have_text("16")
