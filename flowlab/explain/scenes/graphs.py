"""What a tensor, operation, variable, graph or session shows when it is looked at rather than run."""

from collections.abc import Sequence

import numpy as np

from flowlab.engine.graph import Graph
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.planner import ancestors
from flowlab.engine.run.session import Session
from flowlab.engine.tensors import SymbolicTensor
from flowlab.explain.diagram.build import diagram_of
from flowlab.explain.diagram.listing import SourceIndex
from flowlab.explain.diagram.plain_text import as_text
from flowlab.explain.naming.names import call_of, name_of
from flowlab.explain.outline.glyphs import shape_text
from flowlab.explain.runs.outlined import OutlinedRun, spelt
from flowlab.explain.scenes.overview import leftover_note, tally
from flowlab.explain.wording import code, listed
from flowlab.messages import say
from flowlab.ops.collection_keys import GraphKeys
from flowlab.scene.blocks import Block, Column, Panel, Row, Table, Text
from flowlab.scene.scene import Scene, run_code

MOST_UNFOLDED = 80  # Gradient nodes. More than this start as one node.
MOST_VARIABLES = 40

GraphElement = SymbolicTensor | Operation


def elements_scene(elements: Sequence[GraphElement]) -> Scene:
    """The subgraph that some tensors and operations depend on."""
    ends = [each.op if isinstance(each, SymbolicTensor) else each for each in elements]
    ops = ancestors(ends)
    gradient_count = sum(op.gradient_of is not None for op in ops)
    unfold = gradient_count <= MOST_UNFOLDED and any(op.gradient_of for op in ends)
    if gradient_count and not unfold:  # A gradient may not need its loss, but its one node is drawn after it.
        calls = {op.call for op in ops if op.gradient_of}
        passes = (each for each in ends[0].graph.backward_passes if call_of(each) in calls)
        losses = (loss for each in passes for loss in each.targets if isinstance(loss, SymbolicTensor))
        ops = ancestors([*ends, *(loss.op for loss in losses)])
    outlined = OutlinedRun(ops, None, elements, unfold=unfold)
    title = ", ".join(_described(each) for each in elements[:4]) + ", …" * (len(elements) > 4)
    return outline_scene(outlined, title, _about(elements, outlined))


def graph_scene(graph: Graph) -> Scene:
    """Every operation of a graph."""
    outlined = OutlinedRun(graph.operations, None, getattr(graph, "results", ()))
    text = say("looks.graph_text" if graph.operations else "looks.empty_graph")
    return outline_scene(outlined, say("looks.graph"), Panel("", (Text(text),)))


def session_scene(session: Session) -> Scene:
    """The value that a session holds for each variable."""
    title, keys = say("looks.session"), (GraphKeys.GLOBAL_VARIABLES, GraphKeys.LOCAL_VARIABLES)
    variables = [each for key in keys for each in session.graph.get_collection(key)]
    if session.closed or not variables:
        return note_scene(title, say("looks.closed" if session.closed else "looks.no_variables"))
    rows = []
    for variable in variables[:MOST_VARIABLES]:
        value = getattr(session.state.cells.get(variable.handle), "value", None)
        shown = say("looks.uninitialized") if value is None else code(spelt(np.asarray(value)))
        kind = f"{variable.dtype.base_dtype.name} {shape_text(variable.dims)}".strip()
        cells = code(variable.name), code(kind), shown
        rows.append(Row(code(name_of(variable)), cells, "pruned" if value is None else "state"))
    columns = tuple(Column(say(f"looks.column_{each}")) for each in ("name", "kind", "value"))
    notes = [say("looks.initialize" if any(row.tone == "pruned" for row in rows) else "looks.session_text")]
    if len(variables) > len(rows):
        notes.insert(0, say("outline.more_lines", count=len(variables) - len(rows)))
    summary = say("looks.variables", count=len(variables))
    text = as_text([f"{title}: {summary}", *(f"  {x.label}: {'; '.join(x.cells[1:])}" for x in rows), *notes])
    blocks: tuple[Block, ...] = Table(columns, tuple(rows), say("outline.variable")), *map(Text, notes)
    return Scene(text, title, summary=summary, overview=Panel("", blocks))


def note_scene(title: str, text: str) -> Scene:
    """Says why there is nothing to draw."""
    return Scene(as_text([title, text]), title, overview=Panel("", (Text(text),)))


def outline_scene(outlined: OutlinedRun, title: str, about: Panel, summary: str = "") -> Scene:
    """By default, the summary counts the ops."""
    notes, count = list(leftover_note(outlined)), tally(outlined)
    if outlined.left_out:
        count = say("outline.ops", count=f"{outlined.left_out + len(outlined.outline.unit_of):,}")
        notes.append(Text(say("looks.large", count=f"{outlined.left_out:,}")))
    diagram = diagram_of(outlined, SourceIndex(outlined)) if outlined.units else None
    text = as_text([f"{title}: {summary or count}"], diagram, notes=[about.title, *(x.text for x in notes)])
    overview = Panel(about.title, (*about.blocks, *notes))
    return Scene(text, title, summary=summary or count, diagram=diagram, overview=overview)


def _described(element: GraphElement) -> str:
    name = f"**{code(name_of(element))}**"
    if isinstance(element, Node):
        return name
    shape = say("looks.unknown_shape") if element.dims is None else element.dims and code(str(element.dims))
    return " ".join(filter(None, (name, shape or "", code(element.dtype.base_dtype.name))))


def _about(elements: Sequence[GraphElement], outlined: OutlinedRun) -> Panel:
    """What this is, what it needs, and how to get a value from it."""
    first = elements[0]
    names = [name_of(each) for each in elements[:4]]
    fetch = names[0] if len(elements) == 1 else f"[{', '.join(names)}{', ...' * (len(elements) > 4)}]"
    if len(elements) == 1 and isinstance(first, SymbolicTensor) and first.variable is not None:
        return Panel(say("looks.variable"), (Text(say("looks.variable_text", name=fetch)),))
    variables = [outlined.name(unit) for unit in outlined.units if unit.role == "variable"]
    feeds = [outlined.name(unit) for unit in outlined.units if unit.role == "placeholder"]
    facts = [say("looks.reads", names=listed(variables))] if variables else []
    facts += [say("looks.needs", names=listed(feeds))] if feeds else []
    if isinstance(first, SymbolicTensor) and first.dims and None in first.dims:
        facts.append(say("looks.none"))
    run = run_code(fetch, ", ".join(f"{name}: ..." for name in feeds[:4]))
    kind = "operation" if isinstance(first, Operation) else "tensor"
    how = say("looks.in_function") if first.graph.building_function else say(f"looks.{kind}_run", code=run)
    return Panel(say(f"looks.{kind}"), tuple(Text(each) for each in (" ".join(facts), how) if each))
