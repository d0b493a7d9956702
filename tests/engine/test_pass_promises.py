"""No pass changes a result, to the last bit and the sign of a zero, or an array that anybody holds."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2

pytestmark = pytest.mark.filterwarnings("ignore::flowlab.MistakeWarning")

SWITCHES = (
    "constant_folding",
    "common_subgraph_elimination",
    "arithmetic_optimization",
    "memory_optimization",
)
SIDE = 20  # Large enough for buffers to be reused.
AWKWARD = [0.0, -0.0, 1.0, -1.0, np.inf, -np.inf, np.nan, 1e-42, 3e38]


def constant(like, value, shape=()):
    return tf.constant(np.full(shape, value), like.dtype)


def through_a_loop(a, b):
    return tf.while_loop(lambda i, h: i < 2, lambda i, h: (i + 1, (h * 1 - h * 1) + h + 0), [0, a])[1]


LINKS = [
    lambda a, b: a + b,
    lambda a, b: (a + b) - (b + a),
    lambda a, b: a - b,
    lambda a, b: (a * b) + (b * a),
    lambda a, b: a / b,
    lambda a, b: 1 / tf.maximum(a, b) - 1 / tf.maximum(b, a),
    lambda a, b: tf.minimum(a, b),
    lambda a, b: tf.add_n([a, a * a, -a]) - tf.add_n([-a, a, a * a]),
    lambda a, b: a * 1,
    lambda a, b: 1 / a,
    lambda a, b: a / 1,
    lambda a, b: a * 0,
    lambda a, b: a + 0,
    lambda a, b: 0 - a,
    lambda a, b: a - 0,
    lambda a, b: a + constant(a, -0.0),
    lambda a, b: a - constant(a, -0.0),
    lambda a, b: a * constant(a, 1, [SIDE, SIDE]),
    lambda a, b: a * tf.ones_like(b),
    lambda a, b: tf.zeros_like(b) + tf.exp(a),
    lambda a, b: tf.square(a) + 0,
    lambda a, b: tf.abs(a) + 0,
    lambda a, b: tf.nn.relu(a) + 0,
    lambda a, b: a * (constant(a, 3) - constant(a, 2)),
    lambda a, b: a + tf.log(constant(a, 0)),
    lambda a, b: a * tf.cast(tf.size(b), a.dtype),
    lambda a, b: tf.tanh(a),
    lambda a, b: tf.tanh(tf.tanh(tf.tanh(a))),
    lambda a, b: tf.nn.relu(-a),
    lambda a, b: tf.identity(a),
    lambda a, b: tf.cast(tf.cast(a, tf.float64), a.dtype),
    lambda a, b: tf.reshape(a, tf.shape(a)),
    lambda a, b: tf.reshape(tf.reshape(a, [-1]), tf.shape(a)),
    lambda a, b: tf.transpose(a),
    lambda a, b: tf.split(a, 1)[0],
    lambda a, b: tf.identity_n([a, b])[1],
    lambda a, b: tf.matmul(a, b, transpose_b=True),
    lambda a, b: a - tf.reduce_mean(b, 0),
    lambda a, b: tf.TensorArray(a.dtype, 1).write(0, a).read(0),
    lambda a, b: tf.cond(tf.size(a) > 0, lambda: a, lambda: a * 1),
    through_a_loop,
]
recent = st.integers(1, 4)
programs = st.lists(st.tuples(st.sampled_from(LINKS), recent, recent), min_size=6, max_size=16)


def session_with(passes):
    config = tf.ConfigProto()
    for option in set(SWITCHES) - set(passes):
        setattr(config.graph_options.rewrite_options, option, config.graph_options.rewrite_options.OFF)
    return tf.Session(config=config)


def built(program, *inputs):
    made = list(inputs)
    for link, first, second in program:
        try:
            made.append(link(made[-first % len(made)], made[-second % len(made)]))
        except ValueError:  # The static shapes do not fit.
            made.append(made[-1])
    return [made[-1], made[-3], made[len(made) // 2], tf.reduce_sum(made[-2])]


def array(random, shape, dtype):
    values = random.normal(size=shape)
    if random.random() < 0.6:
        values = np.where(random.random(shape) < 0.3, random.choice(AWKWARD, shape), values)
    return np.asarray(values, dtype, order=random.choice(["C", "F"]))


def outcome(run):
    try:
        return run()
    except tf.errors.InvalidArgumentError as error:
        return error.op, str(error)


def assert_identical(actual, expected):
    if isinstance(expected, tuple):
        assert actual == expected
        return
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
        assert (np.signbit(ours) == np.signbit(theirs))[~np.isnan(theirs)].all()


def as_written(session, fetches, feeds):
    with flowlab.record():  # A recorded run uses the executor's loop, in bodies too.
        return session.run(fetches, feeds)


@pytest.mark.parametrize("passes", [*([one] for one in SWITCHES), SWITCHES], ids=[*SWITCHES, "all"])
@settings(max_examples=25, phases=[Phase.generate])
@given(program=programs, dtype=st.sampled_from([np.float32, np.float64]), seed=st.integers(0, 999))
def test_a_pass_changes_no_result_and_no_error(passes, program, dtype, seed):
    random, square = np.random.default_rng(seed), (SIDE, SIDE)
    with tf.Graph().as_default(), session_with(passes) as session:
        x, y = tf.placeholder(dtype), tf.placeholder(dtype)
        fetches, held = built(program, x, y), []
        plan = None
        # More sets of shapes than are compiled one by one. The last two may not fit.
        for shapes in [(square, square)] * 2 + [
            (square, (1, SIDE)),
            ((SIDE, 1), square),
            (square, ()),
            ((2,), (3,)),
        ]:
            feeds = {x: array(random, shapes[0], dtype), y: array(random, shapes[1], dtype)}
            held += [(value, value.copy()) for value in feeds.values()]
            plan = plan or session.plan(fetches, feeds)
            actual = outcome(lambda: plan.run(feeds))  # noqa: B023
            assert_identical(actual, outcome(lambda: as_written(session, fetches, feeds)))  # noqa: B023
            held += [(value, value.copy()) for value in actual if isinstance(value, np.ndarray)]
        assert_identical(*map(list, zip(*held, strict=True)))


@settings(max_examples=40, phases=[Phase.generate])
@given(before=programs, after=programs, seed=st.integers(0, 999))
def test_a_false_shape_in_the_middle_of_a_run_changes_no_result(before, after, seed):
    random, square = np.random.default_rng(seed), (SIDE, SIDE)
    with tf.Graph().as_default(), tf.Session() as session:
        x, fed = tf.placeholder(tf.float32, square), tf.placeholder(tf.float32)
        early = built(before, x, tf.exp(x))
        variable = tf.Variable(tf.zeros(square))
        fetches = built(after, *early[:3], tf.identity(variable)) + built(before, x, tf.exp(x))
        resize, feeds = tf.assign(variable, fed, validate_shape=False), {x: array(random, square, np.float32)}
        plan = session.plan(fetches, feeds)
        for shape in (square, (1, SIDE), square):
            session.run(resize, {fed: array(random, shape, np.float32)})
            assert_identical(outcome(plan.run), outcome(lambda: as_written(session, fetches, feeds)))


@settings(max_examples=40, phases=[Phase.generate])
@given(before=programs, after=programs, seed=st.integers(0, 999))
def test_a_nan_in_the_middle_of_a_run_changes_no_result_and_no_warning(before, after, seed):
    def told(run):
        random, square = np.random.default_rng(seed), (SIDE, SIDE)
        with (
            tf.Graph().as_default(),
            tf.Session() as session,
            warnings.catch_warnings(record=True) as said,
            patch("flowlab.mistakes.warning._given", {}),  # A line is warned of only once.
        ):
            warnings.simplefilter("always", flowlab.MistakeWarning)
            x, count = tf.placeholder(tf.float32, square), tf.Variable(0)
            session.run(count.initializer)
            early = built(before, x, tf.exp(x))
            with tf.control_dependencies([count.assign_add(1)]):
                root = tf.sqrt(tf.sin(tf.sin(x)))
            fetches = [*built(after, *early[:3], root), *built(before, x, tf.exp(x)), count]
            results = run(session, fetches, {x: random.normal(size=square)})
        return results, [str(each.message).splitlines()[0] for each in said if "NaN" in str(each.message)]

    compiled, written = told(lambda session, *asked: session.plan(*asked).run()), told(as_written)
    assert_identical(compiled[0], written[0])
    assert compiled[1] == written[1]


def test_a_random_op_keeps_its_stream_when_a_nan_stops_a_plan_with_ones_own_pass():
    def drop_abs(plan):
        [op] = [op for op in plan.operations if op.type == "Abs"]
        return plan.replace(op, op.inputs[0])

    x, size = tf.placeholder(tf.float32, []), tf.placeholder(tf.int32, [1])
    fetches = [tf.log(x), tf.random_uniform(tf.abs(size), seed=1)]
    feeds = [{x: value, size: [3]} for value in (1, -1, 1)]
    plan, session = tf.Session().plan(fetches, feeds[0]).with_pass(drop_abs), tf.Session()
    with pytest.warns(flowlab.MistakeWarning, match="NaN"):
        draws = [plan.run(each)[1] for each in feeds]
    assert_identical(draws, [session.run(fetches, each)[1] for each in feeds])


@settings(max_examples=15, phases=[Phase.generate])
@given(program=programs, seed=st.integers(0, 999))
def test_a_function_overwrites_no_argument_result_or_variable(program, seed):
    random = np.random.default_rng(seed)
    variable, held = tf2.Variable(array(random, (SIDE, SIDE), np.float32)), []

    @tf2.function(autograph=False)
    def step(x):
        results = built(program, x, variable.read_value())
        variable.assign(tf.tanh(x))
        return results

    for _ in range(11):
        x = tf2.constant(array(random, (SIDE, SIDE), np.float32))
        held += [(tensor, tensor.numpy()) for tensor in (x, variable.read_value())]
        held += [(tensor, tensor.numpy()) for tensor in step(x)]
    assert_identical([tensor.numpy() for tensor, _ in held], [value for _, value in held])


@pytest.mark.parametrize(
    "view",
    [
        lambda a: a[::-1],
        lambda a: tf.reshape(a, [2, -1]),
        lambda a: tf.split(a, 2)[0],
        lambda a: tf.identity_n([a])[0][1:],
        lambda a: tf.TensorArray(a.dtype, 1).write(0, a).read(0),
        lambda a: tf.cond(tf.size(a) > 0, lambda: a, lambda: -a),
    ],
)
@pytest.mark.parametrize("later", [lambda view: view, tf.reduce_sum], ids=["fetched", "read"])
def test_an_array_is_not_reused_while_a_view_of_it_lives(view, later):
    x = tf.placeholder(tf.float32, [1000])
    viewed = view(tf.exp(x))
    others = tf.cos(tf.sin(tf.sin(x)))
    fetches, feeds, session = [others, later(viewed)], {x: np.linspace(0, 1, 1000)}, tf.Session()
    plan = session.plan(fetches, feeds)
    assert "out=" in plan.source
    assert_identical(plan.run(), as_written(session, fetches, feeds))


def test_a_gradient_reads_what_a_compiled_loop_saved():
    x = tf.placeholder(tf.float64, [200])
    end = tf.while_loop(lambda i, h: i < 20, lambda i, h: (i + 1, tf.tanh(tf.sin(h * h) + x)), [0, x])[1]
    fetches, feeds, session = tf.gradients(end, x), {x: np.linspace(0, 1, 200)}, tf.Session()
    for _ in range(10):
        assert_identical(session.run(fetches, feeds), as_written(session, fetches, feeds))


def test_threads_share_no_buffer():
    x = y = tf.placeholder(tf.float32, [20_000])
    for _ in range(6):
        y = tf.sin(y) + x
    session = tf.Session()
    feeds = [{x: np.full(20_000, number, np.float32)} for number in range(4)]
    assert "out=" in session.plan(y, feeds[0]).source
    expected = [as_written(session, y, each) for each in feeds]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda each: session.run(y, each), feeds * 25))
    assert_identical(results, expected * 25)


SLICES = {
    "every other": lambda x: x[::2, ::2],
    "a corner": lambda x: x[:150, :150],
    "backwards": lambda x: x[::-1],
    "a column": lambda x: x[:, 0],
    "all of it": lambda x: x,
}


@pytest.mark.parametrize("name", SLICES)
@pytest.mark.parametrize("where", ["in the graph", "fed", "an argument"])
def test_a_sum_over_a_copy_of_a_slice_with_gaps(name, where):
    def sums(part):
        return [tf.reduce_sum(part * 1), tf.reduce_sum(tf.exp(part - 0)), tf.reduce_mean(part / 1, 0)]

    cut, x, session = SLICES[name], tf.placeholder(tf.float32), tf.Session()
    function, fetches = tf2.function(sums), sums(cut(x) if where == "in the graph" else x)
    for seed in range(14):
        data = np.random.default_rng(seed).standard_normal((200, 200), np.float32)
        if where == "an argument":
            results, expected = function(cut(tf2.constant(data))), sums(cut(tf2.constant(data)))
        else:
            feeds = {x: cut(data) if where == "fed" else data}
            results, expected = session.run(fetches, feeds), session.trace(fetches, feeds).result
        for result, wanted in zip(results, expected, strict=True):
            np.testing.assert_array_equal(result, wanted)


ROUNDED_ALIKE = {
    "merged factors": lambda x, data: [tf.matmul(tf.tanh(x), tf.tanh(x), transpose_b=True)],
    "a factor that is a copy": lambda x, data: [tf.matmul(tf.transpose(x * 1), x)],
    "stacks": lambda x, data: [tf.matmul(tf.sin(x)[None], tf.sin(x)[None], transpose_b=True)],
    "einsum": lambda x, data: [tf.einsum("ij,kj->ik", tf.sin(x), tf.sin(x))],
    "constants in two layouts": lambda x, data: [
        tf.reduce_sum(x[0, 0] * tf.constant(data.copy(order)), 0) for order in "CF"
    ],
    "complex squares": lambda x, data: [tf.abs(tf.complex(x, tf.sin(x)) ** 2)],
    "the square of a scalar": lambda x, data: [(x[0, 0] * 0 + 1.000244140625) ** 2],
}


@pytest.mark.parametrize("name", ROUNDED_ALIKE)
def test_a_compiled_plan_rounds_as_the_first_run_does(name):
    data = np.random.default_rng(0).standard_normal((30, 20), np.float32)
    x, session = tf.placeholder(tf.float32, data.shape), tf.Session()
    fetches, feeds = ROUNDED_ALIKE[name](x, data), {x: data}
    assert_identical(session.plan(fetches, feeds).run(), session.run(fetches, feeds))


def test_no_two_things_get_one_name_in_the_generated_code():
    x, y = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    weight, session = tf.Variable(2.0, name="opAt"), tf.Session()
    session.run(weight.initializer)
    for feeds in ({x: 3, y: 1}, {x: 0, x.name: 3, y: 1}):
        result = (x - y) * weight
        assert [session.run(result, feeds) for _ in range(10)] == [4] * 10
