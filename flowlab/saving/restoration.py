"""Giving objects their saved state: at once if they exist, and otherwise as they arrive."""

import json
import weakref
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, Self

from flowlab.eager.trackable import Trackable
from flowlab.messages import fail
from flowlab.ops.variables import late_values
from flowlab.saving.announcing import announcing, original_of
from flowlab.saving.archive import reading, require
from flowlab.saving.checkpoint_state import values_file
from flowlab.saving.checkpoints import listed, read_checkpoint
from flowlab.saving.holdings import as_part, fingerprint, parts_of
from flowlab.saving.keepers import RANDOM, Delivery, keeper_of, may_have_drawn
from flowlab.saving.object_graph import OBJECTS_KEY, ObjectEntry, Survey, identity_of, leading_to, named_slots
from flowlab.saving.tensorflow_objects import entries_of

# An object, the number of its entry, and the nearest object at or above it that a weak reference can follow.
_Match = tuple[Any, int, Any]


class _Matcher:
    """A checkpoint's values, of which each is given out once."""

    def __init__(self, prefix: str) -> None:
        self._file = values_file(prefix)
        self.waiting = read_checkpoint(prefix)
        self.keys: dict[Hashable, str] = {}  # The key that each restored thing got.
        self._restored: list[Any] = []  # Held, so that no other object can take one's id.
        self._await_generators: set[int] = set()  # The objects that lack a random generator.
        if OBJECTS_KEY not in self.waiting:
            raise fail(ValueError, "saving.saved_by_name", prefix=prefix)
        with reading(self._file):
            objects = self.waiting.pop(OBJECTS_KEY).item()
            self._entries: list[ObjectEntry] = (
                json.loads(objects) if objects[:1] == b"[" else entries_of(objects)
            )
            require(isinstance(self._entries, list) and isinstance(self._entries[0], dict))
            for entry in self._entries:
                if isinstance(entry, str):
                    require(entry in self.waiting)
                else:
                    require(all(type(n) is int and 0 <= n < len(self._entries) for n in entry.values()))

    def match(self, start: Any, number: int, owner: Any, in_time: bool = True) -> None:
        """Restore what is under an object. If any of it cannot have its value, nothing changes."""
        changes: dict[str, tuple[Any, Delivery]] = {}
        holders: list[_Match] = []
        seen = {identity_of(start)}

        def visit(queue: list[_Match]) -> None:
            for thing, number, owner in queue:
                entry = self._entries[number]
                if isinstance(entry, dict):
                    holders.append(
                        (thing, number, owner := thing if type(thing).__weakrefoffset__ else owner)
                    )
                    queue += unseen(parts_of(thing)[0], entry, owner)
                elif (
                    entry in self.waiting
                    and (keeper := keeper_of(thing))
                    and entry.endswith(keeper.attribute)
                ):
                    changes[entry] = thing, keeper.prepare(thing, entry, self.waiting[entry], self._file)

        def unseen(parts: dict[str, Any], entry: ObjectEntry, owner: Any) -> list[_Match]:
            assert isinstance(entry, dict)
            found = {
                identity_of(part): (part, entry[name], owner) for name, part in parts.items() if name in entry
            }
            fresh = [match for identity, match in found.items() if identity not in seen]
            seen.update(found)
            return fresh

        visit([(start, number, owner)])
        keys = self.keys | {identity_of(thing): key for key, (thing, _) in changes.items()}
        for thing, number, owner in list(holders):
            visit(unseen(named_slots(thing, keys), self._entries[number], owner))
        generators = (key for key in changes if key.endswith(RANDOM.attribute) and not in_time)
        too_late = [key.partition("/.ATTRIBUTES")[0] for key in generators if may_have_drawn(changes[key][0])]
        for key, (thing, change) in changes.items():
            change()
            del self.waiting[key]
            self.keys[identity_of(thing)] = key
            self._restored.append(thing)
        self._await_the_rest(holders)
        if too_late:
            raise fail(ValueError, "saving.late_generator", name=too_late[0])

    def _await_the_rest(self, holders: list[_Match]) -> None:
        unfinished = self._awaiting()
        for thing, number, owner in holders:
            late_values.watches.pop(id(thing), None)  # It may be an earlier restore's.
            if isinstance(thing, Trackable):
                thing._restore_late = (
                    partial(self._match_part, number, weakref.ref(thing)) if number in unfinished else None
                )
            elif number in unfinished and not isinstance(thing, tuple):
                late_values.watches[id(thing)] = _Watch(thing, owner, self, number)
        for place, watch in list(late_values.watches.items()):
            if isinstance(watch, _Watch) and watch.matcher is self and watch.number not in unfinished:
                del late_values.watches[place]
        self._await_generators = self._awaiting(RANDOM.attribute)
        for thing, number, _ in holders:
            if number in self._await_generators:
                attributes = getattr(thing, "__dict__", {})
                for name, part in attributes.items():
                    attributes[name] = self._to_hold(thing, number, name, part)

    def _awaiting(self, attribute: str = "") -> set[int]:
        """The numbers of the objects that have yet to get some value, or one of this kind."""
        keys = {key for key in self.waiting if key.endswith(attribute)}
        ends = (n for n, entry in enumerate(self._entries) if isinstance(entry, str) and entry in keys)
        return leading_to(ends, self._entries) if keys else set()

    def _to_hold(self, holder: Any, number: int, name: str, part: Any) -> Any:
        """What an attribute is to hold: its part, or a stand-in through which a generator will arrive."""
        entry = self._entries[number]
        is_awaited = isinstance(entry, dict) and entry.get(name) in self._await_generators
        return announcing(original_of(part), (vars(holder), name)) if is_awaited else part

    def _match_part(self, number: int, holder: Callable[[], Any], name: str, part: Any) -> Any:
        entry = self._entries[number]
        if isinstance(entry, dict) and name in entry:
            self.match(as_part(part), entry[name], holder())
        return self._to_hold(holder(), number, name, part)


