"""Promise 9: however its groups are folded, a picture has no cycle. And no nesting is too deep to draw."""

from graphlib import TopologicalSorter
from random import Random

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
from flowlab.dashboard.diagrams import diagram_of
from flowlab.view.layout.folding import fold, folded_at_first

SCOPES = ["", "a/", "b/", "a/c/", "a/d/", "b/c/e/"]


@pytest.fixture(autouse=True)
def graph():
    with tf.Graph().as_default() as graph:
        yield graph


def diagram(thing):
    return flowlab.show(thing)._scene.diagram


def assert_no_cycle(diagram, random):
    groups = [group.id for group in diagram.groups]
    ids = [*groups, *(node.id for node in diagram.nodes)]
    assert len(set(ids)) == len(ids)
    choices = [random.sample(groups, random.randint(0, len(groups))) for _ in range(10)]
    for folded in [folded_at_first(diagram), groups, *([each] for each in groups), *choices]:
        shown, sorter = fold(diagram, folded), TopologicalSorter()
        for edge in shown.edges:
            sorter.add(edge.target, shown.shown_by[edge.source])
        sorter.prepare()  # It raises at a cycle.


def random_tensors(random):
    tensors = [tf.constant(np.ones(random.choice([(), (2, 2), (6, 6)]), np.float32)), tf.constant(2.0)]
    for _ in range(random.choice([6, 15, 50])):
        with tf.name_scope(random.choice(SCOPES[: random.choice([1, 6])]) or None):
            a, b = random.choice(tensors[-3:]), random.choice(tensors)
            tensors.append(tf.tanh(a) * b if random.random() < 0.3 else a - b)
    return tensors


@pytest.mark.parametrize("seed", range(25))
def test_folding_a_random_graph_makes_no_cycle(graph, seed):
    random = Random(seed)
    tensors = random_tensors(random)
    fed = random.choice(tensors[2:])
    with tf.Session() as sess:
        trace = sess.trace(random.sample(tensors, 3), {fed: np.ones(fed.shape.as_list())})
    for each in (diagram(trace), diagram(graph), diagram_of(graph.as_graph_def())):
        assert_no_cycle(each, random)


def doubled(x):
    return tf.tanh(x) * 2


@tf.custom_gradient
def halved_gradient(x):
    return x + 1, lambda upstream: upstream / 2


@pytest.mark.parametrize(
    "build",
    [
        lambda x: tf.layers.dense(tf.layers.dense(x, 2, activation=doubled), 2),
        lambda x: tf.map_fn(doubled, x),
        lambda x: tf.scan(lambda total, row: total + doubled(row), x),
        lambda x: tf.nn.static_rnn(tf.nn.rnn_cell.BasicRNNCell(2, doubled), [x, x, x], dtype=tf.float32)[1],
        lambda x: tf.nn.dynamic_rnn(tf.nn.rnn_cell.BasicRNNCell(2, doubled), x[None], dtype=tf.float32)[1],
        lambda x: tf.cond(x[0, 0] > 0, lambda: doubled(x), lambda: x),
        lambda x: halved_gradient(x * 3),
    ],
)
def test_a_call_that_calls_the_learner_back_makes_no_cycle(graph, build):
    loss = tf.reduce_sum(build(tf.Variable(np.eye(2, dtype=np.float32))))
    train = tf.train.AdamOptimizer().minimize(loss)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        scene = flowlab.show(sess.trace(train))._scene
    for each in (scene.diagram, scene.unfolded(), diagram(graph), diagram_of(graph.as_graph_def())):
        assert_no_cycle(each, Random(0))


def test_only_a_scope_that_is_entered_again_is_split():
    with tf.name_scope("a") as scope:
        x = tf.constant(1.0) + 1
    with tf.name_scope("b"):
        y = tf.tanh(x) + 1
    with tf.name_scope(scope):
        z = tf.tanh(y) + 1
    assert [group.label for group in diagram(z).groups] == ["a (1)", "b", "a (2)"]


def test_scopes_past_the_twelfth_share_a_box(graph, tmp_path):
    x = tf.constant(1.0)
    with tf.name_scope("/".join(["s"] * 2000)):
        y = x + x
    for each in (diagram(y), diagram_of(graph.as_graph_def())):
        assert [group.label.count("s") for group in each.groups] == [1] * 11 + [1989]
    tf.Session().trace(y).save(tmp_path / "deep.html")
    assert (tmp_path / "deep.html").stat().st_size < 2_000_000
