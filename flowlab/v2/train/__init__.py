"""`tf.train`: checkpoints and moving averages."""

from flowlab.namespaces import publish
from flowlab.saving.checkpoint_state import get_checkpoint_state, latest_checkpoint
from flowlab.saving.checkpoints import list_variables, load_checkpoint, load_variable
from flowlab.saving.object_checkpoints import Checkpoint, CheckpointManager
from flowlab.train.averages import ExponentialMovingAverage

publish(__name__)
