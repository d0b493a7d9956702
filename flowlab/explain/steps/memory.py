"""The memory strip: which forward values must be kept, and which backward step needs each."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from flowlab.engine.gradient_rules import SHAPE_ONLY, gradient_formula
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.tensors import Tensor
from flowlab.explain.naming.names import derivative
from flowlab.explain.outline.glyphs import function_of, shape_text
from flowlab.explain.outline.ownership import bodies_of
from flowlab.explain.places import is_skipped
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.runs.timeline import Back
from flowlab.explain.wording import filled, listed, operands_in
from flowlab.messages import say
from flowlab.scene.numbers import byte_size, shorten
from flowlab.scene.scene import Memory, MemoryBar

MOST_BARS = 5
LONGEST_USE = 25
FEWEST_WEIGHED = 250  # From this many numbers on, a bar gives bytes instead of a shape.
_MEASURED = re.compile(r"(shape|zeros_like)\(\{\w+\}\)")  # An operand of which only the shape is needed.


class Kept(NamedTuple):
    """A forward value, and the last backward step that reads it."""

    tensor: Tensor
    step: int
    size: int  # In bytes.
    read: Tensor  # Of a variable, the read whose value it is.


def kept_values(outlined: OutlinedRun) -> list[Kept]:
    """The forward values that a backward step reads, in the order they were made."""
    last: dict[int, Kept] = {}
    for tensor, step in sorted(_reads(outlined), key=lambda read: read[1]):
        if tensor.key not in outlined.outline.literals and (value := outlined.value(tensor)) is not None:
            edge = outlined.outline.edge(tensor)
            last[edge.key] = Kept(edge, step, value.nbytes, tensor)
    return sorted(last.values(), key=lambda kept: kept.tensor.key)


def memory_of(outlined: OutlinedRun) -> Memory | None:
    if not outlined.timeline.back_through:
        return None
    kept = kept_values(outlined)
    # A value inside a call, such as a loss function's count, has no name that the learner would know.
    drawn = [each for each in kept if outlined.outline.id_of(each.tensor)] or kept
    largest = {each.tensor.key for each in sorted(drawn, key=lambda each: -each.size)[:MOST_BARS]}
    names = Counter(outlined.name(each.tensor) for each in drawn)
    bars = tuple(_bar(each, names, outlined) for each in kept if each.tensor.key in largest)
    return Memory(bars, _note(kept, len(largest), outlined))


def _note(kept: list[Kept], shown: int, outlined: OutlinedRun) -> str:
    backs = (moment for moment in outlined.timeline.moments if isinstance(moment, Back))
    holders = [outlined.name(moment.unit) for moment in backs if bodies_of(moment.node)]
    notes = [say("steps.saves", names=listed(holders))] if holders else []
    if any(is_skipped(moment.node) for moment in outlined.timeline.moments):
        notes.append(say("nesting.middle_kept"))
    if len(kept) > shown:
        size = byte_size(sum(each.size for each in kept))
        notes.insert(0, say("steps.memory_total", shown=shown, count=len(kept), size=size))
    held = {each.tensor.key for each in kept}
    units = (x for x in outlined.units if x.role in ("op", "placeholder") and x not in outlined.wanted)
    known = (each for unit in units for each in unit.outputs if outlined.value(each) is not None)
    free = list(dict.fromkeys(outlined.name(each) for each in known if each.key not in held))
    return " ".join(notes) or (say("steps.not_kept", names=listed(free), count=len(free)) if free else "")


def _reads(outlined: OutlinedRun) -> Iterator[tuple[Tensor, int]]:
    """What the gradient nodes that ran take in. A tape keeps no such nodes, so there the formulas say."""
    timeline = outlined.timeline
    for op in outlined.results.ran:
        subject, backward = getattr(op.gradient_of, "subject", None), timeline.pass_of.get(op.call)
        if not (backward and isinstance(subject, Node) and isinstance(op, Operation)):
            continue
        step = timeline.back_through.get((backward, subject))
        if step is not None and op.definition.gradient is not SHAPE_ONLY:
            yield from ((x, step) for x in op.inputs if x.op.gradient_of is None or x.call is not op.call)
    for step, moment in enumerate(timeline.moments):
        if isinstance(moment, Back) and not isinstance(moment.node, Operation):
            for node, position in ((visit.node, at) for visit in moment.visits for at in visit.shares):
                formula = _MEASURED.sub("", gradient_formula(node, position))
                others = [x for at, x in enumerate(node.inputs) if at != position and "…" in formula]
                yield from ((each, step) for each in (*operands_in(formula, node), *others))


def _bar(kept: Kept, names: Counter[str], outlined: OutlinedRun) -> MemoryBar:
    name, value = outlined.name(kept.tensor), outlined.array(kept.read)
    size = byte_size(kept.size) if value.size >= FEWEST_WEIGHED else shape_text(value.shape)
    maker = outlined.outline.maker(kept.tensor)
    if maker and names[name] > 1 and (boxes := outlined.boxes.around(maker)):
        name = f"{next((box for box in reversed(boxes) if box.kind == 'turn'), boxes[-1]).label}: {name}"
    label = name if value.ndim else f"{name} = {outlined.spelt(kept.read)}"
    is_computed = maker is not None and maker.role != "variable" and not outlined.results.is_fed(kept.tensor)
    start = outlined.timeline.step_of.get(maker, 0) if maker and is_computed else 0
    facts = {"step": kept.step + 1, "use": shorten(_use(kept, outlined), LONGEST_USE)}
    words = say("steps.needs", **facts), say("steps.used", **facts)
    return MemoryBar(label, start, kept.step, *words, size, stays=_stays(kept, outlined))


def _stays(kept: Kept, outlined: OutlinedRun) -> bool:
    """Whether a value outlives its last backward step."""
    maker = outlined.outline.maker(kept.tensor)
    if maker is not None and (maker.role in ("variable", "constant") or maker in outlined.wanted):
        return True
    later = (each.unit for each in outlined.timeline.moments[kept.step :] if not isinstance(each, Back))
    return any(kept.tensor.key in map(outlined.key, unit.inputs) for unit in later if unit.role == "op")


def _use(kept: Kept, outlined: OutlinedRun) -> str:
    """The formula in which the value is read."""
    moment = outlined.timeline.moments[kept.step]
    assert isinstance(moment, Back)
    for arrival in moment.arrivals if len(moment.visits) == 1 else ():
        node = arrival.visit.node
        if kept.tensor.key in map(outlined.key, operands_in(arrival.formula, node)):
            text = filled(arrival.formula, node, outlined.name)
            whole = f"{derivative(outlined.name(moment.unit), outlined.name(arrival.tensor))} = {text}"
            # In `x * x`, each side's slope is x, but the derivative is their sum.
            is_one_share = len({outlined.key(each) for each in node.inputs}) < len(node.inputs)
            return text if arrival.share.local is None or is_one_share or len(whole) > LONGEST_USE else whole
    if len({outlined.key(each.tensor) for each in moment.arrivals}) > 1:  # Any of their shares may read it.
        return f"{function_of(moment.unit)}′(…)"
    source = moment.arrivals[0].tensor if moment.arrivals else moment.unit
    return derivative(outlined.target_name(moment.backward), outlined.name(source))
