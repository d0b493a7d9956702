"""The row of grids for one element of a gradient: local × upstream, and the sums that follow."""

from dataclasses import replace

import numpy as np

from flowlab.engine.element_rule import Numbers
from flowlab.engine.nodes import Node
from flowlab.explain.elements.computation import Gradients, Use
from flowlab.explain.elements.element import Element, Products, Read
from flowlab.explain.elements.values import value_element
from flowlab.explain.runs.rerunning import unobserved
from flowlab.explain.runs.results import slope_of
from flowlab.explain.sheets.grids import ADDS, Cutter, GridRow, marks, outlining
from flowlab.explain.sheets.matrix_rows import gradient_factors, is_product
from flowlab.explain.sheets.subjects import Subject
from flowlab.explain.wording import code
from flowlab.messages import say
from flowlab.ops.element_rules.probing import pulled
from flowlab.scene.numbers import shorten
from flowlab.scene.sheets import Grid, Operator
from flowlab.scene.slices import Axes

MOST_SHARES = 3
LONGEST_FORMULA = 28


def gradient_row(element: Element, subject: Subject, cutter: Cutter) -> GridRow:
    result = cutter.result(subject, element.index)
    if len(element.products) > 1:
        row = _shares(element, cutter)
    else:
        row = _through_one(element, element.products[0], result, cutter)
    if subject.whole is None:
        return [*row, result]
    whole = outlining(element.index, cutter.plain(subject.whole, element.index, role=say("sheets.whole")))
    return [*row, result, Operator(ADDS, say("sheets.add_others")), whole]


def use_of(products: Products, gradients: Gradients) -> Use | None:
    """None for the gradient that the pass began with."""
    node = products.node
    return None if node is None else (gradients.backward.visits[gradients.order[node]], products.position)


def routing(values: Grid, upstream: Grid) -> GridRow:
    """The winners among some values get the gradient."""
    return [values, Operator(","), upstream, Operator("→", say("sheets.route"))]


def is_brief(*matrices: Numbers) -> bool:
    """Whether they are small and hold whole numbers, so that there is room for more grids."""
    return all(max(x.shape) <= 6 and (np.abs(x) < 100).all() and (x == x.round()).all() for x in matrices)


def _shares(element: Element, cutter: Cutter) -> GridRow:
    """The largest shares of a tensor that was used several times. The arithmetic has the others."""
    source, gradients = element.source, element.source.gradients
    assert gradients is not None
    uses = {at: use for at, each in enumerate(element.products) if (use := use_of(each, gradients))}
    shown = sorted(sorted(uses, key=lambda at: -abs(element.products[at].share))[:MOST_SHARES])
    row: GridRow = []
    for place in shown:
        share = cutter.subjects.share(source, [uses[place]], place)
        grid = cutter.plain(share, element.index, is_partial=True, note=element.products[place].label)
        row += [outlining(element.index, grid), Operator("+")]
    others = len(element.products) - len(shown)
    return [*row[:-1], Operator(ADDS, say("sheets.add_more", count=others)) if others else Operator("=")]


def _through_one(element: Element, products: Products, result: Grid, cutter: Cutter) -> GridRow:
    *factors, arriving = products.columns
    if arriving.read is None or products.node is None:
        return []
    upstream = cutter.operand(arriving.read, products)
    upstream = replace(upstream, name="G", role=say("steps.upstream"), note=code(upstream.name))
    if products.winners is not None:
        return routing(_contest(products.winners, element, products.node, arriving.read, cutter), upstream)
    local = [cutter.operand(each.read, products, role=say("steps.local")) for each in factors if each.read]
    if is_product(products.node, *local, upstream, result):
        left, right = gradient_factors(products.node, products.position, local[0], upstream)
        count = products.terms.size // len(right.matrix)
        last = Operator(ADDS, say("sheets.add_matrices", count=count)) if count > 1 else Operator("=")
        return [left, Operator("@"), right, last]
    is_whole = len(local) == len(factors)
    if not is_whole and (slope := _slope(element, products, arriving.read, upstream)):
        local, is_whole = [slope], True
    elif not is_whole and not local:
        local = _forward_operands(element, products.node, arriving.read, cutter)
    row: GridRow = [term for each in local for term in (each, Operator("×" if is_whole else ","))]
    if products.by_example is not None and products.terms.shape[1:] == upstream.matrix.shape:
        return [*row, upstream, *_by_example(element, products, upstream, result, cutter)]
    if products.terms.size > 1 and is_whole:
        return [*row, upstream, Operator(ADDS, say("sheets.add_all"))]
    is_elementwise = local and is_whole and upstream.array.shape == result.array.shape
    return [*row, upstream, Operator("=" if is_elementwise else "→")]


