"""An op that a learner defines in a cell."""

import runpy

import numpy as np
import pytest
from pytest import approx

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2
from flowlab import define_op


@pytest.fixture
def softplus():
    return define_op(
        "softplus",
        lambda x: np.log1p(np.exp(x)),
        derivative=lambda x: tf.sigmoid(x),
        formula="log(1 + exp({x}))",
        gradient_formula="sigmoid({x})",
    )


def outer(**rules):
    return define_op("outer", lambda a, b: np.outer(a, b), shape=lambda a, b: (a[0], b[0]), **rules)


def test_it_is_drawn_and_stepped_like_any_op(softplus, traced):
    x = tf.placeholder(tf.float32)
    y = softplus(x)
    trace = traced(tf.gradients(y, x), {x: 0})
    assert [step.phase for step in trace.steps] == ["forward", "backward"]
    assert trace.steps[0].text == "y = log(1 + exp(x)) = log(1 + exp(0)) = 0.6931"
    assert trace.steps[1].text.endswith("1 × 0.5 = 0.5")
    assert ">softplus<" in flowlab.show(y).svg
    assert trace.check_gradients() and not trace.break_gradient(y)


@pytest.mark.parametrize("wrap", [lambda f: f, tf2.function])
def test_it_works_eagerly_and_in_a_function_to_second_order(softplus, wrap):
    def curvature(x):
        with tf2.GradientTape() as second:
            second.watch(x)
            with tf2.GradientTape() as first:
                first.watch(x)
                y = softplus(x)
            slope = first.gradient(y, x)
        return y, slope, second.gradient(slope, x)

    assert [float(each) for each in wrap(curvature)(tf2.constant(0.0))] == approx([np.log(2), 0.5, 0.25])


def test_its_kernel_is_called_once_a_run_and_never_early():
    calls = []
    noted = define_op("noted", lambda x: calls.append(1) or x + 1)
    y = noted(tf.constant(1.0)) * 2
    sess = tf.Session()
    assert calls == []
    assert [sess.run(y) for _ in range(30)] == [4] * 30
    assert len(calls) == 30


def test_inputs_broadcast_and_a_rule_may_use_the_output():
    hypot = define_op("hypot", np.hypot, derivative=[lambda x, y, out: x / out, lambda x, y, out: y / out])
    assert hypot(tf.zeros([5, 1]), tf.zeros([3])).shape == (5, 3)
    assert hypot.check_gradient([[3.0], [1.0]], [4.0, 2.0, 1.0])


def test_an_op_with_a_shape_rule_and_a_gradient_for_each_input():
    rules = [lambda g, a, b: tf.reduce_sum(g * b, 1), lambda g, a, b: tf.reduce_sum(g * a[:, None], 0)]
    op = outer(gradient=rules)
    assert op(tf.placeholder(tf.float32, [None]), tf.ones([3])).shape.as_list() == [None, 3]
    assert op.check_gradient([1, 2], [3, 4, 5])
    assert outer(gradient=[rules[0], None]).check_gradient([1, 2], [3, 4, 5])


def test_the_check_finds_a_wrong_slope_and_a_forgotten_upstream():
    (row,) = define_op("cube", lambda x: x**3, derivative=lambda x: 2 * x**2).check_gradient(2.0).rows
    assert (row.gradient, row.numerical, row.passed) == (8, approx(12), False)
    forgetful = define_op("cube", lambda x: x**3, gradient=lambda g, x: 3 * x**2).check_gradient(2.0)
    assert not forgetful and "upstream gradient is not 1" in str(forgetful)


def test_defining_it_again_leaves_older_nodes_as_they_were():
    old = define_op("scale", lambda x: x * 2)(tf.constant(1.0))
    new = define_op("scale", lambda x: x * 3)(tf.constant(1.0))
    assert tf.Session().run([old, new]) == [2, 3]


def test_a_graph_that_uses_it_can_be_checkpointed(softplus, tmp_path):
    w = tf.Variable(0.0)
    y = softplus(w)
    saver, first, second = tf.train.Saver(), tf.Session(), tf.Session()
    first.run(w.initializer)
    saver.restore(second, saver.save(first, str(tmp_path / "model")))
    assert second.run(y) == approx(np.log(2))


