"""A long model wraps into rows that fit the cell, and loses no wire on the way."""

from itertools import pairwise

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2
from flowlab.view.graph.picture import live_svg
from flowlab.view.layout.folding import fold
from flowlab.view.layout.narrowing import narrowed
from flowlab.view.layout.placement import CELL_WIDTH
from flowlab.view.layout.rows import place
from flowlab.view.placed import fitted
from flowlab.view.step_markup import Clock
from tests.view.test_geometry import Picture
from tests.view.test_layout import assert_clear

NAMES = ["stem", "a", "b", "c", "d", "e", "f", "g", "h"]


def ten_layers(scale=1.0):
    """With a skip connection from the first layer to the last, and labels fed to the loss."""
    with tf.Graph().as_default(), tf.Session() as sess:
        tf.set_random_seed(0)
        x, labels = tf.placeholder(tf.float32, [None, 8]), tf.placeholder(tf.int32, [None])
        hidden = first = tf.layers.dense(x, 8, tf.tanh, name=NAMES[0])
        for name in NAMES[1:]:
            hidden = tf.layers.dense(hidden, 8, tf.tanh, name=name)
        logits = tf.layers.dense(hidden + first, 8, name="out")
        loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
        train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
        sess.run(tf.global_variables_initializer())
        return flowlab.show(sess.trace(train, {x: scale * np.eye(8), labels: range(8)}))


def layers_of(diagram):
    return [group.id for group in diagram.groups if group.kind == "layer"]


@pytest.mark.parametrize("opened", [[], [3], range(10)])
def test_ten_layers_fit_the_cell_and_no_wire_runs_leftwards(opened):
    diagram = ten_layers()._scene.diagram
    rows = place(diagram, [name for index, name in enumerate(layers_of(diagram)) if index not in opened])
    picture = Picture(live_svg(diagram, rows, Clock()))
    assert picture.page[2] - picture.page[0] <= CELL_WIDTH + 1
    assert all(np.diff(line[:, 0]).min() > -1e-6 for _, _, line in picture.wires)
    assert set(picture.glyphs) == set(rows.folded.nodes)
    arriving = [edge for row in rows.rows for edge in row.folded.edges if edge.target in rows.folded.nodes]
    assert sorted(map(repr, arriving)) == sorted(map(repr, rows.folded.edges))
    for row in rows.rows:
        assert_clear(row)


def test_no_arrow_points_left_to_an_optimizer_or_a_merged_summary():
    with tf.Graph().as_default(), tf.Session() as sess:
        x, y = tf.placeholder(tf.float32, [3]), tf.placeholder(tf.float32, [3])
        loss = tf.reduce_mean((tf.Variable(0.5) * x + tf.Variable(1.0) - y) ** 2)
        train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
        merged = tf.summary.merge([tf.summary.scalar("loss", loss), tf.summary.scalar("x", x[0])])
        sess.run(tf.global_variables_initializer())
        traces = [sess.trace(fetch, {x: [1, 2, 3], y: [2, 4, 6]}) for fetch in (train, merged)]
    for trace in traces:
        diagram = flowlab.show(trace)._scene.diagram
        picture = Picture(live_svg(diagram, place(diagram, []), Clock()))
        assert all(np.diff(line[:, 0]).min() > -1e-6 for _, _, line in picture.wires)


@pytest.mark.parametrize(("length", "is_abreast"), [(1, True), (2, True), (3, False), (9, False)])
def test_a_plans_two_graphs_stand_side_by_side_if_they_fit(length, is_abreast):
    with tf.Graph().as_default(), tf.Session() as sess:
        x = h = tf.placeholder(tf.float32, [100])
        for _ in range(length):
            h = tf.tanh(h)
        diagram = flowlab.show(sess.plan(h * 1 + h, {x: np.zeros(100)}))._scene.diagram
    picture = Picture(live_svg(diagram, place(diagram, []), Clock()))
    written, left = (np.array([picture.glyphs[name] for name in each.nodes]) for each in diagram.sections)
    assert (written[:, 2].max() < left[:, 0].min()) == is_abreast
    assert (written[:, 3].max() < left[:, 1].min()) != is_abreast
    assert (picture.page[2] - picture.page[0]) * 11 / 12 <= 900


