"""No equation is false as printed: what a step shows is read back and worked out."""

import itertools
import re
from decimal import Decimal

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2
from flowlab.scene.blocks import Card, Equation, Query, Text
from flowlab.scene.scene import WHAT_IF
from flowlab.traces.scenes import scene_of

NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
FUNCTIONS = {
    **{name: getattr(np, name) for name in ("tanh", "exp", "sin", "cos", "floor", "array")},
    "max": np.maximum,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
}
UNARY = tf.tanh, tf.sigmoid, tf.sin, tf.square, tf.negative, lambda x: tf.exp(tf.tanh(x))
BINARY = tf.add, tf.add, tf.subtract, tf.subtract, tf.multiply, tf.multiply, tf.maximum, tf.divide
OPTIMIZERS = tf.train.GradientDescentOptimizer, tf.train.GradientDescentOptimizer, tf.train.AdamOptimizer


def traced(fetches, feeds=None):
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess.trace(fetches, feeds)


def texts(trace):
    return [step.text for step in scene_of(trace).steps]


def panels(trace):
    return [step.panel for step in scene_of(trace).steps]


def worked(text):
    """What a calculator makes of the text, or None if it has names in it."""
    text = text.replace("−", "-").replace("×", "*").replace("²", "**2")
    if set(re.findall(r"[^\W\d]\w*|[∂…:;→]", re.sub(NUMBER, "", text))) - FUNCTIONS.keys():
        return None
    code = re.sub(r"\[\[.*?\]\]|\[.*?\]", r"array(\g<0>)", text)
    return np.asarray(eval(code, dict(FUNCTIONS)), float)


def assert_true(left, right):
    """The left must give the right to its last digit, and must not pass a change off as none."""
    if (shown := worked(right)) is None or (got := worked(left)) is None:
        return 0
    written = [Decimal(each) for each in re.findall(NUMBER, right.replace("−", "-"))]
    places = [min(x.as_tuple().exponent, x.adjusted() - 3) if x else -12 for x in written]
    slack = np.reshape([10.0**place for place in places], shown.shape) * (1 if shown.size > 1 else 0.5)
    assert (np.abs(got - shown) <= slack * 1.001).all(), f"{left} = {right}"
    if re.match(re.escape(right) + " [+−] ", left):
        assert not worked(left[len(right) :].strip()).any(), f"{left} = {right}"
    return 1


def check_card_equation(equation):
    if "=" not in equation.terms or "Σ" in equation.terms:
        return 0
    terms = (each.value and each.value.text if isinstance(each, Card) else each for each in equation.terms)
    *_, left, right = " ".join(each or "∂" for each in terms).split(" = ")
    return "≈" not in right and assert_true(left, right)


def check_sentence(text):
    count = 0
    for clause in re.split(r"; |: |, (?=∂)| ← | ≈ ", re.sub(r" \((for expl|\().*\)$", "", text)):
        *earlier, last = clause.split(" = ")
        if earlier and re.fullmatch(r"[−\d.e\[\], ]+", last):
            count += assert_true(earlier[-1], last)
    return count


def random_training_step(seed):
    rng = np.random.default_rng(seed)
    shape, dtype = [(), (), (2,), (2, 2)][seed % 4], np.float64 if seed % 5 == 0 else np.float32

    def draw(shape):
        value = rng.normal(size=shape) * 10.0 ** rng.choice([-4, -2, 0, 0, 0, 1, 2])
        return np.asarray(np.ceil(np.abs(value)) if rng.random() < 0.2 else value, dtype)

    made = [tf.Variable(draw(shape)), tf.Variable(draw(shape)), tf.Variable(draw(()))]
    for _ in range(7):
        a, b = made[-1], made[rng.integers(len(made))]
        if len(a.shape) == len(b.shape) == 2 and rng.random() < 0.3:
            h = a @ b
        elif rng.random() < 0.3:
            h = rng.choice(UNARY)(a)
        else:
            h = rng.choice(BINARY)(a, b if rng.random() < 0.8 else float(draw(())))
        made.append(h)
    return rng.choice(OPTIMIZERS)(float(rng.choice([0.05, 0.001]))).minimize(made[-1])


@pytest.mark.parametrize("seed", range(40))
def test_every_equation_of_a_random_training_step_is_true(seed):
    with tf.Graph().as_default():
        trace = traced(random_training_step(seed))
    equations = [x for panel in panels(trace) for x in panel.blocks if isinstance(x, Equation)]
    assert sum(map(check_sentence, texts(trace))) >= 3
    assert sum(map(check_card_equation, equations)) >= 2


