"""Lesson 13 shows the engine's real source, so its text must keep up with that source."""

import inspect
import re
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name

import pytest

from flowlab.learn.authoring import Code, read_source

LESSON = read_source(Path(__file__).parents[2] / "notebooks/source/13-engine.md")
PUBLIC = {"sess.trace", "tf.gradients", "tf.multiply"}
READINGS = {
    shown[1]: passage
    for passage, cell in pairwise(LESSON)
    if isinstance(cell, Code) and (shown := re.fullmatch(r"read\((.+)\)", cell.source))
}


@pytest.mark.parametrize(
    "function", ["dispatch.dispatch", "planner.ancestors", "executor.execute", "backward.backpropagate"]
)
@pytest.mark.parametrize("language", ["en", "ko"])
def test_the_code_that_the_text_points_at_is_in_the_function_shown(function, language):
    source = inspect.getsource(resolve_name(f"flowlab.engine.{function}"))
    quoted = set(re.findall(r"`([^`]+)`", READINGS[function].text[language])) - PUBLIC
    assert len(quoted) >= 3
    assert [code for code in quoted if code not in source] == []
