"""What a value looks like on the graph."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra import numpy as arrays

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2
from flowlab.scene.slices import SliceChoice
from flowlab.traces.scenes import scene_of
from flowlab.view.server import SceneServer
from flowlab.view.signs import thumbnails
from flowlab.view.signs.picture_key import pictures_on

RANDOM = np.random.default_rng(0)


def outputs(subject):
    return {each.name: each for node in scene_of(subject).diagram.nodes for each in node.outputs}


def traced(fetches, feeds=None):
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session.trace(fetches, feeds)


def drawn(picture, choice=(0, 0)):
    return ElementTree.fromstring(f"<g>{thumbnails.draw(picture, SliceChoice(*choice))}</g>")


def cells(picture, style, choice=(0, 0)):
    """The (row, column) of each cell that is painted in a style."""
    found = set()
    for element in drawn(picture, choice).iter("path"):
        x = y = 0
        if style in element.get("class"):
            for across, down, length in re.findall(r"m(-?\d+) (\d+)h(\d+)", element.get("d")):
                x, y = x + int(across) + int(length), y + int(down)
                found |= {(y, column) for column in range(x - int(length), x)}
    return found


def picture_of(array):
    with tf.Graph().as_default():
        x = tf.constant(array)
        return outputs(traced(tf.identity(x)))["x"].value.picture


@pytest.mark.parametrize(("layout", "plane", "channel"), [("NHWC", (1, 2), 3), ("NCHW", (2, 3), 1)])
def test_what_a_convolution_takes_and_gives_is_an_image_whatever_its_shape(layout, plane, channel):
    x = tf.placeholder(tf.float32, (None, 4, 4, 4))
    scaled = x * 2
    k = tf.Variable(RANDOM.normal(size=(3, 3, 4, 4)).astype("f"))
    act = tf.tanh(tf.nn.conv2d(scaled, k, 1, "SAME", data_format=layout))
    shown = outputs(traced(tf.gradients(tf.reduce_sum(act), k), {x: RANDOM.normal(size=(4,) * 4)}))
    for name in ("x", "scaled", "act"):
        axes = shown[name].value.picture.axes
        assert (axes.example, axes.plane, axes.channel) == (0, plane, channel)
    weights = shown["k"].gradients[-1].value.picture
    assert (weights.axes.example, weights.axes.plane, weights.sums_batch) == (None, (0, 1), True)
    assert "+1" in "".join(drawn(weights).itertext())


def test_rows_of_pixels_are_drawn_as_the_image_that_they_become():
    x = tf.placeholder(tf.float32, (None, 36))
    pooled = tf.nn.max_pool(tf.reshape(x, (-1, 6, 6, 1)), 2, 2, "VALID")
    picture = outputs(traced(pooled, {x: np.eye(36)[[0, 15]]}))["x"].value.picture
    assert cells(picture, "level4", (1, 0)) == {(2, 3)}


def test_a_matrix_is_whole_unless_its_rows_are_a_batch():
    a, x = tf.placeholder(tf.float32, (6, 5)), tf.placeholder(tf.float32, (None, 5))
    w = tf.Variable(RANDOM.normal(size=(5, 5)).astype("f"))
    data = RANDOM.normal(size=(6, 5))
    assert outputs(traced(a @ w, {a: data}))["a"].value.picture.size == (6, 5)
    assert outputs(traced(x @ w, {x: data}))["x"].value.picture.size == (1, 5)


@pytest.mark.parametrize("time_major", [False, True])
def test_a_sequences_batch_is_not_its_time(time_major):
    xs = tf.placeholder(tf.float32, (6, 6, 6))
    _, state = tf.nn.dynamic_rnn(tf.nn.rnn_cell.BasicRNNCell(6), xs, dtype=tf.float32, time_major=time_major)
    shown = outputs(traced(state, {xs: RANDOM.normal(size=(6, 6, 6))}))
    assert shown["xs"].value.picture.axes.example == time_major


def test_an_unrolled_loops_shares_have_one_scale_and_its_inputs_follow_the_example():
    xs = tf.placeholder(tf.float32, (None, 3, 9))
    _, state = tf.nn.dynamic_rnn(tf.nn.rnn_cell.BasicRNNCell(9), xs, dtype=tf.float32)
    kernel = tf.trainable_variables()[0]
    scene = scene_of(
        traced(tf.gradients(tf.reduce_sum(state**2), kernel), {xs: RANDOM.normal(size=(2, 3, 9))})
    )
    shares = [each.gradient.value.picture for each in scene.diagram.edges if each.gradient]
    scales = [each.scale for each in shares if each and each.array.shape == (18, 9)]
    assert len(scales) == 3 and len(set(scales)) == 1 and scales[0]
    turns = [group.id for group in scene.diagram.groups if group.kind == "turn"]
    server, view = SceneServer(scene), {"scene": 0, "diagram": 0, "folded": turns, "aside": None}
    keys = set(re.findall(r'data-picture="(\d+)"', server.reply(view)["graph"]["svg"]))
    rows = {each.key for each in pictures_on(scene.diagram.nodes, scene.diagram.edges) if each.is_by_example}
    assert keys & rows <= set(server.reply({**view, "pictures": {"example": 1, "channel": 0}})["pictures"])


def test_a_batch_of_small_matrices_shows_the_chosen_ones_numbers():
    numbers = [str(each) for each in range(9, 18)]
    assert list(drawn(picture_of(np.arange(18).reshape(2, 3, 3)), (1, 0)).itertext()) == ["[1]", *numbers]
    assert list(drawn(picture_of(np.arange(9, 18).reshape(1, 3, 3))).itertext()) == numbers


def test_a_sparse_gradient_keeps_its_rows_and_their_signs():
    table = tf.Variable(RANDOM.normal(size=(3000, 4)).astype("f"))
    loss = tf.reduce_sum(tf.nn.embedding_lookup(table, [1, 2999]) * [[1.0], [-1.0]])
    picture = outputs(traced(tf.gradients(loss, table)))["table"].gradients[-1].value.picture
    last = thumbnails.tile_of(picture)[0].rows - 1
    assert {row for row, _ in cells(picture, "level4")} == {0, last}
    assert {row for row, _ in cells(picture, "below")} == {last}


def test_masks_stay_off_the_scale_but_numbers_that_have_exploded_do_not():
    scores = np.where(np.tri(6), 2.0, -1e9)
    assert cells(picture_of(scores), "level4") == set(zip(*np.tril_indices(6), strict=True))
    assert cells(picture_of(scores), "masked") == set(zip(*np.triu_indices(6, 1), strict=True))
    assert not cells(picture_of(-np.logspace(0, 20, 36).reshape(6, 6)), "masked")


@pytest.mark.filterwarnings("ignore")
def test_one_nan_is_marked_and_not_taken_for_all():
    x = tf.constant(np.where(np.arange(36).reshape(6, 6) == 8, np.nan, 1))
    value = outputs(traced(tf.identity(x)))["x"].value
    assert value.text == "1, nan" and cells(value.picture, "broken") == {(1, 2)}


def test_the_turns_of_a_loop_share_a_scale():
    h = tf2.Variable(np.arange(1.0, 13.0))
    with tf2.GradientTape() as tape:
        for _ in range(3):
            h = tf2.abs(h * 0.1)
    pictures = [
        each.value.picture
        for node in scene_of(tape).diagram.nodes
        for each in node.outputs
        if each.value.picture.scale
    ]
    assert {round(each.scale, 6) for each in pictures} == {1.2}
    assert cells(pictures[0], "level4") and not cells(pictures[-1], "level2")


@pytest.mark.parametrize("by_hand", [False, True])
def test_class_probabilities_are_bars_that_include_the_true_class(by_hand):
    logits = tf.placeholder(tf.float32, (None, 8))
    flowlab.label_axis(logits, 1, list("가나다라마바사아"))
    p, y = tf.nn.softmax(logits), tf.constant([7, 0])
    entropy = tf.nn.sparse_softmax_cross_entropy_with_logits
    loss = -tf.one_hot(y, 8) * tf.log(p) if by_hand else entropy(labels=y, logits=logits)
    shown = outputs(traced([p, loss], {logits: np.log([range(1, 9)] * 2)}))
    words = drawn(shown["p"].value.picture, (1, 0)).iter("text")
    strong = {each.text: "strong" in each.get("class") for each in words}
    assert [text for text in strong if len(text) == 1] == list("가마바사아")
    assert [text for text in strong if strong[text]] == ["가", "0.02778"]
    assert "가" in drawn(shown["y"].value.picture, (1, 0)).itertext()


def test_logits_that_go_straight_into_a_loss_keep_their_numbers_beside_their_softmax():
    logits = tf.constant([[0.0, -50.0], [3.0, 3.0]] * 3)
    loss = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=[1] * 6, logits=logits)
    bars = drawn(outputs(traced(loss))["logits"].value.picture, (1, 0))
    assert list(bars.itertext()) == ["logits; bars: their softmax", "0", "3", "1", "3"]
    widths = {each.get("class"): float(each.get("width")) for each in bars.iter("rect")}
    assert widths["fl-ink"] == widths["fl-track"] / 2


def test_only_an_input_is_shown_in_colour():
    x = tf.constant(RANDOM.random((2, 8, 8, 3), np.float32))
    maps = tf.sigmoid(tf.nn.conv2d(x, tf.Variable(tf.ones((1, 1, 3, 3))), 1, "SAME"))
    shown = outputs(traced(maps))
    assert (shown["x"].value.picture.form, shown["maps"].value.picture.form) == ("colour", "tiles")


def test_a_cnn_with_a_batch_of_100_is_light_and_another_example_swaps_only_pictures():
    x = tf.placeholder(tf.float32, (None, 28, 28, 1))
    maps = tf.layers.conv2d(tf.layers.max_pooling2d(tf.layers.conv2d(x, 8, 3), 2, 2), 8, 3)
    trace = traced(tf.gradients(tf.reduce_sum(maps**2), x), {x: RANDOM.normal(size=(100, 28, 28, 1))})
    server = SceneServer(scene_of(trace))
    page = server.opening()
    assert len(str(page)) + len(server.still()) < 1_500_000
    view = {"scene": 0, "diagram": 0, "folded": page["graph"]["folded"], "aside": None}
    swaps = server.reply({**view, "pictures": {"example": 99, "channel": 7}})["pictures"]
    assert swaps["note"] == "Pictures show example 99 of a batch of 100, one tile per channel"
    assert any("[99, :, :, 5:8]" in each for each in swaps.values())
    assert all(f'data-picture="{key}"' in str(page) for key in swaps)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    arrays.arrays(
        arrays.boolean_dtypes()
        | arrays.integer_dtypes(endianness="=")
        | arrays.floating_dtypes(endianness="="),
        arrays.array_shapes(min_dims=1, max_dims=5, min_side=0, max_side=7),
    )
)
@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::flowlab.MistakeWarning")
def test_any_array_is_drawn_for_any_choice(array):
    picture = picture_of(array)
    for choice in [(0, 0), (3, 1), (99, 99)] if picture else ():
        assert len(drawn(picture, choice))
