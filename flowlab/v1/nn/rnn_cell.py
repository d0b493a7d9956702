"""`tf.nn.rnn_cell`: recurrent cells and their wrappers."""

from flowlab.layers.recurrent.cells import (
    BasicLSTMCell,
    BasicRNNCell,
    GRUCell,
    LSTMCell,
    LSTMStateTuple,
    MultiRNNCell,
    RNNCell,
)
from flowlab.layers.recurrent.wrappers import DeviceWrapper, DropoutWrapper, ResidualWrapper
from flowlab.namespaces import publish

publish(__name__)
