"""An experiment answers for what the run really did: its weights, its writes, and the inside of its calls."""

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2
from flowlab.scene.blocks import Query
from flowlab.traces.scenes import scene_of

MB = 1_000_000


def recorded(work):
    with flowlab.record() as traces:
        work()
    return traces[-1]


def on_tape(model, source, **options):
    def work():
        with tf2.GradientTape() as tape:
            loss = model()
        tape.gradient(loss, source, **options)

    return work


def gradients_by_each_experiment(trace, x, **where):
    paths, nudge = trace.paths(x, **where), trace.nudge(x, 1e-6, **where)
    whole = sum(path.product for path in paths.largest)
    guessed = trace.predict(x, gradient=True, **where).reveal().answer
    return [
        paths.gradient,
        whole,
        nudge.gradient,
        nudge.slope,
        trace.why_gradient(x, **where).gradient,
        guessed,
    ]


@pytest.mark.parametrize(
    ("targets", "weights", "gradient", "name"),
    [
        (lambda y, z: y, 2.0, 12, "∂(2 × y)/∂x"),
        (lambda y, z: [y, y], [2.0, 10.0], 72, "∂(12 × y)/∂x"),
        (lambda y, z: [y, y], None, 12, "∂(2 × y)/∂x"),
        (lambda y, z: [y, z], [None, -3.0], 3, "∂(y + (−3) × z)/∂x"),
        (lambda y, z: z, 5.0, 5, "∂(5 × z)/∂x"),
    ],
)
def test_experiments_weigh_each_target(traced, targets, weights, gradient, name):
    x = tf.placeholder(tf.float32, [])
    y = x * x
    z = x + 1
    trace = traced(tf.gradients(targets(y, z), x, weights), {x: 3.0})
    assert trace.result == [gradient]
    assert gradients_by_each_experiment(trace, x) == pytest.approx([gradient] * 6, rel=1e-5)
    assert trace.check_gradients().rows[-1].gradient == gradient
    assert name in str(trace.paths(x))
    assert name in trace.steps[-1].text
    assert f"gradient {gradient}\n" in str(trace)


@pytest.mark.parametrize("wrap", [lambda work: work, tf2.function])
def test_experiments_weigh_by_output_gradients(wrap):
    w = tf2.Variable([1.0, 3.0])

    def work():
        with tf2.GradientTape() as tape:
            y = w * w
        return tape.gradient(y, w, output_gradients=tf2.constant([2.0, 10.0]))

    trace = recorded(wrap(work))
    assert gradients_by_each_experiment(trace, w, index=1) == pytest.approx([60] * 6, rel=1e-5)
    assert "3 × 10 | 30" in str(trace.paths(w, index=1))


def test_a_run_that_did_not_differentiate_is_not_weighed(traced):
    x = tf.placeholder(tf.float32, [])
    y = x * x
    tf.gradients(y, x, 2.0)
    assert traced(y, {x: 3.0}).nudge(x).gradient == 6


def test_paths_that_nearly_cancel_still_add_up_as_printed(traced):
    x = tf.Variable(1.0, dtype=tf.float64)
    f = x * 1.00001 - x
    assert [line.split(" | ")[-1] for line in str(traced(f).paths(x)).splitlines()[2:5]] == [
        "1.00001",
        "−1",
        "1e−5",
    ]


@pytest.mark.parametrize("start", [2.0, 2.0001, 1.999])
def test_a_nudge_at_a_minimum_shows_the_bend(traced, start):
    w = tf.Variable(start)
    said = str(traced((w - 2) ** 2).nudge(w))
    assert "+ 1e−6 (bend) = " in said
    assert "The gradient is right" in said
    assert "≠" not in said
    assert "kink" not in said


@pytest.mark.parametrize("epsilon", [0.001, 10.0])
@pytest.mark.parametrize("work", [tf.abs, tf.nn.relu, lambda w: tf.stop_gradient(w) + w * w])
def test_a_nudge_still_finds_a_gap_that_stays(traced, work, epsilon):
    w = tf.Variable(0.0)
    said = str(traced(work(w)).nudge(w, epsilon))
    assert "≠" in said
    assert "kink" in said


@pytest.mark.parametrize("scale", [1.0, 1000.0])
@pytest.mark.parametrize("add", [tf.add, tf.nn.bias_add])
@pytest.mark.parametrize("loss_of", [tf.square, tf.sin, lambda h: h * np.arange(32.0)[:, None]])
def test_a_bias_before_batch_normalization_cancels(traced, loss_of, add, scale):
    x = tf.constant(np.random.default_rng(0).normal(size=(32, 3)), tf.float32)
    bias = tf.Variable([0.1, 0.2, 0.3])
    h = tf.layers.batch_normalization(add(x, bias), training=True)
    trace = traced(tf.gradients(tf.reduce_mean(loss_of(h)) * scale, bias))
    for index in (None, 1):
        assert trace.why_gradient(bias, index=index).cause == "cancelled"


def test_shares_that_cancel_but_for_rounding_are_not_vanishing(traced):
    w = tf.Variable(1.0)
    assert traced(w * 0.1 * 9 - w * 0.9).why_gradient(w).cause == "cancelled"


