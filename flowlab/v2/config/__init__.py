"""Settings for the whole process."""

from flowlab.compat.devices import list_logical_devices, list_physical_devices
from flowlab.eager.function import functions_run_eagerly, run_functions_eagerly
from flowlab.eager.function import functions_run_eagerly as experimental_functions_run_eagerly
from flowlab.eager.function import run_functions_eagerly as experimental_run_functions_eagerly
from flowlab.namespaces import publish

publish(__name__)
