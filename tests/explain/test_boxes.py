"""One box for each call, layer and turn, under the learner's own names."""

import copy
import functools
import gc
import linecache
import random
import weakref
from collections import defaultdict
from graphlib import TopologicalSorter

import numpy as np
import pytest

import flowlab
import flowlab.v1 as v1
import flowlab.v2 as tf
from flowlab.engine.origins.enclosures import layer_call
from flowlab.scene.scene import Scene
from flowlab.traces.scenes import scene_of
from flowlab.view.layout.folding import fold, folded_at_first


def dense(x, size):
    w = v1.Variable(v1.ones([int(x.shape[1]), size]))
    b = v1.Variable(v1.zeros([size]))
    return v1.nn.relu(x @ w + b)


class Dense(tf.Module):
    def __init__(self, inputs, outputs, name=None):
        super().__init__(name=name)
        self.w = tf.Variable(tf.ones([inputs, outputs]))
        self.b = tf.Variable(tf.zeros([outputs]))

    def __call__(self, x):
        return tf.nn.relu(x @ self.w + self.b)


class Net(tf.Module):
    def __init__(self):
        self.fc1, self.fc2 = Dense(3, 4), Dense(4, 3)

    def __call__(self, x):
        x = self.fc1(x)
        return self.fc2(x)


