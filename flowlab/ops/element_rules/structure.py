"""Rules for ops whose structure says what an element reads, though they show only a formula for its arithmetic."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from flowlab.engine.element_rule import ElementRule, Masks, Numbers, Site


@dataclass(frozen=True)
class Reading(ElementRule):
    """`masks` gives what the output's marked elements read of some inputs, by position. The rest are read whole."""

    masks: Callable[[Site, Numbers], Mapping[int, Any]]

    def reads(self, site: Site, mask: Numbers) -> Masks:
        known = self.masks(site, mask)
        return [np.broadcast_to(known.get(at, True), each.shape) for at, each in enumerate(site.inputs)]


def combined_into(*, by_coordinates: bool) -> Reading:
    """A scatter's: an element reads its old value, and the updates that land on it."""

    def masks(site: Site, mask: Numbers) -> dict[int, Any]:
        _, indices, updates = site.inputs
        landing = mask[tuple(np.moveaxis(indices, -1, 0)) if by_coordinates else indices]
        return {0: mask, 2: landing if updates.ndim else landing.any()}

    return Reading(masks)


def up_to_last(mask: Any) -> Numbers:
    """Each place along the last axis that is marked, or comes before one that is."""
    return np.logical_or.accumulate(mask[..., ::-1], -1)[..., ::-1]