@pytest.mark.parametrize("seed", range(8))
def test_the_sum_behind_each_cell_of_a_products_gradient_is_true(seed):
    rng = np.random.default_rng(seed)
    a, b = (
        tf.Variable(np.float32(rng.normal(size=(2, 2)) * 10.0 ** rng.integers(-3, 3, (2, 2)))) for _ in "ab"
    )
    trace = traced(tf.gradients(tf.reduce_sum(tf.sin(a @ b)), [a, b]))
    for source, index in itertools.product((a, b), np.ndindex(2, 2)):
        lines = trace.element(source, index, gradient=True).text.splitlines()
        assert sum(map(check_sentence, lines)) >= 1


@pytest.mark.parametrize(
    ("work", "a", "b", "ending"),
    [
        (tf.add, 12321.0, 1.0, "12321 + 1 = 12322"),
        (tf.add, 1e6, 1.0, "1e6 + 1 = 1.000001e6"),
        (tf.subtract, 1.00002, 1.0, "1.00002003 − 1 = 2.003e−5"),
        (tf.subtract, 1e-5, 2.0, "1e−5 − 2 = −1.99999"),
        (tf.divide, 2.0, 3.0, "2 / 3 = 0.6667"),
        (tf.multiply, 1 / 3, 3.0, "0.33333 × 3 = 1"),
        (tf.less, 1.0, 1.00001, "1 < 1.00001 = True"),
        (tf.floormod, 2.99999, 3.0, "2.99999 % 3 = 2.99999"),
        (tf.add, 1e8, 1.0, "1e8 + 1 ≈ 1e8"),
        (tf.add, 1.0, 1e-20, "1 + 1e−20 ≈ 1"),
        (tf.maximum, 1.0, 1e-20, "max(1, 1e−20) = 1"),
        (tf.add, 2**31 - 1, 1, "2147483647 + 1 → −2147483648"),
    ],
)
def test_an_equation_has_the_digits_that_it_needs(work, a, b, ending):
    x, y = tf.constant(a), tf.constant(b)
    assert texts(traced(work(x, y)))[-1].endswith(ending)


def test_a_change_that_the_dtype_loses_is_put_down_to_it():
    (panel,) = panels(traced(tf.constant(1e8) + 1))
    assert any(isinstance(each, Text) and "`float32`" in each.text for each in panel.blocks)


def test_a_literal_is_as_exact_among_names_as_among_numbers():
    x = tf.constant(1.0)
    y = x * 1.00001 - x
    assert texts(traced(y))[0].endswith("x × 1 = 1 × 1 = 1")
    z = x - 0.99999
    assert re.fullmatch(r"z = x − (0\.9999\d+) = 1 − \1 = 1\.001e−5", texts(traced(z))[0])


def test_a_small_update_shows():
    w = tf.Variable(2.031)
    step = tf.train.GradientDescentOptimizer(0.05).minimize(w * 0.007499)
    assert texts(traced(step))[-1].endswith("2.031 − 0.05 × 0.007499 = 2.0306")


def test_a_read_after_a_write_shows_what_it_read():
    v = tf.Variable(2.0)
    with tf.control_dependencies([v.assign_add(5.0)]):
        seen = v.read_value()
    trace = traced(seen * 10)
    assert texts(trace)[:2] == ["v ← v + 5 = 2 + 5 = 7", "seen = v = 7"]
    assert {x.value.text for x in panels(trace)[1].blocks[0].terms if isinstance(x, Card)} == {"7"}


def test_an_update_of_some_elements_is_not_equated_with_the_whole():
    v = tf.Variable([1.0, 2.0])
    assert texts(traced(tf.scatter_add(v, 0, 5.0))) == ["v[0] += 5; v ← [6, 2]"]


def test_outputs_that_are_left_out_are_marked():
    (text,) = texts(traced(tf.unstack(tf.constant([1, 2, 3, 4, 5, 6]))))
    assert text.endswith("= 1, 2, 3, 4, …")


def test_shares_still_to_come_are_counted_one_by_one():
    A = tf.Variable(3.0)
    notes = [
        x.text
        for panel in panels(traced(tf.gradients(A * A + A, A)))
        for x in panel.blocks
        if isinstance(x, Text)
    ]
    assert [each for each in notes if "to come" in each] == [
        "`A` is used elsewhere too: 2 more shares are still to come."
    ]


def test_one_answer_does_not_follow_a_list_of_gradients():
    w, b = tf.Variable([1.0, 2.0]), tf.Variable([3.0])
    loss = tf.reduce_sum(w * b)
    found = scene_of(traced(tf.gradients(loss, [w, b]))).overview.blocks[0]
    assert "`∂loss/∂w`, `∂loss/∂b`" in found.title


def test_the_gradients_of_variables_that_share_a_name_are_told_apart():
    w = [tf.Variable(float(n)) for n in (2, 3)]
    loss = w[0] * w[1]
    assert str(traced(tf.gradients(loss, w[::-1]))).startswith("sess.run([∂loss/∂w#2, ∂loss/∂w#1]) → [2, 3]")


