"""`tf.gradients`: the backward pass over a graph."""

from collections.abc import ValuesView
from enum import Enum
from typing import Any

from flowlab.engine import hooks, shapes
from flowlab.engine.backward import backpropagate
from flowlab.engine.dispatch import convert
from flowlab.engine.graph import Graph
from flowlab.engine.modes import current_graph, op_scope
from flowlab.engine.slices import handed_out
from flowlab.engine.subgraph import lineage
from flowlab.engine.tensors import Operand, Tensor
from flowlab.messages import fail
from flowlab.ops.arrays.filled import zeros_like
from flowlab.ops.arrays.joining import stack, unstack
from flowlab.ops.arrays.reshaping import reshape
from flowlab.ops.math.broadcasting import BROADCAST_TO, shape_of
from flowlab.ops.shape_rules import shape_error

_LARGEST_HESSIAN = 1000


class UnconnectedGradients(Enum):
    """What to give for a source that no path connects to the target."""

    NONE = "none"
    ZERO = "zero"


class AggregationMethod:
    """The order in which TensorFlow adds up the shares at a fan-out. It changes no result."""

    ADD_N = DEFAULT = 0
    EXPERIMENTAL_TREE = 1
    EXPERIMENTAL_ACCUMULATE_N = 2


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str = "gradients",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: Any = None,
    stop_gradients: Any = None,
    unconnected_gradients: Any = UnconnectedGradients.NONE,
) -> list[Any]:
    """New nodes for the gradient of the sum of `ys` with respect to each of `xs`.

    Where it came through look-ups alone, it is `IndexedSlices`.
    The arguments about colocating, gating and aggregating steer TensorFlow's scheduler, and change no result.
    """
    graph = current_graph()
    if graph is None:
        raise fail(RuntimeError, "gradients.eager")
    wants_zeros = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
    with graph.name_scope(name or "gradients"):
        targets = [graph.admit(convert(y)) for y in _listed(ys)]
        sources = [_edge(graph, x) for x in _listed(xs)]
        stops = [] if stop_gradients is None else [_edge(graph, x) for x in _listed(stop_gradients)]
        given = [None] * len(targets) if grad_ys is None else _listed(grad_ys)
        if len(given) != len(targets):
            raise fail(ValueError, "gradients.seed_count", seeds=len(given), targets=len(targets))
        seeds = [seed_for(target, seed) for target, seed in zip(targets, given, strict=True)]
        backward = backpropagate(lineage(targets), targets, sources, seeds, stops)
        graph.backward_passes.append(backward)
        if wants_zeros:
            return [
                zeros_like(x) if g is None else g
                for g, x in zip(handed_out(backward.gradients), sources, strict=True)
            ]
    hooks.observer.differentiated(backward)
    return handed_out(backward.gradients)


def hessians(
    ys: Any,
    xs: Any,
    name: str = "hessians",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: Any = None,
) -> list[Tensor]:
    """For each of `xs`, the second derivatives of the sum of `ys`, in its shape twice over.

    There is one backward pass for each element, so the shapes must be known, and small.
    """
    with op_scope(name, "hessians"):
        return [_hessian(ys, x) for x in _listed(xs)]


def _hessian(ys: Any, x: Tensor) -> Tensor:
    size = shapes.element_count(x.dims)
    if x.dims is None or size is None or size > _LARGEST_HESSIAN:
        raise shape_error("gradients.hessian_size", x, most=_LARGEST_HESSIAN)
    (first,) = gradients(ys, x, unconnected_gradients="zero")
    slopes = unstack(reshape(first, [size]))
    rows = [gradients(slope, x, unconnected_gradients="zero")[0] for slope in slopes]
    return reshape(stack(rows), x.dims * 2)


def seed_for(target: Tensor, given: Any) -> Tensor | None:
    """The gradient that a learner gave for a target, checked and in the target's shape."""
    if given is None:
        return None
    seed = convert(given, like=target)
    if seed.dtype.base_dtype is not target.dtype.base_dtype:
        raise fail(
            TypeError, "gradients.seed_dtype", target=target, wanted=target.dtype.name, given=seed.dtype.name
        )
    return (
        seed
        if shapes.is_known(seed.dims) and seed.dims == target.dims
        else BROADCAST_TO(seed, shape_of(target))
    )


def _listed(things: Any) -> list[Any]:
    return list(things) if isinstance(things, list | tuple | ValuesView) else [things]


def _edge(graph: Graph, source: Any) -> Tensor:
    return graph.admit(source.edge if isinstance(source, Operand) else convert(source))
