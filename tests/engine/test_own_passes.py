"""A learner writes a pass, and runs what it leaves."""

import numpy as np
import pytest

import flowlab.v1 as tf
import flowlab.v2 as tf2


def drop_double_negation(plan):
    for op in plan.operations:
        if op.type == "Neg" and (inner := plan.maker(op.inputs[0])).type == "Neg":
            plan = plan.replace(op, inner.inputs[0], why="−(−x) is x")
    return plan


def add_for_times_two(plan):
    for op in plan.operations:
        if op.type == "Mul" and plan.value(op.inputs[1]) == 2:
            plan = plan.replace(op, op.inputs[0] + op.inputs[0])
    return plan


def types(plan):
    return [op.type for op in plan.operations]


@pytest.mark.parametrize("count", range(1, 7))
def test_a_pass_drops_ops(count):
    x = y = tf.placeholder(tf.float32, [None])
    for _ in range(count):
        y = -y
    session = tf.Session()
    plan = session.plan({"y": y}, {x: [1, 2]}).with_pass(drop_double_negation)
    assert types(plan) == ["Placeholder", "Neg"][: 1 + count % 2]
    assert plan.run()["y"].tolist() == [(-1) ** count, 2 * (-1) ** count]
    assert plan.run({x: [3]})["y"].tolist() == [3 * (-1) ** count]
    assert plan.passes[1].name == "drop double negation"
    assert count == 1 or "−(−x) is x" in plan.passes[1].changes[0].text
    assert types(session.plan(y, {x: [1, 2]})).count("Neg") == count


def test_a_pass_builds_ops_and_leaves_no_mark_on_the_graph():
    x = tf.placeholder(tf.float32, [None])
    y = tf.exp(tf.negative(-(x * 2 * 2))) - tf.exp((x + x) + (x + x))
    graph = tf.get_default_graph()
    before = graph.get_operations(), x.consumers()
    plan = tf.Session().plan(y, {x: [1]}).with_pass(add_for_times_two).with_pass(drop_double_negation)
    assert types(plan) == ["Placeholder", "AddV2", "AddV2", "Exp", "Sub"]  # The built-in passes follow.
    assert plan.run() == [0] and (graph.get_operations(), x.consumers()) == before


@pytest.mark.filterwarnings("ignore::flowlab.MistakeWarning")
def test_a_wrong_pass_gives_its_wrong_result_and_only_in_its_own_plan():
    def times_zero_is_zero(plan):
        for op in plan.operations:
            if op.type == "Mul" and plan.value(op.inputs[1]) == 0:
                plan = plan.replace(op, np.zeros(plan.shape(op.outputs[0])))
        return plan

    x = tf.placeholder(tf.float32, [None])
    y, session, feeds = tf.sin(x) * 0 + 1, tf.Session(), {x: [np.nan]}
    plan = session.plan(y, feeds).with_pass(times_zero_is_zero)
    assert types(plan) == ["Placeholder", "Const"]
    assert plan.run() == [1] and plan.run({x: [1, 2]}).tolist() == [1, 1]
    assert all(np.isnan(session.run(y, feeds)) for _ in range(10))


def test_a_pass_on_a_function_with_state():
    total, ten = tf2.Variable(0.0), tf2.constant(10.0)

    def tenfold(plan):
        [op] = [op for op in plan.operations if op.type == "Neg"]
        return plan.replace(op, op.inputs[0] * ten + tf2.constant(1.0))

    step = tf2.function(lambda x: total.assign_add(-x))
    assert float(step.plan(ten).with_pass(tenfold).run()) == 101
    assert float(step(ten)) == 91


def test_an_error_names_the_node_that_the_learner_built():
    x, y = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    total = tf.negative(-x) + y
    plan = tf.Session().plan(total, {x: [1, 2], y: [1, 2, 3]}).with_pass(drop_double_negation)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\(2,\).*\(3,\)") as caught:
        plan.run()
    assert caught.value.op is total.op
    with pytest.raises(ValueError, match="other feeds"):
        plan.run({x: 1})


@pytest.mark.parametrize(
    ("rewrite", "error", "words"),
    [
        (lambda plan, sin: None, TypeError, "must return the plan"),
        (lambda plan, sin: plan.replace(sin.outputs[0], 0), TypeError, "plan.maker"),
        (lambda plan, sin: plan.replace(sin, sin.inputs), TypeError, "Pick one"),
        (lambda plan, sin: plan.maker(sin), TypeError, "take a tensor"),
        (lambda plan, sin: plan.value(sin), TypeError, "take a tensor"),
        (lambda plan, sin: plan.shape(sin.inputs[0] + 1), ValueError, "no tensor of this plan"),
        (lambda plan, sin: plan.replace(plan.operations[0], [0, 0]), ValueError, "cannot be replaced"),
        (lambda plan, sin: plan.replace(sin, 0), ValueError, r"float32 \(2,\), so float32 \(\)"),
        (lambda plan, sin: plan.replace(sin, tf.cast(sin.inputs[0], tf.int32)), ValueError, "int32"),
        (lambda plan, sin: plan.replace(sin, sin.outputs[0]), ValueError, "before"),
        (lambda plan, sin: plan.replace(sin, plan.fetches[0]), ValueError, "before"),
        (lambda plan, sin: plan.replace(sin, plan.fetches[0] + 1), ValueError, "before"),
    ],
)
def test_a_faulty_pass_is_told_why(rewrite, error, words):
    x = tf.placeholder(tf.float32, [2])
    plan = tf.Session().plan(tf.cos(tf.sin(x)), {x: [0, 0]})
    with pytest.raises(error, match=words):
        plan.with_pass(lambda given: rewrite(given, given.operations[1]))
    assert plan.run().tolist() == [1, 1]


def test_a_finished_plan_answers_what_a_pass_asks_and_says_where_to_replace():
    x = tf.placeholder(tf.float32, [None])
    six = tf.constant(2.0) * 3
    y = tf.negative(-x) * six
    plan = tf.Session().plan(y, {x: [1, 2]})
    assert (plan.maker(y).type, plan.value(six), plan.shape(y)) == ("Mul", 6, (2,))
    with pytest.raises(TypeError, match="with_pass"):
        drop_double_negation(plan)
    with pytest.raises(TypeError, match="must be a dict"):
        plan.run(np.ones(2))
