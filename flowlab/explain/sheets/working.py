"""An element's arithmetic for a sheet, in which each number has its tensor's colour and leads back to it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from flowlab.engine.element_rule import PADDING, Numbers, unflat
from flowlab.explain.elements.element import Element, FactorColumn, Products
from flowlab.explain.elements.equations import WrittenEquation, written_sum, written_total
from flowlab.explain.sheets.gradient_rows import example_of
from flowlab.explain.sheets.grids import Cutter
from flowlab.explain.sheets.subjects import Subject
from flowlab.explain.steps.gradient_cards import slope_sentence
from flowlab.explain.wording import code
from flowlab.messages import say
from flowlab.scene.numbers import number
from flowlab.scene.sheets import Address, Arithmetic, Sum, Term, TermNumber
from flowlab.scene.slices import Axes

LARGEST_TABLE = 3  # The side of a filter whose products are laid out as it is.
MOST_NAMED = 4  # Terms that have their indices written above them.
MOST_LINES = 5
LONGEST_NAME = 10


def working_of(element: Element, subject: Subject, cutter: Cutter) -> Arithmetic:
    writer, name = _SumWriter(cutter, subject), subject.source.name(element.index)
    rows, lines = writer.gradient(element) if subject.source.is_gradient else writer.value(element)
    if not lines:
        lines = [Sum((Term((name,)),), number(element.value))]
    sentences = element.sentences[:1] if len(element.products) > 1 and subject.source.is_gradient else None
    title = say("elements.title", name=name)
    sentence = " ".join(sentences or dict.fromkeys(_sentences(element)))
    return Arithmetic(title, sentence, tuple(rows), tuple(lines[-MOST_LINES:]), _remark(element, subject))


def _sentences(element: Element) -> Iterator[str]:
    """Inside a call, only a sum of products or the like needs words of its own."""
    for each in element.inner:
        yield from _sentences(each) if each.equations or each.inner else ()
    yield from element.sentences


class _SumWriter:
    def __init__(self, cutter: Cutter, subject: Subject) -> None:
        self._cutter, self._subject = cutter, subject

    def value(self, element: Element) -> tuple[list[Sum], list[Sum]]:
        """The rows of a filter's products, if it has them, and the lines."""
        if not element.inner and len(element.products) == 1 and self._is_convolved(element.products[0]):
            return self._convolved(element, element.products[0])
        return [], self._lines(element)

    def gradient(self, element: Element) -> tuple[list[Sum], list[Sum]]:
        (products, *others), last = element.products, element.equations[-1]
        if others:
            return [], [self._line(last)]
        if products.by_example is None:
            return [], [self._line(last, [products])]
        example = example_of(products, self._cutter)
        own, label = _part(products, example), say("elements.example", number=example)
        first = written_sum([own.addends], products.by_example[example], label=label)
        return [], [self._line(first, [own]), self._line(last)]

    def _lines(self, element: Element) -> list[Sum]:
        deeper = [line for each in element.inner for line in self._lines(each)]
        last = element.equations[-1] if element.equations and element.products else None
        return deeper + [self._line(x, element.products if x is last else ()) for x in element.equations]

    def _is_convolved(self, products: Products) -> bool:
        image = products.columns[0].read
        if image is None or products.terms.ndim != 3 or len(products.columns) != 2:
            return False
        axes = self._cutter.subjects.of(image.source).axes
        return axes.is_image and len(products.terms) == axes.size(axes.channel)

    def _convolved(self, element: Element, products: Products) -> tuple[list[Sum], list[Sum]]:
        """The products of the channel on show, row by row if the filter is small; then all the channels."""
        channel, sums = example_of(products, self._cutter), products.terms.sum((1, 2))
        own, is_alone = _part(products, channel), len(sums) == 1
        label = "" if is_alone else say("sheets.channel_number", number=channel)
        total = element.value if is_alone else sums[channel]
        rows: list[Sum] = []
        if min(own.terms.shape) > 1 and max(own.terms.shape) <= LARGEST_TABLE:
            parts = [_part(own, at) for at in range(len(own.terms))]
            rows = [self._line(written_sum([x.addends], x.terms.sum()), [x], is_named=False) for x in parts]
            first = self._line(written_total(own.terms.sum(1), total, label or say("sheets.rows_added")))
        else:
            first = self._line(written_sum([own.addends], total, label=label), [own])
        channels = say("sheets.all_channels", count=len(sums))
        last = [] if is_alone else [self._line(written_total(sums, element.value, channels))]
        return rows, [first, *last]

    def _line(
        self, written: WrittenEquation, parts: Sequence[Products] = (), *, is_named: bool = True
    ) -> Sum:
        """`parts` are the products that the equation adds up, if it does."""
        if not written.terms:
            words = [] if written.left == written.result else written.left.split(" ")
            return Sum(tuple(Term((each,)) for each in words), written.result, written.sign, written.label)
        is_named = is_named and len(written.terms) <= MOST_NAMED
        terms = []
        for term in written.terms:
            pieces: list[TermNumber | str] = [f"{term.sign} "] if term.sign else []
            for at, text in enumerate(term.factors):
                column = parts[term.part].columns[at] if parts and term.part is not None else None
                operand = self._operand(text, column, term.place, is_named) if column else text
                pieces += [" × ", operand] if at else [operand]
            terms.append(Term(tuple(pieces), term.is_zero and len(written.terms) > 1))
        terms += [Term((written.rest,), is_idle=True)] if written.rest else []
        if written.divisor != 1:
            terms[0] = replace(terms[0], parts=("(", *terms[0].parts))
            terms.append(Term((f") / {written.divisor}",)))
        return Sum(tuple(terms), written.result, written.sign, written.label)

    def _operand(self, text: str, column: FactorColumn, place: int, is_named: bool) -> TermNumber:
        read = column.read
        at = PADDING if read is None else int(np.broadcast_to(read.at, column.values.shape).flat[place])
        if read is None or at == PADDING:
            return TermNumber(text)
        subject = self._cutter.subjects.of(read.source)
        own, index = self._subject, unflat(at, subject.axes.shape)
        name = "G" if read.source.is_gradient and own.source.is_gradient else subject.name
        is_held = read.source.tensor.variable is not None and not read.source.is_gradient
        axes = _telling_axes(np.asarray(read.at), subject.axes) if is_named else []
        where = ",".join(str(index[axis]) for axis in axes)
        name = f"{name}[{where}]" if where and len(name) <= LONGEST_NAME else ""
        tone = "state" if is_held and own.tone == "state" else subject.tone
        return TermNumber(text, tone, Address(subject.number, index), name)


