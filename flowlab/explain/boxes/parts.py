"""How groups may nest: not absurdly deep, and so that folding any of them makes no cycle.

A program can leave a scope and come back to it. Folded, that scope would feed itself, so it is drawn in parts.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from flowlab.explain.walks import collected, grouped

MOST_NESTED = 12

NodeT = TypeVar("NodeT", bound=Hashable)
GroupT = TypeVar("GroupT", bound=Hashable)


def scope_names(scope: str) -> list[str]:
    """The names in "a/b/c". Those past the deepest level stay together, as one."""
    names = [name for name in scope.split("/") if name]
    return "/".join(names).split("/", MOST_NESTED - 1) if names else []


def part_label(label: str, part: int) -> str:
    return f"{label} ({part})" if part else label


def in_parts(
    groups: Mapping[NodeT, Sequence[GroupT]], inputs: Mapping[NodeT, Collection[NodeT]]
) -> dict[NodeT, list[tuple[GroupT, int]]]:
    """The groups around each node, outermost first, each with its part: from 1, or 0 for one that stays whole."""
    found: dict[NodeT, list[tuple[GroupT, int]]] = {node: [] for node in groups}
    waiting = [(_in_order(groups, inputs), 0)]
    while waiting:
        nodes, depth = waiting.pop()
        members = collected((groups[x][depth], at) for at, x in enumerate(nodes) if depth < len(groups[x]))
        if not members:
            continue
        places = {node: place for place, node in enumerate(nodes)}
        # A file may hold a graph with cycles of its own. Their edges back are none of folding's doing.
        edges = [
            (places[each], place)
            for place, node in enumerate(nodes)
            for each in inputs[node]
            if places.get(each, place) < place
        ]
        for group, parts in zip(members, _split(list(members.values()), edges, len(nodes)), strict=True):
            for number, part in enumerate(parts, 1):
                for place in part:
                    found[nodes[place]].append((group, number if parts[1:] else 0))
                waiting.append(([nodes[place] for place in part], depth + 1))
    return found


def _in_order(nodes: Collection[NodeT], inputs: Mapping[NodeT, Collection[NodeT]]) -> list[NodeT]:
    """Each node after its inputs."""
    order: dict[NodeT, None] = {}
    entered: set[NodeT] = set()
    waiting = [(node, False) for node in nodes][::-1]
    while waiting:
        node, is_ready = waiting.pop()
        if is_ready:
            order[node] = None
        elif node not in entered and node in nodes:
            entered.add(node)
            waiting += [(node, True), *((each, False) for each in inputs[node])]
    return list(order)


def _split(siblings: list[list[int]], edges: list[tuple[int, int]], count: int) -> list[list[list[int]]]:
    """The parts of each of these groups. Nodes are numbers, and a folded part goes by its first."""
    shown_by = list(range(count))
    firsts = {group[0]: index for index, group in enumerate(siblings)}

    def fold(part: list[int]) -> None:
        for node in part:
            shown_by[node] = part[0]

    def users() -> dict[int, list[int]]:
        found: dict[int, list[int]] = {node: [] for node in shown_by}
        for source, target in edges:
            if shown_by[source] != shown_by[target]:
                found[shown_by[source]].append(shown_by[target])
        return found

    for group in siblings:
        fold(group)
    opened: set[int] = set()
    while cycle := _cycle(users()):
        for index in {firsts[node] for node in cycle if node in firsts} - opened:
            opened.add(index)
            for node in siblings[index]:
                shown_by[node] = node
    parts = [[group] for group in siblings]
    for index in sorted(opened):
        parts[index] = _visits(siblings[index], users())
        for part in parts[index]:
            fold(part)
    return parts


def _cycle(users: Mapping[int, list[int]]) -> list[int]:
    try:
        TopologicalSorter(users).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def _visits(group: list[int], users: Mapping[int, list[int]]) -> list[list[int]]:
    """The group's nodes, by how often a path from them comes back to it. So a source goes with its first user."""
    inside = set(group)
    returns: dict[int, int] = {}
    for node in TopologicalSorter(users).static_order():
        onward = (returns[user] + (user in inside and node not in inside) for user in users[node])
        returns[node] = max(onward, default=0)
    parts = grouped(group, returns.__getitem__)
    return [parts[count] for count in sorted(parts, reverse=True)]
