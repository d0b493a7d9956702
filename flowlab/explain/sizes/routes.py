"""The route by which most of a gradient comes back to a tensor, and what each node on it multiplies it by.

Sizes are root mean squares, so the factors along a route multiply to the ratio of the sizes at its ends.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from flowlab.engine.backward import Backward
from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.explain.walks import makers
from flowlab.ops.variables.access import READ


def root_mean_square(arrays: Iterable[Array]) -> float:
    """Of all their elements together. Scaled first, because the square of a vanished gradient is 0."""
    magnitudes = [np.abs(each, dtype=np.float64) for each in arrays if each.size]
    largest = float(np.max([each.max() for each in magnitudes], initial=0))
    if not 0 < largest < math.inf:
        return largest
    squares = sum(float(np.square(each / largest).sum()) for each in magnitudes)
    return largest * math.sqrt(squares / sum(each.size for each in magnitudes))


class Hop(NamedTuple):
    """Back through `node`, from `output` to `tensor`. The factors are natural logarithms, which cannot underflow."""

    tensor: Tensor
    node: Node
    position: int
    output: Tensor
    passed: float  # From the output's gradient to this share of the tensor's.
    joined: float  # From this share to the sum of all the tensor's shares.


class Routes:
    """Of the tensors whose gradients are finite and not zero."""

    def __init__(self, backward: Backward, value: Callable[[Tensor], Array | None]) -> None:
        self.backward, self._value = backward, value
        self._sizes: dict[int, float] = {}
        self.made_by = makers(backward.nodes)
        self._hops: dict[int, Hop] = {}
        self._lengths: dict[int, int] = {}
        for node, _, shares in backward.visits:
            output = max(node.outputs, key=lambda each: _usable(self.size(each)))
            for position, share in shares.items() if _usable(self.size(output)) else ():
                tensor, size = node.inputs[position], self._size_of(share.value)
                if not (_usable(size) and _usable(self.size(tensor))):
                    continue
                before, here, after = map(math.log, (self.size(output), size, self.size(tensor)))
                if tensor.key not in self._hops or after - here < self._hops[tensor.key].joined:
                    self._hops[tensor.key] = Hop(tensor, node, position, output, here - before, after - here)
                    self._lengths[tensor.key] = self._lengths.get(output.key, 0) + 1

    def size(self, tensor: Tensor) -> float:
        """That of a forward tensor's gradient, or 0 if it has none."""
        return self._size_of(self.backward.totals.get(tensor.key))

    def pooled_size(self, tensors: Iterable[Tensor]) -> float | None:
        """That of several tensors' gradients together, or None if none was computed."""
        gradients = (self.backward.totals.get(each.key) for each in tensors)
        values = [x for each in gradients if each is not None and (x := self._value(each)) is not None]
        return root_mean_square(values) if values else None

    def to(self, tensor: Tensor) -> list[Hop]:
        """From the tensor on to the target, by the largest share at each fan-out."""
        route = []
        while hop := self._hops.get(tensor.key):
            route.append(hop)
            tensor = hop.output
        return route

    def longest(self, keys: Iterable[int] | None = None) -> list[Hop]:
        """The longest route to any tensor, or to any with one of these keys."""
        reached = [key for key in (self._hops if keys is None else keys) if key in self._hops]
        return self.to(self._hops[max(reached, key=self._lengths.__getitem__)].tensor) if reached else []

    def origin(self, tensor: Tensor) -> Tensor:
        """What a tensor is a read or a copy of."""
        while (node := self.made_by.get(tensor.key)) and (node.definition is READ or node.has("passes_on")):
            tensor = node.inputs[0]
        return tensor

    def maker(self, tensor: Tensor) -> Node | None:
        return self.made_by.get(self.origin(tensor).key)

    def _size_of(self, gradient: Tensor | None) -> float:
        if gradient is not None and gradient.key not in self._sizes:
            value = self._value(gradient)
            self._sizes[gradient.key] = root_mean_square([] if value is None else [value])
        return 0.0 if gradient is None else self._sizes[gradient.key]


def _usable(size: float) -> float:
    return size if size < math.inf else 0.0
