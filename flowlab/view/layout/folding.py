"""What is left of a diagram when some of its groups are folded into boxes."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from flowlab.explain.walks import collected
from flowlab.messages import say
from flowlab.scene.diagram import Diagram, DiagramNode, Edge, Group, Output, Status, enclosing, outputs_by_id
from flowlab.scene.values import ShownValue
from flowlab.view.layout.taps import Tap, find_taps, without_turns_wires
from flowlab.view.signs.glyphs import PRUNED

MOST_OUTPUTS = 4
_LOUDEST_FIRST: tuple[Status, ...] = ("ran", "fed", "symbolic", "explained", "cut", "unneeded", "leftover")


@dataclass(frozen=True)
class Folded:
    """The visible nodes, edges and open groups. A folded group is a "box" node with the group's id."""

    nodes: dict[str, DiagramNode]
    edges: list[Edge]
    groups: dict[str, Group]
    shown_by: dict[str, str]  # For the id of any node, output or group: the visible node that stands for it.
    contents: dict[str, list[DiagramNode]]  # Of each folded group.
    taps: dict[tuple[str, str], Tap]  # By a rail's tensor and a folded turn.

    def enclosing(self, group: str | None) -> list[str]:
        """The open group and those around it, outermost first."""
        return [each.id for each in enclosing(group, self.groups)]

    def around(self, node: str) -> list[str]:
        """The open groups that a node is in, outermost first."""
        return self.enclosing(self.nodes[node].group)

    def spans(self, ranks: Mapping[str, int]) -> dict[str, range]:
        """The ranks that each open group covers, given those of its nodes."""
        inside = collected((group, rank) for name, rank in ranks.items() for group in self.around(name))
        return {group: range(min(each), max(each) + 1) for group, each in inside.items()}

    def source_of(self, tensor: str) -> DiagramNode:
        return self.nodes[self.shown_by[tensor]]

    def with_parts(self) -> list[DiagramNode]:
        """The visible nodes, and one more for the parts of inputs that stand on spurs."""
        parts = tuple(tap.part for tap in self.taps.values() if tap.part)
        return [*self.nodes.values(), DiagramNode("", "op", outputs=parts)]

    @cached_property
    def last_taps(self) -> dict[tuple[str, str], str]:
        """For a tensor and a user that it reaches by rail: the turn that it passes last on the way."""
        order = {name: index for index, name in enumerate(self.nodes)}
        passed: dict[str, list[str]] = {tensor: [] for tensor, _ in self.taps}
        uses = dict.fromkeys((edge.source, edge.target) for edge in self.edges if edge.source in passed)
        found = {}
        for tensor, user in sorted(uses, key=lambda use: order[use[1]]):
            around = self.around(user)
            for turn in passed[tensor]:
                if self.taps[tensor, turn].loop in around or self.nodes[user].kind == "to":
                    found[tensor, user] = turn
            passed[tensor] += [user] * ((tensor, user) in self.taps)
        return found


def folded_at_first(diagram: Diagram) -> frozenset[str]:
    return frozenset(group.id for group in diagram.groups if group.folded)


def outermost(diagram: Diagram, folded: Collection[str]) -> frozenset[str]:
    """Those folded groups that are not hidden inside another."""
    return frozenset(_boxes(diagram.groups_by_id, folded).values())


def fold(diagram: Diagram, folded: Collection[str]) -> Folded:
    groups = diagram.groups_by_id
    shown_by = _boxes(groups, folded)
    members: dict[str, list[DiagramNode]] = defaultdict(list)
    for node in diagram.nodes:
        visible = shown_by.get(node.group or "", node.id)
        members[visible].append(node)
        shown_by.update(dict.fromkeys(node.ids, visible))

    crossing = [edge for edge in diagram.edges if shown_by[edge.source] != shown_by[edge.target]]
    boxed = {name: groups[name] for name in members if name in groups}
    counters = {each.id for node in diagram.nodes for each in node.outputs if each.is_counter}
    crossing = [
        edge
        for edge in crossing
        if not (edge.source in counters and shown_by[edge.source] in boxed and shown_by[edge.target] in boxed)
    ]
    crossing, gathered = without_turns_wires(crossing, boxed, groups, shown_by)
    # A weight is not what its layer hands on, just because something that did not run would read it.
    weights = {each.id for node in diagram.nodes if node.kind == "variable" for each in node.outputs}
    idle = {node.id for node in diagram.nodes if node.status in PRUNED}
    used = {edge.source for edge in diagram.edges}
    leaving = {edge.source for edge in crossing if not (edge.source in weights and edge.target in idle)}
    from_turns = (edge.source for edges in gathered.values() for edge in edges)
    leaving |= {each for each in from_turns if boxed[shown_by[each]].kind == "turn"}
    nodes = {
        name: _box(groups[name], inside, leaving, used)
        if name in groups
        else _trimmed(inside[0], groups, used)
        for name, inside in members.items()
    }
    for name, edges in gathered.items():
        nodes[name] = replace(nodes[name], reason=nodes[name].reason or say("rows.gathers", count=len(edges)))
    shown_by |= {rest_of(name): name for name in nodes}
    occupied = {each.id for node in nodes.values() for each in enclosing(node.group, groups)}
    return Folded(
        nodes,
        _redirected(crossing, shown_by, nodes),
        {name: group for name, group in groups.items() if name in occupied},
        shown_by,
        {name: inside for name, inside in members.items() if name in groups},
        find_taps(diagram, nodes, shown_by),
    )


