"""An op's name is known where it is declared. Everything else asks for a trait, or refers to the declaration."""

import ast
from pathlib import Path

import numpy as np
import pytest

import flowlab
import flowlab.v1 as tf

from .samples import every_op

SOURCE = Path(flowlab.__file__).parent
SEARCHES = "startswith", "endswith", "removeprefix", "get", "fromkeys"


def names_of_ops(source, types):
    """The strings in some code that name an op type, or that a `.type` is searched for.

    One that is handed to a call declares an op, or names a node or a scope, and so does not count.
    """
    tree = ast.parse(source)
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    for node, parent in parents.items():
        if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
            continue
        while isinstance(parent, ast.BoolOp | ast.IfExp | ast.JoinedStr):
            parent = parents[parent]
        is_search = isinstance(parent, ast.Call) and getattr(parent.func, "attr", "") in SEARCHES
        searched = [parent.func.value] if is_search else getattr(parent, "comparators", [])
        is_of_type = node.value[:1].isupper() and any(getattr(x, "attr", "") == "type" for x in searched)
        is_given = isinstance(parent, ast.Call | ast.keyword | ast.arguments) and not is_search
        is_name = isinstance(parent, ast.Assign) and ast.unparse(parent.targets[0]) == "name"
        is_listed = isinstance(parents.get(parent), ast.Tuple) and _declares(parents, parent)
        if is_of_type or (node.value in types and not (is_given or is_name or is_listed)):
            yield node


def _declares(parents, row):
    """Whether it is a row in `(OpDef(...) for ... in rows)`."""
    loop = parents.get(parents[row])
    return isinstance(loop, ast.comprehension) and ast.unparse(parents[loop]).startswith("(OpDef(")


def test_no_module_knows_an_op_by_name():
    types = set(every_op())
    files = {path.relative_to(SOURCE).as_posix(): path for path in SOURCE.rglob("*.py")}
    found = [
        f"{name}:{string.lineno}: {string.value}"
        for name, path in files.items()
        for string in names_of_ops(path.read_text("utf-8"), types)
    ]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    "code",
    [
        'op.type == "Tanh"',
        'TABLE = {"Tanh": 1}',
        'op.type.endswith("Dataset")',
        '"Apply" in op.type',
        'T = "Tanh"',
    ],
)
def test_the_search_finds_each_way_to_know_one(code):
    assert len(list(names_of_ops(code, {"Tanh"}))) == 1


def cause_at(function, value):
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.float32, ())
        return session.trace(tf.gradients(function(x), x), {x: value}).why_gradient(x).cause


@pytest.mark.parametrize("function", [tf.math.erf, tf.math.erfc, tf.tanh])
def test_every_curve_that_levels_off_is_called_saturated(function):
    assert cause_at(function, 4.0) == "saturated"


def test_an_op_defined_in_a_cell_can_state_its_traits():
    def squash(**traits):
        return flowlab.define_op("squash", np.tanh, derivative=lambda x: 1 / tf.cosh(x) ** 2, **traits)

    assert cause_at(squash(traits=["saturates"]), 9.0) == "saturated"
    assert cause_at(squash(traits="saturates"), 9.0) == "saturated"
    assert cause_at(squash(), 9.0) == "vanishing"


@pytest.mark.parametrize("traits", [["saturated"], ["watched"], 3, [["saturates"]]])
def test_an_unknown_trait_is_refused_with_those_that_there_are(traits):
    with pytest.raises(ValueError, match="rectifies, saturates"):
        flowlab.define_op("squash", np.tanh, traits=traits)


def test_a_trait_of_two_inputs_is_refused_for_one():
    with pytest.raises(ValueError, match="two inputs"):
        flowlab.define_op("squash", np.tanh, traits=["multiplies"])
