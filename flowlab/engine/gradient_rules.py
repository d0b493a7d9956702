"""The forms in which an op states its gradient. Rules are written with ops, so gradients are nodes too.

In a rule's formula, `{g}` is the gradient that arrives from upstream; inputs and `{out}` are as in the op's own.
A look-up's gradient arrives as slices. A rule is given the whole tensor instead, unless it `takes_slices`.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from flowlab.engine.nodes import Node
    from flowlab.engine.tensors import Tensor


class Share(NamedTuple):
    """The part of an input's gradient that comes back through one node."""

    value: "Tensor"
    local: "Tensor | float | None" = None  # An elementwise op's local derivative.
    product: "Tensor | None" = None  # Upstream × local, before it was summed over a broadcast.


class Rule(Protocol):
    """The gradient for one input of an op with one output."""

    @property
    def formula(self) -> "str | Callable[[Node], str]": ...

    def share(self, upstream: "Tensor", node: "Node", index: int) -> Share | None: ...


class Pullback(NamedTuple):
    """A vector-Jacobian product: `pull(upstream, *inputs, out, **attrs)` is the input's gradient."""

    formula: "str | Callable[[Node], str]"
    pull: Callable[..., "Tensor | None"]
    takes_slices: bool = False

    def share(self, upstream: "Tensor", node: "Node", index: int) -> Share | None:
        given = upstream if self.takes_slices else upstream.as_tensor()
        value = self.pull(given, *node.inputs, node.outputs[0], **node.attrs)
        return None if value is None else Share(value)


class Joint(NamedTuple):
    """One rule for all inputs, for an op with many inputs or outputs.

    `pull(upstreams, node, wanted)` gets a gradient or None for each output, and whether each input's is wanted.
    It returns a gradient or None for each input.
    """

    formula: str
    pull: Callable[[Sequence[Any], "Node", Sequence[bool]], Sequence["Tensor | None"]]
    takes_slices: bool = False

    def shares(
        self, upstreams: Sequence["Tensor | None"], node: "Node", wanted: Sequence[bool]
    ) -> dict[int, Share]:
        given = [g if g is None or self.takes_slices else g.as_tensor() for g in upstreams]
        values = enumerate(self.pull(given, node, wanted))
        return {index: Share(value) for index, value in values if value is not None and wanted[index]}


class Blocked(NamedTuple):
    """No gradient passes this op. `reason` is the key of the sentence that says why."""

    reason: str
    raises: bool = False  # True where a derivative exists but we have no rule, so that None would mislead.


# A list has a rule for each input, or None for an input that has no gradient, such as an index.
Gradient = list[Rule | None] | Joint | Blocked

NO_INPUTS = Blocked("blocked.no_inputs")
DISCRETE = Blocked("blocked.discrete")
SHAPE_ONLY = Blocked("blocked.shape_only")
STATE_CHANGE = Blocked("blocked.state_change")
STOPPED = Blocked("blocked.stopped")
RANDOM = Blocked("blocked.random")
NO_RULE = Blocked("blocked.no_rule", raises=True)


def gradient_formula(node: "Node", position: int) -> str:
    """That of the rule for one input: a local derivative, or a whole vector-Jacobian product. "" if it has none."""
    gradient = node.definition.gradient
    rule = gradient[position] if isinstance(gradient, list) else gradient
    if rule is None or isinstance(rule, Blocked):
        return ""
    return rule.formula if isinstance(rule.formula, str) else rule.formula(node)
