"""Dealing a tensor's rows into parts, and merging parts by row number."""

from collections.abc import Sequence
from typing import Any

from flowlab.engine import shapes
from flowlab.engine.definition import ANY, INDEX, UNTIED, OpDef, Spec
from flowlab.engine.gradient_rules import Joint
from flowlab.engine.nodes import Node
from flowlab.engine.shapes import Dims
from flowlab.engine.static_values import constant_value
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arrays.filled import blank
from flowlab.ops.arrays.gathering import check_range, gather
from flowlab.ops.arrays.joining import or_zeros
from flowlab.ops.arrays.reshaping import RESHAPE
from flowlab.ops.arrays.tiling import POSITIONS
from flowlab.ops.element_rules.linear import MOVED, Moved
from flowlab.ops.math.broadcasting import shape_of
from flowlab.ops.math.comparisons import EQUAL
from flowlab.ops.math.selection import SELECT_V2
from flowlab.ops.shape_rules import shape_error


def _row_dims(data: Tensor, labels: Tensor) -> Dims:
    """The shape of the slice of `data` that one element of `labels` is about."""
    if data.dims is None or labels.dims is None:
        return None
    if not shapes.compatible(data.dims[: len(labels.dims)], labels.dims):
        raise shape_error("indexing.prefix", data, labels)
    return data.dims[len(labels.dims) :]


def _partition_specs(data: Tensor, partitions: Tensor, *, num_partitions: int) -> list[Spec]:
    row = _row_dims(data, partitions)
    return [(data.dtype, None if row is None else (None, *row))] * num_partitions


def _partition(data: Array, partitions: Array, *, num_partitions: int) -> list[Array]:
    check_range(partitions, num_partitions)
    return [data[partitions == part] for part in range(num_partitions)]


def _partition_back(gradients: Sequence[Any], node: Node, wanted: Sequence[bool]) -> list[Tensor | None]:
    data, partitions = node.inputs
    origins = dynamic_partition(POSITIONS(shape_of(partitions)), partitions, len(gradients))
    return [RESHAPE(dynamic_stitch(origins, or_zeros(gradients, node.outputs)), shape_of(data)), None]


PARTITION = OpDef(
    "DynamicPartition",
    {"data": ANY, "partitions": INDEX},
    kernel=_partition,
    infer=_partition_specs,
    gradient=Joint("stitch({g})", _partition_back),
    formula="partition({data}, {partitions})",
    many_outputs=True,
    elements=MOVED,
)


def dynamic_partition(
    data: Any, partitions: Any, num_partitions: int, name: str | None = None
) -> list[Tensor]:
    """Deal the rows of `data` into parts: row i goes to part `partitions[i]`."""
    return list(PARTITION.node(data, partitions, num_partitions=num_partitions, name=name).outputs)


def _halves(inputs: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
    return inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]


def _stitch_spec(*inputs: Tensor) -> Spec:
    indices, data = _halves(inputs)
    row: Dims = None
    for labels, part in zip(indices, data, strict=True):
        own = _row_dims(part, labels)
        if not labels.dtype.is_integer or part.dtype.base_dtype is not data[0].dtype.base_dtype:
            raise fail(TypeError, "indexing.stitch")
        if not shapes.compatible(row, own):
            raise fail(ValueError, "indexing.stitch")
        row = shapes.merged(row, own)
    known = [value for value in map(constant_value, indices) if value is not None]
    length = max(int(value.max(initial=-1)) for value in known) + 1 if len(known) == len(indices) else None
    return data[0].dtype, None if row is None else (length, *row)


def _stitch(*inputs: Array) -> Array:
    indices, data = _halves(inputs)
    length, row = max(labels.max(initial=-1) for labels in indices) + 1, data[0].shape[indices[0].ndim :]
    merged = blank((length, *row), data[0])
    for labels, part in zip(indices, data, strict=True):
        check_range(labels, length)
        if part.shape != labels.shape + row:
            raise ValueError
        merged[labels, ...] = part
    return merged


def _stitch_back(gradients: Sequence[Any], node: Node, wanted: Sequence[bool]) -> list[Tensor | None]:
    """A row that a later one overwrote gets nothing. Stitching a number for each element shows which are left."""
    indices, data = _halves(node.inputs)
    numbers = [POSITIONS(shape_of(part)) * len(data) + place for place, part in enumerate(data)]
    left = STITCH(*indices, *numbers)
    shares = (
        SELECT_V2(EQUAL(gather(left, labels), own), gather(gradients[0], labels), 0)
        for labels, own in zip(indices, numbers, strict=True)
    )
    return [*[None] * len(indices), *shares]


STITCH: OpDef = OpDef(
    "DynamicStitch",
    {"*indices_then_data": UNTIED},
    kernel=_stitch,
    infer=_stitch_spec,
    gradient=Joint("gather({g}) × kept", _stitch_back),
    formula="stitch({indices_then_data})",
    elements=Moved(lambda site: slice(len(site.inputs) // 2, None)),
)


def dynamic_stitch(indices: Any, data: Any, name: str | None = None) -> Tensor:
    """Merge parts into one tensor: row i of `data[m]` becomes row `indices[m][i]`."""
    if len(indices) != len(data) or not len(data):
        raise fail(ValueError, "indexing.stitch")
    return STITCH(*indices, *data, name=name)
