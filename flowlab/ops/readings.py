"""How a `GraphDef`'s node is added to a graph, from its inputs, a name, and the attributes that can change a result."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from flowlab.engine.definition import registry

Reading = TypeVar("Reading", bound=Callable[..., Any])

_declared: dict[str, Callable[..., Any]] = {}


def reads(*types: str) -> Callable[[Reading], Reading]:
    """Declare a function to be the reading of these types, where TensorFlow's node differs from flowlab's op."""

    def declare(reading: Reading) -> Reading:
        _declared.update(dict.fromkeys(types, reading))
        return reading

    return declare


def reading_of(type: str) -> Callable[..., Any] | None:
    definition = registry.get(type)
    if definition is not None and "portable" in definition.traits:
        return partial(definition.node, **definition.defaults)
    return _declared.get(type)
