"""Two runs side by side: what ran in only one, and which values differ."""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array, handed_over
from flowlab.experiments.declaring import Experiments, button, trace_method
from flowlab.experiments.finding import MOST_ROWS, Finding, as_given, signed, table
from flowlab.experiments.forms import Setup
from flowlab.experiments.subjects import is_of_a_session
from flowlab.explain.digits import digits_apart
from flowlab.explain.naming.names import derivative
from flowlab.explain.outline.units import SOURCES, Unit
from flowlab.explain.runs.outlined import spelt
from flowlab.explain.runs.recorded import RecordedRun
from flowlab.explain.wording import code, listed
from flowlab.messages import fail, say
from flowlab.scene.blocks import Block, Panel, Row, Text, Tone
from flowlab.scene.numbers import number, shorten
from flowlab.scene.scene import Aside
from flowlab.scene.values import summarise

LONGEST_VALUE = 32


class DifferingValue(NamedTuple):
    """A value that both runs have, but not alike. For a gradient, `tensor` is what it is the gradient by."""

    tensor: Any
    name: str
    here: Any
    there: Any


class _Entry(NamedTuple):
    tensor: Tensor
    name: str
    value: Array
    kind: Literal["value", "gradient", "written"] = "value"


class Comparison(Finding):
    """`only_here` and `only_there` have the operations, as written, that ran in just one of two runs.

    `differences` has the values, gradients and variables' new values that differ, and `same` counts those that do not.
    """

    def __init__(self, recorded: RecordedRun, other: RecordedRun, label: str = "") -> None:
        super().__init__(recorded)
        one_graph = bool(recorded.run and other.run and recorded.run.graph is other.run.graph)
        here, there = _Side(recorded, by_name=not one_graph), _Side(other, by_name=not one_graph)
        self._label = label  # Of the other run.
        self._only = here.ran_without(there), there.ran_without(here)
        self.only_here, self.only_there = ([node for node, _ in each] for each in self._only)
        shared = [(x, there.values[key].value) for key, x in here.values.items() if key in there.values]
        shared += here.written_beside(there)
        self._changed = [(entry, value) for entry, value in shared if not _alike(entry.value, value)]
        self.same = len(shared) - len(self._changed)
        self.differences = [
            DifferingValue(as_given(entry.tensor), entry.name, handed_over(entry.value), handed_over(value))
            for entry, value in self._changed
        ]

    def _aside(self) -> Aside:
        labels = say("experiments.this_run"), self._label or say("experiments.other_run")
        blocks: list[Block] = [
            Text(listed([name for _, name in nodes], 10), say("experiments.only_in", run=label), "ran")
            for nodes, label in zip(self._only, labels, strict=True)
            if nodes
        ] or [Text(say("experiments.same_ops"), icon="ran")]
        rows = [
            Row(code(entry.name), (*_cells(entry.value, value), _gap(entry.value, value)))
            for entry, value in self._changed
        ]
        if rows:
            blocks += table(say("experiments.value"), (*labels, say("experiments.difference")), rows)
        key = "experiments.values_same" if rows else "experiments.values_all_same"
        if self.same or not rows:
            blocks.append(Text(say(key, count=self.same), muted=True))
        marks = []
        for entry, value in self._changed[:MOST_ROWS]:
            if entry.kind == "value":
                flag = "" if value.ndim else f"≠ {number(value, digits_apart(entry.value, value))}"
                marks += self._marks(entry.tensor, "state", flag)
        tones: tuple[Tone, Tone] = "forward", "pruned"
        for nodes, label, tone in zip(self._only, labels, tones, strict=True):
            words = say("experiments.only_flag", run=label)
            marks += [mark for node, _ in nodes[:MOST_ROWS] for mark in self._marks(node, tone, words)]
        title = say("experiments.compare_title", here=labels[0], there=labels[1])
        return Aside(Panel(title, tuple(blocks)), tuple(marks))


@trace_method
def compare(self: Experiments, other: Any) -> Comparison:
    """What ran in only one of two runs, and which values differ."""
    if not isinstance(other, Experiments):
        raise fail(TypeError, "experiments.not_a_trace", given=type(other).__name__)
    return Comparison(self._recorded, other._recorded)


