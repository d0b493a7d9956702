"""Once a loop is unrolled, each slot's writer is known, so a TensorArray's reads become slices and stacks."""

from collections.abc import Sequence

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.values import settled
from flowlab.explain.places import PlacedNode, PlacedTensor
from flowlab.ops.arrays.gathering import GATHER
from flowlab.ops.arrays.joining import PACK
from flowlab.ops.control_flow.slots import COUNT
from flowlab.ops.control_flow.tensor_array import ALL, NEW, READ, WRITE
from flowlab.ops.identity import IDENTITY

SlotContent = tuple[PlacedTensor, int | None]  # The tensor in a slot, or the tensor and which of its rows.


def without_tensor_arrays(
    nodes: Sequence[PlacedNode], results: Sequence[PlacedTensor], decisions: list[PlacedTensor]
) -> list[PlacedNode]:
    """The indices relied on join `decisions`. An array stays if a slot was filled out of sight, or not at all."""
    arrays: dict[int, dict[int, SlotContent]] = {}
    plain: list[PlacedNode] = []
    for node in nodes:
        definition = node.definition
        slots = arrays.get(node.inputs[0].key) if node.inputs else None
        if definition is NEW:
            arrays[node.outputs[0].key] = {}
        elif definition is IDENTITY and slots is not None:
            arrays[node.outputs[0].key] = slots
        elif definition is WRITE:
            _, index, value = node.inputs
            rows = enumerate(index.value.tolist()) if index.dims else [(None, int(index.value))]
            arrays[node.outputs[0].key] = (slots or {}) | {slot: (value, row) for row, slot in rows}
            decisions.append(index)
        elif definition in (ALL, COUNT) and slots is not None:
            node = node.as_constant(node.outputs[0])
        elif definition is READ and slots:
            wanted = np.ravel(node.inputs[1].value).tolist()
            if wanted and all(slot in slots for slot in wanted):
                decisions.append(node.inputs[1])
                plain += _read(node, [slots[slot] for slot in wanted])
                continue
        plain.append(node)
    needed, kept = {each.key for each in results}, []
    for node in reversed(plain):
        is_flow = node.definition is IDENTITY and node.outputs[0].dtype is dtypes.variant
        is_plumbing = is_flow or node.definition in (NEW, WRITE, ALL)
        if not is_plumbing or node.outputs[0].key in needed:
            kept.append(node)
            needed.update(each.key for each in node.inputs)
    return kept[::-1]


def _read(node: PlacedNode, contents: Sequence[SlotContent]) -> list[PlacedNode]:
    (output,) = node.outputs
    if not node.inputs[1].dims:
        return [_element(node, contents[0], output)]
    parts, slices = [], []
    for at, (tensor, row) in enumerate(contents):
        if row is not None:
            part = PlacedTensor(output, settled(output.value[at, ...]), node.place)
            slices.append(_element(node, (tensor, row), part))
        parts.append(tensor if row is None else part)
    return [*slices, node.instead(PACK, parts, output, axis=0)]


def _element(node: PlacedNode, content: SlotContent, output: PlacedTensor) -> PlacedNode:
    tensor, row = content
    if row is None:
        return node.instead(IDENTITY, [tensor], output)
    return node.instead(GATHER, [tensor, node.index(row), node.index(0)], output, batch_dims=0)
