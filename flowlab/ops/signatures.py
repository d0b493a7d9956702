"""Functions that are made from others. Each gets a real signature, so that `help()` and Python's errors are right."""

import inspect
import re
from collections.abc import Callable, Sequence
from functools import cache, partial, update_wrapper
from inspect import Parameter
from types import CodeType
from typing import Any, TypeVar

from flowlab.ops.arguments import either

Function = TypeVar("Function", bound=Callable[..., Any])
R = TypeVar("R")


def described(function: Function, name: str, doc: str | None) -> Function:
    """Give a function that another one made its own name and docstring."""
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


def snake_case(name: str) -> str:
    """A function's name from an op's or a layer's: "BasicLSTMCell" gives "basic_lstm_cell"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^_])(?=[A-Z][a-z])", "_", name).lower().lstrip("_")


def parameters_of(function: Callable[..., Any]) -> dict[str, Parameter]:
    """All but `*args` and `**kwargs`."""
    listed = inspect.signature(function).parameters
    return {name: each for name, each in listed.items() if each.kind is each.POSITIONAL_OR_KEYWORD}


def taking(parameters: Sequence[Parameter], apply: Callable[..., R], like: Any) -> Callable[..., R]:
    """A function with these parameters, and the name and docstring of `like`. It passes all to `apply`, by name."""
    names = tuple(each.name for each in parameters)
    function = eval(_passing_on(names), {"apply": apply, "__name__": __name__})
    function.__defaults__ = tuple(each.default for each in parameters if each.default is not each.empty)
    update_wrapper(function, like, updated=()).__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return function  # type: ignore[no-any-return]


@cache
def _passing_on(names: Sequence[str]) -> CodeType:
    """Python itself must bind the arguments, as for `dataclasses`. The advice for a bad call reads Python's errors."""
    keywords = ", ".join(f"{name}={name}" for name in names)
    return compile(f"lambda {', '.join(names)}: apply({keywords})", __file__, "eval")


def extended(function: Callable[..., Any], apply: Callable[..., R]) -> Callable[..., R]:
    """For a decorator that adds parameters: those of `function`, and then those of `apply`, which gets them all."""
    return taking([*parameters_of(function).values(), *parameters_of(apply).values()], apply, function)


def fixed(function: Callable[..., R], **arguments: Any) -> Callable[..., R]:
    """For `respelt`, where a dialect gives no choice of these arguments."""
    return update_wrapper(partial(function, **arguments), function)


def respelt(
    function: Callable[..., R], order: str, /, *, requires: str = "", **meanings: str | None
) -> Callable[..., R]:
    """The same function with the parameters that `order` lists. Those that it leaves out keep their defaults.

    `dim="axis"` says that `dim` is another name for `axis`; if both are listed, either may be given.
    `use_cudnn_on_gpu=None` adds a parameter that can change no result. `requires` names one that loses its default.
    """
    own, names = parameters_of(function), order.split()
    parameters: list[Parameter] = []
    for name in names:
        meant = meanings.get(name, name)
        is_one_of_two = meant in names and meant in meanings.values()
        default = None if meant is None or is_one_of_two else own[meant].default
        default = Parameter.empty if name == requires else default
        if default is Parameter.empty and parameters and parameters[-1].default is not Parameter.empty:
            default = None
        parameters.append(Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default))

    def apply(**given: Any) -> R:
        for name, meant in meanings.items():
            value = given.pop(name)
            if meant is not None:
                given[meant] = either(meant, given.get(meant), name, value)
        return function(**given)

    return taking(parameters, apply if meanings else function, function)
