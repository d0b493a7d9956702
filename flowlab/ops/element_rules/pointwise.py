"""Rules for ops whose output element reads one element of each input, after broadcasting."""

import re
from dataclasses import dataclass

import numpy as np

from flowlab.engine.element_rule import (
    MINUS,
    ElementRule,
    Factor,
    Line,
    Masks,
    Numbers,
    Route,
    Site,
    Working,
    flat,
    picked,
    unflat,
)
from flowlab.engine.gradient_rules import gradient_formula
from flowlab.ops.element_rules.probing import computed, pulled


@dataclass(frozen=True)
class Elementwise(ElementRule):
    """An op that adds its inputs up gives each one's sign. The last sign stands for any further inputs."""

    signs: tuple[int, ...] = ()
    by_rows: bool = False  # Whether a shorter shape lines up with the first axes, and not with the last.

    def reads(self, site: Site, mask: Numbers) -> Masks:
        return [
            any_to_shape(mask, self._shape(site, position)).reshape(each.shape)
            for position, each in enumerate(site.inputs)
        ]

    def working(self, site: Site, at: int) -> Working:
        places = self._places(site, np.asarray(at))
        numbers = [picked(each, place) for each, place in zip(site.inputs, places, strict=True)]
        definition = site.node.definition
        if self.signs and site.out.dtype != object:
            return Working(
                products=[[*self._sign(each), site.factor(each, place)] for each, place in enumerate(places)]
            )
        if definition.formula == f"{{{definition.input_name(0)}}}":
            return Working("elements.copied", copied=(0, at))

        def work(*typed: Numbers) -> Numbers:
            pairs = enumerate(zip(typed, numbers, strict=True))
            return computed(site, {i: x if y.dtype.kind == "f" else y for i, (x, y) in pairs})

        named = {definition.input_name(position): each for position, each in enumerate(numbers)}
        return Working(lines=[Line("", definition.formula, named, work, site.out.flat[at])])

    def route(self, site: Site, position: int, at: int) -> Route | None:
        own, whole = self._shape(site, position), site.out.shape
        axes = zip(unflat(at, own), own, whole, strict=True)
        copies = np.ix_(*([each] if size == full else range(full) for each, size, full in axes))
        outputs = np.atleast_1d(flat(copies, whole).squeeze())
        sentence = "elements.back_broadcast" if outputs.size > 1 else ""
        if self.signs:
            return Route(outputs, self._sign(position), sentence)
        places, rules = self._places(site, outputs), site.node.definition.gradient
        rule = rules[position] if isinstance(rules, list) else None
        formula = gradient_formula(site.node, position) if rule else ""
        for other, place in enumerate(places):
            if formula == f"{{{site.node.definition.input_name(other)}}}":
                return Route(outputs, [site.factor(other, place)], sentence)
        inputs = [picked(each, place).ravel() for each, place in zip(site.inputs, places, strict=True)]
        out = picked(site.out, outputs).ravel()
        local = pulled(Site(site.node, inputs, [out]), np.ones_like(out), [position])[position]
        slope = Factor(local.reshape(outputs.shape), formula=re.sub(r"\{g\}", "1", formula))
        return Route(outputs, [slope], sentence)

    def _sign(self, position: int) -> list[Factor]:
        sign = self.signs[min(position, len(self.signs) - 1)]
        return [] if sign == 1 else [MINUS]

    def _shape(self, site: Site, position: int) -> tuple[int, ...]:
        shape: tuple[int, ...] = site.inputs[position].shape
        ones = (1,) * (site.out.ndim - len(shape))
        return shape + ones if self.by_rows else ones + shape

    def _places(self, site: Site, outputs: Numbers) -> list[Numbers]:
        """Where each input holds what these outputs read."""
        index = np.unravel_index(outputs, site.out.shape) if site.out.ndim else ()
        shapes = (self._shape(site, position) for position in range(len(site.inputs)))
        return [
            np.broadcast_to(flat([i % n for i, n in zip(index, shape, strict=True)], shape), outputs.shape)
            for shape in shapes
        ]


class ShapeOnly(ElementRule):
    """It asks only how large its input is."""

    def reads(self, site: Site, mask: Numbers) -> Masks:
        return [None] * len(site.inputs)

    def working(self, site: Site, at: int) -> Working:
        return Working("elements.shape_only")


class Overwritten(ElementRule):
    """An assignment, which takes nothing from the variable."""

    def reads(self, site: Site, mask: Numbers) -> Masks:
        return [None, mask]

    def working(self, site: Site, at: int) -> Working:
        return Working("elements.copied", copied=(1, at))


class PassedOn(ElementRule):
    """Each output is the input in the same position. Any further inputs have no part in it."""

    def reads(self, site: Site, mask: Numbers) -> Masks:
        return [mask if at == site.which else None for at in range(len(site.inputs))]

    def working(self, site: Site, at: int) -> Working:
        return Working("elements.copied", copied=(site.which, at))


class Drawn(ElementRule):
    """A random number, whose inputs say how many to draw and from what."""

    def working(self, site: Site, at: int) -> Working:
        return Working("elements.drawn")


def any_to_shape(mask: Numbers, shape: tuple[int, ...]) -> Numbers:
    """Undo a broadcast between shapes of one rank."""
    axes = tuple(axis for axis, size in enumerate(shape) if size != mask.shape[axis])
    return np.asarray(mask.any(axes, keepdims=True)) if axes else mask


ELEMENTWISE = Elementwise()
ADDED = Elementwise(signs=(1,))
SHAPE_READ = ShapeOnly()
