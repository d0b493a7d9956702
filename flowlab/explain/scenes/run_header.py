"""The `sess.run(...)` at the head of the explorer, and the same as code that can be pasted into a cell."""

import ast
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from flowlab.engine import nest
from flowlab.engine.nodes import Operation
from flowlab.engine.run.recording import Occasion, Run
from flowlab.engine.tensors import SymbolicTensor
from flowlab.engine.values import Array
from flowlab.explain.naming.names import derivative, name_of, naming
from flowlab.explain.naming.source import syntax_of
from flowlab.explain.runs.outlined import OutlinedRun, spelt
from flowlab.messages import say
from flowlab.scene.numbers import exact, shorten
from flowlab.scene.scene import EditableCall, Feed, run_code
from flowlab.scene.values import nested_text

MOST_TYPED = 16  # The most numbers that a feed's box spells out.
MOST_COPIED = 1000
LONGEST_PART = 48


def header_of(run: Run, outlined: OutlinedRun) -> EditableCall:
    match written := syntax_of(run.call) if run.call.function.startswith("Session.") else None:
        case ast.Call(func=ast.Attribute(value=ast.Name(id=session))):
            function = f"{session}.run"
        case _:
            function = "sess.run"
    feeds = tuple(_feed(tensor, outlined, written) for tensor in outlined.results.fed)
    fetches = nest.map_structure(run.graph.as_graph_element, run.fetches)
    fed = zip(outlined.results.fed, feeds, strict=True)
    pairs = ", ".join(f"{_as_code(tensor, outlined)}: {feed.code}" for tensor, feed in fed)
    return EditableCall(
        function,
        tuple(each.name for each in nest.flatten(fetches)),
        shorten(_nested(fetches, lambda each: _label(each, outlined)), LONGEST_PART),
        feeds,
        "" if run.error else result_text(run),
        run_code(_nested(fetches, lambda each: _as_code(each, outlined)), pairs, function),
    )


def step_heading(run: Run, occasion: Occasion, outlined: OutlinedRun) -> tuple[str, str]:
    """The learner's call that a model's step was for, and where in it the step came."""
    match syntax_of(run.call):
        case ast.Call(func=ast.Attribute(attr=occasion.method) as function, args=args, keywords=keywords):
            arguments = ", ".join([*map(ast.unparse, args), *["…"] * bool(keywords)])
            arguments = arguments if len(arguments) <= LONGEST_PART else "…"
            call = f"{shorten(ast.unparse(function), LONGEST_PART)}({arguments})"
        case _:
            call = f"model.{occasion.method}(…)"
    chief = [each for each in getattr(run.graph, "chief", ()) if run.error is None]
    result = ", ".join(map(outlined.spelt, chief))
    if not occasion.batch:
        return f"{call} → {result}" if result else call, ""
    key = "validation" if occasion.is_validation else "epoch" if occasion.epoch else "batch"
    when = say(f"models.{key}", epoch=occasion.epoch, batch=occasion.batch)
    numbers = [f"`{outlined.name(each)} = {outlined.spelt(each)}`" for each in chief if each.dims == ()]
    return call, ": ".join([when, *numbers[:1]])


def result_text(run: Run) -> str:
    fetches = run.recording.plan.fetches
    summaries = [run.recording.values.get(each) for each in fetches if each.op.has("summarizes")]

    def spell(value: Any) -> str:
        if isinstance(value, bytes) and value in summaries:
            return say("outline.summary")
        return "None" if value is None else spelt(np.asarray(value))

    return shorten(_nested(run.result, spell), LONGEST_PART)


def _feed(tensor: SymbolicTensor, outlined: OutlinedRun, written: ast.AST | None) -> Feed:
    value, name = outlined.value(tensor), _in_graph(tensor, outlined) or outlined.name(tensor)
    if value is not None and value.size <= MOST_TYPED:
        return Feed(tensor.name, name, _literal(value), _python(value))
    code = _python(value) if value is not None and value.size <= MOST_COPIED else _written_feed(written, name)
    return Feed(tensor.name, name, "…" if value is None else str(value.shape), code)


def _written_feed(written: ast.AST | None, name: str) -> str:
    """The learner's own expression for a feed, such as `batch_x`."""
    feed_dicts = (node for node in (ast.walk(written) if written else ()) if isinstance(node, ast.Dict))
    pairs = (pair for node in feed_dicts for pair in zip(node.keys, node.values, strict=True))
    return next((ast.unparse(value) for key, value in pairs if key and ast.unparse(key) == name), "...")


def _literal(array: Array) -> str:
    return nested_text(array, lambda each: exact(each).removesuffix(".0"))


def _python(array: Array) -> str:
    text = _literal(array)
    return re.sub(r"\b(nan|inf)\b", r"float('\1')", text) if array.dtype.kind == "f" else text


def _in_graph(element: SymbolicTensor | Operation, outlined: OutlinedRun) -> str | None:
    """The graph's name for a leftover, whose Python name now means something else."""
    return repr(element.name) if outlined.outline.unit(element) in outlined.leftovers else None


def _label(element: SymbolicTensor | Operation, outlined: OutlinedRun) -> str:
    if name := _in_graph(element, outlined):
        return name
    for backward in outlined.results.passes:
        for source, gradient in zip(backward.sources, backward.gradients, strict=True):
            if gradient is element and not naming(element).given:
                return derivative(outlined.target_name(backward), outlined.name(source))
    if isinstance(element, SymbolicTensor) and outlined.outline.id_of(element):
        return outlined.name(element)
    return name_of(element)


def _as_code(element: SymbolicTensor | Operation, outlined: OutlinedRun) -> str:
    """The learner's name if that still means this tensor, and otherwise its name in the graph."""
    name = naming(element)
    return name.text if name.is_global and _label(element, outlined) == name.text else repr(element.name)


def _nested(structure: Any, spell: Callable[[Any], str]) -> str:
    if isinstance(structure, dict):
        return "{" + ", ".join(f"{key!r}: {_nested(part, spell)}" for key, part in structure.items()) + "}"
    if nest.is_nested(structure):
        return "[" + ", ".join(_nested(part, spell) for part in structure) + "]"
    return spell(structure)
