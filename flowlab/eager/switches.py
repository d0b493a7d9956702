"""Switches between TensorFlow 1's behaviour and TensorFlow 2's. Each affects only its own namespace."""

from typing import Any

from flowlab.engine.origins.calls import current_dialect


def enable_eager_execution(config: Any = None, device_policy: Any = None, execution_mode: Any = None) -> None:
    """Compute ops at once from now on. The arguments steer TensorFlow's devices, and change no result."""
    current_dialect().eager = True


def disable_eager_execution() -> None:
    """Add ops to the default graph from now on."""
    current_dialect().eager = False


def enable_v2_behavior() -> None:
    """Compute at once, and print shapes and compare tensors as TensorFlow 2 does."""
    dialect = current_dialect()
    dialect.eager = dialect.modern = True


def disable_v2_behavior() -> None:
    """Build graphs, and print shapes and compare tensors as TensorFlow 1 does."""
    dialect = current_dialect()
    dialect.eager = dialect.modern = False


def enable_resource_variables() -> None:
    """There is nothing to switch: flowlab has one kind of variable, whose reads never change afterwards."""


disable_resource_variables = enable_resource_variables
