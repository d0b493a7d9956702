"""Pieces of SVG that know their size, and so can be set beside and under each other."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

from flowlab.view.markup import Markup, classes, tag
from flowlab.view.svg.pen import Rect, code_width, prose_width, rectangle


class Piece(NamedTuple):
    width: float
    height: float
    markup: Markup = Markup()

    def at(self, x: float, y: float) -> Markup:
        return tag("g", self.markup, transform=f"translate({x:g} {y:g})") if x or y else self.markup


NOTHING = Piece(0, 0)


class _HasWidth(Protocol):
    @property
    def width(self) -> float: ...


WideT = TypeVar("WideT", bound=_HasWidth)


def label(text: str, *styles: str) -> Piece:
    """A line of code in a sketch, or with the style "sentence" of prose."""
    width = prose_width(text, 12, bold="heavy" in styles) if "sentence" in styles else code_width(text)
    return Piece(width, 18, tag("text", text, y=12, class_=classes(*styles or ["faint"])))


def key(sign: Piece, meaning: str, gap: float, *styles: str) -> Piece:
    """An entry of a sketch's legend."""
    return across([sign, label(meaning, "sentence", *styles)], gap)


def across(pieces: Iterable[Piece], gap: float) -> Piece:
    x, height, markup = -gap, 0.0, Markup()
    for piece in pieces:
        markup += piece.at(x + gap, 0)
        x, height = x + gap + piece.width, max(height, piece.height)
    return Piece(max(x, 0), height, markup)


def down(pieces: Iterable[Piece], gap: float) -> Piece:
    width, y, markup = 0.0, -gap, Markup()
    for piece in pieces:
        markup += piece.at(0, y + gap)
        width, y = max(width, piece.width), y + gap + piece.height
    return Piece(width, max(y, 0), markup)


def stack(pieces: Iterable[Piece], gap: float) -> Piece:
    """Down, where an empty one takes no gap."""
    return down((each for each in pieces if each.height), gap)


def column(pieces: Sequence[Piece], gap: float) -> Piece:
    """A stack whose pieces are centred."""
    width = max((each.width for each in pieces), default=0)
    return stack((centred_in(each, width, each.height) for each in pieces), gap)


def lined_up(columns: Sequence[Sequence[Piece]], gap: float = 2) -> list[Piece]:
    """Columns of as many parts each, whose parts share rows."""
    heights = [max(part.height for part in row) for row in zip(*columns, strict=True)]
    return [
        column([centred_in(part, part.width, heights[at]) for at, part in enumerate(each)], gap)
        for each in columns
    ]


def centred_in(piece: Piece, width: float, height: float) -> Piece:
    return Piece(width, height, piece.at((width - piece.width) / 2, (height - piece.height) / 2))


def framed(piece: Piece, padding: float = 8, radius: float = 5, style: str = "outlined") -> Piece:
    width, height = piece.width + 2 * padding, piece.height + 2 * padding
    frame = rectangle(Rect(0, 0, width, height), radius, *style.split())
    return Piece(width, height, frame + piece.at(padding, padding))


def wrapped(pieces: Iterable[Piece], gap: float, width: float) -> Piece:
    return down((across(line, gap) for line in in_lines(pieces, gap, width)), gap)


def in_lines(items: Iterable[WideT], gap: float, width: float) -> list[list[WideT]]:
    """Across, and on to a new line whenever the next would not fit."""
    lines: list[list[WideT]] = []
    for item in items:
        if not lines or sum(each.width + gap for each in lines[-1]) + item.width > width:
            lines.append([])
        lines[-1].append(item)
    return lines
