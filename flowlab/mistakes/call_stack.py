"""The learner's frames, on the stack or in a traceback, and the calls that they are making."""

import sys
from collections.abc import Iterator
from traceback import walk_stack
from types import FrameType, TracebackType

from flowlab.engine.dialects import V1
from flowlab.engine.origins.calls import Call
from flowlab.engine.origins.stacks import Site, is_keras, is_library
from flowlab.explain.naming.source import learner_sites

_WRAPPERS = "contextlib", "importlib", "importlib._bootstrap", "numpy._core._ufunc_config"


def call_at(site: Site | None, cell: int | None = None) -> Call:
    call = Call("", V1, None)
    call.sites, call.cell = [site] if site else [], cell or call.cell
    return call


def call_in(frame: FrameType | None) -> Call:
    """The call that a frame is making."""
    return call_at(frame and (frame.f_code, frame.f_lasti))


def call_now() -> Call:
    """The learner's call that is under way, even if it took a way in that keeps no `Call`."""
    return Call("", V1, next(learners_frames(), None))


def is_learners(frame: FrameType) -> bool:
    """Whether it is not flowlab's or Keras's, nor that of a wrapper which flowlab's own code is run in."""
    is_wrapper = frame.f_globals.get("__name__") in _WRAPPERS
    return not (is_library(frame) or is_keras(frame) or is_wrapper)


def learners_frames() -> Iterator[FrameType]:
    return (frame for frame, _ in walk_stack(sys._getframe(1)) if is_learners(frame))


def entries_of(traceback: TracebackType | None) -> Iterator[TracebackType]:
    while traceback is not None:
        yield traceback
        traceback = traceback.tb_next


def learners_entries(traceback: TracebackType | None) -> list[TracebackType]:
    return [entry for entry in entries_of(traceback) if is_learners(entry.tb_frame)]


def frame_of(call: Call) -> FrameType | None:
    """The learner's frame, while their call is under way."""
    sites, stack = learner_sites(call), walk_stack(sys._getframe(1))
    return next((frame for frame, _ in stack if sites and frame.f_code is sites[0][0]), None)
