"""What a learner reads about networks of the kinds that they really write."""

import re

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2
from flowlab.scene.blocks import Card, Equation
from flowlab.scene.numbers import shorten
from flowlab.scene.sheets import Address, Look, TermNumber
from flowlab.traces.scenes import scene_of
from flowlab.view.html.timeline import timeline
from flowlab.view.layout.folding import fold, folded_at_first
from tests.explain.test_nested_steps import outputs, traced

RANDOM = np.random.default_rng(0)


def lstm(steps):
    xs = tf.placeholder(tf.float32, [None, steps, 3])
    states, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.BasicLSTMCell(5), xs, dtype=tf.float32)
    train = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(states))
    return traced([states, train], {xs: RANDOM.normal(size=(2, steps, 3))}), states


def first_view(trace):
    diagram = scene_of(trace).diagram
    return fold(diagram, folded_at_first(diagram))


def two_convolutions():
    def convolve(x):
        w = tf.Variable(tf.ones([5, 5, int(x.shape[3]), 4]))
        return tf.nn.max_pool(tf.nn.relu(tf.nn.conv2d(x, w, 1, "SAME")), 2, 2, "SAME")

    images = tf.placeholder(tf.float32, [None, 12, 12, 1])
    conv1 = convolve(images)
    conv2 = convolve(conv1)
    gradients = tf.gradients(tf.reduce_sum(conv2), tf.trainable_variables())
    return traced(gradients, {images: RANDOM.random((3, 12, 12, 1))})


def test_an_element_inside_a_loop_goes_by_the_pictures_names():
    trace, states = lstm(4)
    hidden = trace.element("h2", (1, 3))
    assert hidden.value == trace.result[0][1, 2, 3]
    assert "h2[1, 3]" in trace.element(states, (1, 2, 3)).text
    first_line = hidden.text.splitlines()[0]
    assert "c1[1, 3]" in first_line and "h1[1, :]" in first_line and "xs[:, 2]" in first_line
    assert "#" not in hidden.text and "iteration" not in hidden.text
    assert 0 < trace.element("forget_gate2", (0, 0)).value < 1


@pytest.mark.parametrize(("steps", "wires"), [(3, 3), (6, 1), (20, 1)])
def test_a_long_loops_outputs_are_gathered_by_one_wire_that_says_so(steps, wires):
    view = first_view(lstm(steps)[0])
    (stack,) = (node for node in view.nodes.values() if node.symbol == "stack")
    assert sum(edge.target == stack.id for edge in view.edges) == wires
    assert stack.reason == ("" if wires > 1 else f"takes one from each of {steps} turns")


def test_going_back_through_a_turn_sums_the_weights_and_passes_on_the_states():
    turns = [each for each in scene_of(lstm(4)[0]).stretches if each.label == "t = 2"]
    words = repr(turns[-1].tell()[1].blocks)
    assert "kernel` is used again" in words and "bias` is used again" in words
    assert "`c1` is used again" not in words


@pytest.mark.parametrize("is_python", [True, False])
def test_the_axis_that_a_loop_steps_along_is_no_batch(is_python):
    xs, W, h = tf.placeholder(tf.float32, [12, 4, 1]), tf.Variable(tf.eye(4)), tf.zeros([4, 1])
    if is_python:
        for t in range(12):
            h = tf.tanh(W @ h + xs[t])
    else:
        _, h = tf.while_loop(lambda t, h: t < 12, lambda t, h: (t + 1, tf.tanh(W @ h + xs[t])), [0, h])
    picture = outputs(scene_of(traced(h, {xs: RANDOM.random((12, 4, 1))})))["xs"].value.picture
    assert picture.axes.example is None


def test_a_transposed_convolution_keeps_the_batch_though_it_has_as_many_channels():
    x = tf.placeholder(tf.float32, [None, 3, 3, 2])
    up = tf.nn.conv2d_transpose(x, tf.Variable(tf.ones([3, 3, 1, 2])), [2, 6, 6, 1], 2)
    axes = outputs(scene_of(traced(up, {x: RANDOM.random((2, 3, 3, 2))})))["up"].value.picture.axes
    assert (axes.example, axes.plane, axes.channel) == (0, (1, 2), 3)


