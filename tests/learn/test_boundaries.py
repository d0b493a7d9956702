import re

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

import flowlab.v1 as tf1
import flowlab.v2 as tf
from flowlab import learn

POINTS, LABELS = learn.xor(40)


def html(boundary):
    return boundary._repr_mimebundle_()["text/html"]


def product(x):
    return -x[:, 0] * x[:, 1]


@pytest.mark.parametrize("make", [learn.circles, learn.xor, learn.moons, learn.spiral])
def test_generated_points_are_balanced_and_repeatable(make):
    points, labels = make(50)
    assert (points.shape, points.dtype, labels.sum()) == ((50, 2), np.float32, 25)
    assert np.array_equal(points, make(50).points)
    assert not np.array_equal(points, make(50, seed=1).points)


@pytest.mark.parametrize(
    ("model", "labels"),
    [
        (product, LABELS),
        (product, 2.0 * LABELS[:, None] - 1),
        (lambda x: tf.sigmoid(product(x))[:, None], np.array(["a", "b"])[LABELS]),
        (tf.function(lambda x: tf.sigmoid(product(x))), LABELS),
        (lambda x: product(x) > 0, LABELS),
        (lambda x: product(x.numpy()), LABELS),
        (lambda x: tf.stack([-product(x), product(x), x[:, 0] - 9], 1), np.eye(3)[LABELS]),
    ],
)
def test_each_form_of_output_is_read_as_its_classes(model, labels):
    assert learn.decision_boundary(model, POINTS, labels).accuracy == 1


def test_a_session_trains_as_it_would_unwatched():
    def trained(watch):
        with tf1.Graph().as_default() as graph, tf1.Session() as sess:
            tf1.set_random_seed(1)
            x, keep = tf1.placeholder(tf1.float32, [40, 2]), tf1.placeholder(tf1.float32)
            logits = tf1.layers.dense(tf1.nn.dropout(tf1.layers.dense(x, 12, tf1.tanh), keep), 2)
            train = tf1.train.AdamOptimizer(0.1).minimize(
                tf1.losses.sparse_softmax_cross_entropy(LABELS, logits)
            )
            sess.run(tf1.global_variables_initializer())
            graph.finalize()
            if watch:
                with pytest.raises(ValueError, match="`keep`"):
                    learn.decision_boundary(logits, POINTS, LABELS)
                boundary = learn.decision_boundary(logits, POINTS, LABELS, feed_dict={keep: 1})
            for _ in range(3):
                sess.run(train, {x: POINTS, keep: 0.8})
                if watch:
                    boundary.record()
            result = sess.run(logits, {x: POINTS, keep: 1})
        if watch:
            assert boundary.accuracy == np.mean(result.argmax(1) == LABELS)
            assert "8 of 12 units" in html(boundary)
        return result

    assert np.array_equal(trained(True), trained(False))


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function])
def test_a_function_leaves_its_variables_and_random_streams_alone(wrap):
    calls, w = tf.Variable(0), tf.Variable([[1.0, -2], [3, 4]])

    @wrap
    def model(x):
        calls.assign_add(1)
        return tf.nn.dropout(tf.nn.relu(x @ w), 0.5) @ w

    tf.random.set_seed(3)
    expected = model(tf.constant(POINTS)).numpy()
    tf.random.set_seed(3)
    boundary = learn.decision_boundary(model, POINTS, LABELS)
    boundary.record()
    assert calls.numpy() == 1
    assert np.array_equal(model(tf.constant(POINTS)), expected)
    assert "2 of 2 units" in html(boundary)


def test_a_long_training_keeps_few_evenly_spaced_steps():
    boundary = learn.decision_boundary(product, POINTS, LABELS)
    for _ in range(203):
        boundary.record()
    assert boundary.steps == [*range(0, 203, 8), 203]


def test_a_saved_svg_asks_nothing_of_css(tmp_path):
    learn.decision_boundary(product, POINTS, LABELS).save(tmp_path / "a.svg")
    svg = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert "<style" not in svg and "light-dark" not in svg and 'fill="#1f2328"' in svg


def test_a_model_that_gives_nan_is_right_nowhere(tmp_path):
    boundary = learn.decision_boundary(lambda x: product(x) * np.nan, POINTS, LABELS)
    boundary.save(tmp_path / "a.svg")
    assert boundary.accuracy == 0
    assert "nan" in repr(boundary)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((product, np.ones((4, 3)), LABELS), r"shape \(n, 2\)"),
        ((product, POINTS, LABELS[1:]), "as many rows"),
        ((tf.reduce_sum, POINTS, LABELS), "not its loss"),
        ((product, POINTS, np.arange(40) % 3), "one column for each class"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        learn.decision_boundary(*arguments)


def test_a_followed_boundary_is_redrawn_until_its_cell_ends(monkeypatch):
    shell, shown = InteractiveShell.instance(), []
    monkeypatch.setattr("flowlab.learn.boundaries.REDRAW_SECONDS", -1)
    monkeypatch.setattr(shell.display_pub, "publish", lambda data, **_: shown.append(data["text/html"]))
    try:
        boundary = shell.user_ns["boundary"] = learn.decision_boundary(product, POINTS, LABELS)
        shell.run_cell("boundary.follow(); boundary.record(); boundary.record()").raise_error()
        boundary.record()
    finally:
        InteractiveShell.clear_instance()
    steps = [sorted(set(re.findall(r"Step (\d)", each))) for each in shown]
    assert steps == [["0"], ["1"], ["2"], ["0", "1", "2"]]
