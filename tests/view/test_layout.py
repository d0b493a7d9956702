"""Whatever the graph and however it is folded, nothing in its picture overlaps."""

from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from flowlab.scene.diagram import Diagram, DiagramNode, Edge, Gradient, Group, Output, WriteTag
from flowlab.scene.values import summarise
from flowlab.view.graph.picture import still_svg
from flowlab.view.layout import routing
from flowlab.view.layout.folding import folded_at_first
from flowlab.view.layout.rows import place
from flowlab.view.svg.pen import Rect, code_width

VALUES = [None, *map(summarise, (3.0, [1, 2], np.eye(3), np.ones((9, 9)), np.nan))]
NAMES = ["x", "hidden_layer_activations", "가중치"]
KINDS = ["placeholder", "variable", "constant", "op", "op", "state", "summary", "box"]


@st.composite
def diagrams(draw):
    groups = []
    for index in range(draw(st.integers(0, 5))):
        parent = draw(st.sampled_from([None, *(group.id for group in groups)]))
        groups.append(Group(f"g{index}", draw(st.sampled_from(NAMES)), "2 ops", parent, draw(st.booleans())))
    nodes, edges, sources = [], [], []
    count = draw(st.integers(0, 14))
    for index in range(count):
        value, kind = draw(st.sampled_from(VALUES)), draw(st.sampled_from(KINDS))
        gradients = (Gradient(value, 0),) if value and draw(st.booleans()) else ()
        outputs = tuple(
            Output(f"n{index}:{port}", draw(st.sampled_from(NAMES)), value=value, gradients=gradients)
            for port in range(draw(st.sampled_from([1, 1, 1, 0, 2, 5])))
        )
        writer = f"n{draw(st.integers(0, count - 1))}"
        status = draw(st.sampled_from(["ran", "ran", "cut", "symbolic"]))
        nodes.append(
            DiagramNode(
                f"n{index}",
                kind,
                "+",
                "add",
                outputs,
                status,
                reason="cut off by the feed of x" if status == "cut" else "",
                group=draw(st.sampled_from([None, *(group.id for group in groups)])),
                write=WriteTag((writer,), value) if kind == "variable" else None,
            )
        )
        for source in draw(st.lists(st.sampled_from(sources), max_size=3)) if sources else ():
            edges.append(
                Edge(source, f"n{index}", control=":" not in source, gradient=next(iter(gradients), None))
            )
        sources += [output.id for output in outputs] or [f"n{index}"]
    return Diagram(tuple(nodes), tuple(edges), tuple(groups))


@settings(max_examples=120)
@given(diagrams())
def test_nodes_wires_and_frames_keep_clear_of_each_other(diagram):
    rows = place(diagram, folded_at_first(diagram))
    for row in rows.rows:
        assert_clear(row)
    ElementTree.fromstring(still_svg(diagram, rows, ""))


def assert_clear(placement):
    folded = placement.folded
    bounds = {name: placement.bounds(name).grown(-1.5) for name in folded.nodes}

    assert not [pair for pair in combinations(bounds, 2) if bounds[pair[0]].meets(bounds[pair[1]])]
    for name, rect in bounds.items():
        around = folded.enclosing(folded.nodes[name].group)
        assert {group for group, frame in placement.groups.items() if frame.meets(rect)} == set(around)
    for route in routing.route(placement).edges:
        # A rail has its own room in each turn that taps it.
        tapping = [turn for tensor, turn in folded.taps if tensor == route.edge.source]
        ends = folded.shown_by[route.edge.source], route.edge.target, *tapping
        for (x0, y0), (x1, y1) in pairwise(route.points):
            stretch = Rect(min(x0, x1) + 6, min(y0, y1), max(x0, x1), max(y0, y1))
            assert not [name for name, rect in bounds.items() if name not in ends and rect.meets(stretch)]


def test_korean_takes_more_room_than_latin_letters():
    assert code_width("가중치") > 1.5 * code_width("abc")
