"""Why a session refused a run. The engine says what it found, and these look for what the learner did."""

import ast
from typing import Any

import numpy as np

from flowlab.engine.nodes import Operation
from flowlab.engine.primitives import PLACEHOLDER
from flowlab.engine.run.session import Session
from flowlab.engine.tensors import HasValue, Operand, SymbolicTensor
from flowlab.explain.naming.names import called, name_of, naming
from flowlab.explain.wording import listed
from flowlab.mistakes import reading, spelling
from flowlab.mistakes.clues import clue
from flowlab.mistakes.diagnosis import Diagnosis, examines
from flowlab.mistakes.errors import cells_run_twice
from flowlab.mistakes.silent import gradients
from flowlab.ops.variables.access import ASSIGN


@examines("session.not_fed")
def _not_fed(diagnosis: Diagnosis) -> None:
    placeholder, plan = diagnosis.facts["placeholder"], diagnosis.plan
    if plan is None:
        return
    name = naming(placeholder)
    twins = [feed for feed in plan.feeds if name.given and name_of(feed) == name.text]
    if twins:
        cells_run_twice.explain_stale(diagnosis, plan, placeholder, twins[0])
        return
    _say_how_to_feed(diagnosis, placeholder)
    unfed = (op.outputs[0] for op in plan.operations if op.definition is PLACEHOLDER)
    assigners = (called(op.call).lower() for op in plan.operations if op.definition is ASSIGN)
    if any(word.endswith("variable") for word in assigners):
        diagnosis.suggest("errors.initial_value_needs_feed")
    elif others := [name_of(x) for x in unfed if x is not placeholder]:
        diagnosis.suggest("errors.also_unfed", names=listed(others))


def _say_how_to_feed(diagnosis: Diagnosis, placeholder: SymbolicTensor) -> None:
    """Its name where it was made, such as `self.x`, may mean nothing or something else where it is run."""
    if diagnosis.frame is None or spelling.scope_of(diagnosis.frame).get(name_of(placeholder)) is placeholder:
        return
    key = spelling.name_in_frame(placeholder, diagnosis.frame) or f'"{placeholder.name}"'
    diagnosis.reword("errors.not_fed_by_name", key=key)


@examines("session.bad_fetch")
def _bad_fetch(diagnosis: Diagnosis) -> None:
    fetch = diagnosis.facts["fetch"]
    name = diagnosis.name_for(fetch)
    if isinstance(fetch, HasValue):
        diagnosis.reword("errors.eager_fetch", name=name or name_of(fetch))
    elif callable(fetch):
        diagnosis.reword("errors.function_fetched", name=name or getattr(fetch, "__name__", "f"))
    elif hasattr(fetch, "make_one_shot_iterator"):
        diagnosis.reword("errors.dataset_fetched", name=name or "dataset")
    elif hasattr(fetch, "minimize"):
        diagnosis.reword("errors.optimizer_fetched", name=name or "optimizer")
    elif name is not None and explain_overwritten(diagnosis, name, fetch):
        return
    elif fetch is None:
        explain_none(diagnosis, "errors.none_fetched")
    elif isinstance(fetch, np.ndarray | np.generic | int | float):
        diagnosis.reword("errors.value_fetched", name=name or diagnosis.facts["shown"])


def explain_overwritten(diagnosis: Diagnosis, name: str, value: Any) -> bool:
    """Whether a name that stood for a tensor was given another value, as by `loss = sess.run(loss)`."""
    found, line = diagnosis.written.assignments(name), getattr(diagnosis.written.node, "lineno", 0)
    by_runs = [place for place, statement in found if _takes_result(statement)]
    is_reused = len(found) > 1 or any(place.line == line for place in by_runs)
    if not is_reused or (not by_runs and "placeholder" not in reading.words_in(found[0][1])):
        return False
    kind = "None" if value is None else type(value).__name__
    key = "errors.overwritten" if by_runs else "errors.placeholder_overwritten"
    diagnosis.reword(key, name=name, type=kind)
    diagnosis.clues += clue(by_runs[-1] if by_runs else found[-1][0], "overwritten", name=name)
    return True


def _takes_result(statement: ast.AST) -> bool:
    return not isinstance(statement, ast.For) and bool(reading.words_in(statement) & {"run", "eval"})


@examines("session.no_such_fetch")
def _named_fetch(diagnosis: Diagnosis) -> None:
    """Text or bytes were taken for the name of a tensor, but they may be what a summary or a string gave."""
    fetch = diagnosis.facts["name"]
    if (name := diagnosis.name_for(fetch)) is not None:
        explain_overwritten(diagnosis, name, fetch)


@examines("session.no_default")
def _no_default(diagnosis: Diagnosis) -> None:
    match diagnosis.written.node:
        case ast.Call(func=ast.Attribute(value=fetch, attr="run" | "eval")):
            diagnosis.reword(diagnosis.key, fetch=diagnosis.written.text(fetch))


@examines("session.fetch_as_feeds")
def _second_fetch(diagnosis: Diagnosis) -> None:
    if fetches := diagnosis.written.args:
        diagnosis.suggest("errors.fetches_in_a_list", fetches=", ".join(map(ast.unparse, fetches)))


