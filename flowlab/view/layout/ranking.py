"""The first run of Graphviz, which puts each node in a rank: a column of the picture."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from flowlab.explain.walks import collected
from flowlab.view.layout.dot import bare_graph, dot_names, ranks_in, same_rank
from flowlab.view.layout.folding import Folded
from flowlab.view.layout.measuring import MeasuredGraph, Wire

# Graphviz cannot be interrupted, so its work is bounded before it starts.
MOST_NODES = 400
MOST_LANES = 2500
MOST_EDGES = 1500


class TooLarge(Exception):
    """The graph is too large to lay out in about a second."""


def rankings(folded: MeasuredGraph) -> Iterator[dict[str, int]]:
    """Ways to rank the nodes, the plainest first. They differ in which nodes are made to stand abreast."""
    nodes, wires, tight = folded.nodes, list(dict.fromkeys(folded.wires)), folded.style.tight
    # Graphviz's time depends on how many ranks the wires pass, which is known exactly only afterwards.
    if len(nodes) > MOST_NODES or len(wires) > MOST_EDGES or _rough_length(nodes, wires) > 8 * MOST_LANES:
        raise TooLarge
    targets = {wire.target for wire in wires}
    members = collected((node.group, name) for name, node in nodes.items())
    charts = _able_to_stand_abreast([[name for name, node in nodes.items() if node.chart]], wires)
    scopes = [
        each for group, each in members.items() if group and not any(nodes[name].chart for name in each)
    ]
    scopes = _able_to_stand_abreast([*charts, *scopes], wires)[len(charts) :]
    inputs = [each for each in scopes if targets.isdisjoint(each)]
    wires += _in_line(folded, wires) if tight else []

    found = []
    for abreast in [inputs, scopes, []] if scopes else [[]]:
        if (ranks := _rank(folded, wires, charts + abreast)) not in found:
            found.append(ranks)
            yield ranks


def _in_line(folded: Folded, wires: list[Wire]) -> list[Wire]:
    """Unseen wires that start each layer's weights after the layer before it ends.

    Boxes that share a rank must stand one above the other, so a row of them would become a staircase.
    """
    groups = {name: node.group for name, node in folded.nodes.items()}
    ends, weights = _wire_counts(wires), defaultdict(list)
    for wire in wires:
        if ends[wire.source] == 1 and groups[wire.source] == groups[wire.target]:
            weights[wire.target].append(wire.source)
    unseen = [
        wire._replace(target=weight)
        for wire in wires
        if None not in (around := {groups[wire.source], groups[wire.target]}) and len(around) == 2
        for weight in weights[wire.target]
    ]
    return unseen if unseen[1:] else []


def _rank(folded: Folded, wires: list[Wire], abreast: list[list[str]]) -> dict[str, int]:
    """Each list of nodes shares a rank."""
    names = dot_names(folded)
    graph = bare_graph()
    graph.attr("node", shape="point")
    for name in names.values():
        graph.node(name)
    for source, target in dict.fromkeys((wire.source, wire.target) for wire in wires):
        # A variable stays close to its assignment, because two lines join them.
        assigned = folded.nodes[source].write and folded.nodes[target].kind == "state"
        graph.edge(names[source], names[target], weight="4" if assigned else None)
    graph.body += [same_rank(names[name] for name in each) for each in abreast]
    found = ranks_in(graph)
    columns = sorted(set(found.values()))
    ranks = {node: columns.index(found[name]) for node, name in names.items()}
    # Graphviz puts a node without wires first, which would stretch its group across the picture.
    wired = _wire_counts(wires)
    spans = folded.spans({node: rank for node, rank in ranks.items() if node in wired})
    for node in (node for node in names if node not in wired):
        around = [spans[group] for group in folded.around(node) if group in spans]
        ranks[node] = around[-1].start if around else 0
    return ranks


def _wire_counts(wires: list[Wire]) -> Counter[str]:
    """How many wires start or end at each node."""
    return Counter(end for wire in wires for end in (wire.source, wire.target))


def _able_to_stand_abreast(lists: list[list[str]], wires: list[Wire]) -> list[list[str]]:
    """Those lists of nodes that can each share a rank without turning any wire back."""
    able: list[list[str]] = []
    for nodes in (each for each in lists if each[1:] and _unconnected(each, wires)):
        first = {node: each[0] for each in (*able, nodes) for node in each}
        sorter = TopologicalSorter[str]()
        for source, _, target, _ in wires:
            sorter.add(first.get(target, target), first.get(source, source))
        with suppress(CycleError):
            sorter.prepare()
            able.append(nodes)
    return able


def _unconnected(nodes: list[str], wires: list[Wire]) -> bool:
    among = set(nodes)
    return not any(wire.source in among and wire.target in among for wire in wires)


def _rough_length(names: Collection[str], wires: list[Wire]) -> int:
    """How many ranks the wires would pass in all, if each node stood just before its first use."""
    order = {name: index for index, name in enumerate(names)}
    from_end = dict.fromkeys(names, 0)
    forward = [wire for wire in wires if order[wire.source] < order[wire.target]]
    for wire in sorted(forward, key=lambda wire: -order[wire.source]):
        from_end[wire.source] = max(from_end[wire.source], from_end[wire.target] + 1)
    return sum(abs(from_end[wire.source] - from_end[wire.target]) for wire in wires)
