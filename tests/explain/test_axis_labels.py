from xml.etree import ElementTree

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf1
import flowlab.v2 as tf
from flowlab.traces.scenes import scene_of

TOKENS = ("나는", "<b>&", "cat", "sat")


def labelled(subject, name):
    """The labels of a tensor, by axis."""
    outputs = {each.name: each for node in scene_of(subject).diagram.nodes for each in node.outputs}
    picture = outputs[name].value.picture
    return dict(picture.axes.labels) if picture else {}


def with_labels(tensor, axis, labels):
    flowlab.label_axis(tensor, axis, labels)
    return tensor


def sentence():
    """Every axis has the same size, so that no shape gives the answer away."""
    return with_labels(tf.Variable(np.random.default_rng(0).random((4, 4, 4))), 1, TOKENS)


@pytest.mark.parametrize(
    ("apply", "axes"),
    [
        (lambda x: tf.nn.softmax(tf.nn.relu(x) * 2), [1]),
        (lambda x: tf.cast(x, tf.float32), [1]),
        (lambda x: tf.transpose(x, (1, 2, 0)), [0]),
        (lambda x: tf.matmul(x, x, transpose_b=True), [1, 2]),
        (lambda x: tf.matmul(x, x, transpose_a=True), []),
        (lambda x: tf.einsum("...td,...sd->...st", x, x), [1, 2]),
        (lambda x: tf.tensordot(x, np.eye(4), 1), [1]),
        (lambda x: tf.reshape(tf.reshape(x, (16, 4)) * 2, (4, 4, 2, 2)), [1]),
        (lambda x: tf.reshape(x, (2, 4, 8)), []),
        (lambda x: tf.reduce_sum(x, 0), [0]),
        (lambda x: tf.reduce_sum(x, 1), []),
        (lambda x: x[0, ..., None], [0]),
        (lambda x: x[:, ::-1], []),
        (lambda x: x[:, 1:], []),
        (lambda x: tf.stack([x, x]), [2]),
        (lambda x: tf.concat([x, x], 2), [1]),
        (lambda x: tf.concat([x, x], 1), []),
        (lambda x: tf.gather(x, [3, 2, 1, 0], axis=1), []),
        (lambda x: tf.gather(x, [[3, 2]]), [2]),
        (lambda x: tf.gather(x, [[0, 1]] * 4, axis=2, batch_dims=1), [1]),
        (lambda x: tf.gather(x, [[0, 1, 2, 3]] * 4, batch_dims=1), []),
        (lambda x: tf.unstack(x)[0], [0]),
        (lambda x: tf.linalg.matrix_transpose(x), [2]),
        (lambda x: flowlab.define_op("cube", lambda x: x**3, elements="elementwise")(x), [1]),
        (lambda x: flowlab.define_op("cube", lambda x: x**3, derivative=lambda x: 3 * x * x)(x), [1]),
        (lambda x: flowlab.define_op("flip", lambda x: x[:, ::-1], elements="moves")(x), []),
        (lambda x: tf.reverse(x, [1]), []),
        (lambda x: tf.roll(x, 1, 1), []),
        (lambda x: tf.sort(x, 1), []),
        (lambda x: x + with_labels(tf.ones_like(x), 1, list("abcd")), []),
    ],
)
def test_labels_follow_an_axis_only_where_that_is_certain(apply, axes):
    x = sentence()
    with tf.GradientTape() as tape:
        made = apply(x)
        y = tf.identity(made)
    assert y is not None and labelled(tape, "y") == dict.fromkeys(axes, TOKENS)


def test_labels_do_not_leak_to_another_sentence_through_what_both_use():
    x, other, positions = sentence(), tf.Variable(sentence() + 1), tf.Variable(tf.ones((4, 4), tf.float64))
    with tf.GradientTape() as tape:
        first = x + positions
        second = other + positions
    assert first is not second and labelled(tape, "first") and not labelled(tape, "second")


def test_labels_go_into_a_function_with_its_argument_and_stay_text():
    @tf.function
    def attend(x):
        scores = tf.matmul(x, x, transpose_b=True)
        return scores * 2

    x = tf.constant(np.random.default_rng(0).random((4, 9)))
    flowlab.label_axis(x, -2, TOKENS)
    with flowlab.record() as traces:
        attend(x)
    assert labelled(traces[-1], "scores") == {0: TOKENS, 1: TOKENS}
    for shown in (traces[-1], x):
        assert set(TOKENS) <= set(ElementTree.fromstring(flowlab.show(shown).svg).itertext())


def test_a_count_that_only_the_run_can_check():
    x = tf1.placeholder(tf1.float32, (9, None))
    flowlab.label_axis(x, 1, TOKENS)
    trace = tf1.Session().trace(x * 2, {x: np.eye(9, 5)})
    assert labelled(trace, "x") == {}
    assert "you gave 4, and in this run its size is 5" in scene_of(trace).diagram.nodes[0].about


def test_bad_arguments_are_named_and_change_nothing():
    x = sentence()
    with pytest.raises(ValueError, match=r"shape \(4, 4, 4\), so axis 1 needs .* 4\. You gave 2"):
        flowlab.label_axis(x, 1, ["a", "b"])
    with pytest.raises(ValueError, match="no axis 3"):
        flowlab.label_axis(x, 3, TOKENS)
    with pytest.raises(TypeError, match=r"text\.split"):
        flowlab.label_axis(x, 1, "abcd")
    with pytest.raises(TypeError, match="not `ndarray`"):
        flowlab.label_axis(np.eye(4), 1, TOKENS)
    assert TOKENS[0] in flowlab.show(x).svg
