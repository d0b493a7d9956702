"""`trace.element`: where one number of a value, a gradient or an updated variable comes from."""

import itertools
import re
from types import SimpleNamespace

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2

SEVEN = [
    [2, 3, 3, 3, 3, 2],
    [0, 0, 0, 1, 3, 1],
    [0, 0, 0, 3, 2, 0],
    [0, 0, 2, 3, 0, 0],
    [0, 0, 3, 1, 0, 0],
    [0, 1, 3, 0, 0, 0],
]
IMAGES = np.float32([SEVEN, np.transpose(SEVEN)])[..., None]
FILTERS = np.float32([[-2, 1, 2], [-1, 2, -2], [1, -1, 1]])[..., None, None] * np.float32([1, -1])


def traced(fetches, feeds=None):
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session.trace(fetches, feeds)


def assert_true_as_printed(element):
    """Type each equation into a calculator, and compare all the digits of its result."""
    for each in element.equations:
        typed = re.sub(r" \(\d+ more terms\)|\d+ zeros", lambda m: "0" * m[0].endswith("zeros"), each.left)
        for old, new in {"−": "-", "×": "*", "²": "**2", "√(": "sqrt(", "√max": "sqrt_max"}.items():
            typed = typed.replace(old, new)
        names = {"exp": np.exp, "log": np.log, "sqrt": np.sqrt, "tanh": np.tanh}
        worked = eval(
            re.sub(r"\|([^|]+)\|", r"abs(\1)", typed), names | {"sqrt_max": lambda *x: max(x) ** 0.5}
        )
        result = each.result.replace("−", "-")
        digits = max(4, len(result.partition("e")[0].replace(".", "").lstrip("-0")))
        if each.sign == "=":
            last_place = 10.0 ** (np.floor(np.log10(abs(float(result)) or 1e-9)) - digits + 1)
            assert abs(worked - float(result)) <= 0.50001 * last_place, each
        else:
            assert each.sign == "≈" and worked == pytest.approx(float(result), rel=1e-2, abs=1e-5), each


@pytest.fixture
def net():
    img = tf.placeholder(tf.float32, (None, 6, 6, 1))
    k = tf.Variable(FILTERS)
    conv = tf.nn.conv2d(img, k, 1, "VALID")
    act = tf.nn.relu(conv)
    pool = tf.nn.max_pool(act, 2, 2, "VALID")
    loss = tf.reduce_sum(pool * np.float32([[1, 2], [-2, -1]])[..., None])
    (slope,) = tf.gradients(loss, k)
    trace = traced(slope, {img: IMAGES})
    return SimpleNamespace(**locals())


def test_a_convolution_is_nine_products(net):
    one = net.trace.element(net.conv, (0, 1, 2, 0))
    assert one.value == 8
    assert one.terms == [0, 1, 6, 0, 6, -4, 2, -3, 0]
    assert one.reads(net.img) == [(0, row, column, 0) for row in (1, 2, 3) for column in (2, 3, 4)]
    assert "rows 1–3, columns 2–4" in one.text and "img[0, 1:4, 2:5, 0]" in one.text
    assert "conv[0, 1, 2, 0] = 0 × (−2) + 1 × 1 + 3 × 2 + " in one.text


def test_a_pool_names_its_winner_and_sees_a_wider_field(net):
    one = net.trace.element(net.pool, (0, 0, 1, 0))
    assert one.terms is None and "wins: act[0, 1, 2, 0]" in one.text
    assert one.reads(net.img) == [(0, row, column, 0) for row in range(4) for column in range(2, 6)]
    assert one.reads(net.pool) == [(0, 0, 1, 0)] and one.reads(net.loss) == []
    assert one.winners.source.element((0, 1, 2, 0)).value == 8


def test_a_filters_gradient_adds_up_each_examples_share(net):
    one = net.trace.element(net.k, (1, 1, 0, 0), gradient=True)
    assert one.value == net.trace.result[1, 1, 0, 0] == sum(one.terms)
    (share,) = one.products
    assert share.terms.shape == (2, 4, 4) and share.by_example[0] == -3
    assert net.trace.element(net.slope, (1, 1, 0, 0)).text == one.text
    upstream = share.columns[-1].read.source
    assert "[act > 0]" in upstream.element((0, 1, 2, 0)).text
    assert "It lost" in net.trace.element(net.act, (0, 0, 2, 0), gradient=True).text


