"""A tensor that is zero outside some rows, as the gradient of an embedding is, kept as those rows alone."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple, NoReturn, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from flowlab.engine import hooks, nest, shapes
from flowlab.engine.context import context
from flowlab.engine.dtypes import DType
from flowlab.engine.origins.calls import current_dialect
from flowlab.engine.static_values import constant_dims
from flowlab.engine.tensor_shape import TensorShape, shape_in
from flowlab.engine.tensors import Operand, Tensor, new_keys
from flowlab.messages import fail, say

Function = TypeVar("Function", bound=Callable[..., Any])


class IndexedSlices:
    """Some rows of a larger tensor: `values[i]` belongs in row `indices[i]`, and repeated rows add up.

    An op that is given one takes the whole tensor.
    """

    dense: ClassVar[Callable[["IndexedSlices"], Tensor]]  # Set by `ops`.

    def __init__(self, values: Any, indices: Any, dense_shape: Any = None) -> None:
        self.values, self.indices, self.dense_shape = values, indices, dense_shape

    @property
    def parts(self) -> list[Any]:
        return [self.values, self.indices, *([] if self.dense_shape is None else [self.dense_shape])]

    def with_values(self, values: Any) -> "IndexedSlices":
        return IndexedSlices(values, self.indices, self.dense_shape)

    @property
    def dtype(self) -> DType:
        dtype: DType = self.values.dtype
        return dtype

    @property
    def shape(self) -> TensorShape:
        is_computed = isinstance(self.dense_shape, Tensor)
        return shape_in(
            self.values.dialect, constant_dims(self.dense_shape) if is_computed else self.dense_shape
        )

    def learner_name(self) -> str:
        return hooks.name_of(self)

    def __getattr__(self, name: str) -> Any:
        if name in ("name", "op", "graph", "device"):
            return getattr(self.values, name)
        raise AttributeError(name if name.startswith("_") else say("slices.no_attribute", name=name))

    def __neg__(self) -> "IndexedSlices":
        return self.with_values(-self.values)

    def _refuse(self, *others: Any) -> NoReturn:
        raise fail(TypeError, "slices.no_arithmetic")

    def _leave_to_tensor(self, other: Any) -> Any:
        return NotImplemented if isinstance(other, Operand) else self._refuse()

    __add__ = __sub__ = __mul__ = __truediv__ = __pow__ = __matmul__ = _leave_to_tensor
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __getitem__ = _refuse

    def __repr__(self) -> str:
        shape = "" if self.dense_shape is None else f", dense_shape={self.dense_shape!s}"
        return f"IndexedSlices(indices={self.indices!s}, values={self.values!s}{shape})"


class IndexedSlicesValue(NamedTuple):
    """What a session gives for `IndexedSlices`."""

    values: Any
    indices: Any
    dense_shape: Any


class SlicedGradient(Tensor):
    """`IndexedSlices` inside a backward pass, where they stand for the whole gradient of one tensor."""

    def __init__(self, slices: IndexedSlices, of: Tensor) -> None:
        self.slices, self.of = slices, of
        self.dtype, self.dims, self.dialect = slices.dtype, of.dims, of.dialect
        self.call = context.call
        self.key = next(new_keys)

    def as_tensor(self) -> Tensor:
        whole = self.slices.dense()
        whole.dims = shapes.merged(whole.dims, self.dims)
        return whole

    def array(self, value_of: Callable[[Tensor], NDArray[Any] | None]) -> NDArray[Any] | None:
        """The whole gradient, worked out from the recorded values of its parts."""
        values, indices = value_of(self.slices.values), value_of(self.slices.indices)
        shape = self.dims if shapes.is_known(self.dims) else getattr(value_of(self.of), "shape", None)
        if values is None or indices is None or shape is None:
            return None
        whole = np.zeros(shape, values.dtype)
        np.add.at(whole, indices, values)
        return whole


def handed_out(gradients: Iterable[Tensor | None]) -> list[Any]:
    """Gradients as a learner gets them."""
    return [each.slices if isinstance(each, SlicedGradient) else each for each in gradients]


def keeping_slices(function: Function, *, in_v1: bool = True) -> Function:
    """Make a function of a tensor, its first argument, give slices for slices, by working on their values."""
    first = next(iter(inspect.signature(function).parameters))

    @functools.wraps(function)
    def on_values(*args: Any, **kwargs: Any) -> Any:
        given = args[0] if args else kwargs.get(first)
        if not isinstance(given, IndexedSlices) or not (in_v1 or current_dialect().modern):
            return function(*args, **kwargs)
        if not args:
            del kwargs[first]
        return given.with_values(function(given.values, *args[1:], **kwargs))

    return cast(Function, on_values)


def keeping_slices_in_v2(function: Function) -> Function:
    return keeping_slices(function, in_v1=False)


def flatten(structure: Any) -> list[Any]:
    """Like `nest.flatten`, with the parts of any `IndexedSlices` in their place."""
    leaves = nest.flatten(structure)
    return [part for leaf in leaves for part in (leaf.parts if isinstance(leaf, IndexedSlices) else [leaf])]


def pack(structure: Any, leaves: Iterable[Any], join: Callable[..., Any] = IndexedSlices) -> Any:
    """The reverse of `flatten`. `join` is given values, indices and a dense shape or None."""
    rest = iter(leaves)

    def refilled(leaf: Any) -> Any:
        if not isinstance(leaf, IndexedSlices):
            return next(rest)
        return join(next(rest), next(rest), None if leaf.dense_shape is None else next(rest))

    return nest.pack(structure, map(refilled, nest.flatten(structure)))
