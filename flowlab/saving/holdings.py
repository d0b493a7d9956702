"""What an object holds, as a checkpoint sees it: named parts, slots for variables, or state of its own."""

import io
import sys
import types
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from enum import Enum
from functools import cache
from typing import Any

import numpy as np

from flowlab.eager.trackable import Trackable
from flowlab.engine.hooks import Displayed
from flowlab.engine.origins.calls import SpeaksDialect
from flowlab.engine.tensors import Tensor
from flowlab.layers.sharing import Template
from flowlab.ops.variables.variable import Variable, holder_of
from flowlab.saving.announcing import original_of
from flowlab.train.averages import ExponentialMovingAverage
from flowlab.train.optimizer import Optimizer

_INERT = (type(None), int, float, complex, str, bytes, np.ndarray, np.generic, Tensor, type, Enum)
# Keys that read the same in every process.
_LASTING = (type(None), int, float, str, bytes, np.generic, Enum, type)
_SEQUENCES = (list, tuple, deque)


def parts_of(thing: Any) -> tuple[dict[str, Any], list[Any]]:
    """The parts that might hold state: those with a name to find them by in another process, and the rest."""
    pairs = [(key, as_part(part)) for key, part in _items(thing) if not isinstance(part, _INERT)]
    named: dict[str, Any] = {}
    nameless = list(thing) if isinstance(thing, Set) else []
    for key, part in pairs:
        if not _is_lasting(key) or named.setdefault(str(key), part) is not part:
            nameless.append(part)
    return named, nameless


def as_part(thing: Any) -> Any:
    """What really holds the state, if this only stands for it."""
    return holder_of(original_of(thing))


def slots_of(thing: Any) -> dict[str, dict[int, Variable]]:
    """The variables that it keeps for other variables: by the slot's name, then by the key of the other's edge."""
    if not isinstance(thing, Optimizer | ExponentialMovingAverage):
        return {}
    slots = vars(thing).get("_slots", {}) if isinstance(thing, Optimizer) else {"average": thing._averages}
    return {name: {key: v for key, v in held.items() if v.is_eager} for name, held in slots.items()}


def fingerprint(thing: Any) -> list[int]:
    """Something quick to take that changes when a part or a slot arrives."""
    if isinstance(thing, list | deque):
        return list(map(id, thing))
    if isinstance(thing, Optimizer):
        return [len(vars(thing)), len(thing._shared), *map(len, thing._slots.values())]
    if isinstance(thing, ExponentialMovingAverage):
        return [len(thing._averages)]
    return [id(part) for _, part in _items(thing)]


def is_holder(thing: Any) -> bool:
    """Whether it is a container, or one of flowlab's objects that can hold variables."""
    if isinstance(thing, (Trackable, Mapping, *_SEQUENCES)):
        return True
    # A function, a tape and a saver only refer to variables that belong to something else.
    refers_only = isinstance(thing, Displayed) or type(thing).__module__.startswith(f"{__package__}.")
    return isinstance(thing, SpeaksDialect) and not refers_only


def is_reader(thing: Any) -> bool:
    """Whether it moves through data, as a Python generator does. If it has nothing to save, its place is lost."""
    moves = isinstance(thing, Iterator) or hasattr(type(thing), "next_batch")
    return moves and not isinstance(thing, io.IOBase)


def _items(thing: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(thing, Trackable):
        return thing._saved_parts().items()
    if isinstance(thing, Mapping):
        return thing.items()
    if isinstance(thing, _SEQUENCES):
        return enumerate(thing)
    if isinstance(thing, Template):  # Its scope's name depends on how many templates were made before it.
        scope = f"{thing.variable_scope.name}/" if thing.variable_scope else ""
        return [(name.removeprefix(scope), variable) for name, variable in thing._eager_variables.items()]
    cls: type = type(thing)
    if not (is_holder(thing) or _is_learners(cls)):
        return ()
    attributes = dict(getattr(thing, "__dict__", {}))
    attributes.update({name: getattr(thing, name, None) for name in _declared_slots(cls)})
    if isinstance(thing, Optimizer):
        attributes.pop("_slots", None)
        shared = attributes.pop("_shared", {})
        attributes.update({name: variable for (name, _), variable in shared.items() if variable.is_eager})
    elif isinstance(thing, ExponentialMovingAverage):
        del attributes["_averages"]
    return attributes.items()


def _is_lasting(key: Any) -> bool:
    return all(map(_is_lasting, key)) if isinstance(key, tuple) else isinstance(key, _LASTING)


@cache
def _declared_slots(cls: type) -> Collection[str]:
    members = (member for base in cls.__mro__ for member in vars(base).values())
    return [member.__name__ for member in members if isinstance(member, types.MemberDescriptorType)]


@cache
def _is_learners(cls: type) -> bool:
    """Other libraries' objects are left shut: through a logger or a figure, one could reach the whole process."""
    package = cls.__module__.partition(".")[0]
    file = getattr(sys.modules.get(cls.__module__), "__file__", None) or ""
    is_installed = package in (*sys.stdlib_module_names, "flowlab") or "-packages" in file
    return cls is types.SimpleNamespace or not is_installed