@examines("session.feeds_not_a_dict")
def _feeds_not_a_dict(diagnosis: Diagnosis) -> None:
    if diagnosis.facts["type"] == "set":
        diagnosis.suggest("errors.comma_for_colon")


@examines("session.feed_dtype")
def _unusable_feed(diagnosis: Diagnosis) -> None:
    if "inhomogeneous" in str(diagnosis.error.__context__):
        diagnosis.suggest("errors.ragged_feed")


@examines("values.none")
def explain_none(diagnosis: Diagnosis, key: str = "errors.none_given") -> None:
    """Say which name is None, and where that came from."""
    here = diagnosis.written
    name = next((name for name, value in diagnosis.names() if _is_or_holds_none(value)), None)
    place, statement = [(None, here.node), *(here.assignments(name) if name else ())][-1]
    words = reading.words_in(statement)
    is_unpacked = isinstance(statement, ast.For) or here.enclosing(*reading.COMPREHENSIONS)
    if name is not None:
        diagnosis.reword(key, name=name)
    diagnosis.clues += clue(place, "assigned", name=name)
    if "merge_all" in words:
        diagnosis.suggest("errors.no_summaries")
    elif words & {"run", "eval"} and place:
        diagnosis.suggest("errors.operation_gives_none")
    elif (words & gradients.ASKING or not place or is_unpacked) and (blockers := gradients.latest_blockers()):
        gradients.blame(diagnosis, blockers[0])
    elif name is not None:
        is_call = place and isinstance(getattr(statement, "value", None), ast.Call)
        diagnosis.suggest("errors.returned_nothing" if is_call else "errors.give_a_tensor")


def _is_or_holds_none(value: Any) -> bool:
    if type(value) not in (list, tuple):
        return value is None
    return any(item is None or (type(item) is tuple and item and item[0] is None) for item in value)


@examines("session.bad_feed_key")
def _bad_feed_key(diagnosis: Diagnosis) -> None:
    key = diagnosis.facts["key"]
    name = diagnosis.name_for(key)
    if isinstance(key, Operand) and isinstance(key.edge, SymbolicTensor):
        _wrong_graph(diagnosis, key.edge)
    elif isinstance(key, str):
        diagnosis.suggest("errors.key_in_quotes", name=key.partition(":")[0])
    elif name is not None:
        explain_overwritten(diagnosis, name, key)


@examines("graph.from_another_graph", "graph.from_before_reset")
def _foreign(diagnosis: Diagnosis) -> None:
    element = diagnosis.facts["element"]
    other = next((x for x in _elements(diagnosis) if x.graph is not element.graph), None)
    are_current = other is not None and not (element.graph.was_reset or other.graph.was_reset)
    if other is not None and are_current and diagnosis.session is None:
        diagnosis.reword("errors.two_graphs", other=other)
        diagnosis.blame(other)
    else:
        _wrong_graph(diagnosis, element)


def _wrong_graph(diagnosis: Diagnosis, element: SymbolicTensor | Operation) -> None:
    """The engine blames whatever it met second, though the first may be the stale one."""
    session = diagnosis.session
    stale = [x for x in _elements(diagnosis) if x.graph.was_reset]
    if session is not None and session.graph.was_reset:
        diagnosis.reword("errors.session_before_reset")
    elif stale and not element.graph.was_reset:
        diagnosis.reword("graph.from_before_reset", element=stale[0])
        diagnosis.blame(stale[0])
    elif session is not None and not element.graph.was_reset:
        _say_which_graph(diagnosis, session, element)
    _show_session(diagnosis)


def _say_which_graph(diagnosis: Diagnosis, session: Session, element: SymbolicTensor | Operation) -> None:
    diagnosis.reword("errors.not_in_sessions_graph", element=element)
    diagnosis.fix = ""
    if name := spelling.name_in_frame(session.graph, diagnosis.frame):
        diagnosis.suggest("errors.build_in_graph", graph=name)
    elif name := spelling.name_in_frame(element.graph, diagnosis.frame):
        diagnosis.suggest("errors.open_on_graph", graph=name)


@examines("session.empty_graph")
def _empty_graph(diagnosis: Diagnosis) -> None:
    for element in _elements(diagnosis)[:1]:
        key = "graph.from_before_reset" if element.graph.was_reset else "graph.from_another_graph"
        diagnosis.suggest(key, element=element)
        diagnosis.blame(element)
        _wrong_graph(diagnosis, element)
        return
    for name, _ in diagnosis.names(HasValue)[:1]:
        diagnosis.reword("errors.eager_fetch", name=name)
    _show_session(diagnosis)


def _elements(diagnosis: Diagnosis) -> list[SymbolicTensor | Operation]:
    """The tensors and operations that the failing expression names."""
    values = (value.edge if isinstance(value, Operand) else value for _, value in diagnosis.names())
    return [value for value in values if isinstance(value, SymbolicTensor | Operation)]


@examines("session.closed")
def _show_session(diagnosis: Diagnosis) -> None:
    if (session := diagnosis.session) is not None:
        diagnosis.clues += clue(session.call, "session")
