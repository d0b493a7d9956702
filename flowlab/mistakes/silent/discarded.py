"""An operation that is built only to be run, and that no name holds, can never be run."""

from flowlab.engine.nodes import Operation
from flowlab.engine.planner import Plan
from flowlab.engine.static_values import constant_value
from flowlab.explain.naming.names import called, own_sites
from flowlab.messages import say
from flowlab.mistakes import reading, when
from flowlab.mistakes.graph_notes import GraphNotes, notes_of
from flowlab.mistakes.warning import warn
from flowlab.ops.control_flow.tensor_array import WRITE
from flowlab.ops.debugging import ASSERT, PRINT, Assert, Print
from flowlab.ops.variables.access import ASSIGN

_KINDS = {
    "assign": "assign",
    "scatter_": "assign",
    "minimize": "step",
    "apply_gradients": "step",
    Print.__name__: "print",
    "print": "effect",
    "assert_": "effect",
    Assert.__name__: "effect",
}


@when.write_added
@when.applied(PRINT)
def check_added(op: Operation) -> None:
    call = op.call
    if op.graph.outer is not None or op.graph.building_function or not op.inputs or _kind(op) is None:
        return
    if op.definition is ASSIGN and not op.inputs[0].users[1:]:  # The initializer of an optimizer's slot.
        return
    if op.definition is ASSERT and constant_value(op.inputs[0]) is not None:  # It is settled already.
        return
    notes = notes_of(op.graph)
    if call in notes.discarded or not reading.is_discarded(own_sites(call)):
        return
    if reading.excerpt(call).keyword("name"):  # It can be fetched by its name.
        return
    notes.discarded[call] = op
    if notes.has_run:  # Between runs there may be no new plan to wait for.
        _warn(op)


@when.applied(WRITE)
def check_array_write(op: Operation) -> None:
    """In a graph, writing to a TensorArray gives a new one, and leaves the old one as it was."""
    if called(op.call) == "write" and reading.is_discarded(own_sites(op.call)):
        warn("never run", op.call, say("warnings.write_discarded"))


def check_lost(notes: GraphNotes, plan: Plan) -> None:
    """Warn of a lost operation once a run goes on without it, and uses what it would have touched."""
    for call, op in list(notes.discarded.items()):
        if op in plan.operations:
            del notes.discarded[call]
        elif _kind(op) == "effect" or op.inputs[0] in plan.used or op.inputs[0] in plan.fetches:
            del notes.discarded[call]
            _warn(op)


def _kind(op: Operation) -> str | None:
    function = called(op.call)
    return next((kind for start, kind in _KINDS.items() if function.startswith(start)), None)


def _warn(op: Operation) -> None:
    text = say(f"warnings.{_kind(op)}_never_run", function=called(op.call), subject=op.inputs[0])
    warn("never run", op.call, text)
