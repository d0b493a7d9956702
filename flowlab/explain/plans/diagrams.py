"""The graph as it was written, with the passes' marks, and the graph that they leave."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter

from flowlab.engine.compile.listing import Instruction
from flowlab.engine.compile.passes import Pass
from flowlab.engine.primitives import CONST
from flowlab.engine.tensors import SymbolicTensor
from flowlab.explain.diagram.build import diagram_of
from flowlab.explain.diagram.listing import SourceIndex
from flowlab.explain.outline.glyphs import shape_text
from flowlab.explain.outline.labels import type_word
from flowlab.explain.outline.ownership import bodies_of, with_bodies
from flowlab.explain.outline.units import Unit
from flowlab.explain.plans.marks import PassVerdict
from flowlab.explain.plans.outlined_plan import OutlinedPlan, is_rewrite
from flowlab.explain.walks import collected
from flowlab.explain.wording import circled
from flowlab.messages import say
from flowlab.scene.diagram import (
    Diagram,
    DiagramNode,
    Edge,
    Group,
    Mark,
    NodeKind,
    Output,
    Section,
    Status,
    WriteTag,
    enclosing,
)
from flowlab.scene.values import summarise


def left_id(name: str) -> str:
    """The id in the optimized graph of a node, an output or a group. No name in a graph has a space."""
    return f"left {name}"


def as_written(plan: OutlinedPlan, source: SourceIndex, verdicts: Sequence[PassVerdict]) -> Diagram:
    diagram = diagram_of(plan.outlined, source)
    statuses: dict[str, Status] = {}
    said = collected((each.unit.id, plan.sentence(each.note)) for each in verdicts)
    for each in verdicts:
        if each.step == 0:
            inside = with_bodies(node for node in [each.note.node] if bodies_of(node))
            status: Status = "unneeded" if each.note.reason == "unneeded" else "cut"
            statuses |= {unit.id: status for unit in (each.unit, *map(plan.unit, inside)) if unit}
    known = plan.plan.passes[0].result.known
    shapes = {plan.outline.id_of(tensor): shape_text(each.dims) for tensor, each in known.items()}
    nodes = tuple(
        replace(
            node,
            status=statuses.get(node.id, node.status) if node.status == "symbolic" else node.status,
            device="",  # The device plan shows these.
            about=" ".join([*said[node.id], node.about]),
            outputs=tuple(replace(x, shape=shapes.get(x.id) or x.shape) for x in node.outputs),
        )
        for node in diagram.nodes
    )
    marks = tuple(
        Mark(
            each.unit.id,
            "muted" if each.note.declined else "forward",
            f"{circled(each.step)} {each.flag}",
            steps=(each.step,),
            brief="" if each.note.declined else f"{circled(each.step)} {plan.plan.passes[each.step].title}",
        )
        for each in verdicts
        if each.flag and each.unit not in plan.outlined.leftovers
    )
    return replace(diagram, nodes=nodes, marks=marks)


class Optimized:
    """What is left of a diagram. Its nodes keep their looks and their boxes."""

    def __init__(self, plan: OutlinedPlan, written: Diagram) -> None:
        self.plan, self.written, self.final = plan, written, plan.final
        operations = [op for each in (plan.plan, *plan.bodies.values()) for op in each.operations]
        self.left = collected((unit, op) for op in operations if (unit := plan.unit(op.node)))
        self.added = {
            op.node: (op, f"added {index}")
            for index, op in enumerate(self.final.operations)
            if op.node.graph is not plan.plan.graph and op.definition is not CONST
        }
        # A literal that now serves another op too does not keep its own op in the picture.
        self.kept = {
            unit.id: unit
            for unit, ops in self.left.items()
            if unit.role == "constant" or any(op.node.definition is not CONST for op in ops)
        }
        self.tensors = {plan.outline.id_of(x): x for unit in plan.outlined.units for x in unit.outputs}

    def diagram(self) -> Diagram:
        edges = [*self._edges(), *self._added_edges()]
        fetched = {self._source(each) for each in self.final.plan.fetches}
        needed = {*fetched, *(edge.source for edge in edges)}
        nodes = [
            self._node(node, fetched)
            for node in self.written.nodes
            if node.id in self.kept or any(each.id in needed for each in node.outputs)
        ]
        nodes += [self._added_node(op, name, fetched) for op, name in self.added.values()]
        present = {name for node in nodes for name in node.ids}
        edges = [edge for edge in edges if edge.source in present and edge.target in present]
        nodes = _in_order(nodes, edges) if self.added else nodes
        return _renamed(Diagram(tuple(nodes), tuple(edges), self.written.groups), present)

    def _node(self, node: DiagramNode, fetched: set[str | None]) -> DiagramNode:
        outputs = tuple(replace(each, fetched=each.id in fetched) for each in node.outputs)
        write = node.write and WriteTag(tuple(map(self._writer, node.write.writers)))
        node = replace(node, outputs=outputs, status="symbolic", reason="", write=write)
        if node.id not in self.kept:  # Its value is read all the same: it is fed, or equals a literal.
            kind: NodeKind = "constant" if node.kind == "constant" else "placeholder"
            return node if node.kind == "variable" else replace(node, kind=kind, symbol="", caption="")
        if call := self._call(self.kept[node.id]):
            return replace(node, symbol=call.definition.symbol, caption="", formula="")
        if not self._is_folded(self.kept[node.id]):
            return node
        ops = self.left[self.kept[node.id]]
        values = {self.plan.outline.id_of(op.outputs[0]): op.attrs["value"] for op in ops}
        outputs = tuple(replace(x, value=summarise(values[x.id])) for x in outputs if x.id in values)
        return replace(node, kind="constant", symbol="c", caption=say("outline.constant"), outputs=outputs)

    def _writer(self, name: str) -> str:
        """The node that now makes a loop variable's next value."""
        result = next((x for unit in self.plan.drawn if unit.id == name for x in unit.outputs), None)
        if name in self.kept or not isinstance(result, SymbolicTensor):
            return name
        maker = self.plan.outline.maker(self.plan.standing_for(result))
        return maker.id if maker and maker.role == "op" else name

    def _call(self, unit: Unit) -> Instruction | None:
        """What is left of a `cond` whose choice is known."""
        ops = self.left.get(unit, ())
        calls = (op for op in ops if op.node is unit.main and op.definition.saves)
        return next((op for op in calls if op.definition is not op.node.definition), None)

    def _is_folded(self, unit: Unit) -> bool:
        ops = self.left.get(unit, ())
        return bool(ops) and unit.role == "op" and all(op.definition is CONST for op in ops)

    def _source(self, tensor: SymbolicTensor) -> str | None:
        """The output that shows the value which is now read in a tensor's place."""
        outline, standing = self.plan.outline, self.plan.standing_for(tensor)
        if standing.op in self.added:
            return f"{self.added[standing.op][1]}:{standing.value_index}"
        maker = outline.maker(standing)
        if standing.op.definition is CONST and outline.id_of(standing) is None:
            return outline.id_of(tensor)
        return outline.id_of(standing) or (maker.id if maker else None)

    def _edges(self) -> Iterator[Edge]:
        for edge in self.written.edges:
            unit = self.kept.get(edge.target)
            if unit is None or self._is_folded(unit):
                continue
            tensor = self.tensors.get(edge.source)
            if not isinstance(tensor, SymbolicTensor):
                yield edge
            elif self._reads(unit, tensor) and (source := self._source(tensor)) and source != unit.id:
                yield replace(edge, source=source)

    def _reads(self, unit: Unit, tensor: SymbolicTensor) -> bool:
        """A call may have stopped reading what it wanted only the shape of. A variable's first value is not read."""
        ops, call = self.left[unit], self._call(unit)
        if unit.role not in ("op", "variable") or (not call and any(op.definition.saves for op in ops)):
            return True
        read = call.attrs["function"].results if call else [each for op in ops for each in op.inputs]
        first, *others = (self.plan.outline.key(self.plan.standing_for(each)) for each in (tensor, *read))
        return first in others

    def _added_edges(self) -> Iterator[Edge]:
        for op, name in self.added.values():
            sources = list(filter(None, map(self._source, op.inputs)))
            is_ordered = len(sources) > 1 and not op.node.has("commutes")
            yield from (Edge(each, name, str(at) * is_ordered) for at, each in enumerate(sources, 1))

    def _added_node(self, op: Instruction, name: str, fetched: set[str | None]) -> DiagramNode:
        """An op that a learner's own pass built."""
        statement = self.plan.statement(op, self.final)
        outputs = tuple(
            Output(id, statement, False, shape_text(self.final.shape(x)), x.dtype.name, fetched=id in fetched)
            for x in op.outputs
            for id in [f"{name}:{x.value_index}"]
        )
        symbol = op.definition.symbol or type_word(op.node)
        return DiagramNode(name, "op", symbol, outputs=outputs, about=say("plans.added"))


