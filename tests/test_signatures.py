"""Every call that TensorFlow accepts must bind to the same parameters here, by position and by keyword."""

import importlib
import inspect
import pickle
import re
import runpy
from functools import reduce
from pathlib import Path

import pytest

from flowlab import v1, v2

RECORDED = Path(__file__).with_name("recorded")
recorder = runpy.run_path(str(RECORDED / "record.py"))

# A program gets these from other functions, and never builds or calls them itself.
INTERNAL = ("DType", "Operation", "Tensor", "Dataset", "Iterator", "SummaryWriter")
# Only a layer calls these, and by position. TensorFlow's own layers disagree about their parameters' names.
OVERRIDDEN = ("build", "call")
# Neither can change a result: every update locks, and there is no GPU.
INERT = ("use_locking", "use_gpu")


def recorded(dialect):
    for line in (RECORDED / dialect / "signatures.txt").read_text(encoding="utf-8").splitlines():
        name, _, listed = line.removesuffix(")").partition("(")
        yield name, listed.split(", ") if listed else []


def split(listed):
    """The names that can be given by position, every name's default, and the stars that take the rest."""
    stars = {
        word[:2] if word.startswith("**") else "*" for word in listed if word.startswith("*") and word != "*"
    }
    first_star = next((at for at, word in enumerate(listed) if word.startswith("*")), len(listed))
    defaults = {word.partition("=")[0]: word.partition("=")[2] for word in listed if not word.startswith("*")}
    return list(defaults)[:first_star], defaults, stars


def is_same_default(ours, theirs):
    """None and an object stand for "the usual", and one number for that number on each axis."""
    return (
        bool({ours, theirs} & {"None", recorder["OPAQUE"]})
        or set(theirs.strip("[]").split()) == {ours}
        or ours.removesuffix(".0") == theirs.removesuffix(".0")
    )


def differences(ours, theirs):
    (our_order, our_defaults, our_stars), (order, defaults, stars) = split(ours), split(theirs)
    for at, name in enumerate(order):
        if our_order[at : at + 1] != [name] and (at < len(our_order) or "*" not in our_stars):
            yield f"{name} is not argument {at + 1}"
    for name, default in defaults.items():
        ours = our_defaults.get(name)
        if ours is None and "**" not in our_stars:
            yield f"{name} is missing"
        elif default and ours == "":
            yield f"{name} is required"
        elif not default and ours not in (None, "", "None"):
            yield f"{name} is {ours} by default, and should have none"
        elif default and ours and name not in INERT and not is_same_default(ours, default):
            yield f"{name} is {ours} by default, not {default}"
    if not stars:
        yield from (f"{name} is extra" for name in our_defaults.keys() - defaults if not our_defaults[name])


@pytest.mark.parametrize("dialect", ["v1", "v2"])
def test_every_signature_takes_what_tensorflows_takes(dialect):
    tf = importlib.import_module(f"flowlab.{dialect}")
    found = {
        name: list(differences(ours, theirs))
        for name, theirs in recorded(dialect)
        if name.rpartition(".")[2] not in INTERNAL + OVERRIDDEN
        and (ours := recorder["parameters"](tf, name)) is not None
    }
    assert len(found) > 900
    assert {name: faults for name, faults in found.items() if faults} == {}


def functions(dialect):
    tf = importlib.import_module(f"flowlab.{dialect}")
    for name, _ in recorded(dialect):
        _, *path, last = name.split(".")
        owner = reduce(lambda owner, word: getattr(owner, word, None), path, tf)
        function = getattr(owner, last, None) if inspect.ismodule(owner) else None
        if inspect.isfunction(function) and function.__module__.startswith("flowlab."):
            yield name, function


@pytest.mark.parametrize("dialect", ["v1", "v2"])
def test_a_function_goes_by_its_public_name_and_can_be_pickled(dialect):
    found = dict(functions(dialect))
    assert len(found) > 200
    assert [name for name, each in found.items() if each.__name__ != name.rpartition(".")[2]] == []
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize("dialect", ["v1", "v2"])
def test_help_speaks_of_no_parameter_that_only_the_other_dialect_has(dialect):
    def strangers(function):
        own, inner = (inspect.signature(each).parameters for each in (function, inspect.unwrap(function)))
        return set(re.findall(r"`(\w+)`", function.__doc__ or "")) & (inner.keys() - own.keys())

    assert {name: strangers(each) for name, each in functions(dialect) if strangers(each)} == {}


@pytest.mark.parametrize(
    ("error", "missing", "call"),
    [
        (TypeError, "dimension", lambda x: v1.arg_max(x)),
        (TypeError, "dimension", lambda x: v1.arg_min(x)),
        (TypeError, "padding", lambda x: v1.nn.pool(x, [1], "MAX")),
        (ValueError, "padding", lambda x: v1.nn.convolution(x, x)),
        (TypeError, "axis", lambda x: v2.expand_dims(x)),
    ],
)
def test_an_argument_that_one_dialect_requires_gets_no_default_from_the_other(error, missing, call):
    with v1.Graph().as_default(), pytest.raises(error, match=missing):
        call([[[1.0]]])
