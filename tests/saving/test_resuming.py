"""A resumed run continues as the saved one would. State that cannot be saved is refused by name."""

import collections
import dataclasses
import gc
import heapq
import itertools
import logging
import pickle
import random
import runpy
import types
from pathlib import Path

import numpy as np
import pytest

import flowlab.v2 as tf
from flowlab.ops.variables import late_values

HERE = Path(__file__).parent
v1, Dataset = tf.compat.v1, tf.data.Dataset


def check_resumes(folder, make, step, before=3, after=4):
    """`make` gives the keywords of a Checkpoint, and `step` takes that Checkpoint."""
    first = tf.train.Checkpoint(**make())
    for _ in range(before):
        step(first)
    prefix = first.save(folder / "c")
    expected = [step(first) for _ in range(after)]
    second = tf.train.Checkpoint(**make())
    status = second.restore(prefix)
    np.testing.assert_equal([step(second) for _ in range(after)], expected)
    status.assert_consumed()


OPTIMIZERS = ["Momentum", "Adam", "Adagrad", "RMSProp", "Adadelta", "Ftrl"]


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("name", OPTIMIZERS)
def test_optimizers_slots(tmp_path, name, traced):
    def make():
        optimizer = getattr(v1.train, f"{name}Optimizer")(0.1, *[0.9] * (name == "Momentum"))
        weights = [tf.Variable([1.0, 2.0]), tf.Variable([3.0, -4.0])]

        def update():
            optimizer.apply_gradients([(w * w, w) for w in weights])

        holder = tf.Module()
        holder.update = tf.function(update) if traced else update
        return {"optimizer": optimizer, "weights": weights, "holder": holder}

    check_resumes(tmp_path, make, lambda c: (c.holder.update(), [w.numpy() for w in c.weights]))


def test_slots_follow_their_variables_whatever_the_order_of_updates(tmp_path):
    def trained(order, prefix=None):
        weights, optimizer = {"a": tf.Variable(1.0), "b": tf.Variable(5.0)}, v1.train.AdamOptimizer()
        tf.train.Checkpoint(weights=weights, optimizer=optimizer).restore(prefix)
        gc.collect()
        optimizer.apply_gradients([(weights[name] * float(prefix is None), weights[name]) for name in order])
        return weights, optimizer

    weights, optimizer = trained("ab")
    weights, optimizer = trained(
        "ba", tf.train.Checkpoint(weights=weights, optimizer=optimizer).save(tmp_path / "c")
    )
    assert [float(optimizer.get_slot(weights[name], "m")) for name in "ab"] == pytest.approx([0.09, 0.45])


def test_an_optimizer_saved_without_its_variables(tmp_path):
    def step(c):
        w = outside.setdefault(id(c), tf.Variable(0.0))
        w.assign(0.0)
        c.optimizer.apply_gradients([(tf.constant(1.0), w)])
        return float(w)

    outside = {}
    check_resumes(tmp_path, lambda: {"optimizer": v1.train.MomentumOptimizer(0.1, 0.9)}, step)


def test_moving_averages(tmp_path):
    def step(c):
        c.w.assign_add(1.0)
        c.average.apply([c.w])
        return float(c.average.average(c.w))

    check_resumes(
        tmp_path, lambda: {"w": tf.Variable(0.0), "average": tf.train.ExponentialMovingAverage(0.5)}, step
    )


X = np.ones((2, 3), np.float32)
LAYERS = {
    "dense": (lambda: v1.layers.Dense(2), lambda layer: layer(X)),
    "batch norm": (v1.layers.BatchNormalization, lambda layer: layer(X, training=True) + layer.moving_mean),
    "cells": (
        lambda: v1.nn.rnn_cell.MultiRNNCell([v1.nn.rnn_cell.GRUCell(2), v1.nn.rnn_cell.LSTMCell(2)]),
        lambda cell: cell(tf.constant(X), cell.zero_state(2, tf.float32))[0],
    ),
    "template": (
        lambda: v1.make_template("t", lambda: v1.get_variable("w", [2]) + 0),
        lambda template: template(),
    ),
    "generator": (tf.random.Generator.from_non_deterministic_state, lambda generator: generator.normal([2])),
    "NumPy's generator": (np.random.default_rng, lambda generator: generator.random(2)),
    "NumPy's older one": (np.random.RandomState, lambda generator: generator.randn(3)),
    "Python's generator": (random.Random, lambda generator: generator.gauss(0, 1)),
    "metric": (tf.keras.metrics.Sum, lambda metric: metric(2.0)),
}