def _telling_axes(read: Numbers, axes: Axes) -> list[int]:
    """The rows and columns, and any other axis along which the elements that were read differ."""
    indices = np.unravel_index(read[read != PADDING], axes.shape) if axes.pickers else ()
    return sorted({*axes.plane, *(axis for axis, each in enumerate(indices) if np.ptp(each))})


def _part(products: Products, at: int) -> Products:
    """The terms at one place along their first axis."""
    shape = products.terms.shape
    columns = [
        FactorColumn(
            x.values[at], x.read and x.read._replace(at=np.broadcast_to(x.read.at, shape)[at]), x.formula
        )
        for x in products.columns
    ]
    return Products(columns, products.negated)


def _remark(element: Element, subject: Subject) -> str:
    """What a share adds up to, or what a weight's gradient says about the target."""
    if subject.whole is not None:
        whole = subject.whole.source.element(element.index)
        return say("sheets.with_others", equation=code(f"{whole.name} = {whole.equations[-1].text}"))
    gradients, tensor, computation = subject.source.gradients, subject.source.tensor, element.computation
    if gradients is None or subject.is_share or tensor.variable is None:
        return ""
    names = {"name": computation.name(tensor, element.index), "target": gradients.target}
    return slope_sentence(float(element.value), tensor, gradients.backward, computation.outlined, **names)
