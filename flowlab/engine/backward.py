"""The backward pass, for graphs and tapes alike.

Start with a gradient of 1 at each target, and visit the nodes in reverse. Each node turns the gradient of
its output into a share for each input, and an input that several nodes used adds its shares up.
Rules are written with ops, so in a graph this builds more nodes, and computes nothing.
The share that a look-up gives its table is a `SlicedGradient`, which holds only the rows that were looked up.
"""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from flowlab.engine import dtypes, hooks, shapes
from flowlab.engine.context import context, overriding
from flowlab.engine.gradient_rules import Blocked, Joint, Share
from flowlab.engine.modes import op_scope
from flowlab.engine.nodes import GradientTag, Node, Operation
from flowlab.engine.tensors import SymbolicTensor, Tensor
from flowlab.messages import fail


class Visit(NamedTuple):
    """Going back through one node."""

    node: Node
    upstreams: list[Tensor | None]  # The gradient of each of its outputs.
    shares: dict[int, Share]  # What each of its inputs gets, by position.


@dataclass(eq=False)
class Backward:
    """What a backward pass did, kept so that it can be stepped through. Tensors are looked up by their `key`."""

    nodes: Sequence[Node]
    targets: Sequence[Tensor]
    sources: Sequence[Tensor]
    stops: Sequence[Tensor]
    seeds: dict[int, Tensor] = field(default_factory=dict)
    visits: list[Visit] = field(default_factory=list)
    shares: dict[int, list[Tensor]] = field(default_factory=dict)  # In the order they arrived.
    totals: dict[int, Tensor] = field(default_factory=dict)
    gradients: list[Tensor | None] = field(default_factory=list)  # Of each source. None: no path carries one.

    def total(self, tensor: Tensor) -> Tensor | None:
        """The tensor's whole gradient. Ask only after every node that uses it has been visited."""
        shares = self.shares.get(tensor.key)
        if shares and tensor.key not in self.totals:
            context.gradient_of = GradientTag("sum", tensor)
            self.totals[tensor.key] = shares[0] if len(shares) == 1 else hooks.vocabulary.add_n(shares)
        return self.totals.get(tensor.key)


def backpropagate(
    nodes: Sequence[Node],
    targets: Sequence[Tensor],
    sources: Sequence[Tensor],
    seeds: Sequence[Tensor | None],
    stops: Sequence[Tensor] = (),
) -> Backward:
    """The gradient of the targets' sum for each source. `nodes` come oldest first."""
    backward = Backward(nodes, targets, sources, stops)
    varying = depending_on(sources, nodes, stops)
    stopped = {tensor.key for tensor in stops}
    with overriding(gradient_of=None):
        for target, seed in zip(targets, seeds, strict=True):
            if target.key in varying:
                context.gradient_of = GradientTag("seed", target)
                backward.seeds[target.key] = hooks.vocabulary.ones_like(target) if seed is None else seed
                backward.shares.setdefault(target.key, []).append(backward.seeds[target.key])

        for node in reversed(nodes):
            wanted = [tensor.key in varying for tensor in node.inputs]
            if not any(wanted):
                continue
            upstreams = [None if y.key in stopped else backward.total(y) for y in node.outputs]
            if all(upstream is None for upstream in upstreams):
                continue
            with _scope_for(node):
                shares = _shares(node, upstreams, wanted)
            backward.visits.append(Visit(node, upstreams, shares))
            for index, share in shares.items():
                _learn_shape(share.value, node.inputs[index])
                backward.shares.setdefault(node.inputs[index].key, []).append(share.value)

        backward.gradients = [backward.total(source) for source in sources]
    return backward


def depending_on(sources: Iterable[Tensor], nodes: Iterable[Node], stops: Iterable[Tensor] = ()) -> set[int]:
    """The keys of the tensors that vary smoothly with a source. No other gradient is worth building."""
    varying = {source.key for source in sources if can_have_gradient(source)}
    stopped = {tensor.key for tensor in stops}
    for node in nodes:
        rule = node.definition.gradient
        if isinstance(rule, Blocked) and not rule.raises:
            continue
        if not varying.isdisjoint([tensor.key for tensor in node.inputs]):
            varying.update(
                [out.key for out in node.outputs if can_have_gradient(out) and out.key not in stopped]
            )
    return varying


def can_have_gradient(tensor: Tensor) -> bool:
    return tensor.dtype.is_floating or tensor.dtype is dtypes.variant


def _shares(node: Node, upstreams: list[Tensor | None], wanted: list[bool]) -> dict[int, Share]:
    """Ask the node's own rule for the share of each wanted input."""
    gradient = node.definition.gradient
    if isinstance(gradient, Blocked):
        raise fail(LookupError, "gradients.no_rule", node=node, type=node.type)
    if isinstance(gradient, Joint):
        context.gradient_of = GradientTag("share", node)
        return gradient.shares(upstreams, node, wanted)
    shares = {}
    for index, rule in enumerate(gradient):
        if rule is not None and wanted[index] and upstreams[0] is not None:
            context.gradient_of = GradientTag("share", node, index)
            if (share := rule.share(upstreams[0], node, index)) is not None:
                shares[index] = share
    return shares


def _scope_for(node: Node) -> AbstractContextManager[Any]:
    return op_scope(None, f"{node.name}_grad") if isinstance(node, Operation) else nullcontext()


def _learn_shape(gradient: Tensor, tensor: Tensor) -> None:
    """A gradient has its tensor's shape, even where the shape rules cannot tell."""
    if isinstance(gradient, SymbolicTensor) and shapes.compatible(gradient.dims, tensor.dims):
        gradient.dims = shapes.merged(gradient.dims, tensor.dims)