@pytest.mark.parametrize("name", LAYERS)
def test_other_holders_of_state(tmp_path, name):
    make, use = LAYERS[name]
    check_resumes(tmp_path, lambda: {"part": make()}, lambda c: np.asarray(use(c.part)))


def noisy(x):
    return tf.cast(x, tf.float32) + tf.random.uniform([], seed=3)


PIPELINES = {
    "range": lambda: Dataset.range(99),
    "batches": lambda: Dataset.from_tensor_slices((np.arange(7.0), list("층bcdefg"))).repeat().batch(3),
    "shuffled": lambda: Dataset.from_tensor_slices((np.eye(5), list("층bcde"))).shuffle(3).repeat(),
    "seeded": lambda: Dataset.range(5).shuffle(5, seed=1).repeat().batch(2).prefetch(1),
    "one order": lambda: Dataset.range(5).shuffle(5, reshuffle_each_iteration=False).repeat(),
    "random map": lambda: Dataset.range(99).map(noisy),
    "filtered": lambda: Dataset.range(99).filter(lambda x: x % 3 > 0).skip(2).take(50).enumerate(),
    "zipped": lambda: Dataset.zip(
        (Dataset.range(4).concatenate(Dataset.range(40)), Dataset.range(50).shuffle(9))
    ),
    "cached": lambda: Dataset.range(8).cache().repeat(),
    "cached shuffle": lambda: Dataset.range(8).shuffle(8).cache().repeat(),
    "unbatched": lambda: Dataset.range(40).batch(4).unbatch(),
    "windows": lambda: Dataset.range(40).window(3, 1).flat_map(lambda window: window.batch(2)),
    "inner shuffle": lambda: Dataset.range(40).flat_map(lambda n: Dataset.range(4).shuffle(4)),
    "interleaved": lambda: Dataset.range(9).interleave(lambda n: Dataset.range(n, n + 4), 3, 2),
}


@pytest.mark.parametrize("before", [0, 6])
@pytest.mark.parametrize("name", PIPELINES)
def test_iterators(tmp_path, name, before):
    check_resumes(
        tmp_path, lambda: {"it": PIPELINES[name]().as_numpy_iterator()}, lambda c: next(c.it), before, 14
    )


@pytest.mark.parametrize("seeds", [(None, None), (1, 2)])
def test_a_pipeline_keeps_its_random_choices_whatever_the_new_programs_seed(tmp_path, seeds):
    seeds = iter(seeds)

    def make():
        tf.random.set_seed(next(seeds))
        shuffled = Dataset.range(5).shuffle(5).repeat().flat_map(lambda n: Dataset.range(n + 1).shuffle(4))
        data = shuffled.map(lambda n: (n, tf.random.uniform([])))
        tf.random.set_seed(None)
        return {"it": data.as_numpy_iterator()}

    check_resumes(tmp_path, make, lambda c: next(c.it), after=30)


def test_a_shuffled_dataset_goes_on_with_its_next_order(tmp_path):
    check_resumes(tmp_path, lambda: {"data": Dataset.range(9).shuffle(9)}, lambda c: list(map(int, c.data)))


def test_an_iterator_of_another_pipeline_is_refused(tmp_path):
    prefix = tf.train.Checkpoint(a=tf.Variable(1), it=iter(Dataset.range(9))).save(tmp_path / "c")
    other = tf.train.Checkpoint(a=tf.Variable(2), it=iter(Dataset.range(9).batch(2)))
    with pytest.raises(ValueError, match="it/.*other stages"):
        other.restore(prefix)
    assert int(other.a) == 2 and list(next(other.it)) == [0, 1]


@dataclasses.dataclass(slots=True)
class Box:
    w: object = None


