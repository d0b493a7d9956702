"""Finding state by the attributes that lead to it, as `tf.train.Checkpoint` does."""

import json
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from flowlab.eager.trackable import Unneeded
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.variables import late_values
from flowlab.ops.variables.variable import Variable
from flowlab.saving.holdings import is_reader, parts_of, slots_of
from flowlab.saving.keepers import Keeper, keeper_of

# A JSON list with an entry for each object: the key of its value, or else the numbers of its parts by name.
OBJECTS_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"

ObjectEntry = str | dict[str, int]


class Stateful(NamedTuple):
    thing: Any
    keeper: Keeper
    path: str


def identity_of(thing: Any) -> Hashable:
    """What an assignment returns is another object, but the same variable."""
    return ("variable", thing.handle.key) if isinstance(thing, Variable) else id(thing)


def slot_name(slot: str, served: object) -> str:
    return f".OPTIMIZER_SLOT/{slot}/{served}"


def named_slots(thing: Any, keys: Mapping[Hashable, str]) -> dict[str, Variable]:
    """Its slots, each named after the key of the variable that it serves.

    Those for variables that have no key, being outside the checkpoint, are numbered in the order made.
    """
    named = {}
    for slot, variables in slots_of(thing).items():
        outsiders = 0
        for edge_key, variable in variables.items():
            served = keys.get(("variable", edge_key))
            named[slot_name(slot, outsiders if served is None else served)] = variable
            outsiders += served is None
    return named


def leading_to(ends: Iterable[int], entries: list[ObjectEntry]) -> set[int]:
    """The numbers of these objects, and of all that hold them."""
    holders: list[list[int]] = [[] for _ in entries]
    for number, entry in enumerate(entries):
        for part in entry.values() if isinstance(entry, dict) else ():
            holders[part].append(number)
    found, pending = set(), list(ends)
    while pending:
        if (number := pending.pop()) not in found:
            found.add(number)
            pending += holders[number]
    return found


class Survey:
    """All that can be reached from an object. Each key spells the shortest path to its state."""

    def __init__(self, root: Any) -> None:
        self.stateful: dict[str, Stateful] = {}
        self._entries: list[ObjectEntry] = []
        self._queue: list[tuple[Any, str]] = []
        self._numbers: dict[Hashable, int] = {}
        self._nameless: list[tuple[Any, str]] = []
        self._number(root, "")
        self._visit_queue()
        keys = {identity_of(each.thing): key for key, each in self.stateful.items()}
        for (thing, path), entry in zip(list(self._queue), self._entries, strict=True):
            for name, slot in named_slots(thing, keys).items():
                assert isinstance(entry, dict)
                entry[name] = self._number(slot, f"{path}{name.partition('/.ATTRIBUTES/')[0]}/")
        self._visit_queue()

    def values(self) -> dict[str, Array]:
        """What a checkpoint holds. Raises ValueError for any state that it could not give back."""
        ends = [number for number, entry in enumerate(self._entries) if isinstance(entry, str)]
        useful = {0, *leading_to(ends, self._entries)}
        self._refuse_the_rest(useful)
        values = {key: keeper.value(thing, path) for key, (thing, keeper, path) in self.stateful.items()}
        return {
            **values,
            OBJECTS_KEY: np.array(json.dumps(self._renumbered(sorted(useful))).encode(), object),
        }

    def _number(self, thing: Any, path: str) -> int:
        number = self._numbers.setdefault(identity_of(thing), len(self._queue))
        if number == len(self._queue):
            self._queue.append((thing, path))
        return number

    def _visit_queue(self) -> None:
        while len(self._entries) < len(self._queue):
            thing, path = self._queue[len(self._entries)]
            if not isinstance(thing, Unneeded) and (keeper := keeper_of(thing)):
                key = f"{path}.ATTRIBUTES/{keeper.attribute}"
                self.stateful[key] = Stateful(thing, keeper, path.removesuffix("/"))
                self._entries.append(key)
                continue
            named, nameless = parts_of(thing)
            self._nameless += [(part, path) for part in nameless]
            self._entries.append(
                {name: self._number(named[name], f"{path}{_escaped(name)}/") for name in sorted(named)}
            )

    def _refuse_the_rest(self, useful: set[int]) -> None:
        for number, (thing, path) in enumerate(self._queue):
            if number not in useful and is_reader(thing):
                raise fail(ValueError, "saving.hidden_place", name=path[:-1], given=type(thing).__name__)
        seen = set(self._numbers)
        for thing, path in self._nameless:
            if identity_of(thing) not in seen:
                seen.add(identity_of(thing))
                if keeper_of(thing) or slots_of(thing) or is_reader(thing):
                    raise fail(ValueError, "saving.nameless", name=path[:-1])
                named, nameless = parts_of(thing)
                self._nameless += [(part, path) for part in (*named.values(), *nameless)]

    def _renumbered(self, useful: list[int]) -> list[ObjectEntry]:
        places = {number: place for place, number in enumerate(useful)}
        return [
            entry if isinstance(entry, str) else {name: places[n] for name, n in entry.items() if n in places}
            for entry in map(self._entries.__getitem__, useful)
        ]


def values_of(root: Any) -> dict[str, Array]:
    """What a checkpoint of this object holds."""
    late_values.deliver()
    return Survey(root).values()


def _escaped(name: str) -> str:
    return name.replace(".", "..").replace("/", ".S")
