"""The connections by which a later room reaches back to an earlier one. Each way in calls `connect()`.

Whatever is slow to import, such as protobuf, the checks or a display library, loads on first use.
"""

import sys
from functools import cache
from typing import Any, cast

from flowlab.engine import hooks
from flowlab.engine.graph import Graph
from flowlab.engine.hooks import Displayed, Printable, Saveable
from flowlab.engine.nodes import Operation
from flowlab.engine.origins.calls import public
from flowlab.engine.run.session import Session
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.tensors import Operand
from flowlab.explain.naming.cells import follow_cells
from flowlab.mistakes.errors.missing_attributes import missing_attribute
from flowlab.mistakes.uncaught import explaining_first
from flowlab.ops import operators, shares
from flowlab.ops.arrays import filled, gathering, joining
from flowlab.traces.sessions import trace
from flowlab.view import reprs
from flowlab.view.mistakes import show_mistakes_as_cards


@cache
def connect() -> None:
    """Make the connections, once for the process."""
    # Ops
    hooks.vocabulary = hooks.Vocabulary(
        add_n=shares.added_up,
        ones_like=filled.ones_like,
        zeros_like=filled.zeros_like,
        stack=lambda values: joining.stack(values, name="packed"),
    )
    IndexedSlices.dense = gathering.whole_tensor
    for name, method in operators.methods().items():
        setattr(Operand, name, method)

    # Protocol buffers, names and traces
    hooks.graph_def_of = _graph_def_of
    hooks.name_of = _name_of
    follow_cells()
    Session.trace = public(trace, name="Session.trace")

    # Mistakes
    hooks.observer = cast(hooks.Observer, _ObserverToCome())
    hooks.missing_attribute = missing_attribute
    sys.excepthook = explaining_first(sys.excepthook)
    show_mistakes_as_cards()

    # Pictures
    for shown in (Operand, Operation, Graph, Session, Displayed):
        for method in (reprs._repr_mimebundle_, reprs._ipython_display_):
            setattr(shown, method.__name__, method)
    Saveable.save = reprs.save
    Printable.worksheet = reprs.worksheet


def _graph_def_of(graph: Graph, add_shapes: bool) -> Any:
    from flowlab.summary.graph_def import graph_def_of

    return graph_def_of(graph, add_shapes)


def _name_of(thing: Any) -> str:
    from flowlab.explain.naming.names import name_of

    return name_of(thing)


class _ObserverToCome:
    """Gives way to the real observer when there is first something to hear."""

    def __getattr__(self, event: str) -> Any:
        from flowlab.mistakes.observer import MistakeObserver

        hooks.observer = MistakeObserver()
        return getattr(hooks.observer, event)
