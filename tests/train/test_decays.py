"""In eager execution a decaying rate is an object that follows a step."""

import copy
import pickle

import pytest

import flowlab.v2 as tf

train = tf.compat.v1.train
DECAYS = {
    "exponential": lambda step: train.exponential_decay(1.0, step, 4, 0.5),
    "cosine": lambda step: train.cosine_decay(1.0, step, 8),
    "polynomial": lambda step: train.polynomial_decay(1.0, step, 8, 0.0),
    "piecewise": lambda step: train.piecewise_constant(step, [2], [1.0, 0.5]),
}


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize("decay", DECAYS)
def test_a_copy_of_a_rate_follows_the_copy_of_its_step(decay, duplicate):
    step = tf.Variable(0)
    rate = DECAYS[decay](step)
    other_step, other_rate = duplicate((step, rate))
    other_step.assign(4)
    assert (float(rate()), float(other_rate())) == pytest.approx((1.0, 0.5))


def test_an_optimizer_with_a_decaying_rate_steps_and_is_saved(tmp_path):
    step, w = tf.Variable(4), tf.Variable(1.0)
    optimizer = train.MomentumOptimizer(DECAYS["exponential"](step), 0.9)
    optimizer.apply_gradients([(tf.constant(1.0), w)])
    checkpoint = tf.train.Checkpoint(optimizer=optimizer, w=w)
    path = checkpoint.save(str(tmp_path / "model"))
    w.assign(7.0)
    checkpoint.restore(path).assert_consumed()
    assert float(w) == 0.5
