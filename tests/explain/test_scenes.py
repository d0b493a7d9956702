"""The picture of a graph: one node for each op written, folded until it is legible."""

import os
import subprocess
import sys

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
from flowlab.traces.scenes import scene_of
from flowlab.view.layout.folding import fold, folded_at_first


def visible(diagram):
    """The ids of the nodes and folded boxes that a learner sees first."""
    groups = {group.id: group for group in diagram.groups}
    seen = set()
    for node in diagram.nodes:
        item, around = node.id, node.group
        while around is not None:
            item, around = around if groups[around].folded else item, groups[around].parent
        seen.add(item)
    return seen


def test_literals_and_initial_values_fold_into_what_was_written():
    x = tf.placeholder(tf.float32, [None, 3])
    w = tf.Variable(tf.random_normal([3, 2]) * 0.1)
    with tf.device("/cpu:0"):
        logits = 2 * tf.matmul(x, w)
    nodes = scene_of(logits.graph).diagram.nodes
    assert [(node.kind, node.symbol) for node in nodes] == [
        ("placeholder", ""),
        ("variable", ""),
        ("op", "@"),
        ("op", "× 2"),
    ]
    assert (nodes[-1].outputs[0].name, nodes[-1].outputs[0].shape) == ("logits", "(None, 2)")
    assert "CPU:0" in nodes[-1].device


def test_a_tensor_shows_only_its_subgraph_and_has_no_value():
    a = tf.constant(2)
    b = a + 1
    a * 5
    assert scene_of(b).text.splitlines() == [
        "b int32: 2 ops",
        "  a: constant; int32 = 2",
        "  b: a + 1; int32",
        "A symbolic tensor: it says how to compute, and has no value yet.",
    ]


def test_repeated_names_are_numbered():
    h = tf.constant(1.0)
    for _ in range(2):
        h = h * 2
    assert [node.outputs[0].name for node in scene_of(h).diagram.nodes] == ["h#1", "h#2", "h#3"]


def test_a_session_shows_its_variables():
    ready, _waiting = tf.Variable([1, 2]), tf.Variable(0.0)
    sess = tf.Session()
    sess.run(ready.initializer)
    assert scene_of(sess).text.splitlines()[1:3] == [
        "  ready: int32 (2,); [1, 2]",
        "  _waiting: float32; not initialized",
    ]


def test_only_the_learners_scopes_are_boxes():
    with tf.name_scope("outer"), tf.name_scope("inner"):
        y = tf.nn.dropout(tf.random_normal([3]), rate=0.5)
    diagram = scene_of(y).diagram
    assert [(group.label, group.parent) for group in diagram.groups] == [("outer", None), ("inner", "outer/")]
    assert [node.group for node in diagram.nodes] == ["outer/inner/"] * 2


def test_a_layer_is_one_box_that_opens():
    y = tf.layers.dense(tf.placeholder(tf.float32, [None, 3]), 2, tf.nn.relu)
    diagram = scene_of(y).diagram
    assert (len(visible(diagram)), len(diagram.nodes)) == (2, 6)


@pytest.mark.parametrize("scope", [None, "layer"])
def test_three_hundred_ops_fold_and_the_feed_and_fetch_stay_in_sight(scope):
    x = h = tf.placeholder(tf.float32, [1, 2])
    for _ in range(60):
        with tf.name_scope(scope):
            h = tf.tanh(h @ tf.Variable(tf.ones([2, 2])) + tf.Variable(0.0))
    middle = h
    for _ in range(40):
        h = h + 1
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    diagram = scene_of(sess.trace(middle, {x: [[1, 2]]})).diagram
    drawn = fold(diagram, folded_at_first(diagram)).nodes.values()
    assert x.op.name in visible(diagram)
    assert [output.id for node in drawn for output in node.outputs if output.fetched] == [middle.name]
    assert len(visible(diagram)) <= 25
    assert [(group.note, group.reason) for group in diagram.groups if group.kind == "region"] == [
        ("40 ops", "not needed by the fetch")
    ]


def test_a_graph_too_large_to_draw_shows_its_end():
    x = h = tf.placeholder(tf.float32, [])
    for _ in range(6000):
        h = -h
    trace = tf.Session().trace(tf.gradients(h, x), {x: 1})
    for subject in (h, trace):
        scene = scene_of(subject)
        assert len(scene.diagram.nodes) < 20
        assert any("too large" in block.text for block in scene.overview.blocks)
    assert sum(len(turn.inside) for loop in trace.steps for turn in loop.inside) == 12000


def test_a_large_tensor_is_summarised():
    big = tf.ones([500, 500]) * 2
    assert len(repr(flowlab.show(tf.Session().trace(big)).widget.page)) < 50_000