def _boxes(groups: dict[str, Group], folded: Collection[str]) -> dict[str, str]:
    """For each group that is folded or inside a folded one, the box that it is in."""
    boxes: dict[str, str] = {}
    for name, group in groups.items():
        if group.parent in boxes:
            boxes[name] = boxes[group.parent]
        elif name in folded:
            boxes[name] = name
    return boxes


def _most_telling(owner: str, outputs: list[Output], used: set[str]) -> tuple[Output, ...]:
    """The few that matter most, or else the last few, and one more wire that stands for the rest."""
    if len(outputs) <= MOST_OUTPUTS:
        return tuple(outputs)
    ranked = sorted(outputs, key=lambda each: (each.fetched or each.fed, each.id in used))
    kept = {output.id for output in ranked[1 - MOST_OUTPUTS :]}
    name = say("view.and_more", count=len(outputs) - len(kept))
    rest = Output(rest_of(owner), name, named=False, value=ShownValue("…"), feedable=False)
    return *(output for output in outputs if output.id in kept), rest


def rest_of(owner: str) -> str:
    return f"{owner} …"


def _trimmed(node: DiagramNode, groups: dict[str, Group], used: set[str]) -> DiagramNode:
    """The node without a reason that its group's title gives already, and without too many outputs."""
    is_said = any(group.reason == node.reason for group in enclosing(node.group, groups))
    outputs = _most_telling(node.id, list(node.outputs), used)
    return replace(node, reason="" if is_said else node.reason, outputs=outputs)


def _box(group: Group, inside: list[DiagramNode], leaving: set[str], used: set[str]) -> DiagramNode:
    statuses = {node.status for node in inside}
    status = next(each for each in _LOUDEST_FIRST if each in statuses)
    outputs = [each for node in inside for each in node.outputs if each.id in leaving or each.fetched]
    is_update = group.kind == "loop" and inside[-1].kind == "state" and any(node.backward for node in inside)
    if not outputs and group.kind != "region" and not is_update:
        outputs = [output for output in inside[-1].outputs if output.id not in used]
    if group.kind == "region" and status in PRUNED:
        outputs = [output for output in outputs if output.fed]
    return DiagramNode(
        group.id,
        "box",
        symbol=group.label,
        caption=group.note,
        outputs=_most_telling(group.id, outputs, used),
        status="ran" if status == "fed" else status,
        reason=group.reason,
        group=group.parent,
        folds=group,
        backward=all(node.backward for node in inside),
        step=min((node.step for node in inside if node.step is not None), default=None),
    )


def _redirected(crossing: list[Edge], shown_by: dict[str, str], nodes: dict[str, DiagramNode]) -> list[Edge]:
    """Edges between visible nodes. Those that come to look the same, at a box, are drawn once."""
    labelled = outputs_by_id(nodes.values())
    edges: list[Edge] = []
    seen: set[tuple[str, str, bool]] = set()
    for edge in crossing:
        owner = shown_by[edge.source]
        labels = [each for each in (edge.source, rest_of(owner)) if each in labelled]
        source = labels[0] if labels and not edge.control else owner
        target = shown_by[edge.target]
        if (source, target) == (edge.source, edge.target):
            edges.append(edge)
        elif (source, target, edge.control) not in seen:
            seen.add((source, target, edge.control))
            edges.append(replace(edge, source=source, target=target, label=""))
    return edges
