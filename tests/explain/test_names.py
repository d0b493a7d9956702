"""Errors and pictures call things what the learner called them."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2
from flowlab.explain.naming.names import name_of
from flowlab.explain.naming.source import written_at
from flowlab.traces.scenes import scene_of


def names(*things):
    return [name_of(thing) for thing in things]


def test_assignments_of_every_shape():
    model, x = SimpleNamespace(), tf.placeholder(tf.float32, [2])
    w, b = tf.Variable(1.0), tf.Variable(2.0)
    model.out = x * w
    first, second = tf.unstack(x)
    weights = {"hidden": tf.Variable(1.0), "out": [tf.constant(1.0), tf.constant(2.0)]}
    annotated: object = x + b
    가격 = x - 1
    total = x
    total += 1
    assert names(w, b, model.out, first, second) == ["w", "b", "model.out", "first", "second"]
    assert names(weights["hidden"], weights["out"][1]) == ["weights['hidden']", "weights['out'][1]"]
    assert names(annotated, 가격, total, x, x.op) == ["annotated", "가격", "total", "x", "x"]


def test_a_helper_that_returns_a_tensor_is_named_by_its_caller():
    def layer(x):
        product = x * 2
        out = product + 1
        return out, product - 1

    hidden, other = layer(tf.constant(1.0))
    assert names(hidden, other, hidden.op.inputs[0]) == ["hidden", "other", "product"]


def test_a_branch_does_not_take_the_name_of_its_cond():
    x = tf.constant(1.0)
    y = tf.cond(x > 0, lambda: x * 2, lambda: x)
    assert names(y, y.op.attrs["then_branch"].results[0]) == ["y", "x * 2"]


def test_what_has_no_name_is_its_expression_or_what_it_means():
    x = tf.constant(1.0)
    y = tf.exp(x * 3) + tf.constant(1.0, name="one")
    assert names(*y.op.inputs, y.op.inputs[0].op.inputs[0].op.inputs[1]) == ["exp(x * 3)", "one", "3"]
    assert names(*tf.gradients(y, x)) == ["∂y/∂x"]
    slope = tf.gradients(y, x)[0]
    assert name_of(slope) == "slope"


def test_eager_tensors_and_variables():
    weight = tf2.Variable([1.0, 2.0])
    doubled = weight * 2
    three = tf2.ones([3])
    assert names(weight, doubled) == ["weight", "doubled"]
    with pytest.raises(tf2.errors.InvalidArgumentError, match="`doubled`.*`three`"):
        doubled + three


def test_names_survive_without_source():
    scope = {"tf": tf}
    exec("x = tf.constant([1., 2.]); y = x * 2\na, b = tf.unstack(y)", scope)
    assert names(*(scope[name] for name in "xyab")) == list("xyab")
    place = written_at(scope["y"].call)
    assert (place.text, str(place)) == ("", "your code, line 1")


def test_a_place_counts_characters_not_bytes():
    값 = tf.constant(1.0)
    결과 = 1 + 값 * 2
    place = written_at(결과.op.inputs[1].call)
    assert place.text[slice(*place.span)] == "값 * 2"
    assert place.heading == "test_names.py"


@pytest.mark.parametrize("encoding, newline", [("utf-8-sig", "\n"), ("utf-8", "\r\n")])
def test_a_script_as_an_editor_saves_it(tmp_path, encoding, newline):
    script = tmp_path / "내 코드.py"
    lines = (
        "import flowlab.v1 as tf",
        "가, 나 = tf.constant(1), tf.constant(2)",
        "assert '가 + 나' in repr(tf.Session().trace(가 + 나))",
    )
    script.write_text("\n".join(lines), encoding, newline=newline)
    subprocess.run([sys.executable, script], check=True)


def test_a_summarys_tag_does_not_number_the_tensor_that_it_logs():
    loss = tf.constant(1.0) + 1
    tf.summary.scalar("loss", loss)
    assert "#" not in repr(flowlab.show(loss.graph))


def test_an_unassigned_result_goes_by_its_name_argument():
    x = tf.ones((2, 3))
    with tf.name_scope("model"):
        total = tf.layers.dense(x, 3, name="out") + tf.nn.dropout(x, 0.5, name="thin") + tf.sin(x, name="a/b")
    names = [each.name for node in scene_of(total).diagram.nodes for each in node.outputs]
    assert {"out", "thin", "b"} <= set(names) and "BiasAdd" not in names


def test_a_row_that_python_takes_is_not_called_after_the_code_that_asked_for_it():
    x = tf2.Variable([1.0, 2.0])
    with tf2.GradientTape() as tape:
        p, q = x
        total = sum(x)
        y = max(x) * q + total + x[0]
    said = [step.text for step in scene_of(tape).steps]
    assert said[:3] == ["x[…] = 1", "x[…] = 2", "x[…] = 1"] and "x[0] = 1" in said
    assert not {"sum(x) = 1", "max(x) = 1"} & {text[-10:] for text in said}
    assert names(p, q, total, y) == ["slice", "slice", "total", "y"]


def test_a_partial_sum_is_not_called_the_sum():
    xs = [tf.constant(1.0), tf.constant(2.0), tf.constant(4.0)]
    y = sum(xs) * abs(xs[0])
    said = [step.text for step in tf.Session().trace(y).steps]
    assert said[2] == "sum(xs)#2 + xs[2] = 3 + 4 = 7" and said[-1].startswith("y = sum(xs)#3 × abs(xs[0]) =")
