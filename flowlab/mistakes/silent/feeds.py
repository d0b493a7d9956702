"""Mistakes that show once a plan's first feeds are known."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.compile.known_values import foresee
from flowlab.engine.errors import OpError
from flowlab.engine.executor import execute
from flowlab.engine.origins.calls import current_call
from flowlab.engine.planner import Plan
from flowlab.engine.planner import plan as plan_for
from flowlab.engine.run.feeds import feed_value
from flowlab.engine.run.session import Session
from flowlab.engine.state import State
from flowlab.engine.tensors import SymbolicTensor
from flowlab.engine.values import Value
from flowlab.messages import say
from flowlab.mistakes import when
from flowlab.mistakes.clues import made
from flowlab.mistakes.silent import broadcasts, non_finite, single_ops
from flowlab.mistakes.warning import warn
from flowlab.scene.numbers import number

_MOST_OPS_PEEKED = 12


@when.planned
def check_first_run(session: Session, plan: Plan, given: Sequence[Any]) -> None:
    try:
        with np.errstate(all="ignore"):
            fed = [feed_value(tensor, value) for tensor, value in zip(plan.feeds, given, strict=True)]
    except (TypeError, ValueError):  # The run is about to say what is wrong.
        return
    for tensor, original, value in zip(plan.feeds, given, fed, strict=True):
        if tensor in plan.used and tensor.variable is None:
            if tensor.dtype.is_integer:
                _check_fractions(tensor, np.asarray(original))
            elif tensor.dtype.is_floating:
                _check_nans(plan, tensor, value)
    for op in plan.operations:
        if op.definition in single_ops.CHECKS_OF_INTEGERS and not op.gradient_of:
            single_ops.check_integers(op, lambda x: _peek(x, plan, fed, session.state))
    if all(shapes.is_known(x.dims) for op in broadcasts.suspects(plan.operations) for x in op.inputs):
        broadcasts.check_broadcasts(plan.operations, lambda x: x.dims)
    else:
        known: dict[Any, Any] = foresee(plan, [getattr(value, "shape", None) for value in fed])
        broadcasts.check_broadcasts(plan.operations, lambda x: known[x].dims)


def _peek(tensor: SymbolicTensor, plan: Plan, fed: Sequence[Value], state: State) -> Value:
    """The value that a tensor is about to have, if a few ops without effects give it. Otherwise None."""
    part = plan_for([tensor], [], plan.feeds)
    has_effects = any(op.effect == "writes" or op.definition.opaque for op in part.operations)
    if has_effects or len(part.operations) > _MOST_OPS_PEEKED:
        return None
    try:
        with np.errstate(all="ignore"):
            return execute(part, state.fork(), fed)[0]
    except OpError:
        return None


def _check_fractions(tensor: SymbolicTensor, array: Any) -> None:
    if array.dtype.kind == "f" and (fractions := array[np.isfinite(array) & (array != np.trunc(array))]).size:
        first, dtype = fractions[0], tensor.dtype.base_dtype.name
        text = say("warnings.feed_truncated", tensor=tensor, dtype=dtype, value=number(first), cut=int(first))
        warn("truncated", current_call(), text, made(tensor))


def _check_nans(plan: Plan, tensor: SymbolicTensor, value: Value) -> None:
    count = int(np.isnan(value).sum())
    if count and tensor not in plan.fetches and non_finite.gets_out(tensor, plan, is_nan=True):
        warn("nan", current_call(), say("nans.fed", tensor=tensor, count=count), made(tensor))
