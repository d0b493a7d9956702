"""Calling a gradient rule that a learner wrote, and holding it to what every rule promises."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.dispatch import convert
from flowlab.engine.tensors import EagerTensor, Operand, Tensor
from flowlab.messages import fail, problem_of
from flowlab.ops.identity import ENSURE_SHAPE

Callback = Callable[..., Any]


def pull(function: Callback, op: str, index: int, input: str, upstream: Tensor, *tensors: Tensor) -> Tensor:
    """What a learner's `rule(upstream, *inputs)` gives one input. `tensors` are the inputs, then the output."""
    share, wanted = call_rule(function, op, (upstream, *tensors)), tensors[index].dims
    if not shapes.compatible(share.dims, wanted):
        facts = {"input": input, "given": shapes.spell(share.dims), "wanted": shapes.spell(wanted)}
        raise fail(ValueError, "own_ops.gradient_shape", op=op, **facts)
    is_sure = shapes.is_known(share.dims) or wanted is None
    return share if is_sure else ENSURE_SHAPE(share, shape=wanted)


def call_rule(function: Callback, op: str, tensors: Sequence[Tensor]) -> Tensor:
    """Call a gradient rule, and see that it gives a tensor of the output's dtype."""
    out = tensors[-1]
    try:
        result = function(*(tensors if wants_output(function) else tensors[:-1]))
    except NotImplementedError as error:
        if (problem := problem_of(error)) is None or problem.key != "tensors.as_array":
            raise
        raise fail(TypeError, "own_ops.rule_numpy", op=op) from error
    is_number = isinstance(result, int | float)
    if not is_number and not isinstance(result, Operand):
        if not isinstance(result, np.ndarray | np.generic):
            raise fail(TypeError, "own_ops.rule_result", op=op, given=type(result).__name__)
        if isinstance(out, EagerTensor):  # It would work now, and lose every second derivative in silence.
            raise fail(TypeError, "own_ops.rule_numpy", op=op)
    tensor = convert(result, like=out)
    if tensor.dtype.base_dtype is not out.dtype.base_dtype:
        raise fail(TypeError, "own_ops.rule_dtype", op=op, given=tensor.dtype.name, wanted=out.dtype.name)
    return tensor


def wants_output(function: Callback) -> bool:
    signature = signature_of(function)
    return signature is not None and list(signature.parameters)[-1:] == ["out"]


def takes(function: Any, count: int) -> bool:
    """Whether it can be called with so many arguments, as far as its signature tells."""
    try:
        if signature := signature_of(function):
            signature.bind(*range(count))
    except TypeError:
        return False
    return callable(function)


def signature_of(function: Any) -> inspect.Signature | None:
    try:
        return None if isinstance(function, np.ufunc) else inspect.signature(function)
    except (TypeError, ValueError):
        return None
