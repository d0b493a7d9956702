"""What the browser is sent: finished HTML and SVG, and the few ids that it needs to ask for more."""

import re
from collections.abc import Collection, Sequence
from functools import partial

from flowlab.messages import get_language, say
from flowlab.scene.blocks import Panel
from flowlab.scene.diagram import Diagram, Mark
from flowlab.scene.scene import Aside, Scene, SceneStep
from flowlab.view.graph.nodes import PHASE_TONES
from flowlab.view.graph.picture import live_svg
from flowlab.view.html import frame, tips
from flowlab.view.html.nesting import Levels
from flowlab.view.html.panels import Typesetter, is_wide, line_text
from flowlab.view.html.questions import guessing_words, question_json
from flowlab.view.html.shelf import LARGEST_SAVED, MOST_SAVED
from flowlab.view.layout.folding import folded_at_first
from flowlab.view.markup import Json
from flowlab.view.placed import PlacedScene

MOST_SENT = 40  # A run of more steps sends those inside boxes only when the learner comes to them.
MOST_SENT_CHARACTERS = 1_000_000  # Of panels. Later steps wait likewise.
WORDS = ("explorer", "now", "copied", "waiting", "needs_kernel", "not_found")


def page(placed: PlacedScene) -> Json:
    """The frame, and the panel of each step. A long run's inner steps wait until they are `told`."""
    scene, typesetter = placed.scene, placed.typesetter
    call = scene.call
    return {
        "html": frame.live_card(scene, typesetter),
        "error": scene.tone == "error",
        "whatIf": placed.what_if,
        "depth": scene.detour.depth if scene.detour else 0,
        "language": get_language(),
        "overview": _panel(scene.overview or Panel(), typesetter) | {"text": say("view.overview")},
        **_steps(placed),
        "call": call and {"fetches": call.fetches, "feeds": [feed.output for feed in call.feeds]},
        "diagrams": [_outline(diagram) for diagram in placed.diagrams],
        "words": _words(),
    }


def graph(
    placed: PlacedScene, index: int, folded: Collection[str], marks: Sequence[Mark], *, wide: bool
) -> Json:
    """With `wide`, a graph that wraps is drawn for a wide window too."""
    scene, diagram = placed.scene, placed.diagrams[index]
    placement, clock = placed.placement(index, folded), placed.clock
    secret = {mark.on for mark in (*marks, *diagram.marks) if mark.hides}
    widened = placed.widened(index, folded) if wide else None
    shown, holders = placement.folded, partial(placed.typesetter.shelf.holders, scene.workbook)
    nodes = [shown.nodes[name] for name in placement.reading_order()]
    values = {each.id: each.value for node in nodes for each in node.outputs if each.id not in secret}
    # Only lines that point at nodes need it.
    boxed = shown.contents if scene.beside or scene.appendix else {}
    return {
        "svg": live_svg(diagram, placement, clock, marks),
        "wideSvg": widened and live_svg(diagram, widened, clock, marks),
        "tips": tips.tips(shown, clock, editable=scene.call is not None, secret=secret),
        "large": tips.large_values(shown, secret, holders),
        "nodes": [
            {
                "id": node.id,
                "group": node.group,
                "line": node.line,
                "outputs": [each.id for each in node.outputs],
            }
            for node in nodes
        ],
        "boxes": {inner.id: box for box, held in boxed.items() for inner in held},
        # What the box starts with when a tensor is fed.
        "literals": {
            output: re.sub(r"(?<=\d)\.0(?=[],]|$)", "", value.exact)
            for output, value in values.items()
            if value and not value.is_large and "…" not in value.exact
        },
    }


def aside(aside: Aside, placed: PlacedScene) -> Json:
    if aside.question:
        question = question_json(aside.question, placed.typesetter)
        return {"html": question.pop("html"), "question": question, "secret": True}
    secret = any(mark.hides for mark in aside.marks)
    return {"html": frame.aside_html(aside.panel, placed.typesetter), "secret": secret}


def _words() -> dict[str, str]:
    return {
        **{name: say(f"view.{name}") for name in WORDS},
        **{name: say(f"live.{name}") for name in ("press_enter", "ringed_runs")},
        **guessing_words(),
        "lost": say("live.lost_explorer"),
        "sheet_not_saved": say("sheets.not_saved", largest=LARGEST_SAVED, most=MOST_SAVED),
        "step_not_saved": say("nesting.not_saved"),
        "no_pictures": say("pictures.not_saved"),
    }


def _panel(panel: Panel, typesetter: Typesetter) -> Json:
    return {"main": typesetter.panel(panel), "side": typesetter.side(panel), "wide": is_wide(panel)}


def told(placed: PlacedScene, step: int, stretch: int | None) -> Json:
    """The words of a step, or of a stretch."""
    scene = placed.scene
    if stretch is None:
        return _step(scene.steps[step], scene, placed.typesetter)
    text, panel = scene.stretches[stretch].tell()
    return _panel(panel, placed.typesetter) | {"text": text}


def _steps(placed: PlacedScene) -> Json:
    scene, levels = placed.scene, Levels(placed.scene)
    is_short, top = len(scene.steps) <= MOST_SENT, {each for each in levels.top if isinstance(each, int)}
    steps, characters = [], 0
    for index, step in enumerate(scene.steps):
        is_sent = is_short or (index in top and characters < MOST_SENT_CHARACTERS)
        steps.append(told(placed, index, None) if is_sent else _unsent(step, placed.typesetter))
        characters += len(steps[-1].get("main", ""))
    stretches = [
        {name: getattr(each, name) for name in ("label", "first", "last", "parent", "group")}
        | {"tone": PHASE_TONES[each.phase]}
        | (told(placed, each.last, number) if is_short else {})
        for number, each in enumerate(scene.stretches)
    ]
    return {"steps": steps, "stretches": stretches, "edges": levels.edges()}


def _unsent(step: SceneStep, typesetter: Typesetter) -> Json:
    """Its question must be there already, or the picture would give the answer away."""
    question = {"question": question_json(step.question, typesetter)} if step.question else {}
    return {"tone": PHASE_TONES[step.phase], **question}


def _step(step: SceneStep, scene: Scene, typesetter: Typesetter) -> Json:
    spot = None
    if step.spot and scene.source:
        spot = {"line": step.spot.line, "html": line_text(scene.source.lines[step.spot.line], step.spot.span)}
    question = step.question and question_json(step.question, typesetter)
    facts = {"text": step.text, "tone": PHASE_TONES[step.phase], "spot": spot, "question": question}
    return _panel(step.panel, typesetter) | facts


def _outline(diagram: Diagram) -> Json:
    """What the browser needs to fold groups, and to find a name inside a folded one."""
    nodes = sorted(diagram.nodes, key=lambda node: node.status == "leftover")
    names = [
        [name, node.id, node.group]
        for node in nodes
        for name in (node.name, *(each.name for each in node.outputs))
        if name
    ]
    names += [[group.label, group.id, group.parent] for group in diagram.groups]
    parents = {group.id: group.parent for group in diagram.groups}
    return {"parents": parents, "folded": sorted(folded_at_first(diagram)), "names": names}
