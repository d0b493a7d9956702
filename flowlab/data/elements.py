"""The structure of a dataset's elements: tuples and dicts of tensors. A list is one tensor, not a structure."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from flowlab.eager.autograph.iterables import GraphIterable
from flowlab.eager.specs import TensorSpec
from flowlab.engine import dtypes, nest
from flowlab.engine.definition import Spec
from flowlab.engine.origins.calls import SpeaksDialect
from flowlab.engine.tensor_shape import shape_in
from flowlab.engine.tensors import Tensor


class DatasetSpec(TensorSpec):
    """A component that is itself a dataset, as a window is. `as_dataset` wraps the tensor that carries its stage."""

    def __init__(self, element_spec: TensorSpec, as_dataset: Callable[[Tensor], Any]) -> None:
        super().__init__((), dtypes.variant)
        self.element_spec, self.as_dataset = element_spec, as_dataset

    def __repr__(self) -> str:
        return f"DatasetSpec({self.element_spec}, TensorShape([]))"


def packed(element_spec: Any, tensors: Sequence[Tensor]) -> Any:
    """An element, from its components in order."""
    pairs = zip(nest.flatten(element_spec), tensors, strict=True)
    return nest.pack(
        element_spec, [spec.as_dataset(x) if isinstance(spec, DatasetSpec) else x for spec, x in pairs]
    )


def each(function: Callable[..., Any], structure: Any, *others: Any) -> Any:
    """Apply a function to each component, and to the parts of `others` in the same place, whatever they hold."""
    if isinstance(structure, Mapping):
        return {
            key: each(function, part, *(other[key] for other in others)) for key, part in structure.items()
        }
    if not isinstance(structure, tuple):
        return function(structure, *others)
    parts = [each(function, *same_place) for same_place in zip(structure, *others, strict=True)]
    return type(structure)(*parts) if hasattr(structure, "_fields") else tuple(parts)


def specs_of(tensors: Any) -> Any:
    return each(lambda tensor: TensorSpec(tensor.dims, tensor.dtype), tensors)


def specified(output_types: Any, output_shapes: Any) -> Any:
    """TensorFlow 1's two structures, of dtypes and of shapes, as one of TensorSpecs."""
    if output_shapes is None:
        return each(lambda dtype: TensorSpec(None, dtype), output_types)
    return each(lambda dtype, shape: TensorSpec(shape, dtype), output_types, output_shapes)


def flat_specs(element_spec: Any) -> tuple[Spec, ...]:
    return tuple((spec.dtype, spec.dims) for spec in nest.flatten(element_spec))


def are_compatible(first: Any, second: Any) -> bool:
    pairs = zip(nest.flatten(first), nest.flatten(second), strict=False)
    return nest.outline(first) == nest.outline(second) and all(a.is_compatible_with(b) for a, b in pairs)


class HasElements(SpeaksDialect, GraphIterable):
    """What datasets and iterators say of their elements."""

    element_spec: Any

    @property
    def output_types(self) -> Any:
        return each(lambda spec: spec.dtype, self.element_spec)

    @property
    def output_shapes(self) -> Any:
        return each(lambda spec: shape_in(self.dialect, spec.dims), self.element_spec)

    @property
    def output_classes(self) -> Any:
        return each(lambda spec: Tensor, self.element_spec)


class Pipeline(HasElements):
    """All that an iterator needs of a dataset: its elements, and the tensor that carries its last stage."""

    _stage: Tensor
