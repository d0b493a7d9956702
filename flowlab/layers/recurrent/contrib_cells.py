"""The cells that only `tf.contrib.rnn` has."""

from typing import Any

from flowlab.engine.tensors import Operand, Tensor
from flowlab.layers.contrib.normalizers import layer_norm
from flowlab.layers.initializers import Constant
from flowlab.layers.recurrent.cells import Gated, GRUCell, LSTMCell, LSTMStateTuple
from flowlab.ops.arguments import check_given
from flowlab.ops.arrays.joining import concat, split
from flowlab.ops.linalg.matrix_product import matmul
from flowlab.ops.math.powers import sigmoid
from flowlab.ops.nn.dense import dropout

_GATES = ("input", "transform", "forget", "output")


class LSTMBlockCell(LSTMCell):
    """An `LSTMCell`. TensorFlow fuses its step into one operation; flowlab leaves the step open to view."""

    _peeping_gates = "ifo"

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        dtype: Any = None,
        reuse: Any = None,
        name: str = "lstm_cell",
    ) -> None:
        limit = cell_clip if cell_clip is not None and cell_clip > 0 else None
        super().__init__(
            num_units, use_peephole, limit, forget_bias=forget_bias, reuse=reuse, name=name, dtype=dtype
        )


class GRUBlockCellV2(GRUCell):
    """A `GRUCell`. TensorFlow fuses its step into one operation; flowlab leaves the step open to view."""

    def __init__(
        self, num_units: Any = None, cell_size: Any = None, reuse: Any = None, name: str = "gru_cell"
    ) -> None:
        check_given(num_units=num_units or cell_size)
        super().__init__(num_units or cell_size, reuse=reuse, name=name)


class LayerNormBasicLSTMCell(Gated):
    """Long short-term memory that normalizes each gate and the memory, and may drop some of the new content."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        input_size: Any = None,
        activation: Any = None,
        layer_norm: bool = True,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        dropout_keep_prob: Any = 1.0,
        dropout_prob_seed: int | None = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(num_units, activation, reuse)
        self.state_size = LSTMStateTuple(self._num_units, self._num_units)
        self._forget_bias, self._normalizes = forget_bias, layer_norm
        self._starts = {"gamma": norm_gain, "beta": norm_shift}
        self._keep_prob, self._seed = dropout_keep_prob, dropout_prob_seed

    def build(self, input_shape: Any) -> None:
        if not self._normalizes:
            self._kernel, self._bias = self._gate_weights("", input_shape, 4, bias_initializer=None)
            return
        units = self._num_units
        self._kernel = self.add_weight("kernel", [self._known_size(input_shape, 1, 2) + units, 4 * units])
        for part in (*_GATES, "state"):
            for name, start in self._starts.items():
                self.add_weight(f"{part}/{name}", [units], initializer=Constant(start))

    def call(self, inputs: Any, state: Any) -> Any:
        memory, last = state
        if self._normalizes:
            sums = matmul(concat([inputs, last], 1), self._kernel)
        else:
            sums = self._sums(inputs, last, (self._kernel, self._bias))
        admit, content, forget, show = map(self._normalized, split(sums, 4, 1), _GATES)
        content = self._activation(content)
        if isinstance(self._keep_prob, Operand) or self._keep_prob < 1:
            content = dropout(content, 1 - self._keep_prob, seed=self._seed)
        memory = self._normalized(
            memory * sigmoid(forget + self._forget_bias) + sigmoid(admit) * content, "state"
        )
        output = self._activation(memory) * sigmoid(show)
        return output, LSTMStateTuple(memory, output)

    def _normalized(self, x: Tensor, part: str) -> Any:
        return layer_norm(x, reuse=True, scope=part) if self._normalizes else x
