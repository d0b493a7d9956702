"""A NaN or an infinity that reaches a variable although no op made it. It came with the data.

Arithmetic on a NaN raises none of the processor's flags, so only the write itself can tell.
"""

import ast
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from flowlab.data.ops import GET_NEXT, MAP, SLICES
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.origins.calls import Call
from flowlab.engine.planner import ancestors
from flowlab.engine.primitives import CONST
from flowlab.engine.run.program import RunningPlan, node_at_work, running_plans
from flowlab.engine.state import Cell
from flowlab.engine.tensors import EagerTensor, SymbolicTensor
from flowlab.engine.values import Value
from flowlab.explain.naming.names import name_of
from flowlab.messages import say
from flowlab.mistakes import reading, when
from flowlab.mistakes.call_stack import call_now
from flowlab.mistakes.clues import clue, made
from flowlab.mistakes.links import starts_of
from flowlab.mistakes.silent import non_finite
from flowlab.mistakes.warning import warn
from flowlab.ops.variables.access import READ

_SPELT_OUT = re.compile(r"\b(nan|inf|infty|infinity)\b", re.IGNORECASE)


@when.spoiling
def check_write(cell: Cell, new: Value) -> None:
    """A variable is about to be given `new`, which may hold a NaN or an infinity."""
    if cell.value is None or not _is_bad(new) or _is_bad(cell.value) or (node := node_at_work()) is None:
        return
    now, runs = call_now(), running_plans()
    if any(run.state.hypothetical for run in runs):
        return
    if non_finite.is_told(now, [run.plan for run in runs]) or _is_meant(node):
        return
    non_finite.note_told(now, node)
    variable = cell.handle.variable
    facts = {"variable": variable, "value": "NaN" if np.isnan(new).any() else "inf"}
    clues = [*clue(node.call, "writes"), *clue(getattr(variable, "call", None), "made", name=variable)]
    source = _fed(node, runs[-1]) if runs else None
    name = _held(now) if source is None or source.graph.building_function else None
    if name is None and source is not None:
        name, clues = name_of(source), [*made(source), *clues]
    cause = say("nans.from_nowhere") if name is None else say("nans.from_data", name=name)
    warn("nan", now, f"{say('nans.reaches', **facts)} {cause}", clues)


def _is_bad(value: Any) -> bool:
    is_float = isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "fc"
    return is_float and not np.isfinite(value).all()


def _is_meant(node: Node) -> bool:
    """A variable may be set to infinity as the best loss so far, or to NaN for a value that is not known yet."""
    if not node.has("overwrites"):
        return False
    if isinstance(node, Operation):  # Then it is not a step from the value that the variable had.
        before = ancestors([node.inputs[-1].op])
        is_step = any(op.definition is READ and op.inputs[0].key == node.inputs[0].key for op in before)
        return not is_step or any(op.definition is CONST and _is_spelt(op) for op in before)
    here = reading.excerpt(node.call)
    if not isinstance(here.node, ast.Call):
        return True
    owner = getattr(here.node.func, "value", None)
    is_method = owner is not None and not re.fullmatch(r"tf\w*(\.\w+)*", ast.unparse(owner))
    variable, *values = [owner, *here.node.args] if owner and is_method else here.node.args
    latest = (x for name in reading.names_in(*values) for _, x in here.assignments(name)[-1:])
    makings = [statement.value for statement in latest if isinstance(statement, ast.Assign)]
    is_step = ast.unparse(variable) in reading.names_in(*values, *makings)
    return not is_step or any(_SPELT_OUT.search(ast.unparse(value)) for value in values)


def _is_spelt(constant: Operation) -> bool:
    """Whether a constant is nothing but NaN or infinity, as no data is."""
    value = constant.attrs["value"]
    return _is_bad(value) and not np.isfinite(value).any()


def _fed(node: Node, run: RunningPlan) -> SymbolicTensor | None:
    """The feed, the argument or the constant that holds the bad value; or else a batch that may."""
    plan = run.plan
    operations = ancestors([node], plan.feeds) if node in plan.operations else plan.operations
    used = {x for op in operations for x in op.inputs}
    feeds = (x for x, value in zip(plan.feeds, run.fed, strict=True) if x in used and _is_bad(value))
    constants = (op.outputs[0] for op in operations if op.definition is CONST and _is_bad(op.attrs["value"]))
    batches = (x for op in operations if op.definition is GET_NEXT for x in _spoilt_outputs(op))
    return next(chain(feeds, constants, batches), None)


def _spoilt_outputs(get_next: Operation) -> Iterator[SymbolicTensor]:
    """The batch itself is gone by now, but the arrays that it was cut from are in the graph."""
    making = ancestors(starts_of(get_next))
    if not any(op.definition is MAP for op in making):
        for slices in (op for op in making if op.definition is SLICES):
            if len(slices.inputs) == len(get_next.outputs):
                pairs = zip(slices.inputs, get_next.outputs, strict=True)
                yield from (out for x, out in pairs if _is_bad(x.op.attrs.get("value")))


def _held(now: Call) -> str | None:
    """Of the names in the training step's source that hold a bad value, the one that had it first."""
    found: list[tuple[int, str]] = []
    for here in reading.excerpts_outwards(now):
        for name, value in here.values([*here.enclosing(ast.For, ast.While), here.scope][0]):
            if isinstance(value, EagerTensor) and _is_bad(value.value):
                found.append((value.key, name))
            elif _is_bad(value):
                found.append((-1, name))
    return min(found, key=lambda each: each[0])[1] if found else None
