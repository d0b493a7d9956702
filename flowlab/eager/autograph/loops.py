"""`while` and `for`. The names that the body assigns become the loop's variables."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

from malt.operators.variables import Undefined

from flowlab.eager.autograph.iterables import GraphIterable
from flowlab.eager.autograph.statements import (
    RETURNED,
    Getter,
    Setter,
    Thunk,
    carriable,
    choice,
    is_staged,
    stage,
)
from flowlab.engine import nest, shapes
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import current_graph, op_scope
from flowlab.engine.origins.enclosures import loop_turn, unrolled_loop
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.static_values import constant_value
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensor_shape import as_dims
from flowlab.engine.tensors import SymbolicTensor, Tensor
from flowlab.messages import fail, problem_of, say
from flowlab.ops.arguments import check_unused
from flowlab.ops.arrays.filled import zeros
from flowlab.ops.arrays.ranges import RANGE
from flowlab.ops.control_flow.branches import as_condition
from flowlab.ops.control_flow.functional import Rows
from flowlab.ops.control_flow.holding import sketch
from flowlab.ops.control_flow.loops import build_loop
from flowlab.ops.control_flow.slots import NO_SLOTS
from flowlab.ops.control_flow.tensor_array import TensorArray
from flowlab.ops.debugging import Assert

Options = dict[str, Any]

# The first index, whether an index is still inside, the item at an index, and the step to the next.
Walk = tuple[Tensor, Callable[[Tensor], Tensor], Callable[[Tensor], Any], int]


def while_stmt(
    test: Thunk, body: Thunk, get_state: Getter, set_state: Setter, names: Sequence[str], options: Options
) -> None:
    with _trial():  # Only the condition's type is wanted here, not its nodes.
        going = test()
        is_node = is_staged(going)
    if is_node:
        stage("while", _loop, test, body, get_state, set_state, names, options)
        return
    with unrolled_loop():
        while _in_python(going):
            with loop_turn():
                body()
            going = test()


def for_stmt(
    iterated: Any,
    extra_test: Thunk | None,
    body: Callable[[Any], None],
    get_state: Getter,
    set_state: Setter,
    names: Sequence[str],
    options: Options,
) -> None:
    """`extra_test` is false once a `break` or a `return` has run."""
    if is_staged(iterated):
        stage("for", _loop_over_rows, iterated, extra_test, body, get_state, set_state, names, options)
    elif isinstance(iterated, GraphIterable) and current_graph() is not None:
        stage("for", _loop_over_elements, iterated, extra_test, body, get_state, set_state, names, options)
    elif extra_test is None or _in_python(extra_test()):
        variable, *others = options["iterate_names"].strip("([ ").split(",")
        with unrolled_loop():
            for item in iterated:
                with loop_turn(variable, item[0] if others and type(item) is tuple and item else item):
                    body(item)
                if extra_test is not None and not _in_python(extra_test()):
                    break


def _in_python(going: Any) -> bool:
    if is_staged(going):
        raise fail(NotImplementedError, "autograph.python_loop")
    return bool(going)


def _trial() -> AbstractContextManager[None]:
    """A block whose nodes are thrown away."""
    graph = current_graph()
    return nullcontext() if graph is None else Subgraph("trial", graph, is_function=True).building()


def _loop_over_rows(tensor: Any, extra_test: Thunk | None, body: Callable[[Any], None], *state: Any) -> None:
    get_state, set_state, names, options = state
    index, goes_on, item_at, stride = _counting(tensor) or _indexing(tensor)

    def test() -> Any:
        return (
            goes_on(index) if extra_test is None else choice(goes_on(index), extra_test, lambda: False, "for")
        )

    def step() -> None:
        nonlocal index
        item = item_at(index)
        item.graph.names[item] = options["iterate_names"]
        body(item)
        index += stride

    def set_all(values: Sequence[Any]) -> None:
        nonlocal index
        index = values[-1]
        set_state(values[:-1])

    index_name = options["iterate_names"] if item_at is convert else "index"
    _loop(test, step, lambda: (*get_state(), index), set_all, [*names, index_name], options)


def _counting(tensor: Any) -> Walk | None:
    """A loop over `tf.range` needs no tensor of numbers: it can count."""
    if not (isinstance(tensor, SymbolicTensor) and tensor.op.definition is RANGE and tensor.dtype.is_integer):
        return None
    start, limit, delta = tensor.op.inputs
    stride = constant_value(delta)
    if not stride:
        return None
    return start, lambda index: index < limit if stride > 0 else index > limit, convert, int(stride)


def _indexing(tensor: Any) -> Walk:
    rows = Rows(tensor)
    return convert(0), lambda index: index < rows.count, rows.__getitem__, 1


def _loop_over_elements(
    elements: Any, extra_test: Thunk | None, body: Callable[[Any], None], *state: Any
) -> None:
    iterator = iter(elements)

    def test() -> Any:
        if extra_test is None:
            return iterator._has_next()
        return choice(extra_test(), iterator._has_next, lambda: False, "break")

    _loop(test, lambda: body(iterator.get_next()), *state, elastic=True)


class _Loosened(Exception):
    """The body changed a shape, and must be traced again for the looser one."""


def _loop(
    test: Thunk,
    body: Thunk,
    get_state: Getter,
    set_state: Setter,
    names: Sequence[str],
    options: Options,
    *,
    elastic: bool = False,
) -> None:
    """An `elastic` loop lets its variables' shapes change, as TensorFlow's loop over a dataset does."""
    if any(name.startswith(RETURNED) for name in names):
        raise fail(NotImplementedError, "autograph.return_in_loop")
    with op_scope(None, "while") as scope:
        before = get_state()
        settings = _settings(*options["directive"]) if "directive" in options else {}
        invariants = {id(value): as_dims(shape) for value, shape in settings.get("shape_invariants") or ()}
        starts, made = _starting_values(before, test, body, get_state, set_state, names)
        labels = [name for name, start in zip(names, starts, strict=True) for _ in _carried(start)]
        invariants |= {id(leaf): leaf.dims for leaf in _carried(made) if isinstance(leaf, Tensor)}
        models = _carried([made.get(at, value) for at, value in enumerate(before)])
        loosened = {at: invariants[id(leaf)] for at, leaf in enumerate(models) if id(leaf) in invariants}

        def enter(values: list[Any]) -> None:
            remaining = iter(values)
            set_state(nest.map_structure(lambda leaf: leaf if _is_unset(leaf) else next(remaining), starts))

        def test_with(values: list[Any]) -> Tensor:
            enter(values)
            return as_condition(test(), ValueError)

        def step_with(values: list[Any]) -> list[Any]:
            enter(values)
            try:
                body()
            except TypeError as error:
                _blame_python_start(error, values, models, labels)
                raise
            for name, start, end in zip(names, starts, get_state(), strict=True):
                if nest.outline(start) != nest.outline(end) or len(_carried(start)) != len(_carried(end)):
                    facts = {"name": name, "before": sketch(start), "after": sketch(end)}
                    raise fail(TypeError, "autograph.loop_structure", **facts)
            ends = _carried(get_state())
            if elastic and (looser := _looser_dims(values, ends)):
                loosened.update(looser)
                raise _Loosened
            return ends

        limit, carried = settings.get("maximum_iterations"), _carried(starts)
        while True:
            with suppress(_Loosened):
                ends = build_loop(
                    test_with, step_with, carried, scope, invariants=loosened, labels=labels, limit=limit
                )
                return enter(ends)


def _settings(directive: Callable[..., None], args: Sequence[Any], keywords: Options) -> Options:
    """The arguments of a loop's `set_loop_options`, by name. Each dialect has its own order."""
    settings = inspect.signature(directive).bind(*args, **keywords).arguments
    check_unused(back_prop=settings.get("back_prop") is False)
    return settings


