"""Checks on the plain Python arguments of ops, layers and optimizers."""

from numbers import Real
from typing import Any, TypeVar

from flowlab.messages import fail

Given = TypeVar("Given")


def check_choice(argument: str, given: Given, *choices: Any, error: type[Exception] = ValueError) -> Given:
    """The argument, if it is one of these."""
    if given not in choices:
        listed = ", ".join(f"`{choice!r}`" for choice in choices)
        raise fail(error, "nn.choice", argument=argument, given=repr(given), choices=listed)
    return given


def check_positive(**numbers: Any) -> None:
    for argument, number in numbers.items():
        if number <= 0:
            raise fail(ValueError, "nn.positive", argument=argument, given=number)


def check_within(low: float | None, high: float | None, **numbers: Any) -> None:
    """Check the plain numbers among these. A tensor's value is not known yet."""
    for argument, number in numbers.items():
        if isinstance(number, Real) and low is not None and float(number) < low:
            raise fail(ValueError, "nn.at_least", argument=argument, given=number, limit=low)
        if isinstance(number, Real) and high is not None and float(number) > high:
            raise fail(ValueError, "nn.at_most", argument=argument, given=number, limit=high)


def check_given(**arguments: Any) -> None:
    for argument, value in arguments.items():
        if value is None:
            raise fail(ValueError, "nn.missing", argument=argument)


def check_unused(**arguments: Any) -> None:
    """Refuse the options of TensorFlow's that flowlab lacks, when they are switched on."""
    for argument, value in arguments.items():
        if value is not None and value is not False:
            raise fail(NotImplementedError, "nn.unsupported", argument=argument)


def either(new_name: str, new: Any, old_name: str, old: Any) -> Any:
    """An argument that TensorFlow renamed, under whichever name it was given."""
    if new is not None and old is not None:
        raise fail(ValueError, "arrays.both_names", new=new_name, old=old_name)
    return old if new is None else new
