"""Putting a function of flowlab's around one of Keras's."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

Method = Callable[..., Any]


def wrap(owner: object, name: str, around: Callable[..., Any]) -> None:
    """From now on, a call of a class's or a module's function goes to `around(function, *args, **kwargs)`."""
    function = getattr(owner, name)

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return around(function, *args, **kwargs)

    vars(wrapper)["__signature__"] = inspect.signature(function)  # Keras reads a layer's settings from it.
    setattr(owner, name, wrapper)
