"""A gradient as a sum over the paths from a tensor to the target, each with the product of its derivatives.

Paths multiply, so they are never listed whole. Going back, each tensor keeps a count and its largest few.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine.backward import depending_on
from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.experiments.declaring import Experiments, button, has_gradients, trace_method
from flowlab.experiments.finding import Finding, as_given
from flowlab.experiments.forms import Setup
from flowlab.experiments.objective import Objective
from flowlab.experiments.unrolled_objective import opened_for
from flowlab.explain.digits import Precision, added, digits_for
from flowlab.explain.elements.computation import Index
from flowlab.explain.naming.names import derivative
from flowlab.explain.runs.backpropagation import Backpropagation
from flowlab.explain.runs.counterparts import drawn_id
from flowlab.explain.wording import code, factor
from flowlab.messages import fail, say
from flowlab.ops.slopes import has_slopes
from flowlab.ops.variables.access import READ
from flowlab.scene.blocks import Block, Column, Panel, Query, Row, Table, Text
from flowlab.scene.diagram import Mark
from flowlab.scene.numbers import number
from flowlab.scene.scene import Aside

LISTED = 8
MOST_LISTED = 1000
FEWEST_KEPT = 32  # Among arrays, a large path may be small in the element that matters, so more are followed.
LONGEST_SHOWN = 7


class GradientPath(NamedTuple):
    """From the source to the target. `factors` has a local derivative for each step, or None where it is a matrix."""

    tensors: list[Any]
    names: list[str]
    factors: list[float | None]
    product: float


class _Trail(NamedTuple):
    """The end of a path: from `tensor` to the target, and the gradient that comes back that way."""

    tensor: Tensor
    gradient: Array
    factor: float | None = None
    onward: "_Trail | None" = None


class GradientPaths(Finding):
    """There are `count` paths, and their products add up to `gradient`, of the element at `index` for an array.

    `largest` lists some by size, and `rest` is the sum of the others. `is_exact` is False if a larger may be missing.
    `skipped` has the first and the last of a long loop's middle iterations, which together count as one step.
    """

    def __init__(self, objective: Objective, thing: Any, index: Any = None, most: Any = LISTED) -> None:
        super().__init__(objective.recorded)
        if not isinstance(most, int) or not 0 < most <= MOST_LISTED:
            raise fail(ValueError, "experiments.bad_most", given=repr(most), limit=MOST_LISTED)
        objective = opened_for(objective, thing)
        self._objective, self._edge, self._kept = objective, objective.source(thing), max(most, FEWEST_KEPT)
        self.tensor = as_given(self._edge)
        self.index, self.gradient = objective.gradient_at(self._edge, index)
        self.is_exact, self.skipped = True, objective.skipped
        self.count, trails = self._walk()
        trails.sort(key=lambda trail: -abs(trail.gradient[self.index]))
        self._trails = [list(self._followed(trail)) for trail in trails[:most]]
        self.largest = [self._path(each) for each in self._trails]
        listed = sum(path.product for path in self.largest)
        self.rest = (self.gradient or 0.0) - listed if self.count > len(self.largest) else 0.0

    def _walk(self) -> tuple[int, list[_Trail]]:
        objective, source = self._objective, self._edge
        varying = self._varying = depending_on([source], objective.way_back, objective.stops)
        drawn = *objective.edges, *objective.targets, source
        self._stations = {each.key: each for each in drawn if each.key in varying}
        self._makers = {x.key: (at, node) for at, node in enumerate(objective.way_back) for x in node.outputs}
        counts, trails = Counter[int](), defaultdict[int, list[_Trail]](list)
        for target, seed in zip(objective.targets, objective.seeds, strict=True):
            counts[target.key] += 1
            trails[target.key].append(_Trail(target, seed))
        stations = sorted(self._stations.values(), key=objective.position, reverse=True)
        for key in (each.key for each in stations if each.key != source.key):
            if not (here := trails.pop(key, None)):
                continue
            here.sort(key=lambda trail: -np.abs(trail.gradient).sum())
            self.is_exact &= len(here) <= self._kept or here[0].gradient.size == 1
            count = counts.pop(key)
            for earlier in self._step_back(self._stations[key], here[: self._kept]):
                counts[earlier[0].tensor.key] += count
                trails[earlier[0].tensor.key] += earlier
        return counts[source.key], trails[source.key]

    def _step_back(self, tensor: Tensor, trails: list[_Trail]) -> Iterator[list[_Trail]]:
        """For each edge into the tensor's node, the trails extended along it."""
        nodes, inputs = self._segment(tensor)
        back = Backpropagation(nodes, [tensor], inputs, [*self._objective.stops, *inputs])
        values = self._objective.values
        if trails[0].gradient.size == 1:
            for input, local in self._shares(back.run([np.ones_like(trails[0].gradient)], values), inputs):
                slope = local.item() if local.size == 1 else None
                with np.errstate(all="ignore"):
                    yield [_Trail(input, local * each.gradient.item(), slope, each) for each in trails]
            return
        pulled = [self._shares(back.run([each.gradient], values), inputs) for each in trails]
        for shares in zip(*pulled, strict=True):
            yield [_Trail(x, share, None, onward) for (x, share), onward in zip(shares, trails, strict=True)]

    def _station(self, tensor: Tensor) -> Tensor | None:
        earlier: Tensor | None = tensor
        while earlier is not None and earlier.key not in self._stations:
            earlier = self._objective.stands_for(earlier)
        return None if earlier is None else self._stations[earlier.key]

    def _segment(self, tensor: Tensor) -> tuple[list[Node], list[Tensor]]:
        """The nodes between a drawn tensor and the drawn tensors before it, and those."""
        nodes, inputs, pending = dict[int, Node](), dict[int, Tensor](), [tensor]
        while pending:
            at, node = self._makers.get(pending.pop().key, (-1, None))
            if node is not None and at not in nodes:
                nodes[at] = node
                inputs |= {each.key: each for each in node.inputs if self._station(each) is not None}
                pending += [x for x in node.inputs if x.key in self._varying and x.key not in inputs]
        return [nodes[at] for at in sorted(nodes)], list(inputs.values())

    def _shares(self, back: Backpropagation, inputs: list[Tensor]) -> list[tuple[Tensor, Array]]:
        """`x * x` has two edges from x. A call of several ops is drawn with one from each input."""
        visits = back.backward.visits
        if len(visits) == 1:
            found = [(visits[0].node.inputs[at], back.value(x.value)) for at, x in visits[0].shares.items()]
        else:
            found = [(each, back.gradient(each)) for each in inputs]
        merged: dict[int, tuple[Tensor, Array]] = {}
        for at, (input, share) in enumerate(found):
            if share is not None and (station := self._station(input)) is not None:
                key = at if len(visits) == 1 else station.key
                merged[key] = station, share.astype(np.float64) + (merged[key][1] if key in merged else 0)
        return [(station, np.asarray(share)) for station, share in merged.values()]

    def _followed(self, start: _Trail) -> Iterator[_Trail]:
        """A trail's steps. While the source's element affects one element only, each step has a plain factor."""
        index: Index | None = self.index
        for step in _along(start):
            if index is not None and step.onward is not None:
                before, index = step.gradient[index], self._element_after(step, step.onward, index)
                if index is not None and step.factor is None and (after := step.onward.gradient[index]):
                    with np.errstate(all="ignore"):
                        step = step._replace(factor=float(before / after))
            elif index is not None:  # The target, whose factor is its weight.
                step = step._replace(factor=float(step.gradient[index]))
            yield step

    def _element_after(self, step: _Trail, onward: _Trail, index: Index) -> Index | None:
        if onward.gradient.size == 1:
            return (0,) * onward.gradient.ndim
        nodes = (node for node in self._segment(onward.tensor)[0] if node.definition is not READ)
        is_elementwise = all(has_slopes(node) for node in nodes)
        return index if is_elementwise and step.gradient.shape == onward.gradient.shape else None

    def _path(self, trail: list[_Trail]) -> GradientPath:
        tensors = [each.tensor for each in trail]
        names, factors = list(map(self._objective.name, tensors)), [each.factor for each in trail[:-1]]
        product = float(np.asarray(trail[0].gradient)[self.index])
        return GradientPath(list(map(as_given, tensors)), names, factors, product)

    def _aside(self, shown: int = 0, asking: Query | None = None) -> Aside:
        """With one path marked on the graph. Given `asking`, a click on another's row marks that."""
        objective = self._objective
        name = objective.name(self._edge, self.index)
        facts = {"gradient": derivative(objective.target_name, name), "paths": _spelt_count(self.count)}
        if self.gradient is None or not self.largest:
            text = Text(say("experiments.no_paths", name=name), icon="error")
            return Aside(Panel(say("experiments.paths_none", **facts), (text,)))
        is_whole = self.count == len(self.largest)
        terms = [*(path.product for path in self.largest), *([] if is_whole else [self.rest])]
        digits = digits_for(added, terms, self.gradient)
        rows = [
            Row(
                code(_abridged(path.names, " → ")),
                self._working(trail, path.product, digits.operands),
                "backward" if at == shown else "plain",
                asking and Query(asking.action, {**asking.arguments, "shown": at}),
            )
            for at, (path, trail) in enumerate(zip(self.largest, self._trails, strict=True))
        ]
        if others := self.count - len(rows):
            label = say("experiments.other_paths", count=others, paths=_spelt_count(others))
            rows.append(Row(label, ("", number(self.rest, digits.operands)), "muted"))
        total = f"{digits.sign} {number(self.gradient, digits.result)}".removeprefix("= ")
        rows.append(Row(say("experiments.sum"), ("", f"**{total}**")))
        columns = Column(say("experiments.local_derivatives")), Column(say("experiments.product"))
        blocks: list[Block] = [Table(columns, tuple(rows), say("experiments.path"))]
        notes = [say("experiments.paths_note")]
        notes += [say("experiments.paths_pick")] * (asking is not None and len(self.largest) > 1)
        notes += [say("experiments.paths_matrices")] * any(None in path.factors for path in self.largest)
        notes += [say("experiments.paths_inexact")] * (not self.is_exact)
        notes += [say("experiments.paths_skipped", first=a, last=b) for a, b in dict.fromkeys(self.skipped)]
        blocks.append(Text(" ".join(notes), muted=True))
        title = say("experiments.paths_title", count=self.count, **facts)
        return Aside(Panel(title, tuple(blocks)), tuple(self._route(self._trails[shown % len(self._trails)])))

    def _working(self, trail: list[_Trail], product: float, least: int) -> tuple[str, str]:
        """A path's factors, and their product."""
        factors = [each.factor for each in trail[:-1]]
        factors += [] if trail[-1].factor in (None, 1) else [trail[-1].factor]
        digits = Precision(result=least)
        if None not in factors and len(factors) <= LONGEST_SHOWN:
            needed = digits_for(lambda *each: math.prod(each), factors, product, least)
            digits = needed if needed.sign == "=" else digits
        written = ["J" if each is None else factor(number(each, digits.operands)) for each in factors]
        return _abridged(written, " × ") or "1", number(product, digits.result)

    def _route(self, trail: list[_Trail]) -> Iterator[Mark]:
        outlined = self._recorded.outlined
        makers = {outlined.outline.id_of(each): unit.id for unit in outlined.units for each in unit.outputs}
        ids = (drawn_id(each.tensor, outlined) for each in trail)
        labels: dict[tuple[str, str], str] = {}
        for (start, drawn), (_, end) in pairwise(zip(trail, ids, strict=True)):
            if drawn and end and end != drawn and (into := makers.get(end)):
                # A wire that the path takes in several iterations has no one factor.
                is_plain = start.factor is not None and (drawn, into) not in labels
                labels[drawn, into] = f"× {factor(number(start.factor))}" if is_plain else ""
        return (Mark(drawn, "backward", label, into) for (drawn, into), label in labels.items())


@trace_method
def paths(
    self: Experiments,
    tensor: Any,
    *,
    index: Any = None,
    most: int = LISTED,
    of: Any = None,
    iteration: Any = None,
) -> GradientPaths:
    """A gradient as a sum over paths: how many there are, and the `most` with the largest products."""
    return GradientPaths(Objective(self._recorded, of, iteration), tensor, index, most)


@button("paths", order=5, needs=has_gradients)
def _answer(setup: Setup) -> Aside:
    found = GradientPaths(setup.objective, tensor := setup.source(), setup.index(tensor))
    setup.note_index(found.index)
    return found._aside(int(setup.request.arguments.get("shown", 0)), Query("paths", setup.values))


def _along(trail: _Trail | None) -> Iterator[_Trail]:
    while trail is not None:
        yield trail
        trail = trail.onward


def _abridged(parts: list[str], separator: str) -> str:
    return separator.join(parts if len(parts) <= LONGEST_SHOWN else [*parts[:3], "…", *parts[-3:]])


def _spelt_count(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"{Decimal(count):.3e}".replace("+", "")