@pytest.mark.parametrize("language", ["en", "ko"])
def test_the_lessons_plan_stands_side_by_side_with_all_its_flags(language):
    flowlab.set_language(language)
    with tf.Graph().as_default(), tf.Session() as sess:
        x = tf.placeholder(tf.float32, [1000])
        c = tf.constant(2.0) * tf.constant(3.0)
        a = tf.exp(x)
        b = tf.exp(x)
        p = a * c
        q = tf.tanh(p)
        d = b * 1
        s = q + d
        y = tf.reduce_sum(s)
        z = tf.sin(x)  # noqa: F841
        diagram = flowlab.show(sess.plan(y, {x: np.zeros(1000)}))._scene.diagram
    assert len(diagram.marks) == 4 and place(diagram, []).is_abreast


def test_a_model_opens_with_each_layer_in_sight():
    svg = ten_layers().svg
    assert all(f">{name}</text>" in svg for name in [*NAMES, "out"])
    assert svg.count(">72 parameters<") == 10 and ">from<" in svg


def test_another_feed_moves_no_node():
    before, after = (ten_layers(scale)._scene.diagram for scale in (1, 2))
    old = place(before, layers_of(before))
    new = place(after, layers_of(after), previous=old)
    assert len(old.rows) > 1 and all(a.layout is b.layout for a, b in zip(old.rows, new.rows, strict=True))


def test_a_graph_beside_its_python_gives_up_its_dtypes_rather_than_wrap():
    @tf2.function
    def chain(x):
        return tf2.exp(tf2.sin(tf2.cos(tf2.tanh(tf2.exp(tf2.sin(x))))))

    scene = flowlab.show(chain.get_concrete_function(tf2.zeros([2, 3])))._scene
    placed = fitted(scene).placement(0, [])
    [row] = placed.rows
    assert {each.dtype for node in row.folded.nodes.values() for each in node.outputs} == {""}
    assert {each.dtype for node in placed.folded.nodes.values() for each in node.outputs} == {"float32"}


def test_no_signpost_could_mean_two_things():
    with tf.Graph().as_default():
        h = tf.placeholder(tf.float32, [None, 4])
        for _ in range(2):
            h = tf.layers.batch_normalization(h, training=True)
        rows = place(flowlab.show(h)._scene.diagram, []).rows
    meanings = {(x.symbol, x.id) for row in rows for x in row.folded.nodes.values() if x.kind == "from"}
    assert len(meanings) == len(dict(meanings)) and any(words.endswith(" (2)") for words, _ in meanings)
    for row, below in pairwise(rows):
        names = [output.name for node in below.folded.nodes.values() for output in node.outputs]
        pointed_at = [x.symbol.partition("\nto ")[2] for x in row.folded.nodes.values() if x.kind == "to"]
        assert all(names.count(name) <= 1 for name in pointed_at)


def test_a_loops_body_stays_in_one_row_beside_its_python():
    @tf2.function
    def settle(x):
        x = tf2.tanh(tf2.sin(tf2.cos(x)))
        while x > 1:
            y = tf2.sqrt(tf2.abs(x * x - 2))
            if y > 4:
                x = tf2.exp(x / y - 1)
            x = tf2.tanh(x) * 3
        return tf2.exp(x) + 1

    settle.get_concrete_function(tf2.constant(1.0))
    rows = fitted(flowlab.show(settle)._scene).placement(0, []).rows
    frames = [group for row in rows for group in row.folded.groups]
    assert len(rows) > 1 and len(frames) == len(set(frames)) > 2


def test_a_cast_becomes_a_word_on_a_wire_by_what_it_is_and_not_by_its_name():
    cast = flowlab.define_op("cast", lambda x: x)
    with tf.Graph().as_default(), tf.Session() as sess:
        n = tf.placeholder(tf.int32, [])
        diagram = flowlab.show(sess.trace(tf.exp(cast(tf.abs(tf.to_float(n)))), {n: 2}))._scene.diagram
    tight = narrowed(fold(diagram, []))
    assert [node.symbol for node in tight.nodes.values()].count("cast") == 1
    assert [edge.label for edge in tight.edges] == ["cast", "", ""]
