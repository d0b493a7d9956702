"""Recurrent cells. A cell takes one step's inputs and the state, and gives an output and the next state."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from flowlab.engine import nest, shapes
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import op_scope
from flowlab.engine.origins.calls import public
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensor_shape import TensorShape, as_dims
from flowlab.engine.tensors import SymbolicTensor, Tensor
from flowlab.layers.base import Layer, activation_named
from flowlab.layers.core import ZEROS
from flowlab.layers.initializers import Ones, Zeros
from flowlab.layers.scopes import variable_scope
from flowlab.messages import fail
from flowlab.ops.arguments import check_given, check_unused
from flowlab.ops.arrays.filled import zeros
from flowlab.ops.arrays.joining import concat, split
from flowlab.ops.arrays.reshaping import size_along
from flowlab.ops.linalg.matrix_product import matmul
from flowlab.ops.math.clipping import clip_by_value
from flowlab.ops.math.powers import sigmoid, tanh
from flowlab.ops.nn.dense import bias_add
from flowlab.ops.variables.variable import Variable


class LSTMStateTuple(NamedTuple):
    """An LSTM's memory `c` and its last output `h`."""

    c: Any
    h: Any

    @property
    def dtype(self) -> Any:
        return self.c.dtype


class RNNCell(Layer):
    """A subclass has a `state_size` and an `output_size`, and computes a step in `call(inputs, state)`."""

    state_size: Any
    output_size: Any

    @public
    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        return super().__call__(inputs, state, scope=scope)

    @public
    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        """The state before the first step: zeros, with a row for each sequence."""
        with op_scope(None, f"{type(self).__name__}ZeroState"):
            return nest.map_structure(
                lambda size: zeros([batch_size, *sizes_of(size)], dtype), self.state_size
            )

    @public
    def get_initial_state(self, inputs: Any = None, batch_size: Any = None, dtype: Any = None) -> Any:
        if inputs is not None:
            batch_size, dtype = size_along(convert(inputs), 0), convert(inputs).dtype
        check_given(batch_size=batch_size, dtype=dtype)
        return self.zero_state(batch_size, dtype)


def known_as(name: str, tensor: Tensor) -> Tensor:
    """Give a tensor of a loop's body the name that textbooks have for it, for the explorer to use."""
    if (
        isinstance(tensor, SymbolicTensor)
        and isinstance(tensor.graph, Subgraph)
        and not tensor.graph.is_function
    ):
        tensor.graph.names[tensor] = name
    return tensor


def sizes_of(size: Any) -> list[Any]:
    """A `state_size` or `output_size`, which is a number or a shape, as a list."""
    return size.as_list() if isinstance(size, TensorShape) else [int(size)]


class Gated(RNNCell):
    """A cell whose gates are each one matrix applied to the inputs and the last output, side by side."""

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, dtype=dtype, _reuse=reuse, **kwargs)
        self._num_units = self.state_size = self.output_size = int(num_units)
        self._activation = activation_named(activation) or tanh

    def _gate_weights(
        self,
        prefix: str,
        input_shape: Any,
        count: int,
        kernel_initializer: Any = None,
        bias_initializer: Any = ZEROS,
    ) -> tuple[Variable, Variable]:
        if len(as_dims(input_shape) or ()) != 2:
            raise fail(
                ValueError, "layers.cell_input", cell=self.name, shape=shapes.spell(as_dims(input_shape))
            )
        rows, columns = self._known_size(input_shape, 1) + self.output_size, count * self._num_units
        kernel = self.add_weight(f"{prefix}kernel", [rows, columns], initializer=kernel_initializer)
        return kernel, self.add_weight(f"{prefix}bias", [columns], initializer=bias_initializer)

    def _sums(self, inputs: Tensor, last: Any, weights: tuple[Variable, Variable]) -> Tensor:
        kernel, bias = weights
        built_for = int(kernel.shape[0]) - self.output_size
        if inputs.dims and inputs.dims[-1] not in (None, built_for):
            raise fail(
                ValueError, "layers.cell_reused", cell=self.name, built_for=built_for, given=inputs.dims[-1]
            )
        return bias_add(matmul(concat([inputs, last], 1), kernel), bias)


class BasicRNNCell(Gated):
    """output = state = activation([inputs, state] · kernel + bias)."""

    def build(self, input_shape: Any) -> None:
        self._kernel, self._bias = self._gate_weights("", input_shape, 1)

    def call(self, inputs: Any, state: Any) -> Any:
        output = known_as("new_h", self._activation(self._sums(inputs, state, (self._kernel, self._bias))))
        return output, output


class GRUCell(Gated):
    """A gated recurrent unit: one gate resets the state that is read, and one chooses how much of it to keep."""

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._kernel_initializer, self._bias_initializer = kernel_initializer, bias_initializer

    def build(self, input_shape: Any) -> None:
        kernel, bias = self._kernel_initializer, self._bias_initializer
        self._gates = self._gate_weights("gates/", input_shape, 2, kernel, bias or Ones)
        self._candidate = self._gate_weights("candidate/", input_shape, 1, kernel, bias or Zeros)

    def call(self, inputs: Any, state: Any) -> Any:
        reset, keep = split(sigmoid(self._sums(inputs, state, self._gates)), 2, 1)
        reset, keep = known_as("reset_gate", reset), known_as("update_gate", keep)
        candidate = known_as(
            "candidate", self._activation(self._sums(inputs, reset * state, self._candidate))
        )
        output = known_as("new_h", keep * state + (1 - keep) * candidate)
        return output, output


