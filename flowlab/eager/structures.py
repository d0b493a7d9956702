"""`tf.nest`. `expand_composites` opens `IndexedSlices`, the only composite here."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from flowlab.engine import nest, slices
from flowlab.messages import fail
from flowlab.ops.control_flow.holding import sketch


def is_nested(seq: Any) -> bool:
    """Whether this is a list, a tuple or a dict."""
    return nest.is_nested(seq)


def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    """The leaves, left to right, with a dict's in the order of its sorted keys."""
    return slices.flatten(structure) if expand_composites else nest.flatten(structure)


def pack_sequence_as(structure: Any, flat_sequence: Sequence[Any], expand_composites: bool = False) -> Any:
    """The same structure with other leaves."""
    count = len(flatten(structure, expand_composites))
    if count != len(flat_sequence):
        raise fail(ValueError, "eager.leaf_count", wanted=count, given=len(flat_sequence))
    return (slices if expand_composites else nest).pack(structure, flat_sequence)


def assert_same_structure(
    nest1: Any, nest2: Any, check_types: bool = True, expand_composites: bool = False
) -> None:
    """Raise ValueError if two structures are nested differently, or TypeError if in different containers."""
    if expand_composites:
        nest1, nest2 = _opened(nest1), _opened(nest2)
    types_differ = check_types and not _same_containers(nest1, nest2)
    if types_differ or nest.outline(nest1) != nest.outline(nest2):
        error_class = TypeError if types_differ else ValueError
        raise fail(error_class, "eager.structures_differ", first=sketch(nest1), second=sketch(nest2))


def map_structure(
    func: Callable[..., Any], *structure: Any, check_types: bool = True, expand_composites: bool = False
) -> Any:
    """Apply a function to each leaf, or to the matching leaves of several structures."""
    for other in structure[1:]:
        assert_same_structure(structure[0], other, check_types, expand_composites)
    leaves = zip(*(flatten(each, expand_composites) for each in structure), strict=True)
    return pack_sequence_as(structure[0], [func(*same) for same in leaves], expand_composites)


def _opened(structure: Any) -> Any:
    """The same structure, with the parts of any `IndexedSlices` under that name."""
    return slices.pack(
        structure,
        slices.flatten(structure),
        lambda *parts: {"IndexedSlices": [part for part in parts if part is not None]},
    )


def _same_containers(first: Any, second: Any) -> bool:
    if not (nest.is_nested(first) and nest.is_nested(second)):
        return True
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return all(_same_containers(first[key], second[key]) for key in first if key in second)
    return type(first) is type(second) and all(map(_same_containers, first, second))
