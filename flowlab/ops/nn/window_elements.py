"""Where one element of a convolution or of a max pool comes from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine.element_rule import (
    PADDING,
    ElementRule,
    Factor,
    Masks,
    Numbers,
    Route,
    Site,
    Working,
    flat,
    unflat,
)
from flowlab.ops.element_rules.lanes import contest, winning
from flowlab.ops.nn.windows import Sizes, Sliding, sliding

IMAGE, FILTER, RESULT = range(3)  # The three parts of a convolution.
OUTPUT = -1  # In place of an input's position.


class _Window(NamedTuple):
    """A window's course, in indices. Each method takes and gives a part for every axis, and broadcasts."""

    course: Sliding
    strides: Sizes
    dilations: Sizes

    def covered(self, stop: Sequence[Any], cell: Sequence[Any]) -> list[Any]:
        """The place in the image under a cell of the window at a stop."""
        axes = zip(stop, cell, self.strides, self.dilations, self.course.inside, strict=True)
        return [at * stride + tap * gap - inside.start for at, tap, stride, gap, inside in axes]

    def stop(self, place: Sequence[Any], cell: Sequence[Any]) -> list[Any]:
        """The stop at which a cell covers a place. It is out of range if there is none."""
        axes = zip(place, cell, self.strides, self.dilations, self.course.inside, strict=True)
        parts = (np.divmod(at + inside.start - tap * gap, stride) for at, tap, stride, gap, inside in axes)
        return [np.where(rest == 0, whole, -1) for whole, rest in parts]


def _window(site: Site, shape: Sizes, size: Sizes) -> _Window:
    strides, dilations = site.node.attrs["strides"], site.node.attrs["dilations"]
    return _Window(sliding(shape, size, strides, dilations, site.node.attrs["padding"]), strides, dilations)


def _under(course: Sliding, stops: Numbers) -> Numbers:
    """The places that the window covers at some stops."""
    padded = np.zeros(course.padded_shape, bool)
    for tap in course.taps:
        padded[tap] |= stops
    return padded[course.inside]


def _over(course: Sliding, places: Numbers) -> Numbers:
    """The stops at which the window covers any of some places."""
    padded = course.pad(places)
    return np.asarray(np.logical_or.reduce([padded[tap] for tap in course.taps]))


