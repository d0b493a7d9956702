"""Keras's optimizers, losses, metrics and initializers in a loop of one's own."""

import json
import runpy
import warnings
from pathlib import Path

import numpy as np
import pytest

import flowlab
import flowlab.v2 as tf

HERE = Path(__file__).parent
RELEASED = HERE / "recorded/first_release"
first_release = runpy.run_path(str(HERE / "first_release.py"))
build, advance = first_release["build"], first_release["advance"]


@pytest.mark.parametrize("steps_before", [0, 1])
def test_a_checkpoint_of_the_first_release_resumes_as_it_did_there(steps_before):
    objects = build()
    advance(objects, steps_before)
    restoration = objects.read(str(RELEASED / "objects"))
    expected = json.loads((RELEASED / "resumed.json").read_text())
    assert advance(objects, 3) == {name: pytest.approx(each, rel=1e-6) for name, each in expected.items()}
    restoration.assert_consumed()


@pytest.mark.parametrize("steps_before", [0, 1])
def test_a_checkpoint_of_today_resumes_exactly(steps_before, tmp_path):
    first, second = build(), build()
    advance(first, 2), advance(second, steps_before)
    restoration = second.read(first.write(str(tmp_path / "objects")))
    assert advance(second, 2) == advance(first, 2)
    restoration.assert_consumed()


@pytest.mark.parametrize("name", first_release["OPTIMIZERS"])
def test_an_update_shows_its_formula(name):
    w, optimizer = tf.Variable([1.0, -2.0]), first_release["OPTIMIZERS"][name](tf.keras.optimizers)
    with flowlab.record() as traces:
        optimizer.minimize(lambda: tf.reduce_sum(w * w), [w])
    [*_, update] = [step for step in traces[-1].steps if step.phase == "update"]
    assert update.text.startswith("w ←") and update.op.type.startswith("Apply")


def test_every_listed_name_is_kerass_own():
    keras = tf.keras
    for module in (
        keras.optimizers,
        keras.optimizers.schedules,
        keras.losses,
        keras.metrics,
        keras.initializers,
    ):
        names = set(dir(module)) - {"schedules"}
        assert {getattr(module, name).__module__.split(".")[0] for name in names} == {"keras"}


def test_a_loss_takes_lists_and_a_saved_model_can_name_it(tmp_path):
    loss = tf.keras.losses.sparse_categorical_crossentropy
    assert loss([1], [[0.5, 0.5]]).numpy() == pytest.approx([np.log(2)])
    assert tf.keras.losses.SparseCategoricalCrossentropy()([1], tf.constant([[0.5, 0.5]])) == loss(
        [1], [[0.5, 0.5]]
    )
    model = tf.keras.Sequential([tf.keras.Input((1,)), tf.keras.layers.Dense(2, "softmax")])
    model.compile("sgd", loss, metrics=[tf.keras.losses.mae])
    model.save(tmp_path / "model.keras")
    data = np.ones((2, 1)), np.array([0, 1])
    loaded = tf.keras.models.load_model(tmp_path / "model.keras")
    assert loaded.evaluate(*data, verbose=0) == model.evaluate(*data, verbose=0)


def test_tensorflows_seed_repeats_an_initializer():
    def draws():
        tf.random.set_seed(3)
        return [tf.keras.initializers.HeNormal()([2]).numpy().tolist() for _ in range(2)]

    first, again = draws(), draws()
    tf.random.set_seed(None)
    assert first == again and first[0] != first[1]


def test_in_a_graph_an_optimizer_and_a_metric_give_ops_for_a_session():
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        w = v1.get_variable("w", [2], initializer=tf.keras.initializers.Ones())
        loss, mean = tf.keras.losses.MeanSquaredError()([0.0, 0.0], w), tf.keras.metrics.Mean()
        rate = tf.keras.optimizers.schedules.ExponentialDecay(0.5, 1, 0.5)
        count, train = mean(loss), tf.keras.optimizers.SGD(rate).minimize(loss, [w])
        session.run(v1.global_variables_initializer())
        means = [(session.run(count), session.run(train))[0] for _ in range(2)]
        assert (means, session.run(w).tolist()) == ([1, 0.625], [0.375, 0.375])
        assert v1.get_collection(v1.GraphKeys.UPDATE_OPS) == []


def test_fit_warns_of_no_metric():
    model = tf.keras.Sequential([tf.keras.Input((1,)), tf.keras.layers.Dense(1)])
    model.compile("adam", "mse", metrics=["mae"], run_eagerly=True)
    with warnings.catch_warnings(action="error", category=flowlab.MistakeWarning):
        for epoch in range(4):
            loss, _ = model.train_on_batch(np.ones((2, 1)), np.full((2, 1), epoch / 10))
    assert loss >= 0


def test_a_moving_average_of_a_weight_starts_from_the_weight():
    weight, averages = tf.keras.Variable([1.0, 2.0], name="w"), tf.train.ExponentialMovingAverage(0.5)
    name = averages.average_name(weight)
    averages.apply([weight])
    weight.assign([3.0, 4.0])
    averages.apply([weight])
    assert averages.average(weight).numpy().tolist() == [2.0, 3.0]
    assert name == averages.average_name(weight) == "w/ExponentialMovingAverage"


@pytest.mark.parametrize(("name", "on_tensorflow"), [("Nadam", [0.85741204, 2]), ("Ftrl", [0.7271297, 0])])
def test_keras_own_arithmetic_squares_a_repeated_rows_values_one_by_one(name, on_tensorflow):
    table = tf.Variable([1.0, 2.0])
    slices = tf.IndexedSlices(tf.constant([1.0, 2.0]), tf.constant([0, 0]), tf.constant([2]))
    getattr(tf.keras.optimizers, name)(0.1).apply_gradients([(slices, table)])
    assert table.numpy() == pytest.approx(on_tensorflow)
