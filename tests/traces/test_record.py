"""`flowlab.record()` around unchanged code."""

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2
from flowlab.scene.blocks import Curve
from flowlab.traces import recorder
from flowlab.traces.scenes import scene_of


def test_runs_and_tapes_are_recorded_until_the_block_ends():
    x = tf.placeholder(tf.int32)
    doubled, sess, w = x * 2, tf.Session(), tf2.Variable(3.0)
    with flowlab.record() as traces:
        assert sess.run(doubled, {x: 4}) == 8
        with tf2.GradientTape() as tape:
            loss = w * w
        tape.gradient(loss, w)
    sess.run(doubled, {x: 5})
    assert (len(traces), traces[0].result, float(traces[1].result[0])) == (2, 8, 6)
    assert [step.phase for step in traces[1].steps] == ["forward", "backward"]
    assert traces[1].value(loss) == 9
    assert repr(traces).startswith("Run ")


def test_an_empty_block_says_so():
    with flowlab.record() as traces:
        pass
    assert "Nothing was recorded" in repr(traces)


def test_a_failed_run_raises_and_is_kept():
    x = tf.placeholder(tf.float32)
    y = x + 1
    with pytest.raises(tf.errors.InvalidArgumentError), flowlab.record() as traces:
        tf.Session().run(y)
    assert scene_of(traces).tone == "error"
    assert (traces[0].why(x), traces[0].why(y)) == (
        "The run failed at `x`.",
        "`y` was needed, but the run failed before it got there.",
    )


def test_a_long_loop_is_thinned_and_a_point_of_its_curve_opens_that_step():
    w = tf.Variable(3.0)
    loss = tf.square(w)
    train, sess = tf.train.GradientDescentOptimizer(0.001).minimize(loss), tf.Session()
    with flowlab.record() as traces:
        sess.run(w.initializer)
        for step in range(1000):
            sess.run(train)
            if step == 333:
                sess.run(loss)
    assert len(traces) <= recorder.MOST_TRACES
    assert len(traces) + traces.dropped == 1002
    assert {1, 2, 336, 1002} <= set(traces.numbers)
    assert f"{traces.dropped} of the 1,002 runs were dropped" in repr(traces)
    scene = scene_of(traces)
    (curve,) = (block for block in scene.history if isinstance(block, Curve))
    assert curve.series.values[0] == 9
    assert list(curve.series.values) == sorted(curve.series.values, reverse=True)
    assert "w ← w − rate × gradient = 3 − 0.001 × 6 = 2.994" in scene.answer(curve.requests[0]).text


def test_large_runs_are_thinned_by_size(monkeypatch):
    monkeypatch.setattr(recorder, "MOST_BYTES", 5_000_000)
    x = tf.placeholder(tf.float32)
    total, sess = tf.reduce_sum(x), tf.Session()
    with flowlab.record() as traces:
        for step in range(50):
            sess.run(total, {x: np.full(250_000, step)})
    assert 2 <= len(traces) <= 5
    assert traces[-1].value(x)[0] == 49


def test_the_table_of_runs_and_the_summary_card():
    sales = tf.placeholder(tf.float32, [None])
    total = tf.Variable(0.0)
    profit = tf.reduce_sum(sales)
    log = tf.summary.scalar("total", total.assign_add(profit))
    sess = tf.Session()
    sess.run(total.initializer)
    with flowlab.record() as traces:
        for fetch, fed in [(log, [1, 2]), (log, [3]), (profit, [4]), (log, [5])]:
            sess.run(fetch, {sales: fed})
    scene = scene_of(traces)
    assert "fed sales: [1,2] | [3] | [4] | [5]" in scene.text
    assert "total after: 3 | 6 | 6 same | 11" in scene.text
    assert "Why is run 3 different?" in scene.text
    assert [node.chart.values for node in scene.diagram.nodes if node.kind == "summary"] == [(3, 6, None, 11)]


def test_a_function_shows_its_graphs_and_why_each_was_traced():
    @tf2.function
    def scale(x, k):
        if x > 0:
            x = x * k
        return x

    assert "no graph yet" in scene_of(scale).text
    for k in (2, 3, 3):
        scale(tf2.constant(1.0), k)
    scene = scene_of(scale)
    rows = scene.history[0].rows
    assert len(rows) == 2
    assert "Python value" in rows[1].cells[1]
    assert "x>0: " in scene.text
    assert "× 3" in scene.text
    assert "× 2" in scene.answer(rows[0].request).text


def test_a_functions_training_step_has_three_phases():
    w, optimizer = tf2.Variable(3.0), tf2.keras.optimizers.SGD(0.1)

    @tf2.function
    def step(target):
        with tf2.GradientTape() as tape:
            loss = tf2.square(w - target)
        optimizer.apply_gradients([(tape.gradient(loss, w), w)])
        return loss

    with flowlab.record() as traces:
        step(tf2.constant(1.0))
    (trace,) = traces
    assert list(dict.fromkeys(step.phase for step in trace.steps)) == ["forward", "backward", "update"]
    assert (trace.value(w), [tensor.op.name for tensor in trace.fed]) == (3, ["target"])
    assert "now 2.6" in repr(trace)


def test_a_keras_optimizer_keeps_its_own_variables_out_of_sight():
    w, optimizer = tf2.Variable(1.0), tf2.keras.optimizers.SGD(0.25)

    @tf2.function
    def train_step():
        with tf2.GradientTape() as tape:
            loss = w * w
        optimizer.apply_gradients([(tape.gradient(loss, w), w)])

    with flowlab.record() as traces:
        train_step()
    assert [step.text[:3] for step in traces[-1].steps if step.phase == "update"] == ["w ←"]
    assert "iteration" not in repr(traces)


@pytest.mark.parametrize("name", ["SGD", "Adam"])
def test_an_eager_training_step_has_three_phases(name):
    w, optimizer = tf2.Variable(1.0), getattr(tf2.keras.optimizers, name)(0.25)
    with flowlab.record() as traces:
        for _ in range(2):
            with tf2.GradientTape() as tape:
                loss = w**2
            optimizer.apply_gradients([(tape.gradient(loss, w), w)])
    after = w.numpy()
    assert [[step.phase for step in trace.steps] for trace in traces] == [
        ["forward", "backward", "update"]
    ] * 2
    assert traces[0].steps[-1].text.endswith("1 − 0.25 × 2 = 0.5" if name == "SGD" else "= 0.75")
    assert "update" in flowlab.show(traces).svg
    assert w.numpy() == after
