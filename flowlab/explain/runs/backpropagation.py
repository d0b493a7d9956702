"""A backward pass that leaves no mark: its nodes go into a graph of their own, or are computed at once."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from flowlab.engine.backward import backpropagate
from flowlab.engine.context import overriding
from flowlab.engine.nodes import Node
from flowlab.engine.primitives import PLACEHOLDER
from flowlab.engine.slices import SlicedGradient
from flowlab.engine.state import State
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import EagerTensor, SymbolicTensor, Tensor
from flowlab.engine.values import Array, Value, settled
from flowlab.explain.runs.rerunning import rerun, unobserved
from flowlab.explain.runs.results import array_in


class Scratch(Subgraph):
    """Like a function's graph, it captures the tensors that it needs and adds nothing beside them."""

    def __init__(self) -> None:
        super().__init__("experiment", None, is_function=True)

    def _reach(self, tensor: Tensor) -> Tensor:
        return tensor

    @property
    def made(self) -> list[Node]:
        return [op for op in self.operations if op.definition is not PLACEHOLDER]

    def evaluate(self, arguments: Sequence[Value], outside: Mapping[int, Value]) -> dict[int, Value]:
        """All the values that follow from those of its parameters and captures, by key."""
        given = {each.key: value for each, value in zip(self.parameters, arguments, strict=True)}
        for each in self.captures:
            if each.key in outside:
                given[each.key] = outside[each.key]
            elif isinstance(each.captured, EagerTensor):
                given[each.key] = each.captured.value
        return rerun(self.made, given, State()).checked()


def computed(
    build: Callable[[], Sequence[Tensor | None]], outside: Mapping[int, Value]
) -> list[Tensor | None]:
    """What some code for a graph gives, as eager tensors. `outside` has the values of the symbolic ones it uses."""
    scratch = Scratch()
    with scratch.building():
        built = [None if each is None else scratch.admit(each.as_tensor()) for each in build()]
    values = scratch.evaluate((), outside)
    return [None if each is None else EagerTensor(values[each.key], each.dtype) for each in built]


class EveryOp(list[Node]):
    """A tape that keeps every op, watched or not."""

    record = list.append


class Backpropagation:
    """The pass back from `targets` over some recorded nodes. `run` gives it numbers, as often as wanted."""

    def __init__(
        self,
        nodes: Sequence[Node],
        targets: Sequence[Tensor],
        sources: Sequence[Tensor],
        stops: Sequence[Tensor] = (),
    ) -> None:
        self._problem = nodes, targets, sources
        self._stops = stops
        self._scratch: Scratch | None = None
        self.values: dict[int, Value] = {}
        self.made: Sequence[Node] = ()
        if isinstance(targets[0], SymbolicTensor):
            scratch = self._scratch = Scratch()
            with unobserved(), scratch.building():
                seeds = [scratch.add_parameter("seed", each.dtype, each.dims) for each in targets]
                self.backward = backpropagate(*self._problem, seeds, stops)
            self.made = scratch.made

    def run(self, seeds: Sequence[Array], forward: Mapping[int, Value]) -> "Backpropagation":
        """Start from these gradients of the targets. `forward` has the recorded values by their tensors' keys."""
        pairs = list(zip(seeds, self._problem[1], strict=True))
        starts = [EagerTensor(settled(np.asarray(seed, y.dtype.storage)), y.dtype) for seed, y in pairs]
        if self._scratch is not None:
            self.values = self._scratch.evaluate([each.value for each in starts], forward)
            return self
        self.made = heard = EveryOp()
        with unobserved(), overriding(tapes=(heard,)):
            self.backward = backpropagate(*self._problem, starts, self._stops)
        return self

    def raw(self, tensor: Tensor) -> Value:
        if isinstance(tensor, SlicedGradient):
            return tensor.array(self.value)
        return tensor.value if isinstance(tensor, EagerTensor) else self.values.get(tensor.key)

    def value(self, tensor: Tensor | None) -> Array | None:
        return None if tensor is None else array_in(self.raw(tensor))

    def gradient(self, tensor: Tensor) -> Array | None:
        """The whole gradient of a forward tensor, or None if none reaches it."""
        return self.value(self.backward.totals.get(tensor.key))
