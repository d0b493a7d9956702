"""Mistakes that show in one op, at the moment when it is built or computed."""

import ast
from collections.abc import Callable
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import OpDef, registry
from flowlab.engine.nodes import Node
from flowlab.engine.origins.calls import current_call
from flowlab.engine.primitives import PLACEHOLDER
from flowlab.engine.static_values import constant_value
from flowlab.engine.tensors import EagerTensor, Operand, SymbolicTensor, Tensor
from flowlab.engine.values import Value
from flowlab.explain.naming.names import function_word
from flowlab.messages import say
from flowlab.mistakes import operands, reading, when
from flowlab.mistakes.call_stack import call_now
from flowlab.mistakes.clues import clue, made
from flowlab.mistakes.warning import warn
from flowlab.ops.arrays.encoding import ONE_HOT
from flowlab.ops.math.argmax import ARG_MAX
from flowlab.ops.math.casting import CAST
from flowlab.ops.math.powers import SIGMOID
from flowlab.ops.math.reductions import MEAN
from flowlab.ops.nn.softmax import CROSS_ENTROPY, LOG_SOFTMAX, LOGISTIC_LOSS, SOFTMAX, SPARSE_CROSS_ENTROPY
from flowlab.ops.variables.access import READ
from flowlab.scene.numbers import number


@when.applied(ARG_MAX)
def _check_axis(node: Node) -> None:
    """With no axis, `argmax` runs down the batch, which nobody asks for without saying so."""
    x = node.inputs[0]
    is_batch = x.dims is not None and len(x.dims) == 2 and x.dims[0] is None and (x.dims[1] or 0) > 1
    if is_batch and function_word(node.call) == "argmax":
        match reading.excerpt(node.call).node:
            case ast.Call(args=[only], keywords=[]) if not isinstance(only, ast.Starred):
                warn("axis", node.call, say("warnings.argmax_without_axis", x=x), made(x))


def maker_of(tensor: Tensor) -> OpDef | None:
    """The op that made a tensor. An eager one keeps no node, so the function that was called must tell."""
    if isinstance(tensor, SymbolicTensor):
        return tensor.op.definition
    return registry.get(function_word(tensor.call).capitalize())


def origin(tensor: Tensor) -> tuple[OpDef | None, Tensor]:
    """The op that a tensor's values come from, and its output."""
    while isinstance(tensor, SymbolicTensor) and tensor.op.has("passes_on"):
        tensor = tensor.op.inputs[0]
    return maker_of(tensor), tensor


@when.applied(SOFTMAX, LOG_SOFTMAX, CROSS_ENTROPY, SPARSE_CROSS_ENTROPY, LOGISTIC_LOSS)
def _check_logits(node: Node) -> None:
    source, logits = origin(node.inputs[0])
    squashing = SIGMOID if node.definition is LOGISTIC_LOSS else SOFTMAX
    is_loss, dims = len(node.inputs) == 2, node.inputs[0].dims
    facts = {"logits": logits, "function": function_word(node.call), "squashing": squashing.type.lower()}
    if source is squashing and logits.call is not node.call:
        text = say("warnings.squashed_twice", **facts)
        warn("twice", node.call, text, clue(logits.call, "squashed", **facts))
    elif logits.call is node.call:  # The library made them, as a layer does.
        if not is_loss and dims and dims[1:] == (1,) and _is_linear(logits):
            warn("one class", node.call, say("warnings.layer_of_one_class"))
    elif is_loss and source in (PLACEHOLDER, ONE_HOT) and _is_linear(labels := origin(node.inputs[1])[1]):
        if is_raw(labels):
            warn("swapped", node.call, say("warnings.labels_swapped", labels=labels, **facts))
    elif squashing is SOFTMAX and dims and dims[1:] == (1,) and (is_loss or _is_linear(logits)):
        warn("one class", node.call, say("warnings.one_class", **facts), made(logits))


def _check_integer_mean(node: Node, value: Any) -> None:
    """A mean of integers is a mistake if it counts hits, or if it is known to lose a fraction."""
    (x, *_), axis = node.inputs, node.attrs["axis"]
    if x.dtype.base_dtype is dtypes.uint8:  # Pixels.
        return
    facts = {"x": operands.input_name(node, x), "dtype": x.dtype.base_dtype.name}
    if value is not None and np.size(value):
        means = np.ravel(np.mean(value, axis))
        if (inexact := means[means % 1 != 0]).size:
            text = say("warnings.integer_mean", exact=number(inexact[0]), cut=int(inexact[0]), **facts)
            warn("mean", node.call, text, made(x))
    elif isinstance(x, SymbolicTensor) and x.op.definition is CAST and x.op.inputs[0].dtype.is_bool:
        warn("mean", node.call, say("warnings.mean_of_hits", **facts), made(x))


