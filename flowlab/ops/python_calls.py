"""Ops whose kernel is a learner's own Python function. flowlab cannot see inside one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from flowlab.engine import dtypes, errors
from flowlab.engine.blocks import stacked
from flowlab.engine.context import context, overriding
from flowlab.engine.definition import UNTIED, OpDef
from flowlab.engine.dispatch import convert
from flowlab.engine.dtypes import DType
from flowlab.engine.gradient_rules import NO_RULE, Blocked
from flowlab.engine.modes import executing_eagerly
from flowlab.engine.nodes import Node
from flowlab.engine.state import State
from flowlab.engine.tensors import EagerTensor, Tensor
from flowlab.engine.values import Array, handed_over, to_value
from flowlab.messages import fail

_RAISED_AS: dict[type[Exception], type[errors.OpError]] = {
    ValueError: errors.InvalidArgumentError,
    TypeError: errors.InvalidArgumentError,
    StopIteration: errors.OutOfRangeError,
    NotImplementedError: errors.UnimplementedError,
    Exception: errors.UnknownError,
}


def _name(func: Callable[..., Any]) -> str:
    return str(getattr(func, "__name__", func))


def _results(func: Callable[..., Any], arguments: Sequence[Any], count: int) -> Sequence[Any]:
    """What the function returns, as a list. It runs outside any graph."""
    try:
        with stacked(context.graphs, None), overriding(tapes=()):
            returned = func(*arguments)
    except errors.OpError:
        raise
    except Exception as error:
        error_class = next(ours for theirs, ours in _RAISED_AS.items() if isinstance(error, theirs))
        raise fail(error_class, "debugging.python_raised", function=_name(func), error=repr(error)) from error
    return _listed(returned, func, count)


def _listed(returned: Any, func: Callable[..., Any], count: int) -> Sequence[Any]:
    several = isinstance(returned, tuple | list) and (count != 1 or len(returned) == 1)
    results = returned if several else [] if returned is None else [returned]
    if count and len(results) != count:
        raise fail(
            errors.InvalidArgumentError,
            "debugging.python_count",
            function=_name(func),
            given=len(results),
            wanted=count,
        )
    return results[:count]


def _call_with_arrays(*input: Array, func: Callable[..., Any], Tout: Sequence[DType]) -> list[Array]:
    values = []
    for result, wanted in zip(_results(func, list(map(handed_over, input)), len(Tout)), Tout, strict=True):
        value, dtype = to_value(result if isinstance(result, str | bytes) else np.asarray(result))
        if dtype is not wanted:
            raise fail(ValueError, "debugging.python_dtype", has=dtype.name, wanted=wanted.name)
        values.append(value)
    return values


def _call_with_tensors(
    state: State, node: Node, *input: Array, func: Callable[..., Any], Tout: Sequence[DType]
) -> list[Array]:
    pairs = zip(input, node.inputs, strict=True)
    tensors = [EagerTensor(value.copy(), tensor.dtype.base_dtype) for value, tensor in pairs]
    results = _results(func, tensors, len(Tout))
    return [to_value(result, dtype)[0] for result, dtype in zip(results, Tout, strict=True)]


PY_FUNC_STATELESS = OpDef(
    "PyFuncStateless",
    {"*input": UNTIED},
    kernel=_call_with_arrays,
    infer=lambda *input, func, Tout: [(dtype, None) for dtype in Tout],
    gradient=Blocked("debugging.python_is_opaque"),
    formula="python({input})",
    many_outputs=True,
    opaque=True,
)
PY_FUNC = replace(PY_FUNC_STATELESS, type="PyFunc", effect="writes")
EAGER_PY_FUNC = replace(
    PY_FUNC, type="EagerPyFunc", kernel=_call_with_tensors, takes_state=True, gradient=NO_RULE
)


def _applied(definition: OpDef, func: Any, inp: Any, Tout: Any, name: str | None) -> Any:
    if not callable(func) or not isinstance(inp, list | tuple):
        raise fail(TypeError, "debugging.python_arguments")
    several = isinstance(Tout, list | tuple)
    wanted = tuple(dtypes.as_dtype(dtype).base_dtype for dtype in (Tout if several else [Tout]))
    outputs: Sequence[Tensor]
    if executing_eagerly():  # There is no run to wait for, so the function is simply called.
        tensors: list[Any] = [convert(value) for value in inp]
        returned = func(*(tensors if definition is EAGER_PY_FUNC else (tensor.numpy() for tensor in tensors)))
        results = _listed(returned, func, len(wanted))
        outputs = [convert(result, dtype) for result, dtype in zip(results, wanted, strict=True)]
        if not outputs:
            return None
    else:
        node = definition.node(*inp, func=func, Tout=wanted, name=name)
        if not (outputs := node.outputs):
            return node
    return list(outputs) if several else outputs[0]


def py_func(func: Any, inp: Any, Tout: Any, stateful: bool = True, name: str | None = None) -> Any:
    """An op that calls `func` with the NumPy values of `inp`. It must return values of the dtypes `Tout`."""
    return _applied(PY_FUNC if stateful else PY_FUNC_STATELESS, func, inp, Tout, name)


def py_function(func: Any, inp: Any, Tout: Any, name: str | None = None) -> Any:
    """Like `py_func`, but `func` gets eager tensors. It has a gradient only eagerly, where a tape sees its ops."""
    return _applied(EAGER_PY_FUNC, func, inp, Tout, name)