def test_a_gradient_that_is_not_the_slope_is_not_read_as_one():
    x = tf.Variable(3.0)
    asides = [
        [
            each.text
            for panel in panels(traced(tf.gradients(f, x)))
            for each in panel.side
            if "What it means" in str(each)
        ]
        for f in (x * x, x * tf.stop_gradient(x))
    ]
    assert "rises by about 0.006" in asides[0][-1]
    assert asides[1] == []


def test_an_update_says_what_becomes_of_the_value():
    w = tf.Variable(2.0)
    step = tf.train.GradientDescentOptimizer(0.1).minimize(w * w)
    sess = tf.Session()
    sess.run(w.initializer)
    fed = sess.trace(step, {w: 5.0})
    assert sess.run(w) == 2
    assert "The session's `w` stays as it was" in panels(fed)[-1].side[0].text
    assert "now" not in str(fed)
    assert not any(node.write for node in scene_of(fed).diagram.nodes)

    real = sess.trace(step)
    assert "keeps its new value" in panels(real)[-1].side[0].text
    again = scene_of(real).answer(Query(WHAT_IF, {"fetches": [step.name], "feeds": {}}))
    assert "on a copy" in again.steps[-1].panel.side[0].text

    with tf.control_dependencies([w.assign(1.0)]):
        twice = w.assign_add(1.0)
    first, second = (panel.side[0].text for panel in panels(sess.trace(twice)))
    assert "until step 2" in first
    assert "keeps its new value" in second


def test_only_what_nothing_else_needs_is_freed():
    w, c, x = tf.Variable(2.0), tf.constant(3.0), tf.placeholder(tf.float32)
    h = w * x
    fetched = h * c
    loss = fetched * h * w
    held = scene_of(traced([fetched, tf.gradients(loss, [w, x])], {x: 1.0})).memory.held
    stays = {each.label.split()[0]: each.stays for each in held}
    assert stays == {"w": True, "c": True, "x": False, "h": False, "fetched": True}


def test_an_assignment_on_a_tape_shows_no_old_value_that_it_did_not_find():
    w = tf2.Variable(2.0)
    with flowlab.record() as traces:
        with tf2.GradientTape() as tape:
            first = w * w
            w.assign_add(5.0)
            w.assign_add(1.0)
            loss = first * w
        tape.gradient(loss, w)
    assert texts(traces[0])[1:3] == ["w += 5 = 7", "w += 1 = 8"]
    assert [x.value.text for x in panels(traces[0])[2].blocks[0].terms if isinstance(x, Card)] == ["8"]


@pytest.mark.parametrize("dtype, start", [(tf.float32, 100.0), (tf.float64, 1e20)])
@pytest.mark.parametrize(
    "optimizer, step",
    [
        (tf.train.AdagradOptimizer, "9.535e−8"),
        (tf.train.RMSPropOptimizer, "1e−7"),
        (tf.train.AdamOptimizer, "1e−7"),
        (lambda rate: tf.train.MomentumOptimizer(rate, 0.9), "1e−7"),
    ],
)
def test_an_optimizers_step_that_is_lost_to_rounding_is_still_shown(optimizer, step, dtype, start):
    w = tf.Variable(start, dtype=dtype)
    trace = traced(optimizer(1e-7).minimize(w * 1))
    assert f"+ (−{step}) ≈ " in texts(trace)[-1]
    assert any("is rounded" in each.text for each in panels(trace)[-1].blocks if isinstance(each, Text))
    element = trace.element(w, updated=True)
    assert element.terms == pytest.approx([start, -float(step.replace("−", "-"))], rel=1e-3)
    assert f"+ (−{step}) ≈ " in element.text


def test_a_lost_step_on_looked_up_rows_leaves_the_other_rows_at_zero():
    table = tf.Variable([100.0, 100.0])
    trace = traced(tf.train.AdagradOptimizer(1e-7).minimize(tf.gather(table, [1])))
    assert "+ [0, −9.535e−8] ≈ [100, 100]" in texts(trace)[-1]


@pytest.mark.parametrize("optimizer", [tf.train.GradientDescentOptimizer, tf.train.RMSPropOptimizer])
def test_a_lost_step_on_a_large_array_of_one_number_is_no_equality(optimizer):
    w = tf.Variable(np.full((9, 9), 100, "f"))
    assert texts(traced(optimizer(1e-7).minimize(tf.reduce_sum(w))))[-1].endswith("≈ [9×9: all 100]")
    assert texts(traced(w.assign_add(tf.fill((9, 9), 0.001))))[-1].endswith("= [9×9: all 100.001]")
