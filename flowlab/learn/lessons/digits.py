"""Lesson 12: a classifier of handwritten digits."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from flowlab.engine.graph import Graph
from flowlab.engine.run.recording import Run
from flowlab.engine.tensors import SymbolicTensor
from flowlab.learn.checks import expect_run, only, require
from flowlab.learn.course import lesson_exercise
from flowlab.learn.datasets import digits
from flowlab.learn.exercises import Achieved
from flowlab.messages import say
from flowlab.traces.sessions import watching

HELD_OUT = 397
GOOD_ENOUGH = 0.95


@lesson_exercise(solution="missed = np.flatnonzero(sess.run(guess, unseen) != test_labels)")
def mistakes(guesses: Any, labels: Any, missed: Any) -> None:
    require(not isinstance(missed, SymbolicTensor), say("learn.not_a_value", what="`missed`"))
    answer = np.asarray(list(missed) if isinstance(missed, set) else missed)
    require(answer.dtype.kind in "iu" or not answer.size, say("lesson_digits.not_positions"))
    given, wrong = set(answer.ravel().tolist()), set(np.flatnonzero(guesses != labels).tolist())
    require(given <= wrong, say("lesson_digits.extra", position=min(given - wrong, default=0)))
    require(given == wrong, say("lesson_digits.missing", found=len(given), total=len(wrong)))


@lesson_exercise(solution="confidence = tf.reduce_max(tf.nn.softmax(scores), axis=1)")
def confidence(scores: Any, confidence: Any) -> None:
    for rows in (3, 1):
        batch = 3 * np.random.default_rng(rows).random((rows, 10))
        expect_run(confidence, {scores: batch}, np.exp(batch).max(axis=1) / np.exp(batch).sum(axis=1))


@lesson_exercise(
    solution="""
    def classify(known_images, known_labels, new_images):
        with tf.Graph().as_default(), tf.Session() as session:
            tf.set_random_seed(0)
            x = tf.placeholder(tf.float32, shape=(None, 8, 8))
            hidden = tf.layers.dense(tf.reshape(x, (-1, 64)), 64, tf.nn.relu)
            logits = tf.layers.dense(hidden, 10)
            loss = tf.losses.sparse_softmax_cross_entropy(known_labels, logits)
            train = tf.train.AdamOptimizer(0.02).minimize(loss)
            session.run(tf.global_variables_initializer())
            for _ in range(200):
                session.run(train, {x: known_images})
            return session.run(tf.argmax(logits, axis=1), {x: new_images})
    """
)
def classifier(classify: Any) -> Achieved:
    images, labels = digits()
    new, known = np.split(np.random.RandomState(1).permutation(len(images)), [HELD_OUT])

    def right_guesses(names: Any) -> int:
        return int(np.sum(_guesses(classify(images[known], names[known], images[new])) == names[new]))

    with _no_earlier_training():
        right = right_guesses(labels)
    needed = math.ceil(GOOD_ENOUGH * HELD_OUT)
    score = {"right": right, "total": HELD_OUT, "accuracy": f"{right / HELD_OUT:.2%}"}
    advice = say("lesson_digits.guessing" if right < HELD_OUT / 4 else "lesson_digits.improve")
    require(right >= needed, say("lesson_digits.too_low", needed=needed, advice=advice, **score))
    # Only a model that learns from the examples that it is given can follow when the digits change names.
    require(right_guesses((labels + 1) % 10) > HELD_OUT / 2, say("lesson_digits.other_examples"))
    return Achieved(say("lesson_digits.reads", **score))


@contextmanager
def _no_earlier_training() -> Iterator[None]:
    """Require that no graph's variables have values before its first run in the block."""
    trained: dict[Graph, bool] = {}

    def hear(run: Run) -> None:
        trained.setdefault(run.graph, any(cell.value is not None for cell in run.state_before.cells.values()))

    with watching(hear):
        yield
    require(not any(trained.values()), say("lesson_digits.trained_before"))


def _guesses(returned: Any) -> Any:
    require(returned is not None, say("lesson_digits.no_return"))
    require(not isinstance(returned, SymbolicTensor), say("learn.not_a_value", what="`classify`"))
    guesses = np.asarray(only(returned))
    require(guesses.shape == (HELD_OUT,), say("lesson_digits.one_each", count=HELD_OUT, shape=guesses.shape))
    return guesses