CONTAINERS = {
    "list": (list, lambda held, w: held.append(w), lambda held: held[0]),
    "gap in a list": (lambda: [None], lambda held, w: held.__setitem__(0, w), lambda held: held[0]),
    "dict": (dict, lambda held, w: held.update(w=w), lambda held: held["w"]),
    "deque": (collections.deque, collections.deque.append, lambda held: held[0]),
    "nested": (
        lambda: collections.defaultdict(list),
        lambda held, w: held[1].append(w),
        lambda held: held[1][0],
    ),
    "in a tuple": (lambda: ([],), lambda held, w: held[0].append(w), lambda held: held[0][0]),
    "namespace": (types.SimpleNamespace, lambda held, w: setattr(held, "w", w), lambda held: held.w),
    "dataclass": (Box, lambda held, w: setattr(held, "w", w), lambda held: held.w),
}
USES = {
    "numpy": lambda w: w.numpy(),
    "op": lambda w: w + 0,
    "update": lambda w: w.assign_add(1.0) - 1,
    "function": lambda w: tf.function(lambda: w + 0)(),
    "repr": lambda w: repr(w).rpartition("=")[2][:-1],
    "pickle": lambda w: pickle.loads(pickle.dumps(w)),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("name", CONTAINERS)
def test_a_variable_put_in_its_place_later(tmp_path, name, use):
    empty, put, get = CONTAINERS[name]
    saved, fresh, w = tf.Module(), tf.Module(), tf.Variable(0.0)
    saved.held, fresh.held = empty(), (held := empty())
    put(saved.held, tf.Variable(5.0))
    tf.train.Checkpoint(model=fresh).restore(tf.train.Checkpoint(model=saved).save(tmp_path / "c"))
    assert float(w) == 0
    put(held, w)
    assert float(USES[use](w)) == 5 and fresh.held is held and get(held) is w


DRAWERS = {
    "TensorFlow's": (tf.random.Generator.from_seed, lambda source: float(source.normal([]))),
    "NumPy's": (np.random.default_rng, lambda source: source.random()),
    "NumPy's older": (np.random.RandomState, lambda source: source.rand()),
    "Python's": (random.Random, lambda source: source.random()),
    "a shuffle": (lambda _: Dataset.range(20).shuffle(20), lambda source: list(source.as_numpy_iterator())),
}


@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize("name", ["list", "gap in a list", "dict", "nested"])
@pytest.mark.parametrize("kind", DRAWERS)
def test_a_generator_put_in_its_place_later_is_right_from_its_first_draw(tmp_path, kind, name, is_late):
    (make, draw), (empty, put, get) = DRAWERS[kind], CONTAINERS[name]
    saved, fresh, held, source = tf.Module(), tf.Module(), empty(), make(2)
    saved.held = empty()
    put(saved.held, make(1))
    draw(get(saved.held))
    prefix = tf.train.Checkpoint(model=saved).save(tmp_path / "c")
    expected = [draw(get(saved.held)) for _ in range(2)]
    if not is_late:
        fresh.held = held
    status = tf.train.Checkpoint(model=fresh).restore(prefix)
    if is_late:
        fresh.held = held
    put(fresh.held, source)
    assert [draw(source), draw(source)] == expected
    assert get(fresh.held) is source and fresh.held is held
    status.assert_consumed()


def restored_with_a_late_generator(folder, kind, name):
    """A generator that came unannounced, and the draws that it owes."""
    (make, draw), (empty, put, get) = DRAWERS[kind], CONTAINERS[name]
    saved, fresh, source = tf.Module(), tf.Module(), make(2)
    saved.held, fresh.held = empty(), (held := empty())
    put(saved.held, make(1))
    status = tf.train.Checkpoint(model=fresh).read(tf.train.Checkpoint(model=saved).write(folder / "c"))
    expected = [draw(get(saved.held)) for _ in range(2)]
    put(held, source)
    return status, lambda: draw(source), expected


@pytest.mark.parametrize("name", CONTAINERS)
def test_tensorflows_generator_is_right_from_its_first_draw_however_it_comes(tmp_path, name):
    _, draw, expected = restored_with_a_late_generator(tmp_path, "TensorFlow's", name)
    assert [draw(), draw()] == expected


@pytest.mark.parametrize("name", CONTAINERS)
@pytest.mark.parametrize("kind", ["NumPy's", "NumPy's older", "Python's"])
def test_a_generator_that_drew_before_it_was_seen_raises_once(tmp_path, kind, name):
    status, draw, expected = restored_with_a_late_generator(tmp_path, kind, name)
    draw()
    with pytest.raises(ValueError, match="generator `model/held/.*only now"):
        tf.Variable(1.0).numpy()
    assert [draw(), draw()] == expected
    status.assert_consumed()


def test_a_generator_that_is_seen_before_it_draws_is_restored(tmp_path):
    _, draw, expected = restored_with_a_late_generator(tmp_path, "NumPy's", "deque")
    tf.Variable(1.0).numpy()
    assert [draw(), draw()] == expected


def test_a_list_that_awaits_a_generator_is_still_the_same_list(tmp_path):
    w, held = tf.Variable(0.0), ["a"]
    model = tf.Module()
    model.held = ["a", tf.Variable(5.0), random.Random(1)]
    prefix = tf.train.Checkpoint(model=model).save(tmp_path / "c")
    model.held = held
    tf.train.Checkpoint(model=model).restore(prefix)
    held.append(w)
    assert isinstance(model.held, list) and len(model.held) == 2 and model.variables[0] is w and int(w) == 5
    assert type(pickle.loads(pickle.dumps(model)).held) is list
    again = tf.train.Checkpoint(model=model).save(tmp_path / "again")
    assert tf.train.load_variable(again, "model/held/1/.ATTRIBUTES/VARIABLE_VALUE") == 5
    model.held += [random.Random(2)]
    assert model.held is held and held[2].random() == random.Random(1).random()


def test_a_late_value_is_saved_again_though_never_used(tmp_path):
    checkpoint = tf.train.Checkpoint(held=[])
    checkpoint.restore(tf.train.Checkpoint(held=[tf.Variable(5.0)]).save(tmp_path / "c"))
    checkpoint.held.append(tf.Variable(0.0))
    prefix = checkpoint.save(tmp_path / "c")
    assert tf.train.load_variable(prefix, "held/0/.ATTRIBUTES/VARIABLE_VALUE") == 5


def test_waiting_ends_with_the_last_value_or_with_the_model(tmp_path):
    gc.collect()
    prefix, before = (
        tf.train.Checkpoint(held=[tf.Variable(5.0)]).save(tmp_path / "c"),
        len(late_values.watches),
    )
    filled, dropped = tf.train.Checkpoint(held=[]), tf.train.Checkpoint(held=[])
    filled.restore(prefix), dropped.restore(prefix)
    filled.held.append(tf.Variable(0.0))
    del dropped
    assert float(filled.held[0]) == 5 and len(late_values.watches) == before


def test_a_container_that_awaits_a_generator_keeps_what_c_code_writes(tmp_path):
    saved, model = tf.Module(), tf.Module()
    saved.queue = [(number, np.random.default_rng(number)) for number in range(3)]
    saved.named = {"noise": np.random.default_rng(3)}
    path = tf.train.Checkpoint(model=saved).save(tmp_path / "c")
    model.queue, model.named = queue, named = [], {"old": 0}
    tf.train.Checkpoint(model=model).restore(path)
    heapq.heappush(model.queue, (0, np.random.default_rng()))
    dict.update(model.named, noise=np.random.default_rng())
    assert model.queue[0][1].random() == saved.queue[0][1].random()
    assert model.named["noise"].random() == saved.named["noise"].random()
    assert len(queue) == 1 and list(named) == ["old", "noise"]


class Batcher:
    row = 0

    def __iter__(self):
        return self

    def __next__(self):
        self.row += 1


REFUSED = {
    "own iterator": Batcher,
    "generator": lambda: (n for n in range(3)),
    "cycle": lambda: itertools.cycle([1]),
    "enumerated": lambda: enumerate(Dataset.range(3)),
    "from_generator": lambda: iter(Dataset.from_generator(lambda: [1], tf.int32)),
    "random inner datasets": lambda: iter(
        Dataset.range(3).flat_map(lambda n: Dataset.from_tensors(noisy(n)))
    ),
    "set": lambda: {tf.keras.metrics.Mean()},
    "reference as key": lambda: {tf.Variable(1.0).ref(): tf.Variable(2.0)},
    "keys that read alike": lambda: {1: tf.Variable(1.0), "1": tf.Variable(2.0)},
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_saved_is_refused_by_name(tmp_path, name):
    model = tf.Module()
    model.part = REFUSED[name]()
    next(model.part) if hasattr(model.part, "__next__") else None
    checkpoint = tf.train.Checkpoint(model=model)
    with pytest.raises(ValueError, match="`model/part`"):
        checkpoint.save(tmp_path / "c")
    assert not list(tmp_path.iterdir()) and int(checkpoint.save_counter) == 0


def test_what_holds_no_state_of_the_models_is_passed_over(tmp_path):
    model = tf.Module()
    model.w, model.data, model.log = tf.Variable(1.0), Dataset.range(3), logging.getLogger()
    model.seen, model.names = {"a"}, {model.w.ref(): model.w}
    model.manager = tf.train.CheckpointManager(tf.train.Checkpoint(model=model), tmp_path, 1)
    with (tmp_path / "notes").open("w") as model.file:
        saved = dict(tf.train.list_variables(model.manager.save()))
    assert [key.partition("/.")[0] for key in saved if "/" in key] == ["model/w", "save_counter"]


def test_an_object_checkpoint_of_the_first_release_opens_whole():
    """The folder holds `build_objects()` after two steps."""
    sample = runpy.run_path(str(HERE / "objects.py"))
    advance, build_objects = sample["advance"], sample["build_objects"]
    objects = build_objects()
    status = objects.restore(tf.train.latest_checkpoint(HERE / "format_1" / "objects"))
    assert advance(objects, 3) == pytest.approx(advance(build_objects(), 5)[2:], rel=1e-6)
    assert objects.model.labels.numpy().tolist() == ["층".encode(), b"a\0"]
    status.assert_consumed()
