"""A step's panel as a figure: its heading, sentences and equations."""

from collections.abc import Iterator
from itertools import groupby

from flowlab.scene.blocks import Block, Card, CodeListing, Columns, Derivative, Equation, Panel, Table, Text
from flowlab.scene.sheets import Look
from flowlab.scene.slices import SliceChoice
from flowlab.scene.values import ShownValue
from flowlab.view.html.equations import reads_twice
from flowlab.view.markup import classes, join
from flowlab.view.paper.grids import sheet_figure
from flowlab.view.paper.lettering import CODE, HEADING, NOTE, PROSE, SIGN, TITLE, chip, sentence, words
from flowlab.view.signs import tags, thumbnails
from flowlab.view.svg.pen import moved, path
from flowlab.view.svg.pieces import (
    NOTHING,
    Piece,
    across,
    centred_in,
    column,
    framed,
    lined_up,
    stack,
    wrapped,
)

CARD_WIDTH = 230.0  # Of the words on a card.


def panel_figure(panel: Panel, width: float) -> Piece:
    blocks = [*panel.blocks]
    sheet = NOTHING
    if panel.sheet:  # It tells what the blocks do, apart from their small print.
        sheet = sheet_figure(panel.sheet.workbook.sheet(Look(panel.sheet.address)), width)
        blocks = [each for each in blocks if isinstance(each, Text) and each.muted]
    drawn: list[Piece] = []
    for are_equations, alike in groupby((*blocks, *panel.side), lambda block: isinstance(block, Equation)):
        figures = [figure for block in alike for figure in _block(block, width)]
        drawn += [wrapped(figures, 16, width)] if are_equations else figures  # A slide is wider than high.
    return stack([sentence(panel.title, width, TITLE), sheet, *drawn], 9)


def _block(block: Block, width: float) -> Iterator[Piece]:
    """Controls mean nothing on paper, and charts are of the whole run, later steps included."""
    match block:
        case Text():
            title = sentence(block.title, width, PROSE._replace(is_bold=True))
            yield stack([title, sentence(block.text, width, NOTE if block.muted else PROSE)], 0)
        case Equation():
            yield _equation(block, width)
        case CodeListing():
            yield stack(
                (words(line.text, CODE._replace(tone=line.tone or "plain")) for line in block.lines), 0
            )
        case Table():
            rows = [(block.corner, *(each.label for each in block.columns))]
            rows += [(row.label, *row.cells) for row in block.rows]
            room = width / len(rows[0]) - 16
            cells = [
                [sentence(cell, room, centred=True) for cell in each] for each in zip(*rows, strict=False)
            ]
            yield framed(across(lined_up(cells), 16))
        case Columns():
            yield from (panel_figure(each, width) for each in block.panels)


def _equation(equation: Equation, width: float) -> Piece:
    def operator(sign: str) -> tuple[Piece, Piece, Piece, Piece]:
        above = words(sign, CODE._replace(tone="muted")) if reads_twice(equation) else NOTHING
        return NOTHING, above, words(sign, SIGN), NOTHING

    parts = [_card(term) if isinstance(term, Card) else operator(term) for term in equation.terms]
    terms = [
        framed(centred_in(figure, max(figure.width, 90), figure.height), 6)
        if isinstance(term, Card) and equation.frame == "each"
        else centred_in(figure, figure.width, figure.height + 12)
        for term, figure in zip(equation.terms, lined_up(parts, 3), strict=True)
    ]
    if equation.label and terms:
        label = sentence(equation.label, 130)
        terms.insert(0, centred_in(label, label.width, terms[0].height))
    whole = stack([sentence(equation.title, width - 16), wrapped(terms, 14, width - 16)], 2)
    return framed(whole) if equation.frame == "whole" else whole


def _card(card: Card) -> tuple[Piece, Piece, Piece, Piece]:
    symbol = _symbol(card.symbol)
    return (
        sentence(card.title, CARD_WIDTH, NOTE._replace(is_bold=True), centred=True),
        symbol if card.value else NOTHING,
        _value(card.value, card) if card.value else symbol,
        sentence(card.note, CARD_WIDTH, NOTE, centred=True),
    )


def _symbol(symbol: Derivative | str) -> Piece:
    if isinstance(symbol, str):
        return sentence(symbol, 2 * CARD_WIDTH, centred=True)
    width, height, markup = column([words(f"∂{symbol.of}"), words(f"∂{symbol.by}")], 1)
    fraction = Piece(width, height, join(markup, path("M", 0, height / 2, "h", width, style="rim")))
    if not symbol.via:
        return fraction
    via = sentence(symbol.via, CARD_WIDTH, NOTE)
    bar = join(path("M0 2V", height, style="rim"), via.at(4, height - via.height))
    return across([fraction, Piece(via.width + 4, height, bar)], 4)


def _value(value: ShownValue, card: Card) -> Piece:
    tone = "error" if value.broken else card.tone
    if not (value.picture or value.shows_numbers):
        return chip(value.text, tone, solid=card.solid, size=12 if value.text[10:] else HEADING)
    width, height = tags.size(value)
    grid = Piece(width, height, moved(width / 2, height / 2, tags.value_tag(value), class_=classes(tone)))
    if not value.picture:
        return grid
    index = value.picture.index_text(SliceChoice(), thumbnails.tile_of(value.picture)[1])
    small = NOTE._replace(is_code=True)
    return column([words(index, small), grid, words(value.text, small)], 2)
