"""What an exercise's judge is made of: run the learner's graph, and say how a value differs."""

import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from flowlab.engine import nest
from flowlab.engine.nodes import Operation
from flowlab.engine.planner import plan
from flowlab.engine.primitives import PLACEHOLDER
from flowlab.engine.run.config import ConfigProto
from flowlab.engine.run.session import Session
from flowlab.engine.tensors import Operand, SymbolicTensor
from flowlab.messages import say

MOST_ENTRIES_SPELT = 8


def expect(actual: Any, expected: Any, what: str = "", *, tolerance: float = 1e-4) -> None:
    """Raise an `AssertionError` that says what is off, unless the values agree. `what` names the value."""
    what = what or say("learn.your_answer")
    require(not any(map(is_node, nest.flatten(actual))), say("learn.not_a_value", what=what))
    got, wanted = np.asarray(actual), np.asarray(expected)
    if got.dtype.kind in "biufc" and wanted.dtype.kind in "biufc":
        require(
            got.shape == wanted.shape,
            say("learn.wrong_shape", what=what, expected=wanted.shape, actual=got.shape),
        )
        differs = ~np.isclose(got, wanted, rtol=tolerance, atol=tolerance, equal_nan=True)
        if differs.any() and differs.size > MOST_ENTRIES_SPELT:
            index = tuple(np.argwhere(differs)[0].tolist())
            values = _told_apart(got[index], wanted[index])
            counts = {"count": int(differs.sum()), "size": differs.size}
            raise AssertionError(say("learn.wrong_entry", what=what, index=list(index), **counts, **values))
        agree = not differs.any()
    else:
        agree = got.tolist() == wanted.tolist()
    if not agree:
        raise AssertionError(say("learn.wrong_value", what=what, **_told_apart(got, wanted)))


def evaluate(fetches: Any, feeds: Mapping[Any, Any] | None = None) -> Any:
    """The values of `fetches` in a fresh session, so that neither the learner's session nor graph changes."""
    return session_for(fetches).run(fetches, feeds)


def expect_run(fetch: Any, feeds: Mapping[Any, Any], expected: Any, *, tolerance: float = 1e-4) -> None:
    """Run `fetch` with `feeds`, and expect a value."""
    actual = evaluate(fetch, feeds)
    expect(actual, expected, say("learn.fed", feeds=spelt_feeds(feeds)) if feeds else "", tolerance=tolerance)


def require(condition: object, complaint: str) -> None:
    """Like `assert`, which `python -O` would leave out."""
    if not condition:
        raise AssertionError(complaint)


def session_for(fetches: Any) -> Session:
    """A fresh session on the graph of `fetches`, with its variables initialized. The CPU stands in for any device."""
    operations = operations_in(fetches)
    require(operations, say("learn.not_a_node", actual=repr(fetches)))
    graph = operations[0].graph
    session = Session(graph=graph, config=ConfigProto(allow_soft_placement=True))
    for variable in graph.get_collection("variables") + graph.get_collection("local_variables"):
        session.run(variable.initializer)
    return session


def operation_of(answer: Any) -> Operation:
    """The node that a tensor, a variable or an operation stands for."""
    element = answer.edge if isinstance(answer, Operand) else answer
    if isinstance(element, SymbolicTensor):
        return element.op
    if isinstance(element, Operation):
        return element
    require(answer is not None, say("learn.none_for_a_node"))
    _refuse_a_quoted_name(answer)
    require(not hasattr(answer, "apply_gradients"), say("learn.optimizer_for_a_node"))
    is_value = isinstance(answer, int | float | np.generic | np.ndarray | Operand)
    key = "learn.value_for_a_node" if is_value else "learn.not_a_node"
    raise AssertionError(say(key, actual=reprlib.repr(answer)))


def operations_in(answer: Any) -> list[Operation]:
    return [operation_of(node) for node in nest.flatten(list(answer) if isinstance(answer, set) else answer)]


def only(answer: Any) -> Any:
    """A tensor, whether or not it is still inside the list that `tf.gradients` returns."""
    return answer[0] if isinstance(answer, list | tuple) and len(answer) == 1 else answer


def rule_out(fetch: Any, feeds: Mapping[Any, Any], mistaken: Any, complaint: str) -> None:
    """Name a typical mistake, which is recognised by the value that it gives."""
    actual = evaluate(fetch, feeds)
    require(np.shape(actual) != np.shape(mistaken) or not np.allclose(actual, mistaken), complaint)


def expect_nodes(answer: Any, expected: Iterable[Any], *, missing: str, extra: str) -> None:
    """Expect these nodes, in any order. `missing` and `extra` are keys of messages about a `{node}`."""
    given = operations_in(answer)
    wanted = [operation_of(node) for node in expected]
    for key, these, those in ((extra, given, wanted), (missing, wanted, given)):
        for node in these:
            require(node in those, say(key, node=node))


def expect_feeds(feeds: Any, fetch: Any) -> dict[Any, Any]:
    """Expect feeds that leave `fetch` to be computed, and give them with a tensor for each key."""
    require(isinstance(feeds, dict), say("learn.not_feeds"))
    for key in feeds:
        _refuse_a_quoted_name(key)
    fed = {fetch.graph.as_graph_element(key): value for key, value in feeds.items()}
    require(fetch not in fed, say("learn.fed_the_fetch", tensor=fetch))
    return fed


def unfed(fetch: Any, fed: Iterable[Any]) -> list[Any]:
    """The placeholders that a run would need, and that have no value."""
    return [op.outputs[0] for op in plan([fetch], feeds=list(fed)).operations if op.definition is PLACEHOLDER]


def spelt(value: Any, digits: int = 6) -> str:
    """A value on one line, as a learner would type it."""
    array = np.asarray(value)
    if array.dtype.kind != "f":
        return reprlib.repr(array.tolist())
    text = np.array2string(
        array, separator=", ", formatter={"float_kind": f"{{:.{digits}g}}".format}, threshold=20
    )
    return " ".join(text.split())


def spelt_feeds(feeds: Mapping[Any, Any]) -> str:
    return ", ".join(
        say("learn.fed_value", tensor=tensor, value=spelt(value))
        if np.size(value) <= MOST_ENTRIES_SPELT
        else say("learn.fed_array", tensor=tensor, shape=np.shape(value))
        for tensor, value in feeds.items()
    )


def _told_apart(actual: Any, expected: Any) -> dict[str, str]:
    """Both values, with enough digits for them to look different."""
    digits = next((count for count in range(6, 17) if spelt(actual, count) != spelt(expected, count)), 17)
    return {"actual": spelt(actual, digits), "expected": spelt(expected, digits)}


def _refuse_a_quoted_name(answer: Any) -> None:
    """A tensor's name in the graph, such as "z:0", is no identifier, and so is let through."""
    if isinstance(answer, str) and answer.isidentifier():
        raise AssertionError(say("learn.quoted_name", text=answer))


def is_node(thing: Any) -> bool:
    return isinstance(thing.edge if isinstance(thing, Operand) else thing, SymbolicTensor | Operation)
