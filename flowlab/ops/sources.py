"""Where values enter a graph: constants and placeholders."""

from typing import Any

import numpy as np

from flowlab.engine import dtypes, shapes
from flowlab.engine.definition import ANY, OpDef, Spec
from flowlab.engine.dispatch import convert, holds_tensors
from flowlab.engine.gradient_rules import Pullback
from flowlab.engine.modes import executing_eagerly
from flowlab.engine.primitives import CONST, PLACEHOLDER
from flowlab.engine.shapes import Dims
from flowlab.engine.tensor_shape import as_dims
from flowlab.engine.tensors import EagerTensor, HasValue, Operand, Tensor
from flowlab.engine.values import Array, settled, to_value
from flowlab.messages import fail
from flowlab.ops.element_rules.pointwise import ELEMENTWISE
from flowlab.ops.readings import reads
from flowlab.ops.shape_rules import require_shape


def constant(
    value: Any, dtype: Any = None, shape: Any = None, name: str = "Const", verify_shape: bool = False
) -> Tensor:
    """A tensor that always has this value. Given too few values for `shape`, the last one fills the rest."""
    eager = executing_eagerly()
    if isinstance(value, EagerTensor) and eager and dtype is None and shape is None:
        return value
    if isinstance(value, EagerTensor) and dtype is not None and value.dtype != dtype:
        wanted = dtypes.as_dtype(dtype).name
        raise fail(TypeError, "dispatch.not_that_dtype", tensor=value, has=value.dtype.name, wanted=wanted)
    if not isinstance(value, HasValue) and (
        isinstance(value, Operand) or (holds_tensors(value) and not eager)
    ):
        raise fail(TypeError, "ops.constant_of_tensor")
    array, dtype = to_value(value, None if dtype is None else dtypes.as_dtype(dtype), keep_width=eager)
    if shape is not None:
        array = _in_shape(array, as_dims(shape), exact=verify_shape, eager=eager)
    return CONST(value=array, dtype=dtype, name=name)


def _in_shape(array: Array, dims: Dims, *, exact: bool, eager: bool) -> Array:
    if not shapes.is_known(dims):
        raise fail(ValueError, "shapes.not_fully_known", shape=shapes.spell(dims))
    flat, count = np.reshape(array, -1), int(np.prod(dims))
    refused = (exact and array.shape != dims) or (eager and flat.size not in (1, count))
    if refused or (flat.size > count and array.shape != ()):
        error_class = TypeError if refused else ValueError
        raise fail(error_class, "ops.constant_shape", given=array.shape, shape=shapes.spell(dims))
    filled = np.pad(flat[:count], (0, max(count - flat.size, 0)), "edge" if flat.size else "constant")
    return settled(filled.reshape(dims))


def convert_to_tensor(
    value: Any,
    dtype: Any = None,
    name: str | None = None,
    preferred_dtype: Any = None,
    dtype_hint: Any = None,
) -> Tensor:
    """The value as a tensor. A hinted dtype is used only if the value fits it."""
    hint = dtype_hint or preferred_dtype
    if dtype is None and hint is not None:
        try:
            return convert(value, hint, name)
        except (TypeError, ValueError):
            pass
    return convert(value, dtype, name)


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Tensor:
    """A tensor whose value is fed to each run that needs it."""
    if executing_eagerly():
        raise fail(RuntimeError, "ops.eager_placeholder")
    return PLACEHOLDER(dtype=dtypes.as_dtype(dtype), shape=as_dims(shape), name=name)


def _default_spec(input: Tensor, *, shape: Dims) -> Spec:
    require_shape(input, shape)
    return input.dtype, shape


PLACEHOLDER_WITH_DEFAULT = OpDef(
    "PlaceholderWithDefault",
    {"input": ANY},
    kernel=lambda input, *, shape: input,
    infer=_default_spec,
    foresee=lambda input, *, shape: None,  # It is there to be fed, so nothing may rely on the default.
    gradient=[Pullback("{g}", lambda g, input, out, shape: g)],
    formula="{input}",
    symbol="default",
    elements=ELEMENTWISE,
).having("views")


def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """A placeholder that has the value of `input` when it is not fed."""
    return PLACEHOLDER_WITH_DEFAULT(input, shape=as_dims(shape), name=name)


@reads(PLACEHOLDER_WITH_DEFAULT.type)
def _read_with_default(input: Tensor, *, dtype: Any = None, shape: Dims = None, name: str) -> Tensor:
    return PLACEHOLDER_WITH_DEFAULT(input, shape=shape, name=name)
