"""Pass 3: compute only once what the graph computes twice."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any

import numpy as np

from flowlab.engine.compile.known_values import MOST_ELEMENTS_KEPT
from flowlab.engine.compile.listing import Instruction, Listing, Note, are_arrays, reading
from flowlab.engine.compile.placement import requested_device
from flowlab.engine.primitives import CONST, PLACEHOLDER
from flowlab.engine.tensors import SymbolicTensor


def merge_duplicates(plan: Listing) -> Listing:
    """Drop each op that an earlier one equals: the same op and attributes, on the same inputs."""
    first: dict[Hashable, dict[str, Instruction]] = defaultdict(dict)  # Of each kind, on each device.
    stand_ins: dict[SymbolicTensor, SymbolicTensor] = {}
    operations, notes = [], []
    for op in plan.operations:
        op = reading(op, stand_ins)  # Merging two inputs may make duplicates of their users.
        equals = first[_signature(plan, op)] if _is_comparable(plan, op) else {}
        twin = equals.setdefault(requested_device(op.node), op)
        if twin is not op and op.is_pure:
            stand_ins.update(zip(op.outputs, twin.outputs, strict=True))
            reason = "same_constant" if op.definition is CONST else "merged"
            notes.append(Note(op.node, reason, {"twin": twin.node}))
            continue
        operations.append(op)
        if (twin := next(iter(equals.values()))) is not op and op.definition is not CONST:
            notes.append(Note(op.node, _why_not(op), {"twin": twin.node}, declined=True))
    return plan.rewritten(operations, notes, stand_ins)


def _is_comparable(plan: Listing, op: Instruction) -> bool:
    is_made = op.definition is not PLACEHOLDER and plan.fed.isdisjoint(op.outputs)
    gives_arrays = bool(op.outputs) and are_arrays(op.outputs)
    return is_made and gives_arrays and (are_arrays(op.inputs) or not op.is_pure)


def _why_not(op: Instruction) -> str:
    if op.definition.takes_variable and op.effect == "reads":
        return "twin_read"
    if not op.is_pure:
        return "twin_own_code" if op.definition.opaque else "twin_varies"
    return "twin_elsewhere"


def _signature(plan: Listing, op: Instruction) -> Hashable:
    inputs = frozenset(op.inputs) if _commutes_exactly(op) else op.inputs
    attrs = tuple((name, _exactly(value)) for name, value in op.attrs.items())
    return op.definition, inputs, attrs, tuple(map(plan.shape, op.outputs))


def _commutes_exactly(op: Instruction) -> bool:
    """Joined strings do not, nor three rounded sums, nor max(0.0, −0.0), nor a complex product's last bit."""
    if len(op.inputs) != 2 or not op.node.has("commutes"):
        return False
    kind = op.inputs[0].dtype.storage.kind
    return kind in "biu" or (kind == "f" and not op.node.has("keeps_extremes"))


def _exactly(attribute: Any) -> Hashable:
    """A key that tells apart what `==` does not, such as 0.0 and −0.0. Any other object equals only itself."""
    if isinstance(attribute, np.ndarray | np.generic) and attribute.size <= MOST_ELEMENTS_KEPT:
        elements = tuple(attribute.flat) if attribute.dtype.kind == "O" else attribute.tobytes()
        return attribute.dtype, attribute.shape, attribute.strides, elements  # Layout decides how sums round.
    if type(attribute) in (tuple, list):
        return tuple(map(_exactly, attribute))
    return repr(attribute) if type(attribute) in (bool, int, float, str, bytes) else id(attribute)
