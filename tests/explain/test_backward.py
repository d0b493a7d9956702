"""Backward and update steps, and the memory strip."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flowlab.v1 as tf
import flowlab.v2 as tf2
from flowlab.scene.numbers import number
from flowlab.traces.scenes import scene_of


def traced(fetches, feeds=None):
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess.trace(fetches, feeds)


def gradients_in(subject):
    outputs = (each for node in scene_of(subject).diagram.nodes for each in node.outputs)
    return {each.name: each.gradients[-1].value.text for each in outputs if each.gradients}


def texts(trace, phase):
    return [step.text for step in trace.steps if step.phase == phase]


def test_the_chain_rule_in_symbols_and_numbers():
    x, y = tf.Variable(3.0), tf.Variable(7.0)
    square = y**2
    u = 2 * x + square + 5
    trace = traced(tf.gradients(u, [x, y]))
    assert trace.result == [2, 14]
    assert [step.phase for step in trace.steps] == ["forward"] * 4 + ["backward"] * 4
    assert trace.steps[-1].text.endswith("∂u/∂y = ∂u/∂square × ∂square/∂y = 1 × 14 = 14")
    assert (gradients_in(trace)["x"], gradients_in(trace)["y"]) == ("2", "14")


def test_a_pruned_forward_value_is_computed_for_explanation_but_did_not_run():
    x = tf.Variable(3.0)
    u = x * 2 + 5
    trace = traced(tf.gradients(u, x))
    assert u.op in trace.pruned
    assert trace.value(u) == 11
    assert "for explanation" in trace.why(u)
    assert "for explanation" in trace.steps[1].text


def test_explaining_needs_no_feed_that_the_run_did_without():
    x, offset = tf.Variable(3.0), tf.placeholder(tf.float32, [])
    u = x * x + offset
    trace = traced(tf.gradients(u, x))
    assert gradients_in(trace)["x"] == "6"
    with pytest.raises(ValueError, match="`u` has no value"):
        trace.value(u)


def test_a_matrix_used_twice():
    x = tf.Variable([[1.0, 2.0], [0.0, 1.0]])
    y = x @ x
    s = tf.reduce_sum(y)
    trace = traced(tf.gradients(s, x))
    assert trace.result[0].tolist() == [[4, 2], [6, 4]]
    assert trace.steps[-1].text.split(": ", 1)[1].split("; ") == [
        "G = ∂s/∂y",
        "left x: ∂s/∂x via y = G @ xᵀ = [[3, 1], [3, 1]]",
        "right x: ∂s/∂x via y = xᵀ @ G = [[1, 1], [3, 3]]",
        "∂s/∂x = [[3, 1], [3, 1]] + [[1, 1], [3, 3]] = [[4, 2], [6, 4]]",
    ]


def test_a_broadcast_is_summed():
    b = tf.Variable(1.0)
    y = tf.constant([1.0, 2.0, 3.0]) * b
    assert texts(traced(tf.gradients(y, b)), "backward")[0].endswith("= [1, 2, 3], ∂y/∂b = Σ [1, 2, 3] = 6")


def test_a_fan_out_and_what_stays_in_memory():
    x = tf.placeholder(tf.float32, [])
    w = tf.Variable(0.5)
    pred = w * x + 3
    size = pred**2
    err = pred - 8
    loss = err**2 + 0.25 * size
    scene = scene_of(traced(tf.gradients(loss, w), {x: 4}))
    assert any("∂loss/∂pred = (−6) + 2.5 = −3.5" in step.text for step in scene.steps)
    needed_by = {held.label: scene.steps[held.end].label for held in scene.memory.held}
    assert needed_by == {"x = 4": "w*x", "pred = 5": "size", "err = −3": "err**2"}


def test_the_switch_unfolds_the_gradient_nodes():
    x = tf.Variable(2.0)
    y = tf.sin(x) * x
    scene = scene_of(traced(tf.gradients(y, x)))
    assert not any(node.backward for node in scene.diagram.nodes)
    gradient_nodes = [node for node in scene.unfolded().nodes if node.backward]
    assert "∂y/∂x" in [node.outputs[0].name for node in gradient_nodes]
    assert {scene.steps[node.step].phase for node in gradient_nodes} == {"backward"}


def test_a_second_derivative_goes_back_through_the_first():
    x = tf.Variable(2.0)
    y = x**3
    (slope,) = tf.gradients(y, x)
    trace = traced(tf.gradients(slope, x))
    assert trace.result == [12]
    assert "∂y/∂x" in texts(trace, "backward")[0]
    assert "∂slope/∂x" in texts(trace, "backward")[-1]


@given(
    st.lists(
        st.tuples(st.sampled_from("+-*"), st.integers(0, 99), st.integers(0, 99)), min_size=1, max_size=6
    )
)
def test_the_tag_under_a_source_is_its_gradient(program):
    with tf.Graph().as_default():
        x = tf.Variable(np.float64(1.5))
        tensors = [x]
        for sign, left, right in program:
            combine = {"+": tf.add, "-": tf.subtract, "*": tf.multiply}[sign]
            tensors.append(combine(tensors[left % len(tensors)], tensors[right % len(tensors)]))
        trace = traced(tf.gradients(tensors[-1], x))
    assert gradients_in(trace)["x"] == number(trace.result[0])


def test_a_training_step_has_three_phases():
    w, count = tf.Variable(3.0), tf.Variable(0, trainable=False)
    loss = tf.square(w)
    train = tf.train.GradientDescentOptimizer(0.1).minimize(loss, global_step=count)
    trace = traced(train)
    assert [step.phase for step in trace.steps] == ["forward", "backward", "update", "update"]
    assert texts(trace, "update")[0] == "w ← w − rate × gradient = 3 − 0.1 × 6 = 2.4"
    assert [node.kind for node in scene_of(trace).diagram.nodes] == [
        "variable",
        "variable",
        "op",
        "state",
    ]


def test_an_optimizers_slots_stay_inside_its_node():
    w = tf.Variable(3.0)
    trace = traced(tf.train.AdamOptimizer(0.1).minimize(tf.square(w)))
    assert texts(trace, "update") == ["w ← 3 + (−0.1) = 2.9"]
    assert len(scene_of(trace).diagram.nodes) == 3


def test_a_tape_keeps_the_values_that_it_read():
    w = tf2.Variable(3.0)
    with tf2.GradientTape() as tape:
        loss = w * w + 1
    assert [step.phase for step in scene_of(tape).steps] == ["forward"] * 2
    tape.gradient(loss, w)
    w.assign(0.0)
    assert "w: variable; = 3; ran; gradient 6" in scene_of(tape).text


def test_a_constant_gradient_does_not_leave_the_op_that_reads_it():
    x, y = tf.placeholder(tf.float32, ()), tf.placeholder(tf.float32, ())
    du_dx, du_dy = tf.gradients(x + y**2, [x, y])
    diagram = scene_of(tf.Session().trace([du_dx, du_dy], {y: 5.0})).unfolded()
    makers = {output.name: node for node in diagram.nodes for output in node.outputs}
    assert (makers["du_dx"].kind, makers["du_dy"].symbol) == ("constant", "×")
    assert makers["du_dx"].group == makers["du_dy"].group is not None
