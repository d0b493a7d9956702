"""Steps inside loops, branches and calls: `step.inside`, and what the explorer is given of them."""

import json

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2
from flowlab.scene.blocks import Card, Equation, Query
from flowlab.traces.scenes import scene_of
from flowlab.view.server import SceneServer

XS = np.float32([[0.4, 0.3], [0.5, -0.8], [-0.8, -0.4], [0.5, 0.9]]).reshape(4, 2, 1)
WEIGHTS = [[0.4, -0.3], [0.3, 0.4]]


def traced(fetches, feeds=None):
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess.trace(fetches, feeds)


def outline(steps):
    return [outline(step.inside) if step.inside else step.op.type for step in steps]


def innermost(steps):
    return [leaf for step in steps for leaf in innermost(step.inside) or [step]]


def outputs(scene):
    return {output.name: output for node in scene.diagram.nodes for output in node.outputs}


def recurrent():
    xs = tf.placeholder(tf.float32, (4, 2, 1))
    W = tf.Variable(WEIGHTS)
    start = tf.constant([[0.5], [0.5]])
    last = tf.foldl(lambda h, x: tf.tanh(W @ h + x), xs, start)
    loss = tf.reduce_sum(last)
    return traced(tf.gradients(loss, W), {xs: XS})


def powers(count):
    w = tf.Variable(1.01)
    _, y = tf.while_loop(lambda i, h: i < count, lambda i, h: (i + 1, h * w), [0, w * 2])
    return traced([y, tf.gradients(y, w)[0]])


def test_a_loops_step_holds_one_for_each_turn_and_goes_back_last_turn_first():
    steps = recurrent().steps
    forward, backward = ["MatMul", "AddV2", "Tanh"], ["Tanh", "AddV2", "MatMul"]
    assert outline(steps) == [[forward] * 4, "Sum", "Sum", [backward] * 4]
    assert [step.phase for step in steps] == ["forward", "forward", "backward", "backward"]
    assert steps[0].op.type == steps[-1].op.type == "While"
    assert [turn.text[:18] for turn in steps[-1].inside] == [f"back through t = {t}" for t in (3, 2, 1, 0)]
    assert "h1 = [[0.46], [−0.4176]]" in steps[0].inside[1].text


def test_a_turn_reads_local_times_local_times_upstream_and_adds_its_share():
    scene = scene_of(recurrent())
    turn = next(each for each in scene.stretches if (each.phase, each.label) == ("backward", "t = 1"))
    panel = turn.tell()[1]
    chain, shares = (block for block in panel.blocks if isinstance(block, Equation))
    assert panel.title == "Steps 21–23 of 26: back through `t = 1`"
    assert [term for term in chain.terms if isinstance(term, str)] == ["@", "(", "×", ")", "="]
    assert chain.terms[0].symbol == "`Wᵀ`"
    cards = [term for term in shares.terms if isinstance(term, Card) and term.value]
    assert [card.value.text[:6] for card in cards] == ["−0.377", "0.1987", "0.0604", "?", "−0.118"]
    assert [each.note for each in outputs(scene)["W"].gradients][-2:] == ["so far, 3 of 4 shares added", ""]


def test_the_wires_carry_each_turns_value_and_gradient():
    found = outputs(scene_of(recurrent()))
    assert found["xs[2]"].value.text == "[[−0.8], [−0.4]]"
    assert found["h0"].gradients[-1].value.text == "[[0.02812], [−0.08189]]"


def test_a_branch_holds_only_the_steps_of_the_one_taken():
    x = tf.placeholder(tf.float32)
    y = tf.cond(x > 0, lambda: tf.square(x) * 3, lambda: -x)
    trace = traced([y, tf.gradients(y, x)], {x: 2.0})
    assert outline(trace.steps) == ["Greater", ["Square", "Mul"], ["Mul", "Square"]]
    assert trace.steps[1].op is y.op
    assert "true" in trace.steps[1].text
    assert outputs(scene_of(trace))["x"].gradients[-1].value.text == "12"


def test_loops_and_branches_nest_and_their_shares_add_up_to_the_gradient():
    w = tf.Variable(1.1)

    def outer(i, a):
        _, b = tf.while_loop(lambda j, b: j < i, lambda j, b: (j + 1, b * w), [0, a])
        return i + 1, tf.cond(b > 1.05, lambda: b - 0.5, lambda: b)

    _, y = tf.while_loop(lambda i, a: i < 3, outer, [0, 1.0])
    trace = traced(tf.gradients(y, w)[0])
    turn = ["AddV2", "Mul"]
    assert outline(trace.steps[0].inside) == [
        ["AddV2", "Greater", "If"],
        [[turn], "AddV2", "Greater", ["Sub"]],
        [[turn, turn], "AddV2", "Greater", "If"],
    ]
    assert float(outputs(scene_of(trace))["w"].gradients[-1].value.exact) == pytest.approx(trace.result)


