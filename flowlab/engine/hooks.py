"""Where later rooms add to the engine. `flowlab.wiring` sets every hook."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

if TYPE_CHECKING:
    from flowlab.engine.backward import Backward
    from flowlab.engine.graph import Graph
    from flowlab.engine.nodes import Node, Operation
    from flowlab.engine.origins.calls import Call
    from flowlab.engine.planner import Plan
    from flowlab.engine.run.session import Session
    from flowlab.engine.state import Cell
    from flowlab.engine.tensors import Tensor
    from flowlab.engine.values import Value
    from flowlab.messages import Problem


class Vocabulary(NamedTuple):
    """The few ops that the engine itself builds with."""

    add_n: Callable[[Sequence["Tensor"]], "Tensor"]
    ones_like: Callable[["Tensor"], "Tensor"]
    zeros_like: Callable[["Tensor"], "Tensor"]
    stack: Callable[[Sequence[Any]], "Tensor"]


class Displayed:
    """As a cell's last line, it shows what `traces.scenes.scene_of` says of it."""

    __slots__ = ()


class Saveable(Displayed):
    """It can also write that view to a file."""

    __slots__ = ()

    save: ClassVar[Callable[..., None]]


class Printable(Saveable):
    """It can also give a worksheet to print."""

    __slots__ = ()

    worksheet: ClassVar[Callable[..., Any]]


class Observer:
    """Hears of what a learner's program does, to explain its mistakes. This one does nothing."""

    def added(self, op: "Operation") -> None:
        """An operation joined a graph."""

    def computed(self, node: "Node") -> None:
        """An op with the trait "watched" was computed at once."""

    def took_probabilities(self, tensor: "Tensor") -> None:
        """A loss was given this tensor, and was told that it holds probabilities."""

    def compared(self, tensor: Any, other: Any) -> None:
        """TensorFlow 1's `==` or `!=` is asking whether a tensor and something else are one object."""

    def made_variable(self, variable: Any, trainable: Any) -> None:
        """A variable was made, with this for its second argument."""

    def planned(
        self, session: "Session", plan: "Plan", given: Sequence[Any] = ()
    ) -> Callable[[], bool] | None:
        """A session made a plan, for these first feeds.

        Return a function to have it called before each run, for as long as it gives True.
        """
        return None

    def first_step(self, optimizer: Any, variables: Sequence[Any]) -> None:
        """A Keras optimizer is about to change these variables for the first time."""

    def scored(self, metric: Any, labels: "Tensor", predictions: "Tensor") -> None:
        """A metric is comparing predictions with labels."""

    def read_metric(self, metric: Any, weight: Any) -> None:
        """A running mean is asked for its result. The variable `weight` counts what it has been given."""

    def reset_metric(self, metric: Any) -> None:
        """A running metric starts again."""

    def differentiated(self, backward: "Backward") -> None:
        """A learner asked for gradients, and this is what the backward pass found."""

    def tracing(self, function: Any, reasons: "list[Problem]") -> AbstractContextManager[None]:
        """Wraps each trace of a tf.function. Afterwards the new trace is `function.traces[-1]`."""
        return nullcontext()

    def float_error(self) -> None:
        """The kernel at work is dividing by zero, overflowing or making a NaN. Its result may still be finite."""

    def spoiling(self, cell: "Cell", new: "Value") -> None:
        """A variable is about to take a value that is huge, infinite or NaN."""

    def failed(self, error: Exception, call: "Call") -> None:
        """An error is leaving flowlab for the learner's code."""


def _no_attribute(owner: object, name: str) -> AttributeError:
    return AttributeError(f"{type(owner).__name__!r} object has no attribute {name!r}")


def _graph_name(thing: Any) -> str:
    return str(getattr(thing, "name", "tensor"))


vocabulary: Vocabulary
graph_def_of: Callable[["Graph", bool], Any]  # Given a graph, and whether to add shapes.
observer = Observer()
before_planning: list[Callable[["Session"], None]] = []  # Told when a session is asked for something new.
missing_attribute: Callable[[object, str], AttributeError] = _no_attribute  # Makes the error to raise.
name_of: Callable[[Any], str] = _graph_name  # The learner's name for a tensor, variable or node.
cell: int | None = None  # The number of the notebook cell that is running.
