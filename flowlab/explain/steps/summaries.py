"""Several steps as one: what went into a call, a layer, a loop, a turn or a branch, and what came out."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from flowlab.engine.backward import Backward
from flowlab.engine.run.recording import Write
from flowlab.engine.tensors import Tensor
from flowlab.explain.naming.names import derivative
from flowlab.explain.places import is_row, is_skipped, place_of
from flowlab.explain.runs.long_loops import left_out
from flowlab.explain.runs.outlined import OutlinedRun, spelt
from flowlab.explain.runs.stretches import Stretch, skipped_label
from flowlab.explain.runs.timeline import Arrival, Back, Moment, Update
from flowlab.explain.steps import StepText
from flowlab.explain.steps.cards import MOST_CARDS, arrow, card, first_few, row_of
from flowlab.explain.steps.chains import chain_of
from flowlab.explain.steps.flow import choice_text
from flowlab.explain.steps.gradient_cards import downstream_card, partial_of, upstream_card
from flowlab.explain.steps.shares import shares_so_far
from flowlab.explain.walks import grouped
from flowlab.explain.wording import code, listed, separated
from flowlab.messages import say
from flowlab.scene.blocks import Block, Card, Column, Row, Table, Text
from flowlab.scene.pictures import Picture
from flowlab.scene.values import ShownValue

MOST_SHOWN = 3  # Cards on either side of an arrow.
MOST_COLUMNS = 8
MOST_SUMS = 2


class _Outflow(NamedTuple):
    """What a stretch hands back to one tensor outside it."""

    tensor: Tensor
    arrivals: list[Arrival]
    via: str  # Empty if that is the tensor's whole gradient.
    is_shared: bool  # It is a weight that other turns or calls use too.


def tell_stretch(stretch: Stretch, outlined: OutlinedRun) -> StepText:
    with np.errstate(all="ignore"):
        if stretch.phase == "update" and any(isinstance(each, Update) for each in stretch.moments(outlined)):
            return _updates(stretch, outlined)
        if stretch.backward is not None:
            return _backward(stretch, stretch.backward, outlined)
        return _forward(stretch, outlined)


def _updates(stretch: Stretch, outlined: OutlinedRun) -> StepText:
    def new_value(write: Write) -> Card:
        value = _along_axes_of(write.handle, outlined.summary(np.asarray(write.new)), outlined)
        return Card("", code(outlined.name(write.handle)), value, tone="state")

    writes = [each.write for each in stretch.moments(outlined) if isinstance(each, Update)]
    sentence = say("nesting.updates", names=listed([outlined.name(each.handle) for each in writes]))
    return StepText(code(stretch.box.label), sentence, (Text(sentence), arrow([], row_of(writes, new_value))))


def _forward(stretch: Stretch, outlined: OutlinedRun) -> StepText:
    box, remarks = stretch.box, _remarks(stretch, outlined)
    outputs, card_of = _outputs(stretch, outlined)[-MOST_SHOWN:], partial(card, outlined=outlined)
    inputs = row_of(_inputs(stretch, outlined), card_of, MOST_SHOWN)
    equation = arrow(inputs, row_of(outputs, partial(card_of, solid=True)))
    table = _turns_table(stretch, outlined) if box.kind == "loop" else []
    blocks = [*map(Text, remarks), *(table or [equation] * bool(equation.terms))]
    results = first_few(outputs, lambda each: f"{outlined.name(each)} = {outlined.spelt(each)}")
    sentence = " ".join([f"{code(box.label)}{f': {code(results)}' * bool(results)}.", *remarks])
    return StepText(code(box.label), sentence, tuple(blocks))


def _backward(stretch: Stretch, backward: Backward, outlined: OutlinedRun) -> StepText:
    target, leaving = outlined.target_name(backward), list(_leaving(stretch, backward, outlined))

    def upstream(tensor: Tensor) -> Card:
        value = _along_axes_of(tensor, outlined.shown(backward.totals[tensor.key]), outlined)
        return upstream_card(partial_of(target, outlined.name(tensor)), value)

    def downstream(flow: _Outflow) -> Card:
        value = _along_axes_of(flow.tensor, outlined.summary(outlined.total(flow.arrivals)), outlined)
        symbol = partial_of(target, outlined.name(flow.tensor), flow.via)
        return downstream_card(symbol, value, say("steps.one_share") if flow.via else "")

    def fact(flow: _Outflow) -> str:
        fraction = f"{derivative(target, outlined.name(flow.tensor))} {flow.via}".rstrip()
        return code(f"{fraction} = {spelt(outlined.total(flow.arrivals))}")

    shared = [each for each in leaving if each.is_shared]
    passed = [each for each in leaving if not each.is_shared] or shared
    reached = (each for each in _outputs(stretch, outlined) if each.key in backward.totals)
    outputs = [each for each in reached if outlined.value(backward.totals[each.key]) is not None]
    chains = (
        chain_of(stretch, outputs[0], each.arrivals[0], upstream(outputs[0]), downstream(each), outlined)
        for each in passed
        if len(outputs) == len(each.arrivals) == 1
    )
    plain = arrow(row_of(outputs[-MOST_SHOWN + 1 :], upstream), row_of(passed, downstream, MOST_SHOWN))
    blocks = [next(filter(None, chains), plain)] if plain.terms else []
    if stretch.box.kind == "loop":
        shared = [each for each in leaving if each.arrivals[1:] and not is_row(each.arrivals[0].visit.node)]
    blocks += [shares_so_far(each.tensor, backward, stretch, outlined) for each in shared[:MOST_SUMS]]
    remarks, facts = _remarks(stretch, outlined), "; ".join(map(fact, leaving[:MOST_CARDS]))
    sentence = say("steps.back_sentence", statement=stretch.box.label, facts=facts).rstrip(": ")
    heading = say("steps.back", statement=stretch.box.label)
    return StepText(heading, ". ".join([sentence, *remarks]), (*map(Text, remarks), *blocks))


def _leaving(stretch: Stretch, backward: Backward, outlined: OutlinedRun) -> Iterator[_Outflow]:
    """Those for variables come last."""
    outline, own = outlined.outline, {unit for unit in stretch.box.units if unit.role == "op"}
    backs = [each for each in stretch.moments(outlined) if isinstance(each, Back)]
    backs += [each for each in outlined.timeline.handovers if each.unit in own and each.backward is backward]
    outward = (each for back in backs for each in back.arrivals if outline.maker(each.tensor) not in own)
    loop = stretch.parent if stretch.box.kind == "turn" else None

    def kind(arrivals: list[Arrival]) -> tuple[bool, bool]:
        return outline.edge(arrivals[0].tensor).variable is not None, is_row(arrivals[0].visit.node)

    for arrivals in sorted(grouped(outward, lambda each: outline.key(each.tensor)).values(), key=kind):
        tensor, (is_weight, is_input), ours = arrivals[0].tensor, kind(arrivals), set(map(id, arrivals))
        others = [each for each in outlined.timeline.arrivals_at(backward, tensor) if id(each) not in ours]
        via = say("steps.via", name=stretch.box.label) if others or tensor.key in backward.seeds else ""
        # A state, which the turn before it also uses, is no weight.
        is_state = loop is not None and outline.maker(tensor) in loop.box.units
        in_loop = loop is not None and any(loop.first <= each.moment <= loop.last for each in others)
        is_shared = bool(others) if is_weight else in_loop and not is_state
        yield _Outflow(tensor, arrivals, via, is_shared and not is_input)


def tell_skipped(moment: Moment, outlined: OutlinedRun) -> StepText:
    """The one step for the middle of a long loop."""
    label, sentence = skipped_label(moment.node), say("nesting.skipped", count=left_out(moment.node))
    heading = say("steps.back", statement=label) if isinstance(moment, Back) else code(label)
    if isinstance(moment, Back):
        target, via = outlined.target_name(moment.backward), say("steps.via", name=label)
        shares = ((outlined.name(x.tensor), outlined.shown(x.share.value)) for x in moment.arrivals)
        cards = [downstream_card(partial_of(target, name, via), x) for name, x in islice(shares, MOST_SHOWN)]
    else:
        cards = [card(each, outlined, solid=True) for each in moment.unit.outputs[:MOST_CARDS]]
    return StepText(heading, sentence, (Text(sentence), arrow([], separated(cards, ","))))


def _remarks(stretch: Stretch, outlined: OutlinedRun) -> list[str]:
    """How often a loop went round, or why this was the branch."""
    place = place_of(outlined.timeline.moments[stretch.first].node)
    if stretch.box.kind == "branch":
        entry = next((each for each in reversed(place) if each.holder is stretch.node(outlined)), None)
        return [choice_text(entry.holder, entry.body)] if entry and entry.holder.has("branches") else []
    if stretch.box.kind != "loop":
        return []
    steps = (outlined.timeline.moments[each].node for each in stretch.inside if isinstance(each, int))
    if middle := next(filter(is_skipped, steps), None):
        ends = middle.attrs["first"] - 1
        return [say("nesting.long_loop", count=left_out(middle) + 2 * ends, ends=ends)]
    key = "nesting.turns_forward" if stretch.backward is None else "nesting.turns_backward"
    return [say(key, count=sum(isinstance(each, Stretch) for each in stretch.inside))]


def _inputs(stretch: Stretch, outlined: OutlinedRun) -> list[Tensor]:
    """What it reads from outside, with the variables last. Of a tensor that it takes a row of, that row."""
    outline, own = outlined.outline, {unit for unit in stretch.box.units if unit.role != "variable"}
    found: dict[int, Tensor] = {}
    for unit in stretch.box.units:
        if unit.main is not None and is_row(unit.main) and stretch.box.kind == "turn":
            found[unit.outputs[0].key] = unit.outputs[0]
        elif unit.role == "op":
            found |= {x.key: x for x in map(outline.edge, unit.inputs) if outline.maker(x) not in own}
    known = (each for each in found.values() if outlined.value(each) is not None)
    return sorted(known, key=lambda each: each.variable is not None)


def _outputs(stretch: Stretch, outlined: OutlinedRun) -> list[Tensor]:
    """Those that its own steps have made: a box's steps may come in several stretches."""
    targets = (each for backward in outlined.results.passes for each in backward.targets)
    ends = {each.key for each in (*outlined.subjects, *targets) if isinstance(each, Tensor)}
    ends |= {each.key for each in stretch.box.outputs}
    own = (each for unit in stretch.box.units if unit.role == "op" for each in unit.outputs)
    made = (each for each in own if each.key in ends and outlined.value(each) is not None)
    if stretch.backward is not None:
        return list(made)
    steps, maker = outlined.timeline.step_of, outlined.outline.maker
    return [x for x in made if (unit := maker(x)) and stretch.first <= steps.get(unit, -1) <= stretch.last]


