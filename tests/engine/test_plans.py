"""What `sess.plan` says of each pass, and that a repeated run is that plan."""

import tracemalloc

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2
from flowlab.ops.math.powers import EXP

SOFT = tf.ConfigProto(allow_soft_placement=True)


@pytest.fixture
def options():
    yield tf.config.optimizer.set_experimental_options
    named = tf.config.optimizer.get_experimental_options()
    tf.config.optimizer.set_experimental_options(dict.fromkeys(named))


def example(device=""):
    x = tf.placeholder(tf.float32, [1000])
    with tf.device(device):
        c = tf.constant(2.0) * tf.constant(3.0)
        a, b = tf.exp(x), tf.exp(x)
        y = tf.reduce_sum(tf.tanh(a * c) + b * 1)
    tf.sin(x)
    return y, {x: np.linspace(-1, 1, 1000)}


def types(plan):
    return [op.type for op in plan.operations if op.type not in ("Const", "Placeholder")]


def declined(plan):
    return {note.node: note.text for each in plan.passes for note in each.declined}


def test_each_pass_does_its_part():
    y, feeds = example()
    plan = tf.Session().plan(y, feeds)
    assert [(each.name, each.before, each.after) for each in plan.passes] == [
        ("prune", 13, 12),
        ("fold constants", 12, 10),
        ("merge duplicates", 10, 9),
        ("simplify", 9, 7),
        ("plan memory", 7, 7),
        ("place", 7, 7),
    ]
    assert types(plan) == ["Exp", "Mul", "Tanh", "AddV2", "Sum"]
    assert (plan.total_bytes, plan.peak_bytes) == (16_000, 12_000)
    assert [len(buffer.stays) for buffer in plan.buffers] == [1, 2, 1]
    assert plan.source == flowlab.plan_source(tf.Session(), y, feeds) and plan.transfers == []


@pytest.mark.parametrize("language", ["en", "ko"])
def test_every_node_that_goes_has_a_reason(language):
    flowlab.set_language(language)
    for each in tf.Session().plan(*example()).passes:
        gone = {op.node for op in each.given.operations} - {op.node for op in each.result.operations}
        assert gone <= {note.node for note in each.changes}
        sentences = [each.title, each.text, each.why_safe, *(note.text for note in each.result.notes)]
        assert all(any("가" <= c <= "힣" for c in text) == (language == "ko") for text in sentences)


def test_planning_runs_nothing():
    count, calls = tf.Variable(0), []
    session = tf.Session()
    session.run(count.initializer)
    plan = session.plan([count.assign_add(1), tf.py_func(lambda: calls.append(1), [], [], stateful=False)])
    assert plan.source and (session.run(count), calls) == (0, [])


@pytest.fixture
def exponentials(monkeypatch):
    """Every call of `np.exp`, by the executor or by generated code."""
    calls, exp = [], np.exp

    def counting(x, **kwargs):
        calls.append(x)
        return exp(x, **kwargs)

    monkeypatch.setattr(np, "exp", counting)
    monkeypatch.setattr(EXP, "kernel", counting)
    return calls


@pytest.mark.parametrize("merging", [True, False])
@pytest.mark.parametrize("where", ["top", "branch", "loop", "call"])
def test_a_repeated_run_executes_the_plan_that_is_shown(where, merging, exponentials):
    def twice(x):
        return tf.exp(x) - tf.exp(x)

    x = tf.placeholder(tf.float32, [None])
    y = {
        "top": lambda: twice(x),
        "branch": lambda: tf.cond(x[0] > 0, lambda: twice(x), lambda: x),
        "loop": lambda: tf.while_loop(lambda i, h: i < 1, lambda i, h: (i + 1, twice(h)), [0, x])[1],
        "call": lambda: tf2.function(twice)(x),
    }[where]()
    settings = tf.OptimizerOptions(
        opt_level=tf.OptimizerOptions.L0, do_common_subexpression_elimination=merging
    )
    session = tf.Session(config=tf.ConfigProto(graph_options=tf.GraphOptions(optimizer_options=settings)))
    plan = session.plan(y, {x: [1, 2]})
    plans = [plan, *(inner for held in plan.inner.values() for inner in held.values())]
    for _ in range(10):
        exponentials.clear()
        session.run(y, {x: [1, 2]})
    assert len(exponentials) == sum(types(each).count("Exp") for each in plans) == (1 if merging else 2)


def test_after_many_shapes_the_plan_for_any_shape_is_shown():
    x = tf.placeholder(tf.float32, [None])
    size, session = tf.size(x), tf.Session()
    assert types(session.plan(size, {x: np.ones(50)})) == []
    for length in range(20):
        session.run(size, {x: np.ones(length)})
    assert types(session.plan(size, {x: np.ones(50)})) == ["Size"]


