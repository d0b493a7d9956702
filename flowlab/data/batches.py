"""What is known of a batch before any is made: its shape, and what pads it."""

from typing import Any

from flowlab.data.elements import each
from flowlab.eager.specs import TensorSpec
from flowlab.engine import dtypes, shapes
from flowlab.engine.dispatch import convert
from flowlab.engine.tensor_shape import as_dims
from flowlab.engine.tensors import Tensor
from flowlab.messages import fail
from flowlab.ops.shape_rules import known_int


def batched_spec(element_spec: Any, batch_size: Any, drop_remainder: bool) -> Any:
    size = known_int(batch_size) if isinstance(batch_size, Tensor) else batch_size
    rows = size if drop_remainder else None  # Or the last batch may be smaller.
    return each(
        lambda spec: TensorSpec(None if spec.dims is None else (rows, *spec.dims), spec.dtype), element_spec
    )


def padded_spec(spec: TensorSpec, shape: Any) -> TensorSpec:
    dims = as_dims(
        [None if size == -1 else size for size in shape] if isinstance(shape, list | tuple) else shape
    )
    if dims is None or (spec.dims is not None and len(dims) != len(spec.dims)):
        raise fail(ValueError, "data.padded_shapes", shape=shapes.spell(spec.dims), padded=shapes.spell(dims))
    return TensorSpec(dims, spec.dtype)


def padding_for(spec: TensorSpec, value: Any) -> Tensor:
    if value is None:
        value = "" if spec.dtype is dtypes.string else spec.dtype.storage.type(0)
    return convert(value, spec.dtype)
