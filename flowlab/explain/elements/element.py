"""What `trace.element` gives: one number, what it read, and its arithmetic, as data for a view and as text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine.element_rule import MINUS, PADDING, Factor, Numbers, unflat
from flowlab.engine.hooks import Displayed
from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import handed_over
from flowlab.explain.elements.computation import Computation, Gradients, Index
from flowlab.explain.elements.equations import Addends, WrittenEquation
from flowlab.explain.wording import code, plain
from flowlab.messages import say
from flowlab.scene.numbers import number

MOST_READS = 6  # That a sentence names.


class NumberSource(NamedTuple):
    """A tensor's value or its gradient. `element` goes one step further back from any index of it."""

    tensor: Tensor
    array: Numbers
    name: Callable[[Any], str]  # With an index, which may be () or hold slices written out.
    element: Callable[[Index], "Element"]
    gradients: Gradients | None = None  # The backward pass, if it is a gradient.

    @property
    def is_gradient(self) -> bool:
        return self.gradients is not None


class Read(NamedTuple):
    """Some elements of a source, by their flat indices. PADDING stands for a zero that lies outside it."""

    source: NumberSource
    at: Numbers

    @property
    def words(self) -> str:
        """As Python would pick them, `img[0, 1:4, 2:5, 0]`, if it can."""
        at, shape = np.unique(self.at[self.at != PADDING]), self.source.array.shape
        axes = [np.flatnonzero(np.bincount(each)) for each in np.unravel_index(at, shape)] if shape else []
        slices = [_as_slice(each, size) for each, size in zip(axes, shape, strict=True)]
        if all(slices) and at.size == np.prod([each.size for each in axes]):
            return code(self.source.name(() if set(slices) == {":"} else slices))
        return say("elements.some_of", count=at.size, name=self.source.name(()))

    @property
    def first(self) -> Index:
        return unflat(int(self.at.flat[0]), self.source.array.shape)


class FactorColumn(NamedTuple):
    """One factor of every term, and where it was read, unless it was worked out by `formula`."""

    values: Numbers
    read: Read | None = None
    formula: str = ""


@dataclass(eq=False)
class Products:
    """Terms with the same factors. All have one shape, whose last axes are a window's rows and columns.

    In a gradient they make the `share` that came back through one `node`, and the last column is upstream.
    """

    columns: Sequence[FactorColumn]
    negated: bool = False
    node: Node | None = None
    position: int = 0  # Of the tensor, among the node's inputs.
    share: Any = None
    label: str = ""
    sentence: str = ""
    winners: Read | None = None
    by_example: Numbers | None = None  # What each example adds to the share. The first axis counts them.

    @property
    def addends(self) -> Addends:
        return Addends([each.values for each in self.columns], self.negated)

    @cached_property
    def terms(self) -> Numbers:
        return self.addends.terms

    @classmethod
    def of(
        cls, factors: Sequence[Factor], source: Callable[[int], NumberSource], *more: FactorColumn
    ) -> "Products":
        def column(x: Factor) -> FactorColumn:
            read = None if x.position is None or x.at is None else Read(source(x.position), x.at)
            return FactorColumn(x.values, read, x.formula)

        columns = [*(column(each) for each in factors if each is not MINUS), *more]
        shape = np.broadcast_shapes(*(each.values.shape for each in columns))
        columns = [each._replace(values=np.broadcast_to(each.values, shape)) for each in columns]
        return cls(columns, any(each is MINUS for each in factors))


@dataclass(eq=False, repr=False)
class Element(Displayed):
    """Where one number comes from. `value`, `text`, `terms` and `reads` are for everyone; the rest is for views."""

    computation: Computation
    source: NumberSource
    index: Index
    marked: Callable[[Tensor], Numbers | None]  # What it depends on in an earlier tensor, as a mask.
    node: Node | None = None  # What computed it. A gradient has one for each of its `products`.
    sentences: list[str] = field(default_factory=list)
    write: Callable[[], list[WrittenEquation]] = list
    operands: list[Read] = field(default_factory=list)  # What it read itself.
    products: list[Products] = field(default_factory=list)
    winners: Read | None = None
    copied: Read | None = None  # Where it is a copy of one element.
    inner: list["Element"] = field(default_factory=list)  # Those of its operands that the same call made.
    outside: Callable[[], list[Read]] | None = None  # What that whole call read for it.
    addends: Numbers | None = None

    @property
    def value(self) -> Any:
        return handed_over(self.source.array[self.index])

    @property
    def terms(self) -> list[Any] | None:
        """The numbers that add up to it, or None where it is no sum."""
        return None if self.addends is None else list(self.addends.tolist())

    def reads(self, tensor: Any, *, iteration: Any = None) -> list[Index]:
        """The indices of an earlier tensor that it depends on, sorted. `iteration` is as in `trace.element`."""
        mask = self.marked(self.computation.find(tensor, iteration))
        return [] if mask is None else list(map(tuple, np.argwhere(mask).tolist()))

    @property
    def name(self) -> str:
        return self.source.name(self.index)

    @property
    def title(self) -> str:
        return say("elements.title", name=self.name)

    @cached_property
    def equations(self) -> list[WrittenEquation]:
        """Its own arithmetic. The last result is its value."""
        return self.write()

    @property
    def lines(self) -> list[str]:
        """The whole account, with markup."""
        reads = self.outside() if self.outside else self.operands
        named = list({x.words: None for x in reads if not self.computation.is_literal(x.source.tensor)})
        if rest := named[MOST_READS:]:
            named = [say("outline.and_more", names=", ".join(named[:MOST_READS]), count=len(rest))]
        is_told = self.copied is not None and len(named) == 1
        reading = [say("elements.reads", reads=", ".join(named))] if named and not is_told else []
        return reading + self._account()

    def _account(self) -> list[str]:
        working = [f"{x.label}: {code(x.text)}" if x.label else code(x.text) for x in self.equations]
        last = self.equations[-1] if self.equations else None
        if last is None or last.label:
            working.append(code(f"{self.name} = {last.result if last else number(self.value)}"))
        else:
            working[-1] = code(f"{self.name} = {last.text}")
        return [*(line for each in self.inner for line in each._account()), *self.sentences, *working]

    @property
    def text(self) -> str:
        return "\n".join(map(plain, self.lines))

    def __repr__(self) -> str:
        return f"{plain(self.title)}\n{self.text}"


def _as_slice(places: Numbers, size: int) -> str:
    """ "" if they are not evenly spaced."""
    if places.size <= 1:
        return str(places[0]) if places.size else ""
    steps = set(np.diff(places).tolist())
    if len(steps) > 1 or places.size == size:
        return ":" * (places.size == size)
    return f"{places[0]}:{places[-1] + 1}" + (f":{step}" if (step := steps.pop()) > 1 else "")
