"""Lesson 17: what `fit` does. Each answer is held against NumPy, so the checks need no Keras of their own."""

from typing import Any

import numpy as np

from flowlab.engine.values import Array
from flowlab.learn.checks import expect, require
from flowlab.learn.course import lesson_exercise
from flowlab.learn.lessons.eager import eager_variable
from flowlab.messages import say

NAMES = "W1", "b1", "W2", "b2"
CASES = ((2, 4, 2), 0.5), ((3, 5, 4), 0.125)  # The numbers of features, units and classes; and the rate.
STEPS = 2  # The first step with momentum is that of plain descent.


def _task(sizes: tuple[int, int, int]) -> tuple[list[Array], Array, Array]:
    """Weights, and a batch of 7."""
    features, units, classes = sizes
    rng = np.random.default_rng(sizes)
    shapes = (features, units), (units,), (units, classes), (classes,), (7, features)
    *weights, x = (rng.normal(size=shape).astype(np.float32) for shape in shapes)
    return weights, x, rng.permutation(7) % classes


def _forward(weights: list[Array], x: Array) -> tuple[Array, Array]:
    hidden = np.tanh(x @ weights[0] + weights[1])
    powers = np.exp(hidden @ weights[2] + weights[3])
    return hidden, powers / powers.sum(axis=1, keepdims=True)


def _loss_and_gradients(weights: list[Array], x: Array, y: Array) -> tuple[float, list[Array]]:
    hidden, probabilities = _forward(weights, x)
    at_logits = (probabilities - np.eye(probabilities.shape[1])[y]) / len(y)
    at_sums = at_logits @ weights[2].T * (1 - hidden**2)
    gradients = [x.T @ at_sums, at_sums.sum(axis=0), hidden.T @ at_logits, at_logits.sum(axis=0)]
    return float(-np.log(probabilities[np.arange(len(y)), y]).mean()), gradients


def _expect_step(
    found: list[Array], before: list[Array], gradients: list[Array], rate: float, count: int
) -> None:
    """Name the usual mistakes, by the multiple of the gradient that they subtract."""

    def moved(multiple: float) -> list[Array]:
        return [weight - multiple * gradient for weight, gradient in zip(before, gradients, strict=True)]

    for mistake, multiple in {"unchanged": 0, "uphill": -rate, "no_rate": 1, "summed": 7 * rate}.items():
        is_made = all(np.allclose(a, b, atol=1e-4) for a, b in zip(found, moved(multiple), strict=True))
        require(not is_made, say(f"lesson_fit.{mistake}"))
    for name, actual, expected in zip(NAMES, found, moved(rate), strict=True):
        expect(actual, expected, say("lesson_fit.after", name=name, count=count, rate=rate))


@lesson_exercise(
    solution="""
    def one_step(weights, x, y, rate):
        with tf.GradientTape() as tape:
            loss = loss_of(weights, x, y)
        for weight, gradient in zip(weights, tape.gradient(loss, weights)):
            weight.assign_sub(rate * gradient)
        return loss
    """
)
def one_step(one_step: Any) -> None:
    for sizes, rate in CASES:
        values, x, y = _task(sizes)
        variables = list(map(eager_variable, values))
        for count in range(1, STEPS + 1):
            loss, gradients = _loss_and_gradients(values, x, y)
            returned = one_step(list(variables), x.copy(), y.copy(), rate)
            before, values = values, [each.numpy() for each in variables]
            _expect_step(values, before, gradients, rate, count)
            require(returned is not None, say("lesson_fit.no_loss"))
            expect(returned, loss, say("lesson_fit.returned"))


@lesson_exercise(
    solution="""
    def build(features, units, classes, rate):
        model = keras.Sequential([
            keras.Input((features,)),
            keras.layers.Dense(units, activation="tanh"),
            keras.layers.Dense(classes, activation="softmax"),
        ])
        model.compile(keras.optimizers.SGD(rate), "sparse_categorical_crossentropy")
        return model
    """
)
def build(build: Any) -> None:
    for sizes, rate in CASES:
        values, x, y = _task(sizes)
        model = build(*sizes, rate)
        require(hasattr(model, "train_on_batch"), say("lesson_fit.not_a_model"))
        require(model.compiled, say("lesson_fit.not_compiled"))
        model(x)  # A model with no `Input` makes its weights now.
        found, wanted = ([each.shape for each in weights] for weights in (model.get_weights(), values))
        require(found == wanted, say("lesson_fit.shapes", sizes=sizes, found=found, wanted=wanted))
        model.set_weights(values)
        is_same = np.allclose(model.predict_on_batch(x), _forward(values, x)[1], atol=1e-4)
        require(is_same, say("lesson_fit.activations"))
        for count in range(1, STEPS + 1):
            loss, gradients = _loss_and_gradients(values, x, y)
            model.reset_metrics()
            expect(model.train_on_batch(x, y, return_dict=True)["loss"], loss, say("lesson_fit.loss"))
            before, values = values, model.get_weights()
            _expect_step(values, before, gradients, rate, count)


@lesson_exercise(
    solution="""
    def my_fit(step, x, y, batch_size, epochs):
        history = []
        for epoch in range(epochs):
            total = 0.0
            for start in range(0, len(x), batch_size):
                rows = slice(start, start + batch_size)
                total += step(x[rows], y[rows]) * len(x[rows])
            history.append(total / len(x))
        return history
    """
)
def my_fit(my_fit: Any) -> None:
    for count, batch_size, epochs in (10, 4, 3), (6, 3, 2), (5, 8, 1):
        _follow_loop(my_fit, count, batch_size, epochs)


def _follow_loop(my_fit: Any, count: int, batch_size: int, epochs: int) -> None:
    """Each label is its row's number, and the losses are random, so only a true loop can know their means."""
    rng = np.random.default_rng(count)
    x, batches, losses = rng.normal(size=(count, 2)), list[list[int]](), list[float]()
    facts = {"examples": count, "size": batch_size, "epochs": epochs}

    def step(rows: Any, labels: Any) -> float:
        require(
            np.ndim(labels) == 1 and np.array_equal(rows, x[np.asarray(labels)]), say("lesson_fit.unpaired")
        )
        batches.append(np.asarray(labels).tolist())
        losses.append(round(rng.uniform(0.1, 3), 2))
        require(len(batches) <= 100 * count, say("lesson_fit.endless"))
        return losses[-1]

    history = my_fit(step, x.copy(), np.arange(count), batch_size, epochs)
    sizes = [min(batch_size, count - start) for start in range(0, count, batch_size)]
    found = list(map(len, batches))
    require(
        found == sizes * epochs, say("lesson_fit.sizes", **facts, wanted=sizes * epochs, found=found[:12])
    )
    seen = np.concatenate(batches).reshape(epochs, count)
    require((np.sort(seen) == np.arange(count)).all(), say("lesson_fit.once"))
    require(np.shape(history) == (epochs,), say("lesson_fit.one_each"))
    by_epoch = np.reshape(losses, (epochs, len(sizes)))
    means = by_epoch @ sizes / count
    for mistake, mistaken in {"unweighted": by_epoch.mean(axis=1), "last_only": by_epoch[:, -1]}.items():
        require(
            np.allclose(mistaken, means) or not np.allclose(history, mistaken), say(f"lesson_fit.{mistake}")
        )
    expect(history, means, say("lesson_fit.history", **facts))
