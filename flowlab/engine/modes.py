"""Where a new op goes: into which graph, or into none, to be computed at once."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from flowlab.engine.blocks import block, stacked
from flowlab.engine.context import context, overriding
from flowlab.engine.graph import Graph, foreign
from flowlab.engine.nodes import Operation
from flowlab.engine.origins.calls import current_dialect
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.tensors import EagerTensor, Operand, SymbolicTensor, Tensor
from flowlab.messages import fail

_IN_A_GRAPH = (SymbolicTensor, Operation)

_global_graph = Graph()


def get_default_graph() -> Graph:
    """The innermost graph opened with `as_default()`, or else the one that is always there."""
    return (context.graphs[-1] if context.graphs else None) or _global_graph


def reset_default_graph() -> None:
    """Start again with an empty default graph."""
    global _global_graph
    if context.graphs:
        raise fail(AssertionError, "graph.reset_inside_block")
    _global_graph.was_reset = True
    _global_graph = Graph()


def graph_for(inputs: Iterable[Tensor | Operation]) -> Graph | None:
    """The graph for an op with these inputs, or None if it is to be computed now."""
    opened = context.graphs[-1] if context.graphs else None
    if opened is not None and (opened.outer is not None or opened.building_function):
        return opened  # A subgraph takes everything, and captures what it needs from outside.
    has_inputs = False
    for tensor in inputs:
        if type(tensor) is not EagerTensor and isinstance(tensor, _IN_A_GRAPH):
            if tensor.graph.outer is not None or tensor.graph.building_function:
                raise foreign(tensor)
            return tensor.graph
        has_inputs = True
    return opened if has_inputs else current_graph()


def current_graph() -> Graph | None:
    """The graph for an op with no tensor among its inputs.

    It follows the tensors that the learner's call was given, so that the constants inside
    `dropout(x)` join `x`'s graph. With none of those, the open graph or the namespace decides.
    """
    if context.graphs and context.graphs[-1] is None:
        return None
    args, kwargs = context.arguments
    for argument in (*args, *kwargs.values()):
        first = argument[0] if isinstance(argument, list | tuple) and argument else argument
        if isinstance(first, IndexedSlices):
            first = first.values
        if isinstance(first, Operation):
            return graph_for([first])
        if isinstance(first, Operand) and "dtype" in vars(first):  # A variable has none until it is made.
            return graph_for([first.edge])
    if context.graphs:
        return context.graphs[-1]
    return None if current_dialect().eager else _global_graph


def executing_eagerly() -> bool:
    """Whether an op made now would be computed at once."""
    return current_graph() is None


def init_scope() -> AbstractContextManager[None]:
    """Step out of every function, branch, loop and control dependency, as making a variable must."""
    return _outside(current_graph())  # Asked now, while the call's dialect is in force.


@block
def _outside(inner: Graph | None) -> Iterator[None]:
    graph = inner
    while graph is not None and (graph.outer is not None or graph.building_function):
        graph = graph.outer
    scope = inner.scopes.name if inner else context.eager_scope
    with stacked(context.graphs, graph), overriding(tapes=(), eager_scope=scope, arguments=((), {})):
        if graph is None:
            yield
        else:
            with graph.name_scope(scope and f"{scope}/"), graph.control_dependencies(None):
                yield


def op_scope(name: str | None, default_name: str) -> AbstractContextManager[Any]:
    """The name scope for the several nodes of one op. Give what it yields to the last of them, as its name."""
    graph = current_graph()
    return nullcontext() if graph is None else graph.name_scope(name or default_name)
