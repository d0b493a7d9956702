"""Words, sentences and chips as pieces of SVG."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring

from flowlab.view.markup import Json, classes, join, rich, tag
from flowlab.view.svg.pen import Rect, code_width, prose_width, rectangle
from flowlab.view.svg.pieces import NOTHING, Piece, centred_in, column, down

SIZE, SMALL, HEADING = 13.0, 11.5, 15.0
LEADING = 1.45


class Type(NamedTuple):
    size: float = SIZE
    tone: str = "plain"
    is_bold: bool = False
    is_code: bool = False

    def width(self, text: str) -> float:
        size = self.size
        return code_width(text, size) if self.is_code else prose_width(text, size, bold=self.is_bold)

    @property
    def classes(self) -> str:
        ink = ("reversed",) if self.tone == "reversed" else (self.tone, "inked")
        return classes("code" if self.is_code else "sentence", self.is_bold and "strong", *ink)


PROSE, NOTE, TITLE = Type(), Type(SMALL, "muted"), Type(HEADING, is_bold=True)
CODE, SIGN = Type(is_code=True), Type(HEADING, is_bold=True, is_code=True)

TextRun = tuple[str, Type]


def words(text: str, type_: Type = CODE) -> Piece:
    """One line, exactly as it is."""
    return line_of([(text, type_)], centred=not type_.is_code) if text else NOTHING


def sentence(text: str, width: float, type_: Type = PROSE, *, centred: bool = False) -> Piece:
    """Rich text, broken between words to fit the width."""
    lines: list[list[TextRun]] = [[]]
    used = 0.0
    for word in _unbroken(_runs(fromstring(f"<p>{rich(text)}</p>"), type_), width):
        needed = sum(each.width(part) for part, each in word)
        if word[0][0] == "\n" or (used and used + needed > width):
            lines.append([])
            used = 0
        if word[0][0] != "\n":
            lines[-1] += word
            used += needed
    drawn = [line_of(line, centred=centred) for line in lines if line]
    return column(drawn, 0) if centred else down(drawn, 0)


def line_of(runs: Sequence[TextRun], *, centred: bool = False) -> Piece:
    merged = [
        ("".join(text for text, _ in alike), type_) for type_, alike in groupby(runs, lambda run: run[1])
    ]
    merged[-1] = merged[-1][0].rstrip(" "), merged[-1][1]
    width, (text, first) = sum(type_.width(text) for text, type_ in merged), merged[0]
    place: Json = {"y": first.size * 1.08, "font_size": first.size}
    if merged[1:]:
        spans = [tag("tspan", text, class_=type_.classes) for text, type_ in merged]
        markup = tag("text.start", spans, **place)
    else:
        style = first.classes if centred else f"{first.classes} {classes('start')}"
        markup = tag("text", text, x=width / 2 if centred else None, class_=style, **place)
    return Piece(width, first.size * LEADING, markup)


def chip(text: str, tone: str, *, solid: bool = False, size: float = HEADING) -> Piece:
    number = words(text, Type(size, "reversed" if solid else tone, is_bold=True, is_code=True))
    width, height = max(number.width + 16, 3 * size), size + 11
    ground = rectangle(Rect(0, 0, width, height), 4, tone, solid and "inked")
    return Piece(width, height, join(ground, centred_in(number, width, height).markup))


def _runs(element: Element, type_: Type) -> Iterator[TextRun]:
    match element.tag:
        case "br":
            yield "\n", type_
        case "b":
            type_ = type_._replace(is_bold=True)
        case "code":
            type_ = type_._replace(is_code=True)
        case "span":
            type_ = type_._replace(tone=element.attrib["class"].rpartition("fl-")[2])
    yield element.text or "", type_
    for child in element:
        yield from _runs(child, type_)
        # In a list of code, a space of prose would look like none.
        yield (
            child.tail or "",
            type_._replace(is_code=True) if (child.tag, child.tail) == ("code", ", ") else type_,
        )


def _unbroken(runs: Iterable[TextRun], width: float) -> Iterator[list[TextRun]]:
    """Each word with the space after it. A word may change its type halfway, as before a Korean particle."""
    word: list[TextRun] = []
    for text, type_ in runs:
        longest = max(int(width / type_.size / 0.62), 1)
        for part in re.findall(rf"\n|[^ \n]{{1,{longest}}} *| +", text):
            if word and part == "\n":
                yield word
                word = []
            word.append((part, type_))
            if part.endswith((" ", "\n")) or len(part) == longest:
                yield word
                word = []
    if word:
        yield word
