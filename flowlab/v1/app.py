"""Running a script's `main` with its flags."""

from flowlab.compat.flags import run
from flowlab.namespaces import publish

publish(__name__, lazy={"flags": "flowlab.v1.flags"})
