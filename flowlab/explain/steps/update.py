"""An update step: a variable's old value, what is done to it, and its new value."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.explain.digits import Precision, digits_apart, digits_for
from flowlab.explain.naming.names import bracketed
from flowlab.explain.outline.ownership import bodies_of, is_slot
from flowlab.explain.runs.outlined import NOT_COMPUTED, OutlinedRun, spelt
from flowlab.explain.runs.rerunning import unobserved
from flowlab.explain.runs.results import array_in
from flowlab.explain.runs.timeline import Update
from flowlab.explain.steps import StepText
from flowlab.explain.steps.cards import MOST_CARDS, card, chained, is_bare_literal, rounding_note, statement
from flowlab.explain.wording import code, factor, filled, separated
from flowlab.messages import say
from flowlab.ops.variables.access import ASSIGN_ADD, ASSIGN_SUB
from flowlab.scene.blocks import Block, Card, Equation, Text, Tone
from flowlab.scene.numbers import SIGNIFICANT_DIGITS
from flowlab.scene.values import is_written_out, summarise
from flowlab.train.update_elements import Stepped
from flowlab.train.update_rules import GRADIENT_DESCENT

_SIGNS = {ASSIGN_ADD: "+", ASSIGN_SUB: "−"}


class _Working(NamedTuple):
    """What stands between the old value and the new one: as cards, and as text in names and in numbers."""

    digits: Precision
    terms: list[Card | str]
    symbols: str = ""
    numbers: str = ""  # Follows the old value.


def tell_update(moment: Update, outlined: OutlinedRun) -> StepText:
    name = outlined.name(moment.write.handle)
    old, new = array_in(moment.write.old), np.asarray(moment.write.new)
    digits, terms, symbols, numbers = _working(moment, outlined, old, new)
    was = NOT_COMPUTED if old is None else summarise(old, digits=digits.operands)
    before = Card(say("steps.old"), code(name), was, tone="state")
    after = Card(say("steps.new"), code(name), summarise(new, digits=digits.result), tone="state", solid=True)
    numbers = f"{spelt(old, was)} {numbers}" if numbers and old is not None else ""
    result = spelt(new, after.value)
    if moment.node.definition.formula.startswith("{ref}[") and symbols:  # It changes only some elements.
        sentence = f"{symbols}; {name} ← {result}"
    else:
        sentence = f"{name} ← {chained([symbols, numbers], result, digits)}"
    rule = _optimizers_rule(moment, outlined) if _has_own_rule(moment.node) and old is not None else []
    headings = {"variable": say("steps.initialize", name=name), "op": code(statement(moment.unit, outlined))}
    return StepText(
        headings.get(moment.unit.role) or say("steps.update_of", name=name),
        code(sentence),
        (Equation((before, *terms, after)), *rounding_note(digits, new), *rule),
        (Text(_fate(moment, outlined)),),
    )


def _has_own_rule(node: Node) -> bool:
    return node.has("optimizes") and node.definition is not GRADIENT_DESCENT


def _working(moment: Update, outlined: OutlinedRun, old: Array | None, new: Array) -> _Working:
    node, name = moment.node, outlined.name(moment.write.handle)
    if node.definition in _SIGNS:
        sign, amount = _SIGNS[node.definition], node.inputs[1]
        digits = _digits(np.add if sign == "+" else np.subtract, (old, outlined.value(amount)), new)
        spelt_amount = factor(outlined.spelt(amount, digits.operands))
        called = spelt_amount if is_bare_literal(amount, outlined) else bracketed(outlined.name(amount))
        terms: list[Card | str] = [sign, card(amount, outlined, digits.operands), digits.sign]
        return _Working(digits, terms, f"{name} {sign} {called}", f"{sign} {spelt_amount}")
    if node.definition is GRADIENT_DESCENT:
        _, rate, gradient = node.inputs
        digits = _digits(lambda w, r, g: w - r * g, (old, *map(outlined.value, (rate, gradient))), new)
        words = say("steps.rate"), say("steps.gradient")
        first = _titled(words[0], rate, outlined, "plain", digits.operands)
        second = _titled(words[1], gradient, outlined, "backward", digits.operands)
        product = " × ".join(factor(outlined.spelt(each, digits.operands)) for each in (rate, gradient))
        terms = ["−", first, "×", second, digits.sign]
        return _Working(digits, terms, f"{name} − {' × '.join(words)}", f"− {product}")
    if _has_own_rule(node) and old is not None:
        change = _change(node, outlined, old, new)
        digits = _digits(np.add, (old, change), new)
        shown = summarise(change, digits=digits.operands)
        terms = ["+", Card(say("steps.change"), value=shown, tone="backward"), digits.sign]
        return _Working(digits, terms, numbers=f"+ {factor(spelt(change, shown))}")
    has_operands = moment.unit.role == "op" and node.definition.effect == "writes" and not bodies_of(node)
    operands = [each for each in node.inputs[1:MOST_CARDS] if has_operands and each.variable is None]
    apart = SIGNIFICANT_DIGITS if old is None else digits_apart(old, new)
    terms = [*(term for each in operands for term in (",", card(each, outlined, apart))), "→"]

    def spell(tensor: Tensor) -> str:
        is_number = is_bare_literal(tensor, outlined) and not tensor.dims
        return outlined.spelt(tensor, apart) if is_number else outlined.name(tensor)

    symbols = filled(node.definition.formula, node, spell) if operands else ""
    return _Working(Precision(apart, apart), terms, symbols)


def _digits(work: Callable[..., Any], operands: Sequence[Any], new: Array) -> Precision:
    """A large array of one number is printed as that number, so it must come out right too."""
    arrays = [np.asarray(each) for each in (*operands, new)]
    if not is_written_out(new) and all(each.size and (each == each.flat[0]).all() for each in arrays):
        return digits_for(work, [each.flat[0] for each in arrays[:-1]], new.flat[0])
    return digits_for(work, operands, new)


def _change(node: Node, outlined: OutlinedRun, old: Array, new: Array) -> Array:
    """What an optimizer added. Where rounding lost all of it, the old and the new value cannot tell."""
    change, rule = np.asarray(new - old), node.definition.elements
    others = [value for _, _, value in rule_operands(node, outlined) if value is not None]
    if change.all() or not isinstance(rule, Stepped) or len(others) < len(node.inputs) - 1:
        return change
    with unobserved():
        return np.where(change == 0, rule.change(node, [old, *others]), change)


def _fate(moment: Update, outlined: OutlinedRun) -> str:
    """What becomes of the new value."""
    handle, name = moment.write.handle, outlined.name(moment.write.handle)
    if outlined.results.is_fed_instead(handle):
        return say("steps.fed_only", name=name)
    if outlined.results.is_what_if:
        return say("steps.copy_only", name=name)
    moments = outlined.timeline.moments
    for step in range(moments.index(moment) + 1, len(moments)):
        if isinstance(later := moments[step], Update) and later.write.handle.key == handle.key:
            return say("steps.changed_again", name=name, step=step + 1)
    return say("steps.kept", name=name)


def _titled(title: str, tensor: Tensor, outlined: OutlinedRun, tone: Tone, digits: int) -> Card:
    name = outlined.outline.naming(tensor)
    text = name.text.rpartition("/")[2] if is_slot(outlined.outline.edge(tensor)) else name.text
    symbol = code(text) if name.given or text.startswith("∂") else ""
    return Card(title, symbol, outlined.shown(tensor, digits), tone=tone)


def _optimizers_rule(moment: Update, outlined: OutlinedRun) -> list[Block]:
    """An optimizer's own formula, and the value of each thing in it."""
    node, cards, settings = moment.node, list[Card](), list[str]()
    for label, tensor, value in rule_operands(node, outlined):
        if tensor.variable is not None:
            old = NOT_COMPUTED if value is None else summarise(value)
            cards.append(Card(code(label), value=old, note=say("steps.old"), tone="state"))
        elif label == "grad":
            cards.insert(0, _titled(code(label), tensor, outlined, "backward", SIGNIFICANT_DIGITS))
        else:
            settings.append(code(f"{label} = {outlined.spelt(tensor)}"))
    blocks: list[Block] = [Text(rule_text(node, outlined))]
    if "indices" in node.definition.inputs:
        is_by_rows = "{var}[" in node.definition.formula
        blocks.append(Text(say("slices.these_rows" if is_by_rows else "slices.all_rows")))
    return [*blocks, Text(", ".join(settings), muted=True), Equation(tuple(separated(cards, ",")))]


def rule_text(node: Node, outlined: OutlinedRun) -> str:
    labels = {tensor.key: label for label, tensor, _ in rule_operands(node, outlined)}
    formula = filled(node.definition.formula, node, lambda each: labels.get(each.key) or outlined.name(each))
    return say("steps.rule", formula=formula)


def rule_operands(node: Node, outlined: OutlinedRun) -> Iterator[tuple[str, Tensor, Array | None]]:
    """All that an optimizer's rule takes besides the variable: its word for each, and the value that it found."""
    slots = {write.handle.key: array_in(write.old) for write in outlined.results.writes[node]}
    for index, tensor in enumerate(node.inputs[1:], 1):
        yield node.definition.input_name(index), tensor, slots.get(tensor.key, outlined.value(tensor))