def test_a_bias_under_many_sigmoids_still_vanishes(traced):
    bias = tf.Variable([0.1, 0.2])
    h = tf.constant(np.random.default_rng(0).normal(size=(8, 2)), tf.float32) + bias
    for _ in range(12):
        h = tf.sigmoid(h)
    assert traced(tf.reduce_mean(h)).why_gradient(bias).cause == "vanishing"


def test_a_comparison_has_what_each_run_wrote():
    w = tf.Variable(2.0)
    loss = w * w
    rate = tf.placeholder(tf.float32)
    step = tf.train.GradientDescentOptimizer(rate).minimize(loss)
    sess = tf.Session()

    def run(fetch, feeds):
        sess.run(w.initializer)
        return sess.trace(fetch, feeds)

    def written(other):
        differences = run(step, {rate: 0.1}).compare(other).differences
        return [(each.here, each.there) for each in differences if each.name == "w afterwards"]

    assert written(run(step, {rate: 0.3})) == [pytest.approx((1.6, 0.8))]
    assert written(run(loss, {})) == [pytest.approx((1.6, 2))]
    assert written(run(step, {rate: 0.1, w: 5.0})) == [pytest.approx((1.6, 2))]
    assert written(run(step, {rate: 0.1})) == []
    assert "w afterwards | 1.6 | 1.59996" in str(run(step, {rate: 0.1}).compare(run(step, {rate: 0.10001})))


def test_a_comparison_of_tapes_has_their_updates():
    w = tf2.Variable(2.0)
    with flowlab.record() as traces:
        for rate in (0.1, 0.3):
            w.assign(2.0)
            tf2.keras.optimizers.SGD(rate).minimize(lambda: w * w, [w])
    (difference,) = traces[0].compare(traces[1]).differences
    assert (difference.here, difference.there) == pytest.approx((1.6, 0.8))


def outer(api, w):
    """Two values of 1 MB."""
    return api.reduce_sum(api.tanh(w[:, None] * w[None, :]))


def test_memory_counts_the_inside_of_calls():
    w = tf2.Variable(tf2.ones([500]))
    inner = tf2.function(lambda: outer(tf2, w))
    models = lambda: outer(tf2, w), inner, tf2.function(lambda: inner() * 2)
    plain, *called = (recorded(on_tape(model, w)).memory() for model in models)
    assert plain.inference == pytest.approx(2 * MB, rel=0.01)
    for each in called:
        assert (each.inference, each.training) == pytest.approx((plain.inference, plain.training), rel=0.01)
        assert each.held[0].bytes == pytest.approx(MB, rel=0.01)


@pytest.mark.parametrize(("taken", "peak"), [(True, 2 * MB), (False, 2000)])
def test_memory_counts_the_branch_that_was_taken(traced, taken, peak):
    w, flag = tf.Variable(tf.ones([500])), tf.placeholder(tf.bool, [])
    loss = tf.cond(flag, lambda: outer(tf, w), lambda: tf.reduce_sum(w))
    assert traced(loss, {flag: taken}).memory().inference == pytest.approx(peak, rel=0.02)


@pytest.mark.parametrize("trains", [False, True])
def test_memory_of_a_loop_is_that_of_the_loop_written_out(traced, trains):
    w = tf.Variable(tf.ones([100, 100]))
    start = tf.tanh(w)
    h = start
    for _ in range(70):
        h = tf.tanh(h * w)
    _, looped = tf.while_loop(lambda i, h: i < 70, lambda i, h: (i + 1, tf.tanh(h * w)), (0, start))
    losses = tf.reduce_sum(h), tf.reduce_sum(looped)
    flat, loop = (traced(tf.gradients(each, w) if trains else each).memory() for each in losses)
    assert loop.inference == pytest.approx(flat.inference, rel=0.01)
    assert loop.training == pytest.approx(flat.training, rel=0.05)


def test_memory_counts_what_a_tensor_array_holds(traced):
    w = tf.Variable(tf.ones([10_000]))
    rows = tf.map_fn(lambda x: tf.tanh(w * x), tf.ones([25]))
    assert traced(tf.reduce_sum(rows)).memory().inference == pytest.approx(2 * MB, rel=0.05)


def test_a_step_is_checked_against_all_of_its_pass(traced):
    x = tf.Variable(3.0)
    y, z = x * x, x * 5
    scene = scene_of(traced(tf.gradients([y, z], x, [2.0, 10.0])))
    aside = scene.answer(Query("nudge", {"at_step": True}, step=len(scene.steps) - 1))
    assert aside.panel.blocks[1].terms[0].value.text == "62"


def test_experiments_behind_a_feed_need_no_more_feeds_than_the_run(traced):
    w, unfed = tf.Variable(2.0), tf.placeholder(tf.float32, [])
    z = w * w + unfed
    trace = traced(tf.gradients(z * 5, w), {z: 1.0})
    assert trace.result == [trace.paths(w).gradient] == [trace.why_gradient(w).gradient] == [20]
    assert trace.nudge(w).change == 0
    assert trace.memory().training > 0
    assert trace.check_gradients()


def test_a_guess_of_five_digits_is_held_to_all_five(traced):
    x = tf.constant(111.0)
    z = x * x + 1
    assert [bool(traced(z).predict(z).reveal(guess)) for guess in (12320, 12322)] == [False, True]
