"""Listens to the engine, and goes through the checklist of each moment.

Each method first makes a test so cheap that a training loop cannot feel it.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from flowlab.engine import hooks
from flowlab.engine.backward import Backward
from flowlab.engine.dtypes import DType
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.origins.calls import Call
from flowlab.engine.planner import Plan
from flowlab.engine.run.session import Session
from flowlab.engine.state import Cell
from flowlab.engine.values import Value
from flowlab.folders import import_each
from flowlab.messages import Problem
from flowlab.mistakes import harmless, links, silent, when

import_each(silent)


class MistakeObserver(hooks.Observer):
    def added(self, op: Operation) -> None:
        if op.has("makes_dataset"):
            when.dataset_made.run(links.attach_link(op))
        elif op.definition in when.by_op or op.has("starts_iterator"):
            self._check(op)
        if op.effect == "writes":
            when.write_added.run(op)

    def computed(self, node: Node) -> None:
        link = links.attach_link(node) if node.has("makes_dataset") else None
        if not when.is_fresh(node.call, node.definition):
            return
        if link is None:
            self._check(node)
        else:
            when.dataset_made.run(link)

    def _check(self, node: Node) -> None:
        if node.gradient_of is None:
            when.by_op[node.definition].run(node)
        if node.has("starts_iterator") and (dataset := links.link_of(node.inputs[0])):
            when.pass_begins.run(node, dataset)
            if not isinstance(node, Operation):
                when.eager_pass_begins.run(node, dataset)

    def took_probabilities(self, tensor: Any) -> None:
        when.probabilities_taken.run_if_fresh(tensor)

    def compared(self, tensor: Any, other: Any) -> None:
        when.compared.run(tensor, other)

    def made_variable(self, variable: Any, trainable: Any) -> None:
        if isinstance(trainable, DType | type | str):
            when.variable_made.run(variable, trainable)

    def planned(self, session: Session, plan: Plan, given: Sequence[Any] = ()) -> Callable[[], bool] | None:
        when.planned.run(session, plan, given)
        return _Watchers(when.each_run.run(session, plan)).resume

    def differentiated(self, backward: Backward) -> None:
        when.each_backward_pass.run(backward)
        if type(None) in map(type, backward.gradients):
            when.gradient_is_none.run_if_fresh(backward)
        when.differentiated.run_if_fresh(backward)

    def first_step(self, optimizer: Any, variables: Sequence[Any]) -> None:
        when.first_step.run_if_fresh(optimizer, variables)

    def scored(self, metric: Any, labels: Any, predictions: Any) -> None:
        when.scored.run_if_fresh(metric, labels, predictions)

    def read_metric(self, metric: Any, weight: Any) -> None:
        when.each_metric_read.run(metric, weight)

    def reset_metric(self, metric: Any) -> None:
        when.each_metric_reset.run(metric)

    @contextmanager
    def tracing(self, function: Any, reasons: list[Problem]) -> Iterator[None]:
        watchers = _Watchers(when.each_trace.run(function, reasons))
        watchers.resume()
        yield
        watchers.resume()

    def float_error(self) -> None:
        when.float_error.run()

    def spoiling(self, cell: Cell, new: Value) -> None:
        when.spoiling.run(cell, new)

    def failed(self, error: Exception, call: Call) -> None:
        from flowlab.mistakes.errors.explaining import explain

        harmless(explain)(error, call)
        when.failed.run(error, call)


class _Watchers:
    """Those of one plan or trace that have not finished."""

    def __init__(self, watchers: list[Iterator[None]]) -> None:
        self._watchers, self._turn = watchers, threading.Lock()

    def resume(self) -> bool:
        """Let each go on to its next `yield`. Gives whether any is left."""
        if self._turn.acquire(blocking=False):  # Threads share a plan, and a generator cannot be shared.
            try:
                self._watchers = [each for each in self._watchers if _goes_on(each)]
            finally:
                self._turn.release()
        return bool(self._watchers)


@harmless
def _goes_on(watcher: Iterator[None]) -> bool:
    return next(watcher, False) is None
