"""`Session.trace`. The code that explains a run loads with the first trace."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from flowlab.engine.context import context, overriding
from flowlab.engine.run.recording import Run
from flowlab.engine.run.session import Session

if TYPE_CHECKING:
    from flowlab.traces.trace import Trace


@contextmanager
def watching(hear: Callable[[Run], object]) -> Iterator[None]:
    """Tell `hear` of each run of a session in the block."""

    def add(happening: Any) -> None:
        if isinstance(happening, Run):
            hear(happening)

    with overriding(recorders=(*context.recorders, SimpleNamespace(add=add))):
        yield


def trace(
    self: Session, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None
) -> "Trace":
    """Do what `run` does, and return a Trace: the result, what ran, what was pruned and why, and the steps."""
    from flowlab.traces.trace import Trace

    runs: list[Run] = []
    with watching(runs.append):
        self.run(fetches, feed_dict, options, run_metadata)
    return Trace(runs[-1])
