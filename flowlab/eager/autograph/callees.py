"""Which functions AutoGraph converts: the learner's own, and no library's."""

import dis
import functools
import threading
import warnings
from collections.abc import Callable
from types import FunctionType, MethodType, SimpleNamespace
from typing import Any

from flowlab.eager.autograph.footprints import reached
from flowlab.eager.autograph.source import OPERATORS
from flowlab.engine.blocks import setting
from flowlab.engine.errors import OperatorNotAllowedInGraphError
from flowlab.engine.origins.calls import forwards_calls
from flowlab.messages import Problem, fail, say

_CALLING_BACK = {"cond", "while_loop", "map_fn", "scan", "foldl", "foldr", "vectorized_map"}


class _Conversion(threading.local):
    is_on = False


_conversion = _Conversion()


def converting(is_on: bool) -> setting:
    return setting(_conversion, is_on=is_on)


def in_effect(function: Any, *, asked_for: bool = False) -> Any:
    """What a call of `function` runs: its converted form, while AutoGraph is on."""
    return converted(function, asked_for) if _conversion.is_on else function


def converted(function: Any, asked_for: bool) -> Any:
    """A function from an installed package is converted only if that was `asked_for`, by decorating it."""
    if isinstance(function, MethodType):
        return MethodType(converted(function.__func__, asked_for), function.__self__)
    if isinstance(function, functools.partial):
        return functools.partial(converted(function.func, asked_for), *function.args, **function.keywords)
    if not isinstance(function, FunctionType):
        method = type(function).__call__ if callable(function) else None
        return MethodType(converted(method, asked_for), function) if _is_due(method, asked_for) else function
    if not _is_due(function, asked_for):
        return function
    from flowlab.eager.autograph import rewriting  # malt takes longer to import than flowlab does.

    result = rewriting.rewritten(function, _operators())
    return _explaining(function, result) if isinstance(result, Problem) else result


@functools.cache
def _operators() -> SimpleNamespace:
    """What converted code knows as `ag__`: the operators, and `callee`, which says where each call goes."""
    from flowlab.eager.autograph import operators

    def callee(function: Any) -> Any:
        is_ours = isinstance(function, FunctionType) and str(function.__module__).startswith("flowlab.")
        if is_ours and function.__name__ in _CALLING_BACK:
            return functools.partial(_calling_back, function)
        return operators.for_builtin(function) or in_effect(function)

    return SimpleNamespace(**vars(operators), callee=callee, reached=reached)


@forwards_calls
def _calling_back(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    def prepared(argument: Any) -> Any:
        return in_effect(argument) if isinstance(argument, FunctionType) else argument

    return function(*map(prepared, args), **{name: prepared(value) for name, value in kwargs.items()})


def _is_due(function: Any, asked_for: bool) -> bool:
    if not isinstance(function, FunctionType) or OPERATORS in function.__code__.co_freevars:
        return False
    module = str(function.__globals__.get("__name__"))
    if module.startswith("flowlab."):
        return module.startswith("flowlab.learn.lessons.")
    return asked_for or not function.__code__.co_filename.startswith(_library_folders())


@functools.cache
def _library_folders() -> tuple[str, ...]:
    import sysconfig

    return "<frozen", *map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))


def _explaining(function: FunctionType, obstacle: Problem) -> Callable[..., Any]:
    """A function that cannot be converted runs as it is, which works until it tests a tensor."""
    if any(step.opcode in dis.hasjrel for step in dis.get_instructions(function)):  # It branches or loops.
        _warn_once(say(obstacle.key, **obstacle.facts))

    @forwards_calls
    def unconverted(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except OperatorNotAllowedInGraphError as error:
            error.add_note(say(obstacle.key, **obstacle.facts))
            raise

    return unconverted


@functools.cache
def _warn_once(text: str) -> None:
    warnings.warn_explicit(text, UserWarning, "AutoGraph", 0)


def do_not_convert(func: Callable[..., Any] | None = None) -> Callable[..., Any]:
    """Decorate a function that AutoGraph is to leave as it is, with all that it calls."""
    if func is None:
        return do_not_convert

    @functools.wraps(func)
    @forwards_calls
    def as_it_is(*args: Any, **kwargs: Any) -> Any:
        with converting(False):
            return func(*args, **kwargs)

    return as_it_is


def to_graph(entity: Any, recursive: bool = True, experimental_optional_features: Any = None) -> Any:
    """The function as AutoGraph rewrites it, for use in any graph."""
    to_code(entity, recursive, experimental_optional_features)

    @functools.wraps(entity)
    def rewritten(*args: Any, **kwargs: Any) -> Any:
        with converting(recursive):
            return converted(entity, True)(*args, **kwargs)

    return rewritten


def to_code(entity: Any, recursive: bool = True, experimental_optional_features: Any = None) -> str:
    """The source of the function as AutoGraph rewrites it."""
    from flowlab.eager.autograph import rewriting

    if experimental_optional_features:
        raise fail(NotImplementedError, "function.experimental")
    function = getattr(entity, "__func__", entity)
    if not isinstance(function, FunctionType):
        raise fail(ValueError, "autograph.not_python", given=type(entity).__name__)
    result = rewriting.rewrite(function.__code__, function.__code__.co_filename)
    if isinstance(result, Problem):
        raise fail(ValueError, result.key, **result.facts)
    return result.source


def set_loop_options(
    parallel_iterations: Any = None,
    swap_memory: Any = None,
    maximum_iterations: Any = None,
    shape_invariants: Any = None,
) -> None:
    """Settings for the loop that this begins. `shape_invariants` is a list of (tensor, shape)."""
    if _conversion.is_on:  # A loop's own directive was taken out when it was rewritten.
        raise fail(ValueError, "autograph.options_not_first")
