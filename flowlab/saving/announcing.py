"""A list or a dict that announces what is put in it, for as long as a restore has values for it.

A variable looks for its saved value when it is used. NumPy's and Python's random generators cannot, so the
attribute that awaits one holds a stand-in. The original gets every change, and its other names stay true.
"""

import copy
from collections.abc import Callable
from typing import Any

from flowlab.ops.variables import late_values

_NOT_FORWARDED = {"__new__", "__init__", "__getattribute__", "__class_getitem__", "fromkeys"}


class _StandIn:
    original: Any
    home: tuple[dict[str, Any], str] | None  # The attributes that it is among, and its name there.
    given: Any  # The items that it last took from the original.

    def __getattr__(self, name: str) -> Any:
        return getattr(original_of(self), name)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return copy.copy, (original_of(self),)

    def catch_up(self) -> None:
        """Hold the original's items, for C code that reads them directly. Give way to it once nothing waits."""
        _fill(self, self.original)
        self.given = copy.copy(self.original)
        if self.home is not None and id(self.original) not in late_values.watches:
            attributes, name = self.home
            if attributes.get(name) is self:
                attributes[name] = self.original


def _fill(stand_in: Any, original: Any) -> None:
    if isinstance(original, list):
        list.__init__(stand_in, original)
    else:
        dict.clear(stand_in)
        dict.update(stand_in, original)


def _hand_on(stand_in: Any) -> None:
    """Give the original what C code, such as `heapq`, wrote into the stand-in without calling a method."""
    original, given = stand_in.original, stand_in.given
    if isinstance(original, list):
        held = list.copy(stand_in)
        if list(map(id, held)) != list(map(id, given)):
            original[: len(given)] = stand_in.given = held
    else:
        stand_in.given = now = dict(dict.items(stand_in))
        original.update(
            {key: item for key, item in now.items() if key not in given or given[key] is not item}
        )
        for key in given.keys() - now.keys():
            original.pop(key, None)


def _forwarding(name: str) -> Callable[..., Any]:
    def method(self: _StandIn, /, *args: Any, **kwargs: Any) -> Any:
        original = original_of(self)
        late_values.deliver()  # What came by another way.
        result = getattr(original, name)(*args, **kwargs)
        late_values.deliver(in_time=True)
        self.catch_up()
        return announcing(result)

    return method


def _standing_in_for(kind: type) -> Any:
    names = (name for name, value in vars(kind).items() if callable(value) and name not in _NOT_FORWARDED)
    return type(kind.__name__, (_StandIn, kind), {name: _forwarding(name) for name in names})


_List, _Dict = _standing_in_for(list), _standing_in_for(dict)


def announcing(thing: Any, home: tuple[dict[str, Any], str] | None = None) -> Any:
    """A stand-in for a list or a dict that a restore is watching. Anything else is left as it is."""
    if not isinstance(thing, list | dict) or id(thing) not in late_values.watches:
        return thing
    stand_in = _List() if isinstance(thing, list) else _Dict()
    stand_in.original, stand_in.home = thing, home
    stand_in.catch_up()
    return stand_in


def original_of(thing: Any) -> Any:
    if not isinstance(thing, _StandIn):
        return thing
    _hand_on(thing)
    return thing.original
