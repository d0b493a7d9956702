"""Lesson 9: sharing, saving and restoring."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flowlab.engine.planner import ancestors
from flowlab.engine.run.session import Session
from flowlab.learn.checks import expect, expect_run, operation_of, require
from flowlab.learn.course import lesson_exercise
from flowlab.messages import say
from flowlab.saving.checkpoints import load_variable
from flowlab.traces.sessions import watching


@lesson_exercise(
    solution="""
    with tf.variable_scope("twin", reuse=tf.AUTO_REUSE):
        left = layer(a)
        right = layer(b)
    """
)
def twins(a: Any, b: Any, left: Any, right: Any) -> None:
    for first, second in ((3, -2), (-0.5, 4)):
        expect_run(left, {a: first, b: second}, 2 * first + 1)
        expect_run(right, {a: first, b: second}, 2 * second + 1)
    for name, side, given in (("left", left, a), ("right", right, b)):
        require(_goes_through_layer(given, side), say("lesson_saving.no_layer", side=name, given=given))
    variables = set(map(operation_of, a.graph.get_collection("variables")))
    ours, theirs = (sorted(op.name for op in variables & {*ancestors([side.op])}) for side in (left, right))
    require(ours or theirs, say("lesson_saving.no_variables"))
    require(ours == theirs, say("lesson_saving.not_shared", left=ours, right=theirs))


def _goes_through_layer(given: Any, result: Any) -> bool:
    """Whether the function `layer` made a node on the way from one tensor to the other."""
    made = [
        op
        for op in ancestors([operation_of(result)])
        if op.call and any(code.co_name == "layer" for code, _ in op.call.sites)
    ]
    return given.op in ancestors(made)


@lesson_exercise(
    solution="""
    def count_and_save(session, folder):
        session.run(count.initializer)
        keeper = tf.train.Saver(max_to_keep=2)
        for _ in range(5):
            keeper.save(session, f"{folder}/counter", global_step=session.run(tick))
    """
)
def keep_two(count: Any, count_and_save: Any) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "checkpoints")  # A prefix that lacks its slash still lands in `scratch`.
        folder.mkdir()
        ever: set[Path] = set()
        with watching(lambda _: ever.update(folder.rglob("*.index"))):
            count_and_save(Session(graph=count.graph), str(folder))
        prefixes = [str(path.with_suffix("")) for path in folder.rglob("*.index")]
        require(prefixes, say("lesson_saving.nothing_saved"))
        ever.update(folder.rglob("*.index"))
        kept = sorted((int(load_variable(prefix, "count")), Path(prefix).name) for prefix in prefixes)
    counts = [value for value, _ in kept]
    require(len(ever) > 1 or counts != [5], say("lesson_saving.one_name"))
    require(counts == [4, 5], say("lesson_saving.kept", counts=counts))
    for value, name in kept:
        require(name.endswith(f"-{value}"), say("lesson_saving.unnumbered", name=name, value=value))
    require(len(ever) >= 5, say("lesson_saving.too_few", saved=len(ever)))


@lesson_exercise(
    solution="""
    def prepare(session):
        session.run(head.initializer)
        tf.train.Saver({"model/w": body}).restore(session, checkpoint)
    """
)
def transfer(body: Any, head: Any, prepare: Any) -> None:
    session = Session(graph=body.graph)
    prepare(session)
    require(not session.closed, say("lesson_saving.closed"))
    has_body, has_head = (_has_value(session, variable) for variable in (body, head))
    require(has_body or has_head, say("lesson_saving.untouched"))
    require(has_body, say("lesson_saving.no_body"))
    require(session.run(body) != 0, say("lesson_saving.overwritten"))
    expect(session.run(body), 3, "`body`")
    require(has_head, say("lesson_saving.no_head"))
    expect(session.run(head), 7, "`head`")


def _has_value(session: Session, variable: Any) -> bool:
    return session.state.cell(variable.handle).value is not None
