"""How many digits an equation needs in order to be true as it is printed."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine.values import Array
from flowlab.scene.numbers import MOST_DIGITS, SIGNIFICANT_DIGITS, scientific
from flowlab.scene.values import is_written_out

MOST_IN_ARRAY = 6  # A grid has no room for more.
NOISE = 1e-13  # Of working an equation out in float64, as a fraction of its numbers.
NEAR = 0.01  # The most that rounding is blamed for, as a fraction of an equation's largest number.


class Precision(NamedTuple):
    """The significant digits of an equation's operands and of its result, and the sign between them."""

    operands: int = SIGNIFICANT_DIGITS
    result: int = SIGNIFICANT_DIGITS
    sign: str = "="  # "≈" where no digits make it exact; "→" where it is not arithmetic, as in an overflow.


USUAL = Precision()


def digits_for(
    work: Callable[..., Any], operands: Sequence[Any], result: Any, least: int = SIGNIFICANT_DIGITS
) -> Precision:
    """The fewest digits at which `work`, given the printed operands, gives the printed result.

    One number must come out to its last digit, and an array's to within 1 in that digit. A result that differs
    from an operand may not be printed as that operand. The result gets at least `least` digits.
    """
    arrays = [np.asarray(each) for each in (*operands, result)]
    if not all(each.dtype.kind in "biuf" and is_written_out(each) for each in arrays):
        return USUAL
    *given, answer = arrays
    most = MOST_IN_ARRAY if answer.size > 1 else MOST_DIGITS
    with np.errstate(all="ignore"):
        exact = np.reshape(work(*(each.astype(np.float64) for each in given)), answer.shape)
        size = max(
            float(np.abs(each, dtype=float).max(initial=0, where=np.isfinite(each))) for each in arrays
        )
        for shown in range(least, most + 1):
            printed = _printed(answer, shown)
            slack = _slack(answer, shown, NOISE * size)
            for digits in range(shown, most + 1):
                typed = [_printed(each, digits) for each in given]
                worked = np.reshape(work(*typed), answer.shape).astype(np.float64)
                if not _within(worked, printed, np.minimum(slack, _slack(worked, shown, np.inf))):
                    continue
                if not any(_hides_change(work, typed, at, printed) for at in range(len(typed))):
                    return Precision(digits, shown)
                break
            if not _within(exact, printed, slack * 10):
                break  # These digits are the dtype's rounding already.
        is_near = _within(exact, answer.astype(np.float64), NEAR * size)
    apart = (digits_apart(each, answer) for each in given if each.shape == answer.shape)
    digits = min(max(apart, default=least), most) if is_near else least
    return Precision(digits, digits, "≈" if is_near else "→")


def digits_apart(first: Array, second: Array) -> int:
    """The fewest digits that show two values to differ, if they do."""
    are_short_floats = all(each.dtype.kind == "f" and is_written_out(each) for each in (first, second))
    if are_short_floats and first.shape == second.shape:
        for digits in range(SIGNIFICANT_DIGITS, MOST_DIGITS + 1):
            if not np.array_equal(_printed(first, digits), _printed(second, digits), equal_nan=True):
                return digits
    return SIGNIFICANT_DIGITS


def added(*terms: Array) -> Any:
    return sum(terms)


def _hides_change(work: Callable[..., Any], operands: list[Array], position: int, printed: Array) -> bool:
    """As in 2.031 − 0.0003 = 2.031. One changed element is enough to show that an array changed."""
    operand, tiny = operands[position], 2 * np.abs(np.spacing(printed))
    if operand.shape not in ((), printed.shape) or not (np.abs(operand) == np.abs(printed)).all():
        return False
    worked, without, mirrored = (
        np.reshape(work(*operands[:position], operand * times, *operands[position + 1 :]), printed.shape)
        * 1.0
        for times in (1, 0, -1)
    )
    # In 1 + 1e−20, the other term is too small even for the float64 that works it out.
    is_swallowed = (without != 0) & (np.abs(without) <= tiny) & (np.abs(mirrored + worked) <= tiny)
    return bool(is_swallowed.any()) or not _within(worked, printed, tiny)


def _within(first: Array, second: Array, slack: Any) -> bool:
    is_same = (first == second) | (np.isnan(first) & np.isnan(second))
    return bool((is_same | (np.isfinite(second) & (np.abs(first - second) <= slack))).all())


def _printed(array: Array, digits: int) -> Array:
    """The numbers that a reader sees."""
    if array.dtype.kind != "f":
        return array.astype(np.float64)
    return np.reshape([float(scientific(each, digits)) for each in array.ravel().tolist()], array.shape)


def _slack(array: Array, digits: int, at_zero: float) -> Array:
    """How far from each printed number a calculator may land. An integer is exact."""
    if array.dtype.kind != "f":
        return NOISE * np.abs(array, dtype=float)
    parts = (scientific(each, digits).lstrip("-").partition("e") for each in array.ravel().tolist())
    last_place = np.reshape(
        [10.0 ** (int(power or 0) - len(head) + 2) for head, _, power in parts], array.shape
    )
    slack = last_place * (1 if array.size > 1 else 0.5) + NOISE * np.abs(array, dtype=float)
    return np.where(array == 0, at_zero, slack)
