"""A quick way to a training loop's gradients.

Every step records the same ops on tensors of the same shapes. So the backward pass is built once, as a graph
with a placeholder for each tensor on the tape, and later steps only feed it. What was built is kept by the
first source, and goes when that does. A step that fails or makes a NaN is left to the tape, whose own nodes
can say where.
"""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from flowlab.eager.custom_gradients import CUSTOM_GRADIENT
from flowlab.engine import dtypes, shapes, slices
from flowlab.engine.backward import backpropagate
from flowlab.engine.errors import OpError
from flowlab.engine.nodes import Node
from flowlab.engine.primitives import CONST
from flowlab.engine.state import eager_state
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import EagerTensor, Tensor

PASSES_BEFORE_BUILDING = 8
_MOST_OUTLINES = 64


class _Pass(NamedTuple):
    graph: Subgraph
    gradients: list[Any]  # Tensors and slices, whose parts are the graph's results.


def quick_gradients(
    nodes: Sequence[Node], targets: Sequence[Tensor], sources: Sequence[Tensor]
) -> list[Any] | None:
    """The gradient of each source, if tapes like this one have come often and every source had one."""
    keeper = sources[0] if sources else None
    if not isinstance(keeper, EagerTensor) or (found := _outline(nodes, targets, sources)) is None:
        return None
    outline, tensors = found
    # For each outline: how many passes it has had, then its built pass, or None if it cannot have one.
    known: dict[Hashable, int | _Pass | None] = keeper.tape_passes or {}
    keeper.tape_passes, built = known, known.get(outline, 0)
    if isinstance(built, int):
        if len(known) >= _MOST_OUTLINES and not built:
            known.clear()
        is_due = built >= PASSES_BEFORE_BUILDING
        known[outline] = _built(nodes, targets, sources, tensors) if is_due else built + 1
        return None
    if built is None:
        return None
    graph = built.graph
    try:
        with np.errstate(all="raise", under="ignore"):
            values = graph.program(eager_state, [tensor.value for tensor in tensors])
    except OpError:  # The tape meets the same trouble next, and reports it.
        return None
    parts = [EagerTensor(value, result.dtype) for value, result in zip(values, graph.results, strict=True)]
    return parts if len(parts) == len(sources) else list(slices.pack(built.gradients, parts))


def _outline(
    nodes: Sequence[Node], targets: Sequence[Tensor], sources: Sequence[Tensor]
) -> tuple[Hashable, list[Any]] | None:
    """All that the backward pass depends on but values; and the tensors, in order of appearance.

    None if an attribute is an array or the like, or if a target or a source is not on the tape.
    """
    places: dict[int, int] = {}
    tensors: list[Tensor] = []
    parts: list[Any] = []
    for node in nodes:
        parts.append(node.definition)
        if node.attrs:
            if not all(map(_is_hashable, node.attrs.values())):
                return None
            parts += node.attrs.items()
        if (axis := _axis_of(node)) is not None:
            parts.append(axis.value.item())
        for tensor in (*node.inputs, *node.outputs):
            if tensor.key in places:
                parts.append(places[tensor.key])
            else:
                places[tensor.key] = len(tensors)
                tensors.append(tensor)
                parts += tensor.dtype.name, tensor.dims
    ends = [places.get(tensor.key) for tensor in (*targets, *sources)]
    return None if None in ends else ((len(targets), len(sources), *ends, *parts), tensors)


def _is_hashable(value: Any) -> bool:
    """Only trying tells: on Windows, protobuf's messages have a `__hash__`, which raises."""
    try:
        hash(value)
    except TypeError:
        return False
    return True


def _axis_of(node: Node) -> Any:
    """The input that names a node's one axis. Its value decides whether a gradient is slices."""
    if "axis" not in node.definition.inputs:
        return None
    axis = node.inputs[list(node.definition.inputs).index("axis")]
    return axis if axis.dims == () else None


def _built(
    nodes: Sequence[Node], targets: Sequence[Tensor], sources: Sequence[Tensor], tensors: Sequence[Tensor]
) -> _Pass | None:
    if any(node.definition.opaque or node.definition is CUSTOM_GRADIENT for node in nodes):
        return None  # A learner's own rule must be called at every step.
    if any(tensor.dtype is dtypes.variant or not shapes.is_known(tensor.dims) for tensor in tensors):
        return None
    graph = Subgraph("gradients", None, is_function=True)
    with graph.building():
        stand_ins = {
            tensor.key: graph.add_parameter("value", tensor.dtype, tensor.dims) for tensor in tensors
        }
        for axis in map(_axis_of, nodes):
            if axis is not None:
                stand_ins[axis.key] = graph.admit(CONST(value=axis.value, dtype=axis.dtype))

        def standing_for(originals: Sequence[Tensor]) -> list[Tensor]:
            return [stand_ins[tensor.key] for tensor in originals]

        twins = [Node(node.definition, standing_for(node.inputs), node.attrs) for node in nodes]
        for twin, node in zip(twins, nodes, strict=True):
            twin.outputs = standing_for(node.outputs)
        backward = backpropagate(twins, standing_for(targets), standing_for(sources), [None] * len(targets))
        if any(gradient is None for gradient in backward.gradients):
            return None
        gradients = slices.handed_out(backward.gradients)
        graph.results = list(map(graph.admit, slices.flatten(gradients)))
    return None if graph.captures else _Pass(graph, gradients)
