"""The factors that come again and again along a route, and whether they make a gradient vanish or explode."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Sequence
from typing import Literal, NamedTuple

from flowlab.engine.tensors import Tensor
from flowlab.explain.naming.names import expression, name_of, naming
from flowlab.explain.outline.labels import type_word
from flowlab.explain.places import is_skipped, original_tensor
from flowlab.explain.sizes.routes import Hop, Routes
from flowlab.explain.wording import code
from flowlab.messages import say
from flowlab.ops.arrays.joining import CONCAT

Trend = Literal["vanishing", "exploding"]

LEAST_REPEATS = 4
NOTICEABLE = math.log(1.05)  # A factor nearer to 1 than this goes without mention.
# A change of a million times counts however slowly it comes. A smaller one must be steep, or every LSTM and
# residual network would be blamed.
EXTREME = math.log(1e6)
VANISHED, STEEP_FALL = math.log(1e-4), math.log(0.5)
EXPLODED, STEEP_RISE = math.log(1e3), math.log(1.45)


class RepeatedFactor(NamedTuple):
    name: str  # With markup: "`W`", "`sigmoid`".
    times: int
    total: float  # The logarithm of what it multiplies the gradient by, all its times together.


class Compounding(NamedTuple):
    """A stretch of a route, over which the gradient of `last` becomes that of `first`."""

    trend: Trend
    first: Tensor
    last: Tensor
    factors: list[RepeatedFactor]  # The strongest first.
    total: float  # A logarithm. What the factors leave of it is the doing of other nodes.
    skipped: float  # The part of it that the middle of a long loop accounts for.
    hop: Hop  # The earliest at which the strongest factor applies.


def trend_of(total: float, repeats: int) -> Trend | None:
    """`total` is the logarithm of what so many layers or turns multiply a gradient by."""
    if total <= -EXTREME or (total <= VANISHED and total <= repeats * STEEP_FALL):
        return "vanishing"
    if total >= EXTREME or (total >= EXPLODED and total >= repeats * STEEP_RISE):
        return "exploding"
    return None


def compounding(route: Sequence[Hop], routes: Routes, states: Container[int] = ()) -> Compounding | None:
    """None unless factors that repeat, and no single node, take the gradient far from the size it had.

    If it can, the stretch runs from one to another of the tensors whose keys are among the `states`.
    """
    route = [hop for hop in route if routes.origin(hop.tensor).variable is None]
    groups = [each for each in _by_factor(route, routes) if _matters(each, LEAST_REPEATS)]
    repeated = {hop.tensor.key for each in groups for hop in each}
    repeated = repeated or {hop.tensor.key for hop in route if hop.joined > NOTICEABLE}
    places = [at for at, hop in enumerate(route) if hop.tensor.key in repeated]
    if len(places) < LEAST_REPEATS:
        return None
    stretch = route[places[0] : places[-1] + 1]
    total, factors = _total(stretch), factors_along(stretch, routes, LEAST_REPEATS)
    repeats = max((each.times for each in factors), default=0)
    single = max(_total([hop]) / (total or 1) for hop in stretch if not is_skipped(hop.node))
    if not repeats or single > 0.5 or (trend := trend_of(total, repeats)) is None:
        return None
    # The learner knows the state `h0`, and not the sum inside the turn that made it.
    starts = [at for at, hop in enumerate(route) if hop.tensor.key in states]
    ends = [at for at, hop in enumerate(route) if hop.output.key in states]
    if starts and ends and _total(between := route[starts[0] : ends[-1] + 1]) / total > 0.5:
        stretch = between
    else:
        first_turn = enumerate(stretch[: len(stretch) // repeats + 1])
        stretch = stretch[next((at for at, x in first_turn if naming(original_tensor(x.tensor)).given), 0) :]
    total, factors = _total(stretch), factors_along(stretch, routes, 2) or factors
    factors = sorted((x for x in factors if 2 * x.times >= min(repeats, 8)), key=lambda x: -x.total / total)
    strongest = max(groups, key=lambda each: _passed(each) / total, default=stretch)
    skipped = _total([hop for hop in stretch if is_skipped(hop.node)])
    return Compounding(trend, stretch[0].tensor, stretch[-1].output, factors, total, skipped, strongest[0])


def factors_along(route: Sequence[Hop], routes: Routes, least: int) -> list[RepeatedFactor]:
    """Those that apply at least so many times, in the order of the forward pass."""
    groups = (each for each in _by_factor(route, routes) if _matters(each, least))
    factors = [RepeatedFactor(_name(each, routes), len(each), _passed(each)) for each in groups]
    joins = [hop.joined for hop in route if hop.joined]
    if len(joins) >= least and abs(sum(joins)) > NOTICEABLE * len(joins):
        factors.append(RepeatedFactor(say("sizes.other_paths"), len(joins), sum(joins)))
    return factors


def _by_factor(route: Sequence[Hop], routes: Routes) -> list[list[Hop]]:
    """By op. Products go by their other operand where that is the same again, as a recurrent weight is."""
    route = _without_concats(route)
    others = [_other(hop, routes) for hop in route]
    uses = Counter(each.key for each in others if each is not None)
    groups: dict[Hashable, list[Hop]] = defaultdict(list)
    for hop, other in zip(route, others, strict=True):
        if other is None:
            groups[hop.node.type].append(hop)
        elif uses[other.key] > 1:
            groups[other.key].append(hop)
        else:
            groups[hop.node.has("weighs") or other.variable is not None, hop.node.type].append(hop)
    return list(groups.values())


def _without_concats(route: Sequence[Hop]) -> list[Hop]:
    """A cell joins its state to its input, and multiplies once. The state's part of that is the weights' doing."""
    merged: list[Hop] = []
    for hop in route:
        if merged and merged[-1].node.definition is CONCAT and hop.node.has("weighs"):
            hop = hop._replace(passed=hop.passed + merged.pop().passed)
        merged.append(hop)
    return merged


def _name(hops: Sequence[Hop], routes: Routes) -> str:
    node, others = hops[0].node, [each for hop in hops if (each := _other(hop, routes)) is not None]
    if not others:
        return code(type_word(node))
    originals = [original_tensor(each) for each in others]
    names = list(dict.fromkeys(map(name_of, originals)))
    is_named = all(each.variable is not None or naming(each).given for each in originals)
    if len(names) == 1 and (is_named or len({each.key for each in others}) == 1):
        return code(names[0])
    if len(names) == 1 and not originals[0].dims and names[0] in (written := expression(node.call)):
        return code(written)  # A number that is typed in the loop is a new constant in each turn.
    if all(each.variable is not None for each in others):
        return say("sizes.weights", first=names[0], last=names[-1])
    is_gate = all((maker := routes.maker(each)) and maker.has("saturates") for each in others)
    return say("sizes.gates") if is_gate else code(type_word(node))


def _other(hop: Hop, routes: Routes) -> Tensor | None:
    """What a product multiplies by."""
    is_product = hop.node.has("multiplies") and len(hop.node.inputs) == 2
    return routes.origin(hop.node.inputs[1 - hop.position]) if is_product else None


def _passed(hops: Sequence[Hop]) -> float:
    return sum(hop.passed for hop in hops)


def _total(hops: Sequence[Hop]) -> float:
    return sum(hop.passed + hop.joined for hop in hops)


def _matters(hops: Sequence[Hop], least: int) -> bool:
    return len(hops) >= least and abs(_passed(hops)) > NOTICEABLE * len(hops)
