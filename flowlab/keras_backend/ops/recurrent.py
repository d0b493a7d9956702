"""The loop of every recurrent layer. Keras's cells supply the step."""

from collections.abc import Callable
from typing import Any, NoReturn

from keras.src import tree

from flowlab.engine.tensors import Tensor
from flowlab.keras_backend.operands import rank, tensor
from flowlab.keras_backend.scratch import spec_of, try_out
from flowlab.keras_backend.sweep import element_spec, sweep
from flowlab.layers.recurrent.unrolling import transpose_batch_time
from flowlab.ops.arrays import filled, reordering, reshaping
from flowlab.ops.arrays.reshaping import size_along
from flowlab.ops.math.selection import where_v2


def rnn(
    step_function: Callable[[Any, Any], tuple[Any, Any]],
    inputs: Any,
    initial_states: Any,
    go_backwards: bool = False,
    mask: Any = None,
    constants: Any = None,
    unroll: bool = False,
    input_length: Any = None,
    time_major: bool = False,
    zero_output_for_mask: bool = False,
    return_all_outputs: bool = True,
) -> tuple[Any, Any, Any]:
    """The last output, all outputs, and the last states. A masked step changes no state."""

    def by_time(x: Any) -> Tensor:
        ordered = tensor(x) if time_major else transpose_batch_time(tensor(x))
        return reordering.reverse(ordered, [0]) if go_backwards else ordered

    def cell(x: Any, states: Any) -> tuple[Any, Any]:
        output, following = step_function(x, (*states, *(constants or ())))
        return output, tree.pack_sequence_as(states, tree.flatten(following))

    sequence, states = tree.map_structure(by_time, inputs), tree.map_structure(tensor, list(initial_states))
    example, example_states = try_out(cell, element_spec(sequence), tree.map_structure(spec_of, states))
    if mask is None and example is tree.flatten(example_states)[0]:
        # The usual case: the output is the first state, so the loop need not carry it as well.
        def plain_step(states: Any, x: Any) -> tuple[Any, Any]:
            output, following = cell(x, states)
            return following, output if return_all_outputs else None

        states, outputs = sweep(plain_step, states, sequence, unroll=unroll)
        last = tree.flatten(states)[0]
    else:

        def step(carried: Any, element: Any) -> tuple[Any, Any]:
            (previous, states), (x, *present) = carried, element
            output, following = cell(x, states)
            for keep in present:
                instead = tree.map_structure(lambda y: 0 if zero_output_for_mask else y, previous)
                output, following = _chosen(keep, (output, following), (instead, states))
            return (output, following), output if return_all_outputs else None

        batch = size_along(tree.flatten(sequence)[0], 1)
        blank = tree.map_structure(lambda y: filled.zeros([batch, *y.dims[1:]], y.dtype), example)
        masks = [] if mask is None else [by_time(tensor(tree.flatten(mask)[0], "bool"))]
        (last, states), outputs = sweep(step, (blank, states), (sequence, *masks), unroll=unroll)
    if outputs is None:
        outputs = tree.map_structure(lambda y: reshaping.expand_dims(y, 0 if time_major else 1), last)
    elif not time_major:
        outputs = tree.map_structure(transpose_batch_time, outputs)
    return last, outputs, states


def _chosen(keep: Tensor, new: Any, old: Any) -> Any:
    by_rank = {rank(keep): keep}

    def choose(a: Tensor, b: Any) -> Tensor:
        if rank(a) not in by_rank:
            by_rank[rank(a)] = reshaping.reshape(keep, [-1] + [1] * (rank(a) - 1))
        return where_v2(by_rank[rank(a)], a, b)

    return tree.map_structure(choose, new, old)


def cudnn_ok(*args: Any, **kwargs: Any) -> bool:
    return False


def lstm(*args: Any, **kwargs: Any) -> NoReturn:
    """This error tells Keras that there is no fused kernel, and it then calls `rnn`."""
    raise NotImplementedError


gru = bidirectional_lstm = bidirectional_gru = lstm