def test_a_gradient_that_the_run_did_not_ask_for(net):
    one = net.trace.element(net.img, (0, 2, 3, 0), gradient=True)
    expected = traced(tf.gradients(net.loss, net.img)[0], {net.img: IMAGES}).result
    assert one.value == expected[0, 2, 3, 0] == sum(one.terms)


def test_korean(net):
    flowlab.set_language("ko")
    assert "1–3행, 2–4열" in net.trace.element(net.conv, (0, 1, 2, 0)).text


@pytest.mark.parametrize("index", [(0, 0, 0), (0, 4, 0, 0), (0, -5, 0, 0), (0, 0.5, 0, 0), "0", None, ()])
def test_a_bad_index_is_refused(net, index):
    with pytest.raises(IndexError, match=r"\(2, 4, 4, 2\)"):
        net.trace.element(net.conv, index)


def test_an_index_may_count_from_the_end_or_be_an_array(net):
    assert net.trace.element(net.conv, np.array([-2, 1, -2, 0])).index == (0, 1, 2, 0)


def test_what_nothing_computed_and_what_has_no_element():
    x = tf.placeholder(tf.float32, [2])
    w = tf.Variable([3.0, 4.0])
    product = x * w
    total = tf.reduce_sum(product)
    nothing = product[:0]
    unused = -total
    count = tf.size(product)
    trace = traced([total, nothing, w, count], {product: [1, 2]})
    assert "It was fed" in trace.element(product, 1).text
    assert "variable" in trace.element(w, 0).text
    assert trace.element(total).terms == [1, 2] and trace.element(total).reads(w) == []
    for ask, error, words in [
        (lambda: trace.element(unused), ValueError, "not needed"),
        (lambda: trace.element(x, 0), ValueError, "fed"),
        (lambda: trace.element(nothing, 0), ValueError, r"\(0,\)"),
        (lambda: trace.element(total.op), TypeError, "total"),
        (lambda: trace.element(count, gradient=True), TypeError, "int32"),
        (lambda: trace.element(w, 0, gradient=True), ValueError, "no gradient"),
        (lambda: trace.element(w, 0, updated=True), ValueError, "did not change"),
        (lambda: trace.element(total, iteration=1), ValueError, "loop"),
        (lambda: trace.element(total, of=total), TypeError, "gradient"),
    ]:
        with pytest.raises(error, match=words):
            ask()


def test_nan_strings_and_integers():
    x = tf.constant([1.0, np.nan, *range(20)])
    words = tf.constant(["가", "b"]) + "!"
    with pytest.warns(Warning, match="cut down"):
        whole = tf.reduce_mean(tf.constant([1, 2]))
    total, best, empty = tf.reduce_sum(x), tf.reduce_max(x), tf.reduce_sum(x[:0])
    backwards = words[::-1]
    trace = traced([total, best, backwards, whole, empty])
    assert "nan + " in trace.element(total).text and np.isnan(sum(trace.element(total).terms))
    assert trace.element(best).winners.at.tolist() == [1]
    assert trace.element(words, 0).terms is None and "'가' + " in trace.element(words, 0).text
    assert trace.element(backwards, 1).reads(words) == [(0,)]
    assert trace.element(whole).terms is None and "(1 + 2) / 2 → 1" in trace.element(whole).text
    assert trace.element(empty).terms == []


def test_an_op_with_no_rule_says_so_and_claims_everything():
    x = tf.constant([[2.0, 0.0], [0.0, 4.0]])
    inverse = tf.linalg.inv(x)
    trace = traced(inverse)
    one, slope = trace.element(inverse, (0, 0)), trace.element(x, (0, 0), gradient=True)
    assert "only its formula" in one.text and one.terms is None and len(one.reads(x)) == 4
    assert "only the formula" in slope.text and slope.terms == [-0.25]


def test_library_calls_are_told_from_their_inputs_to_their_result():
    x = tf.constant(np.float32([[1, 2, 3]]))
    h = tf.layers.dense(
        x, 8, kernel_initializer=tf.ones_initializer(), bias_initializer=tf.ones_initializer()
    )
    thinned = tf.nn.dropout(h, rate=0.5, seed=1)
    trace = traced(thinned)
    assert trace.element(h, (0, 1)).terms == [1, 2, 3, 1]
    assert set(trace.result[0]) == {0, 14}
    for unit, value in enumerate(trace.result[0]):
        one = trace.element(thinned, (0, unit))
        assert ("is kept" if value else "is dropped") in one.text and one.reads(h) == [(0, unit)]


