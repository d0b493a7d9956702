"""A shared weight's gradient, as it builds up turn by turn or call by call."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from flowlab.engine.backward import Backward
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.explain.digits import added, digits_for
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.runs.stretches import Stretch, share_label
from flowlab.explain.steps.gradient_cards import partial_of
from flowlab.explain.wording import separated
from flowlab.messages import say
from flowlab.scene.blocks import Card, Equation
from flowlab.scene.values import ShownValue, summarise

MOST_ADDENDS = 4


class _Share(NamedTuple):
    label: str
    array: Array
    moment: int


def shares_so_far(tensor: Tensor, backward: Backward, stretch: Stretch, outlined: OutlinedRun) -> Equation:
    """Of an array, the sum for one element: the first, or if that gets nothing here, the one that gets most."""
    edge, shares = outlined.outline.edge(tensor), []
    everything = outlined.timeline.arrivals_at(backward, edge)
    for label, group in groupby(everything, lambda each: share_label(each, outlined)):
        arrivals = list(group)
        shares.append(_Share(label[1], outlined.total(arrivals), arrivals[-1].moment))
    if (seed := outlined.weight(backward, edge)) is not None:
        shares.insert(0, _Share(say("steps.from_start"), seed, -1))
    done = [each for each in shares if each.moment <= stretch.last]
    waiting = shares[len(done) :]
    latest = shares[max(len(done) - 1, 0)].array
    flat = int(np.abs(latest).argmax()) if latest.size and not latest.flat[0] else 0
    index = tuple(map(int, np.unravel_index(flat, latest.shape))) if latest.size else ()

    numbers, notes = [each.array[index] for each in done], [each.label for each in done]
    if done and done[-1].moment >= stretch.first and stretch.box.kind != "loop":
        notes[-1] = say("nesting.now", name=notes[-1])
    total = np.asarray(np.add.reduce(numbers))
    if (earlier := len(done) - MOST_ADDENDS + 1 + bool(waiting)) > 1:
        numbers[:earlier] = [np.add.reduce(numbers[:earlier])]
        notes[:earlier] = [f"{notes[0]} … {notes[earlier - 1].removeprefix('t = ')}"]
    digits = digits_for(added, numbers, total)
    addends = [
        Card(value=summarise(np.asarray(number), digits=digits.operands), note=note, tone="backward")
        for number, note in zip(numbers, notes, strict=True)
    ]
    if waiting:
        note = waiting[0].label if len(waiting) == 1 else say("nesting.more", count=len(waiting))
        addends.append(Card(value=ShownValue("?"), note=note, tone="pruned"))
    name = outlined.name(edge)
    symbol = partial_of(outlined.target_name(backward), name + str(list(index)) * bool(index))
    note = say("nesting.so_far") if waiting else ""
    result = Card(value=summarise(total, digits=digits.result), note=note, tone="backward", solid=True)
    title = say("nesting.shares", name=name, count=len(shares))
    title += f" {say('nesting.to_come', count=len(waiting))}" if waiting else ""
    terms = Card(symbol=symbol), "=", *separated(addends, "+"), "→" if waiting else digits.sign, result
    return Equation(terms, "whole", title, sum=True)
