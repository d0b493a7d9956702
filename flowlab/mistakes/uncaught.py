"""Errors that nothing caught. The code that explains them loads with the first."""

from collections.abc import Callable
from types import TracebackType
from typing import TYPE_CHECKING

from flowlab.mistakes import harmless

if TYPE_CHECKING:
    from flowlab.mistakes.diagnosis import Diagnosis

ExceptHook = Callable[[type[BaseException], BaseException, TracebackType | None], object]


def diagnosis_of(error: BaseException) -> "Diagnosis | None":
    """What to say about an error that nothing caught, or None if it is none of flowlab's business."""
    from flowlab.mistakes.errors.explaining import explain_uncaught

    return harmless(explain_uncaught)(error)


def explaining_first(previous: ExceptHook) -> ExceptHook:
    """A `sys.excepthook` that explains the error which ends a script, and then leaves it to `previous`."""

    def excepthook(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        previous(kind, error, traceback if diagnosis_of(error) is None else error.__traceback__)

    return excepthook
