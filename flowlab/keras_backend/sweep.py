"""One pass along the first axis that carries a state, as a recurrent layer and `scan` both make."""

from collections.abc import Callable
from typing import Any

from keras.src import tree
from keras.src.backend.common.keras_tensor import KerasTensor

from flowlab.engine.modes import executing_eagerly
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import Tensor
from flowlab.keras_backend.modes import open_graph
from flowlab.keras_backend.recording import name_in_step
from flowlab.keras_backend.scratch import spec_of, try_out
from flowlab.ops.arrays import joining
from flowlab.ops.arrays.reshaping import size_along
from flowlab.ops.control_flow.loops import while_loop
from flowlab.ops.control_flow.tensor_array import TensorArray

# From a state and an element, the next state and an output or None.
Transition = Callable[[Any, Any], tuple[Any, Any]]


def sweep(step: Transition, state: Any, elements: Any, *, unroll: bool = False) -> tuple[Any, Any]:
    """The last state, and the outputs stacked. In a graph it is one loop, unless it is to be unrolled."""
    return (_unrolled if unroll or executing_eagerly() else _looped)(step, state, elements)


def element_spec(elements: Any) -> Any:
    return tree.map_structure(lambda x: KerasTensor(x.dims[1:], x.dtype.name), elements)


def _unrolled(step: Transition, state: Any, elements: Any) -> tuple[Any, Any]:
    outputs = []
    for parts in zip(*map(joining.unstack, tree.flatten(elements)), strict=True):
        state, output = step(state, tree.pack_sequence_as(elements, parts))
        outputs.append(output)
    if not outputs or outputs[0] is None:
        return state, None
    return state, tree.map_structure(lambda *each: joining.stack(each), *outputs)


def _looped(step: Transition, state: Any, elements: Any) -> tuple[Any, Any]:
    sources: list[Tensor] = tree.flatten(elements)
    length = size_along(sources[0], 0)
    _, example = try_out(step, tree.map_structure(spec_of, state), element_spec(elements))
    wanted = [] if example is None else tree.flatten(example)
    inputs = [TensorArray(x.dtype, length).unstack(x) for x in sources]

    def body(time: Tensor, carried: list[Tensor], outputs: list[TensorArray]) -> tuple[Any, ...]:
        name_in_step(time, "t")
        element = tree.pack_sequence_as(elements, [array.read(time) for array in inputs])
        following, output = step(tree.pack_sequence_as(state, carried), element)
        results = tree.flatten(following)
        for result, before in zip(results, carried, strict=True):
            result.set_shape(before.dims)
        _name_states(carried, results)
        written = [array.write(time, y) for array, y in zip(outputs, tree.flatten(output), strict=False)]
        return time + 1, results, written

    empty = [TensorArray(y.dtype, length, element_shape=y.dims) for y in wanted]
    _, last, filled = while_loop(lambda time, *_: time < length, body, (0, tree.flatten(state), empty))
    stacks = [array.stack() for array in filled]
    for stack, y in zip(stacks, wanted, strict=True):
        stack.set_shape([length if isinstance(length, int) else None, *y.dims])
    return tree.pack_sequence_as(state, last), tree.pack_sequence_as(example, stacks) if stacks else None


def _name_states(before: list[Tensor], after: list[Tensor]) -> None:
    """Under a mask, the next `h` is not what the cell gave, but a choice between that and the last one."""
    graph = open_graph()
    assert isinstance(graph, Subgraph)
    names: dict[Any, str] = graph.names
    if any(each in names for each in before):
        for old, new in zip(before, after, strict=True):
            letter = names.setdefault(old, "output")
            if new not in names:
                names |= {x: f"new_{letter}" for x in names if names[x] == letter and x is not old}
                names[new] = letter