@dataclass(frozen=True)
class Convolved(ElementRule):
    """A convolution and its two gradients add up the same products, of an image, a filter and a result.

    `positions` says which input each of those three is, or that it is the output.
    """

    positions: tuple[int, int, int]

    def reads(self, site: Site, mask: Numbers) -> Masks:
        image, filter, result = shapes = self._shapes(site)
        course = _window(site, (*image[:-1], 1), (1, *filter[:-2], 1)).course
        part, space = self.positions.index(OUTPUT), tuple(range(len(image) - 1))
        real = course.pad(np.ones((*image[:-1], 1), bool))[:1]
        padded = np.zeros((1, *course.padded_shape[1:-1], image[-1]), bool)
        found: dict[int, Numbers] = {}
        if part == FILTER:
            found[RESULT] = np.zeros((1, *result[1:]), bool)
            for tap, weights in zip(course.taps, mask.reshape(-1, *filter[-2:]), strict=True):
                padded[:, *tap[1:-1]] |= weights.any(1)
                found[RESULT] |= real[tap] & weights.any(0)
            found[IMAGE] = padded[:, *course.inside[1:-1]]
        else:
            groups = self._groups(site)
            by_group = _any_last(mask.reshape(*mask.shape[:-1], groups, -1))
            grouped = _window(site, (*image[:-1], groups), (1, *filter[:-2], 1)).course
            used = np.asarray(mask.any(0, keepdims=True))
            if part == RESULT:
                found[IMAGE] = _under(grouped, by_group)
                taps = [(used & real[tap]).any(space) for tap in course.taps]
                found[FILTER] = np.reshape(taps, (*filter[:-2], 1, -1))
            else:
                found[RESULT] = _over(grouped, by_group).repeat(result[-1] // groups if groups > 1 else 1, -1)
                padded[:, *course.inside[1:-1]] = used
                taps = [padded[:, *tap[1:-1]].any(space) for tap in course.taps]
                found[FILTER] = np.reshape(taps, (*filter[:-1], 1))
        masks = list(super().reads(site, mask))
        for other, each in found.items():
            masks[self.positions[other]] = np.broadcast_to(each, shapes[other])
        return masks

    def working(self, site: Site, at: int) -> Working:
        part = self.positions.index(OUTPUT)
        places = self._meeting(site, part, at)
        factors = [site.factor(self.positions[x], places[x]) for x in (IMAGE, RESULT, FILTER) if x != part]
        facts: dict[str, Any] = {"count": places[0].size}
        if part != RESULT:
            return Working(
                "elements.spread" if part == IMAGE else "elements.contracted", facts, (), [factors]
            )
        image, filter, result = self._shapes(site)
        index, last = unflat(at, result), (0, *(size - 1 for size in filter[:-2]), 0)
        window = _window(site, image, (1, *filter[:-2], 1))
        ends = zip(window.covered(index, [0] * len(index)), window.covered(index, last), image, strict=True)
        spans = [_span(max(first, 0), min(end, size - 1)) for first, end, size in ends][1:-1]
        facts |= dict(zip(("planes", "rows", "columns")[-len(spans) :], spans, strict=True))
        facts |= {"filter": index[-1], "outputs": int(np.prod(result[1:-1]))}
        padded = int((places[IMAGE] == PADDING).sum())
        note = ("elements.padded", padded) if padded else None
        return Working(f"elements.convolved_{len(spans)}d", facts, (), [factors], note)

    def route(self, site: Site, position: int, at: int) -> Route:
        part, output = self.positions.index(position), self.positions.index(OUTPUT)
        places, other = self._meeting(site, part, at), 3 - part - output
        local = [site.factor(self.positions[other], places[other])]
        if part == FILTER:
            facts = {"count": places[0][0].size} if places[0].size else {"count": 0}
            return Route(places[output], local, "elements.back_filter", facts, by_example=True)
        return Route(
            places[output],
            local,
            "elements.back_products" if local[0].values.size else "elements.back_unused",
        )

    def _groups(self, site: Site) -> int:
        """As many as it has channels, if the filter is a depthwise one that `channel_by_channel` spread out."""
        if self.positions[FILTER] == OUTPUT:
            return 1
        filter = site.inputs[self.positions[FILTER]]
        channels, count = filter.shape[-2:]
        if count % channels:
            return 1
        is_own = np.arange(count) // (count // channels) == np.arange(channels)[:, None]
        is_used = np.asarray(filter.reshape(-1, channels, count).any(0))
        return int(channels) if is_used.any() and not is_used[~is_own].any() else 1

    def _shapes(self, site: Site) -> list[Sizes]:
        return [(*site.inputs, site.out)[position].shape for position in self.positions]

    def _meeting(self, site: Site, part: int, at: int) -> list[Numbers]:
        """Where the image, the filter and the result stand in all the products that one element has a part in."""
        image, filter, result = shapes = self._shapes(site)
        window, index = _window(site, image, (1, *filter[:-2], 1)), unflat(at, shapes[part])
        each = filter[-1] // (groups := self._groups(site))  # The filters of one group.
        channel: Any
        count: Any
        cell: list[Any]
        if part == FILTER:
            *cell, channel, count = index
            stop = [*np.ix_(*map(range, result[:-1])), count]
        elif part == RESULT:
            stop, count = list(index), index[-1]
            channel, *cell = np.ix_(
                [count // each] if groups > 1 else range(filter[-2]), *map(range, filter[:-2])
            )
        else:
            channel = index[-1]
            count, *cell = np.ix_(np.arange(each) + channel * each * (groups > 1), *map(range, filter[:-2]))
            stop = [*window.stop(index, [0, *cell, 0])[:-1], count]
        place = [*window.covered(stop, [0, *cell, 0])[:-1], channel]
        found = np.broadcast_arrays(
            flat(place, image), flat([*cell, channel, count], filter), flat(stop, result)
        )
        return [x[found[RESULT] != PADDING] for x in found] if part == IMAGE else list(found)


class MaxPooled(ElementRule):
    """The first of equal candidates wins."""

    def reads(self, site: Site, mask: Numbers) -> Masks:
        return [_under(_pool(site).course, mask)]

    def working(self, site: Site, at: int) -> Working:
        candidates = self._candidates(site, at)
        return contest(site, at, candidates, winning(site, at, candidates)[:1], largest=True)

    def route(self, site: Site, position: int, at: int) -> Route:
        cells = np.ix_(*map(range, site.node.attrs["ksize"]))
        stops = flat(_pool(site).stop(unflat(at, site.inputs[0].shape), cells), site.out.shape)
        outputs = np.sort(stops[stops != PADDING])
        if not outputs.size:
            return Route(outputs, sentence="elements.back_unused")
        largest = [winning(site, each, self._candidates(site, each)) for each in outputs]
        winners = np.array([each[0] for each in largest])
        sentence = "elements.back_won" if at in winners else "elements.back_lost"
        if any(at in each and each.size > 1 for each in largest):
            sentence = "elements.back_first_of_equals"
        return Route(outputs, [Factor((winners == at) * 1.0)], sentence, winners=winners)

    def _candidates(self, site: Site, at: int) -> Numbers:
        cells = np.ix_(*map(range, site.node.attrs["ksize"]))
        places = flat(_pool(site).covered(unflat(at, site.out.shape), cells), site.inputs[0].shape)
        return np.asarray(places[places != PADDING])


class Unpooled(ElementRule):
    """A max pool's gradient, which looks at the windows again to find their winners."""

    def reads(self, site: Site, mask: Numbers) -> Masks:
        course = _pool(site).course
        stops = _over(course, mask)
        return [_under(course, stops), stops, stops]


class AtWinners(ElementRule):
    """A max pool's second gradient, which takes one value from each window."""

    def reads(self, site: Site, mask: Numbers) -> Masks:
        under = _under(_pool(site).course, mask)
        return [under, mask, under]


def _any_last(mask: Numbers) -> Numbers:
    """NumPy is slow along a short last axis, so only the examples with any mark are looked at."""
    found, marked = np.zeros(mask.shape[:-1], bool), mask.reshape(len(mask), -1).any(1)
    found[marked] = mask[marked].any(-1)
    return found


def _pool(site: Site) -> _Window:
    return _window(site, site.inputs[0].shape, site.node.attrs["ksize"])


def _span(first: int, last: int) -> str:
    return str(first) if first >= last else f"{first}–{last}"
