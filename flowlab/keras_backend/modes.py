"""Where Keras's work goes. It is eager in both dialects, until it meets a tensor of a TensorFlow 1 graph."""

import functools
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from types import FrameType
from typing import Any

from keras.src import tree

from flowlab.engine.blocks import stacked
from flowlab.engine.context import context
from flowlab.engine.dialects import V2
from flowlab.engine.graph import Graph
from flowlab.engine.origins.calls import public
from flowlab.engine.origins.stacks import acts_for_caller
from flowlab.engine.tensors import SymbolicTensor
from flowlab.layers.scopes import session_graph

_TRAINERS = "keras.src.trainers", "keras.src.callbacks", "flowlab.keras_backend.steps"


def open_graph() -> Graph | None:
    return context.graphs[-1] if context.graphs else None


def graph_among(values: Iterable[Any]) -> Graph | None:
    """The graph of the first symbolic tensor among these values and their lists."""
    for value in values:
        if isinstance(value, SymbolicTensor):
            return value.graph
        if type(value) in (list, tuple) and (graph := graph_among(value)) is not None:
            return graph
    return None


def eagerly() -> AbstractContextManager[Any]:
    """A block that computes at once, whatever graph is open."""
    return stacked(context.graphs, None)


def way_in(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """Make a function one that Keras may call: it speaks TensorFlow 2, and joins its arguments' graph."""
    entered = public(function, V2, name)

    @functools.wraps(function)
    def follow(*args: Any, **kwargs: Any) -> Any:
        if open_graph() or (graph := session_graph(graph_among((*args, *kwargs.values())))) is None:
            return entered(*args, **kwargs)
        with graph.as_default():
            return entered(*args, **kwargs)

    return follow


def in_either_dialect(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """Keras reads shapes as TensorFlow 2 gives them, so TensorFlow 1's tensors speak that dialect for the call."""
    entered = way_in(function, name)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        leaves = tree.flatten((args, kwargs))
        older = [x for x in leaves if isinstance(x, SymbolicTensor) and not x.dialect.modern]
        if not older:
            is_now = not context.graphs and graph_among(leaves) is None
            with eagerly() if is_now else nullcontext():  # Even a `flowlab.v1.constant` in one's own layer.
                return entered(*args, **kwargs)
        dialect, results = older[0].dialect, None
        try:
            for x in older:
                x.dialect = V2
            with (open_graph() or older[0].graph).as_default():
                results = entered(*args, **kwargs)
            return results
        finally:
            for x in (*older, *tree.flatten(results)):
                if isinstance(x, SymbolicTensor):
                    x.dialect = dialect

    return call


def is_learners_call(prefix: str) -> bool:
    """Whether the call under way has such a name, and was made by the learner, not by `fit`."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and acts_for_caller(module := frame.f_globals.get("__name__", "")):
        if module.startswith(_TRAINERS):
            return False
        frame = frame.f_back
    return context.call is not None and context.call.function.startswith(prefix)
