"""Frozen graphs."""

from flowlab.namespaces import publish

publish(__name__, lazy={"import_graph_def": "flowlab.saving.frozen_graphs:import_graph_def"})
