"""Rules for ops that move values, or add them up with fixed weights. The op's own code says which and how."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from flowlab.engine.element_rule import (
    ElementRule,
    Factor,
    Masks,
    Numbers,
    Route,
    Site,
    Working,
    mask_of,
    unflat,
)
from flowlab.ops.element_rules.probing import computed, pulled

EVERY = slice(None)


@dataclass(frozen=True)
class _OnData(ElementRule):
    """`data` picks the inputs that hold the values. The others say where those go, and are read whole."""

    data: slice | Callable[[Site], slice] = field(default_factory=lambda: slice(1))

    def positions(self, site: Site) -> range:
        return range(len(site.inputs))[self.data(site) if callable(self.data) else self.data]

    def with_others(self, site: Site, masks: dict[int, Numbers]) -> Masks:
        data = self.positions(site)
        return [
            masks.get(position) if position in data else np.ones(each.shape, bool)
            for position, each in enumerate(site.inputs)
        ]


class Moved(_OnData):
    """Each output element is a copy of an input's, or a filler. The kernel is run on the elements' numbers."""

    def reads(self, site: Site, mask: Numbers) -> Masks:
        origins, starts = self.origins(site)
        found = np.zeros(1 + sum(site.inputs[each].size for each in starts), bool)
        found[origins[mask]] = True
        parts = {at: found[start:][: site.inputs[at].size] for at, start in starts.items()}
        return self.with_others(site, {at: part.reshape(site.inputs[at].shape) for at, part in parts.items()})

    def working(self, site: Site, at: int) -> Working:
        origins, starts = self.origins(site)
        if not (origin := int(origins.flat[at])):
            return Working("elements.filler")
        position = max(each for each, start in starts.items() if start <= origin)
        return Working("elements.copied", copied=(position, origin - starts[position]))

    def route(self, site: Site, position: int, at: int) -> Route:
        origins, starts = self.origins(site)
        outputs = np.flatnonzero(origins == starts[position] + at)
        return Route(outputs, sentence="elements.back_copied" if outputs.size else "elements.back_unused")

    def origins(self, site: Site) -> tuple[Numbers, dict[int, int]]:
        """The output if the elements were numbered from 1, and the number of each input's first."""
        starts, numbered, start = {}, {}, 1
        for position in self.positions(site):
            each = site.inputs[position]
            starts[position], start = start, start + each.size
            numbered[position] = np.arange(starts[position], start, dtype=np.int32).reshape(each.shape)
        return computed(site, numbered).astype(np.int32, copy=False), starts


class Permuted(Moved):
    """The second input has an index for each element of the output."""

    def reads(self, site: Site, mask: Numbers) -> Masks:
        return [super().reads(site, mask)[0], mask]


class LookedUp(Moved):
    """A gather, in which an element reads just one of the indices."""

    def reads(self, site: Site, mask: Numbers) -> Masks:
        values, _, axis = super().reads(site, mask)
        kept = self._index_axes(site)
        return [values, np.asarray(mask.any(tuple(set(range(mask.ndim)) - set(kept)))), axis]

    def working(self, site: Site, at: int) -> Working:
        index = unflat(at, site.out.shape)
        which = site.inputs[1][tuple(index[axis] for axis in self._index_axes(site))]
        return super().working(site, at)._replace(sentence="elements.looked_up", facts={"which": int(which)})

    def route(self, site: Site, position: int, at: int) -> Route:
        route = super().route(site, position, at)
        return route._replace(sentence="elements.back_looked_up") if route.outputs.size else route

    def _index_axes(self, site: Site) -> list[int]:
        params, indices, axis = site.inputs
        shared, start = site.node.attrs["batch_dims"], axis.item() % params.ndim
        shared += indices.ndim * (shared < 0)
        return [*range(shared), *range(start, start + indices.ndim - shared)]


@dataclass(frozen=True)
class Linear(_OnData):
    """Each output element is a weighted sum. Its weights are what the gradient rule makes of a single 1."""

    sentence: str = "elements.summed"

    def reads(self, site: Site, mask: Numbers) -> Masks:
        weights = pulled(self._on_zeros(site), mask.astype(_precision(site)), self.positions(site))
        return self.with_others(site, {at: np.asarray(each != 0) for at, each in weights.items()})

    def working(self, site: Site, at: int) -> Working:
        one = mask_of(site.out.shape, at).astype(_precision(site))
        products, divisor = [], 1
        for position, all_weights in pulled(self._on_zeros(site), one, self.positions(site)).items():
            places = np.flatnonzero(all_weights != 0)
            weights = all_weights.flat[places]
            if places.size > 1 and np.allclose(weights * places.size, 1):
                weights, divisor = np.ones(1), places.size
            products.append([*_weighing(weights), site.factor(position, places)])
        count = sum(factors[-1].values.size for factors in products)
        sentence = self.sentence if count else "elements.summed_nothing"
        return Working(sentence, {"count": count}, products=products, divisor=divisor)

    def route(self, site: Site, position: int, at: int) -> Route:
        one = mask_of(site.inputs[position].shape, at).astype(_precision(site))
        weights = computed(self._on_zeros(site), {position: one})
        outputs = np.flatnonzero(weights != 0)
        sentence = "elements.back_summed" if outputs.size else "elements.back_unused"
        return Route(outputs, _weighing(weights.flat[outputs]), sentence)

    def _on_zeros(self, site: Site) -> Site:
        data, dtype = self.positions(site), _precision(site)
        inputs = [np.zeros(x.shape, dtype) if at in data else x for at, x in enumerate(site.inputs)]
        return site._replace(inputs=inputs, outputs=[np.zeros(x.shape, dtype) for x in site.outputs])


def _precision(site: Site) -> type[np.floating[Any]]:
    return np.float64 if site.out.dtype == np.float64 else np.float32


def _weighing(weights: Numbers) -> list[Factor]:
    if (weights == 1).all():
        return []
    # They were found in float32, and a third is a third in float64 too.
    wide = weights.astype(np.float64)
    parts = np.round(1 / wide)
    return [Factor(np.where(np.isclose(parts * wide, 1, rtol=2e-7, atol=0), 1 / parts, wide))]


MOVED, SUMMED, AVERAGED = Moved(), Linear(), Linear(sentence="elements.averaged")