def on_a_tape(build):
    x = tf2.Variable([1.0, 2.0, 4.0, 8.0])
    with flowlab.record() as traces:
        with tf2.GradientTape() as tape:
            loss = build(x)
        tape.gradient(loss, x)
    return scene_of(traces[0])


def normalized(x):
    mean, variance = tf2.nn.moments(x, [0])
    return tf2.nn.batch_normalization(x, mean, variance, None, None, 0.001)


def test_a_calls_results_and_arguments_keep_the_learners_names_and_order():
    texts = " ".join(step.text for step in on_a_tape(normalized).steps)
    assert "mean, variance = moments(x) = 3.75, 7.188" in texts
    assert "batch_normalization(x, mean, variance) =" in texts


def test_the_way_back_through_a_call_starts_from_each_of_its_results():
    step = on_a_tape(normalized).steps[-1]
    equation = next(each for each in step.panel.blocks if isinstance(each, Equation))
    *upstreams, share = (each for each in equation.terms if isinstance(each, Card))
    assert [each.symbol.by for each in upstreams] == ["mean", "variance"]
    assert "via mean, variance" in step.text and share.title.endswith("② + ③")


def test_a_value_inside_a_call_does_not_take_a_name_of_the_learners():
    workbook, address = on_a_tape(normalized).steps[-1].panel.sheet
    assert "∂loss/∂moments.mean" in workbook.sheet(Look(address)).terms[0].note


def test_a_tape_keeps_what_the_ops_inside_a_call_read():
    assert "x" in [each.label for each in on_a_tape(normalized).memory.held]


def test_a_tape_keeps_an_einsums_operands_and_not_what_was_only_cut_or_reshaped():
    def build(x):
        square = tf2.reshape(x + 1, [2, 2])
        top, bottom = square[0], square[1]
        return tf2.einsum("i,i->", top, bottom)

    assert [each.label for each in on_a_tape(build).memory.held] == ["top", "bottom"]


def test_terms_from_several_examples_say_which():
    table = tf.Variable(tf.ones([6, 5]))
    rows = tf.nn.embedding_lookup(table, [[1, 2], [3, 1]])
    trace = traced(tf.gradients(tf.reduce_sum(rows * rows), table))
    workbook, address = scene_of(trace).steps[-1].panel.sheet
    line = workbook.sheet(Look(Address(address[0], (1, 4)))).working.lines[-1]
    parts = [part for term in line.terms for part in term.parts if isinstance(part, TermNumber)]
    assert [part.name for part in parts] == ["G[0,0,4]", "G[1,1,4]"]


def test_the_memory_strip_tells_like_values_of_two_layers_apart():
    labels = [each.label for each in scene_of(two_convolutions()).memory.held]
    assert len(set(labels)) == len(labels) and {"conv1: relu", "conv2: relu"} < set(labels)


def test_a_layers_step_draws_a_filters_gradient_as_a_filter():
    panel = scene_of(two_convolutions()).stretches[-1].tell()[1]
    equation = next(each for each in panel.blocks if isinstance(each, Equation))
    axes = [each for each in equation.terms if isinstance(each, Card)][-1].value.picture.axes
    assert (axes.shape, axes.plane, axes.example) == ((5, 5, 1, 4), (0, 1), None)


def trained_by_hand():
    def dense(x):
        w, b = tf.Variable(tf.ones([5, 5])), tf.Variable(tf.zeros([5]))
        return tf.tanh(x @ w + b)

    x = tf.placeholder(tf.float32, [None, 5])
    fc1 = dense(x)
    fc2 = dense(fc1)
    loss = tf.reduce_sum(fc2)
    pairs = zip(tf.trainable_variables(), tf.gradients(loss, tf.trainable_variables()), strict=True)
    train = tf.group([v.assign_sub(0.1 * g) for v, g in pairs])
    return traced([loss, train], {x: RANDOM.random((3, 5))})


