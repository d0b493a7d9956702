"""A backward step: how a unit turns the gradient of its output into a share for each input."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine.values import Array
from flowlab.explain.digits import USUAL, added, digits_for
from flowlab.explain.naming.names import derivative
from flowlab.explain.outline.glyphs import function_of
from flowlab.explain.outline.ownership import bodies_of
from flowlab.explain.runs.outlined import NOT_COMPUTED, OutlinedRun, spelt
from flowlab.explain.runs.results import slope_of
from flowlab.explain.runs.timeline import Arrival, Back
from flowlab.explain.steps import StepText
from flowlab.explain.steps.cards import MOST_CARDS, arrow, card, first_few, is_scalar, statement
from flowlab.explain.steps.formulas import formula_digits
from flowlab.explain.steps.gradient_cards import GradientCards, partial_of, slope_sentence, transposed_operand
from flowlab.explain.walks import grouped
from flowlab.explain.wording import abridged, code, factor, filled, operands_in, plain, separated
from flowlab.messages import say
from flowlab.ops.control_flow.loop_node import WHILE
from flowlab.scene.blocks import Block, Card, Equation, Text
from flowlab.scene.values import summarise

MOST_INPUTS = 6


class Part(NamedTuple):
    """Some of a step: as equations, and as a line of text."""

    equations: tuple[Equation, ...]
    fact: str


def tell_backward(moment: Back, outlined: OutlinedRun) -> StepText:
    cards = GradientCards(moment, outlined)
    by_input = grouped(moment.arrivals, lambda arrival: outlined.key(arrival.tensor))
    inputs = list(by_input.values())[:MOST_INPUTS]
    is_one_op = len(moment.visits) == 1 and not bodies_of(moment.node)
    blocks: list[Block] = []
    facts, asides = list[str](), [_start(cards)]
    for arrivals in inputs:
        if is_one_op:
            parts = [_through_one(arrival, cards) for arrival in arrivals[:MOST_INPUTS]]
        else:
            parts = [_through_several(arrivals, cards)]
        tensor, now = arrivals[0].tensor, arrivals[0].moment
        waiting = sum(each.moment > now for each in cards.arrivals_at(tensor))
        if cards.is_shared(tensor) and not waiting:
            parts.append(_fan_out(arrivals[0], cards))
        blocks += (equation for part in parts for equation in part.equations)
        facts += (part.fact for part in parts)
        if waiting:
            text = say("steps.waiting", name=outlined.name(tensor), count=waiting)
            blocks.append(Text(text, icon="sum", muted=True))
        elif not outlined.array(arrivals[0].share.value).ndim:
            slope = sum(float(outlined.array(each.share.value)) for each in cards.arrivals_at(tensor))
            names = {"name": outlined.name(tensor), "target": cards.target}
            asides.append(slope_sentence(slope, tensor, moment.backward, outlined, **names))
    if len(by_input) > len(inputs):
        blocks.append(Text(say("steps.more_inputs", count=len(by_input) - len(inputs)), muted=True))

    written = statement(moment.unit, outlined)
    if is_one_op and any("{g}" in each.formula for each in moment.arrivals):
        facts.insert(
            0, f"G = {first_few(cards.outputs, lambda x: derivative(cards.target, outlined.name(x)))}"
        )
    return StepText(
        say("steps.back", statement=written),
        say("steps.back_sentence", statement=written, facts="; ".join(map(code, facts))),
        tuple(blocks),
        tuple(Text(aside) for aside in asides if aside)[:2],
    )


def _through_one(arrival: Arrival, cards: GradientCards) -> Part:
    """Where one tensor is both inputs, it says which is meant."""
    through = _through_rule if arrival.share.local is None else _through_slope
    (equation, *others), fact = through(arrival, cards)
    if len(inputs := arrival.visit.node.inputs) != 2 or len(set(map(cards.outlined.key, inputs))) == 2:
        return Part((equation, *others), fact)
    side = say("steps.right" if arrival.position else "steps.left", name=cards.outlined.name(arrival.tensor))
    return Part((replace(equation, label=side), *others), f"{plain(side)}: {fact}")


def _through_slope(arrival: Arrival, cards: GradientCards) -> Part:
    """An elementwise op: upstream × local, summed over any broadcast."""
    outlined, share = cards.outlined, arrival.share
    output, input = outlined.name(cards.output), outlined.name(arrival.tensor)
    slope, result = slope_of(share, outlined.value), outlined.array(share.value)
    slope = slope.astype(np.float32) if slope is not None and slope.dtype.kind == "b" else slope
    product = None if share.product is None else outlined.value(share.product)
    product = result if product is None else product
    is_summed = product.shape != result.shape
    upstream = outlined.value(cards.gradient)
    digits = digits_for(np.multiply, (upstream, slope), product)
    local, local_text = _local(arrival, cards, slope, digits.operands)
    downstream = cards.downstream(arrival, product, say("steps.before_sum") * is_summed, digits.result)
    equation = Equation((cards.upstream(digits.operands), "×", local, digits.sign, downstream))
    symbols = f"{derivative(cards.target, output)} × {derivative(output, input)}"
    numbers = f"{factor(outlined.spelt(cards.gradient, digits.operands))} × {factor(local_text)}"
    fact = f"{symbols} = {numbers} {digits.sign} {spelt(product, downstream.value)}"
    if not is_summed:
        return Part((equation,), f"{cards.fraction(arrival)} = {fact}")
    digits = digits_for(lambda copies: _summed(copies, result.shape), (product,), result)
    copies = cards.shown(product, digits.operands)
    total = cards.downstream(arrival, result, "", digits.result)
    title = say("steps.broadcast", name=input, small=result.shape, large=product.shape)
    terms = "Σ", Card(value=copies, tone="backward"), digits.sign, total
    adding = Equation(terms, "whole", title, sum=True)
    summed = f"Σ {spelt(product, copies)} {digits.sign} {spelt(result, total.value)}"
    return Part((equation, adding), f"{fact}, {cards.fraction(arrival)} = {summed}")


def _summed(copies: Array, shape: tuple[int, ...]) -> Any:
    padded = (1,) * (copies.ndim - len(shape)) + shape
    return copies.sum(tuple(axis for axis, size in enumerate(padded) if size == 1))


def _local(arrival: Arrival, cards: GradientCards, slope: Array | None, digits: int) -> tuple[Card, str]:
    """The local derivative as a card, with its formula in names and in numbers, and as text."""
    outlined, node = cards.outlined, arrival.visit.node
    value = NOT_COMPUTED if slope is None else outlined.summary(slope, digits=digits)
    sides = [filled(arrival.formula, node, outlined.name)]
    if is_scalar(operands_in(arrival.formula, node), outlined):
        needed = formula_digits(arrival.formula, node, outlined.value, slope, digits)
        if needed.sign == "=":
            sides.append(filled(arrival.formula, node, lambda each: outlined.spelt(each, needed.operands)))
    working = " = ".join(side for side in dict.fromkeys(sides) if side != value.text)
    symbol = partial_of(outlined.name(cards.output), outlined.name(arrival.tensor))
    note = code(working) if working else say("steps.constant_slope")
    return Card(say("steps.local"), symbol, value, note), value.text if slope is None else spelt(slope, value)


def _through_rule(arrival: Arrival, cards: GradientCards) -> Part:
    """Any other op: its formula, the operands and the result."""
    outlined, node = cards.outlined, arrival.visit.node
    result, formula = outlined.array(arrival.share.value), filled(arrival.formula, node, outlined.name)
    if transposed := transposed_operand(arrival, outlined):
        (matrix, local), order = transposed, -1 if arrival.position else 1
        digits = digits_for(np.matmul, (outlined.array(cards.gradient), matrix)[::order], result)
        local = replace(local, value=outlined.summary(matrix, digits=digits.operands))
        left, right = (cards.upstream(digits.operands, as_g=True), local)[::order]
        downstream = cards.downstream(arrival, result, digits=digits.result)
        equation = Equation((left, "@", right, digits.sign, downstream))
    else:
        operands = [card(each, outlined) for each in operands_in(arrival.formula, node)[: MOST_CARDS - 1]]
        downstream = cards.downstream(arrival, result, code(formula) if formula else "")
        equation = arrow(
            [*cards.upstreams(as_g=True), *(x for each in operands for x in (",", each))], [downstream]
        )
    fact = " = ".join(filter(None, (cards.fraction(arrival), formula, outlined.spelt(arrival.share.value))))
    return Part((equation,), fact)


def _through_several(arrivals: list[Arrival], cards: GradientCards) -> Part:
    """A call that is several ops inside is still one step."""
    moment, result = cards.moment, cards.outlined.total(arrivals)
    is_loop, is_branch = moment.node.definition is WHILE, moment.node.has("branches")
    key = "steps.chain_loop" if is_loop else "steps.chain_branch" if is_branch else "steps.chain"
    note = say(key, function=function_of(moment.unit), count=len(moment.visits))
    equation = Equation((*cards.upstreams(), "→", cards.downstream(arrivals[0], result, note)))
    return Part((equation,), f"{cards.fraction(arrivals[0])} = {spelt(result)}")


def _fan_out(arrival: Arrival, cards: GradientCards) -> Part:
    """The sum of the shares of a tensor that is used more than once, when the last has arrived."""
    outlined, now = cards.outlined, arrival.moment
    name, arrivals = outlined.name(arrival.tensor), cards.arrivals_at(arrival.tensor)
    shares = [(outlined.array(each.share.value), _origin(each, now, outlined)) for each in arrivals]
    if (weight := outlined.weight(cards.moment.backward, arrival.tensor)) is not None:
        shares.insert(0, (weight, say("steps.from_start")))
    values, last = [value for value, _ in shares], shares[-MOST_CARDS:]
    total = np.add.reduce(values)
    earlier = ["…", "+"] if len(last) < len(shares) else []
    digits = USUAL if earlier else digits_for(added, values, total)
    shown = [(value, cards.shown(value, digits.operands), note) for value, note in last]
    addends = separated((Card(value=each, note=note, tone="backward") for _, each, note in shown), "+")
    symbol, value = partial_of(cards.target, name), summarise(total, digits=digits.result)
    result = Card(symbol=symbol if value.shows_numbers else "", value=value, tone="backward", solid=True)
    title = say("steps.fan_out_two" if len(shares) == 2 else "steps.fan_out", name=name, count=len(shares))
    terms = Card(symbol=symbol), "=", *earlier, *addends, digits.sign, result
    numbers = " + ".join([*earlier[:1], *(factor(spelt(array, each)) for array, each, _ in shown)])
    fact = f"{derivative(cards.target, name)} = {numbers} {digits.sign} {spelt(total, value)}"
    return Part((Equation(terms, "whole", title, sum=True),), fact)


def _start(cards: GradientCards) -> str:
    """A word on where the very first gradient comes from."""
    seed = cards.moment.backward.seeds.get(cards.output.key)
    value = cards.outlined.value(cards.gradient)
    if seed is not cards.gradient or value is None:
        return ""
    name = cards.outlined.name(cards.output)
    if (value != 1).any():
        return say("steps.seed_given", name=name)
    return say("steps.seed_sum" if value.size > 1 else "steps.seed", name=name)


def _origin(arrival: Arrival, now: int, outlined: OutlinedRun) -> str:
    unit = outlined.outline.unit_of[arrival.visit.node]
    name = abridged([*map(outlined.name, unit.outputs)], 1) or outlined.name(unit)
    if arrival.moment == now:
        return say("steps.via_now", name=name)
    return say("steps.via_step", name=name, step=arrival.moment + 1)
