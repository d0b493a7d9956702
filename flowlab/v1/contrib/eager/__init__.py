"""Eager execution under its first names."""

from flowlab.api.v1.checkpoints import Checkpoint
from flowlab.api.v1.functions import function
from flowlab.api.v1.functions import function as defun
from flowlab.api.v1.variables import Variable
from flowlab.compat.devices import num_gpus
from flowlab.compat.early_eager import (
    Network,
    Saver,
    gradients_function,
    implicit_gradients,
    implicit_value_and_gradients,
    value_and_gradients_function,
)
from flowlab.data.iterators import started as Iterator
from flowlab.eager.custom_gradients import custom_gradient
from flowlab.eager.specs import TensorSpec
from flowlab.eager.switches import enable_eager_execution
from flowlab.eager.tape import GradientTape
from flowlab.engine.modes import executing_eagerly
from flowlab.layers.sharing import make_template
from flowlab.namespaces import publish
from flowlab.ops.python_calls import py_function as py_func

in_eager_mode = executing_eagerly
DEVICE_PLACEMENT_EXPLICIT, DEVICE_PLACEMENT_WARN, DEVICE_PLACEMENT_SILENT = 0, 1, 2
SYNC, ASYNC = 0, 1

publish(__name__)
