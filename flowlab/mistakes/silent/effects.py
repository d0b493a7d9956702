"""Operations with effects that run when they were not meant to, or never run though a name holds them."""

import ast

from flowlab.engine.graph import Graph
from flowlab.engine.nodes import Operation
from flowlab.engine.origins.calls import Call
from flowlab.engine.planner import Plan, ancestors
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import SymbolicTensor
from flowlab.explain.naming.names import call_of, called, naming
from flowlab.messages import say
from flowlab.mistakes import reading, when
from flowlab.mistakes.clues import clue, made
from flowlab.mistakes.warning import warn
from flowlab.ops.control_flow.branches import IF
from flowlab.ops.identity import IDENTITY


@when.applied(IF)
def check_branches(cond: Operation) -> None:
    """A branch that only hands on an assignment from outside. Whatever a `cond` captures runs every time."""
    if cond.graph.building_function:
        return
    for branch in (each for each in cond.attrs.values() if isinstance(each, Subgraph)):
        for result in branch.results:
            outside = (result.op.inputs[0] if result.op.definition is IDENTITY else result).captured
            if not isinstance(outside, SymbolicTensor) or outside.op.effect != "writes":
                continue
            if outside.op not in ancestors([cond.inputs[0].op]):
                warn("branch", cond.call, say("warnings.outside_branch", name=outside), made(outside))


def check_dependencies(call: Call) -> None:
    """A `control_dependencies` block, in the source around a call, that builds no op to wait for them."""
    here = reading.excerpt(call)
    if not any("control_dependencies" in line for line in here.syntax.lines):
        return
    for block in here.anywhere(ast.With):
        is_ours = any(reading.word_of(item.context_expr) == "control_dependencies" for item in block.items)
        if is_ours and all(map(_only_names, block.body)):
            name = ast.unparse(getattr(block.body[0], "value", block))
            warn("dependencies", here.at(block), say("warnings.nothing_waits", name=name))


def _only_names(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign | ast.Return) and isinstance(statement.value, ast.Name)


def check_idle_loop(graph: Graph, plan: Plan, loop: ast.AST, call: Call) -> None:
    """A loop over steps or epochs that fetches the loss, while the training step is never so much as named."""
    if sum(reading.word_of(node) in ("run", "eval") for node in ast.walk(loop)) != 1:
        return
    for backward in graph.backward_passes:
        asked, loss = call_of(backward), backward.targets[0]
        step = None if asked is None or called(asked) != "minimize" else asked.result
        if isinstance(step, Operation) and loss in plan.fetches:
            name = naming(step)
            if name.given and name.text.isidentifier() and not reading.excerpt(call).uses(name.text):
                text = say("warnings.step_not_fetched", loss=loss, step=step)
                warn("idle", call, text, clue(asked, "trains"))
