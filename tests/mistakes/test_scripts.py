"""What a script's author sees, and what a program can do about it."""

import importlib
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf

UNFED = """\
speed = tf.placeholder(tf.float32)
distance = speed * 2
def measure():
    return tf.Session().run(distance)
measure()
"""


def stderr_of(folder, source, *command):
    script = folder / "나의 프로그램.py"
    script.write_bytes(source.replace("\n", "\r\n").encode("utf-8-sig"))
    done = subprocess.run([sys.executable, *command, script], capture_output=True, encoding="utf-8")
    assert done.returncode == 1
    return done.stderr


@pytest.mark.parametrize(
    ("module", "command"), [("flowlab.v1", []), ("tensorflow", ["-m", "flowlab", "run", "--api", "1"])]
)
def test_a_traceback_has_only_the_learners_frames(module, command, tmp_path):
    text = stderr_of(tmp_path, f"import {module} as tf\n{UNFED}", *command)
    frames = [line for line in text.splitlines() if line.startswith("  File")]
    assert [frame.rpartition(", in ")[2] for frame in frames] == ["<module>", "measure"]
    assert "InvalidArgumentError: This run needs the placeholder `speed`" in text
    assert "나의 프로그램.py, line 2 (`speed` is made here): speed = tf.placeholder(tf.float32)" in text


def test_another_librarys_error_looks_as_it_always_did(tmp_path):
    program = "import json\njson.loads('{')\n"
    with_flowlab = stderr_of(tmp_path, f"import flowlab.v1\n{program}")
    assert with_flowlab == stderr_of(tmp_path, f"import os\n{program}")


def test_a_warning_is_given_once():
    with warnings.catch_warnings(record=True, action="always") as caught:
        for _ in range(3):
            tf.reduce_mean(tf.constant([1, 2]))
    assert [(each.category, each.filename) for each in caught] == [(flowlab.MistakeWarning, __file__)]


def test_a_warning_can_be_switched_off_and_changes_no_result():
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", category=flowlab.MistakeWarning)
        assert tf.Session().run(tf.reduce_mean(tf.constant([1, 2]))) == 1


def test_a_warning_can_be_made_an_error_and_leaves_the_session_usable():
    x, session = tf.placeholder(tf.float32), tf.Session()
    root = tf.sqrt(x)
    with warnings.catch_warnings(action="error"), pytest.raises(flowlab.MistakeWarning, match="NaN"):
        session.run(root, {x: -1})
    assert session.run(root, {x: 4}) == 2


def test_an_error_long_after_the_first_run_is_explained_too():
    readings, session = tf.placeholder(tf.float32, [None]), tf.Session()
    weeks = tf.reshape(readings, [-1, 7])
    with pytest.raises(tf.errors.InvalidArgumentError, match="`readings` has shape \\(30,\\)") as raised:
        for days in [7] * 50 + [30]:
            session.run(weeks, {readings: np.ones(days)})
    assert any("built here" in note and "weeks = tf.reshape" in note for note in raised.value.__notes__)


@pytest.mark.parametrize("mistake", [lambda: tf.flaot32, lambda: tf.placeholder([2])])
def test_an_explained_error_can_be_pickled(mistake):
    with pytest.raises((AttributeError, TypeError)) as raised:
        mistake()
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


@pytest.mark.parametrize(
    ("dialect", "path"),
    [
        ("v1", "edit_distance"),
        ("v1", "nn.ctc_loss"),
        ("v1", "image.draw_bounding_boxes"),
        ("v1", "train.sdca_optimizer"),
        ("v2", "ragged"),
        ("v2", "linalg.LinearOperator"),
        ("v2", "compat.v1.nn.ctc_loss"),
    ],
)
def test_a_real_name_is_not_called_a_misspelling(dialect, path):
    owner = importlib.import_module(f"flowlab.{dialect}")
    with pytest.raises(AttributeError, match="real TensorFlow name|out of scope"):
        for name in path.split("."):
            owner = getattr(owner, name)


def checks_called_by(work):
    """The functions of `flowlab.mistakes` that some work still calls, once it has been done often."""
    for _ in range(20):
        work()
    modules = []
    sys.setprofile(lambda frame, event, _: modules.append(frame.f_globals.get("__name__", "")))
    try:
        work()
    finally:
        sys.setprofile(None)
    assert any(module.startswith("flowlab.engine") for module in modules)
    return [module for module in modules if module.startswith("flowlab.mistakes")]


def test_a_repeated_run_and_an_eager_op_call_no_check():
    x, w, session = tf.placeholder(tf.float32), tf.Variable(1.0), tf.Session()
    step = tf.train.GradientDescentOptimizer(0.1).minimize((w * x) ** 2)
    session.run(w.initializer)
    assert checks_called_by(lambda: session.run(step, {x: 1})) == []
    a = importlib.import_module("flowlab.v2").ones([2, 2])
    assert checks_called_by(lambda: a @ a - a) == []
