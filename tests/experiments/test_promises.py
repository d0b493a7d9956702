"""What holds for every experiment: it changes nothing, and it can be printed, drawn and saved."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2


def findings(trace, w, node):
    return [
        trace.why_gradient(w),
        trace.nudge(w),
        trace.paths(w),
        trace.check_gradients(),
        trace.break_gradient(node),
        trace.predict(node),
        trace.predict(w, gradient=True).reveal(1),
        trace.compare(trace),
        trace.memory(),
    ]


def test_a_session_goes_on_as_if_nothing_had_been_asked():
    def history(experiment):
        tf.reset_default_graph()
        tf.set_random_seed(1)
        w = tf.Variable([1.0, 2.0])
        batch = tf.data.make_one_shot_iterator(tf.data.Dataset.from_tensor_slices([1.0, 2.0, 3.0])).get_next()
        noisy = w * batch + tf.random_normal([2])
        loss = tf.reduce_sum(noisy**2)
        train = tf.train.AdamOptimizer(0.1).minimize(loss)
        sess = tf.Session()
        sess.run(tf.global_variables_initializer())
        tf.get_default_graph().finalize()
        experiment(sess.trace(train), w, noisy)
        sess.run(train)
        return sess.run([loss, *tf.global_variables()]), [op.name for op in sess.graph.get_operations()]

    np.testing.assert_equal(
        history(lambda *given: list(map(str, findings(*given)))), history(lambda *given: None)
    )


def test_an_open_tape_and_a_recorder_hear_nothing_and_variables_keep_their_values():
    w = tf2.Variable(3.0)
    with flowlab.record() as traces:
        with tf2.GradientTape() as tape:
            square = w * w
            loss = square + 1
        w.assign_sub(tape.gradient(loss, w))
        with tf2.GradientTape() as listening:
            found = findings(traces[0], w, square)
    assert (found[1].before, float(w), len(traces), listening.watched_variables()) == (10, -3, 1, ())


def test_an_array_in_a_finding_is_the_learners_own(traced):
    w = tf.Variable([1.0, 2.0])
    first, second = traced(w * 2), traced(w * 3, {w: [5, 6]})
    first.compare(second).differences[0].here[:] = 0
    first.why_gradient(w).gradient[:] = 0
    assert (first.value(w).tolist(), first.why_gradient(w).gradient.tolist()) == ([1, 2], [2, 2])


@pytest.mark.parametrize("around", [lambda f: f(), lambda f: tf.cond(tf.constant(True), f, lambda: 0.0)])
def test_python_with_effects_is_not_called_again(traced, around):
    calls = []
    w = tf.Variable(1.0)
    logged = around(lambda: tf.py_func(lambda x: calls.append(x) or x, [w * 2], tf.float32))
    with pytest.raises(ValueError, match="calls your Python"):
        traced(logged + w).nudge(w)
    assert calls == [2]


@pytest.mark.parametrize("language", ["en", "ko"])
def test_each_prints_and_displays_in_both_languages(fan_out, language):
    flowlab.set_language(language)
    for finding in findings(fan_out.trace, fan_out.w, "size"):
        text = str(finding)
        assert bool(re.search("[가-힣]", text)) == (language == "ko")
        assert not re.search(r"[{}`]", text)
        assert repr(flowlab.show(finding)) == text


def test_a_saved_picture_has_the_marks(fan_out, tmp_path):
    fan_out.trace.break_gradient("size").save(tmp_path / "broken.svg")
    picture = (tmp_path / "broken.svg").read_text(encoding="utf-8")
    texts = ElementTree.fromstring(picture).iterfind(".//{*}text")
    assert {"broken rule", "✗ −34"} <= {"".join(text.itertext()) for text in texts}
