"""The moments at which a program is checked for silent mistakes. A check is declared by naming its moment:

    @when.planned
    def check_fetches(session: Session, plan: Plan, given: Sequence[Any]) -> None:
        ...

No moment comes with every run or every eager op. Those that can come in a loop pass once its line has been seen
a few times, unless they say "each".
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, Generic, ParamSpec, TypeVar

from flowlab.engine.backward import Backward
from flowlab.engine.context import context
from flowlab.engine.definition import OpDef
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.origins.calls import Call
from flowlab.engine.origins.stacks import Site
from flowlab.engine.planner import Plan
from flowlab.engine.run.session import Session
from flowlab.engine.state import Cell
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import Value
from flowlab.messages import Problem
from flowlab.mistakes import harmless
from flowlab.mistakes.links import Link

P = ParamSpec("P")
R = TypeVar("R")
NodeCheck = TypeVar("NodeCheck", bound=Callable[[Any], None])

_LOOKS_AT_A_LINE = 4  # Eager code repeats itself. After these, a line of a training loop is left alone.

# By a code object's id, an offset and a topic. Each code object is kept, so that its id stays its own.
_looks: dict[tuple[int, int, object], tuple[int, Site]] = {}


class Checklist(Generic[P]):
    """The checks of one moment. As a decorator, it takes one more."""

    def __init__(self) -> None:
        self._checks: list[Callable[P, Any]] = []

    def __call__(self, check: Callable[P, R]) -> Callable[P, R]:
        self._checks.append(harmless(check))
        return check

    def run(self, *args: P.args, **kwargs: P.kwargs) -> list[Any]:
        return [check(*args, **kwargs) for check in self._checks]

    def run_if_fresh(self, *args: P.args, **kwargs: P.kwargs) -> None:
        if is_fresh(context.call, self):
            self.run(*args, **kwargs)


# Building.
by_op: dict[OpDef, Checklist[[Node]]] = defaultdict(Checklist)
write_added: Checklist[[Operation]] = Checklist()  # Each op that changes something, as it joins a graph.
variable_made: Checklist[[Operand, Any]] = Checklist()  # Each whose `trainable` is a type or a string.
compared: Checklist[[Operand, Any]] = Checklist()  # Each `==` or `!=` of TensorFlow 1.
probabilities_taken: Checklist[[Tensor]] = Checklist()  # By a loss that was told to expect them.

# Datasets. A pass begins at the node that starts an iterator.
dataset_made: Checklist[[Link]] = Checklist()
pass_begins: Checklist[[Node, Link]] = Checklist()
eager_pass_begins: Checklist[[Node, Link]] = Checklist()

# Sessions and functions. A watcher is a generator, and costs nothing once it has returned.
planned: Checklist[[Session, Plan, Sequence[Any]]] = Checklist()  # With the new plan's first feeds.
each_run: Checklist[[Session, Plan]] = Checklist()  # Watchers, resumed before each run of a plan.
each_trace: Checklist[[Any, list[Problem]]] = Checklist()  # Watchers that yield while a function is traced.

# Training.
each_backward_pass: Checklist[[Backward]] = Checklist()
gradient_is_none: Checklist[[Backward]] = Checklist()
differentiated: Checklist[[Backward]] = Checklist()
first_step: Checklist[[Any, Sequence[Any]]] = Checklist()  # Of a Keras optimizer, on these variables.
scored: Checklist[[Any, Tensor, Tensor]] = Checklist()  # A metric is given labels and predictions.
each_metric_read: Checklist[[Any, Any]] = Checklist()  # With the variable that counts what it was given.
each_metric_reset: Checklist[[Any]] = Checklist()

# Each time that something goes wrong.
float_error: Checklist[[]] = Checklist()
spoiling: Checklist[[Cell, Value]] = Checklist()  # A variable is about to be huge, infinite or NaN.
failed: Checklist[[Exception, Call]] = Checklist()


def applied(*ops: OpDef) -> Callable[[NodeCheck], NodeCheck]:
    """A forward node of one of these ops joins a graph, or is computed at once if it has the trait "watched"."""

    def declare(check: NodeCheck) -> NodeCheck:
        for op in ops:
            by_op[op](check)
        return check

    return declare


def is_fresh(call: Call | None, topic: object) -> bool:
    """Whether the line of a call has been looked at only a few times, on this topic."""
    if call is None or not call.sites:
        return False
    site = call.sites[0]
    key = id(site[0]), site[1], topic
    looks = _looks[key][0] if key in _looks else 0
    if looks < _LOOKS_AT_A_LINE:
        _looks[key] = looks + 1, site
    return looks < _LOOKS_AT_A_LINE