def _turns_table(stretch: Stretch, outlined: OutlinedRun) -> list[Block]:
    """What each turn handed on, if those are single numbers."""
    turns = [each for each in stretch.inside if isinstance(each, Stretch)]
    if len(turns) > MOST_COLUMNS:
        turns = [*turns[: MOST_COLUMNS // 2], *turns[-MOST_COLUMNS // 2 :]]
    outputs = [_outputs(turn, outlined) for turn in turns]
    count = max(map(len, outputs), default=0)
    if not 0 < count <= MOST_CARDS or any(outlined.array(each).size > 1 for row in outputs for each in row):
        return []
    cells = [[code(f"{outlined.name(x)} = {outlined.spelt(x)}") for x in each] for each in outputs]
    padded = [[""] * (count - len(each)) + each for each in cells]
    rows = tuple(Row("", row, "forward") for row in zip(*padded, strict=True))
    return [Table(tuple(Column(code(turn.box.label)) for turn in turns), rows)]


def _along_axes_of(tensor: Tensor, value: ShownValue, outlined: OutlinedRun) -> ShownValue:
    """From its shape alone, a filter would be taken for a batch."""
    if value.picture is None or value.array is None:
        return value
    return replace(value, picture=Picture.of(value.array, outlined.meanings.axes(tensor, value.array.shape)))
