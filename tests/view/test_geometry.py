"""Promise 9: each tag and flag is nearer its own wire or node than any other, as read from the SVG."""

import re
from dataclasses import replace
from itertools import combinations, pairwise
from random import Random
from xml.etree import ElementTree

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
from flowlab.scene.diagram import Diagram, DiagramNode, Edge, Gradient, Group, Mark, Output
from flowlab.scene.values import ShownValue
from flowlab.view.graph.picture import live_svg
from flowlab.view.layout.rows import place
from flowlab.view.step_markup import Clock

POINTS_TAKEN = {"L": 1, "Q": 2, "C": 3}
WORDS = ["≠ {}", "+0.00{}", "broken rule {}", "blocks the gradient {}", "기울기를 막음 {}"]


def points_along(data):
    """Points about a pixel apart on a path of absolute commands. Of an arc, only the end counts."""
    points = []
    for letter, arguments in re.findall(r"([A-Z])([^A-Z]*)", data):
        numbers = np.array(arguments.split(), float)
        if letter in "HV":
            legs = [[(numbers[0], points[-1][1]) if letter == "H" else (points[-1][0], numbers[0])]]
        elif letter in POINTS_TAKEN:
            legs = numbers.reshape(-1, POINTS_TAKEN[letter], 2)
        else:
            points += [numbers[-2:]] if numbers.size else []
            continue
        for leg in legs:
            controls = np.array([points[-1], *leg])
            along = np.linspace(0, 1, int(np.abs(np.diff(controls, axis=0)).sum()) + 2)[:, None]
            while len(controls) > 1:
                controls = [a + (b - a) * along for a, b in pairwise(controls)]
            points += list(controls[0])
    return np.array(points)


def distance(rect, rects):
    """To the nearest of some rectangles or points."""
    rects = np.atleast_2d(rects)
    apart = np.maximum(rect[:2] - rects[:, -2:], rects[:, :2] - rect[2:]).clip(0)
    return np.hypot(*apart.T).min()


def middle(rect):
    return np.tile((rect[:2] + rect[2:]) / 2, 2)


class Picture:
    """`wires` are (output, node, points), `parts` are frames by id, and `callouts` are (text, frame).

    A wire that ends at a signpost has its words for a node. One that starts there has the output that they name.
    """

    def __init__(self, svg):
        root = ElementTree.fromstring(svg)
        left, top, width, height = map(float, root.get("viewBox").split())
        self.page = np.array([left, top, left + width, top + height])
        self.glyphs, self.labels, self.values, self.owners, self.callouts, lines = {}, {}, {}, {}, [], []
        self.names, self.signposts = {}, {}
        self.rows = [each for each in root if "fl-graph-row" in _classes(each)] or [root]
        for row in self.rows:
            _, origin = next(_walk(row, np.zeros(2)))
            for element in row:
                found = list(_walk(element, origin))
                named = [(each, at) for each, at in found if each.get("data-id")]
                if any("fl-glyph" in _classes(each) for each, _ in found):
                    self._read_node(named)
                elif any("fl-signpost" in _classes(each) for each, _ in found):
                    self.signposts[tuple(found[0][1])] = " ".join(element.itertext())
                elif wires := [each for each in element if "fl-wire" in _classes(each)]:
                    lines += [points_along(each.get("d")) + origin for each in wires]
                else:
                    tags = [(each, at) for each, at in found if {"fl-solid", "fl-gradient"} & _classes(each)]
                    self.callouts += [("".join(each.itertext()), _frame(each, at)) for each, at in tags]
        self.wires = [
            (self._end(self.values, each[0]), self._end(self.glyphs, each[-1]), each) for each in lines
        ]

    def _end(self, frames, point):
        name = _nearest(frames | {at: np.tile(at, 2) for at in self.signposts}, point)
        words = self.signposts.get(name, name)
        return self.names.get(words.removeprefix("from "), words) if name in self.signposts else name

    def _read_node(self, named):
        (glyph, at), *labels = named
        self.glyphs[glyph.get("data-id")] = _frame(glyph, at)
        for label, at in labels:
            name, frame = label.get("data-id"), _frame(label, at)
            self.owners[name] = glyph.get("data-id")
            self.values.setdefault(name, frame)
            self.names.setdefault(label.findtext("text/tspan"), name)
            self.labels[name] = _covering([frame, self.labels.get(name, frame)])


def _classes(element):
    return set(element.get("class", "").split())


def _walk(element, origin):
    if moved := re.fullmatch(r"translate\((.*)\)", element.get("transform", "")):
        origin = origin + np.array(moved[1].split(), float)
    yield element, origin
    for child in element:
        yield from _walk(child, origin)


