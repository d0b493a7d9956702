"""Promise 10, over the registry and over random graphs.

An element's reads include all that a nudge shows to matter, and no others at generic values. Its terms add up to it.
"""

import re
from functools import partial

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2

from .samples import CUBE, SAMPLES, TABLE, WITH_ZEROS, Sample, X, spread

# These show only a formula, forward or backward.
FORMULA_ONLY = re.compile(
    r"Cholesky|Cross|Cumprod|CustomGradient|.*Determinant|Matrix(Inverse|Solve)|MaxPoolGrad.*|OthersProduct"
    r"|Print|Qr|Saved|.*Segment(Max|Min|Prod)|SelfAdjointEigV2|.*Slot.*|Svd|TensorArray.*|TensorScatterM.."
)
# Here some candidates or factors cannot matter: a condition is constant, or a gradient or two factors are 0.
NOT_GENERIC = {"Select", "SelectV2", "Prod", "MaxPoolGrad", "MaxPoolGradGrad"}
# A second derivative through a loop may claim to read more than it does.
TWICE_THROUGH_A_LOOP = {"Saved", "JoinSlots", "SplitIntoSlots"}
# A loser's gradient stays 0 whichever other candidate is nudged, and so does that of a flat stretch.
FLAT_GRADIENTS = {"Max", "Min", "MaxPool", "Relu6", "Reorder", "Sign", "TopKV2", "UnitStep"}
# Their gradient rules pick between candidates, or divide by a factor that cancels.
ROUNDABOUT_GRADIENTS = re.compile(r"Cumprod|.*Segment(Max|Min|Prod)|TensorScatterM..")
ASKED = 4  # Elements of each tensor.

IMAGES, FILTERS = spread(2, 5, 4, 2), spread(2, 3, 2, 3)
FURTHER = {
    "dilated": Sample(partial(tf2.nn.conv2d, strides=1, padding="SAME", dilations=2), (IMAGES, FILTERS)),
    "strided": Sample(partial(tf2.nn.conv2d, strides=[3, 1], padding="VALID"), (IMAGES, FILTERS)),
    "padded": Sample(
        partial(tf2.nn.conv2d, strides=2, padding=[[0, 0], [3, 0], [1, 2], [0, 0]]), (IMAGES, FILTERS)
    ),
    "channels first": Sample(
        partial(tf2.nn.conv2d, strides=1, padding="SAME", data_format="NCHW"), (spread(1, 2, 3, 4), FILTERS)
    ),
    "depthwise": Sample(partial(tf2.nn.depthwise_conv2d, strides=[1] * 4, padding="SAME"), (IMAGES, FILTERS)),
    "transposed": Sample(
        partial(tf2.nn.conv2d_transpose, output_shape=[2, 5, 4, 2], strides=2, padding="SAME"),
        (spread(2, 3, 2, 3), FILTERS[::-1]),
    ),
    "pool with gaps": Sample(partial(tf2.nn.max_pool, ksize=2, strides=3, padding="VALID"), (IMAGES,)),
    "bilinear": Sample(partial(tf.image.resize_bilinear, size=[7, 3]), (IMAGES,)),
    "stacks": Sample(partial(tf2.matmul, transpose_b=True), (spread(2, 1, 2, 3), spread(3, 4, 3))),
    "attention": Sample(partial(tf.einsum, "...qd,...kd->...qk"), (CUBE, spread(1, 2, 4))),
    "three factors": Sample(partial(tf.einsum, "ij,ki,j->k"), (X, TABLE, spread(3))),
    "first axis": Sample(partial(tf.nn.softmax, axis=0), (CUBE,)),
    "moments": Sample(partial(tf.nn.moments, axes=[0, 2]), (CUBE,)),
    "unit length": Sample(partial(tf.nn.l2_normalize, axis=1), (X,)),
    "comparison": Sample(tf.less, (spread(2, 1), spread(3))),
    "rounding": Sample(tf.floor, (X,)),
    "place of the largest": Sample(lambda x: tf.argmax(x, 1), (spread(2, 2, 3),)),
    "any of one": Sample(lambda x: tf.reduce_any(x[:, :1] > 0, 1), (X,)),
    "one-hot": Sample(lambda x: tf.one_hot(tf.cast(x > 0, tf.int32), 2, axis=0), (X,)),
    "layer norm": Sample(
        lambda x, scale: tf.nn.batch_normalization(
            x, *tf.nn.moments(x, [1], keep_dims=True), None, scale, 0.1
        ),
        (np.exp(X), spread(3, high=1.7)),
    ),
    "batch gather": Sample(lambda x: tf2.gather(x, [[2, 0], [1, 1]], axis=2, batch_dims=1), (CUBE,)),
}


