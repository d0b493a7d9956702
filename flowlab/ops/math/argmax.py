"""Where the largest or the smallest element is."""

from typing import Any

from flowlab.engine import dtypes
from flowlab.engine.definition import BOOL, INDEX, REALS, OpDef, Spec
from flowlab.engine.dtypes import DType
from flowlab.engine.gradient_rules import DISCRETE
from flowlab.engine.static_values import constant_value
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.element_rules.axes import reduced
from flowlab.ops.element_rules.lanes import PlaceOfExtreme
from flowlab.ops.math.reductions import reduced_spec
from flowlab.ops.shape_rules import require_scalars


def _place_spec(input: Tensor, dimension: Tensor, *, output_type: DType) -> Spec:
    require_scalars(dimension)
    axis = constant_value(dimension)
    if axis is None:
        return output_type, (None,) * (input.ndim - 1) if input.ndim else None
    return output_type, reduced_spec(input, axis=(int(axis),), keepdims=False)[1]


def _place_of(op_type: str) -> OpDef:
    word = op_type.lower()

    def kernel(input: Array, dimension: Array, *, output_type: DType) -> Array:
        if not input.ndim:
            raise ValueError
        places: Array = getattr(input, word)(dimension).astype(output_type.storage, copy=False)
        return places

    takes = REALS._replace(dtypes=REALS.dtypes | BOOL.dtypes)
    return OpDef(
        op_type,
        {"input": takes, "dimension": INDEX},
        kernel,
        _place_spec,
        DISCRETE,
        f"{word}({{input}})",
        elements=PlaceOfExtreme(lambda site: [site.inputs[1].item()], largest=word == "argmax"),
        axes=reduced,
        defaults={"output_type": dtypes.int64},
    ).having("portable")


ARG_MAX = _place_of("ArgMax")
ARG_MIN = _place_of("ArgMin")


def argmax(input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None) -> Tensor:
    """Where along `axis` the largest element is. The axis is 0 unless given, and a tie goes to the first."""
    return ARG_MAX(input, 0 if axis is None else axis, output_type=index_dtype(output_type), name=name)


def argmin(input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None) -> Tensor:
    """Where along `axis` the smallest element is. The axis is 0 unless given, and a tie goes to the first."""
    return ARG_MIN(input, 0 if axis is None else axis, output_type=index_dtype(output_type), name=name)


def index_dtype(dtype: Any) -> DType:
    """A dtype that the learner chose for indices."""
    chosen = dtypes.as_dtype(dtype).base_dtype
    if not chosen.is_integer:
        raise fail(TypeError, "math.index_dtype", dtype=chosen.name)
    return chosen
