"""An outlined run's steps, numbered and tied to the source."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from flowlab.engine.nodes import Operation
from flowlab.engine.values import Array
from flowlab.explain.diagram.listing import SourceIndex
from flowlab.explain.places import is_skipped, originals_of, place_of
from flowlab.explain.runs.outlined import OutlinedRun, spelt
from flowlab.explain.runs.stretches import Stretch, all_in, skipped_label, top_level
from flowlab.explain.runs.timeline import Back, Forward, Moment, Update
from flowlab.explain.sizes.stepwise import StepCharts
from flowlab.explain.steps import StepText
from flowlab.explain.steps.backward import tell_backward
from flowlab.explain.steps.cards import statement
from flowlab.explain.steps.forward import tell_forward
from flowlab.explain.steps.summaries import tell_skipped, tell_stretch
from flowlab.explain.steps.update import rule_operands, rule_text, tell_update
from flowlab.explain.wording import code, plain
from flowlab.messages import say
from flowlab.scene.blocks import Panel
from flowlab.scene.diagram import Diagram, enclosing
from flowlab.scene.numbers import number
from flowlab.scene.scene import SceneStep, SceneStretch
from flowlab.scene.sheets import Bookmark
from flowlab.scene.values import nested_text

MOST_ROOMY = 6  # With so few steps, the timeline has room for whole statements.
MOST_GIVEN = 64
SETTINGS = ("ksize", "strides", "padding", "alpha")  # A step's title may leave these attributes out.
ROOMY_CHARACTERS = 84  # Of all those statements together, with their numbers.
NUMBER_CHARACTERS = 4


def tell(moment: Moment, outlined: OutlinedRun) -> StepText:
    with np.errstate(all="ignore"):
        if is_skipped(moment.node):
            return tell_skipped(moment, outlined)
        if isinstance(moment, Forward):
            return tell_forward(moment, outlined)
        return tell_backward(moment, outlined) if isinstance(moment, Back) else tell_update(moment, outlined)


class Numbered:
    """`sheet_at` gives the number panel of a step, if it has one."""

    def __init__(
        self, outlined: OutlinedRun, source: SourceIndex, sheet_at: Callable[[Moment], Bookmark | None]
    ) -> None:
        self._outlined, self._source, self._sheet_at = outlined, source, sheet_at
        self._moments, self._charts = outlined.timeline.moments, StepCharts(outlined)

    def steps(self, diagram: Diagram) -> tuple[SceneStep, ...]:
        statements, groups = _short_statements(self._outlined), diagram.groups_by_id
        outermost = {node.id: enclosing(node.group, groups)[0].label for node in diagram.nodes if node.group}
        return tuple(
            SceneStep(
                moment.phase,
                _label(moment, self._outlined),
                cache(partial(self._worded, index, moment)),
                _marked(moment),
                self._source.spot(moment.unit),
                outermost.get(moment.unit.id, ""),
                statements.get(index, ""),
                givens=partial(_givens, moment, self._outlined),
            )
            for index, moment in enumerate(self._moments)
        )

    def stretches(self) -> tuple[SceneStretch, ...]:
        numbers = {each: number for number, each in enumerate(all_in(top_level(self._outlined)))}
        return tuple(
            SceneStretch(
                each.phase,
                each.box.label,
                cache(partial(self._worded_stretch, each)),
                each.first,
                each.last,
                numbers[each.parent] if each.parent else None,
                each.box.id,
                each.box.kind,
            )
            for each in numbers
        )

    def _worded(self, index: int, moment: Moment) -> tuple[str, Panel]:
        telling, place = tell(moment, self._outlined), str(self._source.places.get(moment.unit, ""))
        title, side = self._title(index, index, telling), (*self._charts.of_step(index), *telling.side)
        return plain(telling.sentence), Panel(title, telling.blocks, place, side, self._sheet_at(moment))

    def _worded_stretch(self, stretch: Stretch) -> tuple[str, Panel]:
        telling = tell_stretch(stretch, self._outlined)
        side = self._charts.of_box(stretch.first, stretch.last)
        units = [each.unit for each in stretch.moments(self._outlined)]
        # A chart takes the listing's place, so the box's lines go under its cards.
        lines = self._source.excerpt(units, "backward") if side else ()
        title = self._title(stretch.first, stretch.last, telling)
        return plain(telling.sentence), Panel(title, (*telling.blocks, *lines), side=side)

    def _title(self, first: int, last: int, telling: StepText) -> str:
        key, count = "nesting.title" if first < last else "steps.title", len(self._moments)
        return say(key, step=first + 1, first=first + 1, last=last + 1, count=count, heading=telling.heading)


def _label(moment: Moment, outlined: OutlinedRun) -> str:
    if is_skipped(moment.node):
        return skipped_label(moment.node)
    return outlined.name(moment.write.handle if isinstance(moment, Update) else moment.unit)


def _marked(moment: Moment) -> tuple[str, ...]:
    """The picture with gradients as their own ops has each loop's body once, under the originals' ids."""
    originals = originals_of(moment.node) if place_of(moment.node) else []
    return moment.unit.id, *(each.name for each in originals[-1:] if isinstance(each, Operation))


def _short_statements(outlined: OutlinedRun) -> dict[int, str]:
    """By step, the statements for the timeline: all of them, or none if one would not fit."""
    moments = outlined.timeline.moments
    if len(moments) > MOST_ROOMY:
        return {}
    written = {at: statement(x.unit, outlined) for at, x in enumerate(moments) if not isinstance(x, Update)}
    fit = all((len(each) + NUMBER_CHARACTERS) * len(moments) <= ROOMY_CHARACTERS for each in written.values())
    return written if fit else {}


def _givens(moment: Moment, outlined: OutlinedRun) -> str:
    """What a worksheet must state, as the graph does not: literal arrays, settings, a mask, an optimizer's rule."""
    if isinstance(moment, Update) and moment.node.has("optimizes"):
        operands = rule_operands(moment.node, outlined)
        settings = (f"{name} = {_in_full(x)}" for name, _, x in operands if name != "grad" and x is not None)
        return f"{rule_text(moment.node, outlined)}\n{', '.join(map(code, settings))}"
    outline, unit = outlined.outline, moment.unit
    literals = (x for node in unit.working for x in node.inputs if x.key in outline.literals)
    unseen = (x for x in literals if outline.naming(x).given or (x.dims and x.dtype.is_floating))
    named = {outline.name(each): _in_full(outline.literals[each.key]) for each in unseen}
    named |= {name: str(node.attrs[name]) for node in unit.working for name in SETTINGS if name in node.attrs}
    if unit.mask is not None and (kept := outlined.value(unit.mask)) is not None:
        named["mask"] = _in_full(kept.astype(int))
    return ", ".join(code(f"{name} = {x}" if name.isidentifier() else x) for name, x in named.items())


def _in_full(array: Array) -> str:
    return nested_text(array, number) if array.size <= MOST_GIVEN else spelt(array)
