"""Following each axis through a run, from op to op."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from operator import mul

import numpy as np

from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.explain.runs.axes.labels import labels_on
from flowlab.explain.runs.axes.links import AxisLink, links_of
from flowlab.explain.runs.results import Results


@dataclass(eq=False)
class Family:
    """Axes of one kind, such as all those that the batch goes through. They form a union-find."""

    parent: "Family | None" = None

    @property
    def root(self) -> "Family":
        family = self
        while family.parent is not None:
            family.parent = family.parent.parent or family.parent
            family = family.parent
        return family

    def join(self, other: "Family") -> None:
        if other.root is not self.root:
            other.root.parent = self.root


@dataclass(frozen=True)
class TrackedAxis:
    """One tensor's axis. Its family reaches back to earlier tensors too, but its labels only go forward."""

    size: int
    family: Family = field(default_factory=Family)
    labels: tuple[str, ...] = ()
    # The axes that a reshape merged into it, which a later one may restore.
    parts: tuple["TrackedAxis", ...] = ()


class Followed:
    """The axes of each tensor that has a value, by its key."""

    def __init__(self, nodes: Iterable[Node], results: Results) -> None:
        self.axes: dict[int, tuple[TrackedAxis, ...]] = {}
        self.sources: list[Tensor] = []  # The tensors whose axes come from no other.
        self.nodes: list[Node] = []
        self._results = results
        for node in nodes:
            if node.gradient_of is None:
                self._follow(node)

    def _follow(self, node: Node) -> None:
        arrays = [self._results.value(each) for each in node.inputs]
        outputs = [(each, self._results.value(each)) for each in node.outputs if each.key not in self.axes]
        if not any(array is not None and array.ndim for array in (*arrays, *(array for _, array in outputs))):
            return
        self.nodes.append(node)
        inputs = [np.empty(()) if array is None else array for array in arrays]
        for tensor, array in zip(node.inputs, inputs, strict=True):
            if tensor.key not in self.axes:
                self._add(tensor, [TrackedAxis(size) for size in array.shape], is_source=True)
        given = [self.axes[each.key] for each in node.inputs]
        is_whole = all(array is not None for array in arrays)
        for tensor, output in outputs:
            if output is None:
                continue
            if not (inputs and is_whole) or self._results.is_fed(tensor):
                self._add(tensor, [TrackedAxis(size) for size in output.shape], is_source=True)
            elif node.has("passes_on"):
                self._add(tensor, _reshaped(given[0], output.shape))
            else:
                links = list(links_of(node, inputs, output))
                self._add(tensor, [_linked(size, to, links, given) for to, size in enumerate(output.shape)])

    def _add(self, tensor: Tensor, axes: list[TrackedAxis], *, is_source: bool = False) -> None:
        fed = self._results.value(tensor) if self._results.is_fed(tensor) else None
        for at, labels in labels_on(tensor, fed).items():
            if at < len(axes) and len(labels) == axes[at].size:
                axes[at] = TrackedAxis(axes[at].size, axes[at].family, labels)
        self.axes[tensor.key] = tuple(axes)
        if is_source:
            self.sources.append(tensor)


def _linked(
    size: int, to: int, links: Sequence[AxisLink], given: Sequence[Sequence[TrackedAxis]]
) -> TrackedAxis:
    earlier = [(given[each.input][each.axis], each.is_certain) for each in links if each.output_axis == to]
    if not earlier:
        return TrackedAxis(size)
    family = earlier[0][0].family
    for axis, _ in earlier[1:]:
        family.join(axis.family)
    certain = [axis for axis, is_certain in earlier if is_certain]
    labels = {axis.labels for axis in certain if axis.labels}
    parts = next((axis.parts for axis in certain if axis.parts), ())
    return TrackedAxis(size, family, labels.pop() if len(labels) == 1 else (), parts)


def _reshaped(axes: Sequence[TrackedAxis], shape: Sequence[int]) -> list[TrackedAxis]:
    """An axis is kept where the sizes before it and its own multiply up to the same numbers."""
    if [axis.size for axis in axes] == list(shape):
        return list(axes)
    leaves = [part for axis in axes for part in axis.parts or (axis,) if part.size > 1]
    whole = dict(zip(_spans([axis.size for axis in axes]), axes, strict=True))
    starts = list(accumulate((leaf.size for leaf in leaves), mul, initial=1))
    reshaped = []
    for at, (size, span) in enumerate(zip(shape, _spans(shape), strict=True)):
        if size <= 1:
            is_kept = at == 0 and axes and axes[0].size == size
            reshaped.append(axes[0] if is_kept else TrackedAxis(size))
        elif span in whole:
            reshaped.append(whole[span])
        elif span[0] in starts and span[1] in starts:
            parts = tuple(leaves[starts.index(span[0]) : starts.index(span[1])])
            reshaped.append(TrackedAxis(size, parts=parts) if parts[1:] else parts[0])
        else:
            reshaped.append(TrackedAxis(size))
    return reshaped


def _spans(shape: Sequence[int]) -> Iterable[tuple[int, int]]:
    return pairwise(accumulate(shape, mul, initial=1))
