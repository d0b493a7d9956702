"""Learning rates that were meant to change during training, and do not."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import Any

from flowlab.engine.nodes import Operation
from flowlab.engine.origins.calls import Call, current_call
from flowlab.engine.planner import Plan, ancestors
from flowlab.engine.primitives import PLACEHOLDER
from flowlab.engine.run.session import Session
from flowlab.engine.tensors import SymbolicTensor
from flowlab.explain.naming.names import called, naming
from flowlab.messages import say
from flowlab.mistakes import loops, reading, when
from flowlab.mistakes.call_stack import call_now
from flowlab.mistakes.clues import clue, made
from flowlab.mistakes.warning import warn
from flowlab.ops.variables.access import VARIABLE_V2

STEPS_TO_WARN = 3  # One or two steps may be an illustration.

_SCHEDULES = re.compile(r"_decay|piecewise_constant|LearningRateSchedule")
_OPTIMIZERS = re.compile(r"\w*Optimizer|SGD|Adam\w*|Nadam|RMSprop|Adagrad|Adadelta|Ftrl")
_RATES = re.compile(r"(?<![a-z])lr(?![a-z])|learn\w*rate|^(decayed_)?rate$", re.IGNORECASE)
_SHOWING = ("print", "format", "append", "info", "write")


def rate_of(update: Operation) -> SymbolicTensor | None:
    """The learning rate of an op that applies a gradient."""
    names = list(update.definition.inputs)
    return update.inputs[names.index("lr")] if "lr" in names else None


@when.each_run
def watch_rates(session: Session, plan: Plan) -> Iterator[None]:
    """Look at the rates of a training step, once it is plain that it is being run in earnest."""
    updates = {op.call: op for op in plan.operations if op.effect == "writes" and rate_of(op) is not None}
    for _ in range(STEPS_TO_WARN - 1) if updates else ():
        yield
    for update in updates.values():
        rate = rate_of(update)
        assert rate is not None
        making = ancestors([rate.op])
        is_fed = any(op.outputs[0] in plan.feeds for op in making if op.outputs)
        if is_fed or any(op.definition is PLACEHOLDER or op.definition.opaque for op in making):
            continue
        if any(op.definition is VARIABLE_V2 for op in making):
            _check_clock(session, update, making)
        elif schedule := next((op.call for op in making if _is_schedule(op)), None):
            if not loops.around(schedule):  # Its step is a Python number, which only a loop could renew.
                facts = {"schedule": called(schedule), "function": called(update.call)}
                text = say("training_warnings.clock_is_a_number", **facts)
                warn("schedule", schedule, text, clue(update.call, "trains"))
        else:
            _check_unused_schedule(update)
            _check_changed_name(update.call, "training_warnings.rate_changed_in_graph")


def _is_schedule(op: Operation) -> bool:
    return bool(_SCHEDULES.search(op.call.function))


def _check_clock(session: Session, update: Operation, making: Sequence[Operation]) -> None:
    """A rate that follows a counter, which nothing counts in."""
    handles, now = [op.outputs[0] for op in making if op.definition is VARIABLE_V2], call_now()
    if any(_may_change(handle, now) for handle in handles):
        return
    has_schedule = any(map(_is_schedule, making))
    for handle in handles:
        value = session.state.cell(handle).value
        if handle.dims == () and value == 0 and (has_schedule or handle.dtype.is_integer):
            text = say("training_warnings.clock_stands", clock=handle, function=called(update.call))
            warn("schedule", update.call, text, made(handle) + clue(now, "ran"))
            return


def _may_change(handle: SymbolicTensor, now: Call) -> bool:
    """Whether the graph can write to a variable, or the source may yet make it."""
    variable: Any = handle.variable
    writers = [op for op in handle.users if op.effect == "writes" and op is not variable.initializer]
    if any("Saver" not in op.call.function for op in writers):
        return True
    name = naming(handle).text
    for here in reading.excerpts_outwards(now):
        is_known = name.isidentifier() and bool(here.assignments(name))
        for node in (x for x in here.anywhere(ast.Call) if re.match("assign|load$", reading.word_of(x))):
            # In a function, the variable may go by another name.
            if not is_known or not here.at(node).is_global or name in reading.names_in(node):
                return True
    return False


def _check_unused_schedule(update: Operation) -> None:
    """A decaying rate that no optimizer takes, while this one has a fixed rate."""
    operations = update.graph.operations
    if any(op.call is not update.call and rate_of(op) is not None for op in operations):
        return
    for call in {op.call: None for op in operations if _is_schedule(op)}:
        rate = call.result
        is_rate = isinstance(rate, SymbolicTensor) and naming(rate).given and _RATES.search(naming(rate).text)
        if is_rate and all(op.has("summarizes") for op in rate.users):
            warn("schedule", update.call, say("training_warnings.schedule_unused", rate=rate), made(rate))


def _check_changed_name(made_at: Call, key: str, **facts: Any) -> None:
    """A Python number that an optimizer was made with, and that the training loop goes on to change."""
    there = reading.excerpt(made_at)
    making = [there.at(n) for n in ast.walk(there.scope) if _OPTIMIZERS.fullmatch(reading.word_of(n))]
    rates = [x for each in making for x in (*each.args[:1], *each.keyword("learning_rate"))]
    name = next((rate.id for rate in rates if isinstance(rate, ast.Name)), None)
    if len(making) != 1 or name is None:
        return
    for here in reading.excerpts_outwards(call_now()):
        shares_names = here.scope is there.scope or (here.is_global and there.is_global)
        around = here.enclosing(ast.For, ast.While)
        if not shares_names or not around or making[0].node in ast.walk(loop := around[-1]):
            continue
        assignments = reading.within(loop, ast.Assign, ast.AugAssign)
        changes = [each for each in assignments if name in reading.targets_of(each)]
        is_number = isinstance(here.value(ast.Name(name)), float)
        if changes and is_number and not _is_passed_on(name, here.at(loop), changes):
            clues = clue(there.place(making[0].node), "rate")
            warn("schedule", here.at(changes[0]), say(key, name=name, **facts), clues)


def _is_passed_on(name: str, loop: reading.Excerpt, changes: Sequence[ast.AST]) -> bool:
    """Whether a loop does more with a name than change it and show it. So may any function of the learner's."""
    later = (use for use in loop.uses(name) if loop.node in use.around() or use.scope is not loop.scope)
    return not all(any(x in changes or reading.word_of(x) in _SHOWING for x in use.around()) for use in later)