@pytest.mark.parametrize(
    ("build", "word"),
    [
        (lambda x: x + 0, "−0.0"),
        (lambda x: x * 0, "NaN"),
        (lambda x: tf.cast(x, tf.int32) * 0, "shape"),
        (lambda x: tf.complex(x, x) * 0, "NaN"),
        (lambda x: x * tf.ones([2, 3]), "broadcast"),
        (lambda x: tf.complex(x, x) * 1, "complex"),
        (lambda x: tf.random_normal([3], seed=1), "random"),
        (lambda x: tf.log(0.0), "infinity"),
        (lambda x: tf.zeros([300, 300]), "large"),
        (lambda x: tf.py_func(np.sin, [1.0], tf.float32, stateful=False), "your code"),
    ],
)
def test_a_tempting_rewrite_is_declined_with_its_reason(build, word):
    x = tf.placeholder(tf.float32, [3])
    y = build(x)
    plan = tf.Session().plan(y, {x: [1, 2, 3]})
    assert y.op in [op.node for op in plan.operations] and word in declined(plan)[y.op]


@pytest.mark.parametrize(
    "build",
    [
        lambda x: tf.exp(x) + 0,
        lambda x: tf.cast(x, tf.int32) + 0,
        lambda x: tf.sin(x) - 0,
        lambda x: tf.ones([3]) * tf.sin(x),
        lambda x: tf.reshape(tf.stop_gradient(tf.sin(x) / 1), [-1]),
    ],
)
def test_an_op_that_changes_nothing_goes(build):
    x = tf.placeholder(tf.float32, [None])
    assert len(types(tf.Session().plan(build(x), {x: [1, 2, 3]}))) == 1


def test_randomness_state_and_feeds_are_neither_merged_nor_folded():
    count, two = tf.Variable(0), tf.constant(2.0)
    noise, doubled = tf.random_normal([]) - tf.random_normal([]), two * 2
    fetches, session = [noise, doubled, count.assign_add(1), count.assign_add(1)], tf.Session()
    session.run(count.initializer)
    results = [session.run(fetches, {two: fed}) for fed in range(12)]
    assert len({each[0] for each in results}) == 12 and results[-1][1] == 22 and session.run(count) == 24
    reasons = declined(session.plan(fetches, {two: 1}))
    assert "no constant" in reasons[doubled.op] and "not merged" in reasons[fetches[-1].op]


def test_a_whole_number_times_zero_is_not_kept_for_a_shape_that_it_lacks():
    count = tf.placeholder(tf.int32, [])
    assert declined(tf.Session().plan(count * 0, {count: 1})) == {}


def test_joined_strings_keep_their_order():
    a, b = tf.placeholder(tf.string), tf.placeholder(tf.string)
    assert tf.Session().plan([a + b, b + a, a + ""], {a: "a", b: "b"}).run() == [b"ab", b"ba", b"a"]


def test_a_nan_is_reported_with_its_input_though_its_twin_is_masked_and_buffers_are_reused():
    x = tf.placeholder(tf.float32, [1000])
    masked = tf.where(x > 0, tf.log(tf.negative(-x)), x)
    bare = tf.log(tf.negative(-x))
    session = tf.Session()
    for _ in range(10):
        session.run([masked, bare], {x: np.ones(1000)})
    with pytest.warns(flowlab.MistakeWarning, match=r"`bare`.*[-−]3"):
        session.run([masked, bare], {x: np.full(1000, -3)})


def test_the_planned_peak_of_a_training_step_is_near_the_measured_one():
    x = h = tf.placeholder(tf.float32, [None, 28, 28, 1])
    for channels in ((1, 16), (16, 8)):
        h = tf.nn.conv2d(h, tf.Variable(tf.random_normal([3, 3, *channels], stddev=0.1)), 1, "SAME")
        h = tf.nn.max_pool(tf.nn.relu(h), 2, 2, "SAME")
    step = tf.train.GradientDescentOptimizer(0.01).minimize(tf.reduce_mean(tf.square(h)))
    session, feeds = tf.Session(), {x: np.ones((64, 28, 28, 1), np.float32)}
    session.run(tf.global_variables_initializer())
    plan, weights = session.plan(step, feeds), session.run(tf.trainable_variables()[0])
    assert plan.unsized == [] and plan.peak_bytes < 0.7 * plan.total_bytes
    assert plan.peak_bytes <= plan.measure_peak_bytes() < 1.15 * plan.peak_bytes
    assert (session.run(tf.trainable_variables()[0]) == weights).all()


