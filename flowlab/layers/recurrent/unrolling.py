"""Running a cell along a batch of sequences: copied out step by step, or in one loop."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from flowlab.engine import dtypes, nest
from flowlab.engine.dispatch import convert
from flowlab.engine.origins.enclosures import loop_turn, unrolled_loop
from flowlab.engine.tensors import Tensor
from flowlab.layers.recurrent.cells import LSTMStateTuple, checked_cell, known_as, sizes_of
from flowlab.layers.scopes import variable_scope
from flowlab.messages import fail
from flowlab.ops.arrays.filled import zeros, zeros_like
from flowlab.ops.arrays.reshaping import size_along, transpose
from flowlab.ops.control_flow.loops import while_loop
from flowlab.ops.control_flow.tensor_array import TensorArray
from flowlab.ops.math.casting import cast
from flowlab.ops.math.reductions import reduce_all
from flowlab.ops.math.selection import where
from flowlab.ops.shape_rules import require_rank, shape_error
from flowlab.ops.sources import constant


def _first_state(cell: Any, initial_state: Any, dtype: Any, batch_size: Any) -> Any:
    if initial_state is not None:
        return nest.map_structure(convert, initial_state)
    if dtype is None:
        raise fail(ValueError, "layers.rnn_dtype")
    return cell.zero_state(batch_size, dtype)


def _lengths(sequence_length: Any) -> Tensor | None:
    if sequence_length is None:
        return None
    lengths = cast(sequence_length, dtypes.int32)
    require_rank(lengths, 1)
    return lengths


def _chosen(going: Tensor, new: Tensor, old: Tensor) -> Tensor:
    return where(going, new, old) if new.dims else new


def _step(cell: Any, inputs: Any, state: Any, time: Any, lengths: Tensor | None) -> tuple[Any, Any]:
    """One step. A sequence that has ended gives zeros, and keeps its last state."""
    output, following = cell(inputs, state)
    if lengths is None:
        return output, following
    chosen = partial(_chosen, lengths > time)
    output = nest.map_structure(lambda new: chosen(new, zeros_like(new)), output)
    return output, nest.map_structure(chosen, following, state)


def static_rnn(
    cell: Any,
    inputs: Sequence[Any],
    initial_state: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    """Call the cell once for each tensor of a list. Gives the list of outputs, and the last state."""
    checked_cell(cell)
    if not isinstance(inputs, list | tuple) or not inputs:
        raise fail(ValueError if isinstance(inputs, list | tuple) else TypeError, "layers.rnn_list")
    with (
        variable_scope(scope or "rnn") as opened,
        unrolled_loop(opened.name.rpartition("/")[2], scope=opened.original_name_scope),
    ):
        state = _first_state(cell, initial_state, dtype, size_along(convert(nest.flatten(inputs)[0]), 0))
        lengths, outputs = _lengths(sequence_length), []
        for time, step_inputs in enumerate(inputs):
            with loop_turn("t", time):
                output, state = _step(cell, step_inputs, state, time, lengths)
            outputs.append(output)
            opened.reuse_variables()
    return outputs, state


def transpose_batch_time(x: Any) -> Tensor:
    """Swap the first two axes."""
    tensor = convert(x)
    if tensor.ndim is None or tensor.ndim < 2:
        raise shape_error("layers.rnn_input", tensor)
    return transpose(tensor, [1, 0, *range(2, tensor.ndim)])


def dynamic_rnn(
    cell: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[Any, Any]:
    """Run the cell in a loop over inputs of shape (batch, time, features). Gives all outputs, and the last state."""
    checked_cell(cell)
    with variable_scope(scope or "rnn"):
        given = [convert(part) for part in nest.flatten(inputs)]
        for part in given:
            if part.ndim is None or part.ndim < 3:
                raise shape_error("layers.rnn_input", part)
        by_time = given if time_major else [transpose_batch_time(part) for part in given]
        state = _first_state(cell, initial_state, dtype, size_along(by_time[0], 1))
        output_dtype = dtype or nest.flatten(state)[0].dtype
        outputs, state = _loop(cell, inputs, by_time, state, _lengths(sequence_length), output_dtype)
        outputs = outputs if time_major else [transpose_batch_time(part) for part in outputs]
    return nest.pack(cell.output_size, outputs), state


def _name_state(state: Any, prefix: str = "") -> None:
    """`h`, or an LSTM's `c` and `h`. In a stack of cells, `cell_0.h`."""
    if not nest.is_nested(state):
        known_as(f"{prefix}h", state)
    elif isinstance(state, LSTMStateTuple):
        known_as(f"{prefix}c", state.c)
        known_as(f"{prefix}h", state.h)
    elif isinstance(state, tuple | list):
        for number, own in enumerate(state):
            _name_state(own, f"{prefix}cell_{number}.")


