"""Ctrl-C may land anywhere, inside `__enter__` and `__exit__` too. No block may stay open after it."""

import gc
import itertools
import sys

import pytest

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2
from flowlab.engine.context import context


def interrupted(work, moment):
    """The interrupt that landed at that moment, or None if the work ended first.

    Python looks for signals as a function starts, and after a call of a builtin.
    """
    moments = itertools.count()

    def interrupt(frame, event, argument):
        # A generator that is being closed is resumed with an exception, and looks for nothing.
        is_resumed = event == "call" and frame.f_code.co_flags & 0x20
        if event in ("call", "c_return") and not is_resumed and next(moments) == moment:
            raise KeyboardInterrupt

    gc.disable()  # A collector's callback would swallow the interrupt, as if the work had ended.
    try:
        sys.setprofile(interrupt)
        work()
    except KeyboardInterrupt as error:
        return error  # Its traceback keeps every frame, as a notebook's does.
    finally:
        sys.setprofile(None)
        gc.enable()
    return None


@tf.contrib.framework.add_arg_scope
def with_default(value="plain"):
    return value


def modes():
    op = tf.no_op("probe")
    return {
        "graph": tf.get_default_graph(),
        "session": tf.get_default_session(),
        "eager": tf2.executing_eagerly(),
        "op": (op.name.rpartition("/")[0], op.control_inputs, op.device),
        "variable scope": tf.get_variable_scope().name,
        "eager name": tf2.Variable(1.0, name="v").name,
        "argument": with_default(),
        "writes summaries": bool(tf2.summary.scalar("probe", 1.0, step=0)),
        "recorders": len(context.recorders),
        "holders of a result": sys.getrefcount(tf2.Variable(1.0) * 2),
    }


BLOCKS = {
    "tape": lambda folder: tf2.GradientTape(),
    "record": lambda folder: flowlab.record(),
    "graph": lambda folder: tf.Graph().as_default(),
    "session": lambda folder: tf.Session(graph=tf.Graph()),
    "default session": lambda folder: tf.Session().as_default(),
    "name scope": lambda folder: tf.name_scope("inner"),
    "eager name scope": lambda folder: tf2.name_scope("inner"),
    "variable scope": lambda folder: tf.variable_scope("inner"),
    "dependencies": lambda folder: tf.control_dependencies([tf.no_op()]),
    "device": lambda folder: tf.device("/cpu:0"),
    "init scope": lambda folder: tf2.init_scope(),
    "argument scope": lambda folder: tf.contrib.framework.arg_scope([with_default], value="set"),
    "writer": lambda folder: tf2.summary.create_file_writer(str(folder)).as_default(),
}


def assert_left_wherever_interrupted(prepare, stride=1):
    before = modes()
    for moment in itertools.count(0, stride):
        error = interrupted(prepare(), moment)
        assert modes() == before, moment
        if error is None:
            break
    assert moment > 3


@pytest.mark.parametrize("kind", BLOCKS)
def test_a_block_is_left(kind, tmp_path):
    def prepare():
        block = BLOCKS[kind](tmp_path)

        def work():
            with block:
                pass

        return work

    assert_left_wherever_interrupted(prepare)


def test_tracing_a_function_leaves_no_graph_open():
    assert_left_wherever_interrupted(
        lambda: tf2.function(lambda: None, autograph=False).get_concrete_function, stride=41
    )


def test_a_tape_records_again_after_a_pause_and_can_be_entered_again():
    w = tf2.Variable(2.0)

    def pause():
        with tape.stop_recording():
            pass

    for moment in itertools.count():
        with tf2.GradientTape() as tape:
            error = interrupted(pause, moment)
            y = w * w
        with tape:
            y = y * w
        assert tape.gradient(y, w).numpy() == 12
        if error is None:
            break


def test_looking_at_an_open_block_does_not_end_it():
    w = tf2.Variable(2.0)
    with tf2.GradientTape() as tape:
        assert hasattr(tape, "__exit__")
        y = w * w
    assert tape.gradient(y, w).numpy() == 4


@pytest.mark.parametrize("kind", ["tape", "graph", "session", "name scope", "init scope"])
def test_a_runaway_recursion_leaves_its_blocks(kind):
    def nest(spare_frames):
        if spare_frames:
            return nest(spare_frames - 1)
        with BLOCKS[kind](None):
            return nest(0)

    before = modes()
    for spare_frames in range(3):
        with pytest.raises(RecursionError):
            nest(spare_frames)
        assert modes() == before
