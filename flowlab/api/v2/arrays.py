"""The array ops whose arguments TensorFlow 2 renamed or reordered."""

from collections.abc import Callable
from typing import Any

from flowlab.engine.tensors import Tensor
from flowlab.ops import identity, sources
from flowlab.ops.arguments import check_unused
from flowlab.ops.arrays import filled, gathering, reordering, reshaping, scattering, tiling
from flowlab.ops.signatures import described, respelt

convert_to_tensor = respelt(sources.convert_to_tensor, "value dtype dtype_hint name")
shape = respelt(reshaping.shape, "input out_type name")
size = respelt(reshaping.size, "input out_type name")
transpose = respelt(reshaping.transpose, "a perm conjugate name")
expand_dims = respelt(reshaping.expand_dims, "input axis name", requires="axis")
squeeze = respelt(reshaping.squeeze, "input axis name")
gather = respelt(gathering.gather, "params indices validate_indices axis batch_dims name")
boolean_mask = respelt(gathering.boolean_mask, "tensor mask axis name")
pad = respelt(tiling.pad, "tensor paddings mode constant_values name")
reverse_sequence = respelt(reordering.reverse_sequence, "input seq_lengths seq_axis batch_axis name")
tuple = respelt(identity.tuple_, "tensors control_inputs name")


def constant(value: Any, dtype: Any = None, shape: Any = None, name: str = "Const") -> Tensor:
    """A tensor that always has this value."""
    return sources.constant(value, dtype, shape, name)


def zeros_like(input: Any, dtype: Any = None, name: str | None = None, layout: None = None) -> Tensor:
    """Zeros in the shape of `input`."""
    check_unused(layout=layout)
    return filled.zeros_like(input, dtype, name)


def ones_like(input: Any, dtype: Any = None, name: str | None = None, layout: None = None) -> Tensor:
    """Ones in the shape of `input`."""
    check_unused(layout=layout)
    return filled.ones_like(input, dtype, name)


def gather_nd(
    params: Any, indices: Any, batch_dims: int = 0, name: str | None = None, bad_indices_policy: str = ""
) -> Tensor:
    """The elements or slices of `params` at the coordinates in `indices`."""
    _check_policy(bad_indices_policy)
    return scattering.gather_nd(params, indices, name, batch_dims)


def _check_policy(bad_indices_policy: str) -> None:
    """An index out of range is always an error."""
    check_unused(bad_indices_policy=bad_indices_policy.upper() not in ("", "DEFAULT", "ERROR"))


def scatter_nd(
    indices: Any, updates: Any, shape: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """Zeros of this shape, with `updates` added at the coordinates in `indices`."""
    _check_policy(bad_indices_policy)
    return scattering.scatter_nd(indices, updates, shape, name)


def _with_policy(scatter: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def changed(
        tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
    ) -> Tensor:
        _check_policy(bad_indices_policy)
        return scatter(tensor, indices, updates, name)

    return described(changed, scatter.__name__, scatter.__doc__ or "")


tensor_scatter_nd_add = _with_policy(scattering.tensor_scatter_nd_add)
tensor_scatter_nd_sub = _with_policy(scattering.tensor_scatter_nd_sub)
tensor_scatter_nd_max = _with_policy(scattering.tensor_scatter_nd_max)
tensor_scatter_nd_min = _with_policy(scattering.tensor_scatter_nd_min)
