"""The gradient of an elementwise op: upstream × local derivative, summed over any broadcast."""

import operator
from collections.abc import Callable
from typing import NamedTuple

from flowlab.engine.gradient_rules import Share
from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.ops.math.broadcasting import unbroadcast
from flowlab.ops.math.selection import SELECT_V2


class Slope(NamedTuple):
    """A local derivative: `derive(*inputs, out, **attrs)` gives a tensor or a number.

    A bool tensor is a slope of 1 or 0 that routes the gradient: where it is False, not even an infinity passes.
    """

    formula: str | Callable[[Node], str]
    derive: Callable[..., Tensor | float]
    times: Callable[[Tensor, Tensor], Tensor] = operator.mul  # How upstream is multiplied by it.

    def share(self, upstream: Tensor, node: Node, index: int) -> Share:
        local = self.derive(*node.inputs, node.outputs[0], **node.attrs)
        if isinstance(local, Tensor) or local != 1 or len(node.inputs) > 1:
            upstream = upstream.as_tensor()  # Slices pass only through a copy or a read.
        if not isinstance(local, Tensor):
            product = upstream if local == 1 else -upstream if local == -1 else upstream * local
        else:
            product = SELECT_V2(local, upstream, 0) if local.dtype.is_bool else self.times(upstream, local)
        return Share(unbroadcast(product, node.inputs[index], node.inputs), local, product)


def constant_slope(slope: float) -> Slope:
    return Slope(str(slope).replace("-", "−"), lambda *tensors, **attrs: slope)


def has_slopes(node: Node) -> bool:
    """Whether the node works element by element, and so states its gradient as local derivatives."""
    rules = node.definition.gradient
    return isinstance(rules, list) and all(each is None or isinstance(each, Slope) for each in rules)
