"""Notebooks that have run, as pages that need no kernel, no server and no network."""
