"""`tf.contrib.rnn`: recurrent cells, and the functions that unroll them."""

from flowlab.layers.recurrent.bidirectional import (
    stack_bidirectional_dynamic_rnn,
    stack_bidirectional_rnn,
    static_bidirectional_rnn,
)
from flowlab.layers.recurrent.cells import (
    BasicLSTMCell,
    BasicRNNCell,
    GRUCell,
    LSTMCell,
    LSTMStateTuple,
    MultiRNNCell,
    RNNCell,
)
from flowlab.layers.recurrent.cells import RNNCell as LayerRNNCell
from flowlab.layers.recurrent.contrib_cells import GRUBlockCellV2, LayerNormBasicLSTMCell, LSTMBlockCell
from flowlab.layers.recurrent.contrib_cells import GRUBlockCellV2 as GRUBlockCell
from flowlab.layers.recurrent.unrolling import (
    static_rnn,
    transpose_batch_time,
)
from flowlab.layers.recurrent.wrappers import (
    DeviceWrapper,
    DropoutWrapper,
    EmbeddingWrapper,
    InputProjectionWrapper,
    OutputProjectionWrapper,
    ResidualWrapper,
)
from flowlab.namespaces import publish

publish(__name__)