@button("compare", order=9)
def _answer(setup: Setup) -> Comparison | Aside:
    recorded, others = setup.recorded, setup.others
    if not others:
        key = "offers.compare_by_editing" if is_of_a_session(recorded) else "offers.compare_how"
        return Aside(Panel(say("offers.compare"), (Text(say(key)),)))
    label = setup.choice("other", {each: each for each in others}, next(iter(others)))
    return Comparison(recorded, others[label], label)


class _Side:
    """One run's units and values. Within a graph they go by identity; otherwise by name, and turn among namesakes."""

    def __init__(self, recorded: RecordedRun, *, by_name: bool) -> None:
        self._outlined = outlined = recorded.as_written
        self.ran: dict[Hashable, tuple[Node, str]] = {}
        self.values: dict[Hashable, _Entry] = {}
        self._variables: dict[Hashable, Tensor] = {}
        turns = Counter[str]()
        for unit in outlined.outline.units:
            name = outlined.name(unit)
            if by_name and self._has_no_part(unit):
                continue
            stem = name.partition("#")[0]
            turns[stem] += 1
            key = (stem, turns[stem]) if by_name else unit.id
            if unit.main is not None and unit.role not in SOURCES and outlined.status(unit) == "ran":
                self.ran[key] = unit.main, name
            if unit.role == "variable":
                self._variables[key] = unit.outputs[0]
            for position, tensor in enumerate(unit.outputs if unit.role != "gradients" else ()):
                self.values |= {(key, position, at): entry for at, entry in self._entries(tensor)}
        self.values = dict(sorted(self.values.items(), key=lambda item: item[1].kind == "gradient"))

    def _has_no_part(self, unit: Unit) -> bool:
        status, values = self._outlined.status(unit), map(self._outlined.results.value, unit.outputs)
        return status == "leftover" or (status == "unneeded" and all(each is None for each in values))

    def _entries(self, tensor: Tensor) -> Iterator[tuple[str, _Entry]]:
        outlined = self._outlined
        name, value = outlined.name(tensor), outlined.results.value(tensor)
        if value is not None:
            yield "", _Entry(tensor, name, value)
        for backward in outlined.results.passes:
            for source, gradient in zip(backward.sources, backward.gradients, strict=True):
                if source.key == tensor.key and gradient is not None:
                    target, value = outlined.target_name(backward), outlined.results.value(gradient)
                    if value is not None:
                        unweighted = " + ".join(map(outlined.name, backward.targets))
                        yield unweighted, _Entry(tensor, derivative(target, name), value, "gradient")

    def written_beside(self, other: "_Side") -> Iterator[tuple[_Entry, Array]]:
        """What this run and another left in each variable that either of them changed."""
        all_results = self._outlined.results, other._outlined.results
        for key, handle in self._variables.items():
            sides = list(zip(all_results, (handle, other._variables.get(key, handle)), strict=True))
            if any(results.written(each) is not None for results, each in sides):
                here, there = (results.after(each) for results, each in sides)
                if here is not None and there is not None:
                    name = say("experiments.afterwards", name=self._outlined.name(handle))
                    yield _Entry(handle, name, here, "written"), there

    def ran_without(self, other: "_Side") -> list[tuple[Node, str]]:
        return [each for key, each in self.ran.items() if key not in other.ran]


def _alike(first: Array, second: Array) -> bool:
    are_floats = first.dtype.kind in "fc" and second.dtype.kind in "fc"
    return np.array_equal(first, second, equal_nan=are_floats)


def _cells(here: Array, there: Array) -> list[str]:
    digits = digits_apart(here, there)
    texts = (spelt(each, summarise(each, digits=digits)) for each in (here, there))
    return [code(shorten(each, LONGEST_VALUE)) for each in texts]


def _gap(here: Array, there: Array) -> str:
    if here.shape != there.shape:
        return say("experiments.other_shape")
    if here.dtype.kind not in "iuf" or there.dtype.kind not in "iuf":
        return ""
    with np.errstate(all="ignore"):
        gap = here.astype(np.float64) - there
    return say("experiments.at_most", gap=number(np.abs(gap).max())) if gap.ndim else signed(float(gap))
