"""A recorded run as one flat list, and the one way to run nodes again."""

import numpy as np
import pytest
from pytest import approx

import flowlab.v1 as tf
from flowlab.explain.places import iterations_in
from flowlab.explain.runs import unrolling
from flowlab.explain.runs.backpropagation import Backpropagation
from flowlab.explain.runs.recorded import RecordedRun
from flowlab.explain.runs.rerunning import rerun
from flowlab.explain.runs.saved_values import values_in_run


def recorded(fetches, feeds=None):
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return RecordedRun(sess.record(fetches, feeds))


def unrolled(recorded_run, tensor):
    nodes = recorded_run.leading_to([tensor])
    return unrolling.Unrolled(nodes, values_in_run(recorded_run.run, nodes), [tensor])


def test_a_shared_weights_gradient_comes_share_by_share():
    w = tf.Variable(2.0)
    _, y = tf.while_loop(lambda i, h: i < 3, lambda i, h: (i + 1, h * w + 1), [0, 1.0])
    flat = unrolled(recorded(y), y)
    states = flat.copies(y.op.attrs["body"].parameters[1])
    back = Backpropagation(flat.nodes, flat.results, [w.edge, *states]).run([np.ones(())], flat.values)
    shares = [
        (iterations_in(node.place), back.value(share.value))
        for node, _, given in back.backward.visits
        for at, share in given.items()
        if node.inputs[at].key == w.edge.key
    ]
    assert shares == [((3,), 7), ((2,), 6), ((1,), 4)]
    assert [(each.value, back.gradient(each)) for each in states] == [(1, 8), (3, 4), (7, 2)]


def scanned(x):
    return tf.scan(lambda total, row: tf.cond(row[0] > 0, lambda: total * row, lambda: total - row), x)


def recurrent(x):
    return tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(3), x[None], sequence_length=[3], dtype=tf.float32)[0]


def mapped(x):
    return tf.map_fn(lambda row: tf.map_fn(tf.sin, row), x)


def looked_up(x):
    table = tf.Variable(np.ones((3, 2), np.float32))
    return tf.map_fn(lambda row: row * tf.gather(table, tf.argmax(row)), x)


@pytest.mark.parametrize("model", [scanned, recurrent, mapped, looked_up])
def test_the_flat_list_computes_what_the_run_did_with_no_plumbing(model):
    x = tf.placeholder(tf.float32, [4, 2])
    y = tf.reduce_sum(model(x) ** 2)
    sources = [x, *(each.edge for each in tf.trainable_variables())]
    gradients = [tf.convert_to_tensor(each) for each in tf.gradients(y, [x, *tf.trainable_variables()])]
    run = recorded([y, gradients], {x: np.random.default_rng(1).normal(size=(4, 2))})
    flat = unrolled(run, y)
    assert not [node for node in flat.nodes if node.type.startswith(("TensorArray", "Slot", "While", "If"))]
    given = {key: value for key, value in flat.values.items() if key not in flat.made_by}
    nodes = [node for node in flat.nodes if node.type != "VariableV2"]
    given |= {each.key: flat.values[each.key] for each in sources}
    assert rerun(nodes, given, run.run.state_before).checked()[y.key] == approx(run.run.result[0])
    back = Backpropagation(flat.nodes, flat.results, sources).run([np.ones(())], flat.values)
    for source, gradient in zip(sources, run.run.result[1], strict=True):
        assert back.gradient(source) == approx(gradient, rel=1e-4, abs=1e-7)


def test_the_list_does_not_grow_with_a_long_loop():
    count = tf.placeholder(tf.int32, [])
    _, y = tf.while_loop(lambda i, h: i < count, lambda i, h: (i + 1, h + 1), [0, 0.0])
    short, long = (unrolled(recorded(y, {count: each}), y) for each in (200, 2000))
    assert len(short.nodes) == len(long.nodes)
    assert [each[1:] for each in long.skipped] == [(65, 1936)]
    assert long.copies(y.op.attrs["body"].results[1])[-1].value == 2000


def test_past_the_limit_holders_stay_closed_and_pass_gradients(monkeypatch):
    monkeypatch.setattr(unrolling, "MOST_NODES", 40)
    x = tf.constant(np.ones((4, 2), np.float32))
    y = tf.reduce_sum(mapped(x))
    flat = unrolled(recorded(y), y)
    back = Backpropagation(flat.nodes, flat.results, [x]).run([np.ones(())], flat.values)
    assert any(node.definition.saves and node.purpose == "op" for node in flat.nodes)
    assert back.gradient(x) == approx(np.full((4, 2), np.cos(1)))


def test_a_rerun_writes_to_copies_and_passes_over_what_it_cannot_compute():
    calls, v, x = [], tf.Variable(1.0), tf.placeholder(tf.float32)
    with tf.control_dependencies([v.assign_add(2.0)]):
        after = v.read_value()
    unfed, python = x + 1, tf.py_func(lambda: calls.append(1) or np.float32(0), [], tf.float32) + 1
    with tf.Session() as sess:
        sess.run(v.initializer)
        initializing = {v.initializer, x.op}
        nodes = [op for op in sess.graph.operations if op not in initializing]
        again = rerun(nodes, {}, sess.state)
        assert (again.values[after.key], sess.run(v), calls) == (3, 1, [])
    assert unfed.key not in again.values and python.key not in again.values
    with pytest.raises(ValueError, match="calls your Python"):
        again.checked()
