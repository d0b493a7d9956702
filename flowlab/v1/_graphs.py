"""Graphs and sessions, branches and loops, and what TensorFlow 1.15 has of eager execution."""

from flowlab.api.v1.functions import function, numpy_function
from flowlab.eager.function import executing_eagerly_outside_functions
from flowlab.eager.switches import (
    disable_eager_execution,
    disable_resource_variables,
    disable_v2_behavior,
    enable_eager_execution,
    enable_resource_variables,
    enable_v2_behavior,
)
from flowlab.engine.errors import OpError
from flowlab.engine.modes import get_default_graph, reset_default_graph
from flowlab.engine.run.config import ConfigProto, GPUOptions, GraphOptions, OptimizerOptions, RunOptions
from flowlab.engine.run.session import InteractiveSession, Session, get_default_session
from flowlab.engine.tensor_shape import Dimension
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.control_flow.branches import cond
from flowlab.ops.control_flow.loops import while_loop
from flowlab.ops.gradients import gradients, hessians
from flowlab.ops.scopes import (
    add_to_collection,
    add_to_collections,
    device,
    get_collection,
    get_collection_ref,
)
