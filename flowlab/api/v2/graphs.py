"""Gradients, devices and control flow, where TensorFlow 2's arguments differ from TensorFlow 1's."""

from typing import Any

from flowlab.ops import gradients as derivatives
from flowlab.ops import scopes
from flowlab.ops.control_flow import branches, loops
from flowlab.ops.signatures import fixed, respelt

device = respelt(scopes.device, "device_name", device_name="device_name_or_function")
gradients = respelt(
    derivatives.gradients,
    "ys xs grad_ys name gate_gradients aggregation_method stop_gradients unconnected_gradients",
)
hessians = respelt(derivatives.hessians, "ys xs gate_gradients aggregation_method name")
while_loop = respelt(
    fixed(loops.while_loop, return_same_structure=True),
    "cond body loop_vars shape_invariants parallel_iterations back_prop swap_memory maximum_iterations name",
)


def cond(pred: Any, true_fn: Any = None, false_fn: Any = None, name: str | None = None) -> Any:
    """`true_fn()` if `pred` is true, else `false_fn()`. In a graph both are built, and a run takes one."""
    return branches.cond(pred, true_fn, false_fn, strict=True, name=name)
