"""A run's own backward pass, with the way back through each opened holder put in place of its one visit."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

import numpy as np

from flowlab.engine.backward import Backward, Visit, backpropagate
from flowlab.engine.nodes import Node
from flowlab.engine.tensors import EagerTensor, Tensor
from flowlab.engine.values import settled
from flowlab.explain.places import PlacedNode
from flowlab.explain.runs.rerunning import unobserved
from flowlab.explain.runs.results import Results, seeds_of


def spliced(
    backward: Backward, results: Results, placed: Sequence[PlacedNode], instead: Mapping[Node, Sequence[Node]]
) -> Backward:
    """`instead` has the nodes that stand for each one that is gone. Only the `placed` ones are worked out anew."""
    inner = _inner_pass(backward, results, placed, instead)
    visits = {visit.node: visit for visit in (*backward.visits, *inner.visits)}
    nodes = [each for node in backward.nodes for each in instead.get(node, [node])]
    ordered = [visits[node] for node in reversed(nodes) if node in visits]
    shares, totals = inner.shares | backward.shares, inner.totals | backward.totals
    return replace(backward, nodes=nodes, visits=ordered, shares=shares, totals=totals)


def _inner_pass(
    backward: Backward, results: Results, placed: Sequence[PlacedNode], gone: Container[Node]
) -> Backward:
    """It starts from the shares that the nodes which stay really gave."""
    made = {each.key: each for node in placed for each in node.outputs}
    targets = {each.key: each for each in backward.targets}.values()
    given = [(each, seed) for each in targets for seed in seeds_of(backward, each)]
    given += [pair for visit in backward.visits if visit.node not in gone for pair in _shares(visit)]
    starts = [
        (made[tensor.key], EagerTensor(settled(np.asarray(value)), tensor.dtype.base_dtype))
        for tensor, share in given
        if tensor.key in made and (value := results.value(share)) is not None
    ]
    lost = (pair for visit in backward.visits if visit.node in gone for pair in _shares(visit))
    reached = {x.key for x, share in lost if results.value(share) is not None or results.has_computed(share)}
    sources = {each.key: each for node in placed for each in node.inputs if each.key in reached}
    with unobserved():
        ends, seeds = [each for each, _ in starts], [each for _, each in starts]
        return backpropagate(placed, ends, list(sources.values()), seeds, backward.stops)


def _shares(visit: Visit) -> list[tuple[Tensor, Tensor]]:
    return [(visit.node.inputs[at], share.value) for at, share in visit.shares.items()]
