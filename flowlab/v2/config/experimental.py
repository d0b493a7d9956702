"""The older names for listing devices."""

from flowlab.compat.devices import list_logical_devices, list_physical_devices
from flowlab.namespaces import publish

publish(__name__)
