"""Pass 2: compute once, before any run, what could come out only one way."""

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.compile.known_values import MOST_ELEMENTS_KEPT
from flowlab.engine.compile.listing import Instruction, Listing, Note, are_arrays
from flowlab.engine.primitives import CONST, PLACEHOLDER
from flowlab.engine.tensors import EagerTensor, SymbolicTensor
from flowlab.engine.values import Value


def fold_constants(plan: Listing) -> Listing:
    """Put a constant in place of each op whose value follows from constants and shapes alone.

    Where such a value chooses between branches, only a call of the chosen one is left.
    """
    values = {tensor: known.value for tensor, known in plan.known.items() if isinstance(known, EagerTensor)}
    operations, notes = [], []
    measured: list[SymbolicTensor] = []
    for op in plan.operations:
        if op.definition is not CONST and op.outputs and all(tensor in values for tensor in op.outputs):
            operations += [Instruction.constant(tensor, values[tensor]) for tensor in op.outputs]
            shaped = [tensor for tensor in op.inputs if tensor not in values]
            measured += shaped
            reason = "folded_shape" if shaped else "folded"
            notes.append(Note(op.node, reason, {"value": _Brief(values[op.outputs[0]])}))
        elif op.definition.decided and op.inputs[0] in values and (choice := values[op.inputs[0]]).size == 1:
            definition, attrs = op.definition.decided(choice, op.node)
            attrs["save"] = op.attrs.get("save", True)
            operations.append(Instruction(op.node, definition, op.inputs[1:], op.outputs, attrs))
            notes.append(Note(op.node, "decided", {"value": _Brief(choice)}))
        else:
            operations.append(op)
            is_tempting = all(x in values or x.op.definition is CONST for x in op.inputs)
            if is_tempting and (why := _why_not(plan, op)):
                notes.append(Note(op.node, why, declined=True))
    return plan.rewritten(operations, notes, trusted=measured)


def _why_not(plan: Listing, op: Instruction) -> str | None:
    """Why an op stays although the graph gives it nothing but constants."""
    if op.definition in (CONST, PLACEHOLDER) or not op.outputs or not are_arrays(op.outputs):
        return None
    if not op.is_pure:
        return "holds_graph" if op.definition.saves else "own_code" if op.definition.opaque else "varies"
    if not plan.fed.isdisjoint((*op.inputs, *op.outputs)):
        return "fed_constant"
    counts = [shapes.element_count(plan.shape(tensor)) for tensor in op.outputs]
    return "too_large" if any(count and count > MOST_ELEMENTS_KEPT for count in counts) else "left_to_run"


class _Brief:
    """A value in a sentence. It is put into words only if the sentence is read."""

    def __init__(self, value: Value) -> None:
        self.value = value

    def __str__(self) -> str:
        from flowlab.scene.numbers import number  # A program that shows nothing need not load that room.

        value = self.value
        if not 0 < value.size <= 4:
            return f"[…] {shapes.spell(value.shape)}"
        if value.ndim:
            return f"[{', '.join(str(_Brief(value[row, ...])) for row in range(len(value)))}]"
        is_negative_zero = value.dtype.kind == "f" and value == 0 and np.signbit(value)
        return "−0.0" if is_negative_zero else number(value)
