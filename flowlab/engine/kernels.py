"""Calling one node's kernel, and saying what went wrong when it fails."""

import contextvars
import functools
from collections.abc import Callable, Sequence
from math import isfinite
from typing import Any, ParamSpec, TypeVar

import numpy as np

from flowlab.engine import hooks
from flowlab.engine.context import Context, context
from flowlab.engine.errors import InvalidArgumentError, OpError, ResourceExhaustedError
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.run.float_flags import HAS_FLAGS, flag, is_arithmetic
from flowlab.engine.state import Cell, State
from flowlab.engine.tensors import EagerTensor, Tensor
from flowlab.engine.values import Array, Value
from flowlab.messages import fail, problem_of

P = ParamSpec("P")
R = TypeVar("R")

_BAD_INPUT = (ValueError, TypeError, IndexError, ArithmeticError)


def run_kernel(
    node: Node, inputs: Sequence[Value], attrs: dict[str, Any], state: State, here: Context = context
) -> Sequence[Value]:
    """The node's outputs for these inputs."""
    definition, under_way = node.definition, here.under_way
    try:
        under_way.append((node, inputs, state))
        if definition.takes_state:
            result = definition.kernel(state, node, *inputs, **attrs)
        else:
            result = definition.kernel(*inputs, **attrs) if attrs else definition.kernel(*inputs)
            if not HAS_FLAGS and is_arithmetic(definition):
                flag(result, *inputs)
    except Exception as error:
        raise blamed(error, node, inputs) from error.__cause__
    finally:
        under_way.pop()
    return result if definition.many_outputs else (result,)


def blamed(error: Exception, node: Node, inputs: Sequence[Value]) -> Exception:
    """A kernel's error as TensorFlow's, tied to its node."""
    if isinstance(error, MemoryError):
        error = fail(ResourceExhaustedError, "kernels.out_of_memory", node=node)
    elif isinstance(error, _BAD_INPUT):
        cause = error if problem_of(error) else _shape_rule_complaint(node, inputs)
        if cause is None:
            error = fail(InvalidArgumentError, "kernels.failed", node=node, type=node.type, cause=error)
        else:
            error = as_run_time_error(cause)
    if isinstance(error, OpError) and error.op is None and isinstance(node, Operation):
        error.op = node
    return noted(error, node)


class UnderWay(list[Any]):
    """The plans and nodes that were running when an error was raised, outermost first."""

    def __reduce__(self) -> tuple[Any, ...]:
        return UnderWay, ()  # An error may be pickled, and kernels cannot be.


def noted(error: Exception, node: Node) -> Exception:
    vars(error).setdefault("under_way", UnderWay([*(work for work, _, _ in context.under_way), node]))
    return error


def as_run_time_error(error: Exception) -> InvalidArgumentError:
    """The same complaint, in the class that TensorFlow uses once values are involved."""
    converted = InvalidArgumentError(str(error))
    vars(converted).update(vars(error))
    return converted


class _Evaluated(EagerTensor):
    """A symbolic tensor together with the value that it had in a run."""

    def __init__(self, tensor: Tensor, value: Value) -> None:
        super().__init__(value, tensor.dtype)
        self.original = tensor

    def learner_name(self) -> str:
        return self.original.learner_name()


def _shape_rule_complaint(node: Node, inputs: Sequence[Value]) -> Exception | None:
    """What the op's shape rule says now that the real shapes are known. It words things better than NumPy."""
    pairs = zip(node.inputs, inputs, strict=True)
    tensors = [_Evaluated(tensor, value) if tensor.variable is None else tensor for tensor, value in pairs]
    try:
        node.definition.infer(*tensors, **node.attrs)
    except _BAD_INPUT as complaint:
        return complaint if problem_of(complaint) else None
    return None


def _report_float_error(kind: str, flags: int) -> None:
    if not context.is_explaining:
        with np.errstate(all="ignore"):
            hooks.observer.float_error()


# NumPy keeps its settings in one context variable. Setting that directly costs a fifth of `np.errstate`.
_settings = contextvars.Context()
_settings.run(np.seterr, all="call", under="ignore")
_settings.run(np.seterrcall, _report_float_error)
[(_float_errors, REPORTED)] = _settings.items()
set_float_errors, reset_float_errors = _float_errors.set, _float_errors.reset  # Bound once, for speed.


def reporting_float_errors(function: Callable[P, R]) -> Callable[P, R]:
    """Replace NumPy's warnings about NaNs and infinities with a word to the observer.

    NumPy tests the processor's flags after each call anyway, so a run without any pays nothing.
    """

    @functools.wraps(function)
    def reporting(*args: P.args, **kwargs: P.kwargs) -> R:
        token = set_float_errors(REPORTED)
        try:
            return function(*args, **kwargs)
        finally:
            reset_float_errors(token)

    return reporting


def is_moderate(array: Array) -> bool:
    """Whether it holds nothing huge, infinite or NaN. A sum of squares is the quickest way to tell."""
    flat = array.ravel("K")
    return isfinite(np.vdot(flat, flat))


def screen(cell: Cell, new: Value) -> None:
    """For a kernel to call with what it is about to put in a variable, be that all of it or some rows.

    A NaN that came with the data raises no flag.
    """
    if new.dtype.kind == "f" and not (is_moderate(new) if new.ndim else isfinite(new)):
        with np.errstate(all="ignore"):
            hooks.observer.spoiling(cell, new)