class Stack(tf.Module):
    def __init__(self, layers):
        self.layers = layers

    def __call__(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


def diagram_of(subject):
    return (subject if isinstance(subject, Scene) else scene_of(subject)).diagram


def boxes(subject):
    """Each box by its path, such as "model/fc1"."""
    paths, found = {None: ()}, {}
    for group in diagram_of(subject).groups:
        paths[group.id] = *paths[group.parent], group.label
        found["/".join(paths[group.id])] = group
    return found


def names_in(subject, label):
    diagram = diagram_of(subject)
    inside = {group.id for group in diagram.groups if group.label == label} if label else {None}
    return [output.name for node in diagram.nodes if node.group in inside for output in node.outputs]


def by_session(program, x):
    with v1.Graph().as_default():
        given = v1.placeholder(v1.float32, x.shape)
        result = program()(given)
        sess = v1.Session()
        sess.run(v1.global_variables_initializer())
        return scene_of(sess.trace(result, {given: x}))


def by_tape(program, x):
    function, given = program(), tf.constant(x)
    with tf.GradientTape() as tape:
        tape.watch(given)
        result = function(given)
    tape.gradient(result, given)
    return scene_of(tape)


def by_function(program, x):
    return scene_of(tf.function(program()).get_concrete_function(x))


@pytest.fixture(params=[by_session, by_tape, by_function])
def drawn(request):
    """The scene of a program on a (2, 3) input, run in each of the three ways."""
    return lambda program: request.param(program, np.ones((2, 3), np.float32))


def test_a_helper_called_three_times_is_three_boxes():
    x = v1.placeholder(v1.float32, [None, 3])
    fc1 = dense(x, 4)
    fc2 = dense(fc1, 5)
    out = dense(fc2, 1)
    assert [(each.label, each.subtitle, each.shape, each.parameters) for each in boxes(out).values()] == [
        ("fc1", "dense", "(None, 4)", "16 parameters"),
        ("fc2", "dense", "(None, 5)", "25 parameters"),
        ("out", "dense", "(None, 1)", "6 parameters"),
    ]
    assert all(each.folded for each in boxes(out).values())
    assert names_in(out, "fc2")[:2] == ["w", "b"]


def test_a_network_goes_by_its_function_and_a_layer_by_its_result():
    def net(x):
        conv1 = dense(x, 2)
        conv1 = v1.tanh(conv1)
        h = dense(conv1, 2)
        h = v1.tanh(h)
        return h + h

    logits = net(v1.placeholder(v1.float32, [None, 3]))
    assert list(boxes(logits * 2)) == ["net", "net/conv1", "net/dense"]


def test_calls_from_one_line_are_told_apart_even_if_the_loops_variable_repeats():
    h = v1.placeholder(v1.float32, [None, 3])
    for size in [4, 4, 2]:
        h = dense(h, size)
    assert list(boxes(h)) == ["dense_1", "dense_2", "dense_3"]
    for size in [3] * 12:  # Enough for Python to change the call's instructions.
        h = dense(h, size)
    assert sum(each.kind == "layer" for each in boxes(h).values()) == 15
    last = functools.reduce(dense, [3, 3], v1.placeholder(v1.float32, [None, 3]))
    assert list(boxes(last)) == ["dense_1", "dense_2"]


def test_modules_go_by_their_attributes_and_their_weights_by_their_paths(drawn):
    def program():
        model = Net()
        return lambda x: tf.reduce_sum(model(x))

    found = boxes(scene := drawn(program))
    assert [(path, each.subtitle, each.parameters, each.folded) for path, each in found.items()] == [
        ("model", "Net", "31 parameters", False),
        ("model/fc1", "Dense", "16 parameters", True),
        ("model/fc2", "Dense", "15 parameters", True),
    ]
    assert {"w", "b"} < set(names_in(scene, "fc2"))
    assert "fc2.w" in scene.text
    assert "#" not in scene.text


def test_a_ten_layer_model_opens_by_layer():
    model = Stack([Dense(3, 3) for _ in range(9)] + [Dense(3, 1, name="head")])
    with tf.GradientTape() as tape:
        tf.reduce_sum(model(tf.ones([8, 3])))
    diagram = scene_of(tape).diagram
    shown = fold(diagram, folded_at_first(diagram)).nodes.values()
    assert [node.symbol for node in shown if node.kind == "box"] == [
        *(f"layers[{at}]" for at in range(9)),
        "head",
    ]


def test_turns_are_boxes_and_a_shared_weight_lies_outside_them(drawn):
    def program():
        W = tf.Variable(np.ones((3, 3), np.float32))

        def rnn(h):
            for t in range(1, 4):  # noqa: B007
                h = tf.tanh(h @ W)
            return h

        return lambda x: tf.reduce_sum(rnn(x))

    found = boxes(scene := drawn(program))
    assert list(found) == ["rnn", "rnn/t = 1", "rnn/t = 2", "rnn/t = 3"]
    assert found["rnn"].subtitle == "a loop, unrolled: 3 turns of h = tanh(h @ W)"
    assert names_in(scene, "t = 2")[-1] == "h2"
    assert names_in(scene, None).count("W") == 1


def test_turns_that_take_different_branches_and_loops_in_loops(drawn):
    def program():
        def function(x):
            for i in range(2):
                if i == 0:
                    x = tf.sin(x) + 1
                else:
                    n = 0
                    while n < 2:
                        x = tf.cos(x) * 2
                        n += 1
            return x - 1

        return function

    inner = ["for i/i = 1/while", "for i/i = 1/while/turn 0", "for i/i = 1/while/turn 1"]
    assert list(boxes(drawn(program))) == ["for i", "for i/i = 0", "for i/i = 1", *inner]


def test_a_comprehension_has_turns_and_pythons_sum_makes_none():
    x = v1.placeholder(v1.float32, [3])

    def total():
        return sum([v1.square(x[i]) for i in range(3)])

    result = total() * 2
    assert list(boxes(result)) == ["total", "total/for i", *(f"total/for i/i = {at}" for at in range(3))]
    assert names_in(result, "i = 1")[0] == "x[1]"


def test_a_turn_keeps_its_number_when_others_are_not_drawn():
    x = v1.placeholder(v1.float32, [])
    results = [v1.sin(x) * each for each in (0.5, 1.5, 2.5)]
    assert list(boxes(results[0] + results[2])) == ["for each", "for each/turn 0", "for each/turn 2"]


def test_a_long_loop_keeps_its_ends_in_sight():
    xs, W = tf.ones([20, 2, 2]), tf.Variable(tf.ones([2, 2]))
    with tf.GradientTape() as tape:
        h = tf.zeros([2, 2])
        for t in range(20):
            h = tf.tanh(h @ W + xs[t])
    diagram = scene_of(tape).diagram
    shown = fold(diagram, folded_at_first(diagram)).nodes.values()
    labels = ["t = 0", "t = 1", "t = 2 … 17", "t = 18", "t = 19"]
    assert [node.symbol for node in shown if node.kind == "box"] == labels
    assert "xs[19]" in names_in(tape, "t = 19")


def test_static_rnn_has_a_turn_for_each_step():
    steps = v1.unstack(v1.placeholder(v1.float32, [5, 2, 3]), axis=1)
    outputs, _ = v1.nn.static_rnn(v1.nn.rnn_cell.GRUCell(4), steps, dtype=v1.float32)
    found = boxes(outputs[-1] * 2)
    assert [(path, each.subtitle) for path, each in found.items()][1:] == [
        ("rnn/t = 0", "GRUCell"),
        ("rnn/t = 1", "GRUCell"),
    ]


def test_library_layers_say_what_they_are():
    h = v1.layers.conv2d(
        v1.placeholder(v1.float32, [6, 12, 12, 1]), 3, 3, activation=v1.nn.relu, name="conv1"
    )
    pool1 = v1.layers.max_pooling2d(h, 2, 2)
    h = v1.contrib.layers.fully_connected(v1.layers.flatten(pool1), 8, scope="hidden")
    assert [(each.label, each.subtitle, each.shape, each.parameters) for each in boxes(h).values()] == [
        ("conv1", "Conv2D, relu", "(6, 10, 10, 3)", "30 parameters"),
        ("pool1", "MaxPooling2D", "(6, 5, 5, 3)", "0 parameters"),
        ("flatten", "Flatten", "(6, 75)", "0 parameters"),
        ("hidden", "Dense, relu", "(6, 8)", "608 parameters"),
    ]
    assert names_in(h, "conv1")[:2] == ["kernel", "bias"]


def test_other_libraries_can_declare_a_layer_and_an_input_is_no_parameter():
    x, kernel = tf.Variable(tf.ones([2, 3])), tf.Variable(tf.ones([3, 1]))
    with tf.GradientTape() as tape:
        with layer_call("out", "Dense, tanh", lambda: [kernel], is_named=True):
            y = tf.tanh(x @ kernel)
        tf.reduce_sum(y)
    (box,) = boxes(tape).values()
    assert (box.label, box.subtitle, box.shape, box.parameters) == (
        "out",
        "Dense, tanh",
        "(2, 1)",
        "3 parameters",
    )
    assert "x" in names_in(tape, None)


def test_one_network_called_twice_has_its_weights_drawn_once():
    critic, real, fake = Net(), tf.ones([2, 3]), tf.zeros([2, 3])
    with tf.GradientTape() as tape:
        critic(real) - critic(fake)
    assert [path for path in boxes(tape) if "/" not in path] == ["critic(real)", "critic(fake)"]
    weights = [name for name in names_in(tape, None) if name.startswith("fc")]
    assert weights == ["fc1.w", "fc1.b", "fc2.w", "fc2.b"]


def test_a_penalty_leaves_a_weight_in_its_layer():
    model = Net()
    with tf.GradientTape() as tape:
        tf.reduce_sum(model(tf.ones([2, 3]))) + tf.nn.l2_loss(model.fc1.w)
    assert "w" in names_in(tape, "fc1")


@pytest.mark.parametrize(("depth", "count"), [(4, 3), (30, 12), (150, 0)])
def test_recursion_nests_as_far_as_is_useful(depth, count):
    x = v1.placeholder(v1.float32, [])

    def power(n):
        return x if n == 1 else v1.tanh(power(n - 1)) * x

    assert sum(each.kind == "call" for each in boxes(power(depth) + 1).values()) == count


def test_no_box_goes_around_everything_or_around_one_op(drawn):
    def square(x):
        return x * x

    def program():
        def function(x):
            for _ in range(2):
                x = square(x)
            return square(x) + 3 * x

        return function

    assert boxes(drawn(program)) == {}


def test_a_node_keeps_no_frame_and_no_module_alive():
    def build():
        data, model = np.ones(3), Net()
        for _ in range(2):
            y = model(v1.placeholder(v1.float32, [2, 3]))
        return y, weakref.ref(data), weakref.ref(model)

    with v1.Graph().as_default():
        y, data, model = build()
    gc.collect()
    assert (data(), model()) == (None, None)
    assert boxes(y)["fc1"].parameters == "16 parameters"


def test_a_model_lists_its_parts_until_it_is_called_and_then_draws_them():
    model = Net()
    assert scene_of(model).diagram is None
    assert "fc1: Dense; w (3, 4), b (4,); 16" in scene_of(model).text
    model(np.ones((5, 3)))
    assert [(path, each.shape) for path, each in boxes(model).items()] == [
        ("fc1", "(5, 4)"),
        ("fc2", "(5, 3)"),
    ]
    assert names_in(model, None) == ["x"]
    assert "16 parameters" in flowlab.show(model).svg
    assert "text/html" in model._repr_mimebundle_()
    assert scene_of(copy.deepcopy(model)).diagram is None


def test_showing_a_model_runs_nothing_keeps_no_values_and_is_never_stale():
    calls = []

    class Counted(Net):
        def __call__(self, x):
            calls.append(None)
            return super().__call__(x)

    model, x = Counted(), tf.ones([2, 3])
    result = model(x)
    assert (list(boxes(model)), len(calls)) == (["fc1", "fc2"], 1)
    held = weakref.ref(x.value), weakref.ref(result.value)
    del x, result
    assert [each() for each in held] == [None, None]
    model.fc2 = Dense(4, 7)
    assert scene_of(model).diagram is None
    model(tf.ones([2, 3]))
    assert boxes(model)["fc2"].shape == "(2, 7)"


def random_program(rng):
    """Source whose every op is named after the calls and turns that it is really in."""
    lines = []

    def block(indent, depth, callees):
        for _ in range(rng.randint(1, 3)):
            kind, pad, var = (
                rng.choice("ooocfflwis" if depth < 2 else "ooc"),
                "    " * indent,
                f"v{len(lines)}",
            )
            if kind == "c" and callees:
                lines.append(f"{pad}with Mark(): {rng.choice(callees)}()")
            elif kind in "oc":
                lines.append(f"{pad}made.append(tf.add(pick(), pick(), name=where()))")
            else:
                heads = {
                    "f": [f"for {var} in range(2):", "    with Mark():"],
                    "l": [f"for {var} in 'ab':", "    with Mark():"],
                    "w": [f"{var} = 0", f"while ({var} := {var} + 1) < 3:", "    with Mark():"],
                    "i": ["if True:", "    if len(made) % 2:"],
                    "s": ["if True:", f"    with tf.name_scope('{rng.choice('ab')}/'):"],
                }
                lines.extend(pad + head for head in heads[kind])
                block(indent + 2, depth + 1, callees)

    for name, callees in ("f", []), ("g", ["f"]):
        lines.append(f"def {name}():")
        block(1, 1, callees)
    block(0, 0, ["f", "g"])
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("seed", range(40))
def test_folding_any_boxes_of_a_random_program_makes_no_cycle(seed):
    rng, marks, count = random.Random(seed), [], iter(range(10**6))
    made, weights = [v1.placeholder(v1.float32, [2])], [v1.Variable([1.0, 2.0]) for _ in range(3)]

    class Mark:
        def __enter__(self):
            marks.append(next(count))

        def __exit__(self, *error):
            marks.pop()

    source, file = random_program(rng), f"<program {seed}>"
    linecache.cache[file] = len(source), None, source.splitlines(True), file
    tools = {
        "pick": lambda: rng.choice(made[-4:] + weights),
        "where": lambda: "at" + "".join(f".{mark}" for mark in marks) + ".",
    }
    exec(compile(source, file, "exec"), {"tf": v1, "made": made, "Mark": Mark, **tools})
    diagram = scene_of(v1.get_default_graph()).diagram
    ids = [group.id for group in diagram.groups]
    assert len(set(ids)) == len(ids)
    for folded in (folded_at_first(diagram), ids, *(rng.sample(ids, len(ids) // 2) for _ in range(5))):
        shown, order = fold(diagram, folded), TopologicalSorter()
        for edge in shown.edges:
            order.add(edge.target, shown.shown_by[edge.source])
        order.prepare()
    # Each call or turn in the picture holds the ops of one that really happened, and no others.
    groups, real, drawn = {group.id: group for group in diagram.groups}, defaultdict(set), defaultdict(set)
    for node in (node for node in diagram.nodes if node.id.startswith("at.") and "name_scope" not in source):
        for mark in node.id.split(".")[1:-1]:
            real[mark].add(node.id)
        group = groups.get(node.group)
        while group is not None:
            drawn[group].add(node.id)
            group = groups.get(group.parent)
    assert all(
        ops in real.values() for group, ops in drawn.items() if group.kind in ("call", "layer", "turn")
    ), source


def test_a_turn_reads_the_row_of_its_own_number():
    xs, h = v1.placeholder(v1.float32, [3]), v1.constant(0.0)
    for t in range(3):
        h = 2 * h + xs[t]
    text = scene_of(v1.Session().trace(h, {xs: [8, 2, 1]})).text
    assert "forward: xs[0] = 8" in text and "forward: xs[2] = 1" in text


def test_each_turn_of_a_while_has_one_test():
    value = tf.Variable(2.0)
    with tf.GradientTape() as tape:
        while value < 100:
            value = tf.square(value)
    tests = [node.group for node in diagram_of(tape).nodes if node.symbol == "< 100"]
    assert len(tests) == len(set(tests)) == 4
    assert [group.kind for group in diagram_of(tape).groups].count("turn") == 3


def test_a_folded_layer_does_not_hand_on_a_weight_that_only_a_pruned_node_reads():
    x = v1.placeholder(v1.float32, [None, 3])
    hidden = v1.layers.dense(x, 4, v1.nn.relu, name="hidden")
    out = v1.layers.dense(hidden, 2, name="out")
    v1.summary.histogram("weights", v1.trainable_variables("hidden/kernel")[0])
    sess = v1.Session()
    sess.run(v1.global_variables_initializer())
    diagram = diagram_of(sess.trace(out, {x: np.ones((2, 3))}))
    assert [each.name for each in fold(diagram, ["hidden/"]).nodes["hidden/"].outputs] == ["hidden"]


def test_a_product_shows_which_operand_it_transposes():
    a = v1.placeholder(v1.float32, [2, 2])
    both = v1.matmul(a, a, transpose_b=True) @ v1.matmul(a, a, transpose_a=True)
    assert [node.symbol for node in diagram_of(both).nodes[1:]] == ["A @ Bᵀ", "Aᵀ @ B", "@"]


def test_a_name_that_ends_in_a_number_takes_no_second_one():
    w = v1.Variable(np.eye(3, dtype="f"))
    h = v1.ones((2, 3))
    for _ in range(2):
        h = h @ w
        h = v1.tanh(h)
    conv1 = h * 2
    conv1 = v1.nn.relu(conv1)
    sess = v1.Session()
    sess.run(w.initializer)
    trace = sess.trace(conv1)
    labels = [step.label for step in scene_of(trace).steps]
    assert labels == ["h0.matmul", "h0", "h1.matmul", "h1", "conv1.multiply", "conv1"]
    assert trace.element("h1.matmul", (0, 0)).terms == pytest.approx([np.tanh(1), 0, 0])


def test_a_cells_unnamed_ops_go_by_the_value_that_they_are_for():
    states, _ = v1.nn.dynamic_rnn(v1.nn.rnn_cell.GRUCell(2), v1.ones((1, 3, 2)), dtype=v1.float32)
    sess = v1.Session()
    sess.run(v1.global_variables_initializer())
    labels = [step.label for step in scene_of(sess.trace(states)).steps]
    assert {"h1.mul#1", "h1.mul#2", "h1"} <= set(labels) and len(set(labels)) == len(labels)
    assert not any(label.partition("#")[0][-1].isdigit() for label in labels if "#" in label)
