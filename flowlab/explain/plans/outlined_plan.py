"""A plan with the outline of its graph: the learner's names for its instructions, and the nodes that show them."""

from collections.abc import Iterator

from flowlab.engine.compile.listing import Instruction, Listing, Note
from flowlab.engine.compile.passes import Pass
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.primitives import CONST, PLACEHOLDER
from flowlab.engine.run.optimized_plan import OptimizedPlan
from flowlab.engine.tensors import SymbolicTensor, Tensor
from flowlab.explain.naming.names import literal, name_of
from flowlab.explain.outline.glyphs import shape_text
from flowlab.explain.outline.labels import type_word
from flowlab.explain.outline.ownership import bodies_of
from flowlab.explain.outline.units import Unit
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.wording import filled
from flowlab.messages import say
from flowlab.ops.variables.access import READ
from flowlab.scene.numbers import shorten

LONGEST_NAME = 40
LONGEST_LABEL = 12
LONGEST_STATEMENT = 36


class OutlinedPlan:
    def __init__(self, plan: OptimizedPlan) -> None:
        self.plan, self.final = plan, plan.listing
        request, written = plan.listing.plan, [op.node for op in plan.passes[0].given.operations]
        self.outlined = OutlinedRun(written, None, [*request.fetches, *request.targets])
        self.outline, self.drawn = self.outlined.outline, set(self.outlined.units)
        self.is_whole = not self.outlined.left_out
        self.bodies = {each.graph: each for each in _drawn_inside(plan)}

    def with_bodies(self, each: Pass) -> list[Pass]:
        """A pass, and the same one in the plan of each branch and loop, if it rewrites those."""
        inner = (other for body in self.bodies.values() for other in body.passes if other.key == each.key)
        return [each, *inner] if is_rewrite(each) else [each]

    def notes(self, each: Pass, *, declined: bool = False) -> list[Note]:
        """What a pass changed or else declined to, here and in the bodies that are drawn."""
        _, *inner = self.with_bodies(each)
        drawn = (note for other in inner for note in other.result.notes if self.unit(note.node))
        return [note for note in (*each.result.notes, *drawn) if note.declined == declined]

    def text(self, each: Pass) -> str:
        """What a pass did, in a sentence or two."""
        if not (inside := len(self.notes(each)) - len(each.changes)):
            return each.text
        return f"{each.text if each.changes else ''} {say('plans.in_bodies', count=inside)}".strip()

    def standing_for(self, tensor: SymbolicTensor) -> SymbolicTensor:
        """What is read in a tensor's place after all passes. That may be outside the tensor's body."""
        body = self.bodies.get(tensor.graph)
        tensor = (body or self.plan).listing.standing_for(tensor)
        outside = tensor.captured if body else None
        return self.standing_for(outside) if isinstance(outside, SymbolicTensor) else tensor

    def unit(self, node: Node) -> Unit | None:
        """What shows a node, if anything does."""
        unit = self.outline.unit_of.get(node)
        return unit if unit in self.drawn else None

    def name(self, thing: Tensor | Node) -> str:
        name, half = self._name(thing).replace("`", "'"), LONGEST_NAME // 2
        return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[-half:]}"

    def _name(self, thing: Tensor | Node) -> str:
        if isinstance(thing, Node):
            if thing.outputs:
                return self._name(thing.outputs[0])
            unit = self.unit(thing)
            return self.outline.name(unit) if unit and unit.main is thing else name_of(thing)
        if thing.key in self.outline.literals or self.outline.id_of(thing) is not None:
            return self.outline.name(thing)
        return name_of(thing)  # It is inside a call, where only the graph has a name for it.

    def _brief(self, tensor: Tensor) -> str:
        """Without its scopes, where it has only the graph's name."""
        name = self._name(tensor)
        is_path = isinstance(tensor, SymbolicTensor) and name == tensor.op.name
        return name.rpartition("/")[2] if is_path else name

    def _subject(self, thing: Tensor | Node) -> str:
        """In a sentence, a literal needs its name in the graph too: one 2 looks like another.

        A read is told from its variable.
        """
        if isinstance(thing, Operation) and any(each.key in self.outline.literals for each in thing.outputs):
            return f"{self.name(thing)} ({thing.name})"
        is_read = isinstance(thing, Operation) and thing.definition is READ
        return f"read({self.name(thing)})" if is_read else self.name(thing)

    def label(self, op: Instruction) -> str:
        """A word for an op: the picture's name for its result, unless that is a long expression or a path."""
        if op.definition is READ:
            return self._subject(op.node)
        name = self.name(op.node)
        is_brief = len(name) <= LONGEST_LABEL and name != op.name and bool(op.outputs)
        return name if is_brief or self._is_named(op) else type_word(op.node)

    def sentence(self, note: Note) -> str:
        """A pass's reason, in the names that the picture uses."""
        facts = {
            field: self._subject(fact) if isinstance(fact, Tensor | Node) else fact
            for field, fact in {"node": note.node, **note.facts}.items()
        }
        if self.is_handing_out(note.node):
            return say("plans.result_copy", x=facts["node"]) if note.reason == "passes_on" else note.text
        return say(f"passes.{note.reason}", **facts)

    def is_handing_out(self, node: Operation) -> bool:
        """Whether it is the copy through which a function returns a result, which is drawn as that result."""
        is_alias = bool(node.outputs) and self.outline.edge(node.outputs[0]) is not node.outputs[0]
        return is_alias and node not in self.outline.unit_of and node.definition is not PLACEHOLDER

    def statement(self, op: Instruction, listing: Listing) -> str:
        """An instruction as a line of mathematics: `d = a × 1`."""

        def spell(tensor: Tensor) -> str:
            return self._brief(listing.standing_for(tensor) if isinstance(tensor, SymbolicTensor) else tensor)

        if op.definition is CONST:
            value = op.attrs["value"]
            work = literal(value) + (f" {shape_text(value.shape)}" if value.size > 6 else "")
        elif op.definition is not op.node.definition:  # A choice that has been made.
            work = f"{op.attrs['function'].name}({', '.join(map(self._brief, op.inputs))})"
        elif op.definition.formula and op.definition is not READ and not self.is_handing_out(op.node):
            work = filled(op.definition.formula, op.node, spell)
        else:
            work = f"{type_word(op.node)}({', '.join(map(self._brief, op.inputs))})"
        return shorten(f"{self.name(op.node)} = {work}" if self._is_named(op) else work, LONGEST_STATEMENT)

    def _is_named(self, op: Instruction) -> bool:
        if not op.outputs or op.definition is READ or self.outline.maker(op.outputs[0]) is None:
            return False
        return not self.is_handing_out(op.node) and self.outline.naming(op.outputs[0]).given


def is_rewrite(each: Pass) -> bool:
    return each.key not in ("plan_memory", "place")


def _drawn_inside(plan: OptimizedPlan) -> Iterator[OptimizedPlan]:
    """The plans of the branches and loops, at any depth. A call is drawn closed."""
    for body in (body for node, held in plan.inner.items() if bodies_of(node) for body in held.values()):
        yield body
        yield from _drawn_inside(body)
