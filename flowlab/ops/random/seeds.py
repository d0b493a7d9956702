"""Where random numbers come from. A graph's seed and an op's own seed together choose the op's stream.

With neither, every session draws differently. With either, every session draws the same sequence.
"""

import operator
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.definition import INDEX, Constraint, OpDef, registry
from flowlab.engine.gradient_rules import RANDOM, Blocked
from flowlab.engine.graph import Graph
from flowlab.engine.modes import current_graph
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.state import State, eager_state
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array, Value
from flowlab.messages import fail
from flowlab.ops.element_rules.pointwise import Drawn

Seeds = tuple[int, ...] | None

_NO_GRAPH_SEED = 87654321
_eager_seed: int | None = None


class _Stream(NamedTuple):
    """Each node of a graph has a stream. Eager ops come and go, so those with the same seeds share one."""

    owner: Operation | Seeds


def stream_of(op: Operation) -> Hashable:
    """The key under which a state counts a random operation's draws."""
    return _Stream(op)


class Key(NamedTuple):
    """A tensor of two integers that alone decides a stateless op's numbers."""

    seed: Any


def set_seed(seed: int | None) -> None:
    """Make random ops repeatable: those added to this graph from now on, or else all that run eagerly."""
    global _eager_seed
    if isinstance(seed, float) and seed.is_integer():
        seed = int(seed)
    seed = None if seed is None else operator.index(seed)
    graph = current_graph()
    if graph is not None:
        graph.seed = seed
        return
    _eager_seed = seed
    for stream in list(eager_state.positions):  # A copy, since another thread may be drawing.
        if isinstance(stream, _Stream):
            eager_state.positions.pop(stream, None)


def seeds_for(op_seed: int | None) -> Seeds:
    """The seeds of an op made now. Without one of its own, its place in the graph sets it apart."""
    graphs: list[Graph] = []
    graph = current_graph()
    while graph is not None:
        graphs.append(graph)
        graph = graph.outer
    outermost = _eager_seed if not graphs or graphs[-1].building_function else None
    graph_seed = next((graph.seed for graph in graphs if graph.seed is not None), outermost)
    if op_seed is not None:
        return _NO_GRAPH_SEED if graph_seed is None else graph_seed, int(op_seed), 1
    return None if graph_seed is None else (graph_seed, *(graph.version for graph in graphs), 2)


def default_seed() -> int | None:
    """A positive seed for something that keeps its own, if `set_seed` has asked for repeatable numbers."""
    if _eager_seed is None:
        return None
    seeds = _eager_seed, 3
    return int(eager_state.generator(_Stream(seeds), seeds).integers(1, 10**9))


def random_op(
    op_type: str,
    inputs: Mapping[str, Constraint],
    sample: Callable[..., Value],
    infer: Callable[..., Any],
    symbol: str,
    *,
    gradient: Blocked = RANDOM,
    stateless: bool = False,
) -> OpDef:
    """An op whose kernel is `sample(generator, *values, **attrs)`. Apply it with `draw`.

    `stateless` also declares a twin, whose first input is a `Key`'s seed.
    """

    def kernel(state: State, node: Node, *values: Array, seeds: Seeds, **attrs: Any) -> Value:
        stream = _Stream(node if isinstance(node, Operation) else seeds)
        return sample(state.generator(stream, seeds), *values, **attrs)

    def keyed_kernel(seed: Array, *values: Array, **attrs: Any) -> Value:
        first, second = seed.astype(np.uint64).tolist()
        return sample(np.random.default_rng(first << 64 | second), *values, **attrs)

    def keyed_spec(seed: Tensor, *tensors: Tensor, **attrs: Any) -> Any:
        if not shapes.compatible(seed.dims, (2,)):
            raise fail(ValueError, "math.stateless_seed", shape=shapes.spell(seed.dims))
        return infer(*tensors, **attrs)

    def spec(*tensors: Tensor, seeds: Seeds, **attrs: Any) -> Any:
        return infer(*tensors, **attrs)

    formula = f"{symbol}({', '.join(f'{{{name}}}' for name in inputs)})"
    definition = OpDef(
        op_type, inputs, kernel, spec, gradient, formula, effect="reads", takes_state=True, elements=Drawn()
    )
    if stateless:
        keyed = {"seed": INDEX, **inputs}
        OpDef(f"Stateless{op_type}", keyed, keyed_kernel, keyed_spec, gradient, formula, elements=Drawn())
    return definition


def draw(definition: OpDef, *inputs: Any, seed: int | Key | None, **attrs: Any) -> Tensor:
    """Apply a random op with the op's own seed, if it has one."""
    if isinstance(seed, Key):
        return registry[f"Stateless{definition.type}"](seed.seed, *inputs, **attrs)
    return definition(*inputs, seeds=seeds_for(seed), **attrs)
