"""What is in force on this thread: default graphs and sessions, open tapes, and the call under way."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, cast

from flowlab.engine.blocks import setting

if TYPE_CHECKING:
    from flowlab.engine.compile.compiler import CompiledPlan
    from flowlab.engine.graph import Graph
    from flowlab.engine.nodes import GradientTag, Node
    from flowlab.engine.origins.calls import Call
    from flowlab.engine.origins.enclosures import Enclosure
    from flowlab.engine.planner import Plan
    from flowlab.engine.run.recording import Recorder, Recording
    from flowlab.engine.run.session import Session
    from flowlab.engine.state import State
    from flowlab.engine.values import Value

    Work = tuple[Node | Plan | CompiledPlan, Sequence[Value], State]  # What is running, and on what.


class Tape(Protocol):
    def record(self, node: "Node") -> None:
        """Hear of an op that was just computed or added."""


class Context(threading.local):
    def __init__(self) -> None:
        self.graphs: list[Graph | None] = []  # Innermost last. None stands for eager execution.
        self.sessions: list[Session] = []
        self.tapes: tuple[Tape, ...] = ()
        self.eager_scope = ""  # The name scope, where there is no graph to hold it.
        self.call: Call | None = None
        self.arguments: tuple[tuple[Any, ...], dict[str, Any]] = ((), {})  # Those of `call`.
        self.enclosure: Enclosure | None = None  # The layer or turn that library code has declared.
        self.gradient_of: GradientTag | None = None  # What the backward pass is differentiating now.
        self.recorders: tuple[Recorder, ...] = ()
        self.recording: Recording | None = None  # The recorded run under way.
        self.is_explaining = False  # Kernels are run for a view, so a NaN is no news for the learner.
        self.under_way: deque[Work] = deque()  # Innermost last. A list would be reallocated for every op.
        # The same fields, without a look-up of the thread at each use. Code that every op goes through
        # gets this once, and passes it on as `here`.
        self.here = cast(Context, _Fields())
        self.here.__dict__ = self.__dict__


class _Fields:
    pass


context = Context()


def overriding(**fields: Any) -> setting:
    """Set fields of the context for one block."""
    return setting(context, **fields)
