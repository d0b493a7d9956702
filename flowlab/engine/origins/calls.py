"""The way in from a learner's code: one wrapper that notes where each call came from, and in which dialect."""

import functools
import sys
from collections.abc import Callable, Sequence
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any, ParamSpec, Self, TypeVar

from flowlab.engine import hooks
from flowlab.engine.context import Context, context
from flowlab.engine.dialects import V1, Dialect
from flowlab.engine.origins.stacks import Level, Site, acts_for_caller, behind_keras, is_library, read_stack

if TYPE_CHECKING:
    from flowlab.engine.origins.enclosures import Enclosure

P = ParamSpec("P")
R = TypeVar("R")

_forwarders: set[CodeType] = set()


class Call:
    """One call from the learner's code into flowlab. Every node made during it belongs to it."""

    sites: list[Site]  # The learner's line, then the lines that called its function.
    scope: str | None  # The name scope that was open, once the call has touched a graph.
    result: Any = None  # What such a call returned.
    # Of an eager call's several results, which it must not keep alive.
    result_keys: Sequence[int | None] = ()
    callee: Callable[..., Any] | None = None  # If it failed: the function that it entered,
    session: Any = None  # the session that it used,
    feed_dict: Any = None  # and what it fed that.
    # Only a call that may leave a node behind notes the rest, from which its boxes are worked out.
    levels: Sequence[Level] = ()  # The learner's frames, out to its parent or its enclosure.
    enclosure: "Enclosure | None" = None
    eager_scope = ""
    frame_id = 0  # The identity of the frame that made the call.

    def __init__(
        self, function: str, dialect: Dialect, frame: FrameType | None, here: Context = context
    ) -> None:
        self.function = function  # What was called: "matmul", "__add__", "Optimizer.minimize".
        self.dialect = dialect
        self.parent = parent = here.call  # The call that called the learner back, such as a `cond`.
        self.cell = hooks.cell
        self.scope = None
        if not dialect.eager or here.tapes or here.graphs:
            self.frame_id, self.eager_scope = id(frame), here.eager_scope
            self.enclosure = enclosure = here.enclosure
            self.sites, self.levels = read_stack(
                frame, parent.frame_id if parent else 0, enclosure.frame_id if enclosure else 0
            )
            return
        while frame is not None and acts_for_caller(frame.f_globals.get("__name__", "")):
            frame = frame.f_back
        self.sites = [] if frame is None else [(frame.f_code, frame.f_lasti)]


def current_call() -> Call:
    return context.call or Call("", V1, sys._getframe(1))


def current_dialect() -> Dialect:
    return context.call.dialect if context.call else V1


def public(function: Callable[P, R], dialect: Dialect | None = None, name: str = "") -> Callable[P, R]:
    """Make a function a way in. With no `dialect` it is a method, which speaks the dialect of its object."""
    called = name or function.__qualname__

    @functools.wraps(function)
    def enter(*args: P.args, **kwargs: P.kwargs) -> R:
        frame, here = sys._getframe(1), context.here
        outer = here.call
        # What a gradient rule calls is part of the backward pass, even if the learner wrote the rule.
        if outer is not None and (
            here.gradient_of
            or (is_library(caller := behind_keras(frame)) and caller.f_code not in _forwarders)
        ):
            return function(*args, **kwargs)
        outer_arguments = here.arguments
        here.call = call = Call(called, dialect or getattr(args[0], "dialect", V1), frame, here)
        here.arguments = args, kwargs
        try:
            result = function(*args, **kwargs)
        except Exception as error:
            call.callee = function
            hooks.observer.failed(error, call)
            raise
        finally:
            here.call, here.arguments = outer, outer_arguments
        if call.scope is not None:
            call.result = result
        elif here.tapes and isinstance(result, (tuple, list)):
            call.result_keys = [getattr(each, "key", None) for each in result]
        return result

    return enter


def report_failure(error: Exception, session: Any, feed_dict: Any) -> None:
    """Tell the observer of an error in a run that is too hot to be wrapped in `public`."""
    call = Call("Session.run", session.dialect, sys._getframe(1))
    call.session, call.feed_dict = session, feed_dict
    hooks.observer.failed(error, call)


def forwards_calls(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function of ours whose calls are made for the learner's code, and count as theirs."""
    _forwarders.add(function.__code__)
    return function


class SpeaksDialect:
    """An object that keeps the dialect that made it, for its `public` methods and its printed form."""

    dialect: Dialect

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        self.dialect = getattr(cls, "dialect", None) or current_dialect()
        return self
