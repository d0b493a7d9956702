"""The row of grids for one element of a value or of an updated variable: operands, then the result."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from flowlab.explain.digits import MOST_IN_ARRAY, digits_apart
from flowlab.explain.elements.element import Element, Products, Read
from flowlab.explain.outline.glyphs import infix_of
from flowlab.explain.sheets.grids import ADDS, Cutter, GridRow, marks
from flowlab.explain.sheets.matrix_rows import factors, is_product
from flowlab.explain.sheets.subjects import Subject
from flowlab.explain.wording import separated
from flowlab.messages import say
from flowlab.scene.sheets import Grid, Operator
from flowlab.scene.slices import Axes
from flowlab.train.update_rules import GRADIENT_DESCENT

MOST_OPERANDS = 4


def value_row(element: Element, subject: Subject, cutter: Cutter) -> GridRow:
    result = cutter.result(subject, element.index)
    if subject.tone == "state":
        return _update_row(element, subject, result, cutter)
    if expression := _expression(element, result, cutter):
        # The slices on show make only a part of the result, if others were read too.
        is_part = any(each.pickers for each in expression if isinstance(each, Grid))
        return [*expression, Operator(ADDS, say("sheets.add_slices")) if is_part else Operator("="), result]
    return _listed([_operand(*each, cutter) for each in _arrays_read(element)], result)


def _expression(element: Element, result: Grid, cutter: Cutter) -> GridRow:
    """The operands with the op's own sign between them, if it has one. A layer's is `x @ kernel + bias`."""
    node, reads = element.node, element.operands
    if node is None or not len(reads) == len(node.inputs) <= MOST_OPERANDS:
        return []
    grids, sign = [_operand(each, element, cutter) for each in reads], infix_of(node)
    if is_product(node, *grids, result):
        grids, sign = factors(node, *grids), "@"
    row: GridRow = separated(grids, Operator(sign)) if sign else []
    inner = [each for each in element.inner if each.operands]
    if not inner:
        return row
    is_biased = sign == "+" and len(inner) == 1 and inner[0].source.tensor is reads[0].source.tensor
    product = _expression(inner[0], result, cutter) if is_biased else []
    return [*product, *row[1:]] if product else []


def _listed(operands: list[Grid], result: Grid) -> GridRow:
    return [*separated(operands, Operator(",")), Operator("→"), result] if operands else [result]


def _arrays_read(element: Element) -> list[tuple[Read, Element]]:
    """A setting, such as Adam's beta1, is left to the arithmetic."""
    reads = list(_outer_reads(element))
    return ([each for each in reads if each[0].source.array.ndim] or reads)[:MOST_OPERANDS]


def _outer_reads(element: Element) -> Iterator[tuple[Read, Element]]:
    """What it read, looking through the nodes inside a library call, each with the element that read it."""
    inner = {each.source.tensor.key: each for each in element.inner}
    for read in element.operands:
        part = inner.get(read.source.tensor.key)
        yield from _outer_reads(part) if part and part.operands else [(read, element)]


def _operand(read: Read, reader: Element, cutter: Cutter) -> Grid:
    if found := _factor(read, reader):
        return cutter.operand(*found)
    grid, winners = cutter.operand(read), reader.winners
    if winners is None or winners.source.tensor is not read.source.tensor:
        return grid
    return replace(grid, winners=marks(winners.at, grid), note=say("sheets.winner"))


def _factor(read: Read, reader: Element) -> tuple[Read, Products] | None:
    """The same read, term by term, if it is a factor of a sum of several products."""
    for products in reader.products:
        for factor in (each.read for each in products.columns if each.read and products.terms.size > 1):
            if factor.source.tensor is read.source.tensor and np.isin(read.at, factor.at).all():
                return factor, products
    return None


def _update_row(element: Element, subject: Subject, result: Grid, cutter: Cutter) -> GridRow:
    """The old value and the new get as many digits as it takes to tell the chosen two apart."""
    node, old, digits = element.node, subject.old, result.digits
    assert node is not None
    if old is not None and old.shape == result.array.shape:
        pair = (np.asarray(each[element.index]) for each in (old, result.array))
        digits = min(digits_apart(*pair), MOST_IN_ARRAY)

    def grid_of(read: Read) -> Grid:
        source, is_alike = read.source, read.source.array.shape == result.array.shape
        if is_alike and node.has("optimizes"):
            cutter.subjects.of(source).axes = subject.axes
        grid = cutter.operand(read)
        if source.is_gradient or source.tensor.variable is None:
            return grid
        if source.tensor.key == subject.source.tensor.key:
            return replace(grid, tone="state", role=say("steps.old"), digits=digits)
        if not (is_alike and node.has("optimizes")):
            return grid
        slot = np.asarray(source.array[element.index])  # There is room for only this number of a slot.
        return Grid(grid.name, slot, Axes.plain(()), (), "muted", 0, note=say("steps.old"))

    result = replace(result, role=say("steps.new"), digits=digits)
    if node.definition is GRADIENT_DESCENT and len(element.operands) == 3:
        before, rate, gradient = map(grid_of, element.operands)
        rate = replace(rate, name="", role=say("steps.rate"))
        return [before, Operator("−"), rate, Operator("×"), gradient, Operator("="), result]
    return _listed([grid_of(read) for read, _ in _arrays_read(element)], result)
