"""The timeline, and under it the strip that shows which forward values are held, and for which step."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from flowlab.messages import say
from flowlab.scene.scene import Memory, MemoryBar, Scene
from flowlab.view.graph.nodes import PHASE_TONES
from flowlab.view.html.buttons import button, icon, icon_button
from flowlab.view.html.nesting import MOST_LABELLED, TRACK_WIDTH, Levels, StepOrStretch, legible, weight
from flowlab.view.markup import Markup, classes, join, rich, tag, unless_empty
from flowlab.view.step_markup import Clock, StepRange, at, before, since
from flowlab.view.svg.pen import code_width, prose_width


def timeline(scene: Scene) -> Markup:
    levels, memory = Levels(scene), scene.memory
    room = sum(map(weight, levels.top))
    controls = [icon_button(name, name, f"view.{name}") for name in ("first", "back", "next", "last")]
    play = button(
        "play", map(icon, ("play", "pause")), "square", label=say("view.play"), aria_pressed="false"
    )
    phases = [
        _span(_phase_name(phase, length / room), length, "toned", PHASE_TONES[phase])
        for phase, length in _spans(levels, levels.phase)
    ]
    groups = [_scope(group, length, room) for group, length in _spans(levels, levels.scope)]
    has_groups = room > MOST_LABELLED and any(map(levels.scope, levels.top))
    outcomes = [step.outcome for step in scene.steps]
    return tag(
        "div.timeline",
        button("overview", say("view.overview"), "link"),
        tag("div.track.phases", phases),
        tag("div.controls", controls, play),
        levels.chips(levels.top, is_top=True),
        tag("div.track.stretches", groups) if has_groups else None,
        tag("div.track.outcomes", [_span(each, 1) for each in outcomes]) if any(outcomes) else None,
        levels.rows(),
        _memory(Clock(scene.steps), memory, levels.edges())
        if memory and (memory.held or memory.note)
        else None,
        style=f"--steps:{room:g}",
    )


def _phase_name(phase: str, share: float) -> str:
    name = say(f"view.phase_{phase}")
    is_tight = phase == "backward" and prose_width(name, bold=True) + 16 > share * TRACK_WIDTH
    return say("view.phase_backward_short") if is_tight else name


def _spans(levels: Levels, key: Callable[[StepOrStretch], str]) -> Iterator[tuple[str, float]]:
    runs = groupby(levels.top, key)
    return ((name, sum(map(weight, run))) for name, run in runs)


def _span(text: str, length: float, *styles: str) -> Markup:
    return tag("span", text, class_=classes(*styles), style=f"flex:{length:g} 0 0", title=text or None)


def _scope(name: str, length: float, room: float) -> Markup:
    """The ends of "e … attend" are apart, so that the second drops out whole where there is no room for it."""
    ends = re.split("(?<= … )", name)
    if not legible(ends[0].strip(), length / room):
        return _span("", length)
    parts = [tag("span", each) for each in ends]
    return tag("span.spanned", parts, style=f"flex:{length:g} 0 0", title=name)


def _memory(clock: Clock, memory: Memory, edges: Sequence[float]) -> Markup:
    rows = [part for held in memory.held for part in _held(clock, held, edges)]
    note = unless_empty("div.note.unheld", rich(memory.note))
    cursor = tag("div.cursor", style=f"grid-row:1/{len(memory.held) + 2}") if rows else None
    return tag("div.memory", tag("b", say("view.memory")), tag("span"), rows, note, cursor)


def _width(words: str) -> float:
    return sum(
        (code_width if at % 2 else prose_width)(part, 11.2) for at, part in enumerate(words.split("`"))
    )


def _held(clock: Clock, held: MemoryBar, edges: Sequence[float]) -> tuple[Markup, Markup]:
    count = len(clock.steps)
    start, end = ((edges[step] + edges[step + 1]) / 2 for step in (held.start, held.end))
    start = start if held.start else 0
    afterwards = [(held.end + 1, count - 1)] if held.end + 1 < count else []
    moments: dict[str, Sequence[StepRange]] = {
        "not_yet": before(held.start),
        "kept": [(held.start, held.end - 1)],
        "last_use": at(held.end),
        "stays" if held.stays else "freed": afterwards,
    }
    status = [clock.during(spans, say(f"view.{name}"), element="span") for name, spans in moments.items()]
    words = join(
        clock.during([(0, held.end), *since(count)], rich(held.need), element="span"),
        clock.during(afterwards, rich(held.used or held.need), element="span"),
    )
    beside = max(start, 1 - end)
    is_within = _width(held.need) + 24 <= (end - start) * TRACK_WIDTH or beside < end - start
    side = "within" if is_within else "leading" if start > 1 - end else "trailing"
    look = clock.styled(ahead=[*before(held.start), *afterwards], solid=at(held.end))
    name, size = tag("code", held.label, title=held.label), unless_empty("span.size", held.size)
    place = f"left:{start:.2%};width:{end - start:.2%};--beside:{beside:.3f}"
    bar = tag("div.bar", tag(f"span.{side}", words), style=place, **look)
    return tag("div.held", name, size, tag("span.note", status), **look), tag("div.lifetime", bar)
