import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import flowlab
import flowlab.v1 as tf

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Switches off nbgrader's extensions, which a learner does not have, and which slow the start of every server.
os.environ["JUPYTER_CONFIG_PATH"] = str(Path(__file__).with_name("jupyter"))
os.environ["PYTHONIOENCODING"] = "utf-8"  # As tests read a child's output. Windows would use its code page.


@pytest.fixture(autouse=True)
def fresh_graph_in_english():
    tf.reset_default_graph()
    yield
    flowlab.set_language("en")
