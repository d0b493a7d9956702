"""What goes wrong because a cell has run twice, and the graph holds everything from both runs."""

import re
from typing import Any

from flowlab.engine.nodes import Operation
from flowlab.engine.planner import Plan, ancestors
from flowlab.engine.tensors import SymbolicTensor
from flowlab.explain.naming.names import called, name_of
from flowlab.explain.naming.source import written_at
from flowlab.mistakes.clues import clue
from flowlab.mistakes.diagnosis import Diagnosis, examines
from flowlab.ops.collection_keys import GraphKeys


def explain_stale(diagnosis: Diagnosis, plan: Plan, stale: SymbolicTensor, fed: SymbolicTensor) -> None:
    """A run needs a placeholder, and is fed another of the same name."""
    user = next((op for op in plan.operations if stale in op.inputs), stale.op)
    needing = [op for op in plan.operations if op.position > fed.op.position > stale.op.position]
    # What was built after the new placeholder and still needs the old one would only be built so again.
    joining = next((op for op in needing if _is_gathering(op, stale, fed)), None)
    diagnosis.clues += clue(fed.call, "made_again", name=fed)
    if joining is None:
        diagnosis.reword("errors.stale_placeholder", user=user)
        diagnosis.clues += clue(user.call, "uses_earlier")
    else:
        is_merging = called(joining.call) == "merge_all"
        diagnosis.reword("errors.stale_summaries" if is_merging else "errors.stale_collection")
        diagnosis.suggest("errors.reset_first")
        diagnosis.clues += clue(joining.call, "gathers")


def _is_gathering(op: Operation, stale: SymbolicTensor, fed: SymbolicTensor) -> bool:
    """Whether it takes nodes of the earlier run from a collection, where running a cell again only adds more."""
    graph = op.graph
    members = (each for key in graph.get_all_collection_keys() for each in graph.get_collection(key))
    collected = {getattr(x, "op", x) for x in members if isinstance(x, SymbolicTensor | Operation)}
    older = (each for each in op.prerequisites() if each.position < fed.op.position)
    return stale.op in ancestors(each for each in older if each in collected)


@examines("saving.missing_variable")
def _missing_variable(diagnosis: Diagnosis) -> None:
    """The second `tf.Variable` of a line is named `Variable_1`, which a checkpoint of the first run lacks."""
    session, name = diagnosis.session, diagnosis.facts["name"]
    if session is None:
        return
    variables = {each.op.name: each for each in session.graph.get_collection(GraphKeys.GLOBAL_VARIABLES)}
    if (variable := variables.get(name)) is None:
        return
    diagnosis.blame(variable)
    if twins := [each for each in variables.values() if _is_earlier_twin(each, variable)]:
        diagnosis.reword("errors.restored_twin", variable=variable)
        diagnosis.suggest("errors.reset_first")
        diagnosis.clues += clue(twins[0].call, "made_first")
    else:
        diagnosis.reword("errors.not_saved", variable=variable)


def _is_earlier_twin(first: Any, second: Any) -> bool:
    """Whether an earlier run of the same code made it, so that the second had to be numbered."""
    lines = [(place := written_at(each.call)) and place.text for each in (first, second)]
    stems = {re.sub(r"_\d+(?=/|$)", "", each.op.name) for each in (first, second)}
    is_alike = len(stems) == 1 and (name_of(first) == name_of(second) or lines[0] == lines[1])
    is_earlier = is_alike and first.op.position < second.op.position
    return is_earlier and first.call.sites[-1][0] is not second.call.sites[-1][0]