def test_a_loop_that_never_goes_round_holds_nothing():
    loops = [step for step in powers(0).steps if step.op.type == "While"]
    assert [(step.phase, step.inside) for step in loops] == [("forward", []), ("backward", [])]


def test_a_long_loop_keeps_its_first_and_last_turns_and_says_so():
    trace = powers(300)
    for loop in (step for step in trace.steps if step.inside):
        assert [bool(turn.inside) for turn in loop.inside] == [True] * 4 + [False] + [True] * 4
        assert "300 times" in loop.text
        assert "292 turns" in loop.inside[4].text
    total = outputs(scene_of(trace))["w"].gradients[-1].value.exact
    assert float(total) == pytest.approx(trace.result[1], rel=1e-4)


def test_calls_of_functions_open_on_a_tape():
    W = tf2.Variable(WEIGHTS)
    cell = tf2.function(lambda h, x: tf2.tanh(W @ h + x))

    @tf2.function
    def network(xs, h):
        for x in xs:
            h = cell(h, x)
        return h

    xs, start = tf2.constant(XS[:2]), tf2.ones((2, 1))
    with flowlab.record() as traces:
        with tf2.GradientTape() as tape:
            loss = tf2.reduce_sum(network(xs, start))
        tape.gradient(loss, W)
    forward = [step.op.type for step in innermost(traces[-1].steps[:1])]
    assert forward == ["MatMul", "AddV2", "Tanh"] * 2
    assert [step.op.type for step in innermost(traces[-1].steps[-1:])] == forward[::-1]


def test_opening_a_loop_repeats_none_of_its_effects(capsys):
    count = tf2.Variable(0)

    @tf2.function
    def tick():
        for i in tf2.range(3):
            tf2.print(i)
            count.assign_add(2)

    with flowlab.record() as traces:
        tick()
    capsys.readouterr()
    updates = [step.text for step in innermost(traces[0].steps) if step.phase == "update"]
    assert [text.rpartition(" = ")[2] for text in updates] == ["2", "4", "6"]
    assert (count.numpy(), *capsys.readouterr()) == (6, "", "")


@pytest.mark.parametrize("kind", ["plain", "stacked", "bidirectional"])
def test_a_dynamic_rnn_shows_states_and_time_steps_and_no_plumbing(kind):
    x, cell = tf.placeholder(tf.float32, (None, 3, 2)), tf.nn.rnn_cell.LSTMCell
    if kind == "bidirectional":
        ys = tf.concat(tf.nn.bidirectional_dynamic_rnn(cell(2), cell(2), x, [3, 1], dtype=tf.float32)[0], 2)
    else:
        cells = cell(2) if kind == "plain" else tf.nn.rnn_cell.MultiRNNCell([cell(2), cell(2)])
        ys, _ = tf.nn.dynamic_rnn(cells, x, None if kind == "plain" else [3, 1], dtype=tf.float32)
    trace = traced(tf.train.GradientDescentOptimizer(0.1).minimize(ys), {x: np.ones((2, 3, 2))})
    scene = scene_of(trace)
    names = list(outputs(scene))
    assert "x[:, 1]" in names
    assert all(any(name.endswith(wanted) for name in names) for wanted in ("c1", "h1", "forget_gate1"))
    assert [each.label for each in scene.stretches if each.kind == "turn"][:3] == ["t = 0", "t = 1", "t = 2"]
    assert not [node for node in scene.diagram.nodes if "array" in node.caption or "while" in node.symbol]


def test_the_words_of_inner_steps_are_sent_only_when_asked_for():
    server = SceneServer(scene_of(powers(40)))
    page = server.opening()
    assert ["main" in page["steps"][index] for index in (0, 5)] == [True, False]
    told = server.reply({"scene": 0, "places": [{"step": 5, "stretch": None}]})["told"]
    assert "Step 6 of" in json.dumps(told)
    assert all("main" in step for step in server.offline()["steps"])


@pytest.mark.parametrize("action", ["nudge", "paths", "why", "break"])
def test_the_explorers_forms_offer_tensors_inside_a_loop(action):
    scene = scene_of(recurrent())
    inner = outputs(scene)["h1"].id
    aside = scene.answer(Query(action, {"tensor": inner}))
    field = next(field for field in aside.panel.blocks[0].fields if field.name == "tensor")
    assert dict(field.choices)[field.value] == "h1"
    assert "h1" in repr(aside.panel.blocks[1:]) + aside.panel.title and "(iteration" not in repr(aside.panel)
    if action in ("nudge", "paths"):
        assert "0.1817" in repr(aside.panel)
        assert inner in [mark.on for mark in aside.marks]


def test_a_step_inside_a_turn_can_be_checked_with_a_nudge():
    aside = scene_of(recurrent()).answer(Query("nudge", {"at_step": True}, step=20))
    assert "0.1433" in repr(aside.panel)
