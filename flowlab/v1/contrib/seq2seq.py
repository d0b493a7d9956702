"""`tf.contrib.seq2seq`: the loss of a batch of sequences."""

from flowlab.layers.recurrent.sequence_losses import sequence_loss
from flowlab.namespaces import publish

publish(__name__)
