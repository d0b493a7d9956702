"""Lesson 3: sessions and graphs."""

import reprlib
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine import nest
from flowlab.engine.run.recording import Run
from flowlab.engine.run.session import Session
from flowlab.learn.checks import expect, operation_of, require, session_for, spelt
from flowlab.learn.course import lesson_exercise
from flowlab.messages import say
from flowlab.traces.sessions import watching

ROLLS = 5000
WAYS = np.array([1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1])  # In which two dice make each total from 2 to 12.
MOST_CHI_SQUARE = 50  # Fair dice exceed it less than once in a million tries.


@lesson_exercise(solution="def roll(sess):\n    return sess.run([die, doubled])")
def one_run(die: Any, roll: Any) -> None:
    session = session_for(die)
    calls = [_call(roll, session, die) for _ in range(20)]
    swapped = all(call.pair[0] == 2 * call.pair[1] for call in calls)
    require(not swapped, say("lesson_sessions.swapped", pair=spelt(calls[0].pair)))
    for pair, rolls, _ in calls:
        key = "lesson_sessions.two_rolls" if rolls > 1 else "lesson_sessions.not_double"
        require(pair[1] == 2 * pair[0], say(key, pair=spelt(pair)))
    require(all(call.rolls for call in calls), say("lesson_sessions.not_rolled"))
    require(len({call.pair[0] for call in calls}) > 1, say("lesson_sessions.never_changes"))
    for pair, _, fetched in calls:
        for number in pair:
            require(
                number in fetched, say("lesson_sessions.in_python", pair=spelt(pair), number=spelt(number))
            )


class _Call(NamedTuple):
    """One call of the learner's `roll`."""

    pair: list[Any]
    rolls: int  # How many of its runs rolled the die.
    fetched: list[Any]  # The numbers that those and its other runs returned.


def _call(roll: Any, session: Session, die: Any) -> _Call:
    runs: list[Run] = []
    with watching(runs.append):
        returned = roll(session)
    pair = _numbers(returned)
    is_pair = len(pair) == 2 and all(isinstance(number, Real) for number in pair)
    require(is_pair, say("lesson_sessions.not_a_pair", given=reprlib.repr(returned)))
    return _Call(
        sorted(pair) if isinstance(returned, Mapping) else pair,  # Names, unlike places, have no order.
        sum(die.op in run.recording.ran for run in runs),
        _numbers([run.result for run in runs]),
    )


def _numbers(result: Any) -> list[Any]:
    leaves = nest.flatten(result)
    return [each for leaf in leaves for each in (leaf.ravel() if isinstance(leaf, np.ndarray) else [leaf])]


@lesson_exercise(
    solution="""
    with mine.as_default():
        answer = tf.constant(6) * 7
    session = tf.Session(graph=mine)
    """
)
def own_graph(mine: Any, answer: Any, session: Any) -> None:
    require(operation_of(answer).graph is mine, say("lesson_sessions.node_elsewhere"))
    require(isinstance(session, Session) and session.graph is mine, say("lesson_sessions.session_elsewhere"))
    require(not session.closed, say("lesson_sessions.closed"))
    expect(session.run(answer), 42, "`answer`")


@lesson_exercise(
    solution="""
    other_die = tf.random_uniform((), minval=1, maxval=7, dtype=tf.int32)
    total = die + other_die
    """
)
def two_dice(total: Any) -> None:
    session = session_for(total)
    totals = np.array([session.run(total) for _ in range(ROLLS)])
    require(totals.ndim == 1, say("learn.wrong_shape", what="`total`", expected=(), actual=totals.shape[1:]))
    values, counts = np.unique(totals, return_counts=True)
    seen = values.tolist()
    facts = {"low": spelt(seen[0]), "high": spelt(seen[-1]), "kinds": len(seen)}
    require(seen != [2, 4, 6, 8, 10, 12], say("lesson_sessions.one_die"))
    is_one_roll = len(seen) == 6 and np.ptp(values) == 5 and np.ptp(counts) < ROLLS / 12
    require(not is_one_roll, say("lesson_sessions.fixed_die", **facts))
    require(seen == list(range(2, 13)), say("lesson_sessions.wrong_totals", **facts))
    fair = ROLLS * WAYS / WAYS.sum()
    misfit = (counts - fair) ** 2 / fair
    worst = misfit.argmax()
    facts = {"total": worst + 2, "seen": counts[worst], "fair": round(fair[worst]), "rolls": ROLLS}
    require(misfit.sum() < MOST_CHI_SQUARE, say("lesson_sessions.unfair", **facts))
