"""Where one element of a variable comes from, after an optimizer's step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from flowlab.engine.element_rule import (
    MINUS,
    ElementRule,
    Factor,
    Line,
    Masks,
    Numbers,
    Site,
    Total,
    Working,
    unflat,
)
from flowlab.engine.nodes import Node
from flowlab.engine.state import Cell

_DESCENT = "{var} − {lr} × {grad}"


@dataclass(frozen=True)
class Stepped(ElementRule):
    """An update rule and its formula. The op for slices takes their rows last, as `update_ops` describes."""

    rule: Callable[..., Sequence[Numbers]]
    formula: str
    held: int  # The variable and its slots, which come first.
    sliced: bool = False
    on_rows: bool = False
    apart: int = 0

    def reads(self, site: Site, mask: Numbers) -> Masks:
        settings = [np.ones((), bool)] * (len(site.inputs) - self.held - 1 - self.sliced)
        gradient = [mask[site.inputs[-1]], np.ones(site.inputs[-1].shape, bool)] if self.sliced else [mask]
        return [*[mask] * self.held, *settings, *gradient]

    def working(self, site: Site, at: int) -> Working:
        last, new = len(site.inputs) - 1 - self.sliced, site.out.flat[at]
        names, lines = list(site.node.definition.inputs), list[Line | Total]()
        numbers = {
            names[x]: each.flat[at if x < self.held else 0] for x, each in enumerate(site.inputs[:last])
        }
        formula, gradient = self.formula, None if self.sliced else site.factor(last, at)
        if gradient is None:
            row, *rest = unflat(at, site.out.shape)
            parts = site.inputs[last][site.inputs[-1] == row][:, *rest]
            if self.on_rows and not parts.size:
                return Working("elements.row_left", {"row": row})
            gradient = Factor(np.asarray(parts.sum()))
            lines += [Total("elements.add_slices", parts, parts.sum())] if parts.size > 1 else []
        numbers["grad"] = gradient.values
        if lines and self.apart:
            numbers["size"] = (np.abs(parts) ** self.apart).sum() ** (1 / self.apart)
            formula = formula.replace("{grad}²", "{size}²").replace("|{grad}|", "{size}")
        if formula == _DESCENT:
            products = [[site.factor(0, at)], [MINUS, site.factor(1, 0), gradient]]
            return Working("elements.descent", {}, lines, products)
        lines.append(Line("elements.rule", formula, numbers, lambda *typed: self.rule(*typed)[0], new))
        start, *others = self._wide(list(numbers.values()))
        # Where rounding lost all of the step, the old and the new value cannot tell it.
        change = Factor(
            np.asarray(np.float64(new) - numbers[names[0]] or self.rule(start, *others)[0] - start)
        )
        products = [[site.factor(0, at)], [change]] if formula.startswith("{var}") else []
        spelt = self.formula.replace("{", "").replace("}", "")
        return Working("elements.stepped", {"formula": spelt}, lines, products)

    def change(self, node: Node, inputs: Sequence[Numbers]) -> Numbers:
        """What the node adds to its whole variable, before that sum is rounded."""
        values = self._wide(inputs)
        cells = [Cell(node.inputs[at], values[at].copy()) for at in range(self.held)]
        node.definition.kernel(*cells, *values[self.held :])
        return np.asarray(cells[0].read() - values[0])

    def _wide(self, inputs: Sequence[Numbers]) -> list[Numbers]:
        """In float64. A variable that is only added to counts as 0, so that no step is too small to show."""
        var, *others = (each.astype(np.float64) if each.dtype.kind == "f" else each for each in inputs)
        is_added_to = self.formula.startswith("{var} ") and self.formula.count("{var}") == 1
        return [np.zeros_like(var) if is_added_to else var, *others]
