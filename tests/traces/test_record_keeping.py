"""What `record()` keeps stays true, belongs to the right run, and fits its limit."""

import gc
import tracemalloc

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2
from flowlab.traces import recorder


def updates(traces):
    return [
        [step.text.split(" = ", 1)[1] for step in trace.steps if step.phase == "update"] for trace in traces
    ]


def gradient_of(work, sources):
    with tf2.GradientTape() as tape:
        loss = work()
    return tape.gradient(loss, sources)


def descend(*pairs):
    tf2.keras.optimizers.SGD(0.5).apply_gradients(pairs)


def test_an_update_goes_to_the_trace_whose_gradient_it_applies():
    a = tf2.Variable(2.0)
    with flowlab.record() as traces:
        gradients = [gradient_of(lambda times=times: a * times, a) for times in (1.0, 2.0, 3.0)]
        descend((gradients[1], a))
        descend((gradients[0], a))
    assert updates(traces) == [["1 − 0.5 × 1 = 0.5"], ["2 − 0.5 × 2 = 1"], []]


def test_one_update_of_two_tapes_is_shared_out():
    a, b = tf2.Variable(2.0), tf2.Variable(4.0)
    with flowlab.record() as traces:
        descend((gradient_of(lambda: a * b, a), a), (gradient_of(lambda: a * b, b), b))
    assert updates(traces) == [["2 − 0.5 × 4 = 0"], ["4 − 0.5 × 2 = 3"]]


def test_two_updates_from_one_tape_both_show():
    a, b = tf2.Variable(2.0), tf2.Variable(4.0)
    with flowlab.record() as traces:
        for pair in zip(gradient_of(lambda: a * b, [a, b]), [a, b], strict=True):
            descend(pair)
    assert updates(traces) == [["2 − 0.5 × 4 = 0", "4 − 0.5 × 2 = 3"]]
    assert "update" in str(traces)


def test_a_gradient_that_was_worked_on_goes_to_its_only_pass_or_to_none():
    a = tf2.Variable(2.0)
    with flowlab.record() as traces:
        descend((tf2.clip_by_value(gradient_of(lambda: a * a, a), -1, 1), a))
        descend((gradient_of(lambda: a * 2, a) + gradient_of(lambda: a * 3, a), a))
        descend((gradient_of(lambda: a * 4, a) / 2, a))
    assert updates(traces) == [["2 − 0.5 × 1 = 1.5"], [], [], ["−1 − 0.5 × 2 = −2"]]


def test_changing_what_was_fetched_changes_no_record():
    y, sess = tf.placeholder(tf.float32), tf.Session()
    fed = np.array([1, 2], np.float32)
    with flowlab.record() as traces:
        fetched = sess.run({"tripled": y * 3, "both": [y, y + 1]}, {y: fed})
    before = str(traces)
    fed[:] = fetched["tripled"][:] = fetched["both"][0][:] = 0
    fetched["both"].clear()
    assert str(traces) == before
    assert traces[0].result["tripled"].tolist() == [3, 6]


def test_a_variable_read_inside_a_call_keeps_the_value_that_it_had():
    w = tf2.Variable(2.0)
    with flowlab.record() as traces:
        gradient_of(tf2.function(lambda: w * w), w)
    w.assign(9.0)
    assert traces[-1].value(w) == 2


def layers(x, w):
    for _ in range(10):
        x = tf2.tanh(x * w)
    return x


def looped(x, w):
    return tf2.while_loop(lambda i, x: i < 100, lambda i, x: (i + 1, tf2.tanh(x * w)), (0, x))[1]


@pytest.mark.parametrize("is_staged", [False, True])
@pytest.mark.parametrize(
    ("model", "size"), [(layers, 10_000), (tf2.function(layers), 10_000), (tf2.function(looped), 1500)]
)
def test_the_limit_counts_all_that_a_run_holds(monkeypatch, model, size, is_staged):
    monkeypatch.setattr(recorder, "MOST_BYTES", 8_000_000)
    w = tf2.Variable(tf2.ones([size]))

    def step():
        return gradient_of(lambda: tf2.reduce_sum(model(tf2.ones([size]), w)), w)

    step = tf2.function(step) if is_staged else step
    step()
    tracemalloc.start()
    with flowlab.record() as traces:
        for _ in range(9):
            step()
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert traces.dropped
    assert 2_000_000 < held < 9_000_000


def test_the_table_of_runs_shows_a_small_change():
    w = tf.Variable(2.031)
    step = tf.train.GradientDescentOptimizer(0.05).minimize(w * 0.002)
    sess = tf.Session()
    sess.run(w.initializer)
    with flowlab.record() as traces:
        for _ in range(3):
            sess.run(step)
    assert "2.0309 | 2.0308 | 2.0307" in str(traces)
