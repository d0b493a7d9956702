"""The step for summaries that give none."""

from flowlab.namespaces import publish
from flowlab.summary.streams import get_step, set_step

publish(__name__)
