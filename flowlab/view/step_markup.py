"""Markup that changes from step to step.

A view is drawn once, with every moment in it. An element says in `data-on` at which steps it has which
class, and `stepper.js` only switches those classes. The overview counts as the step after the last.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from flowlab.scene.scene import SceneStep
from flowlab.view.markup import Child, Json, Markup, classes, tag

StepRange = tuple[int, int | None]  # The first step and the last, or None for "to the end".

ALWAYS: list[StepRange] = [(0, None)]


def since(step: int | None) -> list[StepRange]:
    return [(step or 0, None)]


def before(step: int | None) -> list[StepRange]:
    return [(0, step - 1)] if step else []


def at(*steps: int | None) -> list[StepRange]:
    spans: list[StepRange] = []
    for step in (step for step in steps if step is not None):
        first = spans.pop()[0] if spans and spans[-1][1] == step - 1 else step
        spans.append((first, step))
    return spans


def classes_at(overview: str, schedule: str, step: int) -> list[str]:
    """An element's classes at a step, from its `class` and its `data-on`, as `stepper.js` sets them."""
    timed = dict(entry.split(":") for entry in schedule.split(";") if entry)
    names = [name for name in overview.split() if name not in timed]
    for name, spans in timed.items():
        ends = (span.split("-") for span in spans.split(","))
        names += [name] * any(int(first) <= step <= int(last or step) for first, last in ends)
    return names


@dataclass(frozen=True, eq=False)
class Clock:
    """The steps of a view. A still picture has none, and shows the overview alone."""

    steps: Sequence[SceneStep] = ()

    @cached_property
    def first_backward(self) -> int:
        return next((index for index, step in enumerate(self.steps) if step.phase == "backward"), 0)

    def styled(self, *fixed: str | bool | None, **timed: Iterable[StepRange]) -> Json:
        """Attributes that give an element the `fixed` classes always, and each `timed` one for a while."""
        spans = {name: list(each) for name, each in timed.items()}
        at_overview = [name for name, each in spans.items() if any(last is None for _, last in each)]
        schedule = ";".join(
            f"fl-{name}:" + ",".join(f"{first}-{'' if last is None else last}" for first, last in each)
            for name, each in spans.items()
            if each and each != ALWAYS and self.steps
        )
        return {"class_": classes(*fixed, *at_overview), "data_on": schedule or None}

    def during(self, spans: Iterable[StepRange], *children: Child, element: str = "g") -> Markup:
        """The children, shown only for a while."""
        spans = [(first, last) for first, last in spans if last is None or (self.steps and first <= last)]
        if not spans:
            return Markup()
        if not self.steps or spans == ALWAYS:
            return tag(element, children)
        return tag(element, children, **self.styled("timed", on=spans))
