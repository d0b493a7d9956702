"""The lines of the learner's that a warning or an error points to."""

import linecache
from collections.abc import Iterable
from types import CodeType, FrameType
from typing import Any, NamedTuple

from flowlab.eager.autograph.source import definition_of
from flowlab.engine.nodes import Node
from flowlab.engine.origins.calls import Call
from flowlab.engine.tensors import Operand, Tensor
from flowlab.explain.naming.names import naming
from flowlab.explain.naming.source import SourcePlace, written_at
from flowlab.messages import say
from flowlab.mistakes.call_stack import call_at
from flowlab.mistakes.layer_names import with_weights_named
from flowlab.mistakes.reading import on_line
from flowlab.scene.numbers import shorten

_LONGEST_QUOTE = 120


class Clue(NamedTuple):
    """A line of the learner's that has a part in a mistake."""

    place: SourcePlace
    role: str  # "`V` is made here"

    def __str__(self) -> str:
        quote = shorten(self.place.text.strip(), _LONGEST_QUOTE)
        return f"{self.place} ({self.role})" + (f": {quote}" if quote else "")

    def respelt(self, frame: FrameType | None) -> "Clue":
        return self._replace(role=with_weights_named(self.role, frame))


def clue(where: Call | SourcePlace | None, role: str, **facts: Any) -> list[Clue]:
    """The line of a call or a place, if it is known."""
    place = where if isinstance(where, SourcePlace) else written_at(where)
    return [] if place is None else [Clue(place, say(f"clues.{role}", **facts))]


def made(thing: Operand | Node, alias: str | None = None) -> list[Clue]:
    """The line that made a tensor, a variable or a node which has a name."""
    variable = getattr(thing, "variable", None) if isinstance(thing, Tensor) else None
    call, name = getattr(thing if variable is None else variable, "call", None), naming(thing)
    if alias and name.given and alias != name.text:
        return clue(call, "made_as", alias=alias, name=thing)
    return clue(call, "made", name=alias or thing) if alias or name.given else []


def defined(code: CodeType, name: str) -> list[Clue]:
    """The line of a function's `def`. A code object begins at its decorator."""
    node, place = definition_of(code), written_at(call_at((code, 0)))
    if node is not None and place is not None:
        place = on_line(place, node.lineno, linecache.getline(place.file, node.lineno))
    return clue(place, "defined", name=name)


def distinct(clues: Iterable[Clue]) -> list[Clue]:
    """The first clue on each line."""
    lines: dict[tuple[Any, int], Clue] = {}
    for each in clues:
        lines.setdefault((each.place.cell or each.place.file, each.place.line), each)
    return list(lines.values())
