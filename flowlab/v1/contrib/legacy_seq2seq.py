"""`tf.contrib.legacy_seq2seq`: a decoder and losses for sequences that are lists of steps."""

from flowlab.layers.recurrent.decoding import rnn_decoder
from flowlab.layers.recurrent.sequence_losses import listed_sequence_loss as sequence_loss
from flowlab.layers.recurrent.sequence_losses import sequence_loss_by_example
from flowlab.namespaces import publish

publish(__name__)
