"""Looping while a graph runs. The test and the body are each built once, as subgraphs."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from flowlab.engine import nest, shapes, slices
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import current_graph, op_scope
from flowlab.engine.origins.calls import current_dialect
from flowlab.engine.origins.enclosures import loop_turn, unrolled_loop
from flowlab.engine.shapes import Dims
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensor_shape import as_dims
from flowlab.engine.tensors import Tensor
from flowlab.messages import fail
from flowlab.ops.control_flow.branches import as_condition
from flowlab.ops.control_flow.holding import as_edge, from_edge, hold, require_function, sketch
from flowlab.ops.control_flow.loop_node import WHILE
from flowlab.ops.control_flow.tensor_array import TensorArray
from flowlab.ops.identity import stop_gradient


def build_loop(
    test: Callable[[list[Any]], Any],
    step: Callable[[list[Any]], list[Any]],
    starts: Sequence[Any],
    name: str | None,
    *,
    invariants: Mapping[int, Dims] | None = None,
    labels: Sequence[Any] | None = None,
    limit: Any = None,
) -> list[Any]:
    """A While node over a flat list of loop variables. `invariants` loosens some shapes, by position."""
    if any(isinstance(start, IndexedSlices) for start in starts):
        return _loop_over_parts(test, step, list(starts), name, invariants or {}, labels or starts, limit)
    edges = [as_edge(start) for start in starts]
    labels = labels or edges
    kept_dims = [(invariants or {}).get(place, edge.dims) for place, edge in enumerate(edges)]
    for edge, dims, label in zip(edges, kept_dims, labels, strict=True):
        _check_shape(edge.dims, dims, label)
    counters = [] if limit is None else [convert(0, convert(limit).dtype, "counter")]
    cond, body = Subgraph("cond", current_graph()), Subgraph("body", current_graph())
    for graph in (cond, body):
        for edge, dims, label in zip(
            [*edges, *counters], [*kept_dims, ()], [*labels, "counter"], strict=False
        ):
            parameter = graph.add_parameter("loop_var", edge.dtype, dims)
            if isinstance(label, str):
                graph.names[parameter] = label

    with cond.building():
        pred = as_condition(test(list(map(from_edge, cond.parameters, starts))))
        cond.results = [cond.admit(pred & (cond.parameters[-1] < limit) if counters else pred)]
    with body.building():
        ends = step(list(map(from_edge, body.parameters, starts)))
        results = list(map(_next_value, ends, body.parameters, labels))
        body.results = list(map(body.admit, [*results, body.parameters[-1] + 1] if counters else results))
    body.result_names = [body.names.get(each, "") for each in body.parameters]
    node = hold(WHILE, [*edges, *counters], {"cond": cond, "body": body}, name)
    return list(map(from_edge, node.outputs, ends))


def _loop_over_parts(
    test: Callable[[list[Any]], Any],
    step: Callable[[list[Any]], list[Any]],
    starts: list[Any],
    name: str | None,
    invariants: Mapping[int, Dims],
    labels: Sequence[Any],
    limit: Any,
) -> list[Any]:
    """Each part of any slices is a loop variable of its own."""
    owners = [place for place, start in enumerate(starts) for _ in slices.flatten(start)]
    parts, loose = slices.flatten(starts), dict[int, Dims]()
    for at, owner in enumerate(owners):
        if owner in invariants:
            if parts[at] is starts[owner]:
                loose[at] = invariants[owner]
            elif parts[at] is not starts[owner].dense_shape:  # The number of rows may change.
                loose[at] = (None, *(convert(parts[at]).dims or ())[1:])

    def step_parts(given: list[Any]) -> list[Any]:
        ends: list[Any] = []
        for end, start, label in zip(step(slices.pack(starts, given)), starts, labels, strict=True):
            if isinstance(start, IndexedSlices) and len(slices.flatten(end)) != len(start.parts):
                raise fail(TypeError, "slices.loop_variable", value=label)
            ends += end.parts if isinstance(start, IndexedSlices) else [end]
        return ends

    ends = build_loop(
        lambda given: test(slices.pack(starts, given)),
        step_parts,
        parts,
        name,
        invariants=loose,
        labels=[labels[owner] for owner in owners],
        limit=limit,
    )
    return list(slices.pack(starts, ends))


def _next_value(end: Any, parameter: Tensor, label: Any) -> Tensor:
    """What the body gave for a loop variable, held to the dtype and shape that the body was built for."""
    is_literal = (
        type(end) is int and not parameter.dtype.is_bool or type(end) is float and parameter.dtype.is_floating
    )
    edge = convert(end, like=parameter) if is_literal else as_edge(end)
    before, after = parameter.dtype.name, edge.dtype.base_dtype.name
    if before != after:
        error_class = TypeError if parameter.dialect.modern else ValueError
        raise fail(error_class, "control.loop_dtype", value=label, before=before, after=after)
    _check_shape(edge.dims, parameter.dims, label)
    return edge


def _check_shape(dims: Dims, invariant: Dims, label: Any) -> None:
    if dims is None and invariant is not None:
        raise fail(ValueError, "control.loop_unknown_shape", value=label, before=shapes.spell(invariant))
    if shapes.common(dims, invariant) != invariant:
        facts = {"value": label, "before": shapes.spell(invariant), "after": shapes.spell(dims)}
        raise fail(
            ValueError, "control.loop_shape", **facts, loose=shapes.spell(shapes.common(dims, invariant))
        )


def while_loop(
    cond: Any,
    body: Any,
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: Any = None,
    return_same_structure: bool = False,
) -> Any:
    """Replace `loop_vars` with `body(*loop_vars)` for as long as `cond(*loop_vars)` is true.

    Iterations run one after another, so `parallel_iterations` and `swap_memory` change nothing.
    """
    require_function(cond, "cond")
    require_function(body, "body")
    if not isinstance(loop_vars, list | tuple) or not loop_vars:
        raise fail(TypeError if loop_vars != [] else ValueError, "control.loop_vars")

    structure = loop_vars  # The results are nested as the body last nested them.

    def test(leaves: list[Any]) -> Any:
        return cond(*nest.pack(loop_vars, leaves))

    def step(leaves: list[Any]) -> list[Any]:
        nonlocal structure
        returned = body(*nest.pack(loop_vars, leaves))
        structure = returned if nest.outline(returned) == nest.outline(loop_vars) else [returned]
        if nest.outline(structure) != nest.outline(loop_vars):
            raise fail(
                ValueError, "control.loop_structure", given=sketch(loop_vars), returned=sketch(returned)
            )
        return nest.flatten(structure)

    graph, leaves = current_graph(), nest.flatten(loop_vars)
    if graph is None:
        with unrolled_loop(name or "while_loop"):
            for turn in itertools.count() if maximum_iterations is None else range(int(maximum_iterations)):
                if not test(leaves):
                    break
                with loop_turn("t", turn):
                    leaves = step(leaves)
        leaves = slices.pack(
            leaves, [x if x is None else from_edge(as_edge(x), x) for x in slices.flatten(leaves)]
        )
    else:
        with op_scope(name, "while") as scope:
            invariants = {} if shape_invariants is None else _invariants(loop_vars, shape_invariants)
            leaves = build_loop(test, step, leaves, scope, invariants=invariants, limit=maximum_iterations)
    if not back_prop:
        leaves = slices.pack(
            leaves, [from_edge(stop_gradient(as_edge(x)), x) for x in slices.flatten(leaves)]
        )
    results = nest.pack(loop_vars if graph and current_dialect().modern else structure, leaves)
    return results[0] if len(results) == 1 and not return_same_structure else results


def _invariants(loop_vars: Any, shape_invariants: Any) -> dict[int, Dims]:
    """The shape that each leaf keeps. A shape may itself be a list, so the walk follows `loop_vars`."""

    def walk(values: Any, given: Any) -> list[Any]:
        if not nest.is_nested(values):
            return [() if isinstance(values, TensorArray) else getattr(given, "shape", given)]
        if not nest.is_nested(given) or len(given) != len(values):
            raise fail(ValueError, "control.invariant_structure", given=sketch(loop_vars))
        keys = sorted(values) if isinstance(values, Mapping) else range(len(values))
        return [shape for key in keys for shape in walk(values[key], given[key])]

    return dict(enumerate(map(as_dims, walk(loop_vars, shape_invariants))))
