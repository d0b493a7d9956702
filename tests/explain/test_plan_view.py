"""What a plan shows, and that it agrees with the plan."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2
from flowlab.scene.blocks import Form, Table, Text
from flowlab.scene.plans import BufferChart, DeviceChart
from flowlab.traces.scenes import scene_of
from flowlab.view.html.plan_charts import chart_html


@pytest.fixture
def plan():
    x = tf.placeholder(tf.float32, [1000])
    with tf.device("/gpu:0"):
        c = tf.constant(2.0) * tf.constant(3.0)
        a = tf.exp(x)
        b = tf.exp(x)
        p = a * c
        q = tf.tanh(p)
        d = b * 1
        s = q + d
        y = tf.reduce_sum(s)
    z = tf.sin(x)  # noqa: F841
    return tf.Session().plan(y, {x: np.zeros(1000)})


def block(panel, kind):
    return next(each for each in panel.blocks if isinstance(each, kind))


def words(panel):
    return " ".join(f"{each.title} {each.text}" for each in panel.blocks if isinstance(each, Text))


def flags(diagram):
    names = {node.id: node.outputs[0].name for node in diagram.nodes if node.outputs}
    return [(names[mark.on], mark.label, mark.steps) for mark in diagram.marks]


def optimized(diagram):
    """For each tensor of the lower graph, those that it is made from."""
    nodes = [node for node in diagram.nodes if node.id in diagram.sections[1].nodes]
    names = {each.id: each.name for node in nodes for each in node.outputs}
    return {
        node.outputs[0].name: [names[edge.source] for edge in diagram.edges if edge.target == node.id]
        for node in nodes
    }


def test_nodes_are_counted_as_drawn_and_the_passes_count_operations(plan):
    scene = scene_of(plan)
    assert [(each.note, len(each.nodes)) for each in scene.diagram.sections] == [
        ("12 nodes for 13 operations", 12),
        ("7 nodes after all passes", 7),
    ]
    assert scene.overview.title == "From 13 operations to 7"
    assert scene.steps[3].outcome == "9 → 7 ops"


def test_each_change_is_flagged_with_its_pass_and_reason(plan):
    assert flags(scene_of(plan).diagram) == [
        ("z", "① not needed: pruned", (0,)),
        ("c", "② constants only: folded into 6", (1,)),
        ("b", "③ same as a: merged", (2,)),
        ("d", "④ changes nothing: dropped", (3,)),
    ]


def test_the_optimized_graph_is_wired_as_the_plan_is(plan):
    expected = {"x": [], "c": [], "a": ["x"], "p": ["a", "c"], "q": ["p"], "s": ["q", "a"], "y": ["s"]}
    assert optimized(scene_of(plan).diagram) == expected


def test_a_loop_is_drawn_as_its_own_plan_leaves_it():
    x = tf.placeholder(tf.float32, [2])
    a = tf.sin(x)
    b = tf.sin(x)

    def body(h):
        e = tf.exp(h)
        f = tf.exp(h)
        s = e + f
        p = s * b
        q = p * 1
        return [q]

    y = tf.while_loop(lambda h: h[0] < 9, body, [a])
    scene = scene_of(tf.Session().plan(y, {x: [1, 2]}))
    assert {name: label for name, label, _ in flags(scene.diagram)} == {
        "b": "③ same as a: merged",
        "f": "③ same as e: merged",
        "q": "④ changes nothing: dropped",
    }
    wires = optimized(scene.diagram)
    assert (wires["s"], wires["p"], wires["y"][-1]) == (["e", "e"], ["s", "a"], "p")
    assert wires.keys().isdisjoint("bfq")
    writers = [node.write.writers for node in scene.diagram.nodes if node.write]
    assert writers == [(body_op,) for body_op in ("while/mul_1", "left while/mul")]
    assert "simplify: Inside branches and loops, it changed 2 operations." in scene.text
    assert "`f` is the same op" in words(scene.steps[2].panel)


def test_a_choice_that_is_known_is_drawn_as_a_call_of_one_branch():
    x = tf.placeholder(tf.float32, [2])
    y = tf.cond(tf.size(x) > 1, lambda: tf.sin(x), lambda: tf.cos(x))
    scene = scene_of(tf.Session().plan(y, {x: [1, 2]}))
    assert ("y", "② always True: one branch left", (1,)) in flags(scene.diagram)
    assert optimized(scene.diagram) == {"x": [], "sin(x)": ["x"], "y": ["sin(x)"]}
    assert scene.diagram.nodes[-1].symbol == "call"
    assert "y = then_branch(x)" in str(block(scene.steps[1].panel, Table).rows)


def test_a_body_draws_its_own_transfers_from_the_device_of_its_node():
    x, w = tf.placeholder(tf.float32, [10]), tf.Variable(2.0)
    with tf.device("/gpu:0"):
        y = tf.while_loop(lambda h: h[0] < 9, lambda h: h * w, [x])
    scene = scene_of(tf.Session().plan(y, {x: np.ones(10)}))
    assert "1 transfer is inside a loop" in words(scene.appendix[1])
    body = scene.answer(block(scene.appendix[2], Form).buttons[-1].request)
    for shown, expected in ((scene, ["40 B", "40 B"]), (body, ["4 B"])):
        chart = block(shown.appendix[1], DeviceChart)
        assert [each.size for each in chart.stations if each.kind == "transfer"] == expected
    assert chart.lanes[chart.stations[-1].lane].label == "GPU:0"


def test_a_read_is_not_taken_for_its_variable():
    v = tf.Variable(1.0)
    doubled = v * 2
    with tf.control_dependencies([doubled]):
        tripled = v * 3
    session = tf.Session()
    for fetch, sentence in (
        (v.initializer, "read(v) is not needed"),
        (tripled, "read(v) repeats an earlier"),
    ):
        plan = session.plan(fetch)
        notes = " ".join(note.text for each in plan.passes for note in (*each.changes, *each.declined))
        for text in (scene_of(plan).text, notes.replace("`", "")):
            assert sentence in text and " v is not needed" not in text


def test_a_step_shows_what_its_pass_rewrote(plan):
    rows = block(scene_of(plan).steps[2].panel, Table).rows
    cells = [[re.sub(r"\[\[forward:|\]\]|\*\*|`", "", cell) for cell in row.cells] for row in rows]
    assert cells == [["a = exp(x)", "a = exp(x)"], ["b = exp(x)", "–"], ["d = b × 1", "d = a × 1"]]


def test_it_says_why_a_tempting_rewrite_was_not_made():
    x = tf.placeholder(tf.float32, [2])
    muted = x * 0
    shifted = x + 0
    scene = scene_of(tf.Session().plan([muted, shifted], {x: [1, 2]}))
    assert [label for _, label, _ in flags(scene.diagram)] == ["④ not always 0: kept", "④ changes −0.0: kept"]
    assert "Tempting, but not done `muted` stays" in words(scene.steps[3].panel)


def test_every_refusal_has_words_for_its_flag():
    x = tf.placeholder(tf.float32, [None])
    whole, imaginary = tf.cast(x, tf.int32), tf.cast(x, tf.complex64)
    with tf.device("/gpu:0"):
        elsewhere = [tf.exp(x), x * 1]
    twins = [(tf.random_uniform([]), tf.py_func(np.sin, [1.0], tf.float32, stateful=False)) for _ in range(2)]
    large, broken = tf.tile([1.0], [70_000]), tf.log(-1.0)
    fetches = [whole * 0, imaginary * 1, x * [[1.0], [1.0]], tf.exp(x), elsewhere, twins, large, broken]
    fetches.append(tf.while_loop(lambda i: i < 2, lambda i: i + 1, [0]))
    plan = tf.Session().plan(fetches, {x: [1.0]})
    flagged = {mark.on for mark in scene_of(plan).diagram.marks if mark.tone == "muted"}
    assert len(flagged) >= 9


def test_a_copy_that_stays_for_its_layout_is_flagged():
    x = tf.placeholder(tf.float32, [4, 4])
    reordered = x * np.ones((4, 4), np.float32)
    part = x[::2, ::2]
    closed = part * 1
    session, feeds = tf.Session(), {x: np.ones((4, 4))}
    for _ in range(10):
        session.run([reordered, closed], feeds)
    labels = [label for _, label, _ in flags(scene_of(session.plan([reordered, closed], feeds)).diagram)]
    assert labels == ["④ may change the layout: kept", "④ copies a slice: kept"]


def test_the_memory_and_device_charts(plan):
    memory, devices, _ = scene_of(plan).appendix
    stays = [[(x.name, x.first, x.last) for x in row.tenancies] for row in block(memory, BufferChart).rows]
    assert stays == [[("a", 0, 3)], [("p", 1, 2), ("s", 3, 4)], [("q", 2, 3)]]
    sent = [
        (x.label, x.size, x.lane, x.to) for x in block(devices, DeviceChart).stations if x.kind == "transfer"
    ]
    assert sent == [("x", "4 kB", 0, 1), ("y", "4 B", 1, 0)]
    assert "computes on the CPU" in words(devices)


def test_a_name_too_long_for_its_bar_stands_beside_it():
    h = x = tf.placeholder(tf.float32, [10])
    for _ in range(20):
        h = tf.cumsum(h)
    briefly_needed_table = tf.tile(h, [100])
    plan = tf.Session().plan(tf.reduce_sum(briefly_needed_table), {x: np.zeros(10)})
    assert ">briefly_needed_table</text>" in chart_html(
        block(scene_of(plan).appendix[0], BufferChart), live=True
    )


def test_a_fetch_that_is_dropped_passes_to_its_stand_in():
    x = tf.placeholder(tf.float32, [2])
    e = tf.exp(x)
    diagram = scene_of(tf.Session().plan(e * 1, {x: [1, 2]})).diagram
    below = [node for node in diagram.nodes if node.id in diagram.sections[1].nodes]
    assert [each.name for node in below for each in node.outputs if each.fetched] == ["e"]


def test_a_fed_tensor_and_the_ops_of_an_own_pass_are_drawn():
    def by_adding(plan):
        op = plan.operations[-1]
        return plan.replace(op, op.inputs[0] + op.inputs[0])

    x = tf.placeholder(tf.float32, [2])
    e = tf.exp(x)
    plan = tf.Session().plan(e * 2, {e: [1, 2]}).with_pass(by_adding)
    scene = scene_of(plan)
    assert optimized(scene.diagram) == {"e": [], "e + e": ["e", "e"]}
    assert [step.label for step in scene.steps][:2] == ["prune", "by adding"]
    assert "e + e" in flowlab.show(plan).svg


def test_measuring_changes_no_eager_variable_and_stays_out_of_the_text():
    w = tf2.Variable(tf2.ones([1000]))
    plan = tf2.function(lambda: w.assign(tf2.exp(w) * 2)).plan()
    before = scene_of(plan)
    after = before.answer(block(before.appendix[0], Form).buttons[0].request)
    assert "Measured peak" in words(after.appendix[0])
    assert after.text == before.text
    assert (w.numpy() == 1).all()


def test_a_trace_and_a_function_switch_to_their_plans():
    x = tf.placeholder(tf.float32)
    with tf.device("/cpu:0"):
        y = x * 1
    trace = tf.Session().trace(y, {x: 2.0})
    assert ">requested<" in flowlab.show(trace).svg
    function = tf2.function(lambda v: tf2.while_loop(lambda v: v < 9, lambda v: [v * 1 + 1], [v]))
    function(tf2.constant(1))
    from_trace, outer = (scene.answer(scene.views[1].request) for scene in map(scene_of, (trace, function)))
    assert "y changes nothing" in from_trace.text
    body = outer.answer(block(outer.appendix[2], Form).buttons[-1].request)
    assert (outer.detour.depth, body.detour.depth) == (1, 2)
    assert "changes nothing, so its readers" in body.text


def test_a_training_step_has_a_switch_and_bundles_its_transfers():
    x = tf.placeholder(tf.float32, [None, 8, 8, 1])
    with tf.device("/gpu:0"):
        h = x
        for _ in range(3):
            h = tf.layers.conv2d(h, 4, 3, activation=tf.nn.relu)
        train = tf.train.AdamOptimizer().minimize(tf.reduce_mean(tf.layers.dense(h, 2)))
    plan = tf.Session().plan(train, {x: np.ones((16, 8, 8, 1))})
    scene = scene_of(plan)
    assert max(block(scene.appendix[0], BufferChart).live) == plan.peak_bytes
    stations = block(scene.appendix[1], DeviceChart).stations
    assert len(stations) <= 6
    assert all(source < at for at, each in enumerate(stations) for source in each.reads)
    assert all(step.text for step in scene.steps) and scene.unfolded().nodes


@pytest.mark.parametrize("language", ["en", "ko"])
def test_it_is_saved_as_a_page_and_a_picture(plan, tmp_path, language):
    flowlab.set_language(language)
    plan.save(tmp_path / "plan.html")
    plan.save(tmp_path / "plan.svg")
    assert plan.passes[2].why_safe in (tmp_path / "plan.html").read_text(encoding="utf-8")
    assert plan.passes[3].text in "".join(ElementTree.parse(tmp_path / "plan.svg").getroot().itertext())


def test_the_plan_of_one_of_several_runs_is_not_called_an_edited_run():
    x = tf.placeholder(tf.float32)
    y, sess = x * 1, tf.Session()
    with flowlab.record() as traces:
        sess.run(y, {x: 1.0})
        sess.run(y, {x: 2.0})
    scene = scene_of(traces)
    assert scene.answer(scene.views[1].request).title == "**The plan for** `sess.run(y, {x: ()})`"


def test_a_call_is_flagged_as_pruned_though_its_literals_are_needed():
    @tf2.function
    def doubled(x, n):
        for _ in tf2.range(n):  # The loop counts, from the range's own start.
            x *= 2
        return x

    diagram = scene_of(doubled.plan(tf2.constant(1.0), tf2.constant(3))).diagram
    assert ("range(n)", "① not needed: pruned", (0,)) in flags(diagram)


def test_a_line_that_keeps_an_op_is_only_partly_dropped():
    x = tf.placeholder(tf.float32, [3])
    a = tf.exp(x) * 1
    b = a / 1
    scene = scene_of(tf.Session().plan(b, {x: np.zeros(3)}))
    assert [line.note for line in scene.overview.side[0].lines] == ["", "④ partly dropped", "④ dropped"]


def test_a_plan_for_any_shape_says_why_it_has_no_sizes():
    x, session = tf.placeholder(tf.float32, [None]), tf.Session()
    y = tf.exp(x)
    for size in [1] * 9 + [2, 3, 4]:
        session.run(y, {x: np.zeros(size)})
    known, other = (scene_of(session.plan(y, {x: np.zeros(size)})).appendix[0] for size in (4, 5))
    assert "several other shapes" in words(other) and "several other shapes" not in words(known)
    traced = scene_of(session.trace(y, {x: np.zeros(5)}))
    assert words(traced.answer(traced.views[1].request).appendix[0]) == words(other)


def test_the_planned_peak_says_that_it_leaves_out_scratch_memory():
    x = tf.placeholder(tf.float32, [8, 32, 32, 16])
    plan = tf.Session().plan(tf.nn.conv2d(x, tf.ones([7, 7, 16, 2]), 1, "SAME"), {x: np.zeros(x.shape)})
    assert "A kernel may need far more" in words(scene_of(plan).appendix[0])
    assert plan.measure_peak_bytes() > 2 * plan.peak_bytes
    assert "scratch arrays too" in words(scene_of(plan).appendix[0])