@pytest.mark.parametrize("scale", [1e-3, 1, 300])
def test_no_equation_is_false_as_printed(scale):
    random = np.random.default_rng(0)
    x, w = (tf.Variable(np.float32(random.normal(size=shape) * scale)) for shape in ((3, 12), (12, 4)))
    logits = x @ w
    chances = tf.nn.softmax(logits)
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=[0, 1, 2], logits=logits)
    dense = tf.nn.softmax_cross_entropy_with_logits_v2(np.eye(4, dtype="f")[:3], logits)
    loss = tf.reduce_mean(losses + dense + tf.reduce_sum(chances**2, 1))
    trace = traced(loss)
    for tensor, gradient in itertools.product((logits, chances, losses, dense, loss), (False, True)):
        for index in list(np.ndindex(*tensor.shape.as_list()))[:4]:
            assert_true_as_printed(trace.element(tensor, index, gradient))


def test_a_long_sum_shows_its_largest_terms():
    total = tf.reduce_sum(tf.range(1.0, 101.0))
    one = traced(total).element(total)
    assert len(one.terms) == 100
    assert "95 + 96 + 97 + 98 + 99 + 100 + 4465 (94 more terms) = 5050" in one.text


def recurrence(x, w, steps=3):
    inner = []

    def body(t, h):
        inner.append(h * w + x[t])
        return t + 1, inner[-1]

    return tf.while_loop(lambda t, h: t < steps, body, (0, tf.ones(2)))[1], inner[-1]


def test_inside_a_loop():
    x, w = tf.constant([[1.0, 2], [3, 4], [5, 6]]), tf.Variable([2.0, 3])
    last, h = recurrence(x, w)
    trace = traced(tf.gradients(last, w))
    assert [trace.element(h, 0, iteration=n).terms for n in (1, 2, 3)] == [[2, 1], [6, 3], [18, 5]]
    assert trace.element(h, 0, iteration=2).reads(x) == [(0, 0), (1, 0)]
    assert trace.element(last, 1).reads(h, iteration=1) == [(1,)]
    assert trace.element(h, 0, iteration=1).reads(h, iteration=2) == []
    assert trace.element(h, 0, gradient=True, iteration=1).value == 4
    shared = trace.element(w, 0, gradient=True)
    assert shared.terms == [9, 6, 4] and "(t = 1)" in shared.text
    with pytest.raises(ValueError, match="last in 3"):
        trace.element(h, 0, iteration=4)


def test_a_long_loop_reads_no_more_than_a_short_one():
    x, w = tf.ones((140, 2)), tf.Variable([1.0, 1])
    last, h = recurrence(x, w, 140)
    trace = traced(last)
    assert trace.element(last, 0).reads(x) == [(t, 0) for t in range(140)]
    assert trace.element(h, 1, iteration=70).reads(x) == [(t, 1) for t in range(70)]


def test_the_skipped_middle_of_a_long_loop_never_hides_a_read(monkeypatch):
    monkeypatch.setattr("flowlab.explain.runs.saved_values.MOST_UNROLLED", 100)
    x, w = tf.ones((140, 2)), tf.Variable([1.0, 1])
    last, _ = recurrence(x, w, 140)
    trace = traced(tf.gradients(last, w))
    slope = trace.element(w, 0, gradient=True)
    assert sum(slope.terms) == slope.value == trace.result[0][0]
    assert set(slope.reads(x)) >= {(t, 0) for t in range(139)} <= set(trace.element(last, 0).reads(x))


def test_a_branch_that_was_not_taken():
    a, b = tf.Variable([1.0]), tf.Variable([2.0])
    chosen = tf.cond(tf.constant(True), lambda: a * 3, lambda: b * 5)
    trace = traced(tf.gradients(chosen, [a, b]))
    assert trace.element(a, 0, gradient=True).terms == [3]
    idle = trace.element(b, 0, gradient=True)
    assert idle.value == sum(idle.terms) == 0 and "not taken" in idle.text