class LSTMCell(Gated):
    """Long short-term memory. The kernel's columns are the input gate, the new content, the forget and output gates."""

    _peeping_gates = "fio"  # In the order that their weights are made.

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        num_unit_shards: int | None = None,
        num_proj_shards: int | None = None,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        check_unused(num_unit_shards=num_unit_shards, num_proj_shards=num_proj_shards)
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._use_peepholes, self._initializer, self._num_proj = use_peepholes, initializer, num_proj
        self._cell_clip, self._proj_clip = cell_clip, proj_clip
        self._forget_bias, self._state_is_tuple = forget_bias, state_is_tuple
        self.output_size = num_proj or self._num_units
        sizes = LSTMStateTuple(self._num_units, self.output_size)
        self.state_size = sizes if state_is_tuple else sum(sizes)

    def build(self, input_shape: Any) -> None:
        units, initializer = self._num_units, self._initializer
        self._kernel, self._bias = self._gate_weights("", input_shape, 4, initializer)
        peeping = self._peeping_gates if self._use_peepholes else ""
        self._peepholes = {
            gate: self.add_weight(f"w_{gate}_diag", [units], initializer=initializer) for gate in peeping
        }
        if self._num_proj:
            self._projection = self.add_weight(
                "projection/kernel", [units, self._num_proj], initializer=initializer
            )

    def call(self, inputs: Any, state: Any) -> Any:
        if self._state_is_tuple and not (nest.is_nested(state) and len(state) == 2):
            raise fail(TypeError, "layers.lstm_state", cell=self.name)
        memory, last = state if self._state_is_tuple else split(state, [self._num_units, self.output_size], 1)
        sums = split(self._sums(inputs, last, (self._kernel, self._bias)), 4, 1)
        admit, content, forget, show = map(
            known_as, ("input_sum", "candidate_sum", "forget_sum", "output_sum"), sums
        )
        kept = known_as("kept", memory * self._gate("forget", forget + self._forget_bias, memory))
        added = self._gate("input", admit, memory) * known_as("candidate", self._activation(content))
        memory = known_as("new_c", _clipped(kept + known_as("added", added), self._cell_clip))
        output = known_as("new_h", self._activation(memory) * self._gate("output", show, memory))
        if self._num_proj:
            output = _clipped(matmul(output, self._projection), self._proj_clip)
        return output, LSTMStateTuple(memory, output) if self._state_is_tuple else concat([memory, output], 1)

    def _gate(self, name: str, sums: Tensor, memory: Any) -> Tensor:
        sums = sums + self._peepholes[name[0]] * memory if self._peepholes else sums
        return known_as(f"{name}_gate", sigmoid(sums))


def _clipped(x: Tensor, limit: float | None) -> Tensor:
    return x if limit is None else clip_by_value(x, -limit, limit)


class BasicLSTMCell(LSTMCell):
    """Long short-term memory, without peepholes, clipping or a projection."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            num_units,
            forget_bias=forget_bias,
            state_is_tuple=state_is_tuple,
            activation=activation,
            reuse=reuse,
            name=name,
            dtype=dtype,
            **kwargs,
        )


class MultiRNNCell(RNNCell):
    """A stack of cells, each of which takes the output of the one before."""

    def __init__(self, cells: Sequence[Any], state_is_tuple: bool = True) -> None:
        super().__init__()
        if not isinstance(cells, list | tuple) or not cells:
            raise fail(TypeError if cells else ValueError, "layers.cell_list")
        self._cells, self._state_is_tuple = list(cells), state_is_tuple
        sizes = tuple(checked_cell(cell).state_size for cell in cells)
        if not state_is_tuple and any(map(nest.is_nested, sizes)):
            raise fail(ValueError, "layers.tuple_in_flat_state")
        self.state_size, self.output_size = sizes if state_is_tuple else sum(sizes), cells[-1].output_size

    @public
    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        if not self._state_is_tuple:
            return super().zero_state(batch_size, dtype)
        with op_scope(None, "MultiRNNCellZeroState"):
            return tuple(cell.zero_state(batch_size, dtype) for cell in self._cells)

    def call(self, inputs: Any, state: Any) -> Any:
        states = state if self._state_is_tuple else split(state, [cell.state_size for cell in self._cells], 1)
        if not nest.is_nested(states) or len(states) != len(self._cells):
            raise fail(ValueError, "layers.stack_state", count=len(self._cells))
        following = []
        for number, (cell, own_state) in enumerate(zip(self._cells, states, strict=True)):
            with variable_scope(f"cell_{number}"):
                inputs, own_state = cell(inputs, own_state)
            following.append(own_state)
        return inputs, tuple(following) if self._state_is_tuple else concat(following, 1)


def checked_cell(cell: Any) -> Any:
    if isinstance(cell, type) or not (
        callable(cell) and hasattr(cell, "state_size") and hasattr(cell, "output_size")
    ):
        raise fail(TypeError, "layers.not_a_cell", type=type(cell).__name__)
    return cell
