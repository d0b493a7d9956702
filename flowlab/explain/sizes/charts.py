"""The chart of a gradient's sizes, and the sentence that says what it means."""

import math
from collections.abc import Collection, Sequence
from itertools import pairwise

from flowlab.explain.sizes.factors import NOTICEABLE, RepeatedFactor, compounding, factors_along, trend_of
from flowlab.explain.sizes.routes import Routes
from flowlab.explain.sizes.stages import SizeStage
from flowlab.explain.wording import listed
from flowlab.messages import say
from flowlab.scene.numbers import number
from flowlab.scene.sizes import Size, SizeChart

LEVEL = 2  # Sizes of turns within this ratio count as the same.
STARVED = 30  # A layer's gradient is this many times smaller than another's.
MOST_FACTORS = 3

Measured = list[tuple[SizeStage, float]]


def size_chart(
    stages: Sequence[SizeStage],
    values: Sequence[float | None],
    routes: Routes,
    awaited: Collection[int] = (),
    current: int | None = None,
) -> SizeChart:
    """The stages at the `awaited` indices have not been reached yet, and nothing gives their values away."""
    bars = stages[0].turn is None
    shown = [None if at in awaited else value for at, value in enumerate(values)]
    sizes = []
    for at, (stage, value) in enumerate(zip(stages, shown, strict=True)):
        if value is not None:
            text = number(value)
        elif not stage.tensors:
            text = say("sizes.no_weights")
        else:
            text = "?" if at in awaited else say("sizes.not_asked") if bars else "–"
        following = shown[at + 1] if at + 1 < len(shown) and _is_next(stage, stages[at + 1]) else None
        times = value / following if value and following else 0
        ratio = f"×{number(times, 2)}" if _is_usable(times) else ""
        after_gap = not bars and at > 0 and not _is_next(stages[at - 1], stage)
        sizes.append(Size(stage.name, value, text, ratio, at == current, after_gap))
    measured = [(stage, value) for stage, value in zip(stages, shown, strict=True) if value is not None]
    usable = [pair for pair in measured if _is_usable(pair[1])]
    is_whole = not awaited and len(usable) == sum(bool(each.tensors) for each in stages)
    said = _of_layers(usable, routes, is_whole=is_whole) if bars else _of_turns(usable, routes)
    zero = [stage.name for stage, value in measured if value == 0]
    broken = [stage.name for stage, value in measured if not math.isfinite(value)]
    said += [say("sizes.zero", names=listed(zero, 3))] if zero else []
    said += [say("sizes.not_finite", names=listed(broken, 3))] if broken else []
    opening = [say("sizes.so_far" if awaited else "sizes.meaning")] if bars and said else []
    span = [each for each in values if each and _is_usable(each)] or [1.0]
    return SizeChart(
        say("sizes.by_layer" if bars else "sizes.by_turn"),
        say("sizes.layer_scale" if bars else "sizes.turn_scale"),
        tuple(sizes),
        (min(span), max(span)),
        " ".join([*opening, *said]),
        bars,
    )


def _of_turns(measured: Measured, routes: Routes) -> list[str]:
    measured = [pair for pair in measured if pair[0].turn != -1]
    if len(measured) < 2:
        return []
    (first, start), (last, end) = measured[0], measured[-1]
    values, turns = [value for _, value in measured], (last.turn or 0) - (first.turn or 0)
    total = math.log(start) - math.log(end)
    if max(values) <= LEVEL * min(values) and abs(total) <= NOTICEABLE * turns:
        return [say("sizes.turns_level", low=number(min(values)), high=number(max(values)))]
    # Where the turns have losses of their own, most of a gradient does not come through the later turns.
    route = routes.to(first.tensors[0])
    ends = [at for at, hop in enumerate(route) if hop.output.key == last.tensors[0].key]
    if not ends and trend_of(total, turns) is None:
        return [say("sizes.turns_range", low=number(min(values)), high=number(max(values)))]
    factors = factors_along(route[: ends[0] + 1], routes, (len(measured) - 1) // 2) if ends else []
    rest = total - sum(each.total for each in factors)
    if factors and abs(rest) > NOTICEABLE * turns:
        factors.append(RepeatedFactor(say("sizes.the_rest"), turns, rest))
    parts = _listed([each._replace(times=turns) for each in factors])
    ratios = [a / b for (x, a), (y, b) in pairwise(measured) if _is_next(x, y)] or [0.0, 1.0]
    trend = trend_of(total, turns) or ("falling" if total < 0 else "rising")
    key = "sizes.each_turn" if max(ratios) <= 1.5 * min(ratios) else "sizes.on_average"
    outcome = say(f"sizes.turns_{trend}") if abs(total) > math.log(LEVEL) else ""
    return [say(key, ratio=_mean(total, turns), factors=f" ({parts})" if parts else "", outcome=outcome)]


def _of_layers(measured: Measured, routes: Routes, *, is_whole: bool) -> list[str]:
    if len(measured) < 2:
        return []
    (smallest, low), (largest, high) = (pick(measured, key=lambda pair: pair[1]) for pick in (min, max))
    trend = compounding(routes.to(measured[0][0].tensors[0]), routes) if is_whole else None
    is_level = high < STARVED * low
    outcome = "" if trend or not is_whole else say(f"sizes.layers_{'level' if is_level else 'uneven'}")
    facts = {"largest": largest.name, "smallest": smallest.name, "outcome": outcome}
    spread = say("sizes.spread", ratio=number(high / low, 2 if 1.1 * low < high < 100 * low else 3), **facts)
    if trend:
        return [spread, say(f"sizes.layers_{trend.trend}", factors=_listed(trend.factors))]
    return [say("sizes.reaches"), spread] if is_whole and is_level else [spread]


def _listed(factors: Sequence[RepeatedFactor]) -> str:
    """Weak factors are folded into one, so that all of them still multiply to the whole."""
    if len(factors) > MOST_FACTORS + 1 and len({each.times for each in factors}) == 1:
        ranked = sorted(factors, key=lambda each: (each.name == say("sizes.the_rest"), -abs(each.total)))
        rest = sum(each.total for each in ranked[MOST_FACTORS:])
        factors = [*ranked[:MOST_FACTORS], RepeatedFactor(say("sizes.the_rest"), factors[0].times, rest)]
    return ", ".join(say("sizes.from", ratio=_mean(x.total, x.times), name=x.name) for x in factors)


def _mean(total: float, times: int) -> str:
    """Near 1 it takes a third digit, which over many turns makes all the difference."""
    return number(math.exp(min(total / times, 700)), 3 if abs(total / times) < 0.1 else 2)


def _is_next(stage: SizeStage, following: SizeStage) -> bool:
    return stage.turn is not None and following.turn == stage.turn + 1


def _is_usable(value: float) -> bool:
    return 0 < value < math.inf
