"""What a `tf.Module` shows: its layers as its first call joined them, or before that, a list of them."""

from collections.abc import Iterator, Sequence

from flowlab.eager.first_calls import FirstCall
from flowlab.eager.function import Function
from flowlab.eager.module import Module, first_call_of
from flowlab.engine.nodes import Node
from flowlab.engine.planner import ancestors
from flowlab.engine.tensors import SymbolicTensor
from flowlab.explain.boxes.titles import attributes_of
from flowlab.explain.diagram.plain_text import as_text
from flowlab.explain.outline.glyphs import shape_text
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.scenes.graphs import outline_scene
from flowlab.explain.walks import leading_to
from flowlab.explain.wording import code, parameter_count, parameters_text
from flowlab.messages import say
from flowlab.ops.variables.variable import Variable
from flowlab.scene.blocks import Block, Column, Panel, Row, Table, Text
from flowlab.scene.scene import Scene

MOST_ROWS = 40


def module_scene(module: Module) -> Scene:
    """Nothing is run to draw it, because a learner's `__call__` may do anything."""
    title = f"**{code(type(module).__name__)}**"
    count = parameters_text(module.variables)
    first = first_call_of(module) or _traced_call(module)
    nodes = _nodes_of(first) if first is not None and first.is_whole else ()
    if first is None or not nodes:
        reason = "uncalled" if first is None else "no_ops" if first.is_whole else "too_long"
        return _listing(module, title, count, say(f"boxes.{reason if callable(module) else 'no_call'}"))
    outlined = OutlinedRun(nodes, None, first.outputs)
    outlined.name_inputs(first.inputs)
    return outline_scene(outlined, title, Panel("", (Text(say("boxes.first_call")),)), count)


def _traced_call(module: Module) -> FirstCall | None:
    """A `__call__` that is a `tf.function` has its graphs."""
    function = getattr(module, "__call__", None)  # noqa: B004
    if not isinstance(function, Function) or not function.traces:
        return None
    first = FirstCall()
    first.outputs = list(next(iter(function.traces)).graph.results)
    return first


def _nodes_of(first: FirstCall) -> Sequence[Node]:
    """Those that the result depends on. Of a graph's earlier operations, only the sources that the call read."""
    ends = [each.op for each in first.outputs if isinstance(each, SymbolicTensor)]
    if not ends:
        return leading_to(first.outputs, first.nodes)
    ops = ancestors(ends)
    read = {each.op for op in ops if op.position >= first.start for each in op.inputs}
    read |= {each.op for op in read for each in op.inputs if each.variable is not None}
    sources = {op for op in read if all(each.variable is not None for each in op.inputs)}
    return [op for op in ops if op.position >= first.start or op in sources]


def _listing(module: Module, title: str, count: str, text: str) -> Scene:
    rows = [_row(path, part) for path, part in _parts(module, "", {id(module)})]
    notes = [say("outline.more_lines", count=len(rows) - MOST_ROWS)] * (len(rows) > MOST_ROWS) + [text]
    columns = tuple(Column(say(f"boxes.column_{each}")) for each in ("kind", "shapes", "parameters"))
    table: list[Block] = [Table(columns, tuple(rows[:MOST_ROWS]), say("boxes.column_part"))] if rows else []
    lines = (f"  {row.label}: {'; '.join(filter(None, row.cells))}" for row in rows[:MOST_ROWS])
    overview = Panel("", (*table, *map(Text, notes)))
    return Scene(as_text([f"{title}: {count}", *lines, *notes]), title, summary=count, overview=overview)


def _parts(module: Module, prefix: str, seen: set[int]) -> Iterator[tuple[str, Module | Variable]]:
    """Each submodule, and the variables of the outermost module, by their paths."""
    for path, part in attributes_of(module):
        if id(part) not in seen and (isinstance(part, Module) or (isinstance(part, Variable) and not prefix)):
            seen.add(id(part))
            yield prefix + path, part
            if isinstance(part, Module):
                yield from _parts(part, f"{prefix}{path}.", seen)


def _row(path: str, part: Module | Variable) -> Row:
    size = f"{parameter_count([part] if isinstance(part, Variable) else part.variables):,}"
    if isinstance(part, Variable):
        return Row(code(path), (say("outline.variable"), code(shape_text(part.dims) or "()"), size))
    own = ((name, each) for name, each in attributes_of(part) if isinstance(each, Variable))
    shapes = ", ".join(code(f"{name} {shape_text(each.dims) or '()'}") for name, each in own)
    return Row(code(path), (code(type(part).__name__), shapes, size))