class Program:
    """A sample in a graph. Its `gradients` are of a sum of sines, which no input leaves unmoved."""

    def __init__(self, build, values, on_variables=False):
        self.values = [np.array(each, np.float64) for each in values]
        with tf.Graph().as_default():
            make = tf.Variable if on_variables else lambda each: tf.placeholder(tf.float64, each.shape)
            self.inputs = list(map(make, self.values))
            self.outputs = [tf.convert_to_tensor(each) for each in tf.nest.flatten(build(*self.inputs))]
            self.loss = tf.add_n([tf.reduce_sum(tf.sin(tf.cast(each, tf.float64))) for each in self.outputs])
            pairs = zip(self.inputs, tf.gradients(self.loss, self.inputs), strict=True)
            self.gradients = {x: tf.convert_to_tensor(g) for x, g in pairs if g is not None}
            self.session = tf.Session()
            self.session.run(tf.global_variables_initializer())
        self.fetches = [*self.outputs, *self.gradients.values()]

    def run(self, values):
        return self.session.run(self.fetches, dict(zip(self.inputs, values, strict=True)))

    def moved_by(self, values, steps):
        """For each input's element, a mask over each fetch of what some nudge of it changes."""
        before, moved = self.run(values), {}
        for position, value in enumerate(values):
            for index in np.ndindex(value.shape):
                masks = [np.zeros(np.shape(each), bool) for each in before]
                for step in steps:
                    nudged = value.copy()
                    nudged[index] += step
                    after = self.run([*values[:position], nudged, *values[position + 1 :]])
                    pairs = zip(masks, before, after, strict=True)
                    masks = [mask | ~np.isclose(a, b, rtol=1e-12, atol=1e-13) for mask, a, b in pairs]
                moved[position, index] = masks
        return moved


def check(program, *, exact, exact_gradients, seed=0, has_arithmetic=True, far=(25.3, -25.7), asked=ASKED):
    random = np.random.default_rng(seed)
    needed = program.moved_by(program.values, [1e-3])
    possible = program.moved_by(program.values, [1e-3, *far]) if exact else needed
    trace = program.session.trace(program.fetches, dict(zip(program.inputs, program.values, strict=True)))
    asks = [(each, False) for each in program.outputs] + [(each, True) for each in program.gradients]
    for at, (tensor, gradient) in enumerate(asks):
        indices = list(np.ndindex(np.shape(trace.result[at])))
        for which in random.permutation(len(indices))[:asked]:
            index = indices[which]
            element = trace.element(tensor, index, gradient)
            assert element.value == pytest.approx(trace.result[at][index], rel=1e-9, abs=1e-12)
            assert element.terms is not None or not gradient
            assert element.terms is None or sum(element.terms) == pytest.approx(element.value, abs=1e-9)
            assert not has_arithmetic or "can show only" not in element.text
            assert "→" not in element.text
            reads = {(i, each) for i, x in enumerate(program.inputs) for each in element.reads(x)}
            assert reads >= {key for key, masks in needed.items() if masks[at][index]}, element
            if exact_gradients if gradient else exact:
                assert reads <= {key for key, masks in possible.items() if masks[at][index]}, element


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("type", sorted(SAMPLES))
def test_each_op_reads_what_matters_and_its_terms_add_up(type):
    for each in SAMPLES[type]:
        has_zeros = np.shares_memory(each[1][0], WITH_ZEROS)
        exact = type not in NOT_GENERIC | TWICE_THROUGH_A_LOOP and not has_zeros
        check(
            Program(*each),
            exact=exact,
            exact_gradients=exact and type not in FLAT_GRADIENTS and not ROUNDABOUT_GRADIENTS.fullmatch(type),
            has_arithmetic=not FORMULA_ONLY.fullmatch(type),
        )