@when.first_step
def check_first_step(optimizer: Any, variables: Sequence[Any]) -> None:
    made_at = optimizer._iterations.own.call
    if made_at is None:
        return
    names = reading.targets_of(reading.excerpt(made_at).statement)
    if names and not callable(optimizer._learning_rate):
        _check_changed_name(made_at, "training_warnings.rate_changed", optimizer=names[0])
    _check_made_anew(optimizer, variables[0], made_at)


def _check_made_anew(optimizer: Any, variable: Any, made_at: Call) -> None:
    """A new optimizer for every step on the same variables, though it has something to remember."""
    is_scheduled = hasattr(optimizer._learning_rate, "get_config")
    if not (is_scheduled or len(optimizer.variables) > 2):
        return
    key, now = loops.site_key(made_at), call_now()
    earlier, steps, last = vars(variable.edge).get("first_steps", (None, 0, None))
    # The one before must have taken a single step, or this is a loop over runs of training.
    steps = steps + 1 if earlier == key and last.is_eager and last.edge.value.value == 1 else 1
    vars(variable.edge)["first_steps"] = key, steps, optimizer._iterations.own
    for loop in loops.around(now)[:1] if steps == STEPS_TO_WARN else ():
        words, is_counting = loops.header(loop)
        is_unpacking = isinstance(getattr(loop, "target", None), ast.Tuple)
        is_steps = is_counting or is_unpacking or loops.STEPS.search(words)
        if is_steps and not loops.is_experiment(loop) and "assign" not in reading.words_in(loop):
            key = "schedule_restarts" if is_scheduled else "optimizer_forgets"
            warn("schedule", made_at, say(f"training_warnings.{key}"), clue(current_call(), "trains"))
