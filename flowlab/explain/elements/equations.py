"""An element's arithmetic in writing, with as many digits as it takes to be true as printed."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine.element_rule import Line, Numbers, Total
from flowlab.engine.errors import OpError
from flowlab.explain.digits import USUAL, Precision, digits_for
from flowlab.explain.runs.rerunning import unobserved
from flowlab.explain.wording import factor
from flowlab.messages import say
from flowlab.scene.numbers import MINUS, number

MOST_TERMS = 9  # A longer sum shows its
LARGEST_TERMS = 6  # largest terms, and the rest as one.
_FIELD = re.compile(r"\{(\w+)\}")


class WrittenTerm(NamedTuple):
    """One term of a sum. It is at a flat `place` of one `part`, unless it stands for all that are left out."""

    sign: str
    factors: tuple[str, ...]
    part: int | None
    place: int
    is_zero: bool


class WrittenEquation(NamedTuple):
    """One equation. The `sign` is "=", or "≈" or "→" where no digits make it exact."""

    label: str
    left: str
    sign: str
    result: str
    # The left side of a sum again, in pieces that a view can colour.
    terms: tuple[WrittenTerm, ...] = ()
    rest: str = ""
    divisor: int = 1

    @property
    def text(self) -> str:
        return self.result if self.left == self.result else f"{self.left} {self.sign} {self.result}"


class Addends(NamedTuple):
    """Terms that are products of the same factors, which all have one shape."""

    factors: Sequence[Numbers]
    negated: bool = False

    @property
    def terms(self) -> Numbers:
        wide = (x.astype(np.result_type(x, "f8" if x.dtype.kind in "fc" else "i8")) for x in self.factors)
        with np.errstate(all="ignore"):
            product = np.asarray(math.prod(wide))
        return -product if self.negated else product


def adds_up(terms: Numbers, value: Any) -> bool:
    """Whether a result is the sum of some terms, as nearly as its dtype could have worked that out."""
    value = np.asarray(value)
    with np.errstate(all="ignore"):
        total = terms.sum()
        if value.dtype.kind not in "fc":
            return bool(np.isclose(total, value, rtol=1e-15, atol=1e-9))
        limits = np.finfo(value.dtype)
        slack = np.sqrt(limits.eps) * np.abs(terms).sum(where=np.isfinite(terms)) + limits.tiny
        return bool(total == value or abs(total - value) <= slack or (total != total and value != value))


def written(line: Line | Total, attrs: Mapping[str, Any]) -> WrittenEquation:
    label = say(line.label) if line.label else ""
    if isinstance(line, Total):
        return written_total(line.terms, line.result, label)
    digits = _digits(line.work, list(line.numbers.values()), line.result)
    spelt = {name: number(value, digits.operands) for name, value in line.numbers.items()}
    left = with_numbers(line.formula, spelt, attrs)
    return WrittenEquation(label, left, digits.sign, number(line.result, digits.result))


def written_total(terms: Numbers, result: Any, label: str = "") -> WrittenEquation:
    return written_sum([Addends([terms])], result, label=label)


def written_sum(parts: Sequence[Addends], result: Any, divisor: int = 1, label: str = "") -> WrittenEquation:
    """A short sum in full. Of a long one, the largest terms that are not 0, and the rest as one."""
    terms = np.concatenate([np.zeros(0, int), *(each.terms.ravel() for each in parts)])
    chosen = largest(terms)
    starts = np.cumsum([0, *(each.factors[0].size for each in parts)])
    shown: list[tuple[bool, list[Any]]] = []
    origins: list[tuple[int | None, int, bool]] = []
    for at in chosen:
        which = int(np.searchsorted(starts, at, "right")) - 1
        origins.append((which, int(at - starts[which]), bool(terms[at] == 0)))
        shown.append((parts[which].negated, [x.flat[at - starts[which]] for x in parts[which].factors]))
    rest = np.delete(terms, chosen)
    if rest.any():
        with np.errstate(all="ignore"):
            shown.append((False, [rest.sum()]))
        origins.append((None, 0, False))

    def work(*typed: Any) -> Any:
        each = iter(typed)
        products = ((-1) ** minus * math.prod(islice(each, len(factors))) for minus, factors in shown)
        return sum(products) / divisor

    digits = _digits(work, [each for _, factors in shown for each in factors], result)
    pieces: list[WrittenTerm] = []
    for (minus, factors), origin in zip(shown, origins, strict=True):
        sign = MINUS if minus else "+" if pieces else ""
        spelt = (number(each, digits.operands) for each in factors)
        texts = tuple(factor(x) if sign or at or x.endswith("j") else x for at, x in enumerate(spelt))
        pieces.append(WrittenTerm(sign, texts, *origin))
    others = ""
    if rest.any():
        others = say("elements.other_terms", count=rest.size)
    elif rest.size:
        others = f"{'+ ' if pieces else ''}{say('elements.zeros', count=rest.size)}"
    words = (f"{each.sign} {' × '.join(each.factors)}".lstrip() for each in pieces)
    left = " ".join([*words, others]).strip() or "0"
    left = left if divisor == 1 else f"({left}) / {divisor}"
    return WrittenEquation(
        label, left, digits.sign, number(result, digits.result), tuple(pieces), others, divisor
    )


def largest(terms: Numbers) -> list[int]:
    """The places of the terms that are shown, in order. A NaN counts as largest."""
    if terms.size <= MOST_TERMS:
        return list(range(terms.size))
    sizes = np.abs(terms)
    places = np.flatnonzero(sizes != 0)
    if places.size > LARGEST_TERMS + 1:
        places = places[np.argpartition(sizes[places], -LARGEST_TERMS)[-LARGEST_TERMS:]]
    return sorted(places.tolist())


def with_numbers(formula: str, spelt: Mapping[str, str], attrs: Mapping[str, Any]) -> str:
    """A formula with a number for each field. A field for any number of inputs gets them all."""

    def fill(match: re.Match[str]) -> str:
        if (text := spelt.get(match[1])) is None:
            several = [each for name, each in spelt.items() if name.rpartition("_")[0] == match[1]]
            return ", ".join(several) or str(attrs.get(match[1], match[1]))
        before, after = formula[: match.start()].rstrip()[-1:], formula[match.end() :].lstrip()[:1]
        if after in ("²", "³") and "e" in text:
            return f"({text})"
        is_free = before in "(,|[" and after not in ("²", "³", "*") and not text.endswith("j")
        return text if is_free else factor(text)

    return _FIELD.sub(fill, formula)


def _digits(work: Callable[..., Any], numbers: Sequence[Any], result: Any) -> Precision:
    with unobserved():
        try:
            return digits_for(work, numbers, result)
        except (OpError, ValueError, ArithmeticError):  # A kernel may refuse other numbers than the run's.
            return USUAL._replace(sign="→")
