"""A sheet: tensors as grids of numbers, with one number chosen and its arithmetic written out.

A run has far too many to write them all, so a panel holds only a `Bookmark`, and its `Workbook` writes the
sheet when somebody looks.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from flowlab.scene.diagram import Tone
from flowlab.scene.numbers import SIGNIFICANT_DIGITS
from flowlab.scene.slices import Axes, SliceChoice, SliceIndex, cut, index_text

Mask = NDArray[np.bool_]  # Of the shape of a grid's slice.
Position = tuple[int, int]  # A row and a column of a slice.


class Address(NamedTuple):
    """One number of a run. With no index, its workbook chooses one that is worth a look."""

    subject: int  # A value, a gradient, a share of one or an update, as its workbook numbers them.
    at: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Look:
    """What the learner wants to see."""

    address: Address
    choice: SliceChoice = SliceChoice()
    slices: Mapping[int, Mapping[int, int]] = field(default_factory=dict)  # By an operand's subject and axis.


@dataclass(frozen=True, eq=False)
class Grid:
    """One slice of a tensor, as numbers."""

    name: str
    array: NDArray[Any]
    axes: Axes
    index: SliceIndex
    tone: Tone
    scale: float
    subject: int | None = None  # What a click on a number asks about.
    role: str = ""  # Rich, after the name: "upstream".
    note: str = ""  # Rich, under the numbers.
    chosen: Position | None = None
    read: Mask | None = None
    is_partial: bool = False  # What is outlined is only a share of the chosen number.
    winners: Mask | None = None
    idle: Mask | None = None  # Read, but in a term that is 0.
    focus: Position | None = None  # What a window should show, if it cannot show all that was read.
    pickers: tuple[int, ...] = ()  # The axes along which other slices were read too.
    digits: int = SIGNIFICANT_DIGITS

    @property
    def matrix(self) -> NDArray[Any]:
        """It is transposed if the axes of its plane are."""
        part, plane = cut(self.array, self.index), self.axes.plane
        return part.T if plane and plane[0] > plane[-1] else part

    @property
    def slice_text(self) -> str:
        """After its name: "[0, :, :, 1]". Empty if it is the whole tensor, or has no name."""
        return index_text(self.index) if self.array.ndim > 2 and self.name else ""

    @property
    def size_text(self) -> str:
        """Of the whole slice: "28 × 28"."""
        return " × ".join(f"{self.axes.shape[axis]:,}" for axis in self.axes.plane)


def holds(mask: Mask | None, y: int, x: int) -> bool:
    """Whether a cell is marked. One beyond the edge is not."""
    return mask is not None and 0 <= y < mask.shape[0] and 0 <= x < mask.shape[1] and bool(mask[y, x])


class Operator(NamedTuple):
    """What stands between two grids."""

    sign: str
    words: str = ""  # Above it: "add all".


class TermNumber(NamedTuple):
    """A number in a line of arithmetic."""

    text: str
    tone: Tone = "plain"
    address: Address | None = None
    name: str = ""  # Written above it: "G[1,2]".


@dataclass(frozen=True)
class Term:
    """Numbers and signs that stay together on a line, such as "+ 3 × (−1)"."""

    parts: tuple[TermNumber | str, ...]
    is_idle: bool = False  # It adds nothing.


@dataclass(frozen=True)
class Sum:
    """A line of arithmetic."""

    terms: tuple[Term, ...]
    result: str = ""
    sign: str = "="
    words: str = ""  # Rich, at its left.


@dataclass(frozen=True)
class Arithmetic:
    """The answer to "Where does this number come from?". Its words are rich."""

    title: str
    sentence: str
    rows: tuple[Sum, ...] = ()  # Their terms line up in columns, as those of a filter do.
    lines: tuple[Sum, ...] = ()  # The last one gives the number.
    remark: str = ""


@dataclass(frozen=True)
class Sidelight:
    """A second box, on how an operand came to look as it does."""

    title: str
    terms: tuple[Grid | Operator, ...]


@dataclass(frozen=True)
class Sheet:
    address: Address
    label: str  # "conv[0, 1, 2, 0]"
    statement: str  # Rich: what made it.
    result: Grid  # Among the terms.
    terms: tuple[Grid | Operator, ...]
    working: Arithmetic
    tabs: tuple[tuple[str, int], ...] = ()  # The name and subject of each result of the same step.
    sidelight: Sidelight | None = None

    @property
    def batch(self) -> Grid | None:
        """An operand that was read in several examples, as by a filter's gradient. It shows the chosen one."""
        grids = (each for each in self.terms if isinstance(each, Grid))
        return next((each for each in grids if each.axes.example in each.pickers), None)


class Workbook(Protocol):
    def sheet(self, look: Look) -> Sheet: ...

    def at_output(self, output: str) -> "tuple[Bookmark, ...]":
        """For an output on the graph, by its id: its value, and then its gradient if it has one."""

    def shape(self, subject: int) -> tuple[int, ...]: ...

    def work(self, subject: int) -> int:
        """How many numbers a sheet about it draws on."""


class Bookmark(NamedTuple):
    workbook: Workbook
    address: Address
