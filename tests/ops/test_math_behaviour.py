"""What a learner sees of the math ops beyond their values: errors, comparisons, and no false alarms."""

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2

MISTAKES = {
    "matmul": (lambda a, b: a @ b, (2, 3), (4, 5)),
    "transposed": (lambda a, b: tf.matmul(a, b, transpose_b=True), (2, 3), (3, 5)),
    "stacks": (lambda a, b: a @ b, (2, 1, 3), (4, 3, 1)),
    "broadcast": (lambda a, b: a**b, (2, 3), (2,)),
    "add_n": (lambda a, b: tf.add_n([a, b]), (2, 3), (1, 3)),
    "where": (lambda a, b: tf.where(True, a, b), (2, 3), (1, 3)),
    "solve": (lambda a, b: tf.linalg.solve(a, b), (2, 2), (3, 1)),
    "einsum": (lambda a, b: tf.einsum("ij,jk->ik", a, b), (2, 3), (4, 5)),
}


@pytest.mark.parametrize("language", ["en", "ko"])
@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize("name", MISTAKES)
def test_a_shape_error_gives_both_shapes_when_built_or_when_run(name, known, language):
    flowlab.set_language(language)
    build, *shapes = MISTAKES[name]
    inputs = [tf.placeholder(tf.float32, shape if known else [None] * len(shape)) for shape in shapes]
    with pytest.raises(ValueError if known else tf.errors.InvalidArgumentError) as caught:
        tf.Session().run(build(*inputs), {x: np.ones(shape) for x, shape in zip(inputs, shapes, strict=True)})
    assert all(str(shape) in str(caught.value) for shape in shapes)


def test_a_compiled_plan_still_refuses_to_divide_integers_by_zero():
    divisor, session = tf.placeholder(tf.int32), tf.Session()
    quotient = 6 // divisor
    assert [session.run(quotient, {divisor: 4}) for _ in range(12)] == [1] * 12
    with pytest.raises(tf.errors.InvalidArgumentError, match="division by zero"):
        session.run(quotient, {divisor: 0})


def test_equality_is_identity_in_a_graph_and_elementwise_in_tensorflow_2():
    x, same_value = tf.constant([1, 2]), tf.constant([1, 2])
    assert (x == x, x == same_value, x != same_value, {x: "fed"}[x]) == (True, False, True, "fed")
    assert (tf2.constant([1, 2]) == 2).numpy().tolist() == [False, True]
    assert tf2.function(lambda t: t != 2)(tf2.constant([1, 2])).numpy().tolist() == [True, False]
    with tf2.Graph().as_default():
        assert (tf2.constant(1) == 1) is False


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "function",
    [
        tf.sigmoid,
        tf.tanh,
        tf.log_sigmoid,
        tf.reduce_logsumexp,
        tf.reduce_prod,
        lambda x: x**2 + x**3,
        lambda x: tf.div_no_nan(1.0, x),
        lambda x: tf.math.xlogy(x * x, x * x),
        lambda x: tf.clip_by_norm(0 * x, 1.0),
        lambda x: tf.math.l2_normalize(0 * x),
    ],
)
def test_no_value_on_the_way_is_infinite_or_nan(function):
    x = tf.constant([-1000.0, -1.0, 0.0, 1000.0])
    tf.gradients(function(x), x)
    everything = [tensor for op in tf.get_default_graph().get_operations() for tensor in op.outputs]
    assert all(np.isfinite(value).all() for value in tf.Session().run(everything))


@pytest.mark.parametrize(
    ("name", "pole", "slope"), [("xlogy", 0, np.log(2)), ("xlog1py", -1, np.log(3)), ("xdivy", 0, 0.5)]
)
def test_a_guarded_product_has_its_slope_at_zero(name, pole, slope):
    x = tf.zeros([2])
    [gradient] = tf.gradients(getattr(tf2.math, name)(x, [2.0, pole]), x)
    np.testing.assert_allclose(tf.Session().run(gradient), [slope, 0], rtol=1e-6)


def test_the_gradient_of_a_mean_does_not_run_what_it_averages():
    x = tf.placeholder(tf.float32, [2, 2])
    assert tf.Session().run(tf.gradients(tf.reduce_mean(x + 1), x)[0]).tolist() == [[0.25, 0.25]] * 2


def test_a_missing_gradient_rule_raises_instead_of_giving_none():
    x = tf.constant([[1.0, 2.0, 3.0], [4.0, 5.0, 7.0]])
    with pytest.raises(LookupError, match="Qr"):
        tf.gradients(tf.qr(x).r, x)


def test_saturate_cast_stops_at_the_limits():
    assert tf2.saturate_cast([-1e20, 1e20], tf2.int32).numpy().tolist() == [-(2**31), 2**31 - 128]


def test_steps_show_a_transposed_operand():
    a, b = tf.constant([[1.0, 2.0]]), tf.constant([[3.0, 4.0]])
    product = tf.matmul(a, b, transpose_b=True)
    assert "a @ bᵀ" in tf.Session().trace(product).steps[-1].text
