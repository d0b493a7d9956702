"""What an element reads, where no op declares it: through the choice of a branch, and through an op with no rule."""

from contextlib import suppress

import numpy as np

from flowlab.engine.element_rule import ElementRule, Masks, Numbers, Site
from flowlab.engine.errors import OpError
from flowlab.ops.element_rules.probing import pulled


class Chosen(ElementRule):
    """The result of a branch, after the condition that chose it."""

    def reads(self, site: Site, mask: Numbers) -> Masks:
        return [np.ones(site.inputs[0].shape, bool), mask]


class FromGradient(ElementRule):
    """Sends `nan` back from the elements. Unlike a number, it is not lost where a slope happens to be 0."""

    def reads(self, site: Site, mask: Numbers) -> Masks:
        masks = list(super().reads(site, mask))
        # A selection's gradient goes to the winners alone, and it reads the losers too.
        if site.out.dtype.kind != "f" or site.node.has("selects"):
            return masks
        floats = [at for at, each in enumerate(site.inputs) if each.dtype.kind == "f"]
        with suppress(OpError, ValueError, LookupError):  # As at a matrix that has no inverse.
            for at, share in pulled(site, np.where(mask, np.nan, 0).astype(site.out.dtype), floats).items():
                masks[at] = np.isnan(share) if np.isnan(share).any() else masks[at]
        return masks
