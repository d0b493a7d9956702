"""An op's kernel and gradient rule, tried on other values than a run gave them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from flowlab.engine.dtypes import as_dtype, variant
from flowlab.engine.element_rule import Numbers, Site
from flowlab.engine.gradient_rules import Joint, Share
from flowlab.engine.nodes import Node
from flowlab.engine.state import Cell
from flowlab.engine.tensors import EagerTensor
from flowlab.engine.values import settled


def computed(site: Site, instead: Mapping[int, Numbers]) -> Numbers:
    """The output, had some inputs held other values."""
    node, values = site.node, []
    for position, tensor in enumerate(node.inputs):
        value = settled(np.asarray(instead.get(position, site.inputs[position])))
        values.append(value if tensor.variable is None else Cell(tensor, value))
    result = node.definition.kernel(*values, **node.attrs)
    return np.asarray(result[site.which] if node.definition.many_outputs else result)


def pulled(site: Site, upstream: Numbers, positions: Sequence[int]) -> dict[int, Numbers]:
    """The shares of some inputs in this gradient of the output."""
    node = Node(site.node.definition, list(map(_tensor, site.inputs)), site.node.attrs)
    node.outputs = list(map(_tensor, site.outputs))
    given, rules = _tensor(upstream), node.definition.gradient
    shares: Mapping[int, Share | None] = {}
    if isinstance(rules, Joint):
        upstreams = [given if each == site.which else None for each in range(len(node.outputs))]
        shares = rules.shares(upstreams, node, [each in positions for each in range(len(node.inputs))])
    elif isinstance(rules, list):
        shares = {
            at: rule.share(given, node, at) for at, rule in enumerate(rules) if rule and at in positions
        }
    found: dict[int, Any] = {at: share.value.as_tensor() for at, share in shares.items() if share is not None}
    return {at: each.value if each.dtype is variant else np.asarray(each) for at, each in found.items()}


def _tensor(array: Any) -> EagerTensor:
    if not isinstance(array, np.ndarray | np.generic):
        return EagerTensor(array, variant)
    return EagerTensor(settled(np.asarray(array)), as_dtype(array.dtype))
