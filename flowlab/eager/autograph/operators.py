"""What converted code calls, as `ag__`. Each acts as Python would, unless given a tensor in a graph."""

import functools
import sys
from collections.abc import Callable
from typing import Any, Self

from malt.core.converter import STANDARD_OPTIONS as STD
from malt.core.converter import ConversionOptions
from malt.operators.variables import Undefined, UndefinedReturnValue, ldu

from flowlab.eager.autograph.iterables import GraphIterable
from flowlab.eager.autograph.loops import for_stmt, while_stmt
from flowlab.eager.autograph.statements import choice, if_stmt, is_staged, stage
from flowlab.engine import dtypes
from flowlab.engine.origins.calls import forwards_calls
from flowlab.messages import fail
from flowlab.ops.arrays.ranges import range_
from flowlab.ops.arrays.reshaping import shape
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import logical_not

__all__ = [
    "STD",
    "ConversionOptions",
    "Undefined",
    "UndefinedReturnValue",
    "for_stmt",
    "if_stmt",
    "ldu",
    "while_stmt",
]

Lazy = Callable[[], Any]


class FunctionScope:
    """The block around a converted function's body."""

    def __init__(self, function_name: str, scope_name: str, options: Any) -> None:
        self.name = function_name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        return None

    def ret(self, value: Any, did_return: Any) -> Any:
        return None if isinstance(value, UndefinedReturnValue) else value


def with_function_scope(body: Callable[[FunctionScope], Any], scope_name: str, options: Any) -> Any:
    return body(FunctionScope("<lambda>", scope_name, options))


def autograph_artifact(function: Any) -> Any:
    return function


def caught() -> BaseException | None:
    return sys.exception()


def ld(value: Any) -> Any:
    """Read a name. Where malt could not tell whether it has a value, it gave it a mark."""
    if isinstance(value, Undefined):
        raise fail(UnboundLocalError, "autograph.unbound", name=value.symbol_name)
    return value


def if_exp(test: Any, if_true: Lazy, if_false: Lazy, text: str) -> Any:
    if is_staged(test):
        return stage("if", choice, test, if_true, if_false, f"… if {text} else …")
    return if_true() if test else if_false()


def and_(first: Lazy, second: Lazy) -> Any:
    value = first()
    if is_staged(value):
        return stage("and", choice, value, second, lambda: value, "… and …")
    return value and second()


def or_(first: Lazy, second: Lazy) -> Any:
    value = first()
    if is_staged(value):
        return stage("or", choice, value, lambda: value, second, "… or …")
    return value or second()


def not_(value: Any) -> Any:
    return stage("not", logical_not, value) if is_staged(value) else not value


def _length(value: Any) -> Any:
    if value.dims == ():
        raise fail(ValueError, "tensors.scalar_length", tensor=value)
    return shape(value)[0] if value.dims is None or value.dims[0] is None else value.dims[0]


_ON_TENSORS: dict[Any, Callable[..., Any]] = {
    range: range_,
    len: _length,
    int: lambda value: cast(value, dtypes.int32),
    float: lambda value: cast(value, dtypes.float32),
}


def _builtin(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if kwargs or not any(map(is_staged, args)):
        return function(*args, **kwargs)
    return stage(function.__name__, _ON_TENSORS[function], *args)


@forwards_calls
def _enumerate(iterable: Any, start: int = 0) -> Any:
    is_dataset = isinstance(iterable, GraphIterable) and hasattr(iterable, "enumerate")
    return iterable.enumerate(start) if is_dataset else enumerate(iterable, start)


def for_builtin(function: Any) -> Any:
    """What converted code calls in place of one of Python's own functions, or None for any other."""
    if function is enumerate:
        return _enumerate
    if any(function is builtin for builtin in _ON_TENSORS):
        return functools.partial(_builtin, function)
    return None