def _check_classes(node: Node, labels: Any) -> None:
    """Labels from 1 to the depth. Others out of range, such as -1, are the usual way to ask for a row of zeros."""
    x, dims = node.inputs[0], node.outputs[0].dims
    depth = dims[node.attrs["axis"]] if dims else None
    if depth and np.size(labels) > 1 and (np.min(labels), np.max(labels)) == (1, depth):
        name = operands.input_name(node, x)
        text = say("warnings.labels_from_one", labels=name, depth=depth, last=depth - 1)
        warn("classes", node.call, text, made(x))


CHECKS_OF_INTEGERS = {MEAN: _check_integer_mean, ONE_HOT: _check_classes}


@when.applied(*CHECKS_OF_INTEGERS)
def check_integers(node: Node, value_of: Callable[[Any], Value] = constant_value) -> None:
    """A plan's first feeds may tell a value that was not known when the node was built."""
    if node.inputs[0].dtype.is_integer:
        CHECKS_OF_INTEGERS[node.definition](node, value_of(node.inputs[0]))


@when.probabilities_taken
def check_probabilities(tensor: Tensor) -> None:
    """Raw scores, given to a loss that was told to expect probabilities."""
    if np.any(tensor.value < 0) if isinstance(tensor, EagerTensor) else is_raw(tensor):
        warn("raw", current_call(), say("warnings.not_probabilities", scores=tensor), made(tensor))


def is_raw(tensor: Tensor) -> bool:
    """Whether it comes straight from a layer, with no activation."""
    scores = origin(tensor)[1]
    inputs = scores.op.inputs if isinstance(scores, SymbolicTensor) else ()
    return _is_linear(scores) and any(origin(x)[0] is READ for x in inputs)


def _is_linear(tensor: Tensor) -> bool:
    return isinstance(tensor, SymbolicTensor) and tensor.op.has("weighs", "adds")


@when.variable_made
def check_trainable(variable: Operand, trainable: Any) -> None:
    """A dtype in the place of `trainable`. That does no harm if the variable has it anyway."""
    try:
        wanted = dtypes.as_dtype(trainable)
    except TypeError:  # A name, which is merely lost.
        return
    if wanted is not (has := variable.dtype.base_dtype):
        text = say("warnings.dtype_as_trainable", variable=variable, wanted=wanted.name, has=has.name)
        warn("trainable", current_call(), text)


@when.compared
def check_comparison(tensor: Operand, other: Any) -> None:
    """`x == y` is False at once in TensorFlow 1. That is a mistake wherever elements were meant."""
    is_number = isinstance(other, int | float | np.ndarray | np.generic)
    if other is tensor or not (is_number or isinstance(other, Operand)):
        return
    here = reading.excerpt(call_now())
    match here.node:
        case ast.Compare(ops=[ast.Eq() | ast.NotEq() as sign]):
            user = here.parent
            is_operand = reading.word_of(user) in ("cast", "to_float", "where", "where_v2", "cond", "run")
            is_test = isinstance(user, ast.If | ast.While | ast.IfExp)
            is_tested = is_number and is_test and not _may_be_either(here)
            is_kept = isinstance(user, ast.Assign) and (is_number or _are_values(tensor, other))
            if is_operand or is_tested or is_kept:
                twin, written = ("equal", "==") if isinstance(sign, ast.Eq) else ("not_equal", "!=")
                key = "warnings.compared_in_a_test" if is_tested else "warnings.compared"
                warn("compared", here.call, say(key, tensor=tensor, twin=twin, sign=written))


def _may_be_either(comparison: reading.Excerpt) -> bool:
    """Whether it tests a parameter, which callers may give as a number or as a tensor."""
    parameters = {node.arg for node in reading.within(comparison.scope, ast.arg)}
    return not comparison.is_global and bool(reading.names_in(comparison.node) & parameters)


def _are_values(x: Operand, y: Operand) -> bool:
    """Variables are compared to see whether they are shared. Arrays that ops made hardly ever are."""
    return all(each.edge.variable is None and each.dims != () for each in (x, y))