def unstacked(x):
    return tf.TensorArray(tf.float64, 0, dynamic_size=True).unstack(x)


def noise(*shape):
    return np.random.default_rng(0).uniform(0.2, 1, shape)


def qr(x, **settings):
    return list(map(tf.stop_gradient, tf2.linalg.qr(x, **settings)))


STRUCTURED = {
    "cholesky": (tf2.linalg.cholesky, noise(2, 4, 4) + 4 * np.eye(4)),
    "eigh": (lambda x: [y**2 for y in tf2.linalg.eigh(x)], noise(2, 3, 3)),
    "eig": (lambda x: tf.stop_gradient(tf.abs(tf2.linalg.eigvals(x))), noise(2, 2, 2)),
    "full svd": (lambda x: tf2.linalg.svd(x, full_matrices=True)[0], noise(2, 3, 2)),
    "square qr": (qr, noise(2, 3, 3)),
    "wide qr": (qr, noise(3, 5)),
    "tall qr": (qr, noise(5, 3)),
    "full qr": (partial(qr, full_matrices=True), noise(4, 2)),
    "cumprod": (partial(tf.cumprod, axis=-2, exclusive=True), noise(3, 2)),
    "segments": (lambda x: tf2.math.unsorted_segment_prod(x, [[2, -1], [0, 2]], 4), noise(2, 2, 2)),
    "stacked slots": (lambda x: unstacked(x).write(1, x[0] * x[2]).stack(), noise(3, 2)),
    "gathered slots": (lambda x: unstacked(x).gather([2, 0, 2]), noise(3, 2)),
    "slots joined after a loop": (
        lambda x: tf.while_loop(
            lambda i, array: i < 3, lambda i, array: (i + 1, array.write(i, x[2 - i] ** 2)), (0, unstacked(x))
        )[1].concat(),
        noise(3, 2),
    ),
}


@pytest.mark.parametrize("name", STRUCTURED)
def test_every_element_reads_just_what_the_ops_structure_says(name):
    build, value = STRUCTURED[name]
    check(Program(build, [value]), exact=True, exact_gradients=False, has_arithmetic=False, far=(), asked=32)


def test_ranks_and_masks_read_their_own_lane():
    with tf.Graph().as_default():
        x, lengths = tf.constant(noise(3, 2)), tf.constant([1, 2, 0])
        order, hits = tf.argsort(x, 0), tf.nn.in_top_k(x, [0, 1, 0], 1)
        trace = tf.Session().trace([order, hits, mask := tf.sequence_mask(lengths)])
    assert trace.element(order, (0, 1)).reads(x) == [(0, 1), (1, 1), (2, 1)]
    assert trace.element(hits, 1).reads(x) == [(1, 0), (1, 1)]
    assert trace.element(mask, (2, 0)).reads(lengths) == [(2,)]


@pytest.mark.parametrize(
    ("change", "read"),
    [
        (lambda v, x: tf.scatter_update(v, [2, 0, 2], x), [(2,)]),
        (lambda v, x: tf.scatter_mul(v, [2, 0, 2], x), [(0,), (2,)]),
        (lambda v, x: tf.scatter_max(v, [2, 0], x[1]), [(1,)]),
        (lambda v, x: tf.scatter_nd_add(v, [[3], [2], [0]], x), [(1,)]),
        (lambda v, x: v[1:].assign(x), [(1,)]),
    ],
)
def test_a_partial_update_reads_what_lands_on_the_element(change, read):
    with tf.Graph().as_default():
        v, x, session = tf.Variable([1.0, 2, 3, 4]), tf.constant([5.0, 6, 7]), tf.Session()
        session.run(v.initializer)
        assert session.trace(change(v, x)).element(v, 2, updated=True).reads(x) == read


