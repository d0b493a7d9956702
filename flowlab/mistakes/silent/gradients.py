"""Gradients that came back as None: when that is a mistake, and what to say if it leads to an error."""

import ast
import re
from types import FrameType

from flowlab.engine.backward import Backward
from flowlab.engine.context import context
from flowlab.engine.origins.calls import Call, current_call
from flowlab.engine.planner import ancestors
from flowlab.engine.tensors import EagerTensor, SymbolicTensor, Tensor
from flowlab.engine.values import Value
from flowlab.explain.blockers import Blocker, blocker_of
from flowlab.explain.naming.names import called, name_of, naming
from flowlab.explain.naming.source import SourcePlace
from flowlab.messages import say
from flowlab.mistakes import operands, reading, when
from flowlab.mistakes.call_stack import frame_of
from flowlab.mistakes.clues import Clue, clue, made
from flowlab.mistakes.diagnosis import Diagnosis
from flowlab.mistakes.silent import broadcasts, training
from flowlab.mistakes.silent.leaving_tapes import escape_of
from flowlab.mistakes.warning import warn

ASKING = frozenset({"gradient", "gradients", "compute_gradients"})

_MOST_BLOCKERS = 8
_LINES_TO_A_TEST = 6
_ALWAYS_WRONG = ("integer_source", "integer_cast", "no_slope", "assigned", "not_watched", "outside_tape")
_UNCONNECTED = ("not_used", "off_tape", "no_path")
_ON_PURPOSE = re.compile(r"stop_recording|watch_accessed_variables|tape\.reset\(|stop_gradient")

_latest_with_none: Backward | None = None
_asked_at: Call | None = None


@when.each_backward_pass
def note_pass(backward: Backward) -> None:
    global _latest_with_none, _asked_at
    _asked_at = context.call
    _latest_with_none = backward if type(None) in map(type, backward.gradients) else None


@when.differentiated
def check_model(backward: Backward) -> None:
    """What a session's plan is checked for, on a tape."""
    if backward.targets and _is_on_tape(backward):
        broadcasts.check_broadcasts(backward.nodes, lambda x: x.dims)
        training.check_symmetry(backward.nodes, _eager_value)


def _is_on_tape(backward: Backward) -> bool:
    return hasattr(backward, "unwatched")


def _eager_value(handle: Tensor) -> Value:
    edge = handle if handle.variable is None else handle.variable.edge
    return edge.value.value if isinstance(edge, EagerTensor) else None


def latest_blockers() -> list[Blocker]:
    """What blocked the gradients that were last asked for."""
    backward = _latest_with_none
    if backward is None or not backward.targets:
        return []
    lost = [x for x, gradient in zip(backward.sources, backward.gradients, strict=True) if gradient is None]
    return [blocker_of(backward, source) for source in lost[-_MOST_BLOCKERS:]]


def blame(diagnosis: Diagnosis, blocker: Blocker) -> None:
    """Follow an error's text with the reason for the missing gradient behind it."""
    is_labels = blocker.kind == "stopped" and "entropy" in called(blocker.call)
    reason, clues = _reason(blocker, _escape(blocker, diagnosis.frame))
    diagnosis.fix = say("errors.labels_swapped") if is_labels else reason
    diagnosis.clues += clues
    diagnosis.culprits += [blocker.node or blocker.source, blocker.target]


@when.gradient_is_none
def check_nones(backward: Backward) -> None:
    call = current_call()
    here, frame = reading.excerpt(call), frame_of(call)
    if called(call) not in ("gradient", "gradients") or _expects_none(here):
        return
    is_steered = _ON_PURPOSE.search("\n".join(here.syntax.lines))
    are_all = all(gradient is None for gradient in backward.gradients)
    for blocker in latest_blockers():
        escape = _escape(blocker, frame)
        if blocker.kind == "integer_source" and not (are_all or _is_used(blocker.source, backward)):
            continue  # Such as a step counter, among all the variables.
        if escape or _is_wrong(blocker, suspicious=are_all and not is_steered):
            reason, clues = _reason(blocker, escape)
            text = say("warnings.gradient_none", source=blocker.source, target=blocker.target, reason=reason)
            found = operands.find(blocker.source, here.values(here.node))
            if found and not naming(blocker.source).given:
                text = text.replace(name_of(blocker.source), found[0])
            warn("none", call, text, clues)
            return


def _is_used(source: Tensor, backward: Backward) -> bool:
    return any(x.key == source.key for node in backward.nodes for x in node.inputs)


def _is_wrong(blocker: Blocker, *, suspicious: bool) -> bool:
    """One None among several gradients is common, and a derivative's own derivative may well be None."""
    if blocker.kind in _ALWAYS_WRONG:
        return blocker.node is None or not blocker.node.has("measures")
    is_derivative = called(blocker.target.call) in ASKING
    return suspicious and blocker.kind in (*_UNCONNECTED, "not_trainable") and not is_derivative


def _escape(blocker: Blocker, frame: FrameType | None) -> tuple[str, SourcePlace] | None:
    backward, here = _latest_with_none, reading.excerpt(_asked_at)
    if blocker.kind in _UNCONNECTED and backward is not None and _is_on_tape(backward) and here:
        return escape_of(backward, blocker.source, here, frame)
    return None


def _reason(blocker: Blocker, escape: tuple[str, SourcePlace] | None) -> tuple[str, list[Clue]]:
    ends = made(blocker.source) + made(blocker.target)
    if escape is not None:
        sentence, place = escape
        return sentence, clue(place, "blocks") + ends
    if _is_swapped(blocker):
        return say("warnings.gradient_swapped", source=blocker.source, target=blocker.target), ends
    if blocker.kind == "not_watched" and _was_a_variable(blocker.source):
        return say("warnings.variable_replaced", name=blocker.source), ends
    blocking = [] if blocker.node is None else clue(blocker.call, "blocks")
    return blocker.sentence(), [*blocking, *ends]


def _was_a_variable(tensor: Tensor) -> bool:
    """Whether its name stood for a variable until a line such as `w = w - step`."""
    found = reading.excerpt(tensor.call).assignments(name_of(tensor))
    return len(found) > 1 and "Variable" in reading.words_in(found[0][1])


def _expects_none(here: reading.Excerpt) -> bool:
    """Whether the program tests for None right afterwards."""
    line = getattr(here.node, "lineno", 0)
    tests = (x for x in reading.within(here.scope, ast.Compare) if ast.unparse(x.comparators[0]) == "None")
    return any(line <= test.lineno <= line + _LINES_TO_A_TEST for test in tests)


def _is_swapped(blocker: Blocker) -> bool:
    source, target = blocker.source, blocker.target
    if isinstance(source, SymbolicTensor) and isinstance(target, SymbolicTensor):
        return blocker.kind == "no_path" and target.op in ancestors([source.op])
    return target.variable is not None and source.variable is None and source.call is not None
