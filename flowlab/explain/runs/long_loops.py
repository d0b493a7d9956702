"""A long loop keeps its first and last turns. One node stands for all those between."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from flowlab.engine.backward import Backward, Visit
from flowlab.engine.gradient_rules import Joint, Share
from flowlab.engine.nodes import Node
from flowlab.engine.tensors import EagerTensor, Tensor
from flowlab.engine.values import settled
from flowlab.explain.places import Place, PlacedNode
from flowlab.explain.runs.results import Results
from flowlab.explain.walks import users
from flowlab.ops.control_flow.loop_node import WHILE

# Only ever drawn. Its attributes are the `first` and the `last` of its iterations, counted from 1.
MIDDLE = replace(WHILE, formula="", saves=False, gradient=Joint("", lambda *_: []))


def middles(nodes: Sequence[PlacedNode], whole: int, ends: int) -> dict[Node, PlacedNode]:
    """For each node in the middle of a loop of over `whole` iterations, the one that stands for that middle."""
    totals = Counter[tuple[Place, Node]]()
    for node in nodes:
        for depth, entry in enumerate(node.place):
            loop = node.place[:depth], entry.holder
            totals[loop] = max(totals[loop], entry.iteration or 0)
    members = defaultdict[tuple[Place, Node], list[PlacedNode]](list)
    for node in nodes:
        for depth, entry in enumerate(node.place):
            total = totals[loop := (node.place[:depth], entry.holder)]
            if total > whole and ends < (entry.iteration or 0) <= total - ends:
                members[loop].append(node)
                break
    users_of, found = users(nodes), dict[Node, PlacedNode]()
    for loop, inside in members.items():
        found |= dict.fromkeys(inside, _middle(inside, len(loop[0]), ends + 1, totals[loop] - ends, users_of))
    return found


def _middle(
    inside: list[PlacedNode], depth: int, first: int, last: int, users_of: Mapping[int, list[PlacedNode]]
) -> PlacedNode:
    """It hands on only what the next turn takes. What a stack takes from each of its turns has no wire."""
    entry = inside[0].place[depth]._replace(iteration=first)
    place, next_turn = (*inside[0].place[:depth], entry), entry._replace(iteration=last + 1)
    made = {each.key: each for node in inside for each in node.outputs}
    inputs = {each.key: each for node in inside for each in node.inputs if each.key not in made}
    outputs = [x for key, x in made.items() if any(next_turn in each.place for each in users_of[key])]
    attrs = {"first": first, "last": last}
    definition = replace(MIDDLE, symbol=f"… × {last - first + 1}")
    return PlacedNode(entry.holder, place, "skipped", definition, list(inputs.values()), outputs, attrs)


def shortened(backward: Backward, results: Results, middle_of: Mapping[Node, PlacedNode]) -> Backward:
    """The pass with one visit for each middle, whose share for an input is the sum of those of its turns."""
    hidden = hidden_keys(middle_of)
    visits: dict[Node, Visit] = {}
    sums = defaultdict[PlacedNode, dict[int, list[Tensor]]](lambda: defaultdict(list))
    for visit in backward.visits:
        inputs = visit.node.inputs
        shares = {at: share for at, share in visit.shares.items() if inputs[at].key not in hidden}
        if (middle := middle_of.get(visit.node)) is None:
            visits[visit.node] = visit._replace(shares=shares)
            continue
        visits.setdefault(middle, Visit(middle, [backward.totals.get(x.key) for x in middle.outputs], {}))
        for at, share in shares.items():
            sums[middle][inputs[at].key].append(share.value)
    for middle, by_key in sums.items():
        for at, tensor in enumerate(middle.inputs):
            if values := [x for each in by_key[tensor.key] if (x := results.value(each)) is not None]:
                total = settled(np.asarray(np.add.reduce(values)))
                visits[middle].shares[at] = Share(EagerTensor(total, tensor.dtype.base_dtype))
    return replace(backward, nodes=with_middles(backward.nodes, middle_of), visits=list(visits.values()))


def hidden_keys(middle_of: Mapping[Node, PlacedNode]) -> set[int]:
    """Of the tensors that the middles made and do not hand on."""
    handed = {each.key for middle in set(middle_of.values()) for each in middle.outputs}
    return {each.key for node in middle_of for each in node.outputs} - handed


def with_middles(nodes: Sequence[Node], middle_of: Mapping[Node, PlacedNode]) -> list[Node]:
    return list(dict.fromkeys(middle_of.get(node, node) for node in nodes))


def left_out(middle: Node) -> int:
    """How many turns a middle stands for."""
    return int(middle.attrs["last"] - middle.attrs["first"] + 1)
