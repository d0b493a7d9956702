"""How an experiment is declared, in its own file: as a method of `Trace`, as a button of the explorer, or both."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from flowlab.experiments.finding import Finding
from flowlab.experiments.forms import Setup
from flowlab.experiments.subjects import default_targets
from flowlab.explain.runs.recorded import RecordedRun
from flowlab.scene.scene import Aside, Scene

MethodT = TypeVar("MethodT", bound=Callable[..., object])
Answer = Callable[[Setup], Finding | Aside]
Need = Callable[[RecordedRun, Scene], bool]


class Experiments:
    """The base of `Trace`, which holds the methods that experiments declare."""

    _recorded: RecordedRun


def trace_method(method: MethodT) -> MethodT:
    """Declare a method of `Trace`, with this function's name, signature and help."""
    method.__qualname__ = f"Trace.{method.__name__}"
    setattr(Experiments, method.__name__, method)
    return method


class Offer(NamedTuple):
    answer: Answer
    order: float
    needs: Need | None
    offline: bool


offers: dict[str, Offer] = {}


def button(
    name: str, *, order: float, needs: Need | None = None, offline: bool = False
) -> Callable[[Answer], Answer]:
    """Declare what a button does. Its label is the message `offers.NAME`, and it shows for a run with what it `needs`.

    A saved file prepares the answer of one that is `offline`.
    """

    def declare(answer: Answer) -> Answer:
        offers[name] = Offer(answer, order, needs, offline)
        return answer

    return declare


def has_target(recorded: RecordedRun, scene: Scene) -> bool:
    return bool(default_targets(recorded))


def has_gradients(recorded: RecordedRun, scene: Scene) -> bool:
    return bool(scene.steps) and any(target.dtype.is_floating for target in default_targets(recorded)[:1])