def _looser_dims(values: list[Any], ends: list[Any]) -> dict[int, shapes.Dims]:
    """By position, the dims that cover both a loop variable and its next value, where its own do not."""
    return {
        at: dims
        for at, (value, end) in enumerate(zip(values, ends, strict=True))
        if isinstance(value, Tensor)
        and isinstance(end, Tensor)
        and (dims := shapes.common(value.dims, end.dims)) != value.dims
    }


def _blame_python_start(error: TypeError, values: list[Any], starts: list[Any], names: list[str]) -> None:
    """`total = 0` before a loop makes an int32, which is seldom what the learner had in mind."""
    problem = problem_of(error)
    involved = [] if problem is None else [id(fact) for fact in problem.facts.values()]
    for value, start, name in zip(values, starts, names, strict=True):
        if id(value) in involved and type(start) in (int, float):
            error.add_note(say("autograph.python_start", name=name, start=start, dtype=value.dtype.name))


def _is_unset(leaf: Any) -> bool:
    return leaf is None or isinstance(leaf, Undefined)


def _carried(values: Any) -> list[Any]:
    return [leaf for leaf in nest.flatten(values) if not _is_unset(leaf)]


def _starting_values(
    before: Sequence[Any],
    test: Thunk,
    body: Thunk,
    get_state: Getter,
    set_state: Setter,
    names: Sequence[str],
) -> tuple[list[Any], dict[int, Any]]:
    """A tensor to start each name with; and, by position, what the body makes for names that have none.

    Those start as zeros, and the body is traced an extra time to learn their dtypes and shapes.
    """
    starts = [
        value if _is_unset(value) else carriable(value, name)
        for value, name in zip(before, names, strict=True)
    ]
    unset = [at for at, value in enumerate(before) if _is_unset(value)]
    if not unset:
        return starts, {}
    with _trial():
        set_state(starts)
        body()
        after = get_state()
        made = {at: carriable(after[at], names[at]) for at in unset if not _is_unset(after[at])}
    set_state(starts)
    if needed := [names[at] for at in made]:
        Assert(as_condition(test(), ValueError), [say("autograph.no_iteration", name=needed[0])])
    return [
        nest.map_structure(_blank_like, made[at]) if at in made else start for at, start in enumerate(starts)
    ], made


def _blank_like(leaf: Any) -> Any:
    if isinstance(leaf, IndexedSlices):
        return IndexedSlices(*map(_blank_like, leaf.parts))
    if isinstance(leaf, TensorArray):
        return leaf.following(NO_SLOTS())
    return None if leaf is None else zeros([size or 0 for size in leaf.dims or ()], leaf.dtype)
