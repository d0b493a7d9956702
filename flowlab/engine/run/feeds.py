"""A `feed_dict`: its keys as tensors of the graph, and its values as arrays that fit them."""

import reprlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from flowlab.engine import dtypes, nest, shapes
from flowlab.engine.dispatch import holds_tensors
from flowlab.engine.errors import OperatorNotAllowedInGraphError
from flowlab.engine.graph import Graph
from flowlab.engine.nodes import Operation
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.state import Cell
from flowlab.engine.tensors import Operand, SymbolicTensor
from flowlab.engine.values import Value, settled, to_value
from flowlab.messages import fail


def flat_feeds(feed_dict: Any) -> dict[Any, Any]:
    """The feeds with one tensor or name in each key. A key may have been a tuple, fed a tuple of values."""
    if isinstance(feed_dict, Operand | Operation):
        raise fail(OperatorNotAllowedInGraphError, "session.fetch_as_feeds", second=feed_dict)
    if not isinstance(feed_dict, np.ndarray) and not feed_dict:
        return {}
    if not isinstance(feed_dict, Mapping):
        raise fail(TypeError, "session.feeds_not_a_dict", type=type(feed_dict).__name__)
    flat: dict[Any, Any] = {}
    pending = list(reversed(list(feed_dict.items())))
    while pending:
        key, value = pending.pop()
        if isinstance(key, IndexedSlices):
            if not isinstance(value, list | tuple) or len(value) < len(key.parts):
                raise fail(TypeError, "slices.feed")
            flat.update(zip(key.parts, value, strict=False))
        elif not nest.is_nested(key):
            flat[key] = value
        elif hasattr(value, "__len__") and len(value) == len(key):
            pending += reversed(list(zip(key, value, strict=True)))
        else:
            raise fail(ValueError, "session.feed_structure", count=len(key))
    return flat


def feed_tensor(graph: Graph, key: Any) -> SymbolicTensor:
    """The tensor that a key of `feed_dict` stands for."""
    try:
        tensor = graph.as_graph_element(key, allow_operation=False)
    except (TypeError, ValueError, KeyError) as error:
        raise fail(TypeError, "session.bad_feed_key", key=key, cause=error.args[0]) from None
    assert isinstance(tensor, SymbolicTensor)
    if not graph.is_feedable(tensor):
        raise fail(ValueError, "session.unfeedable", tensor=tensor)
    return tensor


def feeder(tensor: SymbolicTensor) -> Callable[[Any], Value]:
    """`feed_value` for one tensor, made quick for a loop that feeds the same sort of thing each time."""
    storage, dtype = tensor.dtype.storage, tensor.dtype.base_dtype
    if tensor.variable is not None or dtype is dtypes.string:
        return partial(feed_value, tensor)
    takes_float = dtype.is_floating and not tensor.dims
    accepted = None

    def feed(given: Any) -> Value:
        nonlocal accepted
        if type(given) is float and takes_float:
            return storage.type(given)
        if (
            type(given) is np.ndarray
            and given.shape == accepted
            and given.dtype is storage
            and given.flags.forc
        ):
            return given
        value = feed_value(tensor, given)
        accepted = value.shape or None
        return value

    return feed


def feed_value(tensor: SymbolicTensor, given: Any) -> Value:
    """A fed value, cast to the tensor's dtype and checked against its shape."""
    try:
        if tensor.dtype.base_dtype is dtypes.string:
            array = to_value(given, dtypes.string)[0]
        else:
            array = np.asarray(given, tensor.dtype.storage)
    except (TypeError, ValueError, OverflowError, NotImplementedError) as error:
        raise _unusable(tensor, given, error) from None
    if not shapes.compatible(tensor.dims, array.shape):
        wanted = shapes.spell(tensor.dims)
        raise fail(ValueError, "session.feed_shape", tensor=tensor, wanted=wanted, given=array.shape)
    if not array.flags.forc:  # A slice with gaps would round otherwise than its copy in a trace.
        array = array.copy("K")
    return settled(array) if tensor.variable is None else Cell(tensor, settled(array))


def _unusable(tensor: SymbolicTensor, given: Any, error: Exception) -> Exception:
    if isinstance(given, Operand):
        return fail(TypeError, "session.tensor_as_feed", tensor=tensor, value=given)
    if holds_tensors(given):
        return fail(ValueError, "session.tensor_as_feed", tensor=tensor, value=reprlib.repr(given))
    error_class = ValueError if isinstance(error, ValueError) else TypeError
    dtype = tensor.dtype.base_dtype.name
    return fail(error_class, "session.feed_dtype", tensor=tensor, dtype=dtype, value=reprlib.repr(given))
