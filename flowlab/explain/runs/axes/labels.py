"""`flowlab.label_axis`: names for the positions along an axis."""

import operator
import weakref
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from flowlab.engine.shapes import spell
from flowlab.engine.tensors import EagerTensor, Operand, Tensor
from flowlab.explain.places import original_tensor
from flowlab.messages import fail

LabelsByAxis = dict[int, tuple[str, ...]]  # By axis.

_by_key: dict[int, LabelsByAxis] = {}
# A `tf.function` is handed its argument's array, and not the tensor.
_by_array: dict[int, LabelsByAxis] = {}


def label_axis(tensor: Operand, axis: int, labels: Iterable[Any]) -> None:
    """Name the positions along one axis, with tokens or class names.

    Pictures show the names on this tensor, on its gradient, and on later tensors that keep the axis.
    """
    if not isinstance(tensor, Operand):
        raise fail(TypeError, "pictures.not_a_tensor", kind=type(tensor).__name__)
    if tensor.dims is None:
        raise fail(ValueError, "pictures.unknown_rank", tensor=tensor)
    facts = {"tensor": tensor, "axis": axis, "shape": spell(tensor.dims)}
    rank = len(tensor.dims)
    if not (hasattr(axis, "__index__") and -rank <= operator.index(axis) < rank):
        raise fail(ValueError, "pictures.no_such_axis", **facts)
    if isinstance(labels, str | bytes | Set | Mapping) or not isinstance(labels, Iterable):
        raise fail(TypeError, "pictures.not_a_list", kind=type(labels).__name__)
    names, size = tuple(map(_as_text, labels)), tensor.dims[axis]
    if size not in (None, len(names)):
        raise fail(ValueError, "pictures.wrong_count", count=len(names), size=size, **facts)
    edge = tensor.edge
    _keep(_by_key, edge.key, edge)[axis % rank] = names
    if isinstance(edge, EagerTensor) and isinstance(edge.value, np.ndarray):
        _keep(_by_array, id(edge.value), edge.value)[axis % rank] = names


def labels_on(tensor: Tensor, fed: Any = None) -> LabelsByAxis:
    """Those given to this very tensor, or to the one whose array it was `fed`."""
    return _by_array.get(id(fed), {}) | _by_key.get(original_tensor(tensor).key, {})


def _keep(table: dict[int, LabelsByAxis], key: int, owner: object) -> LabelsByAxis:
    if key not in table:
        weakref.finalize(owner, table.pop, key, None)
    return table.setdefault(key, {})


def _as_text(label: Any) -> str:
    label = label.numpy() if isinstance(label, EagerTensor) else label
    return label.decode(errors="replace") if isinstance(label, bytes) else str(label)