def test_the_text_is_the_same_in_every_process():
    program = (
        "import flowlab.v1 as tf\n"
        "w = [tf.Variable(float(i)) for i in range(40)]\n"
        "train = tf.train.AdamOptimizer().minimize(tf.add_n([v * v for v in w]))\n"
        "sess = tf.Session(); sess.run(tf.global_variables_initializer())\n"
        "import flowlab\n"
        "print(ascii(flowlab.show(sess.trace(train)).widget.page))"
    )
    outputs = {
        subprocess.check_output([sys.executable, "-c", program], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1


def test_one_program_both_ways():
    def program(a, b, c):
        z = 2 * (a - b) + c
        return z  # noqa: RET504  The picture should use this name.

    both = flowlab.both_ways(program, 5, 3, c=1)
    assert both.graph_result == both.eager_result == 5
    assert repr(both).count("z = 2*(a-b) + c = 4 + 1 = 5") == 2
    assert "adds a node for a − b" in repr(both)
    assert not tf.get_default_graph().get_operations()
    with pytest.raises(TypeError, match="must return a tensor"):
        flowlab.both_ways(lambda a: None, 1)


def test_a_training_op_is_drawn_after_its_whole_loss():
    logits = tf.layers.dense(tf.layers.dense(tf.placeholder(tf.float32, [None, 2]), 2), 2)
    loss = tf.losses.sparse_softmax_cross_entropy([0], logits)
    train = tf.train.AdamOptimizer().minimize(loss)
    scene = scene_of(train)
    assert "train: minimize(loss)" in scene.text
    assert [group.label for group in scene.diagram.groups] == ["dense", "logits"]


def recurrent():
    x = tf.placeholder(tf.float32, [None, 3, 2])
    outputs, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.BasicLSTMCell(2), x, dtype=tf.float32)
    return tf.reduce_mean(outputs), {x: np.ones((2, 3, 2))}


def normalized():
    x = tf.placeholder(tf.float32, [None, 4, 4, 1])
    features = tf.layers.batch_normalization(tf.layers.conv2d(x, 2, 2), training=True)
    return tf.reduce_sum(tf.nn.dropout(features, rate=0.5) ** 2), {x: np.ones((2, 4, 4, 1))}


def branching():
    w = tf.Variable([1.0, -2.0])
    return tf.reduce_sum(tf.map_fn(lambda v: tf.cond(v > 0, lambda: v * v, lambda: -v), w)), {}


@pytest.mark.parametrize("model", [recurrent, normalized, branching])
@pytest.mark.parametrize("language", ["en", "ko"])
def test_a_real_training_step_gives_a_consistent_scene(model, language):
    flowlab.set_language(language)
    loss, feeds = model()
    train, sess = tf.train.AdamOptimizer().minimize(loss), tf.Session()
    sess.run(tf.global_variables_initializer())
    scene = scene_of(sess.trace(train, feeds))
    assert {step.phase for step in scene.steps} == {"forward", "backward", "update"}
    for diagram in (scene.diagram, scene.unfolded()):
        ids = [each.id for node in diagram.nodes for each in (node, *node.outputs)]
        assert len(set(ids)) == len(ids)
        assert all(ids.index(edge.source) < ids.index(edge.target) for edge in diagram.edges)
    assert {step.nodes[0] for step in scene.steps} <= {node.id for node in scene.diagram.nodes}


def test_a_layers_arithmetic_on_sizes_takes_no_step():
    x = tf.placeholder(tf.float32, [None, 2, 3])
    outputs, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.BasicRNNCell(4), x, dtype=tf.float32)
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    steps = sess.trace(outputs, {x: np.ones((1, 2, 3))}).steps
    assert [step.op.type for step in steps] == ["While", "Pack"]
    assert steps[1].text.startswith("outputs = stack(")


def test_a_folded_stretch_holds_the_weights_that_it_uses():
    h = images = tf.placeholder(tf.float32, [None, 20])
    for _ in range(7):
        weights = tf.Variable(tf.ones([20, 20]))
        h = tf.nn.relu(tf.nn.dropout(tf.tanh(tf.matmul(h, weights)), rate=0.0))
    diagram = scene_of(h).diagram
    maker = {output.id: node for node in diagram.nodes for output in node.outputs}
    user = {node.id: node for node in diagram.nodes}
    reads = [edge for edge in diagram.edges if maker[edge.source].kind == "variable"]
    assert len(reads) == 7 and images.op.name in visible(diagram)
    assert all(maker[edge.source].group == user[edge.target].group for edge in reads)
