"""What a Trace says of a run."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flowlab
import flowlab.v1 as tf
from flowlab.scene.blocks import Query
from flowlab.scene.scene import WHAT_IF
from flowlab.traces.scenes import scene_of


@pytest.fixture
def example():
    x = tf.Variable(3.0)
    y = tf.placeholder(tf.float32)
    z = x + y**2
    u = z + 5
    sess = tf.Session()
    sess.run(x.initializer)
    return sess, x, y, z, u


def what_if(trace, fetches, feeds):
    arguments = {"fetches": [each.name for each in fetches], "feeds": {k.name: v for k, v in feeds.items()}}
    return scene_of(trace).answer(Query(WHAT_IF, arguments))


def test_feeding_a_placeholder(example):
    sess, x, y, z, u = example
    trace = sess.trace(u, {y: 5})
    assert (trace.result, trace.value(z), trace.value(x), trace.value(z.name)) == (33, 28, 3, 28)
    assert trace.fed == [y]
    assert y.op not in trace.ran + trace.pruned
    assert [(step.phase, step.op) for step in trace.steps[1:]] == [("forward", z.op), ("forward", u.op)]
    assert trace.steps[1].text == "z = x + y**2 = 3 + 25 = 28"


def test_feeding_an_inner_tensor_prunes_what_lies_behind_it(example):
    sess, x, y, z, u = example
    trace = sess.trace(u, {z: 11.0})
    assert trace.result == 16
    assert {x.op, y.op, z.op} <= set(trace.pruned)
    assert trace.why(y) == "`y` was not needed, because `z` was fed."
    assert repr(trace).splitlines() == [
        "sess.run(u, {z: 11}) → 16",
        "5 ops: 1 ran, 4 pruned",
        "  x: variable; cut off by the feed of z",
        "  y: placeholder; cut off by the feed of z",
        "  y**2: y ** 2; cut off by the feed of z",
        "  z: x + y**2; = 11; fed, so its op did not run",
        "  u: z + 5; = 16; ran",
        "1. forward: u = z + 5 = 11 + 5 = 16",
    ]
    with pytest.raises(ValueError, match="`y` has no value.*`z` was fed"):
        trace.value(y)
    flowlab.set_language("ko")
    assert trace.why(y) == "`z`에 값을 피드했으므로 `y` 노드는 필요 없었습니다."


def test_a_trace_has_the_effects_and_errors_of_a_run(example):
    sess, x, y, z, u = example
    trace = sess.trace({"new": x.assign_add(2.0)})
    assert (trace.result, sess.run(x), trace.value(x)) == ({"new": 5}, 5, 3)
    assert [(step.phase, step.text) for step in trace.steps] == [("update", "x ← x + 2 = 3 + 2 = 5")]
    assert "no fetch depends on it" in trace.why(u)
    with pytest.raises(tf.errors.InvalidArgumentError):
        sess.trace(u)


def test_later_nodes_are_no_part_of_an_earlier_trace(example):
    sess, x, y, z, u = example
    trace = sess.trace(u, {y: 1})
    later = u * 2
    assert later.op not in trace.pruned
    assert "later" not in repr(trace)


def test_arrays_are_handed_out_as_copies():
    x = tf.placeholder(tf.float32)
    y = tf.identity(x)
    fed = np.ones(3, np.float32)
    trace = tf.Session().trace([y], {x: fed})
    for array in (fed, trace.result[0], trace.value(x), trace.value(y)):
        array[:] = 7
    assert trace.value(x).tolist() == trace.value(y).tolist() == trace.result[0].tolist() == [1, 1, 1]


def test_a_what_if_starts_from_the_same_state_and_leaves_the_session_alone(example):
    sess, x, y, z, u = example
    add = x.assign_add(y)
    trace = sess.trace(add, {y: 1})
    assert what_if(trace, [add], {y: "10"}).call.result == "13"
    assert what_if(trace, [u], {y: None}).call.result == "9"
    assert what_if(trace, [u], {z: "[−1, inf]"}).call.result == "[4, inf]"
    assert sess.run(x) == 4


@pytest.mark.parametrize(
    "text", ["", "print(1)", "y + 1", "[1, 2", "None", "{1: 2}", "'five'", "[[1], [2, 3]]"]
)
def test_typed_text_must_be_a_literal_that_fits(example, text, capsys):
    sess, x, y, z, u = example
    with pytest.raises(ValueError, match="`y`"):
        what_if(sess.trace(u, {y: 1}), [u], {y: text})
    assert capsys.readouterr().out == ""


def test_a_what_if_draws_the_same_random_numbers():
    scale = tf.placeholder(tf.float32, [])
    noisy = tf.random_normal([]) * scale
    trace = tf.Session().trace(noisy, {scale: 1})
    assert what_if(trace, [noisy], {scale: "1"}).text == repr(trace)


def test_copied_code_repeats_the_run(example):
    sess, x, y, z, u = example
    trace = sess.trace({"both": [u, z]}, {y: [0.1, float("inf")]})
    again = eval(scene_of(trace).call.code, {"sess": sess})
    np.testing.assert_array_equal(again["both"], trace.result["both"])


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 99)), min_size=1, max_size=12), st.data())
def test_each_op_ran_or_was_pruned_or_fed_and_has_a_reason(pairs, data):
    with tf.Graph().as_default() as graph:
        tensors = [tf.placeholder(tf.float32, []), tf.constant(0.5)]
        for left, right in pairs:
            tensors.append(tensors[left % len(tensors)] - tensors[right % len(tensors)])
        fetch, fed = data.draw(st.sampled_from(tensors)), data.draw(st.sampled_from(tensors))
        sess, feeds = tf.Session(), {tensors[0]: 1, fed: 2}
        trace = sess.trace(fetch, feeds)
    assert trace.result == sess.run(fetch, feeds)
    assert sorted([*trace.ran, *trace.pruned, tensors[0].op], key=lambda op: op.position) == graph.operations
    assert all("not needed" in trace.why(op) for op in trace.pruned)
    assert len(scene_of(trace).diagram.nodes) == len(tensors)


def test_the_branch_not_taken_is_pruned():
    x = tf.placeholder(tf.float32, [])
    y = tf.cond(x > 0, lambda: tf.exp(x), lambda: tf.square(x))
    trace = tf.Session().trace(y, {x: -3})
    assert [op.type for op in trace.pruned] == ["Exp"]
    assert "branch that was not taken" in trace.why(trace.pruned[0])
    groups = scene_of(trace).diagram.groups
    assert {group.label: group.reason for group in groups} == {"if true": "branch not taken", "if false": ""}


@pytest.mark.parametrize("rounds", [0, 3, 500])
def test_a_loop_is_one_step_that_counts_its_iterations(rounds):
    total = tf.Variable(0)

    def body(i):
        with tf.control_dependencies([total.assign_add(2)]):
            return i + 1

    sess = tf.Session()
    sess.run(total.initializer)
    trace = sess.trace(tf.while_loop(lambda i: i < rounds, body, [0]))
    if rounds == 3:
        assert "3 times" in trace.steps[0].text
        assert [turn.inside[0].text[-1] for turn in trace.steps[0].inside] == ["2", "4", "6"]
        return
    note = scene_of(trace).steps[0].panel.blocks[0].text  # A long loop that writes is not run again.
    assert (f"ran {rounds} times" if rounds else "never ran") in note
    assert [step.text for step in trace.steps[1:]] == ([f"total ← {2 * rounds}"] if rounds else [])
