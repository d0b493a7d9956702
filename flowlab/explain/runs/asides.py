"""Leaving a library's bookkeeping out of a picture: running metrics, random seeds, and the sizes of axes."""

from collections.abc import Sequence

from flowlab.engine.nodes import Node
from flowlab.engine.origins.enclosures import around, is_aside
from flowlab.engine.primitives import CONST
from flowlab.engine.subgraph import Subgraph
from flowlab.explain.outline.ownership import is_librarys_work
from flowlab.ops.variables.access import READ


def without_asides(nodes: Sequence[Node]) -> list[Node]:
    """What only serves the bookkeeping goes with it. If there is nothing else, it stays."""
    enclosures = {each for inner in {node.enclosure for node in nodes} for each in around(inner)}
    if not any(each.kind == "aside" or each.results for each in enclosures):
        return list(nodes)
    kept: list[Node] = []
    used = {key for each in enclosures for _, key in each.results}
    used_aside: set[int] = set()
    for node in reversed(nodes):
        keys = {each.key for each in node.outputs}
        is_spare = keys.isdisjoint(used) and node.gradient_of is None
        serves_aside = _is_source(node) and not keys.isdisjoint(used_aside)
        if is_aside(node.enclosure) or (is_spare and (serves_aside or _hands_out(node) or _is_idle(node))):
            used_aside.update(each.key for each in node.inputs)
        else:
            kept.append(node)
            used.update(each.key for each in node.inputs)
    return kept[::-1] if not all(map(_is_source, kept)) else list(nodes)


def _is_source(node: Node) -> bool:
    is_capture = any(getattr(each, "captured", None) is not None for each in node.outputs)
    return is_capture or node.definition in (CONST, READ)


def _hands_out(node: Node) -> bool:
    """Whether it is the copy through which a function returns some bookkeeping."""
    maker = getattr(node.inputs[0], "op", None) if node.has("passes_on") else None
    return maker is not None and is_aside(maker.enclosure)


def _is_idle(node: Node) -> bool:
    """Whether a library's layer made it and then had no use for it, as with a mask that nothing reads."""
    is_in_layer = any(each.results for each in around(node.enclosure))
    graph = getattr(node, "graph", None)
    is_in_body = hasattr(node, "place") or (isinstance(graph, Subgraph) and not graph.is_function)
    is_pure = node.definition.effect != "writes" and not node.definition.saves
    return is_in_layer and is_pure and not is_in_body and is_librarys_work(node)
