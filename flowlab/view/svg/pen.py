"""Small SVG pieces, and the width of text.

Widths come from the characters and never from installed fonts, so a picture is the same on every machine.
"""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from flowlab.view.markup import Child, Markup, classes, tag

Point = tuple[float, float]

CODE_SIZE = 12.0
CODE_EMS = 0.605  # The width of one character of code.
PROSE_SIZE = 11.5
SHAPE_SIZE = 11.0
LINE_HEIGHT = 14.0


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> "Rect":
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @classmethod
    def covering(cls, rects: Iterable["Rect"]) -> "Rect":
        lefts, tops, rights, bottoms = zip(*rects, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @classmethod
    def between(cls, one: Point, other: Point) -> "Rect":
        return cls.covering([cls(*one, *one), cls(*other, *other)])

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def shifted(self, x: float, y: float) -> "Rect":
        return Rect(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def grown(self, margin: float) -> "Rect":
        return Rect(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def meets(self, other: "Rect") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


def code_width(text: str, size: float = CODE_SIZE) -> float:
    return size * (CODE_EMS * len(text) if text.isascii() else sum(_ems(each, CODE_EMS) for each in text))


@lru_cache(maxsize=1024)
def prose_width(text: str, size: float = PROSE_SIZE, *, bold: bool = False) -> float:
    def latin(character: str) -> float:
        if character in " .,:;'!|()[]ijlftr":
            return 0.34
        return 0.9 if character in "mwMW@%" else 0.7 if character.isupper() else 0.58

    return size * (1.06 if bold else 1) * sum(_ems(character, latin(character)) for character in text)


def wrap(text: str, width: float) -> list[str]:
    """Bold prose, broken between words. Korean has spaces between its words too."""
    lines: list[str] = []
    for word in text.split():
        if lines and prose_width(f"{lines[-1]} {word}", bold=True) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def write(x: float, y: float, content: Child, *styles: str | bool | None) -> Markup:
    """Text whose middle is at (x, y); the styles "start" and "end" align it otherwise."""
    return tag("text", content, x=float(x), y=y + 4.2, class_=classes(*styles))


def rectangle(rect: Rect, radius: float, *styles: str | bool | None) -> Markup:
    x, y, width, height = map(float, (rect.left, rect.top, rect.width, rect.height))
    return tag("rect", x=x, y=y, width=width, height=height, rx=radius or None, class_=classes(*styles))


def disc(x: float, y: float, radius: float, *styles: str | bool | None) -> Markup:
    return tag("circle", cx=float(x), cy=float(y), r=float(radius), class_=classes(*styles))


def path(*commands: str | float | Point, style: str) -> Markup:
    return tag("path", d=outline(*commands), class_=classes(*style.split()))


def outline(*commands: str | float | Point) -> str:
    """Path data from letters, numbers and points."""
    flat = (part for each in commands for part in (each if isinstance(each, tuple) else (each,)))
    return " ".join(part if isinstance(part, str) else f"{round(part, 1):g}" for part in flat)


def moved(x: float, y: float, *children: Child, **attributes: Any) -> Markup:
    return tag("g", children, transform=f"translate({outline(x, y)})", **attributes)


def _ems(character: str, narrow: float) -> float:
    if character.isascii():
        return narrow
    if unicodedata.combining(character):
        return 0
    return 1.0 if unicodedata.east_asian_width(character) in "WF" else max(narrow, CODE_EMS)
