"""One set of fetches and feed keys, looked up and planned once for all the runs that repeat them."""

import reprlib
from collections.abc import Callable, Collection, Sequence
from operator import call
from typing import Any

import numpy as np

from flowlab.engine.graph import Graph
from flowlab.engine.kernels import REPORTED, blamed, reset_float_errors, set_float_errors
from flowlab.engine.nodes import Operation
from flowlab.engine.planner import plan
from flowlab.engine.run.feeds import feed_tensor, feeder
from flowlab.engine.run.program import Program
from flowlab.engine.run.recording import Recording
from flowlab.engine.state import Cell, State
from flowlab.engine.tensors import SymbolicTensor
from flowlab.engine.values import Value, handed_over
from flowlab.messages import fail


class Request:
    watcher: Callable[[], bool] | None = None  # The observer's. Called before each run, until it gives False.

    def __init__(self, graph: Graph, fetches: Sequence[Any], feed_keys: Sequence[Any]) -> None:
        feeds = [feed_tensor(graph, key) for key in feed_keys]
        elements = [_fetched_element(graph, fetch) for fetch in fetches]
        tensors = [element for element in elements if isinstance(element, SymbolicTensor)]
        self.plan = plan(tensors, [element for element in elements if isinstance(element, Operation)], feeds)
        self.program = Program(self.plan)
        self._feeders = [feeder(tensor) for tensor in feeds]
        self._deliveries = [_read_last if tensor.variable is not None else handed_over for tensor in tensors]
        self._operations_at = [
            index for index, element in enumerate(elements) if isinstance(element, Operation)
        ]
        feed_number = {tensor: number for number, tensor in enumerate(feeds)}
        self._echoes = [
            (index, feed_number[tensor]) for index, tensor in enumerate(tensors) if tensor in feed_number
        ]

    def fed_values(self, given: Collection[Any]) -> list[Value]:
        return list(map(call, self._feeders, given))

    def run(self, state: State, given: Collection[Any], recording: Recording | None = None) -> list[Any]:
        """What the learner gets for each fetch, given what they fed."""
        token = set_float_errors(REPORTED)
        try:
            if (watcher := self.watcher) is not None and not watcher():
                self.watcher = None
            if recording is None:
                values = self.program(state, [*map(call, self._feeders, given)])
            else:
                values = self.program.record(state, recording.fed, recording)
        finally:
            reset_float_errors(token)
        results = [*map(call, self._deliveries, values)]
        # TensorFlow gives a fed value back as an array, and text as it came.
        for index, number in self._echoes:
            results[index] = np.array(list(given)[number], self.plan.feeds[number].dtype.storage)
        for index in self._operations_at:
            results.insert(index, None)
        return results


def _read_last(cell: Cell) -> Any:
    """A fetched variable is read after the whole plan, so that it shows the run's own updates."""
    try:
        return handed_over(cell.read())
    except Exception as error:
        assert isinstance(cell.handle, SymbolicTensor)
        raise blamed(error, cell.handle.op, ()) from None


def _fetched_element(graph: Graph, fetch: Any) -> SymbolicTensor | Operation:
    try:
        return graph.as_graph_element(fetch)
    except KeyError as error:
        raise fail(ValueError, "session.no_such_fetch", name=fetch, cause=error.args[0]) from None
    except TypeError:
        shown = reprlib.repr(fetch)
        raise fail(
            TypeError, "session.bad_fetch", fetch=fetch, shown=shown, type=type(fetch).__name__
        ) from None
