"""Unit tests, and questions about the hardware."""

from flowlab.compat.devices import gpu_device_name, is_built_with_cuda, is_gpu_available
from flowlab.namespaces import publish

publish(
    __name__, lazy={name: f"flowlab.compat.testing:{name}" for name in ("TestCase", "get_temp_dir", "main")}
)