def _covering(rects):
    return np.concatenate([np.min(rects, axis=0)[:2], np.max(rects, axis=0)[2:]])


def _frame(element, origin):
    rects = []
    for each, at in (found for child in element for found in _walk(child, origin)):
        if each.tag == "rect":
            x, y, width, height = (float(each.get(name)) for name in ("x", "y", "width", "height"))
            rects.append(np.array([x, y, x + width, y + height]) + np.tile(at, 2))
        elif each.tag == "path" and {"fl-frame", "fl-shape"} & _classes(each):
            rects += list(np.tile(points_along(each.get("d")) + at, 2))
        elif each.tag == "text" and len(
            each
        ):  # A heading, whose characters are about 7 px wide and 10 px high.
            x, y, half = float(each.get("x")), float(each.get("y")), 3.6 * len("".join(each.itertext()))
            rects.append(np.array([x - half, y - 10, x + half, y]) + np.tile(at, 2))
    return _covering(rects)


def _nearest(frames, point):
    return min(frames, key=lambda name: distance(np.tile(point, 2), frames[name]))


def random_diagram(random, long):
    """Every share is another number, so the picture alone tells whose it is."""
    groups = [Group(f"g{index}", "scope") for index in range(random.choice([0, 0, 2]))]
    nodes, edges, outputs = [], [], []
    count = random.randint(12, 16) if long else random.randint(4, 12)
    for index in range(count):
        sources = (
            random.choices(outputs[:3] + outputs[-3:], k=random.choice([1, 2, 2, 3])) if index > 1 else []
        )
        sources += outputs[-1:] if long and outputs[-1:] != sources[:1] and not sources[2:] else []
        numbered = len(sources) == 2 and random.random() < 0.4
        for position, source in enumerate(sources, 1):
            share = Gradient(ShownValue(f"{len(edges)}{random.choice(['', '.5', '.125e−4'])}"), 0)
            edges.append(Edge(source, f"n{index}", str(position) * numbered, gradient=share))
        made = tuple(
            Output(
                f"n{index}:{port}",
                random.choice(["x", "hid"]) + f"{index}{'abc'[port]}",
                value=ShownValue("3"),
                gradients=(Gradient(ShownValue("1"), 0),),
            )
            for port in range(random.choice([1] * 8 + [2, 3]))
        )
        group = random.choice([None, groups[2 * index // count].id]) if groups else None
        nodes.append(
            DiagramNode(f"n{index}", "op" if sources else "variable", "+", "add", made, "ran", group=group)
        )
        outputs += [each.id for each in made]
    return Diagram(tuple(nodes), tuple(edges), tuple(groups))


def random_marks(random, diagram):
    things = [thing.id for node in diagram.nodes for thing in (node, *node.outputs)]
    marks = [
        Mark(on, label=random.choice(WORDS).format(at)) for at, on in enumerate(random.sample(things, 5))
    ]
    edges = random.sample(diagram.edges, 2)
    return marks + [Mark(edge.source, label=f"× {at}.25", to=edge.target) for at, edge in enumerate(edges)]


def assert_on_wire(picture, frame, ends):
    for shape in (middle(frame), frame):
        nearest, *rest = sorted(
            (distance(shape, line), (source, target)) for source, target, line in picture.wires
        )
        assert nearest[1] == ends and nearest[0] < 40
        assert nearest[0] + 1 < rest[0][0]


def assert_by_part(picture, frame, name):
    node = picture.owners.get(name, name)
    rivals = [rect for other, rect in picture.glyphs.items() if other != node]
    rivals += [rect for other, rect in picture.labels.items() if name not in (other, picture.owners[other])]
    rivals += [
        line for source, target, line in picture.wires if name not in (source, picture.owners[source], target)
    ]
    own = distance(frame, (picture.glyphs | picture.labels)[name])
    assert own < min(distance(frame, rival) for rival in rivals)


def assert_nothing_is_covered(picture):
    frames = [frame for _, frame in picture.callouts]
    assert all(distance(one, other) > 0 for one, other in combinations(frames, 2))
    for frame in frames:
        assert distance(frame, [*picture.glyphs.values(), *picture.labels.values()]) > 0
        assert (picture.page[:2] <= frame[:2]).all() and (frame[2:] <= picture.page[2:]).all()


def check(seed, flagged, long=False):
    random = Random(seed)
    diagram = random_diagram(random, long)
    marks = random_marks(random, diagram) if flagged else []
    picture = Picture(live_svg(diagram, place(diagram, ()), Clock(), marks))
    shares = {edge.gradient.value.text: (edge.source, edge.target) for edge in diagram.edges}
    callouts = dict(picture.callouts)
    for mark in marks:
        if mark.to:
            assert_on_wire(picture, callouts[mark.label], (mark.on, mark.to))
        else:
            assert_by_part(picture, callouts[mark.label], mark.on)
    sources = [edge.source for edge in diagram.edges]
    for text, ends in shares.items():
        if text in callouts:
            assert_on_wire(picture, callouts[text], ends)
        else:
            assert not 2 <= sources.count(ends[0]) <= 4 or ends in [(mark.on, mark.to) for mark in marks]
    assert_nothing_is_covered(picture)
    return picture


@pytest.mark.parametrize("flagged", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_shares_and_flags_of_random_graphs(seed, flagged):
    check(seed, flagged)


@pytest.mark.parametrize("seed", [*range(8), 43])  # In the last, two flags want one spot.
def test_shares_and_flags_of_graphs_in_several_rows(seed):
    picture = check(seed, flagged=seed % 2, long=True)
    assert len(picture.rows) > 1
    assert all(np.diff(line[:, 0]).min() > -1e-6 for _, _, line in picture.wires)


def picture_of(thing):
    return Picture(flowlab.show(thing)._server.opening()["graph"]["svg"])


def test_the_shares_of_a_three_way_fan_out():
    with tf.Graph().as_default(), tf.Session() as sess:
        x = tf.placeholder(tf.float32, name="x")
        p, q = 2 * x, x**2
        f = p * q + x
        picture = picture_of(sess.trace(tf.gradients(f, x), {x: 3.0}))
    shares = dict(picture.callouts)
    for text, user in {"18": p, "36": q, "1": f}.items():
        assert_on_wire(picture, shares[text], (x.name, user.op.name))


def assert_no_wire_crosses_a_title(svg, names):
    found = list(_walk(ElementTree.fromstring(re.sub(r' xmlns="[^"]*"', "", svg)), np.zeros(2)))
    paths = ((each, at) for each, at in found if each.tag == "path" and "fl-wire" in _classes(each))
    wires = np.concatenate([points_along(each.get("d")) + at for each, at in paths])
    lines = [(each.findall("text"), at) for each, at in found if each.tag == "g"]
    titles = [(words, at) for words, at in lines if words and len({x.get("y") for x in words}) == 1]
    titles = [
        (words, at) for words, at in titles if words[0].text in names and "fl-start" in _classes(words[0])
    ]
    assert titles
    for words, at in titles:
        for word in words:  # Their characters are at least 5.5 px wide.
            x, y = at + (float(word.get("x")), float(word.get("y")))
            assert distance(np.array([x, y - 9, x + 5.5 * len(word.text), y]), wires) > 1, word.text


@pytest.mark.parametrize("seed", range(12))
def test_no_wire_crosses_the_title_of_a_random_box(seed):
    diagram = random_diagram(Random(seed), long=False)
    box = Group("box", "layer", subtitle="Conv2D, relu", shape="(2, 8, 8, 4)", parameters="40 parameters")
    nodes = [replace(node, group="box" if at % 3 else None) for at, node in enumerate(diagram.nodes)]
    diagram = replace(diagram, nodes=tuple(nodes), groups=(box,))
    assert_no_wire_crosses_a_title(live_svg(diagram, place(diagram, ()), Clock()), ["layer"])


def test_no_wire_crosses_the_title_of_an_open_layer(tmp_path):
    with tf.Graph().as_default(), tf.Session() as sess:
        x = tf.placeholder(tf.float32, [None, 8, 8, 1])
        conv = tf.layers.conv2d(x, 4, 3, activation=tf.nn.relu)
        logits = tf.layers.dense(tf.layers.flatten(conv), 3)
        train = tf.train.AdamOptimizer().minimize(tf.reduce_sum(logits))
        sess.run(tf.global_variables_initializer())
        sess.trace(train, {x: np.ones((2, 8, 8, 1))}).save(tmp_path / "step.svg", step=1)
    assert_no_wire_crosses_a_title((tmp_path / "step.svg").read_text(encoding="utf-8"), ["conv"])


def test_hatching_needs_no_id():
    with tf.Graph().as_default(), tf.Session() as sess:
        y = tf.constant(1.0) + 1
        svg = flowlab.show(sess.trace(y * 2, {y: 5.0})).svg
    assert 'class="fl-hatch"' in svg and " id=" not in svg and "url(" not in svg
