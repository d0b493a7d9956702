"""Equations of cards: upstream × local = downstream, and the sum at a fan-out."""

from flowlab.scene.blocks import Card, Derivative, Equation
from flowlab.view.html.values import value_html
from flowlab.view.markup import Markup, classes, join, rich, tag, unless_empty
from flowlab.view.svg.pen import code_width


def cards_of(equation: Equation) -> list[Card]:
    return [term for term in equation.terms if isinstance(term, Card)]


def has_grids(equation: Equation) -> bool:
    return any(card.value and card.value.shows_numbers for card in cards_of(equation))


def reads_twice(equation: Equation) -> bool:
    """Where symbols stand above the numbers, the equation reads once in each."""
    return all(card.symbol and card.value for card in cards_of(equation))


def least_width(equation: Equation) -> float:
    """Roughly, the room that an equation needs."""

    def card_width(card: Card) -> float:
        symbol, value = card.symbol, card.value
        written = symbol if isinstance(symbol, str) else max(symbol.of, symbol.by + symbol.via, key=len)
        rows = len(value.cells) if value and value.cells and not value.is_large else 1
        return max(code_width(written) + 8, code_width(value.text, 11.5) / rows if value else 0, 64)

    return sum(card_width(card) + 48 for card in cards_of(equation)) - 28


def equation_html(equation: Equation) -> Markup:
    grids = has_grids(equation)
    frame = "none" if grids and equation.frame == "each" else equation.frame
    twice = not grids and reads_twice(equation)
    terms = [
        _card(term, grids) if isinstance(term, Card) else _operator(term, twice) for term in equation.terms
    ]
    columns = " ".join(
        "1fr" if isinstance(term, Card) and frame == "each" else "auto" for term in equation.terms
    )
    row = tag("div.terms", terms, style=f"grid-template-columns:{columns}")
    plus = tag("span.icon.icon-sum") if equation.sum else None
    title = tag("div.caption", plus, tag("span", rich(equation.title))) if equation.title else None
    sides = tag("div.sides", unless_empty("div.aspect", rich(equation.label)), row)
    return tag("div.equation", title, sides, class_=classes(f"frame-{frame}", grids and "grids"))


def _symbol(symbol: Derivative | str) -> Markup:
    if isinstance(symbol, str):
        return rich(symbol)
    fraction = tag("span.fraction", tag("code", f"∂{symbol.of}"), " ", tag("code", f"∂{symbol.by}"))
    return join(fraction, unless_empty("span.via", symbol.via))


def _card(card: Card, grids: bool) -> Markup:
    symbol = _symbol(card.symbol)
    title = rich(card.title)
    value = value_html(card.value, card.tone, solid=card.solid) if card.value else None
    if grids and value:
        # Above a grid there is one line, for both the symbol and the title.
        short = card.symbol if isinstance(card.symbol, str) else f"`∂{card.symbol.of}/∂{card.symbol.by}`"
        title = join(tag("b.toned", rich(short), class_=classes(card.tone)), " ", title) if short else title
        symbol = Markup()
    rows = {"role": title, "formula": value and symbol, "amount": value or symbol, "remark": rich(card.note)}
    return tag("div.term", [unless_empty(f"div.{row}", content) for row, content in rows.items()])


def _operator(text: str, twice: bool) -> Markup:
    above = tag("div.formula", text, aria_hidden="true") if twice else None
    return tag("div.operator", above, tag("div.amount", text))
