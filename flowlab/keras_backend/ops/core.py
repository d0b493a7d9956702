"""Conversions, slices, scatters and gradients."""

from collections.abc import Callable
from typing import Any

import numpy as np
from keras.src import tree

from flowlab.eager import custom_gradients
from flowlab.eager.tape import GradientTape
from flowlab.engine.slices import IndexedSlices, keeping_slices
from flowlab.engine.static_values import constant_value
from flowlab.engine.tensors import Operand, SymbolicTensor, Tensor
from flowlab.keras_backend.modes import eagerly, way_in
from flowlab.keras_backend.operands import as_shape, rank, refuse, sizes, tensor
from flowlab.ops import identity
from flowlab.ops.arrays import cropping, filled, joining, scattering, tiling
from flowlab.ops.math import selection

_SCATTERS = {
    None: scattering.tensor_scatter_nd_update,
    "add": scattering.tensor_scatter_nd_add,
    "max": scattering.tensor_scatter_nd_max,
    "min": scattering.tensor_scatter_nd_min,
}


def convert_to_tensor(x: Any, dtype: Any = None, sparse: Any = None, ragged: Any = None) -> Tensor:
    refuse("convert_to_tensor", sparse=sparse, ragged=ragged)
    return tensor(x, dtype)


def convert_to_numpy(x: Any) -> Any:
    if isinstance(x, SymbolicTensor) and (known := constant_value(x)) is not None:
        return np.array(known)
    with eagerly():
        return np.array(tensor(x) if isinstance(x, IndexedSlices) else x)


def is_tensor(x: Any) -> bool:
    return isinstance(x, Operand | IndexedSlices)


def shape(x: Any) -> tuple[Any, ...]:
    known = x.dims if isinstance(x, Operand) else getattr(x, "shape", None)
    return known if isinstance(known, tuple) and None not in known else sizes(tensor(x))


@keeping_slices
def cast(x: Any, dtype: Any) -> Tensor:
    return tensor(x, dtype)


def stop_gradient(variable: Any) -> Tensor:
    return identity.stop_gradient(tensor(variable))


def unstack(x: Any, num: int | None = None, axis: int = 0) -> list[Tensor]:
    return list(joining.unstack(tensor(x), num, axis))


def slice(inputs: Any, start_indices: Any, shape: Any) -> Tensor:
    return cropping.slice_(tensor(inputs), as_shape(start_indices), as_shape(shape))


def slice_update(inputs: Any, start_indices: Any, updates: Any) -> Tensor:
    x = tensor(inputs)
    patch, before = tensor(updates, x.dtype), tensor(start_indices, "int32")
    after = tensor(sizes(x), "int32") - tensor(sizes(patch), "int32") - before
    margins = joining.stack([before, after], 1)
    covered = tiling.pad(filled.ones_like(patch, "int32"), margins) > 0
    return selection.where_v2(covered, tiling.pad(patch, margins), x) if rank(x) else patch


def scatter(indices: Any, values: Any, shape: Any) -> Tensor:
    return scattering.scatter_nd(tensor(indices), tensor(values), as_shape(shape))


def scatter_update(inputs: Any, indices: Any, updates: Any, reduction: str | None = None) -> Tensor:
    refuse("scatter_update", reduction=reduction not in _SCATTERS)
    x = tensor(inputs)
    return _SCATTERS[reduction](x, tensor(indices), tensor(updates, x.dtype))


def custom_gradient(fun: Callable[..., Any]) -> Any:
    return custom_gradients.custom_gradient(fun)


def remat(f: Callable[..., Any]) -> Callable[..., Any]:
    """Computing again saves memory and changes no result, so the values are simply kept."""
    return f


def grad(f: Callable[..., Any], argnums: int | tuple[int, ...] = 0) -> Callable[..., Any]:
    def gradients(*args: Any, **kwargs: Any) -> Any:
        given, places = list(args), [argnums] if isinstance(argnums, int) else argnums
        for place in places:
            given[place] = tree.map_structure(lambda x: identity.identity(tensor(x)), given[place])
        sources = tuple(given[place] for place in places)
        with GradientTape() as tape:
            tape.watch(sources)
            result = f(*given, **kwargs)
        found = tape.gradient(result, sources, unconnected_gradients="zero")
        return found[0] if isinstance(argnums, int) else found

    return way_in(gradients, "grad")