def test_a_formula_stays_text(traced, tmp_path):
    op = define_op("odd", lambda x: x, derivative=lambda x: 1.0, formula="<img src=x>{x}</script>")
    x = tf.constant(1.0)
    traced(tf.gradients(op(x), x)).save(tmp_path / "run.html")
    assert "<img src=x>" not in (tmp_path / "run.html").read_text(encoding="utf-8")


def in_place(x):
    x += 1
    return x


def gradient_of(op):
    x = tf.constant([1.0, 2.0])
    return tf.Session().run(tf.gradients(op(x), x))


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: define_op("two words", np.exp), "Python identifier"),
        (lambda: define_op("f", lambda *inputs: 0), "one named parameter for each input"),
        (lambda: define_op("f", np.exp, derivative=abs, gradient=abs), "not both"),
        (lambda: define_op("f", np.add, derivative=lambda x, y: 1.0), "one entry for each input"),
        (lambda: define_op("f", np.exp, gradient=lambda x: x), r"\(upstream, x\)"),
        (lambda: define_op("f", np.exp, formula="exp({y})"), "mentions only"),
        (lambda: define_op("f", np.exp)(1.0, 2.0), "got 2"),
        (lambda: define_op("f", in_place)([1.0]), "in place"),
        (lambda: define_op("f", lambda x: x.sum())([1.0, 2.0]), "shape="),
        (lambda: define_op("f", lambda x: x, shape=lambda x: (9,))([1.0]), r"promised \(9,\)"),
        (lambda: define_op("f", lambda x: x > 0)([1.0]), "astype"),
        (lambda: define_op("f", lambda x: tf2.exp(x))([1.0]), "not with `tf`"),
        (lambda: define_op("f", lambda x: x[5])([1.0]), "kernel of `f` raised IndexError"),
        (lambda: gradient_of(define_op("f", np.exp)), "gradient"),
        (lambda: gradient_of(define_op("f", np.exp, derivative=lambda x: np.exp(x))), "uses NumPy"),
        (lambda: gradient_of(define_op("f", np.exp, derivative=lambda x: None)), "returned NoneType"),
        (lambda: gradient_of(define_op("f", np.exp, gradient=lambda g, x: g[0])), "input's shape"),
        (lambda: define_op("f", np.exp).check_gradient(tf.constant(1.0)), "eager tensors"),
    ],
)
def test_each_slip_is_named(attempt, words):
    with pytest.raises((ValueError, TypeError, LookupError, tf.errors.InvalidArgumentError), match=words):
        attempt()


def test_a_nan_that_it_makes_is_traced_to_it_once_the_plan_is_compiled():
    ratio = define_op("ratio", np.divide, traits=["divides"])
    x = tf.placeholder(tf.float32, [2])
    same = ratio(x, x)
    session = tf.Session()
    for _ in range(20):
        session.run(same, {x: [1, 2]})
    with pytest.warns(flowlab.MistakeWarning, match="`ratio`, in `same`.*division by zero"):
        assert np.isnan(session.run(same, {x: [0, 2]})).tolist() == [True, False]


def test_a_nan_that_it_makes_eagerly_is_traced_to_it(tmp_path):
    script = tmp_path / "script.py"  # A program is told only of its first NaN.
    script.write_text("root(tf.constant(-1.0))")
    with pytest.warns(flowlab.MistakeWarning, match="comes from `root`"):
        runpy.run_path(str(script), {"root": define_op("root", np.sqrt), "tf": tf2})


@pytest.mark.filterwarnings("error")
def test_a_nan_that_its_kernel_masks_costs_no_second_call():
    calls = []
    safe_log = define_op("safe_log", lambda x: calls.append(1) or np.where(x > 0, np.log(x), 0))
    assert safe_log(tf2.constant([-1.0, 1.0])).numpy().tolist() == [0, 0]
    assert len(calls) == 1


def test_one_that_jumps_needs_no_rule_to_be_like_floor(traced):
    w = tf.Variable(1.5)
    whole = define_op("whole", np.floor, traits=["jumps"])(w)
    with pytest.warns(flowlab.MistakeWarning, match="moves in jumps"):
        assert tf.gradients(whole, w) == [None]
    assert traced(whole).why_gradient(w).cause == "no_slope"


def test_a_sentence_calls_it_by_its_own_name(traced):
    squash = define_op("softSign", np.tanh, derivative=lambda x, out: 1 - out * out, traits=["saturates"])
    w = tf.Variable(9.0)
    assert "where softSign is all but flat" in str(traced(squash(w)).why_gradient(w))
