"""The moments of a run in the order they are told: forward through each unit, back again, then updates."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple

from flowlab.eager.custom_gradients import CUSTOM_GRADIENT
from flowlab.engine.backward import Backward, Visit
from flowlab.engine.gradient_rules import STOPPED, Share, gradient_formula
from flowlab.engine.nodes import Node
from flowlab.engine.run.recording import Write
from flowlab.engine.tensors import Tensor
from flowlab.explain.naming.names import STAGED, call_of, called, is_returned
from flowlab.explain.outline.ownership import IMPORTERS, bodies_of, is_slot, with_bodies
from flowlab.explain.outline.units import SOURCES, Outline, Unit
from flowlab.explain.places import PlacedNode, is_row, originals_of, place_of
from flowlab.explain.runs.results import Results
from flowlab.ops.control_flow.loop_node import WHILE
from flowlab.scene.scene import Phase


class Arrival(NamedTuple):
    """A share of a gradient that comes back out of a unit to one of its inputs."""

    visit: Visit
    position: int  # Among the inputs of `visit.node`.
    share: Share
    moment: int

    @property
    def tensor(self) -> Tensor:
        return self.visit.node.inputs[self.position]

    @property
    def formula(self) -> str:
        return gradient_formula(self.visit.node, self.position)


@dataclass(eq=False)
class Forward:
    unit: Unit
    node: Node
    phase: ClassVar[Phase] = "forward"


@dataclass(eq=False)
class Back:
    unit: Unit
    node: Node
    backward: Backward
    visits: list[Visit] = field(default_factory=list)  # One for each of the unit's nodes on the way.
    arrivals: list[Arrival] = field(default_factory=list)
    phase: ClassVar[Phase] = "backward"


@dataclass(eq=False)
class Update:
    unit: Unit
    node: Node
    write: Write
    phase: ClassVar[Phase] = "update"


Moment = Forward | Back | Update


class Timeline:
    """Steps are indices into `moments`."""

    def __init__(self, outline: Outline, results: Results) -> None:
        self.moments: list[Moment] = []
        self.step_of: dict[Unit, int] = {}  # When each unit computes its outputs.
        self.back_through: dict[tuple[Backward, Node], int] = {}
        self.handovers: list[Back] = []  # Back through silent nodes. Their shares arrive with a step nearby.
        self.begins: dict[Backward, int] = {}
        self.arrivals: dict[tuple[Backward, int], list[Arrival]] = defaultdict(list)  # By the edge's key.
        self.pass_of = {call_of(each): each for each in results.passes}
        self._outline, self._results = outline, results
        self._latest: dict[int, object] = {}  # The value last written to each variable.
        self._hidden: dict[Backward, set[int]] = {}

        order = [node for node in results.in_telling_order() if node in outline.unit_of]
        loop_of = {inner: loop for loop in order for inner in _inside_loop(loop)}
        last = {outline.unit_of[node]: node for node in order}
        for node in order:
            if node not in loop_of:  # A loop is one step, however often it goes round.
                self._tell(node, is_last=node is last[outline.unit_of[node]])
        for inner, loop in loop_of.items():
            if inner in outline.unit_of and outline.unit_of[inner].role != "variable":
                self.step_of[outline.unit_of[inner]] = self.step_of[outline.unit_of[loop]]
        for each in results.passes:
            self._go_back(each)

    def arrivals_at(self, backward: Backward, tensor: Tensor) -> list[Arrival]:
        """Every share of a tensor's gradient, in order."""
        return self.arrivals.get((backward, self._outline.key(tensor)), [])

    def step_of_node(self, node: Node) -> int | None:
        """The step that tells a node's work. A gradient node's is the step back through its forward node."""
        tag = node.gradient_of
        if tag is None:
            unit = self._outline.unit_of.get(node)
            return self._last_steps.get(node) if unit is None else self.step_of.get(unit)
        backward = self.pass_of.get(node.call)
        if backward is None or self._results.status(node) not in ("ran", "explained"):
            return None
        first = min(self.begins[backward], len(self.moments) - 1) if self.moments else None
        if isinstance(tag.subject, Node):
            return self._last_steps_back.get((backward, tag.subject), first)
        arrivals = self.arrivals_at(backward, tag.subject)
        return arrivals[-1].moment if arrivals and tag.role == "sum" else first

    @cached_property
    def _last_steps(self) -> dict[Node, int]:
        """Of the nodes that were opened, and of those inside them."""
        return {x: at for unit, at in self.step_of.items() if unit.main for x in originals_of(unit.main)}

    @cached_property
    def _last_steps_back(self) -> dict[tuple[Backward, Node], int]:
        steps = self.back_through.items()
        return {(backward, each): at for (backward, node), at in steps for each in originals_of(node)}

    def partly_hidden(self, backward: Backward) -> set[int]:
        """The keys of the tensors whose gradient need not be their slope: they lead to a stop or to a feed."""
        if backward not in self._hidden:
            stops, edge = {each.key for each in backward.stops}, self._outline.edge
            hidden = self._hidden[backward] = set()
            for node in reversed(backward.nodes):
                cut = (x.key in hidden or x.key in stops or self._results.is_fed(x) for x in node.outputs)
                if node.definition.gradient is STOPPED or node.definition is CUSTOM_GRADIENT or any(cut):
                    hidden.update(key for each in node.inputs for key in (each.key, edge(each).key))
        return self._hidden[backward]

    def _tell(self, node: Node, *, is_last: bool) -> None:
        unit = self._outline.unit_of[node]
        is_going_back = node.gradient_of is not None and node.call in self.pass_of
        if is_going_back:
            self._go_back(self.pass_of[node.call])
        if unit.role == "optimizer" and not self._results.is_planned:
            for backward in self._results.passes:
                self._go_back(backward)  # A tape keeps no gradient nodes to say when.
        if bodies_of(node) and unit.role == "op":
            self._add(Forward(unit, node))
        for write in self._results.writes.get(node, ()):
            self._update(unit, node, write)
        if not is_last or unit in self.step_of or unit.role in SOURCES:
            return
        ends = (unit.main, *(self._outline.made_by[each.key] for each in unit.outputs))
        if all(end is None or self._results.status(end) not in ("ran", "explained") for end in ends):
            return  # Only some node inside it ran, for another unit's sake or before a failure.
        is_minor = unit.role in ("optimizer", "housekeeping") or _only_counts(unit) or self._is_silent(unit)
        if not is_going_back and not is_minor:
            self._add(Forward(unit, unit.main or node))
        elif is_row(node):
            self.step_of[unit] = len(self.moments)  # With the first step of its turn.
        elif self.moments:
            self.step_of[unit] = len(self.moments) - 1

    def _is_silent(self, unit: Unit) -> bool:
        """A `cond` is a step of its own only if its branch has none."""
        node = unit.main
        if isinstance(node, PlacedNode) and node.has("branches"):
            return bool(self.moments) and node.holds(place_of(self.moments[-1].node))
        return node in self._results.silent

    def _add(self, moment: Forward | Update) -> None:
        self.step_of.setdefault(moment.unit, len(self.moments))
        self.moments.append(moment)

    def _update(self, unit: Unit, node: Node, write: Write) -> None:
        variable = self._outline.maker(write.handle)
        is_told = self._latest.get(write.handle.key) is write.new  # By the op inside a branch that did it.
        if variable is not None and variable.role == "variable" and not is_told and not is_slot(write.handle):
            self._latest[write.handle.key] = write.new
            self._add(Update(unit, node, write))

    def _go_back(self, backward: Backward) -> None:
        if backward in self.begins:
            return
        outline, value_of = self._outline, self._results.value
        self.begins[backward] = len(self.moments)
        moments: dict[Unit, tuple[int, Back]] = {}
        is_all_silent = self._results.silent.issuperset(each.node for each in backward.visits)
        silent = () if is_all_silent else self._results.silent
        for visit in backward.visits:
            unit = outline.unit_of.get(visit.node)
            shares = {at: share for at, share in visit.shares.items() if value_of(share.value) is not None}
            if unit is None or unit.role in SOURCES or not shares:
                continue
            if unit.main in silent:
                index = max(len(self.moments) - 1, self.begins[backward])
                moments[unit] = index, Back(unit, visit.node, backward)
                self.handovers.append(moments[unit][1])
            elif unit not in moments:
                moments[unit] = len(self.moments), Back(unit, visit.node, backward)
                self.moments.append(moments[unit][1])
            index, moment = moments[unit]
            moment.visits.append(visit)
            self.back_through[backward, visit.node] = index
            for position, share in shares.items():
                arrival = Arrival(visit, position, share, index)
                if outline.maker(arrival.tensor) is not unit:
                    moment.arrivals.append(arrival)
                    self.arrivals[backward, outline.key(arrival.tensor)].append(arrival)


def _only_counts(unit: Unit) -> bool:
    """Whether it is a layer's own arithmetic on sizes and indices, which is not worth a step."""
    if not unit.is_part or called(unit.call) in (*IMPORTERS, *STAGED) or is_returned(*unit.outputs):
        return False
    return bool(unit.outputs) and all(each.dtype.is_integer for each in unit.outputs)


def _inside_loop(node: Node) -> list[Node]:
    bodies = bodies_of(node).values() if node.definition is WHILE else ()
    return [op for body in bodies for op in with_bodies(body.operations)]
