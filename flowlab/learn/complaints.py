"""From an error that ended a check to what the learner is told: what is off, and on which line of theirs."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile
from types import FunctionType, TracebackType

from flowlab.engine.origins.stacks import OTHERS_CODE
from flowlab.explain.naming.source import SourcePlace, written_at
from flowlab.messages import problem_of, say
from flowlab.mistakes.errors.explaining import explain_uncaught
from flowlab.mistakes.report import frames_of


def complaint_about(error: Exception, functions: Sequence[FunctionType]) -> str:
    """`functions` are those that the learner handed in. An error outside them is the judge's."""
    place = _place_in(error.__traceback__, functions)
    problem = problem_of(error)
    if place is None and isinstance(error, AssertionError):
        text = str(error) or say("learn.not_as_asked")
        places = (_place_in(cause.__traceback__, functions) for cause in _causes(error))
        place = next(filter(None, places), None)
    elif place is None and problem and problem.key == "session.not_fed":
        # The error's own advice is to feed it, but these feeds are the judge's.
        unfed = say("learn.not_fed_by_the_check", placeholder=problem.facts["placeholder"])
        text = say("learn.raised", kind=type(error).__name__, error=unfed)
    else:
        if place is not None:
            explain_uncaught(error)
        text = say("learn.raised", kind=type(error).__name__, error=str(error)).rstrip(": ")
        place = place or written_at(getattr(getattr(error, "op", None), "call", None))
    if place is None:
        return text
    return f"{text}\n{place}: `{place.text.strip()}`" if place.text else f"{text}\n{place}"


def _place_in(traceback: TracebackType | None, functions: Sequence[FunctionType]) -> SourcePlace | None:
    """The innermost of the learner's lines, in one of their functions or in a helper that it called."""
    # By file and name, because AutoGraph runs a rewritten copy of the code.
    theirs = {(function.__code__.co_filename, function.__code__.co_name) for function in functions}
    frames = dropwhile(lambda frame: (frame.place.file, frame.function) not in theirs, frames_of(traceback))
    places = [frame.place for frame in frames if not frame.is_library]
    own = [place for place in places if not any(folder in place.file for folder in OTHERS_CODE)]
    return own[-1] if own else None


def _causes(error: BaseException) -> Iterator[BaseException]:
    while error.__cause__ is not None:
        error = error.__cause__
        yield error
