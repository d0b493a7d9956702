"""The gradients on the forward graph: a running total under each tensor, and a share on each edge."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import replace

from flowlab.engine.backward import Backward
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.explain.boxes.box import Box
from flowlab.explain.naming.names import derivative
from flowlab.explain.outline.units import Unit
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.runs.results import seeds_of
from flowlab.explain.runs.stretches import share_label
from flowlab.explain.runs.timeline import Arrival, Back
from flowlab.explain.wording import filled
from flowlab.messages import say
from flowlab.scene.diagram import Gradient
from flowlab.scene.numbers import shorten
from flowlab.scene.values import summarise

LONGEST_FORMULA = 16


class GradientTags:
    def __init__(self, outlined: OutlinedRun) -> None:
        self._outlined = outlined
        self._tags: dict[int, dict[int, Gradient]] = defaultdict(dict)  # By the edge's key, then by step.
        self._totals: dict[tuple[Backward, int], Array] = {}
        self._shares: dict[tuple[Unit, int], list[Arrival]] = defaultdict(list)
        self._ends: dict[tuple[Backward, int], list[int]] = {}  # The step that completes each box's share.
        timeline = outlined.timeline
        backs = [(step, each) for step, each in enumerate(timeline.moments) if isinstance(each, Back)]
        backs += [(each.arrivals[0].moment, each) for each in timeline.handovers if each.arrivals]
        begun: set[Backward] = set()
        for step, moment in sorted(backs, key=lambda pair: pair[0]):
            backward = moment.backward
            targets = () if backward in begun else backward.targets
            begun.add(backward)
            for target in {each.key: each for each in targets}.values():
                for seed in seeds_of(backward, target):
                    self._add(backward, target, seed, step)
            for arrival in moment.arrivals:
                self._add(backward, arrival.tensor, arrival.share.value, step)
                self._shares[moment.unit, outlined.key(arrival.tensor)].append(arrival)

    def under(self, tensor: Tensor) -> tuple[Gradient, ...]:
        return tuple(replace(x, note=self._note(tensor, x.step)) for x in self._tags[tensor.key].values())

    def _note(self, tensor: Tensor, step: int) -> str:
        """How many of the turns or calls that share a tensor have given it their share."""
        moment = self._outlined.timeline.moments[step]
        if not isinstance(moment, Back) or len(self._tags[tensor.key]) == 1:
            return ""
        key = moment.backward, tensor.key
        if key not in self._ends:
            arrivals = self._outlined.timeline.arrivals.get(key, ())
            ends = {share_label(each, self._outlined)[0]: each.moment for each in arrivals}
            self._ends[key] = sorted(ends.values()) if sum(isinstance(x, Box) for x in ends) > 1 else []
        added, count = bisect_right(self._ends[key], step), len(self._ends[key])
        if added == count:
            return ""
        is_between = added and self._ends[key][added - 1] == step
        return say("nesting.added", added=added, count=count) if is_between else say("nesting.so_far")

    def along(self, unit: Unit, index: int) -> Gradient | None:
        """What flows back along the edge into one of a unit's inputs, in the latest pass that uses it."""
        outlined = self._outlined
        key = outlined.key(unit.inputs[index])
        arrivals = self._shares[unit, key]
        if not arrivals:
            return None
        arrivals = [each for each in arrivals if each.moment == arrivals[-1].moment]
        if len(unit.working) == 1 and len(arrivals) > 1:  # `x * x` has two edges, with a share each.
            twin = sum(outlined.key(each) == key for each in unit.inputs[:index])
            arrivals = arrivals[twin : twin + 1] or arrivals
        first = arrivals[0]
        if len(arrivals) > 1:
            return Gradient(summarise(outlined.total(arrivals)), first.moment)
        has_formula = outlined.array(first.share.value).ndim >= 2 and first.share.local is None
        label = filled(first.formula, first.visit.node, outlined.name) if has_formula else ""
        return Gradient(outlined.shown(first.share.value), first.moment, shorten(label, LONGEST_FORMULA))

    def _add(self, backward: Backward, tensor: Tensor, share: Tensor, step: int) -> None:
        outlined, value = self._outlined, self._outlined.value(share)
        if value is None:
            return
        key = outlined.key(tensor)
        before = self._totals.get((backward, key))
        total = self._totals[backward, key] = value if before is None else before + value
        needs_label = total.ndim >= 2 or len(outlined.timeline.begins) > 1
        label = derivative(outlined.target_name(backward), outlined.name(tensor)) if needs_label else ""
        shown = outlined.shown(share) if before is None else summarise(total)
        self._tags[key][step] = Gradient(shown, step, label)
