"""Which axes an op hands on to its output: as its declaration says, or else by a guess."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flowlab.engine.element_rule import Site, Sources
from flowlab.engine.nodes import Node
from flowlab.engine.values import Array
from flowlab.ops.element_rules.axes import aligned
from flowlab.ops.element_rules.pointwise import Elementwise
from flowlab.ops.slopes import has_slopes


class AxisLink(NamedTuple):
    """An input's axis that goes on as one of the output's."""

    input: int
    axis: int
    output_axis: int
    is_certain: bool  # Each position still stands for the same thing. Otherwise it is only the same kind.


def links_of(node: Node, inputs: Sequence[Array], output: Array) -> Iterator[AxisLink]:
    """An op that `passes_on` its input in another shape is not covered."""
    rule = node.definition.axes or (aligned if is_elementwise(node) else None)
    for index, sources in (rule(Site(node, inputs, [output])) if rule else _guessed(inputs, output)).items():
        for to, axis in enumerate(sources):
            if axis is not None:
                size, new_size = inputs[index].shape[axis], output.shape[to]
                if size == new_size or size > 1:  # One of size 1 was broadcast.
                    yield AxisLink(index, axis, to, rule is not None and size == new_size)


def is_elementwise(node: Node) -> bool:
    """Whether each element of the output belongs where its inputs' elements are."""
    return (
        node.definition.axes is aligned
        or isinstance(node.definition.elements, Elementwise)
        or node.has("jumps", "guards")
        or has_slopes(node)
    )


def _guessed(inputs: Sequence[Array], output: Array) -> dict[int, Sources]:
    """Axes keep their places in a tensor that is padded, tiled or shuffled. Otherwise a size may tell."""
    guesses: dict[int, Sources] = {}
    for at, each in enumerate(inputs):
        if each.shape == output.shape or (at == 0 and each.ndim == output.ndim > 2):
            return {at: range(output.ndim)}
        if each.ndim > 1 and not guesses:
            shape = each.shape
            is_alone = [shape.count(size) == 1 == output.shape.count(size) for size in output.shape]
            guesses[at] = [
                shape.index(size) if alone else None
                for size, alone in zip(output.shape, is_alone, strict=True)
            ]
    return guesses