def test_a_loop_that_applies_gradients_is_one_update_and_leaves_the_weights_in_their_layers():
    trace = trained_by_hand()
    assert [node.symbol for node in first_view(trace).nodes.values() if node.kind == "box"] == [
        "fc1",
        "fc2",
        "update",
    ]
    assert not [node for node in first_view(trace).nodes.values() if node.kind == "variable"]
    view, scene = first_view(trace), scene_of(trace)
    assert sum(edge.target == "update/" for edge in view.edges) == 1
    assert scene.steps[view.nodes["update/"].step - 1].phase == "backward"
    assert scene.steps[view.nodes["update/"].step].phase != "backward"
    (update,) = (step for step in trace.steps if step.phase == "update")
    assert "fc1.w, fc1.b, fc2.w, fc2.b" in update.text
    assert "∂loss/∂fc2.b" in outputs(scene_of(trace))


def test_a_loops_counter_has_no_wire_between_folded_turns():
    W, start = tf.Variable(tf.eye(2)), tf.ones([2, 1])
    _, last = tf.while_loop(lambda t, h: t < 4, lambda t, h: (t + 1, tf.tanh(W @ h)), [0, start])
    names = [each.name for node in first_view(traced(last)).nodes.values() for each in node.outputs]
    assert "h1" in names and "t1" not in names


def test_a_cells_weights_keep_the_ends_of_their_names():
    names = outputs(scene_of(lstm(2)[0]))
    assert "basic_lstm_cell/kernel" in names and "basic_lstm_cell/bias" in names


@pytest.mark.parametrize("optimizer", [tf.train.GradientDescentOptimizer, tf.train.AdagradOptimizer])
def test_an_embeddings_update_leads_on_by_the_names_that_it_shows(optimizer):
    table = tf.Variable(tf.ones([6, 3]))
    loss = tf.reduce_sum(tf.nn.embedding_lookup(table, [1, 2, 1]) ** 2)
    update = traced(optimizer(0.1).minimize(loss), {}).element(table, (1, 0), updated=True)
    opened = {each.source.name(each.first): each.source.element(each.first) for each in update.operands}
    assert list(opened) == [each.name for each in opened.values()]
    assert opened["∂loss/∂table[1, 0]"].terms == [2, 2]


def test_a_derivative_by_a_long_expression_is_called_after_its_op():
    table = tf.Variable(tf.ones([6, 3]))
    loss = tf.reduce_sum(tf.nn.embedding_lookup(table, [1, 2, 1]) ** 2)
    (slices,) = tf.gradients(loss, table)
    text = traced(slices, {}).element(slices.values, (0, 0)).text
    assert "∂pow/∂embedding_lookup" in text and "…" not in text


def test_the_timeline_has_a_steps_number_where_a_name_would_be_cut_to_a_stub():
    h = x = tf.placeholder(tf.float32, [None, 2])
    for name in "abcdefgh":
        h = tf.layers.dense(h, 2, use_bias=False, name=f"projection_{name}")
    trace = traced(tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(h)), {x: np.eye(2)})
    chips = re.findall(
        r'title="[^"]*projection[^>]*data-stretch[^>]*><span>(\w+)', str(timeline(scene_of(trace)))
    )
    assert len(chips) == 16 and all(map(str.isdigit, chips))


def test_a_tie_in_a_pooling_window_is_not_called_won_or_lost():
    x = tf.placeholder(tf.float32, [1, 2, 2, 1])
    (gradient,) = tf.gradients(tf.nn.max_pool(x, 2, 2, "VALID"), x)
    trace = traced(gradient, {x: [[[[1], [1]], [[0], [0]]]]})
    texts = [trace.element(gradient, (0, *at, 0)).text for at in ((0, 0), (0, 1), (1, 0))]
    assert ["ties" in each for each in texts] == [True, True, False] and "lost" in texts[2]


def test_a_span_of_names_is_not_cut_to_two_ellipses():
    assert [shorten("logits … entropy", length) for length in (9, 12)] == ["logits …"] * 2