@pytest.mark.parametrize("optimizer", [tf.train.GradientDescentOptimizer, tf.train.AdamOptimizer])
def test_the_planned_peak_counts_the_new_values_of_variables(optimizer):
    x = h = tf.placeholder(tf.float32, [None, 400])
    for _ in range(2):
        h = tf.nn.relu(h @ tf.Variable(tf.random_normal([400, 400], stddev=0.05)))
    step = optimizer(0.01).minimize(tf.reduce_mean(h))
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    plan = session.plan(step, {x: np.ones((8, 400), np.float32)})
    assert plan.peak_bytes == 3 * 400 * 400 * 4  # Both gradients, and one new value.
    assert plan.peak_bytes <= plan.measure_peak_bytes() < 1.05 * plan.peak_bytes


@pytest.mark.parametrize(
    "through",
    [
        lambda x: tf.cond(x[0] > 0, lambda: tf.sin(x), lambda: tf.cos(x)),
        lambda x: tf.while_loop(lambda i, h: i < 2, lambda i, h: (i + 1, tf.sin(h)), [0, x])[1],
        lambda x: tf2.function(tf.sin)(x),
        lambda x: x + tf.log(0.0),
    ],
    ids=["branch", "loop", "call", "infinity"],
)
def test_sizes_stay_known_after_what_only_the_run_can_compute(through):
    x = tf.placeholder(tf.float32, [1000])
    plan = tf.Session().plan(tf.exp(through(x)), {x: np.ones(1000)})
    assert (plan.unsized, plan.total_bytes) == ([], 8000)


def test_arrays_that_are_left_out_are_owned_up_to():
    x, session = tf.placeholder(tf.float32, [1000]), tf.Session()
    words, chosen = tf.as_string(x), tf.where(x > 0)
    plan = session.plan([words, chosen])
    assert (plan.unsized, plan.total_bytes) == ([words, chosen], 1000)
    assert "2 arrays are left out" in plan.passes[-2].text
    assert "no arrays to plan" in session.plan(tf.reduce_sum(x)).passes[-2].text
    with pytest.raises(ValueError, match="without feeds"):
        plan.run({x: np.ones(1000)})


@pytest.mark.parametrize(
    ("build", "value"),
    [
        (lambda: tf.constant("x") + "y", "b'xy'"),
        (lambda: -tf.constant([0.0, 2.5]), "[−0.0, −2.5]"),
        (lambda: tf.constant([[1.0], [2.0]]) / 10, "[[0.1], [0.2]]"),
        (lambda: tf.range(9), "[…] (9,)"),
    ],
)
def test_a_folded_value_is_written_as_numbers_are(build, value):
    folded = build()
    assert tf.Session().plan(folded).passes[1].changes[0].text.endswith(f"folded into {value}.")


def test_the_measured_peak_has_no_part_of_compiling_a_body():
    x = tf.placeholder(tf.float32, [1000])
    y = tf.while_loop(lambda i, h: i < 5, lambda i, h: (i + 1, tf.sin(tf.sin(tf.sin(h)))), [0, x])[1]
    plan = tf.Session().plan(y, {x: np.ones(1000)})
    assert 8000 < plan.measure_peak_bytes() < 16_000


@pytest.mark.parametrize("planned", [True, False])
def test_a_repeated_run_takes_the_memory_that_was_planned(planned, options):
    options({"memory_optimization": planned})
    x = y = tf.placeholder(tf.float32, [50_000])
    for _ in range(5):
        y = tf.tanh(y) + tf.sin(y)
    total, session, feeds = tf.reduce_sum(y), tf.Session(), {x: np.ones(50_000, np.float32)}
    for _ in range(10):
        session.run(total, feeds)
    tracemalloc.start()
    session.run(total, feeds)
    measured = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert session.plan(total, feeds).peak_bytes == (3 if planned else 15) * 200_000
    assert measured == pytest.approx(session.plan(total, feeds).peak_bytes, rel=0.02)


@pytest.mark.parametrize(
    ("setting", "off"),
    [
        ({"constant_folding": False}, ["fold constants"]),
        ({"common_subgraph_elimination": False}, ["merge duplicates"]),
        ({"arithmetic_optimization": False, "remapping": False}, ["simplify"]),
        ({"disable_meta_optimizer": True}, ["fold constants", "merge duplicates", "simplify"]),
    ],
)
def test_options_switch_passes_off(setting, off, options):
    session, (y, feeds) = tf.Session(), example()
    expected = session.run(y, feeds)
    options(setting)
    plan = session.plan(y, feeds)
    assert [each.name for each in plan.passes if each.before == each.after][:-2] == off
    assert [each.name for each in plan.passes if each.skipped] == off and plan.run() == expected
    assert setting.items() <= tf2.config.optimizer.get_experimental_options().items()