def _contest(winners: Read, element: Element, node: Node, arriving: Read, cutter: Cutter) -> Grid:
    """The forward values that the element was compared with, and a ring on the winner."""
    grid = next(iter(_forward_operands(element, node, arriving, cutter)), None)
    grid = grid or cutter.plain(cutter.subjects.of(winners.source), element.index)
    return replace(grid, winners=marks(winners.at, grid), note=say("sheets.winner"))


def _forward_operands(element: Element, node: Node, arriving: Read, cutter: Cutter) -> list[Grid]:
    """What a local derivative was worked out from, as a softmax's is from its row of logits."""
    if node.has("totals") or not arriving.at.size or len(node.outputs) > 1:
        return []
    if element.computation.array(node.outputs[0]) is None:
        return []
    reads = value_element(element.computation, node.outputs[0], arriving.first).operands
    return [cutter.operand(each) for each in reads[:2] if each.source.array.ndim]


def _slope(element: Element, products: Products, arriving: Read, upstream: Grid) -> Grid | None:
    """The local derivative of an elementwise op, as the backward pass worked it out."""
    gradients = element.source.gradients
    if gradients is None or (use := use_of(products, gradients)) is None:
        return None
    slope = slope_of(use[0].shares[use[1]], gradients.array)
    if slope is None or slope.shape not in ((), arriving.source.array.shape):
        return None
    slope = slope.astype(upstream.array.dtype, copy=False)
    formula = next((each.formula for each in products.columns if each.formula), "")
    note = code(shorten(formula, LONGEST_FORMULA)) if formula and slope.ndim else ""
    if not slope.ndim:
        return Grid("", slope, Axes.plain(()), (), "forward", 0, role=say("steps.local"))
    alike = replace(upstream, name="", array=slope, tone="forward", subject=None, pickers=())
    return replace(alike, role=say("steps.local"), note=note)


def _by_example(
    element: Element, products: Products, upstream: Grid, result: Grid, cutter: Cutter
) -> GridRow:
    """A filter's gradient: a term for each position, their sum for one example, and then for all."""
    example, count = example_of(products, cutter), len(products.terms)
    terms = products.terms[example]
    zeros = int((terms == 0).sum())
    note = say("sheets.zeros", count=zeros, total=terms.size) if zeros else ""
    each = Grid("", terms, Axes.plain(terms.shape), (None, None), "backward", 0)
    each = replace(each, role=say("sheets.terms"), note=note, idle=terms == 0, focus=upstream.focus)
    row: GridRow = [Operator("="), each]
    if not is_brief(terms, result.matrix) or (share := _one_example(element, products, example)) is None:
        return [*row, Operator(ADDS, say("sheets.add_with_examples", count=count))]
    part = replace(result, name="", array=share, subject=None, is_partial=True, chosen=None)
    part = outlining(element.index, replace(part, role=say("sheets.share_of", number=example)))
    others = say("sheets.add_examples", count=count - 1)
    return [*row, Operator(ADDS, say("sheets.add_all")), part, Operator(ADDS, others)]


def example_of(products: Products, cutter: Cutter) -> int:
    """The place along the terms' first axis of the term whose slices are shown."""
    return cutter.lead(products) // int(products.terms[0].size)


def _one_example(element: Element, products: Products, example: int) -> Numbers | None:
    node, arriving = products.node, products.columns[-1].read
    if node is None or arriving is None:
        return None
    site, alone = element.computation.site(node), np.zeros_like(arriving.source.array)
    alone[example] = arriving.source.array[example]
    with unobserved():
        return pulled(site._replace(outputs=[alone]), alone, [products.position]).get(products.position)
