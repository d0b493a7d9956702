"""Walking and indexing a list of nodes, in which each comes after those that it takes from."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from flowlab.engine.nodes import Node
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import Tensor

Item = TypeVar("Item")
Key = TypeVar("Key")
AnyNode = TypeVar("AnyNode", bound=Node)


def leading_to(tensors: Iterable[Tensor], nodes: Sequence[AnyNode]) -> list[AnyNode]:
    """Those of the nodes that the tensors were computed from."""
    needed, found = {each.key for each in tensors}, []
    for node in reversed(nodes):
        if any(each.key in needed for each in node.outputs):
            found.append(node)
            needed.update(each.key for each in node.inputs)
    return found[::-1]


def following(tensor: Tensor, nodes: Iterable[Node]) -> list[Node]:
    """Those of the nodes that were computed from the tensor, or from a variable that it was written to."""
    reached, found = {tensor.key}, []
    for node in nodes:
        if any(each.key in reached for each in node.inputs):
            found.append(node)
            reached.update(each.key for each in node.outputs)
            if node.definition.effect == "writes":
                reached.update(each.key for each in node.inputs if each.variable is not None)
    return found


def with_insides(node: Node) -> Iterator[Node]:
    """A node, and all that its subgraphs would run."""
    yield node
    for body in node.attrs.values():
        for op in body.program.plan.operations if isinstance(body, Subgraph) else ():
            yield from with_insides(op)


def birth(node: Node) -> int:
    """A key that sorts nodes as they were made: tensors are numbered so, across a graph and its subgraphs."""
    return max((each.key for each in (*node.inputs, *node.outputs[:1])), default=0)


def tensors_of(nodes: Iterable[Node]) -> Iterator[Tensor]:
    return (each for node in nodes for each in (*node.inputs, *node.outputs))


def makers(nodes: Iterable[AnyNode]) -> dict[int, AnyNode]:
    """The node that makes each tensor, by its key."""
    return {each.key: node for node in nodes for each in node.outputs}


def users(nodes: Iterable[AnyNode]) -> dict[int, list[AnyNode]]:
    """The nodes that take each tensor, by its key."""
    return collected((each.key, node) for node in nodes for each in node.inputs)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    return collected((key(item), item) for item in items)


def collected(pairs: Iterable[tuple[Key, Item]]) -> dict[Key, list[Item]]:
    """The items under each key, in order. Any other key has an empty list."""
    groups = defaultdict[Key, list[Item]](list)
    for key, item in pairs:
        groups[key].append(item)
    return groups


def reachable(starts: Iterable[Item], neighbours: Callable[[Item], Iterable[Item]]) -> Iterator[Item]:
    """The starts and all that they lead to, each once, the nearest first."""
    pending = list(dict.fromkeys(starts))
    seen = set(pending)
    for each in pending:
        yield each
        new = [neighbour for neighbour in dict.fromkeys(neighbours(each)) if neighbour not in seen]
        seen.update(new)
        pending += new


def spread_evenly(items: Sequence[Item], most: int) -> list[Item]:
    """All of them, or so many at even distances from the first to the last."""
    picks = np.linspace(0, len(items) - 1, min(len(items), most)).round().astype(int)
    return [items[at] for at in picks.tolist()]
