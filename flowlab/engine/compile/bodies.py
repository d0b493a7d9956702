"""The graphs inside a loop, a branch or a call. Each goes through the passes by itself."""

from typing import TYPE_CHECKING, NamedTuple

from flowlab.engine.compile.listing import Instruction, Listing
from flowlab.engine.shapes import Dims

if TYPE_CHECKING:
    from flowlab.engine.run.program import Program
    from flowlab.engine.subgraph import Subgraph


class Body(NamedTuple):
    graph: "Subgraph"
    program: "Program"
    fed_dims: list[Dims]


def bodies(plan: Listing, op: Instruction) -> dict[str, Body]:
    """What an instruction runs, by the names of its attributes."""
    found = {}
    for name, graph in op.attrs.items() if op.definition.saves else ():
        if name != "save":
            # A loop's test has no gradient, so nothing of it is saved.
            program = graph.saving_program if op.attrs.get("save", True) and name != "cond" else graph.program
            arguments = op.inputs[len(op.inputs) - len(graph.inputs) :]
            found[name] = Body(graph, program, list(map(plan.shape, arguments)))
    return found
