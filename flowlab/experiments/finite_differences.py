"""One slope, measured by finite differences, and whether it bears out what backpropagation claims."""

import math
from collections.abc import Iterator

import numpy as np

from flowlab.engine.errors import OpError
from flowlab.engine.tensors import Tensor
from flowlab.experiments.objective import Objective
from flowlab.explain.elements.computation import Index

FINE_STEPS = 1e-6, 1e-4
COARSE_STEPS = 1e-3, 1e-2  # For kernels that round to float32.
TINY_STEP, TINY_SHARE = 1e-8, 1e-4  # For a sharp bend, as in the log of a probability near 0.
ROUNDING = 8 * float(np.finfo(np.float64).eps)


def measure(
    objective: Objective, edge: Tensor, index: Index, claimed: float, tolerance: float
) -> tuple[float, bool]:
    """The central difference, and whether the claimed slope agrees with it.

    At a kink, such as a ReLU's, any slope between those of its two sides does.
    """
    slopes: list[float] = []
    sides: list[float] = []
    for step, up, down in _nudged(objective, edge, index):
        slopes.append((up - down) / (2 * step))
        if math.isfinite(claimed) and abs(slopes[-1] - claimed) <= tolerance:
            return slopes[-1], True
        middle, is_wide = objective.baseline(edge, hold_stops=True)
        sides += (up - middle) / step, (middle - down) / step
        if is_wide and len(slopes) == len(FINE_STEPS) and all(map(math.isfinite, sides)):
            slack = tolerance + ROUNDING * abs(middle) / step
            if _is_between(claimed, sides, slack):
                return slopes[-1], True
            if abs(slopes[0] - slopes[1]) <= tolerance:  # Rounding plays no part, so there is no doubt.
                return slopes[0], False
    finite = [each for each in slopes if math.isfinite(each)]
    slope = float(np.median(finite)) if finite else slopes[0]
    return slope, abs(slope - claimed) <= tolerance


def _is_between(claimed: float, sides: list[float], slack: float) -> bool:
    """Where several ReLUs are at their kinks together, the two sides' slopes need not have 0 between them."""
    is_kinked = abs(sides[0] - sides[1]) > slack
    return min(sides) - slack <= claimed <= max(sides) + slack or (is_kinked and claimed == 0)


def _nudged(objective: Objective, edge: Tensor, index: Index) -> Iterator[tuple[float, float, float]]:
    """Steps of several sizes, each with the target a step above and a step below."""
    size = abs(float(objective.array(edge)[index]))
    scale, tiny = max(1.0, size / 100), min(TINY_STEP, size * TINY_SHARE) or TINY_STEP

    def around(step: float, *, wide: bool) -> tuple[float, float, float]:
        reruns = (objective.rerun(edge, index, x * scale, wide=wide, hold_stops=True) for x in (step, -step))
        up, down = map(objective.total, reruns)
        return step * scale, up, down

    try:
        yield from (around(step, wide=True) for step in (*FINE_STEPS, tiny, *COARSE_STEPS))
    except OpError:  # A learner's kernel may insist on float32.
        yield from (around(step, wide=False) for step in COARSE_STEPS)
