"""The lines that train a variable, and that set its learning rate.

They are found by following the program from the call under way. Where that leaves a doubt, no line is given.
"""

import ast
import re
from collections.abc import Iterator, Sequence

from flowlab.engine.origins.calls import Call
from flowlab.engine.planner import Plan
from flowlab.engine.tensors import Tensor
from flowlab.explain.naming.source import SourcePlace
from flowlab.mistakes import reading
from flowlab.mistakes.clues import Clue, clue
from flowlab.mistakes.reading import Excerpt
from flowlab.ops.variables.variable import Variable

_STEPS = "apply_gradients", "minimize", "assign_sub"
_SETS_RATE = re.compile(r"Optimizer\(|optimizers\.\w+\(|^\s*(lr|rate|learn\w*)\s*=")
_MOST_NAMES_BETWEEN = 3  # From `sess.run(train)` to `train`, to `optimizer`, to `rate`.


def training_clues(handle: Tensor, plan: Plan | None, now: Call) -> list[Clue]:
    """For a variable, the plan that is running, if any, and the learner's call."""
    stack = list(reading.excerpts_outwards(now))
    steps = _in_graph(handle, plan) or _in_source(handle, stack)
    if not stack or len({step.node for step in steps}) > 1:
        return []
    trains = [each for step in steps[:1] for each in clue(step.place(step.node), "trains")]
    rates = _rate_lines([*steps[:1], *stack], running=stack[-1].place(stack[-1].node))
    return [*clue(next(rates, None), "rate"), *trains]


def _in_graph(handle: Tensor, plan: Plan | None) -> list[Excerpt]:
    """The variable's writes in this run, or else its optimizers' updates in other runs."""
    writes = [op for op in getattr(handle, "users", ()) if op.effect == "writes"]
    running = [op for op in writes if plan and op in plan.operations]
    steps = (reading.excerpt(op.call) for op in running or writes if running or op.has("optimizes"))
    return [step for step in steps if step]


def _in_source(handle: Tensor, stack: Sequence[Excerpt]) -> list[Excerpt]:
    """The steps in the nearest loop or function that has any, with the functions that it calls."""
    for here in stack:
        if reading.word_of(here.node) in _STEPS and _may_train(here, handle):
            return [here]
        for block in here.enclosing(*reading.LOOPS, ast.FunctionDef):
            called = reading.words_in(block)
            parts = [block, *(each for each in here.anywhere(ast.FunctionDef) if each.name in called)]
            calls = (here.at(call) for part in parts for call in reading.within(part, ast.Call))
            if steps := [x for x in calls if reading.word_of(x.node) in _STEPS and _may_train(x, handle)]:
                return steps
            if isinstance(block, ast.FunctionDef):
                break
    return []


def _may_train(step: Excerpt, handle: Tensor) -> bool:
    """Not if it names variables, and only others."""
    values = [value for _, value in step.values(step.node)]
    held = (x for value in values for x in (value if type(value) in (list, tuple) else [value]))
    handles = [x.edge for x in held if isinstance(x, Variable)]
    return not handles or any(each.key == handle.key for each in handles)


def _rate_lines(starts: Sequence[Excerpt], running: SourcePlace) -> Iterator[SourcePlace]:
    """The lines that set a rate, among these calls and the statements behind their names, nearest first."""
    found = [(here, here.place(here.node), here.node) for here in starts]
    for _ in range(_MOST_NAMES_BETWEEN + 1):
        yield from (place for _, place, _ in found if _SETS_RATE.search(place.text))
        found = [
            (here, *setting)
            for here, place, node in found
            for name in sorted(reading.names_in(node) - _parameters(here.at(node)))
            for setting in _settings(here.at(node), name, place, running)[-1:]
        ]


def _parameters(here: Excerpt) -> set[str]:
    functions = here.enclosing(ast.FunctionDef)
    return {each.arg for function in functions for each in reading.within(function.args, ast.arg)}


def _settings(
    use: Excerpt, name: str, place: SourcePlace, running: SourcePlace
) -> list[tuple[SourcePlace, ast.AST]]:
    """What has assigned to a name, or compiled the model of that name, by the time of a use of it."""
    compiles = (x for x in use.anywhere(ast.Call) if use.at(x).callee == f"{name}.compile")
    found: list[tuple[SourcePlace, ast.AST]] = [
        *use.assignments(name),
        *((use.place(x), x) for x in compiles),
    ]
    functions = use.enclosing(ast.FunctionDef)
    visible = [x for x in found if set(use.at(x[1]).enclosing(ast.FunctionDef)) <= set(functions)]
    local = [x for x in visible if use.at(x[1]).enclosing(ast.FunctionDef)]
    limit = running if functions and not local else place  # A function reads a global when it is called.
    return sorted((x for x in local or visible if x[0].order < limit.order), key=lambda x: x[0].order)
