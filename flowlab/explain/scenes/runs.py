"""What the explorer shows of a run or a tape."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from flowlab.engine.nodes import Operation
from flowlab.engine.run.recording import Run
from flowlab.explain.diagram.build import diagram_of
from flowlab.explain.diagram.listing import SourceIndex
from flowlab.explain.diagram.plain_text import as_text
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.runs.recorded import RecordedRun
from flowlab.explain.scenes.overview import gradients_found, overview, tally
from flowlab.explain.scenes.run_header import header_of, result_text, step_heading
from flowlab.explain.sheets.workbook import RunWorkbook
from flowlab.explain.steps.memory import memory_of
from flowlab.explain.steps.numbered import Numbered
from flowlab.explain.wording import abridged, code, listed
from flowlab.messages import say
from flowlab.scene.blocks import Block, Panel, Text
from flowlab.scene.diagram import Diagram
from flowlab.scene.scene import Scene
from flowlab.scene.values import Series

MOST_UNFOLDED = 1500  # Gradient nodes. With more, the switch that unfolds them is left out.


def recorded_scene(recorded: RecordedRun, series: Mapping[int, Series] | None = None) -> Scene:
    """`series` has, by a tensor's key, the history of a variable or of what a summary logs."""
    if recorded.run is None:
        return _tape_scene(recorded)
    return _run_scene(recorded.run, recorded, series)


def _run_scene(run: Run, recorded: RecordedRun, series: Mapping[int, Series] | None) -> Scene:
    (scene, outlined), results = _scene(recorded, series), recorded.results
    if run.occasion is not None:
        heading, when = step_heading(run, run.occasion, outlined)
        scene = replace(scene, title=f"{code(heading)} {when}".strip())
    elif results.function:
        arguments = ", ".join(f"{outlined.name(each)}={outlined.spelt(each)}" for each in results.fed)
        heading = f"{results.function}({arguments})" + ("" if run.error else f" → {result_text(run)}")
        scene = replace(scene, title=code(heading))
    else:
        call = header_of(run, outlined)
        heading = f"{call.text} → {call.result}" if call.result else call.text
        scene = replace(scene, call=call)
    if run.error is not None and scene.overview is not None:
        error = Text(str(run.error), type(run.error).__name__, "error")
        panel = replace(scene.overview, title=say("runs.failed"), blocks=(error, *scene.overview.blocks))
        scene = replace(scene, tone="error", overview=panel)
    return _with_text(scene, code(heading), [str(run.error or "")])


def _tape_scene(recorded: RecordedRun) -> Scene:
    (scene, outlined), nodes, results = _scene(recorded, None), recorded.nodes, recorded.results
    title = say("runs.tape")
    blocks: list[Block] = [Text(say("runs.tape_text") if nodes else say("runs.tape_empty"), icon="ran")]
    blocks += gradients_found(outlined)
    for backward in results.passes:
        sources = [outlined.name(each) for each in backward.sources]
        listing = sources[0] if len(sources) == 1 else f"[{abridged(sources, 6)}]"
        title = code(f"tape.gradient({outlined.target_name(backward)}, {listing})")
        missing = [name for name, each in zip(sources, backward.gradients, strict=True) if each is None]
        blocks += [Text(say("runs.no_gradient", names=listed(missing)), icon="unneeded")] if missing else []
    if not results.passes:
        blocks.append(Text(say("runs.tape_unused"), muted=True))
    summary = say("runs.recorded", count=sum(unit.role == "op" for unit in outlined.units))
    panel = Panel(say("runs.tape_title"), tuple(blocks))
    return _with_text(replace(scene, title=title, summary=summary, overview=panel), title, [])


def _scene(recorded: RecordedRun, series: Mapping[int, Series] | None) -> tuple[Scene, OutlinedRun]:
    nodes, results = recorded.with_updates, recorded.results
    outlined = OutlinedRun(nodes, recorded.opened_results, results.subjects)
    source, workbook = SourceIndex(outlined), RunWorkbook(outlined)
    diagram = diagram_of(outlined, source, series=series)
    gradient_count = sum(isinstance(x, Operation) and x.gradient_of is not None for x in outlined.nodes)
    numbered = Numbered(outlined, source, workbook.at_step)

    @cache
    def unfolded() -> Diagram:
        opened = OutlinedRun(nodes, results, results.subjects, unfold=True)
        return diagram_of(opened, told=outlined, series=series)

    panel, summary = overview(outlined), tally(outlined)
    if outlined.left_out:
        summary = say("runs.large_summary", count=f"{len(nodes):,}", ran=f"{len(results.ran):,}")
        panel = Panel(summary, (Text(say("runs.large", count=f"{outlined.left_out:,}")),))
    scene = Scene(
        "",
        summary=summary,
        diagram=diagram,
        unfolded=unfolded if results.passes and 0 < gradient_count <= MOST_UNFOLDED else None,
        overview=panel,
        source=source.listing,
        steps=numbered.steps(diagram),
        workbook=workbook,
        stretches=numbered.stretches(),
        memory=memory_of(outlined),
    )
    return scene, outlined


def _with_text(scene: Scene, heading: str, notes: list[str]) -> Scene:
    return replace(scene, text=as_text([heading, scene.summary], scene.diagram, scene.steps, notes))
