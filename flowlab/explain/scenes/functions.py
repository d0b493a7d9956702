"""What a `tf.function` shows: the graphs that it has traced, and why each trace happened."""

from dataclasses import replace
from functools import partial

from flowlab.eager.concrete import ConcreteFunction
from flowlab.eager.function import Function
from flowlab.engine.run.optimized_plan import OptimizedPlan
from flowlab.explain.diagram.plain_text import as_text
from flowlab.explain.plans.scene import with_plan
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.scenes.graphs import note_scene, outline_scene
from flowlab.explain.scenes.traced_python import traced_python
from flowlab.explain.wording import code, listed
from flowlab.messages import say
from flowlab.scene.blocks import Block, Column, Panel, Query, Row, Table, Text
from flowlab.scene.scene import Scene

PICK = "pick_graph"
MOST_ROWS = 8


def function_scene(function: Function, number: int | None = None) -> Scene:
    """One of the function's graphs, by default the latest, under a table that opens the others."""
    traces = list(function.traces)
    title = f"{say('functions.title')} {code(function.name)}"
    if not traces:
        return note_scene(title, say("functions.untraced"))
    number = number or len(traces)
    listed = list(enumerate(traces, 1))
    if len(listed) > MOST_ROWS:
        listed = listed[: MOST_ROWS // 2] + listed[-MOST_ROWS // 2 :]
    rows = tuple(_row(each, concrete, is_current=each == number) for each, concrete in listed)
    columns = Column(say("functions.signature")), Column(say("functions.why"))
    notes = [say("functions.left_out", count=len(traces) - len(rows))] if len(rows) < len(traces) else []
    notes.append(say("functions.reuse"))
    scene = _traced_scene(traces[number - 1])
    summary = say("functions.graphs", count=len(traces))
    lines = [f"{title}: {summary}", *(f"{row.label}: {'; '.join(row.cells)}" for row in rows), *notes[:-1]]
    history: tuple[Block, ...] = Table(columns, rows, code=False), *(Text(x, muted=True) for x in notes)
    text = f"{as_text(lines)}\n{scene.text}"
    scene = replace(scene, text=text, summary=summary, history=history, answer=partial(_answer, function))
    return _with_plan(scene, traces[number - 1], number)


def concrete_scene(concrete: ConcreteFunction) -> Scene:
    return _with_plan(_traced_scene(concrete), concrete, 1)


def _traced_scene(concrete: ConcreteFunction) -> Scene:
    title = f"{say('functions.title')} {code(concrete.signature_text)}"
    outlined = OutlinedRun(concrete.graph.operations, None, concrete.graph.results)
    scene = outline_scene(outlined, title, Panel("", (Text(say("functions.graph_text")),)))
    return replace(scene, beside=traced_python(concrete, outlined) if outlined.nodes else None)


def _with_plan(scene: Scene, concrete: ConcreteFunction, number: int) -> Scene:
    def planning() -> OptimizedPlan:
        return concrete.plan_for(None if concrete.graph.parameters else [])

    return with_plan(scene, say("plans.the_graph"), planning, key=str(number))


def _row(number: int, concrete: ConcreteFunction, *, is_current: bool) -> Row:
    # Each kind of change is explained once, by the first argument that has it.
    explained = [next(x for x in concrete.reasons if x.key == key) for key in dict(concrete.reasons)]
    reasons = [say(each.key, **each.facts) for each in explained]
    if others := [each.facts["argument"] for each in concrete.reasons if each not in explained]:
        reasons.append(say("functions.changed_too", names=listed(others)))
    cells = code(concrete.signature_text), " ".join(reasons)
    request = Query(PICK, {"graph": number}, offline=True)
    return Row(say("functions.graph", number=number), cells, "forward" if is_current else "plain", request)


def _answer(function: Function, request: Query) -> Scene:
    return function_scene(function, int(request.arguments["graph"]))