@pytest.mark.parametrize(
    "choose",
    [
        lambda gate, *branches: tf.cond(gate[1] > 0, *branches),
        lambda gate, *branches: tf.switch_case(tf.cast(gate[1] < 0, tf.int32), list(branches)),
        lambda gate, first, other: tf.cond(
            tf.constant(True), lambda: tf.cond(gate[1] > 0, first, other), other
        ),
    ],
)
def test_a_branch_reads_the_condition_that_chose_it(choose):
    gate, a, b = tf.constant([-1.0, 1.0]), tf.Variable([1.0, 2.0]), tf.Variable([3.0, 4.0])
    beside = a + 1
    chosen = choose(gate, lambda: a * 3, lambda: b * 5)
    trace = traced([beside, tf.gradients(chosen, [a, b])])
    one = trace.element(chosen, 0)
    assert (one.reads(gate), one.reads(a), one.reads(b)) == ([(1,)], [(0,)], [])
    assert trace.element(a, 0, gradient=True).reads(gate) == [(1,)]
    assert trace.element(b, 0, gradient=True).reads(gate) == [(1,)]
    assert trace.element(beside, 0).reads(gate) == []


def test_an_op_that_shows_only_its_formula_reads_what_its_gradient_reaches():
    matrices, x = tf.constant(np.float32([np.eye(2), np.eye(2)])), tf.constant([[0.0, 0, 3], [4, 5, 6]])
    inverses, solved = tf.linalg.inv(matrices), tf.linalg.solve(matrices[0], x)
    products, singular = tf.cumprod(x, 1), tf.linalg.det(matrices * 0)
    trace = traced([inverses, solved, products, singular])
    assert trace.element(inverses, (1, 0, 0)).reads(matrices) == [(1, 0, 0), (1, 0, 1), (1, 1, 0), (1, 1, 1)]
    assert trace.element(solved, (0, 2)).reads(x) == [(0, 2), (1, 2)]
    assert {(0, 0), (0, 1), (0, 2)} == set(trace.element(products, (0, 2)).reads(x))
    assert {(0, 0, 0), (0, 0, 1), (0, 1, 0), (0, 1, 1)} <= set(trace.element(singular, 0).reads(matrices))


def test_a_read_after_a_write_sees_what_was_written():
    x, v = tf.constant([1.0, 2.0]), tf.Variable([0.0, 0.0])
    with tf.control_dependencies([v.assign(x * 2)]):
        later = v.read_value() + 1
    trace = traced(later)
    assert trace.element(later, 1).terms == [4, 1] and (1,) in trace.element(later, 1).reads(x)
    assert trace.element(v, 1).value == 0 and trace.element(v, 1, updated=True).value == 4


@pytest.mark.parametrize("wrap", [lambda step: step, tf2.function])
def test_a_training_step_on_a_tape_and_in_a_function(wrap):
    w, optimizer = tf2.Variable([[1.0], [2.0]]), tf2.keras.optimizers.SGD(0.5)

    def step(x):
        with tf2.GradientTape() as tape:
            y = x @ w
            loss = tf2.reduce_sum(y * y)
        optimizer.apply_gradients([(tape.gradient(loss, w), w)])
        return loss

    with flowlab.record() as traces:
        x = tf2.constant([[1.0, 0.0], [3.0, 4.0]])
        wrap(step)(x)
    trace = traces[-1]
    assert trace.element("y", (1, 0)).terms == [3, 8]
    assert trace.element("y", (1, 0)).reads("x") == [(1, 0), (1, 1)]
    assert trace.element(w, (0, 0)).value == 1
    slope = trace.element(w, (0, 0), gradient=True)
    assert slope.terms == [2, 66] and len(slope.reads(w)) == 2
    assert trace.element("y", (1, 0), gradient=True).terms == [11, 11]
    new = trace.element(w, (0, 0), updated=True)
    assert "1 − 0.5 × 68 = −33" in new.text and new.terms == [1, -34] and len(new.reads("x")) == 4


def test_what_a_function_took_and_gave_stand_for_its_tensors():
    x = tf2.constant([1.0, 2.0, 3.0])
    with flowlab.record() as traces:
        y = tf2.function(lambda x: x[1:] + x[:-1])(x)
    assert traces[-1].element(y, 1).terms == [3, 2]
    assert traces[-1].element(y, 1).reads(x) == [(1,), (2,)]
    assert traces[-1].element(x, 1, gradient=True, of=y).terms == [1, 1]


