"""`if`. malt hands over each block as a function, with a getter and a setter for the names it assigns."""

from collections.abc import Callable, Sequence
from typing import Any

from malt.operators.variables import Undefined, UndefinedReturnValue

from flowlab.engine import nest, slices
from flowlab.engine.modes import graph_for, op_scope
from flowlab.engine.origins.calls import current_dialect, forwards_calls, public
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import Operand
from flowlab.messages import fail
from flowlab.ops.control_flow.branches import IF, as_condition, build_branches, join_branches
from flowlab.ops.control_flow.holding import as_edge, from_edge, layout, present, sketch

Thunk = Callable[[], Any]  # A branch, a body or a test, as a function that takes nothing.
Getter = Callable[[], tuple[Any, ...]]
Setter = Callable[[Sequence[Any]], None]

RETURNED = "retval_"  # malt's name for what the function returns.


def is_staged(value: Any) -> bool:
    """Whether this is a tensor or a variable, and a graph is being built."""
    return isinstance(value, Operand) and graph_for([value.edge]) is not None


@forwards_calls
def stage(keyword: str, build: Callable[..., Any], *args: Any) -> Any:
    """Build nodes as one call from the learner's line."""
    return public(build, current_dialect(), keyword)(*args)


def carriable(value: Any, name: str) -> Any:
    """The value with each leaf as something that an edge can carry."""
    try:
        leaves = slices.flatten(value)
        return slices.pack(
            value, [leaf if leaf is None else from_edge(as_edge(leaf), leaf) for leaf in leaves]
        )
    except TypeError:
        raise fail(TypeError, "autograph.not_a_tensor", name=name, given=type(value).__name__) from None


def if_stmt(
    test: Any,
    body: Thunk,
    orelse: Thunk,
    get_state: Getter,
    set_state: Setter,
    names: Sequence[str],
    live: int,
) -> None:
    """Of the names that the blocks assign, the first `live` are used afterwards."""
    if not is_staged(test):
        (body if test else orelse)()
        return
    before = get_state()

    def branch(block: Thunk) -> tuple[Any, ...]:
        set_state(before)
        block()
        return get_state()[:live]

    after = stage("if", _choose, test, lambda: branch(body), lambda: branch(orelse), names[:live])
    set_state([*after, *before[live:]])


def choice(test: Any, if_true: Thunk, if_false: Thunk, text: str) -> Any:
    """One of two expressions."""
    return _choose(test, lambda: [if_true()], lambda: [if_false()], [text])[0]


def _choose(test: Any, if_true: Thunk, if_false: Thunk, names: Sequence[str]) -> list[Any]:
    """Build both branches, each of which gives a value for each name. Values that agree stay in Python."""
    with op_scope(None, "cond") as scope:
        pred = as_condition(test, ValueError)
        branches, returned = build_branches({"then_branch": if_true, "else_branch": if_false})
        carried: list[dict[int, Any]] = [{}, {}]
        labels: list[str] = []
        for place, (name, *values) in enumerate(zip(names, *returned, strict=True)):
            if values[0] is not values[1] and not all(isinstance(value, Undefined) for value in values):
                label = "return" if name.startswith(RETURNED) else name
                carried[0][place], carried[1][place] = _reconciled(label, values, list(branches.values()))
                labels += [label] * len(present(nest.flatten(carried[0][place])))
        outputs = join_branches(IF, pred, branches, carried, scope, labels)
        return [outputs.get(place, value) for place, value in enumerate(returned[0])]


def _reconciled(name: str, values: list[Any], branches: list[Subgraph]) -> list[Any]:
    """What each branch gave for one name, as tensors in that branch, nested alike."""
    tensors = []
    for value, branch in zip(values, branches, strict=True):
        if isinstance(value, UndefinedReturnValue):
            raise fail(ValueError, "autograph.one_return")
        if isinstance(value, Undefined):
            raise fail(ValueError, "autograph.one_branch", name=name)
        with branch.building():
            tensors.append(carriable(value, name))
    if layout(values[0]) != layout(values[1]):
        first, second = map(sketch, values)
        raise fail(ValueError, "autograph.branch_structure", name=name, first=first, second=second)
    return tensors
