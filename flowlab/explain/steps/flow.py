"""What a `cond` or a `while_loop` did: which branch it took, or the values in each iteration."""

from flowlab.engine.nodes import Node, Operation
from flowlab.engine.run.recording import Recording
from flowlab.engine.tensors import SymbolicTensor
from flowlab.explain.outline.ownership import bodies_of
from flowlab.explain.runs.outlined import NOT_COMPUTED, OutlinedRun, spelt
from flowlab.explain.runs.results import array_in, runs_of
from flowlab.explain.wording import code
from flowlab.messages import say
from flowlab.ops.control_flow.branches import IF
from flowlab.scene.blocks import Block, Column, Row, Table, Text

MOST_ITERATIONS = 10


def flow_blocks(op: Operation, outlined: OutlinedRun) -> list[Block]:
    recordings = outlined.results.inner.get(op, [])
    runs = {name: runs_of(body, recordings) for name, body in bodies_of(op).items()}
    if "body" not in runs:
        return [Text(choice_text(op, name)) for name, taken in runs.items() if taken]
    body, iterations = bodies_of(op)["body"], runs["body"]
    count = len(iterations) + outlined.results.dropped.get(op, 0) // len(runs)
    shown = iterations[:MOST_ITERATIONS]
    rows = tuple(
        Row(code(outlined.name(parameter)), tuple(_cell(parameter, each) for each in shown), "forward")
        for parameter in body.parameters
    )
    columns = tuple(Column(str(number + 1)) for number in range(len(shown)))
    text = Text(say("steps.loop", count=count, drawn=len(iterations)) if count else say("steps.no_loop"))
    return [text, Table(columns, rows, say("steps.iteration"))] if shown else [text]


def choice_text(holder: Node, branch: str) -> str:
    return say(f"steps.{branch}") if holder.definition is IF else say("steps.branch", branch=branch)


def _cell(tensor: SymbolicTensor, recording: Recording) -> str:
    value = array_in(recording.values.get(tensor))
    return code(NOT_COMPUTED.text if value is None else spelt(value))
