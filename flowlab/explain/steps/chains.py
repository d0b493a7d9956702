"""Back through a box whose ops form one chain, as a single equation: local × local × upstream = downstream."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.explain.digits import digits_for
from flowlab.explain.outline.glyphs import function_of
from flowlab.explain.outline.units import Unit
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.runs.results import slope_of
from flowlab.explain.runs.stretches import Stretch
from flowlab.explain.runs.timeline import Arrival, Back
from flowlab.explain.steps.gradient_cards import transposed_operand
from flowlab.explain.wording import code, filled
from flowlab.messages import say
from flowlab.scene.blocks import Card, Equation

MOST_FACTORS = 3


class _Link(NamedTuple):
    """What one op multiplies the gradient by."""

    array: Array
    card: Card  # Without its value.
    sign: str  # "×" or "@".
    is_left: bool = True


def chain_of(
    stretch: Stretch, output: Tensor, end: Arrival, upstream: Card, downstream: Card, outlined: OutlinedRun
) -> Equation | None:
    """From an output's gradient to the one share of an input. None unless that is a product of a few factors."""
    factors = _factors(stretch, output, end, outlined)
    if not factors or len(factors) > MOST_FACTORS or (backward := stretch.backward) is None:
        return None

    def product(total: Array, *arrays: Array) -> Array:
        for factor, array in zip(factors, arrays, strict=True):
            pair = (array, total) if factor.is_left else (total, array)
            total = np.matmul(*pair) if factor.sign == "@" else np.multiply(*pair)
        return total

    def beside(unit: Unit) -> str:
        """The box next to this one that a unit is in, or else the unit."""
        boxes = (box.label for box in outlined.boxes.around(unit) if box.parent is stretch.box.parent)
        return next(boxes, outlined.name(unit))

    gradient, result = outlined.array(backward.totals[output.key]), outlined.array(end.share.value)
    digits = digits_for(product, [gradient, *(each.array for each in factors)], result)
    arrivals, maker = outlined.timeline.arrivals_at(backward, output), outlined.outline.maker(end.tensor)
    users = dict.fromkeys(code(beside(outlined.outline.unit_of[each.visit.node])) for each in arrivals)
    came = say("steps.came_from", names=", ".join(users)) if users else say("steps.from_start")
    goes = say("nesting.goes_on", name=beside(maker)) if maker and maker.role == "op" else ""
    upstream = replace(upstream, value=outlined.summary(gradient, digits=digits.operands), note=came)
    terms: list[Card | str] = [upstream]
    for at, factor in enumerate(factors):
        terms = ["(", *terms, ")"] if at and "@" in (factor.sign, factors[at - 1].sign) else terms
        local = replace(factor.card, value=outlined.summary(factor.array, digits=digits.operands))
        terms = [local, factor.sign, *terms] if factor.is_left else [*terms, factor.sign, local]
    value = outlined.summary(result, digits=digits.result)
    return Equation((*terms, digits.sign, replace(downstream, value=value, note=downstream.note or goes)))


def _factors(stretch: Stretch, output: Tensor, end: Arrival, outlined: OutlinedRun) -> list[_Link] | None:
    """Walks forward from the input, which works only while each tensor's gradient is a single share."""
    assert stretch.backward is not None
    visits = (visit for each in stretch.moments(outlined) if isinstance(each, Back) for visit in each.visits)
    arrivals = [Arrival(visit, at, share, 0) for visit in visits for at, share in visit.shares.items()]
    factors, arrival = [], end
    while True:
        node, (gradient, *others) = arrival.visit.node, arrival.visit.upstreams
        upstream = None if gradient is None or others else outlined.value(gradient)
        share = outlined.array(arrival.share.value)
        if upstream is None:
            return None
        if factor := _factor(arrival, upstream, share, stretch, outlined):
            factors.append(factor)
        elif not np.array_equal(upstream, share) or arrival.share.local is None and not node.has("adds"):
            return None
        if node.outputs[0].key == output.key:
            return factors[::-1]
        onward = [each for each in arrivals if each.tensor.key == node.outputs[0].key]
        if len(onward) != 1 or len(stretch.backward.shares.get(node.outputs[0].key, onward)) != 1:
            return None
        arrival = onward[0]


def _factor(
    arrival: Arrival, upstream: Array, share: Array, stretch: Stretch, outlined: OutlinedRun
) -> _Link | None:
    """None for an op that hands the gradient on as it is, or that does more than multiply it."""
    node, local = arrival.visit.node, arrival.share.local
    if transposed := transposed_operand(arrival, outlined):
        note = _sameness(node.inputs[1 - arrival.position], stretch, outlined)
        return _Link(transposed[0], replace(transposed[1], note=note), "@", arrival.position == 1)
    slope = slope_of(arrival.share, outlined.value)
    if slope is None or upstream.shape != share.shape or (not isinstance(local, Tensor) and local == 1):
        return None
    is_operand = isinstance(local, Tensor) and any(local.key == each.key for each in node.inputs)
    note = _sameness(local, stretch, outlined) if isinstance(local, Tensor) and is_operand else ""
    note = note or say("nesting.slope_of", op=function_of(outlined.outline.unit_of[node]))
    card = Card(say("steps.local"), code(filled(arrival.formula, node, outlined.name)), note=note)
    return _Link(slope.astype(share.dtype), card, "×")


def _sameness(tensor: Tensor, stretch: Stretch, outlined: OutlinedRun) -> str:
    """A variable that the run writes to may differ from turn to turn."""
    edge, loop = outlined.outline.edge(tensor), stretch.parent
    if stretch.box.kind != "turn" or loop is None or outlined.outline.maker(edge) in loop.box.units:
        return ""
    turns = [each for each in outlined.boxes.inside(loop.box) if each.kind == "turn"]
    reads = ([x for unit in turn.units for x in unit.inputs if outlined.key(x) == edge.key] for turn in turns)
    value = outlined.array(tensor)
    is_same = all(each and np.array_equal(outlined.array(each[0]), value) for each in reads)
    return say("nesting.same_each_turn") if is_same and turns[1:] else ""
