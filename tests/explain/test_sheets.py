"""What a step on tensors shows, and how an element displays."""

import re
import warnings

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2
from flowlab.scene.sheets import Address, Grid, Look
from flowlab.traces.scenes import scene_of
from flowlab.view.html.sheets import sheet_html


def traced(fetches, feeds=None):
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess.trace(fetches, feeds)


def sheets(subject, step, index=None):
    """One for each result of a step."""
    workbook, address = scene_of(subject).steps[step].panel.sheet
    return [workbook.sheet(Look(Address(each, index))) for _, each in workbook.sheet(Look(address)).tabs]


def row(sheet):
    return " ".join(each.name or each.role if isinstance(each, Grid) else each.sign for each in sheet.terms)


def test_a_step_on_single_numbers_has_no_sheet():
    w = tf.Variable(2.0)
    trace = traced(tf.train.GradientDescentOptimizer(0.1).minimize(w * w))
    assert [step.panel.sheet for step in scene_of(trace).steps] == [None] * 3


def test_an_update_is_grids_and_opens_at_its_largest_change():
    w = tf.Variable(np.ones((2, 8), "float32"))
    loss = tf.reduce_sum(w * np.arange(16).reshape(2, 8))
    (sheet,) = sheets(traced(tf.train.GradientDescentOptimizer(0.5).minimize(loss)), -1)
    assert row(sheet) == "w − rate × ∂loss/∂w = w"
    assert (sheet.address.at, sheet.working.lines[-1].result) == ((1, 7), "−6.5")


def test_a_product_of_grids_is_true_however_the_matrices_are_transposed():
    for flags in np.ndindex(2, 2):
        a, b = np.arange(6.0).reshape(2, 3), np.arange(12.0).reshape(3, 4)
        a, b = (tf2.Variable(x.T if flag else x) for x, flag in zip((a, b), flags, strict=True))
        with tf2.GradientTape() as tape:
            product = tf2.matmul(a, b, *map(bool, flags))
        tape.gradient(product, [a, b], np.arange(8.0).reshape(2, 4))
        for sheet in (*sheets(tape, 0, (1, 0)), *sheets(tape, -1, (1, 0))):
            left, sign, right, _, result = sheet.terms
            assert sign.sign == "@"
            assert (left.matrix @ right.matrix == result.matrix).all()
            assert left.read[1].all()
            assert right.read[:, 0].all()


def test_a_step_inside_a_loop_shows_its_own_turn():
    w = tf.Variable([[2.0, 0.0], [0.0, 3.0]])
    _, h = tf.while_loop(lambda i, h: i < 3, lambda i, h: (i + 1, h @ w), (0, tf.ones((1, 2))))
    steps = scene_of(traced(tf.gradients(h, w))).steps
    found = [
        (x.phase, x.panel.sheet.workbook.sheet(Look(x.panel.sheet.address))) for x in steps if x.panel.sheet
    ]
    products = [sheet.result.matrix.tolist() for phase, sheet in found if phase == "forward"]
    assert products == [[[2, 3]], [[4, 9]], [[8, 27]]]
    assert found[-1][1].terms[-1].matrix.tolist() == [[12, 19], [19, 27]]


def test_a_still_element_has_its_marks_its_labels_and_its_text():
    x = tf.constant([[1.0, 2.0], [3.0, 4.0]])
    flowlab.label_axis(x, 0, ["<b>", "cat"])
    y = x @ tf.ones((2, 2))
    one = traced(y).element(y, (1, 0))
    bundle = one._repr_mimebundle_()
    assert bundle["text/plain"] == repr(one)
    assert re.findall(r'<td class="[^"]*fl-read[^>]*>(\d)', bundle["text/html"]) == ["3", "4", "1", "1"]
    assert bundle["text/html"].count(">&lt;b&gt;</th>") == 2
    assert "data-at" not in bundle["text/html"]


def test_explaining_an_infinity_warns_of_nothing():
    x = tf.constant([0.0, 1.0])
    with warnings.catch_warnings(action="ignore"):
        trace = traced(tf.gradients(tf.log(x), x))
    with warnings.catch_warnings(record=True, action="always") as caught:
        (sheet,) = sheets(trace, -1)
    assert (sheet.working.lines[-1].result, caught) == ("inf", [])


@pytest.mark.parametrize("side", [3, 4])
def test_a_small_grid_is_shown_whole_however_long_its_numbers_and_its_row(side):
    x = tf.Variable(np.float32(np.random.default_rng(0).normal(size=(side, side)) * 1e-5))
    loss = tf.reduce_sum(tf.add_n([x * x, x @ x, tf.sin(x), tf.tanh(x)]))
    trace = traced(tf.train.GradientDescentOptimizer(1e-3).minimize(loss))
    shown = [at for at, step in enumerate(scene_of(trace).steps) if step.panel.sheet]
    pages = [sheet_html(sheet, {}, live=True) for at in shown for sheet in sheets(trace, at)]
    assert pages and not any("data-corner" in page for page in pages)
