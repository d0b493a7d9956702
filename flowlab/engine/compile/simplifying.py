"""Pass 4: drop the ops that change nothing, but only where that is so to the last bit."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from flowlab.engine import dtypes, shapes
from flowlab.engine.compile.assumptions import expression, is_fed_by_session
from flowlab.engine.compile.listing import Instruction, Listing, Note, reading
from flowlab.engine.compile.placement import requested_device
from flowlab.engine.primitives import CONST
from flowlab.engine.tensors import SymbolicTensor
from flowlab.engine.values import Array


class _Verdict(NamedTuple):
    reason: str
    input: SymbolicTensor
    is_same: bool = False  # Whether the op's output is that input.
    by_shape: bool = False  # Whether that is so only for an input of this shape.
    by_layout: bool = False  # Whether that is so only for an input with no gaps in memory.


def simplify(plan: Listing) -> Listing:
    """Read an op's input in place of its output wherever the two are the same, as in x × 1."""
    stand_ins: dict[SymbolicTensor, SymbolicTensor] = {}
    operations, notes, trusted, gapless = [], [], [], []
    for op in plan.operations:
        op = reading(op, stand_ins)
        if op.is_pure and not op.inputs and not op.outputs:
            notes.append(Note(op.node, "only_waits"))
            continue
        verdict = _judged(plan, op)
        if verdict is not None:
            notes.append(Note(op.node, verdict.reason, {"x": verdict.input}, declined=not verdict.is_same))
        if verdict is not None and verdict.is_same:
            stand_ins[op.outputs[0]] = verdict.input
            trusted += [verdict.input] * verdict.by_shape
            gapless += [verdict.input] * verdict.by_layout
        else:
            operations.append(op)
    return replace(plan.rewritten(operations, notes, stand_ins, trusted), gapless=frozenset(gapless))


def _judged(plan: Listing, op: Instruction) -> _Verdict | None:
    if not op.is_pure or not op.inputs or len(op.outputs) != 1 or op.outputs[0] in plan.fed:
        return None
    verdict = _with_neutral(plan, op) if op.definition.neutral else _passed_on(plan, op)
    if verdict is None or not verdict.is_same:
        return verdict
    if requested_device(op.node) != requested_device(verdict.input.op):
        return _Verdict("crosses", verdict.input)
    if _may_close_gaps(plan, op, verdict.input):
        if verdict.input in plan.doubted:
            return _Verdict("gaps", verdict.input)
        verdict = verdict._replace(by_layout=True)
    return verdict if plan.shape(op.outputs[0]) == plan.shape(verdict.input) else None


def _may_close_gaps(plan: Listing, op: Instruction, x: SymbolicTensor) -> bool:
    """Whether the op copies what may be a slice. NumPy adds up a slice with gaps and its copy in different orders."""
    is_copy = op.definition.inline != f"{{{op.definition.input_name(0)}}}" and not op.node.has("views")
    is_packed = plan.maker(x).definition.into is not None or (x in plan.fed and is_fed_by_session(x))
    return is_copy and x.dtype.storage.kind in "fc" and plan.shape(x) != () and not is_packed


def _with_neutral(plan: Listing, op: Instruction) -> _Verdict | None:
    """For an op such as × or +, whose declaration says which constant leaves the other input as it is."""
    verdict = None
    for constant, x, neutral in zip(op.inputs, op.inputs[::-1], op.definition.neutral, strict=True):
        maker = plan.maker(constant)
        if neutral is None or maker.definition is not CONST or x.dtype.base_dtype is dtypes.string:
            continue
        value = maker.attrs["value"]
        if not value.size or value.flat[0] not in (neutral, 0):
            continue
        if (value == neutral).all():
            verdict = _is_exact(plan, op, x, value, neutral)
            if verdict.is_same:
                break
        elif op.node.has("multiplies") and not value.any():
            if not x.dtype.is_integer:
                verdict = _Verdict("times_zero", x)
            elif plan.shape(x) != ():
                verdict = _Verdict("times_zero_shape", x)
    return verdict


def _is_exact(plan: Listing, op: Instruction, x: SymbolicTensor, value: Array, neutral: float) -> _Verdict:
    if x.dtype.is_complex:
        return _Verdict("complex", x)
    if value.ndim and not (shapes.is_known(plan.shape(x)) and plan.shape(x) == plan.shape(op.outputs[0])):
        return _Verdict("broadcasts", x)
    if value.ndim > 1 and x.dtype.is_floating:
        return _Verdict("reorders", x)
    if x.dtype.is_floating and (np.signbit(value) != np.signbit(neutral)).any():  # −0.0 + 0.0 is 0.0.
        if "nonnegative" not in plan.maker(x).definition.traits:
            return _Verdict("negative_zero", x)
        return _Verdict("no_negative_zero", x, True, bool(value.ndim))
    return _Verdict("neutral", x, True, bool(value.ndim))


def _passed_on(plan: Listing, op: Instruction) -> _Verdict | None:
    """For a copy, or a cast, a reshape or a sum that finds its input as it would leave it."""
    x, inline, out = op.inputs[0], op.definition.inline, op.outputs[0]
    if x.variable is not None or any(plan.maker(other).definition is not CONST for other in op.inputs[1:]):
        return None
    form = expression(inline, op, [plan.known[tensor] for tensor in op.inputs])
    if form == f"{{{op.definition.input_name(0)}}}":
        return _Verdict("passes_on", x, True, callable(inline))
    is_alike = x.dtype.base_dtype is out.dtype.base_dtype and plan.shape(x) == plan.shape(out)
    if op.node.has("passes_on") and is_alike and plan.size_in_bytes(x) is not None:
        return _Verdict("passes_on", x, True, True)
    return None