def test_an_option_reaches_a_function_that_is_compiled_already(options, exponentials):
    twice = tf2.function(lambda x: tf2.exp(x) - tf2.exp(x))
    for merging, count in ((True, 1), (False, 2), (True, 1)):
        options({"common_subgraph_elimination": merging})
        for _ in range(10):
            exponentials.clear()
            twice(tf2.ones([2]))
        assert len(exponentials) == count == types(twice.plan(tf2.ones([2]))).count("Exp")


@pytest.mark.parametrize("owner", ["session", "function"])
def test_a_plan_keeps_the_switches_that_it_was_made_with(owner, options, exponentials):
    count, session = tf2.Variable(0) if owner == "function" else tf.Variable(0), tf.Session()

    def twice(x):
        return (
            tf.exp(x) - tf.exp(x),
            tf.cond(x > 0, lambda: tf.sin(x) - tf.sin(x), lambda: x),
            count.assign_add(1),
        )

    x, plans = tf.placeholder(tf.float32, []), {}
    if owner == "session":
        session.run(count.initializer)
    for merging in (False, True):
        options({"common_subgraph_elimination": merging})
        is_session = owner == "session"
        plans[merging] = (
            session.plan(twice(x), {x: 1}) if is_session else tf2.function(twice).plan(tf2.ones([]))
        )
    for runs, (merging, plan) in enumerate(plans.items(), 1):
        exponentials.clear()
        assert int(plan.run()[2]) == runs
        [branches] = plan.with_pass(lambda given: given).inner.values()
        assert len(exponentials) == types(branches["then_branch"]).count("Sin") == (1 if merging else 2)


def test_a_bad_option_changes_nothing(options):
    before = tf.config.optimizer.get_experimental_options()
    with pytest.raises(ValueError, match="constant_folding"):
        options({"arithmetic_optimization": False, "constant_foldng": False})
    with pytest.raises(NotImplementedError, match="auto_mixed_precision"):
        options({"auto_mixed_precision": True})
    assert tf.config.optimizer.get_experimental_options() == before


def test_each_edge_between_devices_is_a_transfer():
    y, feeds = example("/gpu:0")
    plan = tf.Session(config=SOFT).plan(y, feeds)
    cpu, gpu = plan.devices
    assert [transfer[:4] for transfer in plan.transfers] == [(*feeds, cpu, gpu, 4000), (y, gpu, cpu, 4)]
    assert "computes on the CPU" in plan.passes[-1].text
    with pytest.raises(tf.errors.InvalidArgumentError, match="allow_soft_placement"):
        tf.Session().plan(y, feeds).run()


def test_a_variable_stays_on_its_device_and_one_transfer_serves_all_readers():
    with tf.device("/job:localhost/cpu:0"):
        w = tf.Variable(np.ones(10, np.float32))
    with tf.device("/device:GPU:0"):
        value = tf.identity(w)
        update = w.assign_sub(tf.sin(value) * tf.cos(value))
    plan = tf.Session(config=SOFT).plan(update.op)
    assert [(each.source[8:], each.bytes) for each in plan.transfers] == [("CPU:0", 40), ("GPU:0", 40)]
    assert [[op.type for op in wave] for wave in plan.waves][2:] == [["Sin", "Cos"], ["Mul"], ["AssignSub"]]


def test_a_write_is_in_no_wave_with_another_use_of_its_variable():
    v, w = tf2.Variable(1.0), tf2.Variable(1.0)

    @tf2.function
    def swap():
        old = v.read_value()
        v.assign(2.0)
        w.assign(2.0)
        return old

    waves = [[op.type for op in wave] for wave in swap.plan().waves]
    assert waves == [["ReadVariableOp", "Assign"], ["Assign"]]


def test_a_function_and_its_traces_have_plans():
    scale = tf2.Variable(2.0)

    @tf2.function
    def f(x, power=2):
        return {"y": (x**power + x**power) * 1 * scale}

    x = tf2.constant([1.0, 2.0])
    concrete = f.get_concrete_function(tf2.TensorSpec([None]))
    for plan in (f.plan(x), f.plan(tf2.TensorSpec([2])), concrete.plan(), concrete.plan(x)):
        assert types(plan) == ["Pow", "AddV2", "ReadVariableOp", "Mul"]
        assert plan.run(x)["y"].numpy().tolist() == [4, 16]
    with pytest.raises(ValueError, match="no values"):
        concrete.plan().run()


