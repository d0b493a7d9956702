"""A variable or an iterator that has no value in a session: why not, and the line of code that gives it one."""

from flowlab.engine.modes import get_default_graph
from flowlab.engine.planner import ancestors
from flowlab.engine.primitives import PLACEHOLDER
from flowlab.engine.run.session import Session, get_default_session
from flowlab.explain.naming.names import called
from flowlab.mistakes import spelling
from flowlab.mistakes.clues import clue
from flowlab.mistakes.diagnosis import Diagnosis, examines
from flowlab.mistakes.graph_notes import notes_of
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.identity import NO_OP


@examines("session.uninitialized")
def _uninitialized(diagnosis: Diagnosis) -> None:
    variable, session = diagnosis.facts["variable"], diagnosis.session
    if session is None:
        return
    for kind, key in (("local", GraphKeys.LOCAL_VARIABLES), ("global", GraphKeys.GLOBAL_VARIABLES)):
        if any(variable is each for each in variable.graph.get_collection(key)):
            initializer = f"tf.{kind}_variables_initializer()"
            _advise(diagnosis, session, initializer, _say_why(diagnosis, session, kind), builds=True)
            return
    diagnosis.reword("errors.in_no_collection")
    if name := spelling.name_in_frame(variable, diagnosis.frame):
        _advise(diagnosis, session, f"{name}.initializer", "errors.run_first")


def _say_why(diagnosis: Diagnosis, session: Session, kind: str) -> str:
    """Reword the error with its cause. Gives the key of the advice that goes with that."""
    variable, plan = diagnosis.facts["variable"], diagnosis.plan
    graph, notes = variable.graph, notes_of(variable.graph)
    groups = [op for op in graph.operations if op.definition is NO_OP and "initializ" in called(op.call)]
    covering = [op for op in groups if variable.initializer in op.control_inputs]
    ran = [op for op in groups if notes.initialized.get(op) == id(session)]
    of_globals = (op for op in ran or groups if "local" not in called(op.call))
    earlier = [op for op in of_globals if op.position < variable.op.position]
    if plan is not None and variable.initializer in plan.operations:
        diagnosis.reword("errors.initializer_in_same_run")
        return "errors.run_apart"
    if kind == "local":
        diagnosis.reword("errors.local_variable")
    elif earlier and (ran or not covering):
        is_optimizers = called(variable.call) in ("minimize", "apply_gradients")
        diagnosis.reword("errors.optimizer_too_late" if is_optimizers else "errors.variable_too_late")
        diagnosis.clues += clue(earlier[-1].call, "initializer")
        return "errors.run_after"
    elif any(op in notes.initialized for op in covering):
        diagnosis.reword("errors.other_session")
        diagnosis.clues += clue(session.call, "session")
        return "errors.run_again"
    elif covering:
        diagnosis.reword("errors.initializer_not_run")
        diagnosis.clues += clue(covering[-1].call, "initializer")
    return "errors.run_first"


@examines("data.not_initialized")
def _iterator_not_initialized(diagnosis: Diagnosis) -> None:
    session, node = diagnosis.session, diagnosis.node
    if session is None or node is None:
        return
    sources = {x.op for op in ancestors([node]) for x in op.inputs}
    for name, value in spelling.scope_of(diagnosis.frame).items():
        if type(value).__module__.startswith("flowlab.data") and hasattr(value, "get_next"):
            initializer = getattr(value, "_initializer", None)
            if initializer is not None and any(x.op in sources for x in initializer.inputs[-1:]):
                diagnosis.reword("errors.iterator_not_initialized", name=name)
                diagnosis.clues += clue(initializer.call, "made", name=name)
                needs = [op for op in ancestors([initializer]) if op.definition is PLACEHOLDER]
                feeds = ", ".join(f"{diagnosis.name_of(op).text}: ..." for op in needs)
                fetch = f"{name}.initializer" + f", {{{feeds}}}" * bool(feeds)
                _advise(diagnosis, session, fetch, "errors.run_first")
                return


def _advise(diagnosis: Diagnosis, session: Session, fetch: str, key: str, *, builds: bool = False) -> None:
    """Building an initializer does nothing, so the code that is offered always runs it, and in this session."""
    is_named = spelling.name_in_frame(session, diagnosis.frame) is not None
    runner = "tf.get_default_session()" if not is_named and session is get_default_session() else "sess"
    code = f"{runner}.run({fetch})"
    if builds and session.graph is not get_default_graph():
        code = f"with {runner}.graph.as_default(): {code}"
    diagnosis.suggest(key, code=code)
    if runner == "sess" and not is_named:
        diagnosis.suggest_too("errors.name_the_session")