def test_a_rule_in_numpy_may_read_all_that_it_was_given():
    square = tf2.custom_gradient(lambda x: (x * x, lambda g: 2 * g.numpy() * x.numpy()))
    x = tf2.Variable([1.0, 2.0])
    with flowlab.record() as traces:
        with tf2.GradientTape() as tape:
            total = tf2.reduce_sum(square(3 * x))
        tape.gradient(total, x)
    assert traces[0].element(x, 0, gradient=True).reads(x) == [(0,), (1,)]


def test_python_that_cannot_be_looked_into_is_said_to_be_unknown():
    seen = tf2.custom_gradient(lambda x: (x[::-1], lambda g: g))
    unseen = tf2.custom_gradient(lambda x: (x.numpy()[::-1], lambda g: g))
    x = tf2.Variable([1.0, 2.0])
    with flowlab.record() as traces:
        with tf2.GradientTape() as tape:
            known, unknown = seen(x), unseen(x)
            total = known + unknown
        tape.gradient(total, x)
    assert traces[0].element(known, 0).reads(x) == [(1,)]
    assert "cannot look" not in traces[0].element(known, 0).text
    with tf.Graph().as_default():
        flipped = tf.py_func(np.flip, [fed := tf.constant([1.0, 2.0])], tf.float32)
        in_graph = tf.Session().trace(flipped).element(flipped, 0)
    for element, given in (traces[0].element(unknown, 0), x), (in_graph, fed):
        assert element.reads(given) == [(0,), (1,)]
        assert (
            "may depend on any" in element.text
            and "It reads" not in element.text
            and "copy" not in element.text
        )


@pytest.mark.parametrize("name", FURTHER)
def test_windows_products_and_library_calls(name):
    check(Program(*FURTHER[name]), exact=True, exact_gradients=True)


MOVES = [
    lambda x, w, random: tf.tanh(x),
    lambda x, w, random: x * w[random.integers(3)],
    lambda x, w, random: x + tf.roll(w, 1, 0),
    lambda x, w, random: tf.transpose(x),
    lambda x, w, random: tf.matmul(x, w, transpose_b=bool(random.integers(2))),
    lambda x, w, random: tf.cumsum(x, int(random.integers(2))),
    lambda x, w, random: tf.gather(x, random.integers(3, size=3)),
    lambda x, w, random: tf.pad(x[1:], [[0, 1], [0, 0]]) + w,
    lambda x, w, random: tf.concat([x[:, :2], tf.reduce_mean(x, 1, keepdims=True)], 1),
    lambda x, w, random: tf.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, tf.sin(y[::-1]) * w), (0, x))[
        1
    ],
    lambda x, w, random: tf.cond(tf.constant(True), lambda: x[:, ::-1] - tf.cos(w), lambda: x @ w),
    lambda x, w, random: tf2.function(lambda y: tf.roll(y, 1, 1) * y)(x),
    lambda x, w, random: tf.scan(lambda total, row: tf.sin(total) + row, x),
]


@pytest.mark.parametrize("seed", range(20))
def test_random_graphs(seed):
    def build(x, w):
        random = np.random.default_rng(seed)
        steps = [x]  # All are outputs, so that no gradient is 0 and hides what it multiplies.
        for which in random.integers(len(MOVES), size=4):
            steps.append(MOVES[which](steps[-1], w, random))
        return steps[1:]

    values = np.random.default_rng(seed).uniform(0.2, 1, (2, 3, 3))
    check(Program(build, values), exact=True, exact_gradients=True, seed=seed)
