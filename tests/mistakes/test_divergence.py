"""The warning of divergence points to the step and the rate at fault, and to no others."""

import re
import runpy

import pytest

import flowlab

EAGER = """\
import flowlab.v2 as tf
w, other = tf.Variable(1.0), tf.Variable(1.0)
def slope(v):
    with tf.GradientTape() as tape:
        loss = tf.square(100 * v - 1)
    return tape.gradient(loss, v)
"""
GRAPH = """\
import flowlab.v1 as tf
w = tf.Variable(1.0)
loss = tf.square(100 * w - 1)
"""
SESSION = """\
saver = tf.train.Saver()
sess = tf.Session()
sess.run(tf.global_variables_initializer())
for _ in range(60):
"""
PROGRAMS = {
    "another function has a step": EAGER
    + """\
def unused(optimizer):
    optimizer.apply_gradients([])
for _ in range(60):
    w.assign(w - 0.5 * slope(w))
""",
    "an earlier loop has a step": EAGER
    + """\
slow = tf.keras.optimizers.SGD(1e-6)
for _ in range(2):
    slow.apply_gradients([(slope(w), w)])
fast = tf.keras.optimizers.SGD(0.5)  # rate
for _ in range(60):
    g = slope(w)
    fast.apply_gradients([(g, w)])  # step
slow = tf.keras.optimizers.SGD(1e-7)
""",
    "two steps in one loop": EAGER
    + """\
fast = tf.keras.optimizers.SGD(0.5)  # rate
slow = tf.keras.optimizers.SGD(1e-6)
for _ in range(60):
    slow.apply_gradients([(slope(other), other)])
    g = slope(w)
    fast.apply_gradients([(g, w)])  # step
""",
    "the optimizer is an argument": EAGER
    + """\
optimizer = tf.keras.optimizers.SGD(1e-6)
fast = tf.keras.optimizers.SGD(0.5)  # rate
def train(optimizer):
    for _ in range(60):
        g = slope(w)
        optimizer.apply_gradients([(g, w)])  # step
train(fast)
""",
    "the optimizer is replaced before the call": EAGER
    + """\
optimizer = tf.keras.optimizers.SGD(1e-6)
def train():
    for _ in range(60):
        g = slope(w)
        optimizer.apply_gradients([(g, w)])  # step
optimizer = tf.keras.optimizers.SGD(0.5)  # rate
def unused():
    optimizer = tf.keras.optimizers.SGD(1e-7)
train()
""",
    "a graph has two optimizers": GRAPH
    + """\
fast = tf.train.GradientDescentOptimizer(0.5)  # rate
train = fast.minimize(loss)  # step
slow = tf.train.GradientDescentOptimizer(1e-6)
gently = slow.apply_gradients(slow.compute_gradients(loss))
"""
    + SESSION
    + "    sess.run(train)\n",
    "the loss overflows in a run of its own": GRAPH
    + """\
fast = tf.train.GradientDescentOptimizer(0.5)  # rate
train = fast.minimize(loss)  # step
reset = w.assign(1.0)
"""
    + SESSION
    + "    sess.run(train)\n    sess.run(loss)\n",
    "two models are compiled": """\
import numpy as np
import flowlab.v2 as tf
model, other = (tf.keras.Sequential([tf.keras.layers.Dense(1)]) for _ in range(2))
model.compile(tf.keras.optimizers.SGD(0.5), "mse")  # rate
other.compile(tf.keras.optimizers.SGD(1e-6), "mse")
model.fit(np.full((60, 1), 100.0), np.ones(60), batch_size=1, verbose=0)
""",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_only_the_lines_at_fault_are_cited(name, tmp_path):
    script = tmp_path / "program.py"
    script.write_text(PROGRAMS[name], encoding="utf-8")
    with pytest.warns(flowlab.MistakeWarning, match="diverged") as caught:
        runpy.run_path(str(script))
    assert len(caught) == 1
    cited = re.findall(r"\((the training step|the learning rate is set here)\): (.*)", str(caught[0].message))
    roles = {"step": "the training step", "rate": "the learning rate is set here"}
    marked = re.findall(r"(?m)^ *(.*# (step|rate))$", PROGRAMS[name])
    assert sorted(cited) == sorted((roles[role], line) for line, role in marked)
