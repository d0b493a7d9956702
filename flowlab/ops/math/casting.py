"""Changing a tensor's dtype. Nothing else does: ops never promote."""

from typing import Any

from flowlab.engine import dtypes
from flowlab.engine.definition import ANY, OpDef
from flowlab.engine.dispatch import convert
from flowlab.engine.dtypes import DType
from flowlab.engine.errors import UnimplementedError
from flowlab.engine.gradient_rules import Pullback
from flowlab.engine.modes import op_scope
from flowlab.engine.slices import SlicedGradient, keeping_slices
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arguments import check_unused
from flowlab.ops.element_rules.pointwise import ELEMENTWISE
from flowlab.ops.readings import reads


def _cast(x: Array, *, DstT: DType) -> Array:
    if x.dtype.kind == "O" or DstT is dtypes.string:
        raise fail(UnimplementedError, "math.cast_string")
    return (x.real if x.dtype.kind == "c" and not DstT.is_complex else x).astype(DstT.storage)


def _inline_cast(x: Tensor, *, DstT: DType) -> str:
    plain = all(dtype.storage.kind in "biuf" for dtype in (x.dtype, DstT))
    return f"{{x}}.astype(np.{DstT.name})" if plain else ""


def _cast_back(g: Tensor, x: Tensor, out: Tensor, DstT: DType) -> Tensor:
    if isinstance(g, SlicedGradient):
        return SlicedGradient(g.slices.with_values(cast(g.slices.values, x.dtype)), x)
    return cast(g, x.dtype)


CAST = OpDef(
    "Cast",
    {"x": ANY},
    kernel=_cast,
    inline=_inline_cast,
    infer=lambda x, *, DstT: (DstT, x.dims),
    gradient=[Pullback("{g}", _cast_back, takes_slices=True)],
    formula="cast({x})",
    elements=ELEMENTWISE,
).having("passes_on")


@reads(CAST.type)
def _read_cast(x: Tensor, *, DstT: DType, Truncate: bool = False, name: str) -> Tensor:
    check_unused(Truncate=Truncate)
    return CAST(x, DstT=DstT, name=name)


@keeping_slices
def cast(x: Any, dtype: Any, name: str | None = None) -> Tensor:
    """The same numbers in another dtype. A float becomes an integer by dropping its fraction."""
    wanted = dtypes.as_dtype(dtype).base_dtype
    if isinstance(x, Operand):
        return x.as_tensor() if x.dtype.base_dtype is wanted else CAST(x, DstT=wanted, name=name)
    with op_scope(name, "Cast") as scope:
        tensor = convert(x, name="x")
        return tensor if tensor.dtype.base_dtype is wanted else CAST(tensor, DstT=wanted, name=scope)
