"""What a plan shows, and the switch to it from a run or from a function's graph."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from flowlab.engine.run.optimized_plan import OptimizedPlan
from flowlab.engine.run.program import Program
from flowlab.engine.run.recording import Run
from flowlab.engine.shapes import spell
from flowlab.engine.subgraph import Subgraph
from flowlab.explain.diagram.listing import SourceIndex
from flowlab.explain.diagram.plain_text import as_text
from flowlab.explain.plans import diagrams
from flowlab.explain.plans.devices import device_panel
from flowlab.explain.plans.marks import verdicts
from flowlab.explain.plans.memory import MEASURE, memory_panel
from flowlab.explain.plans.outlined_plan import OutlinedPlan
from flowlab.explain.plans.steps import overview, reasons, steps_of, transfer_texts, with_the_rest_counted
from flowlab.explain.wording import abridged, code
from flowlab.messages import say
from flowlab.scene.blocks import Block, Button, CodeLine, CodeListing, Details, Form, Panel, Query, Text
from flowlab.scene.scene import Aside, Detour, Scene, run_code

OPEN = "open_plan"
SHOW_PLAN = "show_plan"
MOST_TOGETHER = 18  # Nodes as written. A larger graph and what is left of it take turns.
MOST_SAID = 6  # Reasons for each pass, in the plain text.
MOST_INNER = 12
MOST_SOURCE_LINES = 400


def plan_scene(optimized: OptimizedPlan, detour: Detour | None = None, key: str = "") -> Scene:
    """`key` tells this plan's requests from those of any other in a saved file."""
    plan = OutlinedPlan(optimized)
    source, found = SourceIndex(plan.outlined), list(verdicts(plan))
    written = diagrams.as_written(plan, source, found) if plan.outlined.units else None
    left = diagrams.Optimized(plan, written).diagram() if written and plan.is_whole else None
    left = left if left and left.nodes else None
    if written and left and len(written.nodes) <= MOST_TOGETHER:
        written, left = diagrams.together(written, left, optimized.passes), None
    title = say("plans.title", call=code(_call(plan)))
    return Scene(
        as_text([title, *_passes_in_words(plan)]),
        title,
        summary=say("plans.nothing_ran"),
        diagram=written,
        unfolded=(lambda: left) if left else None,
        forms=(say("plans.as_written"), say("plans.optimized")),
        overview=overview(plan, source, found),
        steps=steps_of(plan, source, found),
        appendix=(memory_panel(plan), device_panel(plan), _code_panel(plan, key)),
        detour=detour,
        answer=partial(_answer, optimized, detour, key),
    )


def _answer(plan: OptimizedPlan, detour: Detour | None, key: str, request: Query) -> Scene:
    if request.action == MEASURE:
        plan.measure_peak_bytes()
        return plan_scene(plan, detour, key)
    path = request.arguments["plan"]
    name, inner = _inner_plans(plan)[int(path.rpartition("/")[2])]
    depth = detour.depth + 1 if detour else 1
    return plan_scene(inner, Detour(depth, say("plans.outer"), name), path)


def _inner_plans(plan: OptimizedPlan) -> list[tuple[str, OptimizedPlan]]:
    held = ((op, name, each) for op, bodies in plan.inner.items() for name, each in bodies.items())
    return [(f"{op.name}: {getattr(each.graph, 'name', name)}", each) for op, name, each in held]


def _call(plan: OutlinedPlan) -> str:
    graph, request = plan.plan.graph, plan.final.plan
    shown = graph.parameters if isinstance(graph, Subgraph) else request.feeds
    shapes = dict(zip(request.feeds, plan.final.fed_dims, strict=True))
    feeds = abridged([f"{plan.name(each).removesuffix('#1')}: {spell(shapes[each])}" for each in shown], 3)
    if isinstance(graph, Subgraph):
        return f"{graph.name}({feeds})"
    names = [*map(plan.name, request.fetches), *map(plan.name, request.targets)]
    return run_code(names[0] if len(names) == 1 else f"[{abridged(names, 3)}]", feeds)


def _passes_in_words(plan: OutlinedPlan) -> Iterator[str]:
    for number, each in enumerate(plan.plan.passes, 1):
        yield f"{number}. {each.title}: {plan.text(each)}"
        if each.key == "place":
            yield from _first_few(transfer_texts(plan), len(plan.plan.transfers))
        for notes in plan.notes(each), plan.notes(each, declined=True):
            yield from _first_few(reasons(plan, notes), len(notes))


def _first_few(sentences: list[str], count: int) -> list[str]:
    return [f"  {each}" for each in with_the_rest_counted(sentences[:MOST_SAID], count)]


def _code_panel(plan: OutlinedPlan, key: str) -> Panel:
    text = plan.plan.source.splitlines()
    lines = [CodeLine(number, each) for number, each in enumerate(text[:MOST_SOURCE_LINES], 1)]
    if len(text) > len(lines):
        lines.append(CodeLine(None, say("outline.more_lines", count=len(text) - len(lines))))
    blocks: list[Block] = [Details(say("plans.source", count=len(text)), (CodeListing(tuple(lines)),))]
    buttons = tuple(
        Button(name, Query(OPEN, {"plan": f"{key}/{index}"}, offline=True))
        for index, (name, _) in enumerate(_inner_plans(plan.plan)[:MOST_INNER])
    )
    if buttons:
        blocks += [Text(say("plans.inner"), muted=True), Form(buttons=buttons)]
    return Panel("", tuple(blocks))


def with_plan(
    scene: Scene, name: str, planning: Callable[[], OptimizedPlan], *, key: str = "", offline: bool = True
) -> Scene:
    """`name` is what the switch calls this scene. The plan is made only if it is asked for."""

    def answer(request: Query) -> Scene | Aside:
        if request.action == SHOW_PLAN:
            return plan_scene(planning(), Detour(1, name, say("plans.the_plan")), key)
        assert scene.answer is not None
        return scene.answer(request)

    there = Button(say("plans.the_plan"), Query(SHOW_PLAN, {"of": key}, offline))
    return replace(scene, views=(Button(name, current=True), there), answer=answer)


def plan_of_run(run: Run) -> OptimizedPlan:
    """What the run would execute if it were repeated."""
    fed = run.recording.fed
    dims = [getattr(value, "shape", None) for value in fed]
    return OptimizedPlan(run.graph, run.program or Program(run.recording.plan), run.state_before, dims, fed)
