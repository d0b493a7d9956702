"""What has been done with one graph, as far as a later warning or error needs to know."""

from collections import Counter
from collections.abc import Hashable
from typing import Any, NamedTuple

from flowlab.engine.graph import Graph
from flowlab.engine.nodes import Operation
from flowlab.engine.origins.calls import Call
from flowlab.engine.tensors import SymbolicTensor


class IteratorRead(NamedTuple):
    """A run that takes an element from an iterator."""

    session: Call  # The call that opened it.
    call: Call
    parts: frozenset[int]  # The components that it has a use for.
    trains: bool
    fetch: Operation | SymbolicTensor


class GraphNotes:
    def __init__(self) -> None:
        self.has_run = False
        self.size = 0  # The number of operations when a plan was last made.
        self.discarded: dict[Call, Operation] = {}
        self.rebuilds: Counter[Hashable] = Counter()
        self.initialized: dict[Operation, int] = {}  # For each initializer that ran, its last session's id.
        self.restarts: Counter[Hashable] = Counter()
        self.steps: dict[Hashable, tuple[Call, list[Operation]]] = {}  # The runs that change variables.
        self.written: set[Operation] = set()
        self.skipped: list[Operation] = []  # Updates of moving statistics that training has left out.
        self.reads: dict[SymbolicTensor, IteratorRead] = {}  # The latest new run to read each handle.
        self.ends: dict[SymbolicTensor, Hashable] = {}  # The line that met its end, until it starts again.
        self.updated_metrics: set[Call] = set()
        self.metric_epochs: dict[Call, dict[int, Any]] = {}  # By metric and session's id, until it is reset.


def notes_of(graph: Graph) -> GraphNotes:
    """It is kept on the graph, so that both are forgotten together."""
    while graph.outer is not None:
        graph = graph.outer
    notes: GraphNotes = vars(graph).get("notes") or vars(graph).setdefault("notes", GraphNotes())
    return notes
