"""The one rewrite that a learner's pass is made of: put something else in place of what an op makes."""

from dataclasses import replace
from typing import Any

from flowlab.engine import shapes
from flowlab.engine.compile.listing import Instruction, Listing, Note, reading
from flowlab.engine.compile.pruning import restarted
from flowlab.engine.dispatch import holds_tensors
from flowlab.engine.planner import ancestors
from flowlab.engine.tensors import EagerTensor, Operand, SymbolicTensor, Tensor
from flowlab.engine.values import to_value
from flowlab.messages import fail


def replaced(plan: Listing, op: Instruction, by: Any, why: str) -> Listing:
    """`by` is an earlier tensor, new ops on earlier tensors, or a constant. Pure ops left with no reader go too."""
    if not isinstance(op, Instruction):
        raise fail(TypeError, "passes.not_an_instruction", given=type(op).__name__)
    if len(op.outputs) != 1 or op.outputs[0] in plan.fed or op.outputs[0].variable is not None:
        raise fail(ValueError, "passes.irreplaceable", node=op.node)
    [old] = op.outputs
    at = next((place for place, each in enumerate(plan.operations) if each.node is op.node), None)
    if at is None:  # An earlier replacement left it with no reader.
        return plan
    earlier, later = plan.operations[:at], plan.operations[at + 1 :]
    if isinstance(by, Instruction) and len(by.outputs) == 1:
        by = by.outputs[0]
    if holds_tensors(by):
        raise fail(TypeError, "passes.several_tensors")
    if isinstance(by, Operand) and not isinstance(by, EagerTensor):
        added, new = _spliced(plan, op, earlier, by.as_tensor())
    else:
        value = to_value(by.value if isinstance(by, EagerTensor) else by, old.dtype)[0]
        added, new = [Instruction.constant(old, value)], old
    stand_ins = {} if new is old else {old: new}
    operations = (*earlier, *added, *(reading(each, stand_ins) for each in later))
    note = Note(op.node, "replaced_because" if why else "replaced", {"why": why})
    stand_ins = {**plan.stand_ins, **stand_ins}
    result = restarted(replace(plan, operations=operations, stand_ins=stand_ins, notes=(*plan.notes, note)))
    has, given = plan.known[old], result.known[new]
    if given.dtype.base_dtype is not has.dtype.base_dtype or not shapes.compatible(has.dims, given.dims):
        raise fail(ValueError, "passes.misfit", node=op.node, has=_spelt(has), given=_spelt(given))
    return _without_orphans(result, plan.operations[at], plan)


def _spelt(tensor: Tensor) -> str:
    return f"{tensor.dtype.base_dtype.name} {shapes.spell(tensor.dims)}"


def _spliced(
    plan: Listing, op: Instruction, earlier: tuple[Instruction, ...], by: Any
) -> tuple[list[Instruction], SymbolicTensor]:
    """The instructions for the ops that a pass has just built, and the tensor that the last of them makes."""
    ready = {*plan.feeds, *(tensor for each in earlier for tensor in each.outputs)}
    made = {*ready, *plan.stand_ins}
    nodes = [] if by in made else ancestors([by.op], made)
    added: list[Instruction] = []
    links: dict[SymbolicTensor, SymbolicTensor] = {}

    def linked(tensor: Any) -> SymbolicTensor:
        found = plan.standing_for(links.get(tensor, tensor)) if isinstance(tensor, SymbolicTensor) else None
        if found is None or found not in ready:
            raise fail(ValueError, "passes.not_earlier", node=op.node, x=tensor)
        return found

    for node in nodes:
        outside = node.outputs[0].captured if node.outputs else None  # New ops are built in a scratch graph.
        if node.graph is op.node.graph and node in plan.plan.operations:
            raise fail(ValueError, "passes.not_earlier", node=op.node, x=by)
        if isinstance(outside, EagerTensor) and outside.variable is None:
            added.append(Instruction.constant(node.outputs[0], outside.value))
        elif outside is not None:
            links[node.outputs[0]] = linked(outside)
        else:
            added.append(replace(Instruction.of(node), inputs=tuple(map(linked, node.inputs))))
        ready.update(node.outputs)
    return added, linked(by)


def _without_orphans(plan: Listing, gone: Instruction, before: Listing) -> Listing:
    read, orphans = set(plan.fetches), set(gone.inputs)
    kept, notes = [], list(plan.notes)
    for op in reversed(plan.operations):
        if op.is_pure and not orphans.isdisjoint(op.outputs) and read.isdisjoint(op.outputs):
            orphans.update(op.inputs)
            notes.append(Note(op.node, "unread"))
        else:
            read.update(op.inputs)
            kept.append(op)
    operations = tuple(reversed(kept))
    # The pass may still ask about a tensor that has gone, since it loops over the plan that it was given.
    known = {**before.known, **plan.known}
    return replace(plan, operations=operations, fallback=operations, known=known, notes=tuple(notes))
