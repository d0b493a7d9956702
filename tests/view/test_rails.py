"""An unrolled loop: inputs come down from a rail, weights come up from one, and each share is on its own spur."""

from dataclasses import replace

import numpy as np
import pytest

from flowlab.scene.diagram import Diagram, DiagramNode, Edge, Gradient, Group, Mark, Output
from flowlab.scene.values import ShownValue, summarise
from flowlab.view.graph.picture import live_svg
from flowlab.view.layout.rows import place
from flowlab.view.step_markup import Clock
from tests.view.test_geometry import Picture, assert_nothing_is_covered, assert_on_wire
from tests.view.test_layout import assert_clear


def unrolled(turns, weights, uses=1):
    """The share of weight `w` in turn `t` is the number `w.t5`."""

    def node(name, kind="op", group=None):
        gradients = (Gradient(ShownValue("1"), 0),)
        output = Output(f"{name}:0", name, value=summarise([0.5, 2]), gradients=gradients)
        return DiagramNode(name, kind, "+", outputs=(output,), status="ran", group=group)

    nodes = [
        node("xs", "placeholder"),
        node("h-1", "constant"),
        *(node(each, "variable") for each in weights),
    ]
    edges, groups = [], [Group("rnn", "rnn", kind="loop", subtitle=f"a loop, unrolled: {turns} turns")]
    for t in range(turns):
        groups.append(Group(f"t{t}", f"t = {t}", "2 ops", "rnn", folded=True, kind="turn"))
        nodes += [node(f"xs[{t}]", group=f"t{t}"), node(f"h{t}", group=f"t{t}")]
        edges += [Edge("xs:0", f"xs[{t}]"), Edge(f"xs[{t}]:0", f"h{t}"), Edge(f"h{t - 1}:0", f"h{t}")]
        for index, weight in enumerate(weights):
            edges += [Edge(f"{weight}:0", f"h{t}", gradient=Gradient(ShownValue(f"{index}.{t}5"), 0))] * uses
    edges.append(Edge(f"h{turns - 1}:0", "loss"))
    return Diagram((*nodes, node("loss")), tuple(edges), tuple(groups))


def drawn(diagram, opened=(), marks=()):
    rows = place(diagram, [group.id for group in diagram.groups if group.folded and group.id not in opened])
    for row in rows.rows:
        assert_clear(row)
    return Picture(live_svg(diagram, rows, Clock(), marks))


@pytest.mark.parametrize(
    ("turns", "weights", "opened"), [(3, "W", ()), (4, "WU", ()), (9, "WUb", ()), (4, "W", ["t1"])]
)
def test_each_turn_taps_the_rails_and_has_its_own_share(turns, weights, opened):
    picture = drawn(unrolled(turns, weights), opened)
    wires, shares = {(source, target): line for source, target, line in picture.wires}, dict(picture.callouts)
    for t in (t for t in range(turns) if f"t{t}" not in opened):
        _, top, _, bottom = picture.glyphs[f"t{t}"]
        assert wires["xs:0", f"t{t}"][-1, 1] < top
        for index, weight in enumerate(weights):
            assert wires[f"{weight}:0", f"t{t}"][-1, 1] > bottom
            assert_on_wire(picture, shares[f"{index}.{t}5"], (f"{weight}:0", f"t{t}"))
    assert_nothing_is_covered(picture)


def test_shares_keep_apart_beside_a_wider_turn():
    diagram = unrolled(2, "WU")
    groups = (*diagram.groups[:2], replace(diagram.groups[2], label="t = 1 … t = 17"))
    assert_nothing_is_covered(drawn(replace(diagram, groups=groups)))


def test_a_rail_is_level():
    picture = drawn(unrolled(3, "W"))
    (line,) = (line for source, target, line in picture.wires if (source, target) == ("W:0", "t2"))
    along = line[(line[:, 0] > picture.glyphs["t0"][0]) & (line[:, 0] < line[-1, 0] - 1)]
    assert np.ptp(along[:, 1]) < 1


def test_one_of_two_shares_is_not_passed_off_as_the_turns():
    assert "0.15" not in dict(drawn(unrolled(3, "W", uses=2)).callouts)


def test_a_gradient_to_predict_keeps_its_shares_hidden():
    assert "0.15" not in dict(drawn(unrolled(3, "W"), marks=[Mark("W:0", hides="gradient")]).callouts)
