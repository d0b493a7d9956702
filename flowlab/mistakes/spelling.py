"""Code for the learner to paste, spelt in the names of their own program."""

import ast
import re
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import islice
from types import FrameType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from flowlab.explain.naming.source import SourcePlace
from flowlab.mistakes import reading

_MOST_MEMBERS = 100


class Repair(NamedTuple):
    """A line of the learner's, and what to write in its place."""

    place: SourcePlace
    line: str


def scope_of(frame: FrameType | None) -> dict[str, Any]:
    """The names that a frame can use, without those that IPython gives to results."""
    names = {} if frame is None else {**frame.f_globals, **frame.f_locals}
    return {name: value for name, value in names.items() if not name.startswith("_")}


def name_in_frame(thing: object, frame: FrameType | None) -> str | None:
    """A name for an object, such as `sess`, `self.sess` or `inputs['x']`."""
    scope = scope_of(frame)
    return next((name for name, value in (*scope.items(), *_members(scope)) if value is thing), None)


def _members(scope: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for owner, value in scope.items():
        if type(value) is dict:
            items = islice(value.items(), _MOST_MEMBERS)
            yield from ((f"{owner}[{key!r}]", x) for key, x in items if type(key) is str)
        elif type(value) in (list, tuple):
            yield from ((f"{owner}[{index}]", x) for index, x in enumerate(value[:_MOST_MEMBERS]))
        elif not isinstance(value, ModuleType | type) and not type(value).__module__.startswith("flowlab."):
            yield from ((f"{owner}.{name}", x) for name, x in getattr(value, "__dict__", {}).items())


def numpy_in(frame: FrameType | None) -> str | None:
    return next((name for name, value in scope_of(frame).items() if value is np), None)


def repaired(here: reading.Excerpt, changes: Mapping[ast.expr, str]) -> Repair | None:
    """The line that holds these expressions, with others in their place. None if they are not all on one."""
    numbers = {number for node in changes for number in (node.lineno, node.end_lineno)}
    if len(numbers) != 1 or not all(node in here.syntax.parents for node in changes):
        return None
    place = here.place(next(iter(changes)))
    line = place.text.encode()  # Python counts columns in bytes.
    for node in sorted(changes, key=lambda node: -node.col_offset):
        line = line[: node.col_offset] + changes[node].encode() + line[node.end_col_offset :]
    return Repair(place, line.decode().strip())


def in_learners_names(text: str, frame: FrameType | None, session: object) -> str:
    """The catalogue's code says `tf`, `np` and `sess`. A program may call them otherwise."""
    scope = scope_of(frame)
    modules: dict[str, Any] = {name: value for name, value in scope.items() if isinstance(value, ModuleType)}
    ours = {name: value for name, value in modules.items() if value.__name__.startswith("flowlab.v")}
    ours |= {f"{name}.compat.v1": _reach(value, "compat.v1") for name, value in ours.items()}
    numpy = "np" if "np" in scope else numpy_in(frame) or "np"
    sess = (session is not None and name_in_frame(session, frame)) or "sess"

    def with_module(found: re.Match[str]) -> str:
        homes = (name for name in sorted(ours, key="tf".__ne__) if _reach(ours[name], found[1]) is not None)
        return f"{next(homes, 'tf')}.{found[1]}"

    def respelt(span: re.Match[str]) -> str:
        code = re.sub(r"(?<![\w.])tf\.([\w.]*\w)", with_module, span[0])
        code = re.sub(r"(?<![\w.])np(?=\.)", numpy, code)
        return re.sub(r"(?<![\w.])sess(?=\.)|(?<==)sess\b", sess, code)

    return re.sub("`[^`]*`", respelt, text)


def _reach(module: object, path: str) -> object:
    return reduce(lambda owner, name: getattr(owner, name, None), path.split("."), module)
