"""Where the learner's Python is: its frames, noted without keeping any of them or their values."""

import dis
import os
from functools import cache
from numbers import Integral
from types import CodeType, FrameType
from typing import NamedTuple

# A code object and an instruction's offset in it. Never a frame, which holds values.
Site = tuple[CodeType, int]
# What tells a `for` loop's turns apart: its variable if that is an integer, or else the variable's identity.
TurnKey = int | tuple[int] | None
# A site, with a key for each of the `for` loops around it.
Level = tuple[CodeType, int, tuple[TurnKey, ...]]

LIBRARY = "flowlab."
# Keras, its library for nests, and the wrapper by which it enters its backend, act for whoever called them.
_GO_BETWEENS = ("keras.", "optree.", "flowlab.keras_backend.modes")
OTHERS_CODE = "site-packages", "dist-packages"
MOST_SITES = 4
MOST_LEVELS = 100
_PYTHONS_OWN = "<frozen", os.path.dirname(os.__file__)
_MOST_CODES = 10_000
_STORES = "STORE_FAST", "STORE_NAME", "STORE_DEREF", "STORE_GLOBAL"


class ForLoop(NamedTuple):
    """A `for` statement, or that of a comprehension."""

    start: int  # The offset of the instruction that fetches the next item.
    end: int
    line: int
    variable: str  # The first of its variables that the body leaves alone, if any.


class _Code:
    """What is worked out once for each code object."""

    def __init__(self, frame: FrameType) -> None:
        self.code = code = frame.f_code
        self.is_ours = acts_for_caller(frame.f_globals.get("__name__", ""))
        is_others = code.co_filename.startswith(_PYTHONS_OWN) or any(
            folder in code.co_filename for folder in OTHERS_CODE
        )
        self.is_learners = not (self.is_ours or is_others)
        self.is_outermost = code.co_name == "<module>" and not self.is_ours
        self.loops = for_loops(code) if self.is_learners else []


_codes: dict[int, _Code] = {}  # By identity, because hashing a code object reads all of it.


@cache
def acts_for_caller(module: str) -> bool:
    """Whether a module is flowlab's own, or one of the go-betweens."""
    return module.startswith((LIBRARY, *_GO_BETWEENS))


def is_library(frame: FrameType) -> bool:
    """Whether a frame runs flowlab's own code."""
    return bool(frame.f_globals.get("__name__", "").startswith(LIBRARY))


def is_keras(frame: FrameType) -> bool:
    return bool(frame.f_globals.get("__name__", "").startswith("keras."))


def behind_keras(frame: FrameType) -> FrameType:
    """This frame, or, if it is Keras's, the one that called Keras."""
    while frame.f_globals.get("__name__", "").startswith(_GO_BETWEENS) and frame.f_back is not None:
        frame = frame.f_back
    return frame


def read_stack(
    frame: FrameType | None, call_frame: int, block_frame: int, most_sites: int = MOST_SITES
) -> tuple[list[Site], list[Level]]:
    """The first few sites outside flowlab, and the learner's own levels. Both begin with the innermost.

    The levels stop at either of two frames, given by identity, from which outwards they have been read already.
    """
    sites: list[Site] = []
    levels: list[Level] = []
    is_new = True
    while frame is not None and (is_new or len(sites) < most_sites):
        known = _codes.get(id(frame.f_code)) or _learn(frame)
        if id(frame) in (call_frame, block_frame) or len(levels) == MOST_LEVELS:
            is_new = False
        if not known.is_ours:
            offset = frame.f_lasti
            if len(sites) < most_sites:
                sites.append((known.code, offset))
            if is_new and known.is_learners:
                levels.append((known.code, offset, _turn_keys(frame, known.loops) if known.loops else ()))
            if known.is_outermost:
                break
        frame = frame.f_back
    return sites, levels


def for_loops(code: CodeType) -> list[ForLoop]:
    """A code object's loops, each before those inside it."""
    if dis.opmap["FOR_ITER"] not in code.co_code[::2]:
        return []
    steps = list(dis.get_instructions(code))
    return [_for_loop(steps, at) for at, step in enumerate(steps) if step.opname == "FOR_ITER"]


def turn_key(item: object) -> TurnKey:
    return int(item) if isinstance(item, Integral) else (id(item),)


def _for_loop(steps: list[dis.Instruction], at: int) -> ForLoop:
    fetch = steps[at]
    variables: list[str] = []
    assigned: set[str] = set()
    is_target = True
    for step in steps[at + 1 :]:
        if step.offset >= fetch.argval:
            break
        if step.opname.startswith(_STORES):
            # Python 3.13 joins a store with the store or the load that follows it.
            names = (
                [step.argval] if isinstance(step.argval, str) else step.argval[: step.opname.count("STORE")]
            )
            variables.extend(names) if is_target else assigned.update(names)
        is_target &= (
            step.opname.startswith((*_STORES, "UNPACK_", "EXTENDED_ARG")) and "LOAD" not in step.opname
        )
    line = fetch.positions.lineno if fetch.positions else None
    variable = next((name for name in variables if name not in assigned), "")
    return ForLoop(fetch.offset, fetch.argval, line or 0, variable)


def _learn(frame: FrameType) -> _Code:
    if len(_codes) == _MOST_CODES:
        _codes.clear()
    known = _codes[id(frame.f_code)] = _Code(frame)
    return known


def _turn_keys(frame: FrameType, loops: list[ForLoop]) -> tuple[TurnKey, ...]:
    offset, keys, names = frame.f_lasti, [], None
    for start, end, _, variable in loops:
        if start <= offset < end:
            if names is None:
                names = frame.f_locals
            item = names.get(variable)
            keys.append(item if item is None or type(item) is int else turn_key(item))
    return tuple(keys)
