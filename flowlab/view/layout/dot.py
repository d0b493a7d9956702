"""The one door to Graphviz, and a diagram as DOT that a learner can read or render."""

import json
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from typing import Any

import graphviz

from flowlab.explain.walks import collected
from flowlab.messages import say
from flowlab.scene.diagram import Group, outputs_by_id
from flowlab.view.layout.folding import Folded
from flowlab.view.markup import printable
from flowlab.view.signs.glyphs import PRUNED, symbol_of

_SHAPES = {
    "placeholder": "cds",
    "variable": "cylinder",
    "constant": "box",
    "op": "ellipse",
    "state": "hexagon",
    "summary": "note",
    "box": "box3d",
}
_one_at_a_time = threading.Lock()  # Graphviz keeps its state in globals.


class Digraph(graphviz.Digraph):  # type: ignore[misc]
    """A `graphviz.Digraph` that displays in a notebook without a `dot` program."""

    def _repr_mimebundle_(self, *args: Any, **kwargs: Any) -> dict[str, str]:
        return {"image/svg+xml": run_dot(self.source, "svg")}


@lru_cache(maxsize=256)  # Rows of like layers, and those of other foldings, differ only in their words.
def run_dot(source: str, output_format: str) -> str:
    if sys.platform == "emscripten":  # A live site brings Graphviz as WebAssembly.
        return str(import_module("flowlab_browser").render(source, output_format))
    import pygraphviz

    with _one_at_a_time, _quiet():
        laid_out = pygraphviz.AGraph(string=source)
        try:
            return str(laid_out.draw(format=output_format, prog="dot").decode())
        finally:
            laid_out.close()


def bare_graph(**attributes: str) -> graphviz.Digraph:
    settings = {"rankdir": "LR", "splines": "none", **attributes}
    return graphviz.Digraph(graph_attr=settings, node_attr={"shape": "plain"})


def ranks_in(graph: graphviz.Digraph) -> dict[str, int]:
    """The rank of each node. Graphviz stops after its first phase, which is the cheap one."""
    graph.attr(phase="1")
    objects = json.loads(run_dot(graph.source, "json0")).get("objects", ())
    return {each["name"]: int(each["rank"]) for each in objects if "pos" in each}


def positions(graph: graphviz.Digraph) -> tuple[float, dict[str, list[float]]]:
    """The drawing's height, with the position of each node and the bounds of each cluster. Up is positive."""
    result = json.loads(run_dot(graph.source, "json0"))
    placed = {
        each["name"]: [float(part) for part in (each.get("pos") or each["bb"]).split(",")]
        for each in result.get("objects", ())
        if "pos" in each or each["name"].startswith("cluster")
    }
    return float(result["bb"].split(",")[3]), placed


def same_rank(names: Iterable[str]) -> str:
    return f"{{rank=same {' '.join(names)}}}\n"


def dot_names(folded: Folded) -> dict[str, str]:
    """Names for the nodes that are safe in DOT, as the learner's are not."""
    return {name: f"n{index}" for index, name in enumerate(folded.nodes)}


def add_clusters(
    graph: graphviz.Digraph,
    groups: Mapping[str, Group],
    members: Iterable[tuple[str, str | None]],
    style: Callable[[Group], Mapping[str, str]],
) -> dict[str, str]:
    """Put each (node, group) in a cluster. Returns the clusters' names."""
    names = {name: f"cluster{index}" for index, name in enumerate(groups)}
    clusters = {
        name: graphviz.Digraph(names[name], graph_attr=style(group)) for name, group in groups.items()
    }
    for node, inside in members:
        if inside is not None:
            clusters[inside].node(node)
    children = collected((group.parent, name) for name, group in groups.items())
    for parent in [*reversed(names), None]:
        for child in children[parent]:
            (graph if parent is None else clusters[parent]).subgraph(clusters[child])
    return names


def readable(folded: Folded) -> Digraph:
    """The visible graph in Graphviz's own shapes. The learner's text appears only in escaped labels."""
    graph = Digraph(graph_attr={"rankdir": "LR", "newrank": "true"})
    names = dot_names(folded)
    for name, node in folded.nodes.items():
        made = [f"{each.name} = {each.value.text}" if each.value else each.name for each in node.outputs]
        device = node.device and f"{node.device} {say('view.requested')}"
        lines = [*made, node.name, symbol_of(node) or node.caption, device, node.reason]
        style = {"cut": "dashed"}.get(node.status, "dotted") if node.status in PRUNED else None
        graph.node(names[name], _label(*lines), shape=_SHAPES[node.kind], style=style)
    members = [(names[name], node.group) for name, node in folded.nodes.items()]
    add_clusters(graph, folded.groups, members, lambda group: {"label": _label(group.label)})
    outputs = outputs_by_id(folded.nodes.values())
    for edge in folded.edges:
        tensor = outputs.get(edge.source)
        label = _label(tensor.shape, tensor.dtype) if tensor else None
        source = names[folded.shown_by[edge.source]]
        graph.edge(source, names[edge.target], label, style="dashed" if edge.control else None)
    return graph


def _label(*lines: str) -> str:
    escaped = (graphviz.escape(printable(line).replace("&", "&amp;")) for line in lines if line)
    return str(graphviz.nohtml(r"\n".join(escaped)))


@contextmanager
def _quiet() -> Iterator[None]:
    """Graphviz and Fontconfig write warnings straight to descriptor 2, which a notebook shows in red."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
