"""Running one cell forward and another backward along the same sequences."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from flowlab.engine import nest
from flowlab.layers.recurrent.unrolling import dynamic_rnn, static_rnn
from flowlab.layers.scopes import get_variable_scope, variable_scope
from flowlab.ops.arrays.joining import concat, stack, unstack
from flowlab.ops.arrays.reordering import reverse, reverse_sequence


def _reversed(values: Any, lengths: Any, time_axis: int) -> Any:
    """Each sequence back to front, with its padding left at the end."""
    if lengths is None:
        return nest.map_structure(lambda part: reverse(part, [time_axis]), values)
    return nest.map_structure(lambda part: reverse_sequence(part, lengths, time_axis, 1 - time_axis), values)


def bidirectional_dynamic_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
    """`dynamic_rnn` in both directions. Gives the pair of outputs, and the pair of last states."""
    run = partial(dynamic_rnn, sequence_length=sequence_length, dtype=dtype, time_major=time_major)
    flip = partial(_reversed, lengths=sequence_length, time_axis=0 if time_major else 1)
    with variable_scope(scope or "bidirectional_rnn"):
        forward, forward_state = run(cell_fw, inputs, initial_state=initial_state_fw, scope="fw")
        backward, backward_state = run(cell_bw, flip(inputs), initial_state=initial_state_bw, scope="bw")
        return (forward, flip(backward)), (forward_state, backward_state)


def static_bidirectional_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Sequence[Any],
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any, Any]:
    """`static_rnn` in both directions. Gives each step's two outputs side by side, and the two last states."""

    def flip(steps: Sequence[Any]) -> list[Any]:
        if sequence_length is None:
            return list(reversed(steps))
        return unstack(_reversed(stack(list(steps)), sequence_length, 0), len(steps))

    with variable_scope(scope or "bidirectional_rnn"):
        forward, forward_state = static_rnn(cell_fw, inputs, initial_state_fw, dtype, sequence_length, "fw")
        backward, backward_state = static_rnn(
            cell_bw, flip(inputs), initial_state_bw, dtype, sequence_length, "bw"
        )
        joined = nest.map_structure(lambda *pair: concat(list(pair), -1), forward, flip(backward))
    return joined, forward_state, backward_state


def stack_bidirectional_dynamic_rnn(
    cells_fw: Sequence[Any],
    cells_bw: Sequence[Any],
    inputs: Any,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    parallel_iterations: int | None = None,
    time_major: bool = False,
    scope: Any = None,
    swap_memory: bool = False,
) -> tuple[Any, tuple[Any, ...], tuple[Any, ...]]:
    """Layers of `bidirectional_dynamic_rnn`, each of which takes both outputs of the one before."""

    def layer(forward: Any, backward: Any, below: Any, first_fw: Any, first_bw: Any) -> tuple[Any, Any, Any]:
        outputs, last = bidirectional_dynamic_rnn(
            forward, backward, below, sequence_length, first_fw, first_bw, dtype, time_major=time_major
        )
        return concat(list(outputs), 2), *last

    return _stacked(layer, cells_fw, cells_bw, inputs, initial_states_fw, initial_states_bw, scope)


def stack_bidirectional_rnn(
    cells_fw: Sequence[Any],
    cells_bw: Sequence[Any],
    inputs: Any,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[Any, tuple[Any, ...], tuple[Any, ...]]:
    """Layers of `static_bidirectional_rnn`, each of which takes both outputs of the one before."""

    def layer(forward: Any, backward: Any, below: Any, first_fw: Any, first_bw: Any) -> tuple[Any, Any, Any]:
        options = dtype, sequence_length, get_variable_scope()
        return static_bidirectional_rnn(forward, backward, below, first_fw, first_bw, *options)

    return _stacked(layer, cells_fw, cells_bw, inputs, initial_states_fw, initial_states_bw, scope)


def _stacked(
    layer: Callable[..., tuple[Any, Any, Any]],
    cells_fw: Sequence[Any],
    cells_bw: Sequence[Any],
    inputs: Any,
    states_fw: Any,
    states_bw: Any,
    scope: Any,
) -> tuple[Any, tuple[Any, ...], tuple[Any, ...]]:
    unset = [None] * len(cells_fw)
    layers = zip(cells_fw, cells_bw, states_fw or unset, states_bw or unset, strict=True)
    states = []
    with variable_scope(scope or "stack_bidirectional_rnn"):
        for number, (forward, backward, *first) in enumerate(layers):
            with variable_scope(f"cell_{number}"):
                inputs, *last = layer(forward, backward, inputs, *first)
            states.append(last)
    return inputs, tuple(last[0] for last in states), tuple(last[1] for last in states)
