"""A forward step: the inputs, the operation, and what comes out."""

from dataclasses import replace
from functools import partial

from flowlab.engine.nodes import Node, Operation
from flowlab.explain.digits import USUAL, Precision, added, digits_for
from flowlab.explain.outline import glyphs
from flowlab.explain.outline.ownership import bodies_of
from flowlab.explain.places import original_node
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.runs.timeline import Forward
from flowlab.explain.steps import StepText
from flowlab.explain.steps.cards import (
    MOST_CARDS,
    arrow,
    card,
    chained,
    first_few,
    is_bare_literal,
    is_scalar,
    rounding_note,
    row_of,
    statement,
)
from flowlab.explain.steps.flow import choice_text, flow_blocks
from flowlab.explain.steps.formulas import formula_digits
from flowlab.explain.wording import code, filled, operands_in, separated
from flowlab.messages import say
from flowlab.ops.math.arithmetic import ADD_N
from flowlab.ops.slopes import has_slopes
from flowlab.scene.blocks import Block, Card, Equation, Text
from flowlab.scene.numbers import shorten

LONGEST_NOTE = 40


def tell_forward(moment: Forward, outlined: OutlinedRun) -> StepText:
    unit, name = moment.unit, outlined.name(moment.unit)
    if not unit.outputs or glyphs.makes_summary(unit):
        sentence = say("steps.summary" if unit.outputs else "steps.no_output", name=name)
        logged = unit.inputs[:MOST_CARDS] if glyphs.kind_of(unit) == "summary" else []
        inputs = [card(each, outlined) for each in logged]
        blocks: list[Block] = [Equation(tuple(separated(inputs, ",")))] if inputs else []
        return StepText(code(statement(unit, outlined)), sentence, (*blocks, Text(sentence)))

    digits = _digits(moment, outlined)
    results = first_few(unit.outputs, lambda each: outlined.spelt(each, digits.result))
    sentence = code(chained(_sides(moment, outlined, digits), results, digits))
    blocks = [_equation(moment, outlined, digits), *rounding_note(digits, outlined.value(unit.outputs[0]))]
    if isinstance(moment.node, Operation) and bodies_of(moment.node):
        blocks = flow_blocks(moment.node, outlined) + blocks
    elif moment.node.has("branches") and "taken" in moment.node.attrs:
        blocks.insert(0, Text(choice_text(original_node(moment.node), moment.node.attrs["taken"])))
    elif len(unit.working) > 1:
        note = say("steps.composite", function=glyphs.function_of(unit), count=len(unit.working))
        blocks.append(Text(note, muted=True))
    if broadcast := _broadcast(moment, outlined):
        sentence += f" ({broadcast})"
        blocks.append(Text(say("steps.stretched", shapes=broadcast), muted=True))
    if outlined.status(unit) == "explained":
        sentence += f" ({say('reasons.explained')})"
        blocks.append(Text(say("steps.explained"), icon="explained", muted=True))
    return StepText(code(statement(unit, outlined)), sentence, tuple(blocks))


def _broadcast(moment: Forward, outlined: OutlinedRun) -> str:
    """A word on the shapes, if an elementwise op met two arrays of different shapes."""
    node = glyphs.sole_node(moment.unit)
    if node is None or len(node.inputs) != 2 or not has_slopes(node):
        return ""
    left, right, result = (getattr(outlined.value(x), "shape", ()) for x in (*node.inputs, node.outputs[0]))
    is_stretched = left and right and result and left != right
    return say("steps.broadcast_shapes", left=left, right=right, result=result) if is_stretched else ""


def _worked_node(moment: Forward) -> Node | None:
    """The node whose formula can be shown with numbers. A tape does not keep what an assignment replaced."""
    node = glyphs.sole_node(moment.unit)
    return None if node is None or bodies_of(node) or glyphs.changes_variable(node) else node


def _digits(moment: Forward, outlined: OutlinedRun) -> Precision:
    """Only a formula that is shown with its numbers can look false."""
    node = _worked_node(moment)
    if node is None or len(moment.unit.outputs) > 1:
        return USUAL
    formula, result = node.definition.formula, outlined.value(moment.unit.outputs[0])
    if node.definition is ADD_N:
        return digits_for(added, [outlined.value(each) for each in node.inputs], result)
    if glyphs.infix_of(node) or is_scalar(operands_in(formula, node), outlined):
        return formula_digits(formula, node, partial(outlined.operand, node), result)
    return USUAL


def _sides(moment: Forward, outlined: OutlinedRun, digits: Precision) -> list[str]:
    """z, x + y and 3 + 25: the same thing, three ways."""
    unit, node = moment.unit, _worked_node(moment)
    names = first_few(unit.outputs, outlined.name) if outlined.outline.naming(unit).given else ""
    if node is None or not node.definition.formula:
        return [names, glyphs.formula_of(unit, outlined.outline)]
    formula, spell = node.definition.formula, partial(outlined.spelt, digits=digits.operands, by=node)
    operands, symbols = operands_in(formula, node), glyphs.formula_of(unit, outlined.outline)
    literals = {each.key for each in operands if is_bare_literal(each, outlined)}
    if digits != USUAL and literals:  # Their names are rounded too.
        symbols = filled(formula, node, lambda each: (spell if each.key in literals else outlined.name)(each))
    return [names, symbols, filled(formula, node, spell) if is_scalar(operands, outlined) else ""]


def _equation(moment: Forward, outlined: OutlinedRun, digits: Precision) -> Equation:
    unit, node = moment.unit, _worked_node(moment)
    results = row_of(unit.outputs, lambda each: card(each, outlined, digits.result, solid=True))
    operand = partial(card, outlined=outlined, digits=digits.operands, by=moment.node)
    if node is not None and (sign := glyphs.infix_of(node)) and len(node.inputs) <= MOST_CARDS:
        return Equation((*separated(map(operand, node.inputs), sign), digits.sign, *results))
    known = [each for each in unit.inputs if outlined.value(each) is not None and not bodies_of(moment.node)]
    known = [each for each in known if each.variable is None or not glyphs.changes_variable(moment.node)]
    if len(results) == 1 and isinstance(results[0], Card):
        formula = shorten(glyphs.formula_of(unit, outlined.outline), LONGEST_NOTE)
        results = [replace(results[0], note=code(formula))]
    return arrow(row_of(known, operand, MOST_CARDS - 1), results)
