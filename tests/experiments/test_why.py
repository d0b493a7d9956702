"""Why a gradient is None, or zero."""

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2

pytestmark = pytest.mark.filterwarnings("ignore::flowlab.MistakeWarning")


def test_a_gradient_that_flows(fan_out):
    found = fan_out.trace.why_gradient(fan_out.w)
    assert (found.cause, found.node, found.gradient) == ("flows", None, -14)


@pytest.mark.parametrize(
    ("gate", "start", "cause", "gradient"),
    [
        (tf.stop_gradient, 1.0, "stopped", None),
        (lambda x: tf.cast(x, tf.int32), 1.0, "integer_cast", None),
        (tf.argmax, [1.0, 2.0], "no_slope", None),
        (tf.nn.relu, -1.0, "dead_relu", 0),
        (tf.sigmoid, 40.0, "saturated", 0),
        (tf.tanh, 2.5, "saturated", pytest.approx(6 / np.cosh(5) ** 2, rel=0.01)),
        (tf.sign, 1.0, "flat", 0),
        (lambda x: x * 0.0, 1.0, "times_zero", 0),
        (lambda x: tf.maximum(x, 9.0), 1.0, "not_chosen", 0),
        (tf.square, 0.0, "zero_slope", 0),
        (tf.sqrt, 0.0, "not_finite", np.inf),
    ],
)
def test_the_node_that_loses_it_is_named(traced, gate, start, cause, gradient):
    w = tf.Variable(start)
    h = gate(w * 2)
    loss = tf.cast(h, tf.float32) * 3 + 1
    found = traced(loss).why_gradient(w)
    assert (found.cause, found.node, found.gradient) == (cause, h.op, gradient)
    assert " h" in str(found) or "\nh" in str(found)


def test_no_path_an_integer_and_shares_that_cancel(traced):
    w, unused, count = tf.Variable(2.0), tf.Variable(1.0), tf.Variable(3)
    loss = w - w + tf.cast(count, tf.float32)
    trace = traced(loss)
    assert [trace.why_gradient(each).cause for each in (unused, count, w)] == [
        "no_path",
        "integer_source",
        "cancelled",
    ]


def test_a_long_chain_of_sigmoids_vanishes(traced):
    h = x = tf.Variable(0.5)
    for _ in range(12):
        h = tf.sigmoid(h)
    assert traced(h).why_gradient(x).cause == "vanishing"


def test_one_dead_unit_among_live_ones(traced):
    w = tf.Variable([[1.0, -1.0]])
    h = tf.nn.relu(tf.constant([[2.0]]) @ w)
    trace = traced(tf.reduce_sum(h))
    assert "1 of its 2 elements is 0" in str(trace.why_gradient(w))
    assert trace.why_gradient(w, index=(0, 0)).cause == "flows"
    dead = trace.why_gradient(w, index=(0, 1))
    assert (dead.cause, dead.node) == ("dead_relu", h.op)


def test_a_weight_after_a_dead_relu_is_told_of_it(traced):
    first, second = tf.Variable(-1.0), tf.Variable(2.0)
    h = tf.nn.relu(first)
    assert "dead ReLU" in str(traced(h * second).why_gradient(second))


def test_work_that_a_tape_did_not_see():
    x, w = tf2.constant(3.0), tf2.Variable(2.0)
    with flowlab.record() as traces:
        with tf2.GradientTape(persistent=True) as tape:
            y = w * x
        late = y * 2
        tape.gradient(y, x)
        tape.gradient(late, w)
    assert traces[0].why_gradient(x).cause == "not_watched"
    assert traces[1].why_gradient(w).cause == "outside_tape"


def test_a_gradient_goes_back_through_a_feed_as_the_runs_own_did(traced):
    x, w = tf.placeholder(tf.float32), tf.Variable(2.0)
    z = x * w
    trace = traced(tf.gradients(z * w, w), {z: 3, x: 1})
    found = trace.why_gradient(w)
    assert (trace.result, found.gradient) == ([5], 5)
    assert [path.product for path in trace.paths(w).largest] == [3, 2]
    assert trace.predict(w, gradient=True).reveal().answer == 5
    nudge = trace.nudge(w)
    assert (nudge.gradient, nudge.slope) == pytest.approx((5, 3))
    assert "cannot move what was fed (z)" in str(nudge)
    assert trace.check_gradients()
    assert "cannot move what was fed (z)" in str(trace.check_gradients())


@pytest.mark.parametrize(
    ("join", "gate", "cause"),
    [
        (lambda w: tf.concat([[1.0], w], 0), lambda x: x[:1], "not_chosen"),
        (lambda w: tf.concat([[1.0], w], 0), tf.nn.relu, "dead_relu"),
        (lambda w: tf.stack([[1.0, 1.0], w]), tf.reduce_max, "not_chosen"),
        (lambda w: tf.pad(w, [[1, 0]], constant_values=1.0), tf.nn.relu, "dead_relu"),
    ],
)
def test_a_join_is_not_blamed_for_what_its_part_lost_later(traced, join, gate, cause):
    w = tf.Variable([-1.0, -2.0])
    h = gate(join(w))
    found = traced(tf.reduce_sum(h)).why_gradient(w)
    assert (found.cause, found.node) == (cause, h.op)
