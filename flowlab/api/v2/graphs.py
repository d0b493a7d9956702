"""Gradients, devices and control flow, where TensorFlow 2's arguments differ from TensorFlow 1's."""

from typing import Any

from flowlab.ops import gradients as derivatives
from flowlab.ops import scopes
from flowlab.ops.control_flow import branches, loops
from flowlab.ops.signatures import respelt

device = respelt(scopes.device, "device_name", device_name="device_name_or_function")
gradients = respelt(
    derivatives.gradients,
    "ys xs grad_ys name gate_gradients aggregation_method stop_gradients unconnected_gradients",
)
hessians = respelt(derivatives.hessians, "ys xs gate_gradients aggregation_method name")


def cond(pred: Any, true_fn: Any = None, false_fn: Any = None, name: str | None = None) -> Any:
    """`true_fn()` if `pred` is true, else `false_fn()`. In a graph both are built, and a run takes one."""
    return branches.cond(pred, true_fn, false_fn, strict=True, name=name)


def while_loop(
    cond: Any,
    body: Any,
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    maximum_iterations: Any = None,
    name: str | None = None,
) -> Any:
    """Replace `loop_vars` with `body(*loop_vars)` for as long as `cond(*loop_vars)` is true."""
    settings = shape_invariants, parallel_iterations, back_prop, swap_memory, name, maximum_iterations
    return loops.while_loop(cond, body, loop_vars, *settings, return_same_structure=True)
