"""Changing part of a variable: the rows or elements that some indices pick."""

from collections.abc import Callable
from operator import setitem
from typing import Any

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.definition import ANY, INDEX, NUMBERS, VARIABLE, OpDef, Spec
from flowlab.engine.errors import OutOfRangeError
from flowlab.engine.gradient_rules import STATE_CHANGE
from flowlab.engine.kernels import screen
from flowlab.engine.origins.calls import public
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.state import Cell
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arrays.gathering import gather
from flowlab.ops.arrays.scattering import gather_nd
from flowlab.ops.element_rules.linear import Moved
from flowlab.ops.element_rules.structure import combined_into
from flowlab.ops.shape_rules import like_input
from flowlab.ops.variables.access import write


def _divide_at(whole: Array, places: Any, divisors: Array) -> None:
    """Integers are divided exactly, and rounded towards zero."""
    if whole.dtype.kind in "fc":
        np.divide.at(whole, places, divisors)
        return
    if not divisors.all():
        raise fail(ValueError, "math.integer_division_by_zero")
    signs, sizes = np.sign(whole), abs(whole)
    np.multiply.at(signs, places, np.sign(divisors))
    np.floor_divide.at(sizes, places, abs(divisors))
    whole[...] = signs * sizes


def _scatterer(type: str, sign: str, combine: Callable[..., None]) -> OpDef:
    """An op that combines `updates` into the variable. Repeated indices each have their effect, in turn."""
    by_coordinates, replaces = "Nd" in type, combine is setitem

    def scattered_spec(ref: Tensor, indices: Tensor, updates: Tensor) -> Spec:
        if ref.dims is not None and indices.dims is not None and (by_coordinates or updates.dims != ()):
            places = indices.dims[:-1] if by_coordinates else indices.dims
            depth = indices.dims[-1] if by_coordinates and indices.dims else 1
            wanted = None if depth is None else places + ref.dims[depth:]
            if not shapes.compatible(wanted, updates.dims):
                facts = {"wanted": shapes.spell(wanted), "given": shapes.spell(updates.dims)}
                raise fail(ValueError, "variables.scatter_shape", variable=ref, **facts)
        return like_input(ref)

    def scatter(ref: Cell, indices: Array, updates: Array) -> Array:
        places = tuple(np.moveaxis(indices, -1, 0)) if by_coordinates else (np.asarray(indices),)
        with ref.lock:
            new = np.array(ref.read())
            for along, size in zip(places, new.shape, strict=False):
                if (outside := np.extract((along < 0) | (along >= size), along)).size:
                    facts = {"index": outside[0], "last": size - 1}
                    raise fail(IndexError, "variables.scatter_range", variable=ref.handle, **facts)
            if updates.shape not in ((), places[0].shape + new.shape[len(places) :]):
                raise ValueError
            combine(new, places, updates)
            screen(ref, new)
            ref.value = new
        return new

    return OpDef(
        type,
        {"ref": VARIABLE, "indices": INDEX, "updates": ANY if replaces else NUMBERS},
        kernel=scatter,
        infer=scattered_spec,
        gradient=STATE_CHANGE,
        formula=f"{{ref}}[{{indices}}] {sign} {{updates}}",
        symbol=f"[ ]{sign}",
        elements=Moved(slice(0, None, 2)) if replaces else combined_into(by_coordinates=by_coordinates),
        traits=frozenset({"overwrites"} if replaces else ()),
        effect="writes",
    )


def _function(type: str, sign: str, combine: Callable[..., None], action: str) -> Callable[..., Any]:
    definition = _scatterer(type, sign, combine)

    def scatter(
        ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
    ) -> Any:
        return write(definition, ref, indices, updates, name=name)

    scatter.__doc__ = (
        f"An operation that {action} the parts of a variable that `indices` pick. It always locks."
    )
    return scatter


scatter_update = _function("ScatterUpdate", "←", setitem, "replaces")
scatter_add = _function("ScatterAdd", "+=", np.add.at, "adds to")
scatter_sub = _function("ScatterSub", "−=", np.subtract.at, "subtracts from")
scatter_mul = _function("ScatterMul", "×=", np.multiply.at, "multiplies")
scatter_div = _function("ScatterDiv", "÷=", _divide_at, "divides")
scatter_min = _function("ScatterMin", "min=", np.minimum.at, "puts a ceiling on")
scatter_max = _function("ScatterMax", "max=", np.maximum.at, "puts a floor under")
scatter_nd_update = _function("ScatterNdUpdate", "←", setitem, "replaces")
scatter_nd_add = _function("ScatterNdAdd", "+=", np.add.at, "adds to")
scatter_nd_sub = _function("ScatterNdSub", "−=", np.subtract.at, "subtracts from")


def _count(ref: Cell, *, limit: int) -> Array:
    with ref.lock:
        old = ref.read()
        if old >= limit:
            raise fail(OutOfRangeError, "variables.count_limit", variable=ref.handle, limit=limit)
        ref.value = old + 1
    return old


def _count_spec(ref: Tensor, *, limit: int) -> Spec:
    if ref.dims or not ref.dtype.is_integer:
        raise fail(TypeError, "variables.not_a_counter", variable=ref)
    return ref.dtype, ()


COUNT_UP_TO = OpDef(
    "CountUpTo",
    {"ref": VARIABLE},
    kernel=_count,
    infer=_count_spec,
    gradient=STATE_CHANGE,
    formula="{ref}",
    symbol="+1",
    effect="writes",
)


def count_up_to(ref: Any, limit: int, name: str | None = None) -> Tensor:
    """Add one to a variable and give its old value. At `limit` it raises OutOfRangeError instead."""
    return COUNT_UP_TO(ref, limit=int(limit), name=name)


def _by_rows(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    def method(
        self: Any, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Any:
        if not isinstance(sparse_delta, IndexedSlices):
            raise fail(TypeError, "variables.not_slices", given=type(sparse_delta).__name__)
        return function(self, sparse_delta.indices, sparse_delta.values, name=name)

    return public(method, name=f"Variable.{name}")


def _by_coordinates(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    def method(self: Any, indices: Any, updates: Any, name: str | None = None) -> Any:
        return function(self, indices, updates, name=name)

    return public(method, name=f"Variable.{name}")


class PartialUpdates(Operand):
    """The methods that read or change part of a variable."""

    scatter_update = _by_rows(scatter_update, "scatter_update")
    scatter_add = _by_rows(scatter_add, "scatter_add")
    scatter_sub = _by_rows(scatter_sub, "scatter_sub")
    scatter_mul = _by_rows(scatter_mul, "scatter_mul")
    scatter_div = _by_rows(scatter_div, "scatter_div")
    scatter_min = _by_rows(scatter_min, "scatter_min")
    scatter_max = _by_rows(scatter_max, "scatter_max")
    scatter_nd_update = _by_coordinates(scatter_nd_update, "scatter_nd_update")
    scatter_nd_add = _by_coordinates(scatter_nd_add, "scatter_nd_add")
    scatter_nd_sub = _by_coordinates(scatter_nd_sub, "scatter_nd_sub")

    @public
    def count_up_to(self, limit: int) -> Tensor:
        """Add one, and give the old value. At `limit` it raises OutOfRangeError instead."""
        return count_up_to(self, limit)

    @public
    def gather_nd(self, indices: Any, name: str | None = None) -> Tensor:
        """The elements or slices at these coordinates."""
        return gather_nd(self, indices, name=name)

    @public
    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        """The rows that `indices` pick."""
        return gather(self, indices, name=name)
