"""An error on its way to the learner gains its cause, its fix and their lines, and loses flowlab's frames."""

from types import TracebackType

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.context import context
from flowlab.engine.errors import OpError, OutOfRangeError
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.origins.calls import Call
from flowlab.engine.tensors import Operand, SymbolicTensor
from flowlab.explain.naming.names import called
from flowlab.folders import import_each
from flowlab.messages import say
from flowlab.mistakes import errors
from flowlab.mistakes.call_stack import call_at, frame_of, learners_entries
from flowlab.mistakes.clues import clue, distinct
from flowlab.mistakes.diagnosis import Diagnosis, examiners
from flowlab.mistakes.errors import pipelines, upstream
from flowlab.mistakes.errors.arguments import explain_arguments
from flowlab.mistakes.errors.python_errors import explain_pythons_error
from flowlab.ops.variables.access import READ

_MOST_CLUES = 5

import_each(errors)


def explain(error: Exception, call: Call) -> None:
    """Explain an error that is leaving a call. One that flowlab did not raise on purpose is left as it is."""
    if isinstance(error, OutOfRangeError):  # That is how a data set ends, so a loop may catch thousands.
        return
    if isinstance(error, RecursionError):  # There is no room left on the stack to look into it.
        return
    if "diagnosis" not in vars(error):
        diagnosis = Diagnosis.of(error, call, frame_of(call))
        is_known = diagnosis.key or isinstance(error, OpError)
        if not (is_known or pipelines.examine_mapped_function(diagnosis) or explain_arguments(diagnosis)):
            return
        _examine(diagnosis)
        conclude(diagnosis)
    error.__traceback__ = without_library(error.__traceback__)


def explain_uncaught(error: BaseException) -> Diagnosis | None:
    """Explain an error that is about to be shown, wherever it was raised, if flowlab has a part in it."""
    entries = learners_entries(error.__traceback__)
    if "diagnosis" not in vars(error) and entries:
        last = entries[-1]
        diagnosis = Diagnosis.of(error, call_at((last.tb_frame.f_code, last.tb_lasti)), last.tb_frame)
        if diagnosis.key or isinstance(error, OpError):
            _examine(diagnosis)
        elif not (explain_pythons_error(diagnosis) or explain_arguments(diagnosis)):
            return None
        conclude(diagnosis)
    known: Diagnosis | None = vars(error).get("diagnosis")
    if known is not None:
        error.__traceback__ = without_library(error.__traceback__)
    return known


def without_library(traceback: TracebackType | None) -> TracebackType | None:
    """A copy of a traceback with only the learner's frames."""
    kept = None
    for entry in reversed(learners_entries(traceback)):
        kept = TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return kept


def _examine(diagnosis: Diagnosis) -> None:
    things = [fact for fact in diagnosis.facts.values() if isinstance(fact, Operand | Node)]
    node = diagnosis.node or (None if things else vars(diagnosis.error).get("under_way", [None])[-1])
    if things:  # The engine knew only the names that things were made under.
        diagnosis.reword(diagnosis.key)
    if things and isinstance(node, Operation) and upstream.blame_inputs(diagnosis, node):
        things = [*diagnosis.facts.values(), *diagnosis.culprits]
    elif diagnosis.key in examiners:
        examiners[diagnosis.key](diagnosis)
    if isinstance(node, Node) and isinstance(diagnosis.error, OpError):
        if not things:
            things = _say_inputs(diagnosis, node)
        if node.call is not diagnosis.call and node.inputs and node.definition is not READ:
            diagnosis.culprits.insert(0, node)
            diagnosis.clues[:0] = clue(upstream.forward_of(node).call, "built")
    for thing in things:
        diagnosis.blame(thing)


def _say_inputs(diagnosis: Diagnosis, node: Node) -> list[Operand | Node]:
    """A kernel knows only numbers, so its complaint is followed by the names of what it was given."""
    given = [x for x in (*context.arguments[0], *context.arguments[1].values()) if isinstance(x, np.ndarray)]
    named = {name.text: x for x in node.inputs[:4] if (name := diagnosis.name_of(x)).given}
    dims: dict[str, shapes.Dims] = {text: x.shape for x in given if (text := diagnosis.name_for(x))}
    dims |= {text: x.dims for text, x in named.items()}
    if dims:
        inputs = [f"`{name}` {shapes.spell(each)}" if each else f"`{name}`" for name, each in dims.items()]
        diagnosis.text += " " + say("errors.inputs", inputs=", ".join(inputs))
    return list(named.values())


def conclude(diagnosis: Diagnosis) -> None:
    error = diagnosis.error
    diagnosis.stage = _stage(diagnosis)
    is_run = diagnosis.stage == "running"
    own = clue(diagnosis.call, "ran" if is_run else "yours")
    others = [x.respelt(diagnosis.frame) for x in distinct([*own, *diagnosis.clues])[len(own) : _MOST_CLUES]]
    diagnosis.clues = [*sorted(others, key=lambda each: each.place.order), *own]
    vars(error)["diagnosis"] = diagnosis
    message = " ".join(filter(None, (diagnosis.text, diagnosis.fix)))
    # A message about a name quotes it as it was typed.
    is_about_a_name = diagnosis.key.startswith(("missing.", "arguments."))
    error.args = (message if is_about_a_name else diagnosis.respelt(message),)
    for each in diagnosis.clues if others or is_run else ():  # Alone, the line is in the traceback already.
        error.add_note(str(each))
    if diagnosis.repair:
        place, line = diagnosis.repair
        error.add_note(str(*clue(place._replace(text=line), "repair")))


def _stage(diagnosis: Diagnosis) -> str:
    if called(diagnosis.call) in ("run", "eval", "trace"):
        return "running"
    for edge in (x.edge for x in diagnosis.culprits if isinstance(x, Operand)):
        if isinstance(edge, SymbolicTensor):
            return "tracing" if edge.graph.building_function else "building"
    return ""
