"""A `tf.function`'s Python beside its graph."""

import numpy as np

import flowlab.v2 as tf
from flowlab.explain.wording import plain
from flowlab.traces.scenes import scene_of


def told(function, *args):
    """By each line's text: its note, and the symbols of the nodes that it marks."""
    scene = scene_of(function.get_concrete_function(*args))
    symbols = {node.id: node.symbol for node in scene.diagram.nodes}
    return {
        line.text.strip(): (plain(line.note), [symbols[each] for each in line.nodes])
        for line in scene.beside.lines
    }


def halve(v):
    if v.dtype == tf.int32:
        return v // 2
    return v / 2


def test_python_and_graph_control_flow_are_told_apart():
    @tf.function
    def shrink(x, verbose):
        """Not a statement."""
        print("tracing")
        noise = np.random.rand()
        if verbose:
            tf.print(x)
        for _ in range(3):
            x = halve(x)
        if x > 1:  # noqa: SIM108
            y = x * x
        else:
            y = -x
        print(tf.exp(y), noise)
        return y

    lines = told(shrink, tf.constant(9.0), False)
    assert lines['"""Not a statement."""'] == ("", [])
    assert lines['print("tracing")'] == lines["noise = np.random.rand()"] == ("only while tracing", [])
    assert lines["if verbose:"] == ("decided while tracing", [])
    assert lines["tf.print(x)"] == lines["return v // 2"] == ("not traced", [])
    assert lines["for _ in range(3):"] == ("unrolled: 3 turns", ["/ 2"] * 3)
    assert lines["x = halve(x)"] == lines["return v / 2"] == ("3 nodes", ["/ 2"] * 3)
    assert lines["if x > 1:  # noqa: SIM108"] == ("a branch in the graph", ["> 1", "×", "neg", "if"])
    assert lines["print(tf.exp(y), noise)"] == ("its nodes never run", ["exp"])
    assert lines["return y"] == ("result", ["if"])
    assert told(shrink, tf.constant(9.0), True)["tf.print(x)"][0] == "1 node"


def test_what_a_loop_or_a_branch_gives_has_the_name_that_it_assigns():
    @tf.function
    def capped(n, limit):
        a, b = 0, 1
        for _ in tf.range(n):
            a, b = b, a + b
        if a > limit:
            a = limit
        return a

    nodes = scene_of(capped.get_concrete_function(tf.constant(3), tf.constant(9))).diagram.nodes
    names = {node.symbol: [each.name.partition("#")[0] for each in node.outputs] for node in nodes}
    assert (names["while"][0], names["if"]) == ("a", ["a"])


def test_a_print_in_a_graphs_loop_ran_only_while_tracing_but_a_break_did_not():
    @tf.function
    def count_up(n):
        total = 0
        for i in tf.range(n):
            print("once")
            if i > 5:
                break
            total += i
        return total

    lines = told(count_up, tf.constant(3))
    assert lines["for i in tf.range(n):"][0] == "a loop in the graph"
    assert lines['print("once")'][0] == "only while tracing"
    assert lines["break"][0] == "no node of its own"
    assert lines["total += i"] == ("1 node", ["+"])


def test_what_follows_a_python_return_or_break_was_not_traced():
    @tf.function
    def early(x):
        while True:
            x = x + 1
            break
            x = x + 2
        if x.shape == ():
            return x * 3
        return x * 4

    lines = told(early, tf.constant(1.0))
    assert lines["while True:"] == ("unrolled: 1 turn", ["+ 1"])
    assert lines["x = x + 2"] == lines["return x * 4"] == ("not traced", [])


def test_nothing_is_claimed_of_lines_that_autograph_did_not_watch():
    @tf.function(autograph=False)
    def bare(x):
        print("tracing")
        return x + 1

    @tf.function
    def outer(x):
        @tf.function
        def inner(v):
            return v * 2

        return inner(x)

    lines = told(bare, tf.constant(1.0))
    assert (lines['print("tracing")'], lines["return x + 1"]) == (("", []), ("1 node", ["+ 1"]))
    assert told(outer, tf.constant(1.0))["return v * 2"] == ("", [])


def test_the_converted_code_does_not_show_how_statements_are_followed():
    assert "reached" not in tf.autograph.to_code(halve)


def names(function, *args):
    """By each node's symbol, the names on the wires that leave it."""
    found = {}
    for node in scene_of(function.get_concrete_function(*args)).diagram.nodes:
        found.setdefault(node.symbol, []).extend(each.name for each in node.outputs)
    return found


def test_each_part_of_a_test_or_an_iterable_has_its_own_name():
    @tf.function
    def f(x, y, n):
        if x > 0 and y < 5:
            x = -x
        if tf.exp(x * 2) > y - 3:
            x = -x
        for _ in tf.range(n * 4):
            x = -x
        return x

    found = names(f, tf.constant(1.0), tf.constant(2.0), tf.constant(3))
    wires = [found[symbol] for symbol in ("> 0", "< 5", "× 2", "exp", "− 3", "× 4")]
    assert wires == [["x>0"], ["y<5"], ["x*2"], ["exp(x*2)"], ["y-3"], ["n*4"]]


def test_the_nodes_that_carry_out_a_break_borrow_no_name_from_its_loop():
    @tf.function
    def f(x, n):
        small = not x > 3
        for _ in tf.range(n):
            if small:
                break
            x = -x
        return x

    given, *others = names(f, tf.constant(1.0), tf.constant(3))["not"]
    assert given == "small" and others and all("not" in name.lower() for name in others)