def test_a_loss_is_a_mean_and_no_step_of_a_call_is_told_twice():
    x, labels = tf.constant([[1.0, 4.0], [3.0, 2.0]]), tf.constant([1, 0])
    hot = tf.one_hot(labels, 2)
    loss, clipped = tf.losses.mean_squared_error(hot, x), tf.clip_by_norm(x, 1.0)
    trace = traced([loss, clipped])
    assert trace.element(loss).terms == [1 / 4, 9 / 4, 4 / 4, 4 / 4]
    assert trace.element(hot, (1, 0)).reads(labels) == [(1,)]
    assert trace.element(clipped, (0, 0)).text.count("1 + 16 + 9 + 4 = 30") == 1


def test_a_call_names_what_it_read_of_the_learners_tensors():
    img, k = tf.constant(np.ones((1, 3, 3, 2), "f")), tf.Variable(np.ones((2, 2, 2, 1), "f"))
    apart = tf.nn.depthwise_conv2d(img, k, [1] * 4, "VALID")
    _, variance = tf.nn.moments(img, [1, 2])
    trace = traced([apart, variance])
    one = trace.element(apart, (0, 1, 0, 1))
    assert one.terms == [1] * 4 and "It reads img[0, 1:3, 0:2, 1], k[:, :, 1, 0]." in one.text
    assert "It reads img[0, :, :, 1]." in trace.element(variance, (0, 1)).text


def test_a_gradient_that_goes_back_through_a_feed_and_one_that_is_differentiated():
    x, w = tf.placeholder(tf.float32, [2]), tf.Variable([3.0, 4.0])
    z = x * w
    (first,) = tf.gradients(z * z, w)
    (second,) = tf.gradients(first, w)
    assert "2 × 16 = 32" in traced(first, {x: [1, 2], z: [7, 8]}).element(first, 1).text
    trace = traced(second, {x: [1, 2]})
    assert trace.element(first, 1).value == 32 and sum(trace.element(second, 1).terms) == 8


def test_a_gradient_whose_target_the_run_left_out_is_explained_as_a_value():
    x, w = tf.placeholder(tf.float32, [2]), tf.Variable([3.0, 4.0])
    z = x * w
    first, _ = tf.gradients(z * z, [w, z], grad_ys=np.float32([2, 5]))
    (second,) = tf.gradients(first, w)
    one = traced(second, {x: [1, 2]}).element(first, 1)
    assert one.value == 160 and one.reads(x) == [(1,)]


def test_a_tape_reaches_into_a_function():
    x = tf2.Variable([1.0, 2.0, 3.0])
    with flowlab.record() as traces:
        with tf2.GradientTape() as tape:
            y = tf2.function(lambda x: x[::-1] * x)(x)
        slope = tape.gradient(y, x)
    trace = traces[-1]
    assert trace.element(y, 0).reads(x) == [(0,), (2,)]
    assert trace.element(slope, 0).terms == [3, 3] and trace.element(slope, 0).reads(x) == [(2,)]


V1_OPTIMIZERS = {
    name: lambda name=name: getattr(tf.train, f"{name}Optimizer")(0.1)
    for name in ("GradientDescent", "Adagrad", "Adadelta", "Adam", "RMSProp", "Ftrl", "ProximalAdagrad")
} | {
    "Nesterov": lambda: tf.train.MomentumOptimizer(0.1, 0.9, use_nesterov=True),
    "Momentum": lambda: tf.train.MomentumOptimizer(0.1, 0.9),
    "Centered": lambda: tf.train.RMSPropOptimizer(0.1, centered=True),
}
KERAS_OPTIMIZERS = {
    name: lambda name=name: getattr(tf2.keras.optimizers, name)(0.1)
    for name in ("SGD", "Adagrad", "Adadelta", "Adam", "Adamax", "AdamW", "RMSprop")
} | {
    "momentum": lambda: tf2.keras.optimizers.SGD(0.1, 0.9),
    "amsgrad": lambda: tf2.keras.optimizers.Adam(0.1, amsgrad=True),
}
TABLE = np.float32([[0.3, -1.2], [0.7, 0.4], [1.5, -0.6]])


