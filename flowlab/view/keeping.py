"""Not drawing the same thing twice. Each folding of a graph shows most of what the last one did."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from flowlab.messages import get_language

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])


def kept(function: FunctionT) -> FunctionT:
    """Like `functools.cache`, but by language too, and only for as long as the first argument lives."""
    results = WeakKeyDictionary[object, dict[object, object]]()

    @wraps(function)
    def looked_up(subject: object, *arguments: object) -> object:
        known, key = results.setdefault(subject, {}), (get_language(), arguments)
        if key not in known:
            known[key] = function(subject, *arguments)
        return known[key]

    return cast(FunctionT, looked_up)