def _in_order(nodes: list[DiagramNode], edges: list[Edge]) -> list[DiagramNode]:
    """Each node after those that it reads, and otherwise as they were written."""
    owners = {name: node.id for node in nodes for name in node.ids}
    before, depths = collected((edge.target, owners[edge.source]) for edge in edges), Counter[str]()
    for name in TopologicalSorter(before).static_order():
        depths[name] = max((depths[each] + 1 for each in before[name]), default=0)
    return sorted(nodes, key=lambda node: depths[node.id])


def _renamed(diagram: Diagram, present: set[str]) -> Diagram:
    """With ids of its own, so that it can share a picture with the graph as written."""
    by_id = diagram.groups_by_id
    kinds = collected((each.id, node.kind) for node in diagram.nodes for each in enclosing(node.group, by_id))

    def renamed(node: DiagramNode) -> DiagramNode:
        writers = tuple(left_id(each) for each in node.write.writers if each in present) if node.write else ()
        return replace(
            node,
            id=left_id(node.id),
            outputs=tuple(replace(each, id=left_id(each.id)) for each in node.outputs),
            group=node.group and left_id(node.group),
            write=WriteTag(writers) if writers else None,
        )

    def recounted(group: Group) -> Group:
        note = say("outline.ops", count=sum(kind in ("op", "state", "summary") for kind in kinds[group.id]))
        return replace(group, id=left_id(group.id), parent=group.parent and left_id(group.parent), note=note)

    groups = (recounted(each) for each in diagram.groups if each.id in kinds)
    edges = (replace(x, source=left_id(x.source), target=left_id(x.target)) for x in diagram.edges)
    return Diagram(tuple(map(renamed, diagram.nodes)), tuple(edges), tuple(groups))


def together(written: Diagram, left: Diagram, passes: Sequence[Pass]) -> Diagram:
    """One picture, with the graph as written and then what is left of it."""
    before, after = (frozenset(node.id for node in each.nodes) for each in (written, left))
    last_rewrite = max(at for at, each in enumerate(passes) if is_rewrite(each))
    remainder = say("plans.nodes_left", nodes=_counted(len(after), passes[-1].after))
    sections = (
        Section(say("plans.as_written"), _counted(len(before), passes[0].before), before),
        Section(say("plans.optimized"), remainder, after, last_rewrite),
    )
    both = replace(written, nodes=written.nodes + left.nodes, edges=written.edges + left.edges)
    return replace(both, groups=written.groups + left.groups, sections=sections)


def _counted(nodes: int, operations: int) -> str:
    """What is drawn, and what the passes count, where that differs."""
    key = "plans.nodes" if nodes == operations else "plans.nodes_for"
    return say(key, count=nodes, operations=operations)
