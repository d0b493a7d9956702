"""The few functions that tutorials take from TensorFlow's private modules, and that have no public name."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from flowlab.engine import static_values
from flowlab.engine.tensor_shape import TensorShape
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import handed_over
from flowlab.ops.arguments import check_unused
from flowlab.ops.control_flow.branches import cond
from flowlab.ops.identity import identity
from flowlab.ops.scopes import control_dependencies
from flowlab.ops.variables.moving_average import move_toward

as_shape = TensorShape


class DeviceAttributes(NamedTuple):
    name: str = "/device:CPU:0"
    device_type: str = "CPU"


def list_local_devices(session_config: Any = None) -> list[DeviceAttributes]:
    """The one device that flowlab computes on."""
    return [DeviceAttributes()]


def scalar() -> TensorShape:
    return TensorShape([])


def vector(length: int | None) -> TensorShape:
    return TensorShape([length])


def matrix(rows: int | None, cols: int | None) -> TensorShape:
    return TensorShape([rows, cols])


def unknown_shape(rank: int | None = None) -> TensorShape:
    return TensorShape(None if rank is None else [None] * rank)


def constant_value(tensor: Any) -> Any:
    """The value of a tensor if it is certain before a run, and otherwise None. Anything else is itself."""
    if not isinstance(tensor, Operand):
        return tensor
    return handed_over(static_values.constant_value(tensor.edge))


def smart_cond(
    pred: Any, true_fn: Callable[[], Any], false_fn: Callable[[], Any], name: str | None = None
) -> Any:
    """`cond`, except that only one branch is built if `pred` is already known."""
    known = constant_value(pred)
    if known is None:
        return cond(pred, true_fn, false_fn, name=name)
    return true_fn() if known else false_fn()


def with_dependencies(dependencies: Sequence[Any], output_tensor: Any, name: str | None = None) -> Tensor:
    """`output_tensor`, once the dependencies have run."""
    with control_dependencies(dependencies):
        return identity(output_tensor, name or "control_dependency")


def assign_moving_average(
    variable: Any, value: Any, decay: Any, zero_debias: bool = True, name: str | None = None
) -> Any:
    """Move a variable the fraction `1 - decay` of the way to `value`."""
    check_unused(zero_debias=bool(zero_debias))
    return move_toward(variable, value, decay, name or "AssignMovingAvg")
