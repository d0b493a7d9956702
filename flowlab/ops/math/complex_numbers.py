"""Complex numbers and their parts. No gradient passes through a complex tensor."""

from collections.abc import Callable
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import FLOATS, NUMBERS, OpDef
from flowlab.engine.dispatch import convert
from flowlab.engine.dtypes import DType
from flowlab.engine.gradient_rules import NO_RULE
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array, settled
from flowlab.ops.element_rules.pointwise import ELEMENTWISE
from flowlab.ops.elementwise import elementwise
from flowlab.ops.shape_rules import broadcast_dims


def complex_dtype(part: DType) -> DType:
    """The complex dtype that holds two of these."""
    return dtypes.as_dtype(np.result_type(part.storage, np.complex64))


def _complex(real: Array, imag: Array) -> Array:
    joined = np.empty(np.broadcast(real, imag).shape, np.result_type(real, np.complex64))
    joined.real, joined.imag = real, imag
    return settled(joined)


COMPLEX = OpDef(
    "Complex",
    {"real": FLOATS, "imag": FLOATS},
    kernel=_complex,
    infer=lambda real, imag: (complex_dtype(real.dtype), broadcast_dims(real, imag)),
    gradient=NO_RULE,
    formula="{real} + {imag} × i",
    symbol="complex",
    elements=ELEMENTWISE,
)


def _part(op_type: str, kernel: Callable[[Array], Array]) -> OpDef:
    word = op_type.lower()
    return OpDef(
        op_type,
        {"input": NUMBERS},
        kernel,
        lambda x: (x.dtype.real_dtype, x.dims),
        NO_RULE,
        f"{word}({{input}})",
        elements=ELEMENTWISE,
    )


REAL = _part("Real", np.real)
IMAG = _part("Imag", np.imag)
ANGLE = _part("Angle", lambda input: np.angle(input).astype(input.real.dtype))
CONJ = elementwise("Conj", np.conjugate, NO_RULE)


def make_complex(real: Any, imag: Any, name: str | None = None) -> Tensor:
    """The complex numbers with these real and imaginary parts."""
    return COMPLEX(real, imag, name=name)


def real(input: Any, name: str | None = None) -> Tensor:
    """The real part of each element."""
    input = convert(input, name="input")
    return REAL(input, name=name) if input.dtype.is_complex else input


def imag(input: Any, name: str | None = None) -> Tensor:
    """The imaginary part of each element."""
    return IMAG(input, name=name)


def angle(input: Any, name: str | None = None) -> Tensor:
    """Each element's angle from the positive real axis, in radians."""
    return ANGLE(input, name=name)


def conj(x: Any, name: str | None = None) -> Tensor:
    """Each element with its imaginary part negated."""
    x = convert(x, name="x")
    return CONJ(x, name=name) if x.dtype.is_complex else x