HOLDERS = {
    "loop": lambda work, x: tf.while_loop(lambda i, h: i < 2, lambda i, h: (i + 1, work(h)), [0, x])[1],
    "branch": lambda work, x: tf.cond(x[0] > 0, lambda: work(x), lambda: x),
    "call": lambda work, x: tf2.function(work)(x),
    "nested": lambda work, x: HOLDERS["branch"](lambda h: HOLDERS["loop"](work, h), x),
}


def journeys(plan):
    return [(x.source[8:11], x.destination[8:11], x.bytes, x.inside is not None) for x in plan.transfers]


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
def test_transfers_inside_a_body_are_counted_once(holder):
    def work(value):
        with tf.device("/gpu:1"):
            return tf.exp(value) + tf.exp(value)

    x = tf.placeholder(tf.float32, [None])
    plan = tf.Session().plan(holder(work, x), {x: np.ones(10)})
    sizes = {each.bytes for each in plan.transfers}
    assert journeys(plan) == [("CPU", "GPU", *sizes, True), ("GPU", "CPU", *sizes, True)] and sizes == {40}
    assert plan.passes[-1].text.startswith("2 transfers") and "each time" in plan.transfers[0].text


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
def test_a_body_works_on_the_device_of_its_node_and_leaves_a_variable_where_it_is(holder):
    x, w = tf.placeholder(tf.float32, [10]), tf.Variable(2.0)
    with tf.device("/gpu:0"):
        alone, weighted = holder(tf.exp, x), holder(lambda value: value * w, x)
    there_and_back = [("CPU", "GPU", 40, False), ("GPU", "CPU", 40, False)]
    plan = tf.Session().plan(alone, {x: np.ones(10)})
    assert journeys(plan) == there_and_back
    assert not any(each.transfers for held in plan.inner.values() for each in held.values())
    plan = tf.Session().plan(weighted, {x: np.ones(10)})
    assert journeys(plan) == [*there_and_back, ("CPU", "GPU", 4, True)]


@pytest.mark.parametrize(
    ("choose", "taken"),
    [
        (lambda x, sin, cos: tf.cond(tf.constant(3) > 2, sin, cos), "Sin"),
        (lambda x, sin, cos: tf.cond(tf.size(x) > 2, sin, cos), "Cos"),
        (lambda x, sin, cos: tf.switch_case(tf.constant(7), [sin, sin, cos]), "Cos"),
        (lambda x, sin, cos: tf.case([(tf.size(x) > 5, cos), (tf.size(x) > 1, sin)], cos), "Sin"),
    ],
)
def test_a_choice_that_is_known_leaves_a_call_of_one_branch(choose, taken):
    x, session = tf.placeholder(tf.float32, [None]), tf.Session()
    y = choose(x, lambda: tf.sin(x), lambda: tf.cos(x))
    plan = session.plan(y, {x: [1, 2]})
    assert [op.type for op in plan.operations] == ["Placeholder", "PartitionedCall"]
    assert types(plan.inner[y.op]["function"]) == [taken]
    fetches = [y, *tf.gradients(y, x)]
    for size in [2] * 10 + [1, 3, 6, 7, 8, 2]:
        feeds = {x: np.arange(size)}
        np.testing.assert_array_equal(session.run(fetches, feeds), session.trace(fetches, feeds).result)


def test_a_branch_that_is_known_reports_as_it_did_and_a_fed_choice_stays():
    x, on, session = tf.placeholder(tf.float32), tf.placeholder_with_default(True, []), tf.Session()
    y = tf.cond(tf.constant(True), lambda: tf.log(x) + [1.0, 2.0], lambda: x)
    messages = set()
    for _ in range(12):
        with pytest.raises(tf.errors.InvalidArgumentError) as caught:
            session.run(y, {x: [1, 2, 3]})
        messages.add(str(caught.value))
    assert len(messages) == 1
    with pytest.warns(flowlab.MistakeWarning, match=r"log.*[-−]3"):
        session.run(y, {x: -3})
    assert types(session.plan(tf.cond(on, lambda: x, lambda: -x), {x: 1, on: True})) == ["If"]


def test_duplicates_merge_on_each_device():
    x = tf.placeholder(tf.float32, [3])
    here = tf.exp(x)
    with tf.device("/gpu:0"):
        first, second = tf.exp(x), tf.exp(x)
    merging = tf.Session().plan([here, first, second], {x: np.zeros(3)}).passes[2]
    assert [(note.node, note.facts["twin"]) for note in merging.changes] == [(second.op, first.op)]
    assert [(note.node, note.facts["twin"]) for note in merging.declined] == [(first.op, here.op)]
