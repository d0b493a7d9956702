"""Giving a warning: once, at the learner's line."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from types import CodeType

from flowlab.engine import hooks
from flowlab.engine.origins.calls import Call
from flowlab.explain.naming.source import learner_sites, written_at
from flowlab.mistakes import MistakeWarning
from flowlab.mistakes.call_stack import learners_frames
from flowlab.mistakes.clues import Clue, clue, distinct
from flowlab.mistakes.layer_names import with_weights_named
from flowlab.mistakes.reading import Excerpt

# By kind, code object, line and run of a cell. Each code object is kept, so that its id stays its own.
_given: dict[tuple[str, int, int, int | None], CodeType] = {}
_held: ContextVar[list[Callable[[], None]] | None] = ContextVar("held", default=None)


def warn(kind: str, where: Call | Excerpt | None, text: str, clues: Iterable[Clue] = ()) -> None:
    """Warn at a call or a piece of source, unless its line has had this kind of warning already."""
    call = where.call if isinstance(where, Excerpt) else where
    place = where.place(where.node) if isinstance(where, Excerpt) else written_at(where)
    if place is None:
        return
    code = learner_sites(call)[0][0]
    occasion = kind, id(code), place.line, hooks.cell
    if occasion in _given:
        return
    _given[occasion] = code
    frame = next(learners_frames(), None)
    text = with_weights_named(text, frame)
    own, *others = distinct([*clue(place, "yours"), *(each.respelt(frame) for each in clues)])
    # A cell's file is a temporary one. Under another name Python cannot quote the line, so we do.
    file, quoted = (place.file, others) if place.cell is None else (place.heading, [*others, own])
    warning = MistakeWarning("\n  ".join([text, *map(str, quoted)]))
    vars(warning).update(text=text, clues=[*others, own])  # For its card.
    give = partial(warnings.warn_explicit, warning, MistakeWarning, file, place.line)
    if (held := _held.get()) is None:
        give()
    else:
        held.append(give)


@contextmanager
def held_back() -> Iterator[list[Callable[[], None]]]:
    """Keep a block's warnings back. Each is given only if it is called afterwards."""
    held: list[Callable[[], None]] = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)
