"""How a number is written in every view."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np

MINUS = "−"
SIGNIFICANT_DIGITS = 4
MOST_DIGITS = 17  # They tell any two floats apart.
LONGEST_STRING = 24


def number(value: Any, digits: int = SIGNIFICANT_DIGITS) -> str:
    """A scalar for reading: so many significant digits, no trailing zeros, a true minus. Integers are exact."""
    if type(value) is not float:
        value = np.asarray(value).item()
    if isinstance(value, bytes) and not value.isascii():
        value = value.decode(errors="replace")  # Korean is no use to its reader as escapes.
    if isinstance(value, bytes | str):
        return shorten(repr(value), LONGEST_STRING)
    if isinstance(value, float):
        return _rounded(value, digits).replace("-", MINUS)
    if isinstance(value, complex):
        sign = MINUS if value.imag < 0 else "+"
        return f"{number(value.real, digits)}{sign}{number(abs(value.imag), digits)}j"
    return str(value).replace("-", MINUS)


def apart(values: Iterable[Any]) -> list[str]:
    """Scalars for the marks of an axis: with as many more digits as it takes for unequal ones to read so."""
    values = list(values)
    wanted = len({number(value, MOST_DIGITS) for value in values})
    readings = (
        [number(value, digits) for value in values] for digits in range(SIGNIFICANT_DIGITS, MOST_DIGITS + 1)
    )
    return next(texts for texts in readings if len(set(texts)) == wanted)


def exact(value: Any) -> str:
    """A scalar as Python reads it, with all the digits that its dtype holds."""
    scalar = np.asarray(value)
    return str(scalar[()]) if scalar.dtype.kind in "biufc" else repr(scalar.item())


def byte_size(count: int) -> str:
    """An amount of memory: "153.6 kB"."""
    power = min((len(str(count)) - 1) // 3, 4)
    return f"{number(count / 1000**power)} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"


def shorten(text: str, length: int) -> str:
    """The text, with its end replaced by an ellipsis if it is longer than `length`."""
    if len(text) <= length:
        return text
    return re.sub(r"….{0,5}$", "", text[: length - 1]) + "…"  # One ellipsis will do for "logits … xent".


def scientific(value: float, digits: int) -> str:
    """The digits that `number` keeps, as in "1.250e+01". 12321 keeps all five, since 12320 would look exact."""
    return f"{value:.{max(digits, 5 if 10_000 <= abs(value) < 100_000 else 0) - 1}e}"


def _rounded(value: float, digits: int) -> str:
    if value == 0:
        return "0"
    if not math.isfinite(value):
        return str(value)
    head, power = scientific(value, digits).split("e")
    head = head.rstrip("0").rstrip(".")
    return f"{Decimal(f'{head}e{power}'):f}" if -3 <= int(power) < 5 else f"{head}e{int(power)}"
