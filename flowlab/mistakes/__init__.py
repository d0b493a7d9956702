"""What a learner is told when a program is wrong: errors with their cause and fix, and warnings.

`observer` hears from the engine, and `when` has the moments at which the checks in `silent/` are made. They load
when there is first something to hear, `errors/` with the first error, and `keras/` with Keras.
"""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


class MistakeWarning(UserWarning):
    """A program runs, as it would in TensorFlow, but almost surely does not do what was meant."""

    __module__ = "flowlab"


def harmless(check: Callable[P, R]) -> Callable[P, R | None]:
    """A check that fails on some odd program must neither stop it nor hide its own error."""

    def guarded(*args: P.args, **kwargs: P.kwargs) -> R | None:
        try:
            return check(*args, **kwargs)
        except MistakeWarning:  # The learner has turned these into errors.
            raise
        except Exception:
            import logging

            logging.getLogger(__package__).debug("%s failed", check.__qualname__, exc_info=True)
            return None

    return guarded
