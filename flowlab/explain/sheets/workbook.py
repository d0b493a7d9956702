"""The sheets of one run: which one a step opens with, and the sheet for any number that is asked about."""

from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from flowlab.engine.element_rule import Numbers
from flowlab.engine.tensors import Tensor
from flowlab.explain.elements.computation import Computation, Gradients
from flowlab.explain.elements.element import Element
from flowlab.explain.elements.gradients import arrivals_at, gradient_source
from flowlab.explain.elements.updates import update_source
from flowlab.explain.elements.values import value_source
from flowlab.explain.outline.glyphs import makes_summary
from flowlab.explain.outline.ownership import bodies_of
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.runs.results import array_in
from flowlab.explain.runs.timeline import Back, Moment, Update
from flowlab.explain.sheets.gradient_rows import gradient_row
from flowlab.explain.sheets.grids import Cutter, scaled, telling_index
from flowlab.explain.sheets.sidelights import why_sparse
from flowlab.explain.sheets.subjects import Subject, Subjects
from flowlab.explain.sheets.value_rows import value_row
from flowlab.explain.sheets.working import working_of
from flowlab.explain.steps.cards import statement
from flowlab.explain.wording import code
from flowlab.messages import say
from flowlab.scene.blocks import Panel
from flowlab.scene.scene import Scene
from flowlab.scene.sheets import Address, Bookmark, Grid, Look, Sheet

MOST_TABS = 6


class RunWorkbook:
    def __init__(self, outlined: OutlinedRun) -> None:
        self._outlined, self._computation = outlined, Computation(outlined)
        self._subjects = Subjects(outlined)
        self._gradients = cache(lambda each: Gradients(self._computation, each, outlined.target_name(each)))

    def at_step(self, moment: Moment) -> Bookmark | None:
        """None for a step on single numbers, which its plain equation tells better."""
        if bodies_of(moment.node):
            return None
        write = moment.write if isinstance(moment, Update) else None
        tensors = [write.handle] if write else [*moment.unit.inputs, *moment.unit.outputs]
        arrays = [array for each in tensors if (array := self._outlined.value(each)) is not None]
        arrays += [np.asarray(write.new)] if write else []
        if all(each.size == 1 for each in arrays) or not all(map(_has_numbers, arrays)):
            return None
        if write:
            tabs = [self._subjects.of(update_source(self._computation, moment.node, write), moment.node)]
            tabs[0].tone, tabs[0].old = "state", array_in(write.old)
        else:
            tabs = (self._shares(moment) if isinstance(moment, Back) else self._results(moment))[:MOST_TABS]
        for subject in tabs:
            subject.work, subject.tabs = sum(each.size for each in arrays), tabs
        return Bookmark(self, Address(tabs[-1 if isinstance(moment, Back) else 0].number)) if tabs else None

    def at_output(self, output: str) -> tuple[Bookmark, ...]:
        tensor = self._drawn.get(output)
        if tensor is None or not _has_numbers(self._computation.array(tensor)):
            return ()
        passes = map(self._gradients, self._outlined.results.passes[-1:])
        gradients = [gradient_source(each, tensor) for each in passes if each.total(tensor) is not None]
        sources = value_source(self._computation, tensor), *gradients
        return tuple(Bookmark(self, Address(self._subjects.of(each).number)) for each in sources)

    def at_element(self, element: Element) -> Bookmark:
        subject = self._subjects.of(element.source, "asked")
        if element.node is not None:
            writes = element.computation.results.writes.get(element.node, ())
            for write in (each for each in writes if each.handle.key == element.source.tensor.key):
                subject.tone, subject.old = "state", array_in(write.old)
        return Bookmark(self, Address(subject.number, element.index))

    def shape(self, subject: int) -> tuple[int, ...]:
        return self._subjects[subject].axes.shape

    def work(self, subject: int) -> int:
        return self._subjects[subject].work

    def sheet(self, look: Look) -> Sheet:
        subject, index = self._subjects[look.address.subject], look.address.at
        source, cutter = subject.source, Cutter(self._subjects, look)
        with np.errstate(all="ignore"):
            if index is None:
                index = telling_index(subject, subject.axes.index(look.choice), look.choice.example)
            element = source.element(index)
            row = (gradient_row if source.is_gradient else value_row)(element, subject, cutter)
            working, terms = working_of(element, subject, cutter), scaled(row)
            sidelight = why_sparse(row, cutter) if source.is_gradient else None
        if sidelight and not sidelight.terms:
            working, sidelight = replace(working, remark=sidelight.title), None
        return Sheet(
            Address(subject.number, index),
            source.name(index),
            self._statement(element, subject),
            next(each for each in terms if isinstance(each, Grid) and each.chosen),
            terms,
            working,
            tuple((each.name, each.number) for each in subject.tabs),
            sidelight,
        )

    @cached_property
    def _drawn(self) -> dict[str | None, Tensor]:
        outline = self._outlined.outline
        return {outline.id_of(each): each for unit in outline.units for each in unit.outputs}

    def _results(self, moment: Moment) -> list[Subject]:
        outputs = () if makes_summary(moment.unit) else moment.unit.outputs
        known = (each for each in outputs if _has_numbers(self._computation.array(each)))
        return [self._subjects.of(value_source(self._computation, each)) for each in known]

    def _shares(self, moment: Back) -> list[Subject]:
        """For each input, its gradient; or, if it has several uses, the share of each one in this step."""
        gradients, edge = self._gradients(moment.backward), self._outlined.outline.edge
        subjects = []
        for arrival in moment.arrivals[:MOST_TABS]:
            use = arrival.visit, arrival.position
            for tensor in (edge(arrival.tensor), arrival.tensor):
                seeds, uses = arrivals_at(gradients, tensor)
                places = [at for at, each in enumerate(uses) if each[0] is use[0] and each[1] == use[1]]
                if not (places and _has_numbers(gradients.total(tensor))):
                    continue
                whole = gradient_source(gradients, tensor)
                if len(seeds) + len(uses) == 1:
                    subjects.append(self._subjects.of(whole))
                    break
                subjects.append(self._subjects.share(whole, [use], len(seeds) + places[0]))
                if any(visit is uses[-1][0] for visit in moment.visits):  # All have arrived.
                    subjects[-1].whole = self._subjects.of(whole)
                break
        return subjects

    def _statement(self, element: Element, subject: Subject) -> str:
        is_back = subject.source.is_gradient
        node = element.products[0].node if is_back and len(element.products) == 1 else element.node
        unit = None if node is None else self._outlined.outline.unit_of.get(node)
        if unit is None or unit.role != "op":
            return code(subject.name)
        written = statement(unit, self._outlined)
        return say("steps.back", statement=written) if is_back else code(written)


def element_scene(element: Element) -> Scene:
    bookmark = RunWorkbook(element.computation.outlined).at_element(element)
    return Scene(repr(element), title=code(element.name), overview=Panel(sheet=bookmark))


def _has_numbers(array: Numbers | None) -> bool:
    return array is not None and array.size > 0 and array.dtype.kind in "biuf"