def _loop(
    cell: Any, layout: Any, by_time: list[Tensor], state: Any, lengths: Tensor | None, dtype: Any
) -> tuple[list[Tensor], Any]:
    steps, known = size_along(by_time[0], 0), by_time[0].shape.as_list()[:2]
    readers = [TensorArray(part.dtype, steps, element_shape=part.shape[1:]).unstack(part) for part in by_time]
    sizes = [sizes_of(size) for size in nest.flatten(cell.output_size)]
    writers = [TensorArray(dtype, steps, element_shape=[known[1], *size]) for size in sizes]

    def body(time: Tensor, writers: list[TensorArray], state: Any) -> tuple[Any, ...]:
        known_as("t", time)
        _name_state(state)
        inputs = nest.pack(layout, [reader.read(time) for reader in readers])
        output, following = _step(cell, inputs, state, time, lengths)
        if lengths is not None and not nest.is_nested(output):
            known_as("output", output)
        for new, old in zip(nest.flatten(following), nest.flatten(state), strict=True):
            new.set_shape(old.shape)
        written = [
            writer.write(time, part) for writer, part in zip(writers, nest.flatten(output), strict=True)
        ]
        return time + 1, written, nest.pack(state, nest.flatten(following))

    _, writers, state = while_loop(
        lambda time, *_: time < steps, body, (constant(0, name="time"), writers, state)
    )
    outputs = [writer.stack() for writer in writers]
    for output, size in zip(outputs, sizes, strict=True):
        output.set_shape([*known, *size])
    return outputs, state


def raw_rnn(
    cell: Any,
    loop_fn: Callable[..., Any],
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    scope: Any = None,
) -> tuple[Any, Any, Any]:
    """Run the cell in a loop that `loop_fn` steers. Gives a `TensorArray` of what was emitted, and both last states.

    `loop_fn(time, cell_output, cell_state, loop_state)` returns which sequences have finished, the next input, the
    next state, what to emit, and its own state. Its first call, at time 0, gets None for the other arguments.
    """
    checked_cell(cell)
    with variable_scope(scope or "rnn"):
        start = constant(0, name="time")
        finished, inputs, state, example, own_state = loop_fn(start, None, None, None)
        inputs, state = nest.map_structure(convert, (inputs, state))
        batch_size = size_along(nest.flatten(inputs)[0], 0)
        if example is None:
            dtype = nest.flatten(state)[0].dtype
            example = nest.map_structure(lambda size: zeros(sizes_of(size), dtype), cell.output_size)
        blanks = [zeros([batch_size, *part.shape.as_list()], part.dtype) for part in nest.flatten(example)]
        writers = [
            TensorArray(blank.dtype, 0, dynamic_size=True, element_shape=blank.shape) for blank in blanks
        ]

        def body(time: Tensor, finished: Tensor, inputs: Any, writers: Any, state: Any, own: Any) -> Any:
            ending, inputs, following, emitted, next_own = loop_fn(
                time + 1, *cell(inputs, state), own[0] if own else None
            )
            unless_finished = partial(_chosen, ~finished)
            parts = map(unless_finished, nest.flatten(emitted), blanks)
            written = [writer.write(time, part) for writer, part in zip(writers, parts, strict=True)]
            state = nest.map_structure(unless_finished, following, state)
            return (
                time + 1,
                finished | ending,
                inputs,
                written,
                state,
                own if next_own is None else [next_own],
            )

        carried = start, finished, inputs, writers, state, [] if own_state is None else [own_state]
        *_, writers, state, own = while_loop(lambda _, finished, *rest: ~reduce_all(finished), body, carried)
    return nest.pack(example, writers), state, own[0] if own else None
