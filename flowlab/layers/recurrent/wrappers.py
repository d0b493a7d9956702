"""Cells that add something before or after another cell."""

import math
import operator
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

from flowlab.engine import nest
from flowlab.engine.origins.calls import public
from flowlab.engine.tensors import Operand, Tensor
from flowlab.layers.initializers import RandomUniform, Zeros
from flowlab.layers.recurrent.cells import LSTMStateTuple, RNNCell, checked_cell, sizes_of
from flowlab.layers.scopes import get_variable_scope
from flowlab.ops.arguments import check_given, check_positive, check_unused, check_within
from flowlab.ops.arrays.filled import ones
from flowlab.ops.arrays.gathering import gather
from flowlab.ops.arrays.reshaping import reshape
from flowlab.ops.linalg.matrix_product import matmul
from flowlab.ops.nn.dense import bias_add, dropout
from flowlab.ops.scopes import device
from flowlab.ops.shape_rules import same_dims


class _Wrapper(RNNCell):
    def __init__(self, cell: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.wrapped_cell = self._cell = checked_cell(cell)
        self.state_size, self.output_size = cell.state_size, cell.output_size

    @public
    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        return self._cell.zero_state(batch_size, dtype)


class _WeightlessWrapper(_Wrapper):
    """It opens no scope, so the wrapped cell's variables have the names that they would have without it."""

    @public
    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        return self._around(self._cell if scope is None else partial(self._cell, scope=scope), inputs, state)

    def _around(self, step: Callable[..., Any], inputs: Any, state: Any) -> Any:
        raise NotImplementedError


class DropoutWrapper(_WeightlessWrapper):
    """Dropout on a cell's inputs, outputs or state. An LSTM's memory is never dropped.

    With `variational_recurrent`, one run drops the same features at every step.
    """

    @public
    def __init__(
        self,
        cell: Any,
        input_keep_prob: Any = 1.0,
        output_keep_prob: Any = 1.0,
        state_keep_prob: Any = 1.0,
        variational_recurrent: bool = False,
        input_size: Any = None,
        dtype: Any = None,
        seed: int | None = None,
        dropout_state_filter_visitor: Any = None,
    ) -> None:
        super().__init__(cell, dtype=dtype)
        check_unused(dropout_state_filter_visitor=dropout_state_filter_visitor)
        chances = {"input": input_keep_prob, "state": state_keep_prob, "output": output_keep_prob}
        check_within(0, 1, **{f"{part}_keep_prob": keep for part, keep in chances.items()})
        self._chances = {
            part: keep for part, keep in chances.items() if isinstance(keep, Operand) or keep != 1
        }
        self._seeds = None if seed is None else count(seed)
        self._masks: dict[str, Any] = {}
        if variational_recurrent:
            check_given(dtype=dtype)
            sizes = {"input": input_size, "state": self.state_size, "output": self.output_size}
            for part, keep in self._chances.items():
                check_given(input_size=sizes[part])
                units = nest.map_structure(lambda size: ones([1, *sizes_of(size)], dtype), sizes[part])
                self._masks[part] = self._dropped(units, keep)

    def _dropped(self, values: Any, keep: Any) -> Any:
        if isinstance(values, LSTMStateTuple):
            return LSTMStateTuple(values.c, self._dropped(values.h, keep))
        if isinstance(values, list | tuple):
            return type(values)(self._dropped(part, keep) for part in values)
        return dropout(values, 1 - keep, seed=None if self._seeds is None else next(self._seeds))

    def _thinned(self, part: str, values: Any) -> Any:
        if part in self._masks:
            return nest.map_structure(operator.mul, values, self._masks[part])
        return self._dropped(values, self._chances[part]) if part in self._chances else values

    def _around(self, step: Callable[..., Any], inputs: Any, state: Any) -> Any:
        output, state = step(self._thinned("input", inputs), state)
        return self._thinned("output", output), self._thinned("state", state)


class ResidualWrapper(_WeightlessWrapper):
    """Adds a cell's inputs to its outputs."""

    def __init__(self, cell: Any, residual_fn: Callable[[Any, Any], Any] | None = None) -> None:
        super().__init__(cell)
        self._residual_fn = residual_fn or partial(nest.map_structure, _sum_of_one_shape)

    def _around(self, step: Callable[..., Any], inputs: Any, state: Any) -> Any:
        output, state = step(inputs, state)
        return self._residual_fn(inputs, output), state


def _sum_of_one_shape(inputs: Tensor, outputs: Tensor) -> Tensor:
    same_dims(inputs, outputs)
    return inputs + outputs


class DeviceWrapper(_WeightlessWrapper):
    """Asks for a device for a cell's operations."""

    def __init__(self, cell: Any, device: str) -> None:
        super().__init__(cell)
        self._device = device

    def _around(self, step: Callable[..., Any], inputs: Any, state: Any) -> Any:
        with device(self._device):
            return step(inputs, state)


class _Projecting(_Wrapper):
    def __init__(self, cell: Any, size: int, activation: Any, reuse: Any) -> None:
        super().__init__(cell, _reuse=reuse)
        check_positive(size=size)
        self._size, self._activation = size, activation

    def _projected(self, x: Tensor) -> Any:
        if not self._weights:
            self.add_weight("kernel", [self._known_size(x.shape, -1), self._size])
            self.add_weight("bias", [self._size], initializer=Zeros)
        sums = bias_add(matmul(x, self._weights[0]), self._weights[1])
        return sums if self._activation is None else self._activation(sums)


class OutputProjectionWrapper(_Projecting):
    """A dense layer after a cell."""

    def __init__(self, cell: Any, output_size: int, activation: Any = None, reuse: Any = None) -> None:
        super().__init__(cell, output_size, activation, reuse)
        self.output_size = output_size

    def call(self, inputs: Any, state: Any) -> Any:
        output, state = self._cell(inputs, state)
        return self._projected(output), state


class InputProjectionWrapper(_Projecting):
    """A dense layer before a cell."""

    def __init__(
        self, cell: Any, num_proj: int, activation: Any = None, input_size: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, num_proj, activation, reuse)

    def call(self, inputs: Any, state: Any) -> Any:
        return self._cell(self._projected(inputs), state)


class EmbeddingWrapper(_Wrapper):
    """Looks up class numbers in an embedding before a cell."""

    def __init__(
        self,
        cell: Any,
        embedding_classes: int,
        embedding_size: int,
        initializer: Any = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        check_positive(embedding_classes=embedding_classes, embedding_size=embedding_size)
        self._shape, self._initializer = [embedding_classes, embedding_size], initializer

    def call(self, inputs: Any, state: Any) -> Any:
        if not self._weights:
            unit_variance = RandomUniform(-math.sqrt(3), math.sqrt(3))
            initializer = self._initializer or get_variable_scope().initializer or unit_variance
            self.add_weight("embedding", self._shape, nest.flatten(state)[0].dtype, initializer)
        return self._cell(gather(self._weights[0], reshape(inputs, [-1])), state)
