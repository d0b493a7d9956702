"""The While node: its kernel, and its gradient, which is a loop over the saved iterations, last first."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

from flowlab.engine import dtypes
from flowlab.engine.backward import depending_on
from flowlab.engine.definition import UNREAD, OpDef
from flowlab.engine.gradient_rules import Joint
from flowlab.engine.modes import current_graph
from flowlab.engine.nodes import Node
from flowlab.engine.slices import SlicedGradient
from flowlab.engine.state import State
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Value
from flowlab.ops.arrays.filled import zeros
from flowlab.ops.arrays.gathering import sliced
from flowlab.ops.control_flow.branches import truth
from flowlab.ops.control_flow.holding import BackwardSubgraph, hold, recalled, spread
from flowlab.ops.control_flow.sliced_gradients import JOINED, edges_of, no_rows
from flowlab.ops.control_flow.slots import COUNT, NO_SLOTS, ONLY, OR_ZEROS, SAVED, VARIANT, zero_gradient
from flowlab.ops.math.arithmetic import add_n


def _repeat(
    state: State, node: Node, *args: Value, cond: Subgraph, body: Subgraph, save: bool = True
) -> list[Value]:
    count = len(body.parameters)
    values, captured = list(args[:count]), args[count:]
    test, pred = cond.program, cond.results[0]
    iterations = []
    while truth(test(state, fed := [*values, *captured])[0], pred):
        *values, saved = body.run(state, fed, save)
        if save:
            iterations.append(saved)
    return [*values, iterations]


def _pull(upstreams: Sequence[Any], node: Node, wanted: Sequence[bool]) -> list[Tensor | None]:
    """A loop variable's gradient is handed from each iteration to the one before. A capture's is summed."""
    body: Subgraph = node.attrs["body"]
    count, of_saved = len(body.parameters), upstreams[-1]
    active = _on_a_path(body, upstreams, wanted)
    if not any(active):
        return [None] * len(wanted)
    inlets = list(compress([*body.parameters, *body.captures], active))
    carried = sum(active[:count])
    test, step = Subgraph("cond", current_graph()), BackwardSubgraph(body)
    ends = compress(zip(upstreams, node.outputs, strict=True), active[:count])
    starts = [zero_gradient(like) if g is None else g for g, like in ends]
    with step.building():
        iteration = step.add_parameter("remaining", dtypes.int32, ()) - 1
        handed = [step.add_parameter("gradient", inlet.dtype, inlet.dims) for inlet in inlets[:carried]]
        step.saved = SAVED(node.outputs[-1], iteration, dtype=dtypes.variant, shape=())
        of_iteration = None if of_saved is None else OR_ZEROS(of_saved, iteration, step.saved)
        shares = list(compress(step.pull(spread(handed, active[:count]), of_iteration, active), active))
        results = [
            zero_gradient(x) if g is None else g.as_tensor()
            for g, x in zip(shares[:carried], inlets, strict=False)
        ]
        # The backward pass may have narrowed a shape to what holds for some iterations.
        for parameter, inlet in zip(handed, inlets, strict=False):
            parameter.dims = inlet.dims
        # TensorFlow keeps slices in a session's graph, and makes them whole in a function.
        kept = [
            g if isinstance(g, SlicedGradient) and not body.building_function else None
            for g in shares[carried:]
        ]
        for g, rows, inlet in zip(shares[carried:], kept, inlets[carried:], strict=True):
            if rows is None:
                total = step.add_parameter("gradient", inlet.dtype, inlet.dims)
                results.append(total if g is None else add_n([total, g]))
            else:
                for part in edges_of(rows):
                    results.append(add_n([step.add_parameter("rows", *VARIANT), ONLY(iteration, part)]))
        step.results = list(map(step.admit, [iteration, *results]))
    for parameter in step.parameters:
        test.add_parameter(parameter.op.name.rpartition("/")[2], parameter.dtype, parameter.dims)
    with test.building():
        test.results = [test.admit(test.parameters[0] > 0)]

    captured = list(compress(node.inputs[count:], active[count:]))
    for x, rows in zip(captured, kept, strict=True):
        starts += [zero_gradient(x)] if rows is None else [NO_SLOTS(), NO_SLOTS()]
    held = hold(WHILE, [COUNT(node.outputs[-1]), *starts], {"cond": test, "body": step}, None)
    totals = iter(held.outputs[1 + carried :])
    summed = [
        next(totals) if rows is None else _joined(next(totals), next(totals), rows, x)
        for x, rows in zip(captured, kept, strict=True)
    ]
    return spread([*held.outputs[1 : 1 + carried], *summed], active)


def _joined(values: Tensor, indices: Tensor, like: SlicedGradient, table: Tensor) -> Tensor:
    """One gradient from the slices of every iteration."""
    no_indices = zeros([0], like.slices.indices.dtype)
    return sliced(JOINED(values, values, no_rows(table)), JOINED(indices, indices, no_indices), table)


def _on_a_path(body: Subgraph, upstreams: Sequence[Any], wanted: Sequence[bool]) -> list[bool]:
    """Whether each input lies between a wanted input and a gradient, in any number of iterations."""
    inlets, operations = [*body.parameters, *body.captures], body.program.plan.operations
    steps = list(zip(body.parameters, body.results, strict=True))

    sources = list(compress(inlets, wanted))
    varying = depending_on(sources, operations)
    while joining := [now for now, then in steps if then.key in varying and now.key not in varying]:
        sources += joining
        varying = depending_on(sources, operations)

    needed = {now.key for now, g in zip(body.parameters, upstreams, strict=False) if g is not None}
    needed |= {body.kept[place].key for place in recalled(body) if upstreams[-1] is not None}
    known = -1
    while len(needed) > known:
        known = len(needed)
        needed |= {then.key for now, then in steps if now.key in needed and now.key in varying}
        for op in reversed(operations):
            if any(out.key in needed and out.key in varying for out in op.outputs):
                needed.update(tensor.key for tensor in op.inputs)
    return [inlet.key in varying and inlet.key in needed for inlet in inlets]


WHILE: OpDef = OpDef(
    "While",
    {"*args": UNREAD},
    kernel=_repeat,
    infer=lambda *args, cond, body: [*((each.dtype, each.dims) for each in body.parameters), VARIANT],
    gradient=Joint("while′({g})", _pull),
    formula="while({args})",
    many_outputs=True,
    takes_state=True,
    saves=True,
)
