"""How an op says where one element of its output comes from. The kinds of rule are in `ops/element_rules`.

An element is given by its flat index. A formula is written as the op's own is, with `{x}` for a number.
"""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from flowlab.engine.values import Value

if TYPE_CHECKING:
    from flowlab.engine.nodes import Node

Numbers = np.ndarray[Any, Any]  # Values, flat indices or a mask.
Sources = Sequence[int | None]  # For each axis of an output, the input's axis that it is, if any.
AxisRule = Callable[["Site"], Mapping[int, Sources]]  # By input.
AxisRole = Literal["example", "space", "channel", "other"]
Roles = Mapping[int | None, Sequence[AxisRole]]  # By input. None stands for the output.
Masks = Sequence[Numbers | None]  # For each input, which of its elements are read. None if none is.

PADDING = -1  # In place of a flat index: a zero that lies outside the tensor.
NO_FACTS: Mapping[str, Any] = MappingProxyType({})


class Site(NamedTuple):
    """One run of a node, and which of its outputs is asked about."""

    node: "Node"
    inputs: Sequence[Numbers]
    outputs: Sequence[Numbers]
    which: int = 0

    @property
    def out(self) -> Numbers:
        return self.outputs[self.which]

    def factor(self, position: int, at: Value) -> "Factor":
        """Some elements of an input, as a factor of each term."""
        at = np.asarray(at)
        return Factor(picked(self.inputs[position], at), position, at)


class Factor(NamedTuple):
    """A number for each term: the elements `at` of an input, or else what `formula` gives."""

    values: Numbers
    position: int | None = None
    at: Numbers | None = None
    formula: str = ""


MINUS = Factor(np.asarray(-1))  # Among a product's factors, it is written as a sign.


class Line(NamedTuple):
    """One equation: `work`, given the `numbers` in their order, gives `result`."""

    label: str  # The key of a word or two, or "".
    formula: str
    numbers: Mapping[str, Any]
    work: Callable[..., Any]
    result: Any


class Total(NamedTuple):
    """One equation that adds up any number of terms."""

    label: str
    terms: Numbers
    result: Any


class Working(NamedTuple):
    """The arithmetic of one element. `sentence` is the key of a message, and `facts` fill it in."""

    sentence: str = ""
    facts: Mapping[str, Any] = NO_FACTS
    lines: Sequence[Line | Total] = ()
    # Where it is a sum: after the lines, the factors of each list multiply, and all the products add up.
    products: Sequence[Sequence[Factor]] = ()
    note: tuple[str, int] | None = None  # A further sentence, and the count in it.
    divisor: int = 1  # Of that sum, as in a mean.
    copied: tuple[int, int] | None = None  # The input and the element, where it is a copy of just one.
    winners: tuple[int, Numbers] | None = None  # The input and the elements that won a comparison.


class Route(NamedTuple):
    """How a gradient gets back to one element: from each of the `outputs`, times its local derivative."""

    outputs: Numbers
    local: Sequence[Factor] = ()  # The factors of that derivative. None are needed for 1.
    sentence: str = ""
    facts: Mapping[str, Any] = NO_FACTS
    # The input's elements that won the comparisons that this one took part in.
    winners: Numbers | None = None
    by_example: bool = False  # Whether the first axis of `outputs` counts the examples of a batch.


class ElementRule:
    """The rule of an op that has declared none: any element may have read anything."""

    def reads(self, site: Site, mask: Numbers) -> Masks:
        """What the output's elements under a mask read, all together."""
        return [np.ones(each.shape, bool) for each in site.inputs]

    def is_certain(self, site: Site) -> bool:
        """False where `reads` can only say what may have been read."""
        return not site.node.definition.opaque or site.node.definition.elements is not None

    def working(self, site: Site, at: int) -> Working | None:
        """None where only the op's formula can be shown."""
        return None

    def route(self, site: Site, position: int, at: int) -> Route | None:
        """The way back to an element of an input. None where only the gradient's formula can be shown."""
        return None


def picked(array: Numbers, at: Numbers) -> Numbers:
    """The elements at some flat indices, with 0 for padding."""
    values = np.asarray(array.flat[np.maximum(at, 0).ravel()]).reshape(at.shape)
    return np.where(at == PADDING, array.dtype.type(0), values) if (at == PADDING).any() else values


def mask_of(shape: tuple[int, ...], at: Value) -> Numbers:
    mask, at = np.zeros(shape, bool), np.asarray(at)
    mask.flat[at[at != PADDING]] = True
    return mask


def flat(index: Sequence[Value], shape: tuple[int, ...]) -> Numbers:
    """The flat indices of an index whose parts broadcast. What lies outside the shape is padding."""
    at, inside = np.zeros((), np.int64), np.ones((), bool)
    for part, size in zip(index, shape, strict=True):
        at, inside = at * size + part, inside & (part >= 0) & (part < size)
    return np.where(inside, at, PADDING)


def unflat(at: int, shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(at, shape)))
