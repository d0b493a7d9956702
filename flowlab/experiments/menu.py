"""A run's scene with its experiments: their buttons, the questions before its steps, and the answers."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from flowlab import experiments
from flowlab.engine.errors import OpError
from flowlab.engine.nodes import Operation
from flowlab.experiments.declaring import offers
from flowlab.experiments.finding import Finding
from flowlab.experiments.forms import Others, Setup
from flowlab.experiments.questions import is_short, question_before
from flowlab.explain.plans.scene import plan_of_run, with_plan
from flowlab.explain.runs import what_if
from flowlab.explain.runs.recorded import RecordedRun
from flowlab.explain.scenes.runs import recorded_scene
from flowlab.folders import import_each
from flowlab.messages import fail, say
from flowlab.scene.blocks import Button, Form, Panel, Query, Text
from flowlab.scene.scene import WHAT_IF, Aside, Scene, SceneStep
from flowlab.scene.values import Series

import_each(experiments)


def explorer_scene(
    recorded: RecordedRun, series: Mapping[int, Series] | None = None, others: Others | None = None
) -> Scene:
    scene = _with_experiments(recorded_scene(recorded, series), recorded)
    scene = replace(scene, answer=partial(_answer, recorded, others or {}))
    if recorded.run is None or recorded.run.error:
        return scene
    # A saved file can hold the plan of a lone run. It could not tell those of several apart.
    planning = partial(plan_of_run, recorded.run)
    return with_plan(scene, say("plans.the_run"), planning, offline=others is None)


def finding_scene(finding: Finding) -> Scene:
    return replace(explorer_scene(finding._recorded), text=repr(finding), aside=finding._aside())


def _answer(recorded: RecordedRun, others: Others, request: Query) -> Scene | Aside:
    if request.action != WHAT_IF or recorded.run is None:
        return _experiment(Setup(recorded, others, request))
    run = what_if.edited(recorded.run, request.arguments["fetches"], request.arguments["feeds"])
    real = say("offers.real_run")
    return explorer_scene(RecordedRun(run, len(recorded.nodes)), others={real: others.get(real, recorded)})


def _experiment(setup: Setup) -> Aside:
    if (name := setup.request.action) not in offers:
        raise fail(ValueError, "runs.unknown_request", action=name)
    try:
        found = offers[name].answer(setup)
        aside = found._aside() if isinstance(found, Finding) else found
    except (ValueError, TypeError, LookupError, OpError) as error:  # The form stays, for another try.
        aside = Aside(Panel(say(f"offers.{name}"), (Text(str(error), icon="error"),)))
    return setup.above(aside)


def _with_experiments(scene: Scene, recorded: RecordedRun) -> Scene:
    is_symbolic_tape = recorded.run is None and any(isinstance(each, Operation) for each in recorded.nodes)
    if not (scene.steps or recorded.results.passes) or scene.tone == "error" or is_symbolic_tape:
        return scene
    buttons = tuple(
        Button(say(f"offers.{name}"), Query(name, offline=offer.offline))
        for name, offer in sorted(offers.items(), key=lambda each: each[1].order)
        if offer.needs is None or offer.needs(recorded, scene)
    )
    steps = map(_with_check, scene.steps) if recorded.is_drawn_whole else iter(scene.steps)
    if is_short(recorded, scene):
        steps = (replace(x, question=question_before(at, recorded.outlined)) for at, x in enumerate(steps))
    return replace(scene, experiments=buttons, steps=tuple(steps))


def _with_check(step: SceneStep) -> SceneStep:
    """A backward step can be checked by a nudge. The explorer says which step is asking."""
    if step.phase != "backward":
        return step
    check = Form(buttons=(Button(say("offers.check_it"), Query("nudge", {"at_step": True})),))
    return replace(step, tell=lambda: (step.text, replace(step.panel, side=(*step.panel.side, check))))
