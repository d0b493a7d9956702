"""TensorFlow 1's global step: the variable that counts training steps."""

from contextlib import nullcontext
from typing import Any

from flowlab.engine import dtypes
from flowlab.engine.graph import Graph
from flowlab.engine.modes import executing_eagerly, get_default_graph
from flowlab.layers.initializers import Zeros
from flowlab.layers.sharing import get_variable, no_regularizer
from flowlab.messages import fail
from flowlab.ops.collection_keys import GraphKeys


def get_global_step(graph: Graph | None = None) -> Any:
    """The graph's step counter: the one in its collection, or else a variable named `global_step`, or None."""
    graph = graph or get_default_graph().outermost
    if counters := graph.get_collection(GraphKeys.GLOBAL_STEP):
        return counters[0] if len(counters) == 1 else None
    named = (v for v in graph.get_collection(GraphKeys.GLOBAL_VARIABLES) if v.name == "global_step:0")
    return next(named, None)


def create_global_step(graph: Graph | None = None) -> Any:
    """Make the variable that `minimize(global_step=...)` counts steps in."""
    if get_global_step(graph) is not None:
        raise fail(ValueError, "training.global_step_exists")
    with nullcontext() if graph is None else graph.as_default():
        collections = [GraphKeys.GLOBAL_VARIABLES, GraphKeys.GLOBAL_STEP]
        step = get_variable("global_step", [], dtypes.int64, Zeros, no_regularizer, False, collections)
    if step.is_eager:
        get_default_graph().add_to_collection(GraphKeys.GLOBAL_STEP, step)
    return step


def get_or_create_global_step(graph: Graph | None = None) -> Any:
    """The graph's step counter, which is made if there is none."""
    step = get_global_step(graph)
    return create_global_step(graph) if step is None else step


def global_step(sess: Any, global_step_tensor: Any) -> int:
    """The counter's value, as a Python integer."""
    return int(global_step_tensor if executing_eagerly() else sess.run(global_step_tensor))
