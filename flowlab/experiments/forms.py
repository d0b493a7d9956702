"""The form that sets an experiment up in the explorer, above what it found."""

import ast
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from flowlab.engine.tensors import Tensor
from flowlab.experiments.objective import Objective
from flowlab.experiments.subjects import is_inside
from flowlab.explain.places import PlacedTensor, is_skipped
from flowlab.explain.runs.recorded import RecordedRun
from flowlab.explain.runs.timeline import Back
from flowlab.messages import fail, say
from flowlab.scene.blocks import Button, Field, Form, Query
from flowlab.scene.numbers import MINUS, shorten
from flowlab.scene.scene import Aside

Others = Mapping[str, RecordedRun]  # The runs to compare one with, by their labels, the likeliest first.

MOST_CHOICES = 200
LONGEST_CHOICE = 32
LONGEST_TYPED = 100


class Setup:
    """A form. Each method adds a field, and returns what the learner put in it or else its default."""

    def __init__(self, recorded: RecordedRun, others: Others, request: Query) -> None:
        self.recorded, self.others, self.request, self.outlined = recorded, others, request, recorded.outlined
        self.outline = recorded.outlined.outline
        self._given, self._fields = dict(request.arguments), dict[str, Field]()

    def above(self, aside: Aside) -> Aside:
        if not self._fields:
            return aside
        fields = sorted(self._fields.values(), key=lambda each: each.name == "of")
        again = Query(self.request.action, {"was": self.values.get("tensor")})
        form = Form(tuple(fields), (Button(say("offers.run"), again),))
        return replace(aside, panel=replace(aside.panel, blocks=(form, *aside.panel.blocks)))

    @property
    def values(self) -> dict[str, str]:
        return {name: field.value for name, field in self._fields.items()}

    @cached_property
    def drawn(self) -> list[Tensor]:
        units = (unit for unit in self.outlined.units if unit not in self.outlined.leftovers)
        return [each for unit in units if unit.role != "gradients" for each in unit.outputs]

    @cached_property
    def edges(self) -> list[Tensor]:
        """The floats on the way to the target: those of the top level, and those inside its loops and calls."""
        top, holders = self.objective.edges, set(self.objective.way_back)
        inside = (x for x in self.drawn if is_inside(x) and x.place[0].holder in holders)
        computed = (x for x in inside if (unit := self.outline.maker(x)) and not is_skipped(unit.main))
        drawn = [each for each in top if self.outline.id_of(each)]
        return [*(x for x in computed if x.dtype.is_floating and x.value.size), *drawn]

    @cached_property
    def objective(self) -> Objective:
        results = self.outlined.results
        at = results.passes.index(self._pass_at_step().backward) if self._at_step else None
        usual = Objective(self.recorded, None if at is None else self.recorded.results.passes[at])
        top = (x for x in self.drawn if not isinstance(x, PlacedTensor))
        floats = [x for x in top if x.dtype.is_floating and self.outlined.value(x) is not None]
        targets = self._by_id(x for x in floats if (unit := self.outline.maker(x)) and unit.role == "op")
        labels = {key: self.outlined.name(each) for key, each in targets.items()}
        default = self._id(usual.targets[0]) if len(usual.targets) == 1 else ""
        chosen = self.choice("of", labels | {default: usual.target_name}, default)
        return usual if chosen == default else Objective(self.recorded, targets[chosen])

    def choice(self, name: str, labels: Mapping[str, str], default: str, label: str = "") -> str:
        chosen = self._given[name] if self._given.get(name) in labels else default
        offered = dict.fromkeys([*list(labels)[-MOST_CHOICES:], chosen])
        choices = tuple((key, shorten(labels[key], LONGEST_CHOICE)) for key in offered)
        self._fields[name] = Field(name, say(f"offers.field_{label or name}"), chosen, choices)
        return str(chosen)

    def tensor(self, offered: Sequence[Tensor], default: Callable[[], Tensor], label: str = "") -> Tensor:
        """Until the learner chooses, the one that the current step or the selected node is about."""
        if not offered:
            raise fail(ValueError, "experiments.nothing_to_check")
        pointed = [x for x in offered if (unit := self.outline.maker(x)) and unit.id == self.request.node]
        if self._at_step:
            pointed = [self.outline.edge(each.tensor) for each in self._pass_at_step().arrivals]
        first = pointed[0] if pointed else offered[0] if "tensor" in self._given else default()
        tensors = self._by_id([*offered, first])
        labels = {key: self.outlined.name(each) for key, each in tensors.items()}
        return tensors[self.choice("tensor", labels, self._id(first), label)]

    def source(self) -> Tensor:
        """A float on the way to the target."""
        return self.tensor(self.edges, lambda: self.objective.sources[0])

    def literal(self, name: str, default: str = "") -> Any:
        """What was typed, read as a Python literal. Other text is left for the experiment to refuse."""
        text = shorten(str(self._given.get(name, default)).strip(), LONGEST_TYPED)
        self._fields[name] = Field(name, say(f"offers.field_{name}"), text)
        with suppress(SyntaxError, ValueError, TypeError):
            return ast.literal_eval(text.replace(MINUS, "-"))
        return text or None

    def index(self, tensor: Tensor) -> Any:
        if self._given.get("was", self.values["tensor"]) != self.values["tensor"]:
            self._given.pop("index", None)  # It was an element of another tensor.
        value = self.outlined.value(tensor)
        return self.literal("index") if value is not None and value.ndim else None

    def note_index(self, index: Sequence[int]) -> None:
        """Show which element was chosen, which also shows how to write another."""
        if "index" in self._fields:
            self._fields["index"] = replace(self._fields["index"], value=", ".join(map(str, index)))

    @property
    def _at_step(self) -> bool:
        return bool(self._given.get("at_step"))

    def _pass_at_step(self) -> Back:
        moment = self.outlined.timeline.moments[self.request.step or 0]
        assert isinstance(moment, Back)
        return moment

    def _id(self, tensor: Tensor) -> str:
        return self.outline.id_of(tensor) or f"key {tensor.key}"

    def _by_id(self, tensors: Iterable[Tensor]) -> dict[str, Tensor]:
        return {self._id(each): each for each in tensors}
