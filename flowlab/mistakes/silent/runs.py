"""Mistakes that show in how a graph is run. A plan is looked at once, when it is new."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from flowlab.engine.nodes import Operation
from flowlab.engine.origins.calls import Call, current_call
from flowlab.engine.planner import Plan, ancestors
from flowlab.engine.primitives import PLACEHOLDER
from flowlab.engine.run.session import Session
from flowlab.engine.tensors import SymbolicTensor
from flowlab.messages import say
from flowlab.mistakes import loops, operands, when
from flowlab.mistakes.call_stack import call_now
from flowlab.mistakes.clues import clue
from flowlab.mistakes.graph_notes import GraphNotes, notes_of
from flowlab.mistakes.silent import discarded, effects, schedules, training
from flowlab.mistakes.warning import warn
from flowlab.ops.variables.access import READ

REBUILDS_TO_WARN = 20  # Fewer may be a list of examples, and cost nothing.
RESTARTS_TO_WARN = 5


@when.planned
def check_plan(session: Session, plan: Plan, given: Sequence[Any]) -> None:
    notes, call = notes_of(session.graph), current_call()
    writes, initializers = _writes(plan), _initializers(plan)
    new = session.graph.operations[notes.size :]
    if notes.has_run:
        _check_growth(notes, new, call)
    by_code = {op.call.sites[0][0]: op.call for op in new if op.effect == "writes" and op.call.sites}
    for each in by_code.values():
        effects.check_dependencies(each)
    notes.size, notes.has_run = len(session.graph.operations), True
    if initializers:
        notes.initialized.update(dict.fromkeys(plan.targets, id(session)))
        _check_restored(session, initializers, call)
        return
    discarded.check_lost(notes, plan)
    if writes:
        notes.steps[loops.site_key(call)] = call, writes
        notes.written.update(writes)
    if writes and any(op.gradient_of for op in plan.operations):
        training.check_symmetry(plan.operations, lambda handle: session.state.cell(handle).value)
        notes.skipped = training.skipped_updates(session.graph, plan)
    elif not any(value is True for value in given):  # Such a feed may well mean "training".
        training.check_statistics([op for op in notes.skipped if op not in notes.written], plan)
    if notes.initialized and not notes.written and (around := loops.around(call)):
        header, is_counting = loops.header(around[0])
        if is_counting and re.search("epoch|step", header, re.IGNORECASE):
            effects.check_idle_loop(session.graph, plan, around[0], call)


def _writes(plan: Plan) -> list[Operation]:
    writes = (op for op in plan.operations if op.effect == "writes")
    return [op for op in writes if op.inputs and op.inputs[0].variable is not None]


def _initializers(plan: Plan) -> list[Operation]:
    own = (op for op in _writes(plan) if op is getattr(op.inputs[0].variable, "initializer", None))
    return [op for op in own if op.inputs[1] not in plan.feeds]


@when.each_run
def watch_restarts(session: Session, plan: Plan) -> Iterator[None]:
    """The initializer of a model's weights, in every turn of the training loop."""
    trained = [op.inputs[0] for op in _initializers(plan) if operands.is_trainable(op.inputs[0])]
    while trained:
        _check_restart(notes_of(session.graph), trained)
        yield


def _check_growth(notes: GraphNotes, new: list[Operation], call: Call) -> None:
    """One line that builds on the same tensors again and again, between runs, belongs before its loop."""
    if not new:
        return
    lines = {loops.site_key(op.call) for op in new}
    sources = (x.op.inputs[0] if x.op.definition is READ else x for op in new for x in op.inputs)
    # What the same lines built in an earlier turn does not count, or `x = x + 1` would be new each time.
    old = (x.key for x in sources if x.op.position < notes.size and loops.site_key(x.op.call) not in lines)
    key = loops.site_key(new[-1].call), frozenset(old)
    notes.rebuilds[key] += 1
    if notes.rebuilds[key] == REBUILDS_TO_WARN:
        text = say("warnings.graph_grows", count=len(new), times=REBUILDS_TO_WARN)
        warn("growth", new[-1].call, text, clue(new[0].call, "adds") + clue(call, "ran"))


def _check_restored(session: Session, initializers: list[Operation], call: Call) -> None:
    """Only a checkpoint can have given the variables values before anything has run."""
    cells = [session.state.cells.get(op.inputs[0]) for op in initializers]
    is_first_plan = not vars(session)["_requests"]
    if is_first_plan and all(cell is not None and cell.value is not None for cell in cells):
        warn("restored", call, say("warnings.initialized_after_restore", variable=initializers[0].inputs[0]))


def _check_restart(notes: GraphNotes, variables: list[SymbolicTensor]) -> None:
    call = call_now()
    key = loops.site_key(call)
    notes.restarts[key] += 1
    if notes.restarts[key] not in (3, RESTARTS_TO_WARN) or not (around := loops.around(call, certain=True)):
        return
    header, is_counting = loops.header(around[0])
    is_training = loops.STEPS.search(header) or (is_counting and notes.restarts[key] == RESTARTS_TO_WARN)
    if loops.is_experiment(around[0]) or not is_training:
        return
    learning = {op.inputs[0] for op in notes.written if operands.is_trainable(op.inputs[0])}
    if not learning <= set(variables):  # Only some are reset, as an accumulator is.
        return
    for step, writes in notes.steps.values():
        undone = [op for op in writes if op.inputs[0] in variables]
        inner = loops.around(step)
        is_each_step = inner[:1] == around[:1]
        is_each_epoch = is_counting and around[0] in inner and "epoch" in header.lower()
        if undone and (is_each_step or is_each_epoch) and not _has_fed_rate(undone[0]):
            text = say("warnings.initializer_in_loop", variable=undone[0].inputs[0])
            warn("restart", call, text, clue(step, "trains"))
            return


def _has_fed_rate(update: Operation) -> bool:
    """One step for each of several learning rates is an experiment."""
    rate = schedules.rate_of(update)
    return rate is not None and any(op.definition is PLACEHOLDER for op in ancestors([rate.op]))
