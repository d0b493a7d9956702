"""What a learner is asked before each step of a run is shown."""

from collections.abc import Sequence

import numpy as np

from flowlab.engine.gradient_rules import RANDOM
from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.explain.naming.names import derivative
from flowlab.explain.runs.outlined import OutlinedRun, spelt
from flowlab.explain.runs.recorded import RecordedRun
from flowlab.explain.runs.results import array_in
from flowlab.explain.runs.timeline import Back, Forward, Update
from flowlab.explain.steps.cards import statement
from flowlab.explain.steps.gradient_cards import GradientCards
from flowlab.explain.walks import grouped
from flowlab.explain.wording import code
from flowlab.messages import say
from flowlab.scene.blocks import Panel, Text
from flowlab.scene.question import Blank, Question
from flowlab.scene.scene import Scene
from flowlab.train.update_rules import GRADIENT_DESCENT

MOST_STEPS = 150  # Nobody guesses their way through a longer run, and its view should come quickly.
MOST_TYPED = 4  # Numbers in one box. Of a larger array one element is asked,
MOST_READ = 16  # and of one too large to read, the shape.
MOST_BLANKS = 3
MOST_GIVENS = 4
TOLERANCE = 0.01
WHOLE_TOLERANCE = 5e-4  # A whole number has to be right to the digits that are shown.


def is_guessable(value: Array) -> bool:
    return value.size > 0 and value.dtype.kind in "biuf" and bool(np.isfinite(value).all())


def is_short(recorded: RecordedRun, scene: Scene) -> bool:
    return len(scene.steps) <= MOST_STEPS and recorded.is_drawn_whole


def blank_for(name: str, value: Array, on: str = "", text: str = "") -> Blank:
    """A box for all the numbers of `value`. `text` spells the answer, where it is not written as an array."""
    numbers = value.astype(np.float64).ravel()
    slack = np.abs(numbers) * np.where(numbers == numbers.round(), WHOLE_TOLERANCE, TOLERANCE) + 1e-6
    slack = np.where((numbers == numbers.round()) & (np.abs(numbers) < 1e5), np.minimum(slack, 0.5), slack)
    slack *= value.dtype.kind == "f"
    bounds = tuple(zip((numbers - slack).tolist(), (numbers + slack).tolist(), strict=True))
    fact = code(f"{name} = {text or spelt(value)}")
    return Blank(f"{name} =", bounds, f"[[forward:✓]] {fact}", say("guesses.answer_is", fact=fact), fact, on)


def shape_blank(name: str, value: Array, on: str = "") -> Blank:
    return blank_for(f"{name}.shape", np.array(value.shape), on, str(value.shape))


def question_of(title: str, text: str, blanks: Sequence[Blank]) -> Question:
    count = len(blanks)
    partly = (say("guesses.partly", right=right, all=count) for right in range(1, count))
    verdicts = say("guesses.wrong"), *partly, say("guesses.right")
    return Question(Panel(title, (Text(text),)), tuple(blanks), verdicts)


def question_before(step: int, outlined: OutlinedRun) -> Question | None:
    """None for a step whose result cannot be worked out, such as a random draw."""
    moments = outlined.timeline.moments
    match moment := moments[step]:
        case Forward():
            text, blanks = _forward(moment, outlined)
        case Back():
            text, blanks = _backward(moment, outlined)
        case Update():
            text, blanks = _update(moment, outlined)
    heading = say("guesses.your_turn")
    title = say("steps.title", step=step + 1, count=len(moments), heading=heading)
    return question_of(title, text, blanks[:MOST_BLANKS]) if blanks else None


def _forward(moment: Forward, outlined: OutlinedRun) -> tuple[str, list[Blank]]:
    unit = moment.unit
    if any(node.definition.gradient is RANDOM for node in unit.nodes):
        return "", []
    text = say("guesses.forward", statement=statement(unit, outlined))
    blanks = []
    for each in unit.outputs:
        blanks += _blanks(outlined.name(each), outlined.value(each), outlined.outline.id_of(each) or "")
    return text + _givens(unit.inputs, outlined, moment.node), blanks


def _backward(moment: Back, outlined: OutlinedRun) -> tuple[str, list[Blank]]:
    cards = GradientCards(moment, outlined)
    upstream = f"{derivative(cards.target, outlined.name(cards.output))} = {outlined.spelt(cards.gradient)}"
    text = say("guesses.backward", statement=statement(moment.unit, outlined), upstream=upstream)
    blanks = []
    for shares in grouped(moment.arrivals, lambda each: outlined.key(each.tensor)).values():
        last = shares[-1]
        whole = derivative(cards.target, outlined.name(last.tensor))
        name = whole if len(shares) == len(cards.arrivals_at(last.tensor)) else cards.fraction(last)
        blanks += _blanks(name, outlined.total(shares))
    return text + _givens(moment.unit.inputs, outlined), blanks


def _update(moment: Update, outlined: OutlinedRun) -> tuple[str, list[Blank]]:
    name, old, node = outlined.name(moment.write.handle), array_in(moment.write.old), moment.node
    if old is not None and node.definition is GRADIENT_DESCENT:
        rate, gradient = map(outlined.spelt, node.inputs[1:])
        text = say("guesses.descent", name=name, old=spelt(old), rate=rate, gradient=gradient)
    elif old is not None and moment.unit.role == "op":
        text = say("guesses.update", statement=statement(moment.unit, outlined), name=name, old=spelt(old))
        text += _givens(node.inputs[1:], outlined)
    else:
        return "", []
    return text, _blanks(name, array_in(moment.write.new))


def _blanks(name: str, value: Array | None, on: str = "") -> list[Blank]:
    if value is None or not is_guessable(value):
        return []
    if value.size <= MOST_TYPED:
        return [blank_for(name, value, on)]
    if value.size > MOST_READ:
        return [shape_blank(name, value, on)]
    index = [0] * (value.ndim - 1) + [value.shape[-1] - 1]
    return [blank_for(f"({name}){index}" if " " in name else f"{name}{index}", value[(*index, ...)], on)]


def _givens(tensors: Sequence[Tensor], outlined: OutlinedRun, by: Node | None = None) -> str:
    known = (each for each in tensors if each.key not in outlined.outline.literals)
    facts = dict.fromkeys(code(f"{outlined.name(each)} = {outlined.spelt(each, by=by)}") for each in known)
    return " " + say("guesses.givens", facts=", ".join([*facts][:MOST_GIVENS])) if facts else ""