class _Watch:
    """Looks for new parts in a holder that cannot announce them. It lasts no longer than the holder's owner."""

    def __init__(self, thing: Any, owner: Any, matcher: _Matcher, number: int) -> None:
        self.matcher, self.number = matcher, number
        self._container = None if thing is owner else thing
        self._owner = weakref.ref(owner, partial(_end_watch, id(thing)))
        self._seen = fingerprint(thing)

    def __call__(self, in_time: bool) -> None:
        owner = self._owner()
        thing = owner if self._container is None else self._container
        if owner is not None and (now := fingerprint(thing)) != self._seen:
            self._seen = now
            self.matcher.match(thing, self.number, owner, in_time)


def _end_watch(place: int, owner: object) -> None:
    late_values.watches.pop(place, None)


class Restoration:
    """What a restore has matched so far."""

    def __init__(self, root: Trackable, prefix: str | None) -> None:
        self._root, self._prefix = root, prefix
        self._matcher = None if prefix is None else _Matcher(prefix)
        if self._matcher is not None:
            late_values.deliver(in_time=True)  # What an earlier restore owes is then overwritten.
            self._matcher.match(root, 0, root)

    def assert_consumed(self) -> Self:
        """Raise AssertionError unless all state was restored and every saved value was used."""
        self.assert_existing_objects_matched()
        if waiting := self._matched().waiting:
            raise fail(AssertionError, "saving.unused_values", prefix=self._prefix, keys=listed(waiting))
        return self

    def assert_existing_objects_matched(self) -> Self:
        """Raise AssertionError unless all the state that exists now was restored."""
        if missed := [key for key, is_restored in self._existing().items() if not is_restored]:
            raise fail(AssertionError, "saving.unrestored", prefix=self._prefix, keys=listed(missed))
        return self

    def assert_nontrivial_match(self) -> Self:
        """Raise AssertionError unless something was restored."""
        if not any(self._existing().values()):
            raise fail(AssertionError, "saving.nothing_matched", prefix=self._prefix)
        return self

    def expect_partial(self) -> Self:
        """Say that some values will go unused. TensorFlow warns of them otherwise; flowlab never does."""
        return self

    def _existing(self) -> dict[str, bool]:
        """The key of each thing with state, and whether it was restored."""
        restored = self._matched().keys
        return {
            key: identity_of(each.thing) in restored
            for key, each in Survey(self._root).stateful.items()
            if not key.startswith("save_counter/")
        }

    def _matched(self) -> _Matcher:
        if self._matcher is None:
            raise fail(AssertionError, "saving.none_path")
        late_values.deliver()
        return self._matcher