def table_loss(table, looked_up):
    rows = tf2.nn.embedding_lookup(table, [2, 0, 2]) if looked_up else table
    return tf2.reduce_sum(tf2.square(rows) * np.float32([[1], [2], [3]]))


def check_update(trace, table, new):
    for index in np.ndindex(TABLE.shape):
        one, slope = trace.element(table, index, updated=True), trace.element(table, index, gradient=True)
        assert one.value == new[index] and "only its formula" not in one.text
        assert one.terms is None or sum(one.terms) == pytest.approx(one.value, rel=1e-5)
        assert sum(slope.terms) == pytest.approx(slope.value)
        assert one.reads(table) == [index]
        if not re.search("shrink|ftrl", one.text):
            assert_true_as_printed(one)


@pytest.mark.parametrize("looked_up", [False, True])
@pytest.mark.parametrize("name", V1_OPTIMIZERS)
def test_every_optimizer_of_a_graph(name, looked_up):
    table = tf.Variable(TABLE)
    train, session = V1_OPTIMIZERS[name]().minimize(table_loss(table, looked_up)), tf.Session()
    session.run(tf.global_variables_initializer())
    session.run(train)
    check_update(session.trace(train), table, session.run(table))


@pytest.mark.parametrize("looked_up", [False, True])
@pytest.mark.parametrize("name", KERAS_OPTIMIZERS)
def test_every_optimizer_after_a_tape(name, looked_up):
    table, optimizer = tf2.Variable(TABLE), KERAS_OPTIMIZERS[name]()
    with flowlab.record() as traces:
        for _ in range(2):
            with tf2.GradientTape() as tape:
                loss = table_loss(table, looked_up)
            optimizer.apply_gradients([(tape.gradient(loss, table), table)])
    check_update(traces[-1], table, table.numpy())


def test_a_look_up_and_its_slices():
    table, ids = tf.Variable(TABLE), tf.placeholder(tf.int32, [3])
    rows = tf.nn.embedding_lookup(table, ids)
    (slices,) = tf.gradients(rows * np.float32([[1], [2], [3]]), table)
    trace = traced([rows, slices], {ids: [2, 0, 2]})
    one = trace.element(rows, (2, 1))
    assert one.reads(table) == [(2, 1)] and one.reads(ids) == [(2,)] and "index here is 2" in one.text
    assert trace.element(slices, (2, 0)).terms == [1, 3] and trace.element(slices, (1, 0)).terms == []
    assert trace.element(slices, (1, 0)).reads(ids) == [(0,), (1,), (2,)]


def test_a_learners_own_op():
    cube = flowlab.define_op("cube", lambda x: x**3, derivative=lambda x: 3 * x * x, formula="{x}³")
    flip = flowlab.define_op("flip", lambda x: x[::-1], elements="moves")
    tally = flowlab.define_op(
        "tally", lambda x: np.cumsum(x), gradient=lambda g, x: tf.cumsum(g, reverse=True), elements="linear"
    )
    unknown = flowlab.define_op("unknown", lambda x: x[::-1])
    x = tf.constant([1.0, -2.0, 3.0])
    cubed, flipped, tallied, other = cube(x), flip(x), tally(x), unknown(x)
    trace = traced([cubed, flipped, tallied, other])
    assert "(−2)³ = −8" in trace.element(cubed, 1).text
    assert trace.element(x, 1, gradient=True, of=cubed).terms == [12]
    assert trace.element(flipped, 0).reads(x) == [(2,)]
    assert trace.element(tallied, 1).terms == [1, -2]
    assert len(trace.element(other, 0).reads(x)) == 3
    for kind in "elementwise", "moves", "linear":
        wrong = flowlab.define_op(
            "wrong", lambda x: x[::-1] ** 2 + x, gradient=lambda g, x: g, elements=kind
        )(x)
        with pytest.raises(ValueError, match="does not behave so"):
            traced(wrong).element(wrong, 0)
    with pytest.raises(ValueError, match="elementwise"):
        flowlab.define_op("flip", lambda x: x[::-1], elements="sideways")
    with pytest.raises(TypeError, match="gradient"):
        flowlab.define_op("flip", lambda x: x[::-1], elements="linear")
