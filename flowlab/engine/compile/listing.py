"""A plan in the form that passes rewrite: a list of instructions, each of which stands for a node.

The graph is never changed. An instruction may read other tensors than its node does, or be a constant in its place.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from flowlab.engine import dtypes, shapes
from flowlab.engine.definition import OpDef
from flowlab.engine.nodes import Operation
from flowlab.engine.planner import Plan
from flowlab.engine.primitives import CONST, PLACEHOLDER
from flowlab.engine.shapes import Dims
from flowlab.engine.tensors import EagerTensor, SymbolicTensor, Tensor
from flowlab.engine.values import Value, handed_over
from flowlab.messages import fail, say

if TYPE_CHECKING:
    from flowlab.engine.compile.memory import MemoryPlan
    from flowlab.engine.compile.placement import Placement


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Instruction:
    """One line of a plan."""

    node: Operation  # What the learner built.
    definition: OpDef
    inputs: tuple[SymbolicTensor, ...]
    outputs: tuple[SymbolicTensor, ...]
    attrs: Mapping[str, Any]

    @classmethod
    def of(cls, node: Operation) -> "Instruction":
        return cls(node, node.definition, node.inputs, tuple(node.outputs), node.attrs)

    @classmethod
    def constant(cls, tensor: SymbolicTensor, value: Value) -> "Instruction":
        return cls(tensor.op, CONST, (), (tensor,), {"value": value, "dtype": tensor.dtype})

    @property
    def type(self) -> str:
        return self.definition.type

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def effect(self) -> str:
        return self.node.effect

    @property
    def is_pure(self) -> bool:
        """Whether its outputs follow from its inputs, and running it does nothing else."""
        return self.node.effect == "none" and not (self.definition.takes_state or self.definition.opaque)

    @property
    def does_work(self) -> bool:
        """Feeds, constants and variables are there from the start."""
        is_handle = not self.inputs and any(tensor.variable is not None for tensor in self.outputs)
        return self.definition not in (CONST, PLACEHOLDER) and not is_handle

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(x.learner_name() for x in side) for side in (self.inputs, self.outputs))
        return f"{outputs}{' = ' * bool(outputs)}{self.type}({inputs})"


class Note(NamedTuple):
    """Why a pass changed a node, or why it left alone one that it seemed it could have changed."""

    node: Operation
    reason: str  # A sentence of `messages/engine/passes.toml`.
    facts: Mapping[str, Any] = {}
    declined: bool = False

    @property
    def text(self) -> str:
        node = self.node  # A read has its variable's name, but a pass may treat the two differently.
        is_read = node.definition.takes_variable and node.has("views")
        subject = f"read({node.inputs[0].learner_name()})" if is_read else node
        return say(f"passes.{self.reason}", node=subject, **self.facts)

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False, repr=False)
class Listing:
    """What a pass takes and gives. Nothing in it changes."""

    plan: Plan  # What was asked for.
    fed_dims: tuple[Dims, ...]
    doubted: frozenset[SymbolicTensor]  # Their declared shapes have proved false.
    skipped: frozenset[str]  # The passes that are switched off, here and in bodies.
    host: str  # The device where feeds start and fetches end. A body's is that of the node which holds it.
    operations: tuple[Instruction, ...]
    # Each tensor's shape in this run, or its value where that is certain.
    known: Mapping[SymbolicTensor, Tensor] = field(default_factory=dict)
    # For each tensor that is no longer made, the one that is read in its place.
    stand_ins: Mapping[SymbolicTensor, SymbolicTensor] = field(default_factory=dict)
    trusted: frozenset[SymbolicTensor] = frozenset()  # A rewrite is right only if these have their shapes.
    gapless: frozenset[SymbolicTensor] = frozenset()  # And only if these lie in one block of memory.
    # The plan before any such rewrite, for a run in which one has not.
    fallback: tuple[Instruction, ...] = ()
    memory: "MemoryPlan | None" = None
    placement: "Placement | None" = None
    notes: tuple[Note, ...] = ()  # Those of the latest pass.

    @property
    def feeds(self) -> tuple[SymbolicTensor, ...]:
        return self.plan.feeds

    @cached_property
    def fetches(self) -> tuple[SymbolicTensor, ...]:
        return tuple(map(self.standing_for, self.plan.fetches))

    @cached_property
    def fed(self) -> frozenset[SymbolicTensor]:
        return frozenset(self.plan.feeds)

    @cached_property
    def shaped(self) -> frozenset[SymbolicTensor]:
        """The arrays whose whole shapes are known."""
        return frozenset(x for x, known in self.known.items() if shapes.is_known(known.dims) and is_array(x))

    @cached_property
    def _makers(self) -> dict[SymbolicTensor, Instruction]:
        return {
            tensor: op
            for op in self.operations
            for tensor in op.outputs
            if tensor not in self.fed or op.definition is PLACEHOLDER
        }

    def standing_for(self, tensor: SymbolicTensor) -> SymbolicTensor:
        while tensor in self.stand_ins:
            tensor = self.stand_ins[tensor]
        return tensor

    def maker(self, tensor: SymbolicTensor) -> Instruction:
        """The instruction that makes a tensor. A fed one comes from a placeholder, whatever its node is."""
        self._known_of(tensor)
        tensor = self.standing_for(tensor)
        return self._makers.get(tensor) or Instruction(tensor.op, PLACEHOLDER, (), (tensor,), {})

    def value(self, tensor: SymbolicTensor) -> Any:
        """A copy of a tensor's value if that is certain before the run, and otherwise None."""
        known = self._known_of(tensor)
        return handed_over(known.value) if isinstance(known, EagerTensor) else None

    def shape(self, tensor: SymbolicTensor) -> Dims:
        return self._known_of(tensor).dims

    def _known_of(self, tensor: SymbolicTensor) -> Tensor:
        try:
            return self.known[tensor]
        except (KeyError, TypeError):  # A learner's pass may ask about anything.
            if isinstance(tensor, Tensor):
                raise fail(ValueError, "passes.not_in_plan", x=tensor) from None
            raise fail(TypeError, "passes.not_a_tensor", given=type(tensor).__name__) from None

    def size_in_bytes(self, tensor: SymbolicTensor) -> int | None:
        """The size of a tensor's numbers, or None if only the run can tell."""
        count = shapes.element_count(self.shape(tensor))
        storage = tensor.dtype.storage
        return None if count is None or storage.kind == "O" else count * storage.itemsize

    def is_feed(self, op: Instruction) -> bool:
        """A fed placeholder is listed, but there is nothing to run."""
        return op.definition is PLACEHOLDER and op.outputs[0] in self.fed

    def rewritten(
        self,
        operations: Iterable[Instruction],
        notes: Iterable[Note],
        stand_ins: Mapping[SymbolicTensor, SymbolicTensor] = {},
        trusted: Iterable[SymbolicTensor] = (),
    ) -> "Listing":
        """The same plan with other instructions, less the constants that none of them reads."""
        operations, notes = list(operations), list(notes)
        read = {stand_ins.get(x, x) for x in self.fetches} | {x for op in operations for x in op.inputs}
        unread = {op.outputs[0] for op in operations if op.definition is CONST} - read
        noted = {note.node for note in notes}
        kept = []
        for op in operations:
            if op.definition is not CONST or op.outputs[0] not in unread:
                kept.append(op)
            elif op.node not in noted:
                notes.append(Note(op.node, "unread"))
        return replace(
            self,
            operations=tuple(kept),
            stand_ins={**self.stand_ins, **stand_ins},
            trusted=frozenset(stand_ins.get(x, x) for x in (*self.trusted, *trusted)),
            notes=tuple(notes),
        )

    def replace(self, op: Instruction, by: Any, why: str = "") -> "Listing":
        """For a pass of one's own: the plan with a tensor or a constant in place of what `op` makes."""
        from flowlab.engine.compile.own_passes import replaced  # It is built on this module.

        return replaced(self, op, by, why)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.operations))


def reading(op: Instruction, stand_ins: Mapping[SymbolicTensor, SymbolicTensor]) -> Instruction:
    """The instruction, with stand-ins for those of its inputs that have one."""
    if stand_ins.keys().isdisjoint(op.inputs):
        return op
    return replace(op, inputs=tuple(stand_ins.get(tensor, tensor) for tensor in op.inputs))


def is_array(tensor: Tensor) -> bool:
    """Whether it is neither a variable itself, nor an object such as a dataset."""
    return tensor.variable is None and tensor.dtype is not dtypes.variant


def are_arrays(tensors: Sequence[Tensor]) -> bool:
    return all(map(is_array, tensors))
