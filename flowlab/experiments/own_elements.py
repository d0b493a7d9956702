"""What `define_op(elements=...)` may say of a learner's op. It is tested on the run's values before it is believed."""

from typing import Any, Literal

import numpy as np

from flowlab.engine.element_rule import ElementRule, Masks, Numbers, Route, Site, Working
from flowlab.engine.errors import OpError
from flowlab.messages import fail
from flowlab.ops.element_rules.linear import EVERY, Linear, Moved
from flowlab.ops.element_rules.pointwise import ELEMENTWISE
from flowlab.ops.element_rules.probing import computed

ElementKind = Literal["elementwise", "moves", "linear"]


def _shuffled(site: Site) -> tuple[Numbers, Numbers]:
    order = np.random.default_rng(0).permutation(site.out.size)
    *inputs, out = (
        np.broadcast_to(each, site.out.shape).ravel()[order].reshape(site.out.shape)
        for each in (*site.inputs, site.out)
    )
    return computed(site, dict(enumerate(inputs))), out


def _moved_again(site: Site) -> tuple[Numbers, Numbers]:
    origins, _ = Moved(EVERY).origins(site)
    values = np.concatenate([[0], *(each.ravel() for each in site.inputs)])
    return np.where(origins == 0, site.out, values[origins]), site.out


def _scaled(site: Site) -> tuple[Numbers, Numbers]:
    return computed(site, {at: -2 * each for at, each in enumerate(site.inputs)}), -2 * site.out


# The rule of each kind, and its test, which gives two arrays that must agree.
_KINDS = {
    "elementwise": (ELEMENTWISE, _shuffled),
    "moves": (Moved(EVERY), _moved_again),
    "linear": (Linear(EVERY), _scaled),
}


class Claimed(ElementRule):
    def __init__(self, op: str, kind: Any, *, has_gradient: bool) -> None:
        if not isinstance(kind, str) or kind not in _KINDS:
            raise fail(ValueError, "elements.unknown_kind", op=op, kind=repr(kind), known=", ".join(_KINDS))
        if kind == "linear" and not has_gradient:
            raise fail(TypeError, "elements.linear_needs_gradient", op=op)
        self._op, self._kind = op, kind

    def reads(self, site: Site, mask: Numbers) -> Masks:
        return self._tested(site).reads(site, mask)

    def working(self, site: Site, at: int) -> Working | None:
        return self._tested(site).working(site, at)

    def route(self, site: Site, position: int, at: int) -> Route | None:
        return self._tested(site).route(site, position, at)

    def _tested(self, site: Site) -> ElementRule:
        rule, test = _KINDS[self._kind]
        try:
            holds = np.allclose(*test(site), equal_nan=True)
        except (OpError, ValueError, IndexError):
            holds = False
        if not holds:
            raise fail(ValueError, "elements.not_of_kind", op=self._op, kind=self._kind)
        return rule
